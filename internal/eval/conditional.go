package eval

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// connective is AND or OR.
type connective struct {
	scope *scope
	terms []branch
	// decisive is the value that settles a row: true for OR.
	decisive      bool
	open, settled []bool
	out           *vector.Vector
}

func newConnective(n *node, decisive bool) *connective {
	s := n.scope
	return &connective{scope: s, terms: newBranches(s, n.children), decisive: decisive, out: vector.New(s.account, types.Boolean)}
}

func (c *connective) compute() (*vector.Vector, error) {
	open, count := c.scope.flags(&c.open), c.scope.rows
	vector.Fill(open, true)
	c.out.Reset(count)
	for i := 0; i < len(c.terms) && count > 0; i++ {
		n, err := c.terms[i].compute(open, count)
		if err != nil {
			return nil, err
		}
		term, settled := n.flat(), c.scope.flags(&c.settled)
		if c.decisive {
			copy(settled, term.Values[bool]())
		} else {
			simd.Not(settled, term.Values[bool]())
		}
		if nulls := term.Nulls(); nulls != nil {
			simd.AndNot(settled, settled, nulls)
			addNulls(c.out, nulls)
		}
		simd.AndNot(open, open, settled)
		count = simd.Count(open)
	}
	if nulls := c.out.Nulls(); nulls != nil {
		simd.And(nulls, nulls, open)
	}
	if c.decisive {
		simd.Not(c.out.Values[bool](), open)
	} else {
		copy(c.out.Values[bool](), open)
	}
	return c.out, nil
}

// caseWhen is CASE.
type caseWhen struct {
	scope      *scope
	when, then []branch // the last of then is ELSE
	open, take []bool
	merger     *merger
	// labels holds the results when all are string literals, so that the value
	// is coded and what groups by it never compares strings.
	labels *vector.Dictionary
	codes  []uint32
}

func newCase(n *node, e *expr.Case) *caseWhen {
	s := n.scope
	results := n.children[len(e.When):]
	c := &caseWhen{scope: s, when: newBranches(s, n.children[:len(e.When)]), then: newBranches(s, results), merger: newMerger(n)}
	computed := func(t *term) bool { _, ok := t.expr.(*expr.Literal); return !ok }
	if n.dataType.Layout() == types.ViewLayout && !slices.ContainsFunc(results, computed) {
		labels := vector.New(s.account, n.dataType)
		for _, result := range results {
			labels.AppendValue(result.expr.(*expr.Literal).Value)
		}
		c.labels = vector.NewDictionary(labels)
	}
	return c
}

func (c *caseWhen) compute() (*vector.Vector, error) {
	rows := c.scope.rows
	open, take := c.scope.flags(&c.open), c.scope.flags(&c.take)
	vector.Fill(open, true)
	c.merger.begin()
	for i, left := 0, rows; left > 0; i++ {
		taken := left
		if i == len(c.when) {
			take = open
		} else {
			condition, err := c.when[i].compute(open, left)
			if err != nil {
				return nil, err
			}
			simd.And(take, open, condition.isTrue())
			if taken = simd.Count(take); taken == 0 {
				continue
			}
			simd.AndNot(open, open, take)
		}
		left -= taken
		if c.labels != nil {
			c.label(uint32(i), take, left+taken == rows)
			continue
		}
		result, err := c.then[i].compute(take, taken)
		if err != nil {
			return nil, err
		}
		if taken == rows {
			return result.result, nil
		}
		c.merger.add(result.flat(), take, true)
	}
	if c.labels != nil {
		return c.merger.out, nil
	}
	return c.merger.finish(), nil
}

func (c *caseWhen) label(code uint32, take []bool, first bool) {
	if first {
		vector.Fill(c.merger.out.ResetCoded(len(take), c.labels), code)
		return
	}
	c.codes = c.scope.account.Reuse(c.codes, len(take))
	vector.Fill(c.codes, code)
	simd.Blend(c.merger.out.Codes(), c.codes, take)
}

// coalesce is COALESCE.
type coalesce struct {
	scope      *scope
	args       []branch
	open, take []bool
	merger     *merger
}

func newCoalesce(n *node) *coalesce {
	return &coalesce{scope: n.scope, args: newBranches(n.scope, n.children), merger: newMerger(n)}
}

func (c *coalesce) compute() (*vector.Vector, error) {
	rows := c.scope.rows
	open, take := c.scope.flags(&c.open), c.scope.flags(&c.take)
	vector.Fill(open, true)
	c.merger.begin()
	for i, left := 0, rows; left > 0; i++ {
		arg, err := c.args[i].compute(open, left)
		if err != nil {
			return nil, err
		}
		if last := i == len(c.args)-1; last || !arg.result.MayHaveNulls() || arg.flat().Nulls() == nil {
			if left == rows {
				return arg.result, nil
			}
			c.merger.add(arg.flat(), open, last)
			break
		}
		simd.AndNot(take, open, arg.flat().Nulls())
		if taken := simd.Count(take); taken == rows {
			return arg.result, nil
		} else if taken > 0 {
			c.merger.add(arg.flat(), take, false)
			simd.AndNot(open, open, take)
			left -= taken
		}
	}
	return c.merger.finish(), nil
}
