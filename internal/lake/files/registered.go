package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// PartitionFolder spells the folder of a partition, or of the partitions that
// begin with these values: name=value/name=value. An empty value is NULL.
func PartitionFolder(names, values []string) string {
	var path []byte
	for i, value := range values {
		if value == "" {
			value = defaultPartition
		}
		path = append(appendEscaped(append(appendEscaped(path, []byte(names[i])), '='), []byte(value)), '/')
	}
	return strings.TrimSuffix(string(path), "/")
}

// PartitionValues undoes PartitionFolder.
func PartitionValues(folder string) (values []string) {
	for part := range strings.SplitSeq(folder, "/") {
		_, value, _ := strings.Cut(part, "=")
		if value == defaultPartition {
			value = ""
		}
		values = append(values, unescape(value))
	}
	return values
}

// FindPartitions returns the folders below a table's that are partitions by the given columns.
func FindPartitions(ctx context.Context, stores objstore.Stores, location string, names []string) ([]string, error) {
	folders := []string{""}
	for _, name := range names {
		var below []string
		for _, folder := range folders {
			inside, err := FoldersIn(ctx, stores, objstore.Join(location, folder))
			if err = errors.Join(ctx.Err(), err); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, (&File{Path: location}).Failed(err)
			}
			for _, entry := range inside {
				if column, value, _ := strings.Cut(entry, "="); value != "" && strings.EqualFold(unescape(column), name) {
					below = append(below, filepath.Join(folder, entry))
				}
			}
		}
		folders = below
	}
	return folders, nil
}

// FoldersIn returns the names of the folders directly in one.
func FoldersIn(ctx context.Context, stores objstore.Stores, folder string) (names []string, _ error) {
	if objstore.IsRemote(folder) {
		page, err := stores.Remote(folder).List(ctx, folder, objstore.Children)
		for _, path := range page.Folders {
			names = append(names, filepath.Base(path))
		}
		return names, err
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Partition is one that a catalog knows.
type Partition struct {
	// Folder gives its values, and Location is where its files are.
	Folder, Location string
}

// ListTable lists a catalog's table: its partitions if it has the columns for
// them, and otherwise its location. A folder that is missing has no files.
func ListTable(ctx context.Context, location string, columns []string, partitions []Partition, options Options, settings *conf.Settings) (*Listing, error) {
	if columns == nil {
		l, err := List(ctx, []string{location}, options, settings)
		if errors.Is(err, sqlerr.PathNotFound) {
			if l, err = List(ctx, nil, options, settings); err == nil {
				l.locations = []string{location}
			}
		}
		return l, err
	}
	l, err := List(ctx, nil, options, settings)
	if err != nil {
		return nil, err
	}
	l.locations, l.registered = []string{location}, &partitioning{}
	folders := make([]*folder, len(partitions))
	remote := 0
	for i, partition := range partitions {
		folders[i] = &folder{path: partition.Location, names: columns, values: make([]vector.Value, len(columns))}
		for part := range strings.SplitSeq(partition.Folder, "/") {
			_, raw, _ := strings.Cut(part, "=")
			folders[i].raw = append(folders[i].raw, raw)
		}
		remote += vector.Bit(objstore.IsRemote(partition.Location))
	}
	if remote > 0 && remote < len(partitions) {
		return nil, sqlerr.Unsupported.New("%s has partitions both on this machine and in an object store, which is not supported.", location)
	} else if remote > 0 {
		return l, l.deferAll(ctx, location, folders)
	}
	release, err := holdTable(location, syscall.LOCK_SH)
	if err != nil {
		return nil, (&File{Path: location}).Failed(err)
	}
	defer release()
	for _, f := range folders {
		info, err := os.Stat(f.path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := l.walk(ctx, f.path, []fs.FileInfo{info}); err != nil {
			return nil, err
		}
		l.registered.add(f, l.Files[len(l.registered.files):])
	}
	return l, nil
}

// deferAll leaves a catalog's partitions in an object store to the queries that want them.
func (l *Listing) deferAll(ctx context.Context, location string, folders []*folder) error {
	l.registered.folders, l.registered.deferred, l.deferred = folders, true, []string{}
	if objstore.IsRemote(location) {
		page, err := l.stores.Remote(location).List(ctx, location, objstore.FirstPage)
		if err == nil {
			err = l.readIntents(ctx, location, page.Objects)
		}
		if err != nil && !errors.Is(err, errOvertaken) {
			return (&File{Path: location}).Failed(err)
		}
	}
	if l.needsAllFiles() {
		return l.Complete(ctx)
	}
	return nil
}

func (p *partitioning) add(f *folder, files []*File) {
	for _, file := range files {
		file.Partition = f.values
		p.files, p.folderOf = append(p.files, file), append(p.folderOf, len(p.folders))
	}
	p.folders = append(p.folders, f)
}
