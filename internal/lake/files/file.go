package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// File is one file of a table, as it was when the table was listed.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
	// Partition holds the values that its folders' names give. Files of one
	// folder share the slice.
	Partition []vector.Value
}

// Handle is an open file. Any number of goroutines may read it at once.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// Stat describes the local file at a path.
func Stat(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, (&File{Path: path}).Failed(err)
	}
	return &File{Path: path, Size: info.Size(), Modified: info.ModTime()}, nil
}

// Open opens the file for reading. Its error names the file.
func (f *File) Open(ctx context.Context) (Handle, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	handle, err := os.Open(f.Path)
	if err != nil {
		return nil, f.Failed(err)
	}
	return handle, nil
}

// Failed returns the error for a file that cannot be read because of cause.
func (f *File) Failed(cause error) error {
	if errors.Is(cause, fs.ErrNotExist) {
		return sqlerr.FileNotExist.New("The file %s has gone since its table was listed. Read the table again.", f.Path)
	}
	return sqlerr.FailedReadFile.New("Cannot read %s: %w.", f.Path, cause)
}
