package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// File is one file of a table, as it was when the table was listed.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
	// Stores reach a file in an object store, which must still have the Tag unless that is empty.
	Stores objstore.Stores
	Tag    string
	// From and To confine a scan to the row groups or lines that begin between them. A To of 0 is the end.
	From, To int64
	// Partition holds the values that its folders' names give. Files of one
	// folder share the slice.
	Partition []vector.Value
	// Mask, if set, returns which of its rows count. Only Parquet files have one.
	Mask func(context.Context) (Mask, error)
	// FirstAddress is the value of a Subset's AddressField in the file's first row.
	FirstAddress int64
}

// Mask picks rows of a file by their places in it, counted from 0. It is safe for concurrent use.
type Mask interface {
	// Select writes to selected, which has room for all the rows from first on
	// that are asked about, the distances from first of those that count.
	Select(first int64, selected []uint32) []uint32
}

// Handle is an open file, for one goroutine.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// Stored returns an object as a file.
func Stored(stores objstore.Stores, object objstore.Object) *File {
	return &File{Path: object.Path, Size: object.Size, Modified: object.Modified, Stores: stores, Tag: object.Tag}
}

// StoresOf returns the object stores as a session's settings, and then a reader's or writer's options, describe them.
func StoresOf(settings *conf.Settings, options Options) objstore.Stores {
	return objstore.Stores{}.With(settings.Outside).With(options.All())
}

// End returns where the part of the file that is to be scanned ends.
func (f *File) End() int64 { return cmp.Or(f.To, f.Size) }

// Remote reports whether the file is in an object store.
func (f *File) Remote() bool { return objstore.IsRemote(f.Path) }

func (f *File) fill(ctx context.Context, buffer []byte, offset int64) error {
	return f.Stores.Remote(f.Path).Fill(ctx, f.Path, f.Tag, buffer, offset)
}

// Open opens the file for reading. Its error names the file.
func (f *File) Open(ctx context.Context) (Handle, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if f.Remote() {
		return &remoteFile{File: f, ctx: ctx}, nil
	}
	handle, err := os.Open(f.Path)
	if err != nil {
		return nil, f.Failed(err)
	}
	return handle, nil
}

// Failed returns the error for a file that cannot be read because of cause.
func (f *File) Failed(cause error) error {
	if errors.Is(cause, context.Canceled) {
		return cause
	} else if errors.Is(cause, fs.ErrNotExist) {
		return sqlerr.FileNotExist.New("The file %s has gone since its table was listed. Read the table again.", f.Path)
	}
	return sqlerr.FailedReadFile.New("Cannot read %s: %w.", f.Path, cause)
}
