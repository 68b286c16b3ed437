package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"
	"uuid"

	"golang.org/x/sync/errgroup"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/lake/parquet/writer"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	defaultFileBytes = 256 << 20
	// leastPartBytes is the least that is worth a file of its own to keep a core busy.
	leastPartBytes = 16 << 20
	// mostFinishing bounds the files that wait for the disk while the workers go on.
	mostFinishing = 16
	feedFolder    = "_change_data"
)

// fileBytes is the size that files should have.
func (t *Transaction) fileBytes() int64 {
	return cmp.Or(deltalog.ParseSize(t.settings.Delta[conf.DeltaMaxFileSize]), deltalog.ParseSize(t.layout.Text(deltalog.TargetFileSize)), defaultFileBytes)
}

func (t *Transaction) failed(cause error) error {
	if _, classified := errors.AsType[*sqlerr.Error](cause); classified || errors.Is(cause, context.Canceled) {
		return cause
	}
	return sqlerr.TaskWriteFailed.New("Cannot write to %s: %w.", t.base.Root, cause)
}

// sink puts rows into new files in their final places, where only a commit makes them count.
type sink struct {
	*Transaction
	schema []types.Field
	isFeed bool
	// parts, if set, limits the number of parts.
	parts func(threads int) int
	// mostBytes ends a file at the next row group.
	mostBytes int64
}

func (t *Transaction) newSink(schema []types.Field) *sink {
	return &sink{Transaction: t, schema: schema, mostBytes: t.fileBytes()}
}

func (s *sink) Format() string { return Format }

func (s *sink) Begin(ctx context.Context, request source.WriteRequest) (_ source.Write, err error) {
	w := &write{sink: s, ctx: ctx, request: request, open: map[*dataFile]bool{}}
	codec, _ := s.options.Get("compression")
	if w.encoder, err = writer.NewEncoder(files.NewOptions(map[string]string{"compression": cmp.Or(codec, s.layout.Text(deltalog.Compression))})); err != nil {
		return nil, err
	}
	if rows, ok := s.options.Get("maxRecordsPerFile"); ok {
		if w.mostRows, err = strconv.Atoi(rows); err != nil {
			return nil, sqlerr.DeltaIllegalOption.New("The option maxRecordsPerFile takes a whole number, not '%s'.", rows)
		}
	}
	settings := *request.Settings
	settings.TimeZone = time.UTC // for partition values
	w.request.Schema, w.request.Settings = s.schema, &settings
	place := 0
	for i, field := range s.schema {
		if slices.Contains(s.layout.partitions, i) {
			continue
		}
		if field.Type.Kind != types.NullKind {
			w.kept, w.fileSchema = append(w.kept, place), append(w.fileSchema, field)
		}
		place++
	}
	w.indexed = s.layout.indexed(s.clustering())
	w.finishing.SetLimit(mostFinishing)
	if s.parts != nil {
		return limitedWrite{w}, w.encoder.Check(w.fileSchema)
	}
	return w, w.encoder.Check(w.fileSchema)
}

type write struct {
	*sink
	ctx      context.Context
	request  source.WriteRequest
	encoder  files.Encoder
	mostRows int
	// fileSchema has the columns at kept among those that are not partition columns.
	fileSchema []types.Field
	kept       []int
	indexed    []leaf

	finishing errgroup.Group
	filesLock sync.Mutex
	open      map[*dataFile]bool
	made      []madeFile
}

type madeFile struct {
	part int
	add  *deltalog.Add
}

type limitedWrite struct{ *write }

func (w limitedWrite) MostParts(threads int) int { return w.parts(threads) }

func (w *write) NewWriter(part int) (source.Writer, error) {
	newFile := func(folder files.Folder) source.Writer { return &dataFile{write: w, folder: folder, part: part} }
	if len(w.layout.partitions) == 0 {
		return newFile(files.Folder{}), nil
	}
	return files.Partitioner{WriteRequest: w.request, Keys: w.layout.partitions, NewFile: newFile}.NewWriter()
}

func (w *write) Commit() error {
	if err := w.finishing.Wait(); err != nil {
		return w.failed(err)
	}
	slices.SortStableFunc(w.made, func(a, b madeFile) int { return cmp.Compare(a.part, b.part) })
	w.mutex.Lock()
	defer w.mutex.Unlock()
	list := &w.added
	if w.isFeed {
		list = &w.feed
	}
	for _, file := range w.made {
		*list = append(*list, file.add)
	}
	return nil
}

