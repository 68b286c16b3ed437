package estimate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// remembering is the table of one scan, which it asks for statistics only once.
type remembering struct {
	source.Table
	asked      bool
	fields     []int
	statistics source.Statistics
	err        error
}

// Remember returns the scan with a table that keeps its statistics, so that the
// optimizer and the planner share one reading. Its filters must be final.
func Remember(scan *logical.Scan) *logical.Scan {
	copied := *scan
	copied.Table = &remembering{Table: TableOf(scan)}
	return &copied
}

// TableOf returns the table that a scan had before Remember.
func TableOf(scan *logical.Scan) source.Table {
	if table, ok := scan.Table.(*remembering); ok {
		return table.Table
	}
	return scan.Table
}

// Statistics implements source.Table.
func (t *remembering) Statistics(ctx context.Context, selection source.Selection) (source.Statistics, error) {
	if !t.asked {
		t.asked, t.fields = true, selection.Fields
		t.statistics, t.err = t.Table.Statistics(ctx, selection)
	}
	result := t.statistics
	result.Columns = make([]source.ColumnStatistics, len(selection.Fields))
	for i, field := range selection.Fields {
		if at := slices.Index(t.fields, field); at >= 0 && at < len(t.statistics.Columns) {
			result.Columns[i] = t.statistics.Columns[at]
		}
	}
	return result, t.err
}

func (e *Estimator) scan(scan *logical.Scan) Relation {
	statistics, err := scan.Table.Statistics(e.ctx, scan.Selection)
	e.err = cmp.Or(e.err, err)
	origin := &Origin{Rows: max(statistics.Rows, 1)}
	result := Relation{origin.Rows, make(map[expr.ColumnID]Column, len(scan.Selection.Columns))}
	for i, column := range scan.Selection.Columns {
		var known source.ColumnStatistics
		if i < len(statistics.Columns) {
			known = statistics.Columns[i]
		}
		result.columns[column.ID] = describe(column.Type(), known, origin)
	}
	result = result.Filter(scan.Selection.Filters)
	origin.Kept = max(result.Rows, 1)
	return result
}

func describe(t types.Type, known source.ColumnStatistics, origin *Origin) Column {
	column := Column{NullFraction: known.NullFraction, Bytes: known.Width, Origin: origin}
	low, hasLow := number(known.Min, t)
	high, hasHigh := number(known.Max, t)
	column.Low, column.High, column.Bounded = low, high, hasLow && hasHigh && low <= high
	span := math.Inf(1)
	if column.Bounded && discrete(t) {
		span = high - low + 1
	}
	column.Distinct = min(span, origin.Rows)
	if dense := span == origin.Rows && known.Distinct > span/2; known.Distinct >= 1 && !dense {
		column.Distinct = min(column.Distinct, known.Distinct)
	}
	if t.Kind == types.BooleanKind {
		column.Distinct = min(column.Distinct, 2)
	}
	// Values that repeat were counted or fill their range, and so does a dense key.
	column.Guessed = column.Distinct > origin.Rows/2 && span != origin.Rows
	return column
}

func discrete(t types.Type) bool { return t.Integral() || t.Kind == types.DateKind }

// number places a value on the number line, if it has a finite place there.
func number(value vector.Value, t types.Type) (float64, bool) {
	var result float64
	switch x := value.(type) {
	case int8:
		result = float64(x)
	case int16:
		result = float64(x)
	case int32:
		result = float64(x)
	case int64:
		result = float64(x)
	case float32:
		result = float64(x)
	case float64:
		result = x
	case decimal.Int128:
		result = decimal.ToFloat64(x, t.Scale)
	default:
		return 0, false
	}
	return result, math.Abs(result) < MostRows
}

// Scanned returns the rows that a scan reads before its filters.
func (e *Estimator) Scanned(scan *logical.Scan) float64 {
	for _, column := range e.Of(scan).columns {
		return column.Origin.Rows
	}
	return 0
}
