package files

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Listing is the files below the paths that a user named.
type Listing struct {
	// Files are in the order of the paths, and below each in the order of names.
	Files []*File
	// Hidden are the names of the files and folders that were passed over.
	Hidden map[string]bool
	// Strict makes it an error that a file belongs to no partition of a
	// partitioned table, and reads plain subfolders. Spark leaves both out.
	Strict bool

	options   Options
	locations []string
	// roots are the folders named, or those that hold the files named.
	roots                               map[string]bool
	basePath                            string
	recursive, skipsStrays, infersTypes bool
	tolerance                           tolerance
	patterns                            []string // for the names of files; none lets all pass
	// registered has the partitions of a catalog's table, which are not discovered.
	registered *partitioning

	stores  objstore.Stores
	intents intents
	// globbed are the objects that were met while matching globs.
	globbed map[string]objstore.Object
	// deferred, if set, are all partitions of a table in an object store, and Files only some of their files.
	deferred []string
}

// List finds the files that paths name: files, folders and globs.
func List(ctx context.Context, paths []string, options Options, settings *conf.Settings) (*Listing, error) {
	for attempt := 0; ; attempt++ {
		l := &Listing{
			options: options, Hidden: map[string]bool{}, roots: map[string]bool{},
			stores: StoresOf(settings, options), intents: intents{}, globbed: map[string]objstore.Object{},
		}
		if err := l.configure(options); err != nil {
			return nil, err
		}
		if path, ok := options.Get("path"); ok && len(paths) == 0 {
			paths = []string{path}
		}
		if err := l.addAll(ctx, paths); !errors.Is(err, errOvertaken) || attempt == mostRelistings {
			return l, err
		}
	}
}

const mostRelistings = 8

// needsAllFiles reports whether an option keeps the listing of partitions from being deferred.
func (l *Listing) needsAllFiles() bool {
	return l.recursive || l.tolerance != (tolerance{}) || slices.ContainsFunc([]string{"mergeSchema", "parquet.mergeSchema", "modifiedBefore", "modifiedAfter"}, func(name string) bool {
		_, given := l.options.Get(name)
		return given
	})
}

func (l *Listing) addAll(ctx context.Context, paths []string) error {
	for _, given := range paths {
		path, err := objstore.Resolve(given)
		if err != nil {
			return err
		}
		var matches []string
		if l.locations = append(l.locations, path); objstore.IsRemote(path) {
			matches, err = l.expandRemote(ctx, path)
		} else {
			matches, err = expand(path)
		}
		if err != nil {
			return err
		}
		for _, match := range matches {
			if err := l.addRoot(ctx, match, len(paths)+len(matches) == 2); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Listing) configure(options Options) (err error) {
	if base, ok := options.Get("basePath"); ok {
		if l.basePath, err = objstore.Resolve(base); err != nil {
			return err
		}
	}
	if pattern, ok := options.Get("pathGlobFilter"); ok {
		if l.patterns, err = alternatives(pattern); err != nil {
			return err
		}
	}
	l.infersTypes = true
	return options.Flags(map[string]*bool{
		"recursiveFileLookup": &l.recursive, "ignoreCorruptFiles": &l.tolerance.corrupt, "ignoreMissingFiles": &l.tolerance.missing,
		"ignoreInvalidPartitionPaths": &l.skipsStrays, "inferPartitionTypes": &l.infersTypes,
	})
}

func (l *Listing) addRoot(ctx context.Context, path string, alone bool) error {
	if l.basePath != "" && !within(path, l.basePath) {
		return sqlerr.InvalidOption.New("The option `basePath` is %s, which does not hold %s.", l.basePath, path)
	}
	if object, known := l.globbed[path]; known {
		l.roots[objstore.Dir(path)], l.Files = true, append(l.Files, l.filesAmong(objstore.Dir(path), []objstore.Object{object}, true)...)
		return nil
	} else if objstore.IsRemote(path) {
		return l.addRemote(ctx, path, alone && !l.needsAllFiles())
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return sqlerr.PathNotFound.New("Path does not exist: file:%s.", path)
	case err != nil:
		return (&File{Path: path}).Failed(err)
	case info.IsDir():
		l.roots[path] = true
		release, err := holdTable(path, syscall.LOCK_SH)
		if err != nil {
			return (&File{Path: path}).Failed(err)
		}
		defer release()
		return l.walk(ctx, path, []fs.FileInfo{info})
	default:
		l.roots[filepath.Dir(path)] = true
		return l.addFile(path, info)
	}
}

// walk lists a folder, the last of ancestors, which tell a link that leads in a circle.
func (l *Listing) walk(ctx context.Context, folder string, ancestors []fs.FileInfo) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	names, err := namesIn(folder, ancestors[len(ancestors)-1])
	if err != nil {
		return (&File{Path: folder}).Failed(err)
	}
	if len(ancestors) > 1 || len(names) < leastSharedNames {
		return l.addNames(ctx, folder, names, ancestors)
	}
	shares := slices.Collect(slices.Chunk(names, len(names)/leastSharedNames))
	parts := make([]Listing, len(shares))
	err = Parallel(ctx, len(shares), func(_, i int) error {
		parts[i] = Listing{Hidden: map[string]bool{}, patterns: l.patterns}
		return parts[i].addNames(ctx, folder, shares[i], slices.Clip(ancestors))
	})
	for i := range parts {
		l.Files = append(l.Files, parts[i].Files...)
		maps.Copy(l.Hidden, parts[i].Hidden)
	}
	return err
}

// leastSharedNames is the size from which a root folder's entries are shared among the cores.
const leastSharedNames = 64

func (l *Listing) addNames(ctx context.Context, folder string, names []string, ancestors []fs.FileInfo) error {
	for _, name := range names {
		if hidden(name) {
			l.Hidden[name] = true
			continue
		}
		path := filepath.Join(folder, name)
		info, err := os.Stat(path)
		switch {
		case err != nil:
			err = (&File{Path: path}).Failed(err)
		case !info.IsDir():
			err = l.addFile(path, info)
		case slices.ContainsFunc(ancestors, func(above fs.FileInfo) bool { return os.SameFile(above, info) }):
			err = (&File{Path: path}).Failed(errors.New("it is a link to a folder that holds it"))
		default:
			err = l.walk(ctx, path, append(ancestors, info))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Listing) addFile(path string, info fs.FileInfo) error {
	file := &File{Path: path, Size: info.Size(), Modified: info.ModTime()}
	if l.patterns != nil && !matchesAny(l.patterns, info.Name()) {
		return nil
	}
	if !info.Mode().IsRegular() {
		return file.Failed(errors.New("it is a pipe, socket or device, not a file"))
	}
	l.Files = append(l.Files, file)
	return nil
}

// hidden reports whether a name is a marker, a checksum or work in progress.
// A partition column's name may begin with an underscore.
func hidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasSuffix(name, "._COPYING_")
}

func within(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// Complete lists the partitions that were left for later.
func (l *Listing) Complete(ctx context.Context) (err error) {
	if l.deferred == nil {
		return nil
	}
	folders := make([]*folder, len(l.deferred))
	for i, path := range l.deferred {
		folders[i] = &folder{path: path}
	}
	if l.registered != nil {
		folders = l.registered.folders
	}
	l.Files, err = l.filesIn(ctx, folders)
	if l.deferred = nil; l.registered != nil {
		l.registered = completed(folders, l.registered.columns)
	}
	return err
}
