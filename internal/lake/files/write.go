package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// write builds a complete table in a hidden folder, for Commit to publish.
type write struct {
	*sink
	ctx             context.Context
	request         source.WriteRequest
	id              string
	target, staging string
	alive           *os.File // the lock that keeps staging from being swept
	attempts        string   // the folder that tasks write in
	dynamic         bool
	// keys are the places of the partition columns, and storedSchema has the others.
	keys         []int
	storedSchema []types.Field

	stores objstore.Stores
	// uploading sends the ends of files to an object store while the workers go on.
	uploading errgroup.Group

	mutex sync.Mutex
	files []*stagedFile
}

const mostUploading = 8

// Partitioned implements source.PartitionedWrite.
func (w *write) Partitioned() bool { return w.keys != nil }

func (w *write) NewWriter(part int) (source.Writer, error) {
	made := map[string]int{} // the part's files in each folder
	newFile := func(folder Folder) source.Writer {
		next := func() source.Writer {
			made[folder.Path]++
			return &stagedFile{write: w, folder: folder.Path, part: part, sequence: made[folder.Path] - 1}
		}
		if w.maxRows <= 0 {
			return next()
		}
		stored := make([]types.Type, len(w.storedSchema))
		for i, field := range w.storedSchema {
			stored[i] = field.Type
		}
		return &limitedFiles{Writer: next(), next: next, limit: w.maxRows, slice: vector.NewBatch(w.request.Memory, stored)}
	}
	if w.keys != nil {
		return Partitioner{WriteRequest: w.request, Keys: w.keys, NewFile: newFile}.NewWriter()
	}
	return newFile(Folder{}), nil
}

// limitedFiles goes on to another file whenever one has its limit of rows.
type limitedFiles struct {
	source.Writer
	next        func() source.Writer
	rows, limit int
	slice       *vector.Batch
}

func (f *limitedFiles) Write(b *vector.Batch) error {
	for first := 0; first < b.Len; first += f.slice.Len {
		if f.rows == f.limit {
			if err := f.Close(); err != nil {
				return err
			}
			f.Writer, f.rows = f.next(), 0
		}
		f.slice.Slice(b, first, min(b.Len, first+f.limit-f.rows))
		if err := f.Writer.Write(f.slice); err != nil {
			return err
		}
		f.rows += f.slice.Len
	}
	return nil
}

func (w *write) Commit() error {
	defer w.Abort()
	if len(w.files) == 0 && w.keys == nil {
		schemaOnly := &stagedFile{write: w}
		if err := schemaOnly.open(); err != nil {
			return err
		}
		if err := schemaOnly.Close(); err != nil {
			return err
		}
	}
	if err := w.ctx.Err(); err != nil {
		return err
	}
	publish := w.publishLocal
	if objstore.IsRemote(w.Path) {
		publish = w.publishRemote
	}
	if err := publish(); err != nil {
		return w.failed(err)
	}
	return nil
}

func (w *write) publishLocal() error {
	names, err := w.nameFiles()
	if err == nil {
		err = os.WriteFile(filepath.Join(w.staging, successMarker), nil, 0o666)
	}
	if err != nil {
		return err
	}
	return w.publish(names)
}

// nameFiles numbers the parts without gaps, so that names sort in the order of the rows.
func (w *write) nameFiles() ([]string, error) {
	slices.SortStableFunc(w.files, func(a, b *stagedFile) int { return cmp.Compare(a.part, b.part) })
	digits := len(strconv.Itoa(len(w.files)))
	names := make([]string, len(w.files))
	number := 0
	for i, file := range w.files {
		if i > 0 && file.part != w.files[i-1].part {
			number++
		}
		name := fmt.Sprintf("part-%0*d-%s-c%0*d%s", max(digits, 5), number, w.id, max(digits, 3), file.sequence, w.encoder.Extension())
		names[i] = filepath.Join(file.folder, name)
		if err := os.Rename(file.path(), filepath.Join(w.staging, names[i])); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func (w *write) Abort() {
	_ = w.uploading.Wait()
	for _, file := range w.files {
		if _ = file.release(); file.upload != nil { // its contents are being thrown away
			file.upload.Abort()
		}
	}
	w.files = nil
	_ = os.RemoveAll(w.staging) // what stays behind is hidden from readers
	_ = w.alive.Close()
}

// stagedFile is one file in the staging folder. It is made by its first row.
type stagedFile struct {
	write          *write
	folder         string // below the table's
	part, sequence int
	name           string // in an object store

	// out is a local file or else the upload.
	out     io.Writer
	upload  objstore.Upload
	size    int64
	memory  *memory.Account
	encoder source.Writer
}

func (f *stagedFile) path() string {
	return filepath.Join(f.write.staging, f.folder, fmt.Sprintf(".%d-%d", f.part, f.sequence))
}

func (f *stagedFile) create() (err error) {
	if w := f.write; objstore.IsRemote(w.Path) {
		f.name = f.remoteName()
		f.upload, err = w.stores.Create(w.ctx, w.Path+"/"+f.name)
		f.out = f.upload
		return err
	}
	if f.folder != "" {
		if err := os.MkdirAll(filepath.Dir(f.path()), 0o777); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(f.path(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		f.out = file
	}
	return err
}

// Counting adds what it passes on to Bytes.
type Counting struct {
	To    io.Writer
	Bytes *int64
}

func (c Counting) Write(b []byte) (int, error) {
	*c.Bytes += int64(len(b))
	return c.To.Write(b)
}

func (f *stagedFile) open() (err error) {
	w := f.write
	if err := f.create(); err != nil {
		return w.failed(err)
	}
	f.memory = w.request.Memory.Open("Writing " + w.Path)
	w.mutex.Lock()
	w.files = append(w.files, f)
	w.mutex.Unlock()
	request := w.request
	request.Schema, request.Memory = w.storedSchema, f.memory
	f.encoder, err = w.encoder.NewWriter(Counting{f.out, &f.size}, request)
	return err
}

func (f *stagedFile) Write(b *vector.Batch) error {
	if f.out == nil {
		if err := f.open(); err != nil {
			return err
		}
	}
	if err := f.encoder.Write(b); err != nil {
		return f.write.failed(err)
	}
	return nil
}

func (f *stagedFile) Close() error {
	if f.out == nil {
		return nil
	}
	if err := errors.Join(f.encoder.Close(), f.release()); err != nil {
		return f.write.failed(err)
	}
	if f.upload != nil {
		f.write.uploading.Go(f.upload.Stage)
	}
	f.write.request.Metrics.Add(metrics.FilesWritten, 1)
	f.write.request.Metrics.Add(metrics.BytesWritten, f.size)
	return nil
}

func (f *stagedFile) release() (err error) {
	if f.out == nil {
		return nil
	}
	if file, ok := f.out.(*os.File); ok {
		err = file.Close()
	}
	f.memory.Close()
	f.out, f.memory, f.encoder = nil, nil, nil
	return err
}
