package logged

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
	"uuid"

	"golang.org/x/sync/errgroup"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/lake/parquet/writer"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// mostFinishing bounds the files that wait for the store while the workers go on.
const mostFinishing = 16

// Place says where new files go, and what they are like.
type Place struct {
	Stores objstore.Stores
	// Their names begin with Prefix, in the partitions' folders below Folder.
	Folder, Prefix string
	Codec          string
	// MostRows, if positive, ends a file. MostBytes ends it at the next row group.
	MostRows  int
	MostBytes int64
	// Spelling, if set, names the partitions' folders.
	Spelling Speller
}

// Speller names a partition's folder, with a final slash.
type Speller interface{ Spell(files.Folder) string }

// Output puts rows into new Parquet files in their final places, where only a commit makes them count.
type Output[Entry any] struct {
	// Partitioner describes the rows. Its Keys, which may be none, are not stored.
	files.Partitioner
	Place
	// Parts, if set, limits the number of parts.
	Parts func(threads int) int

	// Created is told of each new file, which the caller must remove if it commits nothing.
	Created func(path string)
	// Describe takes a file's statistics from the footer that it really has.
	Describe func(*files.File, files.Folder, parquet.Contents) (Entry, error)
	// Done takes the files, in the order of their rows.
	Done func([]Entry)
}

// Failed returns the error for a table that cannot be written because of cause.
func Failed(location string, cause error) error {
	if _, classified := errors.AsType[*sqlerr.Error](cause); classified || errors.Is(cause, context.Canceled) {
		return cause
	}
	return sqlerr.TaskWriteFailed.New("Cannot write to %s: %w.", location, cause)
}

// Begin starts the write.
func (o Output[Entry]) Begin(ctx context.Context) (_ source.Write, err error) {
	w := &write[Entry]{Output: o, ctx: ctx, open: map[*dataFile[Entry]]bool{}}
	if w.encoder, err = writer.NewEncoder(files.NewOptions(map[string]string{"compression": cmp.Or(o.Codec, "snappy")})); err != nil {
		return nil, err
	}
	settings := *o.Settings
	settings.TimeZone, w.Settings = time.UTC, &settings // for partition values
	place := 0
	for i, field := range o.Schema {
		if slices.Contains(o.Keys, i) {
			continue
		}
		if field.Type.Kind != types.NullKind {
			w.kept, w.fileSchema = append(w.kept, place), append(w.fileSchema, field)
		}
		place++
	}
	if w.finishing.SetLimit(mostFinishing); o.Parts != nil {
		return limitedWrite[Entry]{w}, w.encoder.Check(w.fileSchema)
	}
	return w, w.encoder.Check(w.fileSchema)
}

type write[Entry any] struct {
	Output[Entry]
	ctx     context.Context
	encoder files.Encoder
	// fileSchema has the columns at kept among those that are not keys.
	fileSchema []types.Field
	kept       []int

	finishing errgroup.Group
	mutex     sync.Mutex
	open      map[*dataFile[Entry]]bool
	made      []*madeFile[Entry]
}

type madeFile[Entry any] struct {
	part  int
	entry Entry
}

type limitedWrite[Entry any] struct{ *write[Entry] }

func (w limitedWrite[Entry]) MostParts(threads int) int { return w.Parts(threads) }

// Partitioned implements source.PartitionedWrite.
func (w *write[Entry]) Partitioned() bool { return len(w.Keys) > 0 }

func (w *write[Entry]) NewWriter(part int) (source.Writer, error) {
	partitioner := w.Partitioner
	partitioner.NewFile = func(folder files.Folder) source.Writer { return &dataFile[Entry]{write: w, folder: folder, part: part} }
	if len(w.Keys) == 0 {
		return partitioner.NewFile(files.Folder{}), nil
	}
	return partitioner.NewWriter()
}

func (w *write[Entry]) Commit() error {
	if err := w.finishing.Wait(); err != nil {
		return Failed(w.Folder, err)
	}
	slices.SortStableFunc(w.made, func(a, b *madeFile[Entry]) int { return cmp.Compare(a.part, b.part) })
	entries := make([]Entry, len(w.made))
	for i, file := range w.made {
		entries[i] = file.entry
	}
	w.Done(entries)
	return nil
}

