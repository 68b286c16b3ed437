package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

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
}

// List finds the files that paths name: files, folders and globs.
func List(ctx context.Context, paths []string, options Options) (*Listing, error) {
	l := &Listing{options: options, Hidden: map[string]bool{}, roots: map[string]bool{}}
	if err := l.configure(options); err != nil {
		return nil, err
	}
	if path, ok := options.Get("path"); ok && len(paths) == 0 {
		paths = []string{path}
	}
	for _, given := range paths {
		path, err := objstore.LocalPath(given)
		if err != nil {
			return nil, err
		}
		matches, err := expand(path)
		if err != nil {
			return nil, err
		}
		l.locations = append(l.locations, path)
		for _, match := range matches {
			if err := l.addRoot(ctx, match); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

func (l *Listing) configure(options Options) (err error) {
	if base, ok := options.Get("basePath"); ok {
		if l.basePath, err = objstore.LocalPath(base); err != nil {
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

func (l *Listing) addRoot(ctx context.Context, path string) error {
	if l.basePath != "" && !within(path, l.basePath) {
		return sqlerr.InvalidOption.New("The option `basePath` is %s, which does not hold %s.", l.basePath, path)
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
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
