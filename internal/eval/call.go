package eval

import (
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// call runs a function's kernel.
type call struct {
	*expr.Call
	scope *scope
	// column is the only column that the call reads, if it reads exactly one.
	column *term
	args   []*node
	kernel function.Kernel
	run    function.Call
	// varying are the places of the arguments that need another look while
	// batches have settledRows rows. The literals of an IN list, which can be thousands, are not.
	all, varying []int
	settledRows  int
	// single holds each argument as one flat row, for when all are constant.
	single []singleRow
	// guarded and reach serve computePastNulls.
	guarded []branch
	reach   []bool
	// byRow says that constant arguments do not make the result constant.
	byRow bool
}

type singleRow struct{ constant, flat *vector.Vector }

func newCall(n *node, e *expr.Call) *call {
	s := n.scope
	c := &call{
		Call: e, scope: s, column: n.column, args: s.nodesOf(n.children), kernel: e.Function.NewKernel(s.account), byRow: e.Function.Nondeterministic || e.Function.FreshInEachRow,
		run: function.Call{Args: make([]*vector.Vector, len(e.Args)), Out: vector.New(s.account, n.dataType), Partition: s.root().partition},
	}
	for i, arg := range c.args {
		if _, ok := arg.expr.(*expr.Lambda); ok {
			c.run.Args, c.run.Lambdas = c.run.Args[:len(c.all)], append(c.run.Lambdas, newLambda(arg).call)
			c.byRow = c.byRow || !arg.fixed()
			continue
		}
		c.all = append(c.all, i)
		if literal, ok := arg.expr.(*expr.Literal); !ok || literal.Value == nil || e.Function.Name != function.In {
			c.varying = append(c.varying, i)
		}
	}
	return c
}

func (c *call) compute() (*vector.Vector, error) {
	places, allConstant := c.all, true
	if c.settledRows == c.scope.rows {
		places = c.varying
	}
	c.settledRows = 0
	for _, i := range places {
		value, err := c.args[i].value()
		if err != nil {
			return c.computePastNulls(err)
		}
		c.run.Args[i] = value
		if value.Form() != vector.Constant {
			allConstant = false
		} else if c.Function.Strict && value.IsNull(0) {
			c.run.Out.SetConstant(nil, c.scope.rows)
			return c.run.Out, nil
		}
	}
	if allConstant && !c.byRow {
		return c.computeOnce()
	}
	if !allConstant {
		c.settledRows = c.scope.rows
	}
	for _, i := range places {
		if allConstant || !c.Function.TakesConstants || c.run.Args[i].Form() == vector.Coded {
			c.run.Args[i] = c.args[i].flat()
		}
	}
	return c.run.Out, c.invoke(c.scope.rows)
}

// computePastNulls is for when an argument has failed. Spark computes no later
// argument of a strict function, except concat, once one is NULL, so such rows must not count.
func (c *call) computePastNulls(failure error) (*vector.Vector, error) {
	if !c.Function.Strict || c.run.Lambdas != nil || c.Function.Name == "concat" {
		return nil, failure
	}
	if c.guarded == nil {
		for _, arg := range c.args {
			c.guarded = append(c.guarded, branch{wide: arg})
		}
	}
	reach, count := c.scope.flags(&c.reach), c.scope.rows
	vector.Fill(reach, true)
	for i := range c.guarded {
		if count == 0 {
			c.run.Out.SetConstant(nil, c.scope.rows)
			return c.run.Out, nil
		}
		arg, err := c.guarded[i].compute(reach, count)
		if err != nil {
			return nil, err
		}
		if c.run.Args[i] = arg.flat(); c.run.Args[i].Nulls() != nil {
			simd.AndNot(reach, reach, c.run.Args[i].Nulls())
			count = simd.Count(reach)
		}
	}
	return c.run.Out, c.invoke(c.scope.rows)
}

func (c *call) computeOnce() (*vector.Vector, error) {
	for i, arg := range c.run.Args {
		if i == len(c.single) {
			c.single = append(c.single, singleRow{vector.New(c.scope.account, arg.Type), vector.New(c.scope.account, arg.Type)})
		}
		c.single[i].constant.Slice(arg, 0, 1)
		c.run.Args[i] = c.single[i].constant.Flatten(c.single[i].flat)
	}
	if err := c.invoke(1); err != nil {
		return nil, err
	}
	if c.run.Out.Form() != vector.Coded {
		c.run.Out.Repeat(c.scope.rows)
	} else {
		c.run.Out.SetConstant(c.run.Out.Get(0), c.scope.rows)
	}
	return c.run.Out, nil
}

func (c *call) invoke(rows int) error {
	c.run.Rows = rows
	c.run.Out.Reset(rows)
	if c.Function.Strict {
		for _, arg := range c.run.Args {
			if arg.Form() == vector.Flat && arg.Nulls() != nil {
				addNulls(c.run.Out, arg.Nulls())
			}
		}
	}
	if err := c.kernel(&c.run); err != nil {
		return c.blame(err)
	}
	return nil
}

// addNulls copies flags rather than sharing them: that takes a few nanoseconds
// for a batch, and leaves the kernel free to add its own.
func addNulls(out *vector.Vector, nulls []bool) {
	simd.Or(out.MutableNulls(), out.MutableNulls(), nulls)
	if out.Layout == types.StructLayout {
		for _, field := range out.Children() {
			addNulls(field, nulls)
		}
	}
}