func (w *write) Abort() {
	_ = w.finishing.Wait() // the transaction removes the files
	for file := range w.open {
		file.upload.Abort()
		file.memory.Close()
	}
}

// dataFile writes the rows that one part has for one folder: to one file, or to one after another.
type dataFile struct {
	*write
	folder files.Folder
	part   int

	add     *deltalog.Add
	upload  objstore.Upload
	memory  *memory.Account
	encoded source.Writer
	rows    int
	// stored is what the file gets of a batch, and slice the part of that which fits.
	stored vector.Batch
	slice  *vector.Batch
}

// counted passes bytes on to the upload.
type counted struct{ *dataFile }

func (c counted) Write(b []byte) (int, error) {
	c.add.Size += int64(len(b))
	return c.upload.Write(b)
}

func (f *dataFile) start() (err error) {
	name := fmt.Sprintf("%spart-%05d-%s-c000%s", f.folder.Path, f.part, uuid.New(), f.encoder.Extension())
	if f.isFeed {
		name = fmt.Sprintf("%s/%scdc-%05d-%s-c000%s", feedFolder, f.folder.Path, f.part, uuid.New(), f.encoder.Extension())
	}
	f.add, f.rows = &deltalog.Add{Path: deltalog.URI(name)}, 0
	if f.add.PartitionValues, err = f.layout.partitionValues(f.folder.Values); err != nil {
		return err
	}
	path := f.base.Root + "/" + name
	if f.upload, err = f.base.Store.Create(f.ctx, path); err != nil {
		return err
	}
	f.memory = f.request.Memory.Open("Writing " + f.base.Root)
	f.mutex.Lock()
	f.created = append(f.created, path)
	f.mutex.Unlock()
	f.filesLock.Lock()
	f.open[f], f.made = true, append(f.made, madeFile{f.part, f.add})
	f.filesLock.Unlock()
	request := f.request
	request.Schema, request.Memory = f.fileSchema, f.memory
	f.slice = &vector.Batch{}
	for _, field := range f.fileSchema {
		f.slice.Columns = append(f.slice.Columns, vector.New(f.memory, field.Type))
	}
	f.encoded, err = f.encoder.NewWriter(counted{f}, request)
	return err
}

func (f *dataFile) Write(b *vector.Batch) error {
	f.stored.Columns, f.stored.Len = f.stored.Columns[:0], b.Len
	for _, place := range f.kept {
		f.stored.Columns = append(f.stored.Columns, b.Columns[place])
	}
	for first := 0; first < b.Len; {
		if f.upload == nil {
			if err := f.start(); err != nil {
				return f.failed(err)
			}
		}
		rows := &f.stored
		if f.mostRows > 0 {
			rows = f.slice
			rows.Slice(&f.stored, first, min(b.Len, first+f.mostRows-f.rows))
		}
		if err := f.encoded.Write(rows); err != nil {
			return f.failed(err)
		}
		if first, f.rows = first+rows.Len, f.rows+rows.Len; f.rows == f.mostRows || f.add.Size >= f.mostBytes {
			if err := f.Close(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *dataFile) Close() error {
	if f.upload == nil {
		return nil
	}
	if err := f.encoded.Close(); err != nil {
		return f.failed(err)
	}
	f.memory.Close()
	f.filesLock.Lock()
	delete(f.open, f)
	f.filesLock.Unlock()
	f.request.Metrics.Add(metrics.FilesWritten, 1)
	f.request.Metrics.Add(metrics.BytesWritten, f.add.Size)
	upload, add := f.upload, f.add
	f.upload, f.encoded, f.slice = nil, nil, nil
	f.finishing.Go(func() error { return f.finish(upload, add) })
	return nil
}

// finish makes a file durable, and takes its statistics from the footer that it really has.
func (w *write) finish(upload objstore.Upload, add *deltalog.Add) (err error) {
	defer sqlerr.Recover(&err)
	object, err := upload.Finish()
	if err != nil || w.isFeed {
		return err
	}
	add.ModificationTime = object.Modified.UnixMilli()
	contents, err := parquet.Inspect(w.ctx, &files.File{Path: object.Path, Size: add.Size, Modified: time.UnixMilli(add.ModificationTime)})
	if err == nil {
		add.Stats = describeFile(contents, w.indexed, true)
	}
	return err
}
