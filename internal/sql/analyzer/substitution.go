package analyzer

import (
	"hash/maphash"
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// substitution finds the column that holds an expression's value.
type substitution struct {
	columns map[expr.ColumnID]*expr.Column
	others  map[uint64][]expr.Named // by leafSum
}

func (s *substitution) add(item expr.Named) {
	column, ok := item.Expr.(*expr.Column)
	switch {
	case !ok && s.others == nil:
		s.others = map[uint64][]expr.Named{leafSum(item.Expr): {item}}
	case !ok:
		sum := leafSum(item.Expr)
		s.others[sum] = append(s.others[sum], item)
	case s.columns == nil:
		s.columns = map[expr.ColumnID]*expr.Column{column.ID: item.Column}
	default:
		s.columns[column.ID] = item.Column
	}
}

// column returns the column that holds e, or nil.
func (s *substitution) column(e expr.Expr) *expr.Column {
	if column, ok := e.(*expr.Column); ok {
		return s.columns[column.ID]
	}
	if s.others == nil {
		return nil
	}
	for _, item := range s.others[leafSum(e)] {
		if equivalent(item.Expr, e) {
			return item.Column
		}
	}
	return nil
}

var leafSeed = maphash.MakeSeed()

// leafSum hashes the columns and plain literals in e, in whatever order, so it is the same for equivalent expressions.
func leafSum(e expr.Expr) (sum uint64) {
	expr.Any(e, func(part expr.Expr) bool {
		switch x := part.(type) {
		case *expr.Column:
			sum += maphash.Comparable(leafSeed, x.ID)
		case *expr.Literal:
			switch x.Value.(type) {
			case int32, int64, string:
				sum += maphash.Comparable(leafSeed, x.Value)
			}
		}
		return false
	})
	return sum
}

// mirrored maps each comparison to the one that takes its operands the other way round.
var mirrored = map[string]string{
	function.Equal: function.Equal, function.EqualNullSafe: function.EqualNullSafe,
	function.Less: function.Greater, function.Greater: function.Less,
	function.LessOrEqual: function.GreaterOrEqual, function.GreaterOrEqual: function.LessOrEqual,
}

var commutative = []string{function.Add, function.Multiply, "&", "|", "^", "and", "or", "least", "greatest"}

// equivalent is expr.Equal that also takes a + b for b + a, a < b for b > a, and so on.
func equivalent(x, y expr.Expr) bool {
	p, q := operatorOf(x), operatorOf(y)
	switch {
	case p == "" || !x.Type().Equal(y.Type()):
		return expr.Equal(x, y)
	case p == q && slices.Contains(commutative, p):
		unmatched, wanted := operands(y, q), operands(x, p)
		return len(wanted) == len(unmatched) && !slices.ContainsFunc(wanted, func(operand expr.Expr) bool {
			i := slices.IndexFunc(unmatched, func(other expr.Expr) bool { return equivalent(operand, other) })
			if i >= 0 {
				unmatched = slices.Delete(unmatched, i, i+1)
			}
			return i < 0
		})
	case p == q && slices.EqualFunc(x.Children(), y.Children(), equivalent):
		return true
	default:
		return q != "" && mirrored[p] == q && equivalent(x.Children()[0], y.Children()[1]) && equivalent(x.Children()[1], y.Children()[0])
	}
}

// operatorOf returns the name of what e applies to its children, if that is deterministic.
func operatorOf(e expr.Expr) string {
	switch x := e.(type) {
	case *expr.And:
		return "and"
	case *expr.Or:
		return "or"
	case *expr.Call:
		return pick(x.Function.Nondeterministic, "", x.Function.Name)
	default:
		return ""
	}
}

// operands returns those of a chain of one operator.
func operands(e expr.Expr, operator string) []expr.Expr {
	var all []expr.Expr
	var visit func(expr.Expr)
	visit = func(part expr.Expr) {
		if operatorOf(part) != operator {
			all = append(all, part)
			return
		}
		for _, child := range part.Children() {
			visit(child)
		}
	}
	visit(e)
	return all
}

// find is a rule for replace. It leaves literals, since functions were bound to their values.
func (s *substitution) find(e expr.Expr) expr.Expr {
	if _, literal := e.(*expr.Literal); !literal {
		if column := s.column(e); column != nil {
			return column
		}
	}
	return nil
}
