package explain

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/estimate"
)

type logicalDescriber struct {
	speller
	// met are the subqueries in the line that is being spelt.
	met        []*logical.Subquery
	subqueries int
	defined    []*logical.Definition
	sizes      *estimate.Estimator // nil to show none
}

func (d *logicalDescriber) describe(plan logical.Plan) *operator {
	op := &operator{line: d.line(plan)}
	if d.sizes != nil {
		size := d.sizes.Of(plan)
		bytes := min(size.Rows*size.Width(plan.Output()), 1e18)
		op.line += fmt.Sprintf(", Statistics(sizeInBytes=%s, rowCount=%s)", metrics.Bytes.Format(int64(bytes)), rowCount(size.Rows))
	}
	if use, ok := plan.(*logical.Reference); ok && !slices.Contains(d.defined, use.Definition) {
		d.defined = append(d.defined, use.Definition)
		op.inputs = append(op.inputs, d.describe(use.Definition.Plan))
	}
	met := d.met
	d.met = nil
	for _, subquery := range met {
		op.subqueries = append(op.subqueries, d.describe(subquery.Plan))
	}
	for _, input := range plan.Inputs() {
		op.inputs = append(op.inputs, d.describe(input))
	}
	return op
}

func (d *logicalDescriber) subquery(e expr.Expr) string {
	subquery, ok := e.(*logical.Subquery)
	if !ok {
		return expr.Formatter{Zone: d.Zone}.Format(e)
	}
	values := strings.Join(d.all(subquery.Values), ", ")
	d.met = append(d.met, subquery)
	d.subqueries++
	switch subquery.Kind {
	case logical.ScalarSubquery:
		return fmt.Sprintf("scalar-subquery#%d", d.subqueries)
	case logical.ExistsSubquery:
		return fmt.Sprintf("exists#%d", d.subqueries)
	default:
		if len(subquery.Values) > 1 {
			values = "(" + values + ")"
		}
		return fmt.Sprintf("%s IN (list#%d)", values, d.subqueries)
	}
}

func (d *logicalDescriber) line(plan logical.Plan) string {
	switch p := plan.(type) {
	case *logical.Scan:
		line := "Relation " + p.Name + tight(d.all(p.Output())) + " " + p.Table.Format()
		if filters := p.Selection.PartitionFilters; len(filters) > 0 {
			line += ", PartitionFilters: " + bracket(d.all(filters))
		}
		if filters := p.Selection.Filters; len(filters) > 0 {
			line += ", DataFilters: " + bracket(d.all(filters))
		}
		return line
	case *logical.Values:
		return valuesLine("LocalRelation", "OneRowRelation", d.all(p.Columns), len(p.Rows))
	case *logical.Range:
		return "Range " + rangeArguments(p.Start, p.End, p.Step)
	case *logical.Filter:
		return "Filter " + d.condition(p.Terms)
	case *logical.Project:
		return "Project " + bracket(each(p.Items, d.named))
	case *logical.Aggregate:
		results := bracket(append(each(p.Keys, d.named), each(p.Calls, func(call expr.Aggregate) string {
			return d.aggregate(call) + " AS " + d.Format(call.Column)
		})...))
		if len(p.Keys) == 0 {
			return "Aggregate " + results
		}
		return "Aggregate " + bracket(d.all(expr.Definitions(p.Keys))) + ", " + results
	case *logical.Expand:
		return "Expand " + d.lists(p.Lists) + ", " + bracket(d.all(p.Columns))
	case *logical.Join:
		line := "Join " + d.joinType(p.Type, p.Exists)
		if p.Lateral {
			line = "Lateral" + line
		}
		if len(p.Terms) > 0 {
			line += ", " + d.condition(p.Terms)
		}
		return line
	case *logical.Sort:
		return "Sort " + bracket(each(p.Keys, d.sortKey)) + fmt.Sprintf(", %t", !p.Local)
	case *logical.Repartition:
		return "Repartition " + d.partitioning(p.Method, p.Keys, p.Count)
	case *logical.Hint:
		if p.Ignored != "" {
			return "UnresolvedHint " + p.Ignored
		}
		return "ResolvedHint (strategy=" + p.Strategy.String() + ")"
	case *logical.Reference:
		return "CTERelationRef " + bracket(d.all(p.Columns))
	case *logical.Limit:
		name, arguments := limitWords(p.Count, p.Offset)
		return name + " " + arguments
	case *logical.Window:
		return "Window " + d.window(p.Calls, p.PartitionBy, p.OrderBy)
	case *logical.Python:
		return p.Call.Operator + " " + d.python(p.Call, p.Args, p.Results)
	case *logical.Observe:
		return "CollectMetrics " + p.Observer.Name + ", " + bracket(each(p.Calls, d.aggregate))
	case *logical.Generate:
		return fmt.Sprintf("Generate %s, %t, %s", d.generator(p.Collection, p.WithPosition), p.Outer, bracket(d.all(p.Columns)))
	case *logical.Write:
		return writeCommand + " " + writeArguments(p.Sink, p.Names)
	default:
		return typeName(plan)
	}
}

// rowCount has three digits, as in Spark.
func rowCount(rows float64) string {
	if rows < 999.5 {
		return fmt.Sprintf("%.0f", rows)
	}
	return strings.Replace(fmt.Sprintf("%.2E", rows), "E+0", "E+", 1)
}

func typeName(plan any) string { return reflect.Indirect(reflect.ValueOf(plan)).Type().Name() }

func valuesLine(name, oneRow string, columns []string, rows int) string {
	switch {
	case rows == 1 && len(columns) == 0:
		return oneRow
	case rows == 0:
		return name + " <empty>, " + bracket(columns)
	}
	return name + " " + bracket(columns)
}

func limitWords(count, offset int64) (name, arguments string) {
	switch {
	case count == logical.NoLimit:
		return "Offset", fmt.Sprint(offset)
	case offset > 0:
		return "GlobalLimit", fmt.Sprintf("%d, offset=%d", count, offset)
	}
	return "GlobalLimit", fmt.Sprint(count)
}
