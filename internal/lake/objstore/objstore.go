// Package objstore is all that a table format asks of the place where its files
// are kept. It asks nothing that an object store could not do: there is no
// rename, no append and no lock, and folders exist only as parts of paths.
package objstore

import (
	"context"
	"io"
	"time"
)

// Object describes a stored file.
type Object struct {
	Path     string
	Size     int64
	Modified time.Time
	// Tag tells the object from one that replaces it, where the store has such a thing.
	Tag string
}

// Page is the start of a listing, or all of it.
type Page struct {
	Objects []Object
	Folders []string
	// Partial says that there is more.
	Partial bool
}

// Store holds files. It is safe for concurrent use. The error for a file that
// is missing is fs.ErrNotExist.
type Store interface {
	Stat(ctx context.Context, path string) (Object, error)
	Read(ctx context.Context, path string) ([]byte, error)
	// ReadRange returns exactly size bytes.
	ReadRange(ctx context.Context, path string, offset, size int64) ([]byte, error)
	// Names lists in order the files directly in a folder whose names do not sort
	// before from. A folder that is missing has none.
	Names(ctx context.Context, folder, from string) ([]string, error)
	// Walk lists the files at any depth below a folder. It leaves out each file
	// or folder whose name is hidden, and does not follow links to folders.
	Walk(ctx context.Context, folder string, hidden func(name string) bool) ([]Object, error)
	// Create starts a file under a name that nobody else will use.
	Create(ctx context.Context, path string) (Upload, error)
	// Put stores a file durably, and shows all of it or nothing.
	Put(ctx context.Context, path string, contents []byte) error
	// PutIfAbsent is Put, unless the path is taken. Of any number of processes that
	// race, one succeeds and the others get fs.ErrExist. After any other error
	// the file may or may not be there.
	PutIfAbsent(ctx context.Context, path string, contents []byte) error
	// Delete succeeds for a file that is missing.
	Delete(ctx context.Context, path string) error
}

// Upload is a file being written. It ends with Finish or Abort.
type Upload interface {
	io.Writer
	// Stage sends all that was written, so that Finish is quick. An object store does not show the file yet.
	Stage() error
	// Finish makes the file durable.
	Finish() (Object, error)
	Abort()
}
