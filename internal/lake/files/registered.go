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
func FindPartitions(ctx context.Context, location string, names []string) ([]string, error) {
	folders := []string{""}
	for _, name := range names {
		var below []string
		for _, folder := range folders {
			entries, err := os.ReadDir(filepath.Join(location, folder))
			if err = errors.Join(ctx.Err(), err); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, (&File{Path: location}).Failed(err)
			}
			for _, entry := range entries {
				column, value, _ := strings.Cut(entry.Name(), "=")
				if !entry.Type().IsRegular() && value != "" && strings.EqualFold(unescape(column), name) {
					below = append(below, filepath.Join(folder, entry.Name()))
				}
			}
		}
		folders = below
	}
	return folders, nil
}

// Partition is one that a catalog knows.
type Partition struct {
	// Folder gives its values, and Location is where its files are.
	Folder, Location string
}

// ListTable lists a catalog's table: its partitions if it has the columns for
// them, and otherwise its location. A folder that is missing has no files.
func ListTable(ctx context.Context, location string, columns []string, partitions []Partition, options Options) (*Listing, error) {
	if columns == nil {
		l, err := List(ctx, []string{location}, options)
		if errors.Is(err, sqlerr.PathNotFound) {
			if l, err = List(ctx, nil, options); err == nil {
				l.locations = []string{location}
			}
		}
		return l, err
	}
	l, err := List(ctx, nil, options)
	if err != nil {
		return nil, err
	}
	release, err := holdTable(location, syscall.LOCK_SH)
	if err != nil {
		return nil, (&File{Path: location}).Failed(err)
	}
	defer release()
	l.locations, l.registered = []string{location}, &partitioning{}
	for _, partition := range partitions {
		info, err := os.Stat(partition.Location)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := l.walk(ctx, partition.Location, []fs.FileInfo{info}); err != nil {
			return nil, err
		}
		f := &folder{path: partition.Location, names: columns, values: make([]vector.Value, len(columns))}
		for part := range strings.SplitSeq(partition.Folder, "/") {
			_, raw, _ := strings.Cut(part, "=")
			f.raw = append(f.raw, raw)
		}
		l.registered.add(f, l.Files[len(l.registered.files):])
	}
	return l, nil
}

func (p *partitioning) add(f *folder, files []*File) {
	for _, file := range files {
		file.Partition = f.values
		p.files, p.folderOf = append(p.files, file), append(p.folderOf, len(p.folders))
	}
	p.folders = append(p.folders, f)
}
