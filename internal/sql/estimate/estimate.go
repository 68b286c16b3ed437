// Package estimate guesses the size of each node's result from the tables'
// statistics. The guesses only ever guide speed.
package estimate

import (
	"context"
	"maps"
	"math"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

const (
	// totalSteps is how finely a sum or count is described, so that any HAVING keeps a hundredth.
	totalSteps            = 100
	daysPerYear           = 365
	elementsPerCollection = 4
	levelsPerRecursion    = 10
	defaultStringBytes    = 16
	nestedValueBytes      = 64
)

// MostRows caps every estimate, which keeps the products of large cross joins finite.
const MostRows = 1e100

// Column describes the values of a column or expression.
type Column struct {
	// Distinct is the number of values that rows draw from. A filter on another
	// column leaves it alone, so it can exceed the number of rows.
	Distinct float64
	// Guessed means that Distinct is little more than the row count of a table.
	Guessed bool
	// Low and High bound the values, as numbers, if Bounded.
	Low, High    float64
	Bounded      bool
	NullFraction float64
	// Bytes is the average length of a string, or 0 if unknown.
	Bytes float64
	// Origin is the scan that the column comes from, if any.
	Origin *Origin
}

// Origin stands for a scan, whose columns may depend on each other.
type Origin struct {
	// Rows are the table's, and Kept those that pass the scan's filters.
	Rows, Kept float64
}

// Relation describes a node's result. It is immutable.
type Relation struct {
	Rows    float64
	columns map[expr.ColumnID]Column
}

// Estimator remembers its estimates for the nodes of one query.
type Estimator struct {
	ctx   context.Context
	known map[logical.Plan]Relation
	err   error
}

// New returns an estimator that reads statistics under ctx.
func New(ctx context.Context) *Estimator {
	return &Estimator{ctx: ctx, known: map[logical.Plan]Relation{}}
}

// Err returns the first failure to read a table's statistics.
func (e *Estimator) Err() error { return e.err }

// Of returns the estimate for p.
func (e *Estimator) Of(p logical.Plan) Relation {
	relation, ok := e.known[p]
	if !ok {
		relation = e.derive(p)
		relation.Rows = min(max(relation.Rows, 1), MostRows)
		e.known[p] = relation
	}
	return relation
}

func (e *Estimator) derive(p logical.Plan) Relation {
	switch x := p.(type) {
	case *logical.Scan:
		return e.scan(x)
	case *logical.Values:
		return Relation{Rows: float64(len(x.Rows))}
	case *logical.PreviousLevel:
		return Relation{Rows: x.Rows}
	case *logical.Recursion:
		return Relation{Rows: e.Of(x.Anchor).Rows + levelsPerRecursion*e.Of(x.Step).Rows}
	case *logical.Range:
		start, end := float64(x.Start), float64(x.End)
		rows := max(math.Ceil((end-start)/float64(x.Step)), 1)
		id := Column{Distinct: rows, Low: min(start, end), High: max(start, end), Bounded: true}
		return Relation{rows, map[expr.ColumnID]Column{x.Column.ID: id}}
	case *logical.Reference:
		return e.Of(x.Definition.Plan).rename(x.Columns, expr.Definitions(expr.PassOn(x.Sources)))
	case *logical.Filter:
		return e.Of(x.Input).Filter(x.Terms)
	case *logical.Project:
		return e.Of(x.Input).project(x.Items)
	case *logical.Aggregate:
		return e.Of(x.Input).group(x)
	case *logical.Join:
		return e.join(x)
	case *logical.Union:
		return e.union(x)
	case *logical.Expand:
		input := e.Of(x.Input)
		return input.rename(x.Columns, x.Lists[0]).withRows(input.Rows * float64(len(x.Lists)))
	case *logical.Generate:
		input := e.Of(x.Input)
		return input.withRows(input.Rows * elementsPerCollection)
	case *logical.Limit:
		input := e.Of(x.Input)
		rows := input.Rows - float64(x.Offset)
		if x.Count != logical.NoLimit {
			rows = min(rows, float64(x.Count))
		}
		return input.withRows(rows)
	default:
		return e.Of(p.Inputs()[0])
	}
}

func (e *Estimator) union(union *logical.Union) Relation {
	result := Relation{columns: map[expr.ColumnID]Column{}}
	for _, branch := range union.Branches {
		input := e.Of(branch)
		result.Rows += input.Rows
		for i, column := range branch.Output() {
			id := union.Columns[i].ID
			if values := input.Values(column); values.Distinct > result.columns[id].Distinct {
				result.columns[id] = values
			}
		}
	}
	return result
}

func (r Relation) withRows(rows float64) Relation { return Relation{rows, r.columns} }

func (r Relation) copyColumns() map[expr.ColumnID]Column {
	columns := make(map[expr.ColumnID]Column, len(r.columns))
	maps.Copy(columns, r.columns)
	return columns
}

func (r Relation) project(items []expr.Named) Relation {
	return r.rename(expr.Defined(items), expr.Definitions(items))
}

func (r Relation) rename(columns []*expr.Column, definitions []expr.Expr) Relation {
	result := Relation{r.Rows, make(map[expr.ColumnID]Column, len(columns))}
	for i, column := range columns {
		result.columns[column.ID] = r.Values(definitions[i])
	}
	return result
}

func (r Relation) group(aggregate *logical.Aggregate) Relation {
	result := r.project(aggregate.Keys)
	result.Rows = r.Groups(expr.Definitions(aggregate.Keys))
	for _, call := range aggregate.Calls {
		each := Column{Low: 1, High: 1, Bounded: true}
		switch call.Function.Name {
		case "min", "max", "avg":
			result.columns[call.Column.ID] = r.Values(call.Args[0])
		case "sum":
			each = r.Values(call.Args[0])
			fallthrough
		case "count":
			if each.Bounded && each.Low >= 0 {
				// Totals are taken to spread evenly around their mean.
				mean := r.Rows / result.Rows * (each.Low + each.High) / 2
				result.columns[call.Column.ID] = Column{Distinct: totalSteps, High: 2 * mean, Bounded: true}
			}
		}
	}
	return result
}

// Groups returns the number of different combinations of the keys among the rows.
func (r Relation) Groups(keys []expr.Expr) float64 {
	combinations := 1.0
	byOrigin := map[*Origin]float64{}
	for _, key := range keys {
		values := r.Values(key)
		factor := values.Distinct
		if values.Origin != nil {
			// A table's columns have no more combinations than it has rows.
			before := max(byOrigin[values.Origin], 1)
			byOrigin[values.Origin] = max(min(before*factor, values.Origin.Rows), 1)
			factor = byOrigin[values.Origin] / before
		}
		combinations = min(combinations*factor, MostRows)
	}
	return min(combinations, r.Rows)
}

// Values describes what e computes over the rows.
func (r Relation) Values(e expr.Expr) Column {
	switch x := e.(type) {
	case *expr.Column:
		if values, ok := r.columns[x.ID]; ok {
			return values
		}
		return Column{Distinct: r.Rows, Guessed: true}
	case *expr.Literal:
		return Column{Distinct: 1}
	case *expr.Call:
		switch x.Function.Name {
		case function.Cast:
			if x.Type().Numeric() && x.Args[0].Type().Numeric() {
				return r.Values(x.Args[0])
			}
		case "year":
			if days := r.Values(x.Args[0]); days.Bounded {
				return Column{Distinct: (days.High-days.Low)/daysPerYear + 1}
			}
		}
	}
	if e.Type().Kind == types.BooleanKind {
		return Column{Distinct: 2}
	}
	// An expression has about as many values as the most varied column it reads.
	result := Column{Distinct: 1}
	for _, column := range expr.Columns(e) {
		if values := r.Values(column); values.Distinct > result.Distinct {
			result = Column{Distinct: values.Distinct, Guessed: values.Guessed, Origin: values.Origin}
		}
	}
	return result
}

// Width returns the bytes that the columns take in one row.
func (r Relation) Width(columns []*expr.Column) float64 {
	width := 0.0
	for _, column := range columns {
		layout := column.Type().Layout()
		width += float64(layout.Width())
		switch bytes := r.columns[column.ID].Bytes; {
		case column.Type().Nested():
			width += nestedValueBytes
		case layout == types.ViewLayout && bytes == 0:
			width += defaultStringBytes
		case layout == types.ViewLayout:
			width += bytes
		}
	}
	return width
}
