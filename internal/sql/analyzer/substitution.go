package analyzer

import (
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// substitution finds the column that holds an expression's value.
type substitution struct {
	columns map[expr.ColumnID]*expr.Column
	others  []expr.Named
}

func (s *substitution) add(item expr.Named) {
	column, ok := item.Expr.(*expr.Column)
	switch {
	case !ok:
		s.others = append(s.others, item)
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
	for _, item := range s.others {
		if equivalent(item.Expr, e) {
			return item.Column
		}
	}
	return nil
}

// equivalent is expr.Equal that also takes a + b for b + a, and a * b for b * a.
func equivalent(x, y expr.Expr) bool {
	if expr.Equal(x, y) {
		return true
	}
	p, pIsCall := x.(*expr.Call)
	q, qIsCall := y.(*expr.Call)
	return pIsCall && qIsCall && p.Function.Name == q.Function.Name && x.Type().Equal(y.Type()) &&
		(p.Function.Name == function.Add || p.Function.Name == function.Multiply) &&
		expr.Equal(p.Args[0], q.Args[1]) && expr.Equal(p.Args[1], q.Args[0])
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
