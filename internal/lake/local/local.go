// Package local makes a table of Arrow data that a client has sent.
package local

import (
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/column/arrowipc"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Format is the name of the format of every Table.
const Format = "local"

const splitRows = 1 << 16

// Table is a source.Table that converts only the columns that a query reads.
type Table struct {
	schema  []types.Field
	records []arrowipc.Record
	// starts holds the rows before each record, and then the total.
	starts []int
	// sent are the bytes that the records were decoded from.
	sent [][]byte
}

// NewTable returns the table of records that all have a schema's types.
func NewTable(schema []types.Field, records []arrowipc.Record, sent [][]byte) *Table {
	t := &Table{sent: sent, schema: schema, starts: []int{0}}
	for _, record := range records {
		if record.Len() > 0 {
			t.records, t.starts = append(t.records, record), append(t.starts, t.Rows()+record.Len())
		}
	}
	return t
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.starts[len(t.starts)-1] }

// Values returns the rows of a small table, one by one.
func (t *Table) Values(budget *memory.Arbiter) ([][]vector.Value, error) {
	account := budget.Open("local data")
	defer account.Close()
	return arrowipc.Rows(account, t.schema, t.records)
}

// Format implements source.Table.
func (t *Table) Format() string { return Format }

// Identity implements source.Identified.
func (t *Table) Identity() string {
	identity := fmt.Sprint(t.schema)
	for _, stream := range t.sent {
		identity += fmt.Sprint(xxh3.Hash128(stream))
	}
	return identity
}

// Version implements source.Identified.
func (t *Table) Version() string { return "" }

// Locations implements source.Table.
func (t *Table) Locations() []string { return nil }

// Schema implements source.Table.
func (t *Table) Schema() []types.Field { return t.schema }

// IsPartition implements source.Table.
func (t *Table) IsPartition(int) bool { return false }

// Statistics implements source.Table.
func (t *Table) Statistics(_ context.Context, selection source.Selection) (source.Statistics, error) {
	return source.Statistics{Rows: float64(t.Rows()), Columns: make([]source.ColumnStatistics, len(selection.Columns))}, nil
}

// Scan implements source.Table.
func (t *Table) Scan(_ context.Context, request source.Request) (source.Scan, error) {
	return &scan{t, request}, nil
}

type scan struct {
	table *Table
	source.Request
}

func (s *scan) Splits() int { return (s.table.Rows() + splitRows - 1) / splitRows }

func (s *scan) NewReader() (source.Reader, error) {
	predicate, err := eval.NewPredicate(s.Memory, s.Columns, s.Filters)
	return &reader{
		scan: s, predicate: predicate, places: expr.Places(s.Columns, s.Output),
		read: vector.NewBatch(s.Memory, expr.Types(s.Columns)), out: vector.NewBatch(s.Memory, expr.Types(s.Output)),
	}, err
}

type reader struct {
	*scan
	predicate *eval.Predicate
	places    []int
	read, out *vector.Batch
}

func (r *reader) Read(_ context.Context, split int, emit func(*vector.Batch) error) error {
	starts := r.table.starts
	for row, end := split*splitRows, min((split+1)*splitRows, r.table.Rows()); row < end; row += r.read.Len {
		next, _ := slices.BinarySearch(starts, row+1)
		r.read.Len = min(r.Settings.BatchRows, min(end, starts[next])-row)
		first := row - starts[next-1]
		for i, column := range r.read.Columns {
			if err := r.table.records[next-1].Read(column, r.Fields[i], first, first+r.read.Len); err != nil {
				return err
			}
		}
		if err := r.emitPassing(emit); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) emitPassing(emit func(*vector.Batch) error) error {
	rows, err := r.predicate.Select(r.read)
	if err != nil || len(rows) == 0 {
		return err
	}
	for i, column := range r.out.Columns {
		if all := r.read.Columns[r.places[i]]; len(rows) == r.read.Len {
			column.Refer(all)
		} else {
			column.Gather(all, rows)
		}
	}
	r.out.Len = len(rows)
	return emit(r.out)
}
