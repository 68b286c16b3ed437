package planner

import (
	"slices"
	"strconv"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// extractor gives each call of a scalar Python function a node of its own, under
// the node that uses it. As in Spark, it then runs even in an untaken CASE branch.
type extractor struct {
	count  int
	shared map[*logical.Definition]*logical.Definition
}

// extended is a plan with the Python results that it has beside its own columns.
type extended struct {
	plan    logical.Plan
	results []expr.Named
}

func extractPython(plan logical.Plan) logical.Plan {
	return (&extractor{shared: map[*logical.Definition]*logical.Definition{}}).exact(plan)
}

// exact returns a plan with the same columns.
func (x *extractor) exact(plan logical.Plan) logical.Plan {
	result := x.extract(plan).plan
	if result == plan || len(result.Output()) == len(plan.Output()) {
		return result
	}
	return &logical.Project{Input: result, Items: expr.PassOn(plan.Output())}
}

func (x *extractor) extract(plan logical.Plan) extended {
	if use, ok := plan.(*logical.Reference); ok {
		return extended{plan: x.reuse(use)}
	}
	if !slices.ContainsFunc(logical.Expressions(plan), logical.CallsPython) {
		return extended{plan: logical.MapInputs(plan, x.exact)}
	}
	switch node := plan.(type) {
	case *logical.Join:
		return x.join(node)
	case *logical.Filter:
		return x.filter(x.extract(node.Input), node.Terms)
	}
	if len(plan.Inputs()) != 1 {
		panic(sqlerr.Unsupported.New("A Python function cannot be used in this part of a query. Select it first, and use its column."))
	}
	// What a filter below has computed is not computed again.
	input := x.extract(plan.Inputs()[0])
	plan = logical.MapExpressions(plan, func(e expr.Expr) expr.Expr { return x.compute(e, func(*expr.Call) *extended { return &input }) })
	return extended{plan: plan.WithInputs([]logical.Plan{input.plan})}
}

func (x *extractor) reuse(use *logical.Reference) logical.Plan {
	if x.shared[use.Definition] == nil {
		x.shared[use.Definition] = use.Definition
		if plan := x.exact(use.Definition.Plan); plan != use.Definition.Plan {
			x.shared[use.Definition] = &logical.Definition{Plan: plan}
		}
	}
	if x.shared[use.Definition] == use.Definition {
		return use
	}
	changed := *use
	changed.Definition = x.shared[use.Definition]
	return &changed
}

// compute returns e with a column in place of each Python call, which it adds to the input that is chosen for it.
func (x *extractor) compute(e expr.Expr, choose func(*expr.Call) *extended) expr.Expr {
	return expr.Rewrite(e, func(part expr.Expr) expr.Expr {
		call, ok := part.(*expr.Call)
		if !ok || call.Function.Python == nil {
			return part
		}
		input := choose(call)
		if i := slices.IndexFunc(input.results, func(known expr.Named) bool { return expr.Equal(known.Expr, call) }); i >= 0 {
			return input.results[i].Column
		}
		result := expr.NewColumn("pythonUDF"+strconv.Itoa(x.count), call.Type(), true)
		x.count++
		node := &logical.Python{Input: input.plan, Call: call.Function.Python, Results: []*expr.Column{result}, KeepsInput: true}
		for i, arg := range call.Args {
			node.Args = append(node.Args, expr.Named{Column: expr.NewColumn("_"+strconv.Itoa(i), arg.Type(), true), Expr: arg})
		}
		input.plan, input.results = node, append(input.results, expr.Named{Column: result, Expr: call})
		return result
	})
}

// filter calls Python only on the rows that have passed the terms before.
func (x *extractor) filter(input extended, terms []expr.Expr) extended {
	var waiting []expr.Expr
	for _, term := range logical.NativeFirst(terms) {
		if logical.CallsPython(term) {
			input.plan, waiting = logical.Where(waiting, input.plan), nil
		}
		waiting = append(waiting, x.compute(term, func(*expr.Call) *extended { return &input }))
	}
	input.plan = logical.Where(waiting, input.plan)
	return input
}

// join computes a call on the side that it reads. An inner join leaves all but its keys to a filter.
func (x *extractor) join(node *logical.Join) extended {
	join, sides := *node, []extended{x.extract(node.Left), x.extract(node.Right)}
	left, right := logical.SetOf(node.Left.Output()), logical.SetOf(node.Right.Output())
	var above []expr.Expr
	join.Terms = nil
	for _, term := range node.Terms {
		if _, isKey := logical.AsJoinKey(term, left, right); node.Type == logical.Inner && !isKey && logical.CallsPython(term) {
			above = append(above, term)
			continue
		}
		join.Terms = append(join.Terms, x.compute(term, func(call *expr.Call) *extended {
			for i := range sides {
				if logical.SetOf(sides[i].plan.Output()).Covers(call) {
					return &sides[i]
				}
			}
			panic(sqlerr.PythonInJoinCondition.New("In a %s join, the Python function %s can read only one side.", node.Type, call.Function.Python.Name))
		}))
	}
	join.Left, join.Right = sides[0].plan, sides[1].plan
	return x.filter(extended{plan: &join}, above)
}

func (p *planner) python(node *logical.Python, needed logical.ColumnSet) physical.Plan {
	input := p.input(node, needed)
	var kept []*expr.Column
	if node.KeepsInput {
		kept = needed.Keep(input.Output())
	}
	return &physical.Python{Node: p.node(node, append(kept, node.Results...)), Input: input, Call: node.Call, Args: node.Args, Results: node.Results}
}

func (p *planner) observe(node *logical.Observe, needed logical.ColumnSet) physical.Plan {
	input := p.input(node, needed)
	return &physical.CollectMetrics{Node: p.node(node, input.Output()), Input: input, Calls: node.Calls, Metrics: node.Metrics, Observer: node.Observer}
}
