package files

import (
	"context"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// sampledFolders is how many of a table's unlisted partitions an estimate looks into.
const sampledFolders = 32

// addRemote lists a path in an object store. If mayDefer, and it is a large partitioned
// table, it finds only the partitions, and leaves their files to the queries that want them.
func (l *Listing) addRemote(ctx context.Context, root string, mayDefer bool) error {
	remote := l.stores.Remote(root)
	page, err := remote.List(ctx, root, objstore.FirstPage)
	if err == nil && len(page.Objects) == 0 && !page.Partial {
		object, err := remote.Stat(ctx, root)
		if errors.Is(err, fs.ErrNotExist) {
			return sqlerr.PathNotFound.New("Path does not exist: %s.", root)
		} else if err != nil {
			return (&File{Path: root}).Failed(err)
		}
		l.roots[objstore.Dir(root)] = true
		l.Files = append(l.Files, l.filesAmong(objstore.Dir(root), []objstore.Object{object}, true)...)
		return nil
	}
	l.roots[root] = true
	if err == nil {
		err = l.readIntents(ctx, root, page.Objects)
	}
	if found := l.filesAmong(root, page.Objects, false); err == nil && page.Partial && mayDefer && len(found) > 0 {
		if l.deferred, err = l.partitionsLike(ctx, root, found[0]); l.deferred != nil {
			l.Files = found
			return nil
		}
	}
	if err == nil && page.Partial {
		page, err = remote.List(ctx, root, objstore.Below)
	}
	if err != nil {
		return (&File{Path: root}).Failed(err)
	}
	for _, object := range page.Objects {
		if top, _, _ := strings.Cut(object.Path[len(root)+1:], "/"); top != "" && hidden(top) {
			l.Hidden[top] = true
		}
	}
	l.Files = append(l.Files, l.filesAmong(root, page.Objects, false)...)
	return nil
}

// filesAmong leaves out the objects that are hidden, unless they were named, and those that the options exclude.
func (l *Listing) filesAmong(root string, objects []objstore.Object, named bool) (found []*File) {
	for _, object := range objects {
		names := strings.Split(object.Path[len(root)+1:], "/")
		if !named && slices.ContainsFunc(names, func(name string) bool { return name == "" || hidden(name) }) {
			continue
		}
		if (l.patterns == nil || matchesAny(l.patterns, names[len(names)-1])) && !l.intents[object.Path] {
			found = append(found, Stored(l.stores, object))
		}
	}
	return found
}

// partitionsLike finds the folders as deep as a file's, or none if the table is not plainly partitioned.
func (l *Listing) partitionsLike(ctx context.Context, root string, file *File) ([]string, error) {
	folders := []string{root}
	for range strings.Count(file.Path[len(root)+1:], "/") {
		pages, err := l.listAll(ctx, folders, objstore.Children)
		if err != nil {
			return nil, err
		}
		var below []string
		for i, page := range pages {
			page.Folders = slices.DeleteFunc(page.Folders, func(folder string) bool { return hidden(path.Base(folder)) })
			plain := func(folder string) bool { return !strings.Contains(path.Base(folder), "=") }
			if len(l.filesAmong(folders[i], page.Objects, false)) > 0 || slices.ContainsFunc(page.Folders, plain) {
				return nil, nil
			}
			below = append(below, page.Folders...)
		}
		folders = below
	}
	if len(folders) == 0 || folders[0] == root {
		return nil, nil
	}
	return folders, nil
}

func (l *Listing) listAll(ctx context.Context, folders []string, scope objstore.Scope) ([]objstore.Page, error) {
	pages := make([]objstore.Page, len(folders))
	return pages, objstore.Each(ctx, len(folders), func(ctx context.Context, i int) (err error) {
		pages[i], err = l.stores.Remote(folders[i]).List(ctx, folders[i], scope)
		return err
	})
}

// contents are the files of a partition, which are listed when they are first wanted.
type contents struct {
	sync.Mutex
	listed bool
	files  []*File
}

// filesIn lists deferred partitions.
func (l *Listing) filesIn(ctx context.Context, folders []*folder) ([]*File, error) {
	lists := make([][]*File, len(folders))
	err := objstore.Each(ctx, len(folders), func(ctx context.Context, i int) error {
		f := folders[i]
		f.contents.Lock()
		defer f.contents.Unlock()
		if !f.contents.listed {
			page, err := l.stores.Remote(f.path).List(ctx, f.path, objstore.Below)
			if err != nil {
				return (&File{Path: f.path}).Failed(err)
			}
			found := l.filesAmong(f.path, page.Objects, false)
			for _, file := range found {
				if file.Partition = f.values; l.registered == nil && objstore.Dir(file.Path) != f.path {
					return sqlerr.ConflictingDirectories.New("%s lies deeper than the files of its table's other partitions.", file.Path)
				}
			}
			f.contents.listed, f.contents.files = true, found
		}
		lists[i] = f.contents.files
		return nil
	})
	return slices.Concat(lists...), err
}

// expandRemote returns the objects and folders that a glob matches, or else the path itself.
func (l *Listing) expandRemote(ctx context.Context, glob string) ([]string, error) {
	if !strings.ContainsAny(glob, globSigns) {
		return []string{glob}, nil
	}
	patterns, err := alternatives(glob)
	if err != nil {
		return nil, err
	}
	var matches []string
	for _, pattern := range patterns {
		start := strings.LastIndexByte(pattern[:min(strings.IndexAny(pattern+"*", globSigns), len(pattern))], '/')
		if strings.HasSuffix(pattern[:start], ":/") {
			return nil, badGlob(glob)
		}
		found, levels := []string{pattern[:start]}, strings.Split(pattern[start+1:], "/")
		for depth, level := range levels {
			pages, err := l.listAll(ctx, found, objstore.Children)
			if err != nil {
				return nil, (&File{Path: glob}).Failed(err)
			}
			found = nil
			for _, page := range pages {
				found = append(found, page.Folders...)
				for _, object := range page.Objects {
					if l.globbed[object.Path] = object; depth == len(levels)-1 {
						found = append(found, object.Path)
					}
				}
			}
			found = slices.DeleteFunc(found, func(match string) bool {
				name := path.Base(match)
				return !matchesAny([]string{level}, name) || hidden(name) && level[0] != name[0]
			})
		}
		matches = append(matches, found...)
	}
	if len(matches) == 0 {
		return []string{glob}, nil
	}
	slices.Sort(matches)
	return slices.Compact(matches), nil
}

// An object store cannot show several files at once. So a write first stores its intent, which
// hides its new files; then it shows them, and changes the intent to hide those that they replace.
const intentSuffix = "-intent"

type intent struct {
	// Hidden are paths below the table's folder.
	Hidden []string `json:"hidden"`
}

// intents are the paths that writes under way, or dead ones, hide.
type intents map[string]bool

func isIntent(root string, object objstore.Object) bool {
	return strings.HasPrefix(object.Path, root+"/"+hiddenPrefix) && strings.HasSuffix(object.Path, intentSuffix)
}

func (l *Listing) readIntents(ctx context.Context, root string, objects []objstore.Object) error {
	for _, object := range objects {
		if !isIntent(root, object) {
			continue
		}
		text, err := l.stores.Read(ctx, object.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return errOvertaken
		}
		var noted intent
		if err == nil {
			err = json.Unmarshal(text, &noted)
		}
		if err != nil {
			return err
		}
		for _, name := range noted.Hidden {
			l.intents[root+"/"+name] = true
		}
	}
	return nil
}

// errOvertaken says that a listing is out of date.
var errOvertaken = errors.New("a write to it ended while it was being listed")