func (w *write[Entry]) Abort() {
	_ = w.finishing.Wait() // the transaction removes the files
	for file := range w.open {
		file.upload.Abort()
		file.memory.Close()
	}
}

// dataFile writes the rows that one part has for one folder: to one file, or to one after another.
type dataFile[Entry any] struct {
	*write[Entry]
	folder files.Folder
	part   int

	upload  objstore.Upload
	memory  *memory.Account
	encoded source.Writer
	rows    int
	size    int64
	// stored is what the file gets of a batch, and slice the part of that which fits.
	stored vector.Batch
	slice  *vector.Batch
}

func (f *dataFile[Entry]) start() (err error) {
	folder := f.folder.Path
	if f.Spelling != nil {
		folder = f.Spelling.Spell(f.folder)
	}
	path := fmt.Sprintf("%s/%s%s-%05d-%s-c000%s", f.Folder, folder, f.Prefix, f.part, uuid.New(), f.encoder.Extension())
	f.Created(path)
	if f.upload, err = f.Stores.Create(f.ctx, path); err != nil {
		return err
	}
	f.memory, f.rows, f.size = f.Memory.Open("Writing "+f.Folder), 0, 0
	f.mutex.Lock()
	f.open[f] = true
	f.mutex.Unlock()
	request := f.WriteRequest
	request.Schema, request.Memory = f.fileSchema, f.memory
	f.slice = &vector.Batch{}
	for _, field := range f.fileSchema {
		f.slice.Columns = append(f.slice.Columns, vector.New(f.memory, field.Type))
	}
	f.encoded, err = f.encoder.NewWriter(files.Counting{To: f.upload, Bytes: &f.size}, request)
	return err
}

func (f *dataFile[Entry]) Write(b *vector.Batch) error {
	f.stored.Columns, f.stored.Len = f.stored.Columns[:0], b.Len
	for _, place := range f.kept {
		f.stored.Columns = append(f.stored.Columns, b.Columns[place])
	}
	for first := 0; first < b.Len; {
		if f.upload == nil {
			if err := f.start(); err != nil {
				return Failed(f.Folder, err)
			}
		}
		rows := &f.stored
		if f.MostRows > 0 {
			rows = f.slice
			rows.Slice(&f.stored, first, min(b.Len, first+f.MostRows-f.rows))
		}
		if err := f.encoded.Write(rows); err != nil {
			return Failed(f.Folder, err)
		}
		if first, f.rows = first+rows.Len, f.rows+rows.Len; f.rows == f.MostRows || f.size >= f.MostBytes {
			if err := f.Close(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *dataFile[Entry]) Close() error {
	if f.upload == nil {
		return nil
	}
	if err := f.encoded.Close(); err != nil {
		return Failed(f.Folder, err)
	}
	f.memory.Close()
	made, upload := &madeFile[Entry]{part: f.part}, f.upload
	f.mutex.Lock()
	delete(f.open, f)
	f.made = append(f.made, made)
	f.mutex.Unlock()
	f.Metrics.Add(metrics.FilesWritten, 1)
	f.Metrics.Add(metrics.BytesWritten, f.size)
	f.upload, f.encoded, f.slice = nil, nil, nil
	f.finishing.Go(func() (err error) {
		defer sqlerr.Recover(&err)
		object, err := upload.Finish()
		if err != nil {
			return err
		}
		object.Modified = time.UnixMilli(object.Modified.UnixMilli()) // as a log has it, so that the footer stays known
		made.entry, err = f.describe(files.Stored(f.Stores, object), f.folder)
		return err
	})
	return nil
}

func (w *write[Entry]) describe(file *files.File, folder files.Folder) (entry Entry, _ error) {
	contents, err := parquet.Inspect(w.ctx, file)
	if err != nil {
		return entry, err
	}
	return w.Describe(file, folder, contents)
}
