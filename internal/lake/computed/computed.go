// Package computed makes a table of values that Go functions work out, and calls only those that a query needs.
package computed

import (
	"context"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Format is the name of the format of every such table.
const Format = "system"

const itemsPerSplit = 512

// Column is a field, and how to get its value from a row.
type Column[Row any] struct {
	types.Field
	Value func(Row) vector.Value
}

type table[Row any] struct {
	columns []Column[Row]
	items   int
	rowsOf  func(item int) []Row
}

// NewTable returns the rows that each of so many items has. Workers call the functions concurrently.
func NewTable[Row any](columns []Column[Row], items int, rowsOf func(item int) []Row) source.Table {
	return &table[Row]{columns, items, rowsOf}
}

// Empty returns a table without rows.
func Empty(schema []types.Field) source.Table {
	columns := make([]Column[struct{}], len(schema))
	for i, field := range schema {
		columns[i].Field = field
	}
	return NewTable(columns, 0, nil)
}

func (t *table[Row]) Format() string       { return Format }
func (t *table[Row]) Locations() []string  { return nil }
func (t *table[Row]) IsPartition(int) bool { return false }

func (t *table[Row]) Schema() (schema []types.Field) {
	for _, column := range t.columns {
		schema = append(schema, column.Field)
	}
	return schema
}

func (t *table[Row]) Statistics(_ context.Context, selection source.Selection) (source.Statistics, error) {
	return source.Statistics{Rows: float64(t.items), Columns: make([]source.ColumnStatistics, len(selection.Columns))}, nil
}

func (t *table[Row]) Scan(_ context.Context, request source.Request) (source.Scan, error) {
	return scan[Row]{table: t, request: request}, nil
}

// scan is also each worker's reader.
type scan[Row any] struct {
	*table[Row]
	request    source.Request
	predicate  *eval.Predicate
	read, kept *vector.Batch
}

func (s scan[Row]) Splits() int { return (s.items + itemsPerSplit - 1) / itemsPerSplit }

func (s scan[Row]) NewReader() (_ source.Reader, err error) {
	r := s.request
	s.read, s.kept = vector.NewBatch(r.Memory, expr.Types(r.Columns)), vector.NewBatch(r.Memory, expr.Types(r.Output))
	s.predicate, err = eval.NewPredicate(r.Memory, r.Columns, slices.Concat(r.PartitionFilters, r.Filters))
	return s, err
}

func (s scan[Row]) Read(_ context.Context, split int, emit func(*vector.Batch) error) error {
	var all []Row
	for item := split * itemsPerSplit; item < min((split+1)*itemsPerSplit, s.items); item++ {
		all = append(all, s.rowsOf(item)...)
	}
	for rows := range slices.Chunk(all, s.request.Settings.BatchRows) {
		s.read.Reset(len(rows))
		for i, field := range s.request.Fields {
			for at, row := range rows {
				s.read.Columns[i].Set(at, s.columns[field].Value(row))
			}
		}
		passed, err := s.predicate.Select(s.read)
		for i, column := range s.request.Output {
			s.kept.Columns[i].Gather(s.read.Columns[expr.IndexOf(s.request.Columns, column.ID)], passed)
		}
		if s.kept.Len = len(passed); err == nil && len(passed) > 0 {
			err = emit(s.kept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
