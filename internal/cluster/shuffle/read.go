package shuffle

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/carbidesql/carbide/internal/column/pages"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Format is the name of the format of a shuffle's files.
const Format = "shuffle"

// splitBytes is the compressed size of a reader's piece of work.
const splitBytes = 1 << 20

// Part is some of the partitions in some of a stage's files.
type Part struct{ FirstPartition, EndPartition, FirstFile, EndFile int }

// Table is a part of a stage's output.
type Table struct {
	Stores objstore.Stores
	Fields []types.Field
	Files  []File
	// Count is the number of partitions in each file.
	Count int
	// Exact means that the user asked for the partitions, which are then read one by one.
	Exact bool
	Part
}

// Format implements source.Table.
func (*Table) Format() string { return Format }

// Locations implements source.Table.
func (*Table) Locations() []string { return nil }

// Schema implements source.Table.
func (t *Table) Schema() []types.Field { return t.Fields }

// IsPartition implements source.Table.
func (*Table) IsPartition(int) bool { return false }

// Statistics implements source.Table. Planning is over by the time there is such a table.
func (*Table) Statistics(context.Context, source.Selection) (source.Statistics, error) {
	return source.Statistics{}, nil
}

// Partitions implements source.Partitioned.
func (t *Table) Partitions() int { return (t.EndPartition - t.FirstPartition) * vector.Bit(t.Exact) }

// page is an entry with its file.
type page struct {
	entry
	file *files.File
}

func unreadable(file *files.File, cause error) error {
	if errors.Is(cause, context.Canceled) {
		return cause
	}
	return sqlerr.ShuffleFailed.New("Cannot read %s: %v. The --shuffle-dir must be the same storage on every node.", file.Path, cause) // its class must not show
}

// Scan implements source.Table, for all columns and without filters.
func (t *Table) Scan(ctx context.Context, request source.Request) (source.Scan, error) {
	chosen := t.Files[t.FirstFile:t.EndFile]
	opened, found := make([]*files.File, len(chosen)), make([][]page, len(chosen))
	for i, file := range chosen {
		opened[i] = &files.File{Path: file.Path, Size: file.Size, Stores: t.Stores}
	}
	err := files.Each(ctx, opened, func(i int) (err error) {
		if found[i], err = t.pagesOf(ctx, opened[i], chosen[i].Index); err != nil {
			return unreadable(opened[i], err)
		}
		return nil
	})
	s := &scan{request: request, splits: make([][]page, t.Partitions())}
	for _, pages := range found {
		filled := splitBytes
		for _, p := range pages {
			split := int(p.Partition) - t.FirstPartition
			if !t.Exact {
				if filled >= splitBytes {
					s.splits, filled = append(s.splits, nil), 0
				}
				split, filled = len(s.splits)-1, filled+int(p.Size)
			}
			s.splits[split] = append(s.splits[split], p)
		}
	}
	s.fetcher = files.NewFetcher(ctx, request.Memory, len(s.splits), s.wanted)
	return s, err
}

func (t *Table) pagesOf(ctx context.Context, file *files.File, index int64) (found []page, _ error) {
	handle, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = handle.Close() }() // it was only read
	read := func(at int64, into any) error {
		return binary.Read(io.NewSectionReader(handle, at, file.Size-at), binary.LittleEndian, into)
	}
	starts, directory := make([]uint32, t.EndPartition-t.FirstPartition+1), file.Size-int64(t.Count+1)*startBytes
	if err := read(directory+int64(t.FirstPartition)*startBytes, starts); err != nil {
		return nil, err
	}
	first, end := int64(starts[0]), int64(starts[len(starts)-1])
	if first > end || index+end*entryBytes > directory {
		return nil, errDamaged
	} else if first == end {
		return nil, nil
	}
	entries := make([]entry, end-first)
	err = read(index+first*entryBytes, entries)
	for _, e := range entries {
		if err == nil && (e.Offset < 0 || e.Offset+int64(e.Size) > index || int(e.Partition) < t.FirstPartition || int(e.Partition) >= t.EndPartition) {
			return nil, errDamaged
		}
		found = append(found, page{e, file})
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

var errDamaged = errors.New("it is damaged")

type scan struct {
	request source.Request
	splits  [][]page
	fetcher *files.Fetcher
}

func (s *scan) Splits() int { return len(s.splits) }

// wanted returns the pages of a split's first file, which for most is the only one.
func (s *scan) wanted(split int) (file *files.File, ranges []files.Range) {
	file = &files.File{}
	for i, p := range s.splits[split] {
		if i == 0 || p.file == file {
			file, ranges = p.file, append(ranges, files.Range{Start: p.Offset, End: p.Offset + int64(p.Size)})
		}
	}
	return file, ranges
}

func (s *scan) NewReader() (source.Reader, error) {
	return &reader{scan: s, decoder: pages.NewDecoder(s.request.Memory, expr.Types(s.request.Columns))}, nil
}

type reader struct {
	*scan
	decoder *pages.Decoder
	buffer  []byte
}

func (r *reader) Read(ctx context.Context, split int, emit func(*vector.Batch) error) error {
	for left := r.splits[split]; len(left) > 0; {
		file := left[0].file
		end := slices.IndexFunc(left, func(p page) bool { return p.file != file })
		if end < 0 {
			end = len(left)
		}
		open := file.Open
		if len(left) == len(r.splits[split]) {
			open = func(ctx context.Context) (files.Handle, error) { return r.fetcher.Open(ctx, split, file) }
		}
		handle, err := open(ctx)
		if err != nil {
			return unreadable(file, err)
		} else if err := r.readFrom(handle, left[:end], emit); err != nil {
			return err
		}
		left = left[end:]
	}
	return nil
}

func (r *reader) readFrom(handle files.Handle, pages []page, emit func(*vector.Batch) error) error {
	defer func() { _ = handle.Close() }() // it was only read
	for _, p := range pages {
		r.buffer = r.request.Memory.Reuse(r.buffer, int(p.Size))
		if _, err := handle.ReadAt(r.buffer, p.Offset); err != nil {
			return unreadable(p.file, err)
		} else if crc32.Checksum(r.buffer, castagnoli()) != p.Checksum {
			return unreadable(p.file, errDamaged)
		}
		batch, err := r.decoder.Decode(r.buffer)
		if err == nil {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
