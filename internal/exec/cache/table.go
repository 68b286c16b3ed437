package cache

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// splitBatches is the size of a split.
const splitBatches = 32

// Table is cached rows: first a source.Sink to be filled once, and then a source.Table.
type Table struct {
	schema []types.Field
	space  *spill.Space
	users  atomic.Int64

	mutex   sync.Mutex
	files   []*file
	parts   map[int][]batch
	batches []batch
	rows    int
}

// batch is a block for each column, so that a scan decodes only those it reads.
type batch struct {
	rows    int
	columns []spill.Block
}

// NewTable returns an empty table with one user.
func (s *Store) NewTable(schema []types.Field, settings *conf.Settings, diskOnly bool) *Table {
	t := &Table{schema: schema, space: spill.NewSpace(settings, nil), parts: map[int][]batch{}}
	t.users.Store(1)
	if !diskOnly {
		t.space.Defer = func(create func() (spill.File, error)) spill.File {
			t.mutex.Lock()
			defer t.mutex.Unlock()
			t.files = append(t.files, &file{store: s, create: create, pages: map[int64][]byte{}})
			return t.files[len(t.files)-1]
		}
	}
	return t
}

// Hold adds a user.
func (t *Table) Hold() { t.users.Add(1) }

// Release takes one away, and frees the rows after the last.
func (t *Table) Release() {
	if t.users.Add(-1) == 0 {
		t.space.Close()
	}
}

// Whole is false if some rows had to leave memory and the disk did not take them.
func (t *Table) Whole() bool { return !slices.ContainsFunc(t.files, (*file).isLost) }

// Format implements source.Table and source.Sink.
func (t *Table) Format() string { return source.MemoryFormat }

// Location implements source.Sink.
func (t *Table) Location() string { return "" }

// Locations implements source.Table.
func (t *Table) Locations() []string { return nil }

// Schema implements source.Table.
func (t *Table) Schema() []types.Field { return t.schema }

// IsPartition implements source.Table.
func (t *Table) IsPartition(int) bool { return false }

// Statistics implements source.Table.
func (t *Table) Statistics(context.Context, source.Selection) (source.Statistics, error) {
	return source.Statistics{Rows: float64(t.rows)}, nil
}

// Begin implements source.Sink.
func (t *Table) Begin(_ context.Context, request source.WriteRequest) (source.Write, error) {
	return filling{t, request.Memory}, nil
}

type filling struct {
	*Table
	account *memory.Account
}

func (f filling) NewWriter(part int) (source.Writer, error) {
	account := f.account.Open("the cache")
	return &writer{Table: f.Table, part: part, account: account, blocks: f.space.NewWriter(account)}, nil
}

func (f filling) Commit() error {
	for _, part := range slices.Sorted(maps.Keys(f.parts)) {
		f.batches = append(f.batches, f.parts[part]...)
	}
	for _, b := range f.batches {
		f.rows += b.rows
	}
	clear(f.parts)
	return nil
}

func (f filling) Abort() {}

type writer struct {
	*Table
	part    int
	account *memory.Account
	blocks  *spill.Writer
	written []batch
}

func (w *writer) Write(in *vector.Batch) (err error) {
	b := batch{in.Len, make([]spill.Block, len(in.Columns))}
	for i := range in.Columns {
		if b.columns[i], err = w.blocks.WriteColumn(in, i); err != nil {
			return err
		}
	}
	w.written = append(w.written, b)
	return nil
}

func (w *writer) Close() error {
	w.account.Close()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.parts[w.part] = w.written
	return nil
}

// Scan implements source.Table.
func (t *Table) Scan(_ context.Context, request source.Request) (source.Scan, error) {
	return scan{t, request}, nil
}

type scan struct {
	*Table
	request source.Request
}

func (s scan) Splits() int { return (len(s.batches) + splitBatches - 1) / splitBatches }

func (s scan) NewReader() (source.Reader, error) {
	account, columns := s.request.Memory, s.request.Columns
	r := &reader{scan: s, whole: &vector.Batch{Columns: make([]*vector.Vector, len(columns))}, picker: pipeline.NewPicker(account, columns, s.request.Output)}
	r.slice = &vector.Batch{}
	for _, column := range columns {
		r.columns = append(r.columns, s.space.NewReader(account, []types.Type{column.Type()}))
		r.slice.Columns = append(r.slice.Columns, vector.New(account, column.Type()))
	}
	var err error
	r.predicate, err = eval.NewPredicate(account, columns, slices.Concat(s.request.PartitionFilters, s.request.Filters))
	return r, err
}

type reader struct {
	scan
	columns      []*spill.Reader
	whole, slice *vector.Batch
	predicate    *eval.Predicate
	picker       *pipeline.Picker
}

func (r *reader) Read(ctx context.Context, split int, emit func(*vector.Batch) error) error {
	for _, b := range r.batches[split*splitBatches : min((split+1)*splitBatches, len(r.batches))] {
		for i, field := range r.request.Fields {
			column, err := r.columns[i].Read(b.columns[field])
			if err != nil {
				return err
			}
			r.whole.Columns[i] = column.Columns[0]
		}
		for first := 0; first < b.rows; first += r.slice.Len {
			r.slice.Slice(r.whole, first, min(first+r.request.Settings.BatchRows, b.rows))
			rows, err := r.predicate.Select(r.slice)
			if err == nil && len(rows) > 0 {
				err = emit(r.picker.Rows(r.slice, rows))
			}
			if err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
