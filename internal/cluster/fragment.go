package cluster

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// fragment is operators that one task can run, over inputs of which each task has a share.
type fragment struct {
	plan physical.Plan
	// slots are the leaves that tasks divide. Divide returns, for each of at most so many tasks, its share of each.
	slots  []any
	divide func(most int) [][]any
	// most, if positive, limits the tasks.
	most int
	// here means that there is one task, which runs on the coordinator.
	here bool
	// by, if set, are columns in which equal rows are in one task.
	by []*expr.Column
	// exact means that the rows are in partitions that the user asked for.
	exact bool
}

// flow is fragments whose rows follow each other.
type flow []fragment

func (f fragment) tasks() [][]any {
	if f.divide == nil {
		return [][]any{nil}
	} else if f.here {
		return f.divide(1)
	}
	return f.divide(cmp.Or(f.most, math.MaxInt))
}

// single reports whether one task sees all rows.
func (rows flow) single() bool { return len(rows) == 1 && len(rows[0].tasks()) == 1 }

// groupedBy reports whether rows that agree in some keys are in one task.
func (rows flow) groupedBy(keys []expr.Expr) bool {
	isKey := func(column *expr.Column) bool {
		return slices.ContainsFunc(keys, func(key expr.Expr) bool { return expr.Equal(key, column) })
	}
	return len(rows) == 1 && rows[0].by != nil && !slices.ContainsFunc(rows[0].by, func(column *expr.Column) bool { return !isKey(column) }) || rows.single()
}

// then returns the flow with operators added to each fragment.
func (rows flow) then(extend func(input physical.Plan) physical.Plan) flow {
	extended := slices.Clone(rows)
	for i := range extended {
		extended[i].plan = extend(rows[i].plan)
	}
	return extended
}

// over returns a copy of an operator that has another input, and counts for it.
func (q *query) over(node, input physical.Plan) physical.Plan {
	copied := reflect.New(reflect.TypeOf(node).Elem())
	copied.Elem().Set(reflect.ValueOf(node).Elem())
	copied.Elem().FieldByName("Input").Set(reflect.ValueOf(input))
	return q.standsFor(node, copied.Interface().(physical.Plan))
}

func (q *query) standsFor[P physical.Plan](node physical.Plan, copied P) P {
	q.origins[copied] = node
	return copied
}

// walk visits a fragment's operators, in the same order in every process.
func walk(plan physical.Plan, visit func(physical.Plan)) {
	visit(plan)
	for _, input := range plan.Inputs() {
		walk(input, visit)
	}
}

func nodeOf(columns []*expr.Column) physical.Node { return physical.Node{Columns: columns} }

func project(input physical.Plan, items []expr.Named) physical.Plan {
	return &physical.Project{Node: nodeOf(expr.Defined(items)), Input: input, Exprs: expr.Definitions(items)}
}

// renamed gives some columns of the input the ids of others.
func renamed(input physical.Plan, from, to []*expr.Column) physical.Plan {
	return &physical.Project{Node: nodeOf(to), Input: input, Exprs: asExprs(from)}
}

func asExprs(columns []*expr.Column) []expr.Expr { return expr.Definitions(expr.PassOn(columns)) }

// columnsAmong returns nil unless all the keys are columns.
func columnsAmong(keys []expr.Expr) (columns []*expr.Column) {
	for _, key := range keys {
		column, ok := key.(*expr.Column)
		if !ok {
			return nil
		}
		columns = append(columns, column)
	}
	return columns
}
