// Package spill keeps batches on disk for operators that run short of memory.
//
// A file is readable by its owner only, and loses its name as soon as it is
// open, so the system reclaims it however the query or the process ends. Each
// block is a page (see package pages) whose checksum stays in memory.
package spill

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/pages"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const filePattern = "carbide-spill-*"

// File is what spilling needs of a file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Create makes a file without a name in a folder. Tests replace it to inject faults.
var Create = func(folder string) (File, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(folder, filePattern)
	if err != nil {
		return nil, err
	}
	// Every name goes, also one that a process killed at this very point left behind.
	names, err := fs.Glob(os.DirFS(folder), filePattern)
	for _, name := range names {
		_ = os.Remove(filepath.Join(folder, name)) // its owner may have been faster, or be another user
	}
	return file, err
}

// Space is the files of one operator. It is safe for concurrent use.
type Space struct {
	// Defer, if set, returns a file in the place of each, which makes the real one if it ever needs to.
	Defer func(create func() (File, error)) File

	settings *conf.Settings
	metrics  *metrics.Set
	mutex    sync.Mutex
	files    map[File]struct{}
}

// NewSpace returns a space that has touched no disk yet.
func NewSpace(settings *conf.Settings, counters *metrics.Set) *Space {
	return &Space{settings: settings, metrics: counters, files: map[File]struct{}{}}
}

// Close discards all files.
func (s *Space) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for file := range s.files {
		_ = file.Close() // nothing in it is wanted any more
	}
	clear(s.files)
}

func (s *Space) folder() (string, error) {
	if s.settings.SpillFolder != "" {
		return s.settings.SpillFolder, nil
	}
	home, err := conf.Home()
	return filepath.Join(home, "spill"), err
}

func (s *Space) create() (file File, err error) {
	onDisk := func() (File, error) {
		folder, err := s.folder()
		if err != nil {
			return nil, err
		}
		return Create(folder)
	}
	if s.Defer != nil {
		file = s.Defer(onDisk)
	} else if file, err = onDisk(); err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files[file] = struct{}{}
	return file, nil
}

func (s *Space) failed(err error) error {
	folder, _ := s.folder()
	return sqlerr.SpillFailed.New("The query had to spill to %s and could not: %w. Make room there, point spark.local.dir elsewhere, or raise --memory.", folder, err)
}

// Began counts that an operator has started to move what it holds to disk.
func (s *Space) Began() { s.metrics.Add(metrics.Spills, 1) }

// Block is one batch on disk.
type Block struct {
	file     File
	offset   int64
	size     int
	checksum uint32
	Rows     int
	// Bytes is about what the batch takes in memory.
	Bytes int
}

// Writer appends blocks to a file of its own. It belongs to one worker.
type Writer struct {
	space   *Space
	encoder *pages.Encoder
	file    File
	end     int64
}

// NewWriter returns a writer whose buffers come from the account.
func (s *Space) NewWriter(account *memory.Account) *Writer {
	return &Writer{space: s, encoder: pages.NewEncoder(account)}
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// Write stores a batch of any length and form. Any worker may read the block at once.
func (w *Writer) Write(b *vector.Batch) (Block, error) { return w.write(b, 0) }

// WriteColumn is Write for one column of a batch.
func (w *Writer) WriteColumn(b *vector.Batch, column int) (Block, error) {
	return w.write(&vector.Batch{Columns: b.Columns[column : column+1], Len: b.Len}, column)
}

func (w *Writer) write(b *vector.Batch, kind int) (_ Block, err error) {
	if w.file == nil {
		if w.file, err = w.space.create(); err != nil {
			return Block{}, w.space.failed(err)
		}
	}
	page, plain := w.encoder.EncodeKind(b, kind)
	block := Block{w.file, w.end, len(page), crc32.Checksum(page, castagnoli()), b.Len, plain}
	if _, err := w.file.WriteAt(page, w.end); err != nil {
		return Block{}, w.space.failed(err)
	}
	w.end += int64(len(page))
	w.space.metrics.Add(metrics.SpilledBytes, int64(plain))
	w.space.metrics.Add(metrics.SpilledBytesOnDisk, int64(len(page)))
	return block, nil
}

// Discard frees the disk of all blocks written so far, which nobody may read any more.
func (w *Writer) Discard() {
	if w.file == nil {
		return
	}
	w.space.mutex.Lock()
	defer w.space.mutex.Unlock()
	delete(w.space.files, w.file)
	_ = w.file.Close() // nothing in it is wanted any more
	w.file, w.end = nil, 0
}

// Reader reads blocks of some types. It belongs to one worker.
type Reader struct {
	space   *Space
	account *memory.Account
	decoder *pages.Decoder
	page    []byte
}

// NewReader returns a reader whose buffers come from the account.
func (s *Space) NewReader(account *memory.Account, columns []types.Type) *Reader {
	return &Reader{space: s, account: account, decoder: pages.NewDecoder(account, columns)}
}

// Read returns a block's batch, which lasts until the next call.
func (r *Reader) Read(block Block) (*vector.Batch, error) {
	r.page = r.account.Reuse(r.page, block.size)
	if _, err := block.file.ReadAt(r.page, block.offset); err != nil {
		return nil, r.space.failed(err)
	}
	if crc32.Checksum(r.page, castagnoli()) != block.checksum {
		return nil, r.space.failed(errors.New("a block came back from the disk changed"))
	}
	return r.decoder.Decode(r.page)
}
