// Package shuffle passes rows from one stage's tasks to the next one's, through shared storage.
//
// Each task writes one file, under a name of its attempt's own:
//
//	| pages, as spill files have them | an entry for each page, by partition | the first entry of each partition, and their number |
package shuffle

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"sync"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/pages"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// entry says where a page is. The checksum is what lets its reader trust it.
type entry struct {
	Offset         int64
	Size, Checksum uint32
	Partition      uint32
}

const (
	entryBytes  = 20
	startBytes  = 4
	bufferBytes = 1 << 20
)

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// File is one task's output.
type File struct {
	Path string
	// Index is where the entries begin.
	Size, Index int64
	// Bytes is about what its rows take in memory.
	Rows, Bytes int64
}

// Written is the receipt of a Sink.
type Written struct {
	File
	// Partitions holds the Bytes of each.
	Partitions []int64
}

// Sink is where a task's rows go.
type Sink struct {
	Stores     objstore.Stores
	Folder     string
	Partitions int
	// Dealing means that the last column says which partition a row is in. Otherwise its part's number does.
	Dealing bool
}

// Format implements source.Sink.
func (*Sink) Format() string { return Format }

// Location implements source.Sink.
func (s *Sink) Location() string { return s.Folder }

// Begin implements source.Sink.
func (s *Sink) Begin(ctx context.Context, request source.WriteRequest) (source.Write, error) {
	return &write{Sink: s, ctx: ctx, request: request, written: Written{File{Path: s.Folder + "/" + uuid.New().String()}, make([]int64, s.Partitions)}}, nil
}

type write struct {
	*Sink
	ctx     context.Context
	request source.WriteRequest

	mutex   sync.Mutex
	upload  objstore.Upload // nil until there is a row
	out     *bufio.Writer
	placed  []placed
	written Written
	idle    []*writer
}

type placed struct {
	entry
	part int
}

func (w *write) failed(cause error) error {
	if errors.Is(cause, context.Canceled) {
		return cause
	}
	return sqlerr.ShuffleFailed.New("Cannot write %s: %w. Every node must be able to write to the --shuffle-dir.", w.written.Path, cause)
}

// localFile neither waits for the disk nor makes its folder, which is gone once the query has ended.
type localFile struct{ *os.File }

func (localFile) Stage() error                       { return nil }
func (f localFile) Finish() (objstore.Object, error) { return objstore.Object{}, f.Close() }
func (f localFile) Abort()                           { _, _ = f.Close(), os.Remove(f.Name()) }

func (w *write) open() (err error) {
	if objstore.IsRemote(w.Folder) {
		w.upload, err = w.Stores.Create(w.ctx, w.written.Path)
	} else if file, failure := os.Create(w.written.Path); failure != nil {
		return failure
	} else {
		w.upload = localFile{file}
	}
	w.out = bufio.NewWriterSize(w.upload, bufferBytes)
	return err
}

// NewWriter lends one that has learnt its columns' codecs from earlier parts, and may hold some of their rows.
func (w *write) NewWriter(part int) (source.Writer, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.idle) == 0 {
		return &writer{write: w, part: part, encoder: pages.NewEncoder(w.request.Memory)}, nil
	}
	lent := w.idle[len(w.idle)-1]
	w.idle, lent.part = w.idle[:len(w.idle)-1], part
	return lent, nil
}

type writer struct {
	*write
	part    int
	encoder *pages.Encoder
	*hand
}

func (w *writer) Write(b *vector.Batch) error {
	if w.Dealing {
		return w.take(b)
	}
	return w.writePage(b, w.part)
}

func (w *writer) writePage(b *vector.Batch, part int) error {
	page, plain := w.encoder.Encode(b)
	e := entry{Size: uint32(len(page)), Checksum: crc32.Checksum(page, castagnoli()), Partition: uint32(min(part, w.Partitions-1))}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.upload == nil {
		if err := w.open(); err != nil {
			return w.failed(err)
		}
	}
	if _, err := w.out.Write(page); err != nil {
		return w.failed(err)
	}
	bytes := int64(max(plain, b.Len))
	e.Offset, w.written.Index = w.written.Index, w.written.Index+int64(len(page))
	w.placed, w.written.Rows, w.written.Bytes = append(w.placed, placed{e, part}), w.written.Rows+int64(b.Len), w.written.Bytes+bytes
	w.written.Partitions[e.Partition] += bytes
	return nil
}

func (w *writer) Close() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.idle = append(w.idle, w)
	return nil
}

func (w *write) Commit() error {
	for _, idle := range w.idle {
		if err := idle.deal(); err != nil {
			return err
		}
	}
	if w.upload == nil {
		return nil
	}
	slices.SortStableFunc(w.placed, func(a, b placed) int { return a.part - b.part })
	entries, starts := make([]entry, len(w.placed)), make([]uint32, w.Partitions+1)
	for i, p := range w.placed {
		entries[i] = p.entry
		starts[p.Partition+1]++
	}
	for i := range w.Partitions {
		starts[i+1] += starts[i]
	}
	w.written.Size = w.written.Index + int64(len(entries)*entryBytes+len(starts)*startBytes)
	err := cmp.Or(binary.Write(w.out, binary.LittleEndian, entries), binary.Write(w.out, binary.LittleEndian, starts), w.out.Flush())
	if err == nil {
		_, err = w.upload.Finish()
	}
	if err != nil {
		return w.failed(err)
	}
	return nil
}

func (w *write) Abort() {
	if w.upload != nil {
		w.upload.Abort()
	}
}

// Receipt implements source.Receipted.
func (w *write) Receipt() any { return w.written }
