package plantest

import (
	"context"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// rowsPerSplit is small so that a few rows make several splits.
const rowsPerSplit = 3

// Table is a source.Table of a few rows, with whatever statistics a test gives it.
type Table struct {
	Fields []types.Field
	Rows   [][]vector.Value
	// Partition names the field that counts as coming from folder names.
	Partition string
	// RowCount and Known are the statistics, the latter by the field's name.
	RowCount float64
	Known    map[string]source.ColumnStatistics
	// Asked counts the calls of Statistics.
	Asked int
}

// Format implements source.Table.
func (t *Table) Format() string { return "test" }

// Locations implements source.Table.
func (t *Table) Locations() []string { return nil }

// Schema implements source.Table.
func (t *Table) Schema() []types.Field { return t.Fields }

// IsPartition implements source.Table.
func (t *Table) IsPartition(field int) bool { return t.Fields[field].Name == t.Partition }

// Statistics implements source.Table.
func (t *Table) Statistics(_ context.Context, selection source.Selection) (source.Statistics, error) {
	t.Asked++
	statistics := source.Statistics{Rows: t.RowCount}
	for _, field := range selection.Fields {
		statistics.Columns = append(statistics.Columns, t.Known[t.Fields[field].Name])
	}
	return statistics, nil
}

// Scan implements source.Table. It applies runtime filters to two splits in
// three, since a plan must be right however far a scan uses them.
func (t *Table) Scan(_ context.Context, request source.Request) (source.Scan, error) {
	return &scan{request, slices.Collect(slices.Chunk(t.Rows, rowsPerSplit))}, nil
}

type scan struct {
	source.Request
	splits [][][]vector.Value
}

func (s *scan) Splits() int { return len(s.splits) }

func (s *scan) NewReader() (source.Reader, error) { return s, nil }

func (s *scan) Read(_ context.Context, split int, emit func(*vector.Batch) error) error {
	account := s.Memory.Open("a split")
	defer account.Close()
	read := vector.NewBatch(account, expr.Types(s.Columns))
	read.Reset(len(s.splits[split]))
	for row, values := range s.splits[split] {
		for i, field := range s.Fields {
			read.Columns[i].Set(row, values[field])
		}
	}
	predicate, err := eval.NewPredicate(account, s.Columns, slices.Concat([]expr.Expr{expr.True}, s.PartitionFilters, s.Filters))
	if err != nil {
		return err
	}
	rows, err := predicate.Select(read)
	if err != nil {
		return err
	}
	for _, filter := range s.RuntimeFilters {
		if split%3 != 1 {
			passing := account.Make[uint32](read.Len)
			passing = passing[:filter.Select(read.Columns[expr.IndexOf(s.Columns, filter.Column().ID)], passing)]
			rows = slices.DeleteFunc(slices.Clone(rows), func(row uint32) bool { return !slices.Contains(passing, row) })
		}
	}
	if len(rows) == 0 {
		return nil
	}
	out := vector.NewBatch(account, expr.Types(s.Output))
	for i, column := range s.Output {
		out.Columns[i].Gather(read.Columns[expr.IndexOf(s.Columns, column.ID)], rows)
	}
	out.Len = len(rows)
	return emit(out)
}
