package eval

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// term is an expression with what evaluation needs to know of it.
type term struct {
	expr     expr.Expr
	dataType types.Type
	children []*term
	id       int
	// input is a column's place in the batch.
	input int
	// column is the only column that the term reads, if it reads exactly one.
	column       *term
	readsColumns bool
	// variables are the parameters that it reads of lambdas around it.
	variables []*expr.Variable
	mayFail   bool
	random    bool
	foreign   bool
	// cost estimates the work for one row, in additions.
	cost int
	// fused is set when it is first asked for.
	fused *fusion
}

// fixed reports whether the term has the same value in every row of every batch.
func (t *term) fixed() bool { return !t.readsColumns && !t.random && t.variables == nil }

// termTable gives equal expressions the same term.
type termTable struct {
	inputs map[expr.ColumnID]int
	seen   map[expr.Expr]*term
	equal  map[termKey]*term
}

type termKey struct {
	operation, dataType, children string
	detail                        any
}

func newTermTable(input []*expr.Column) *termTable {
	table := &termTable{inputs: make(map[expr.ColumnID]int, len(input)), seen: map[expr.Expr]*term{}, equal: map[termKey]*term{}}
	for i, column := range slices.Backward(input) {
		table.inputs[column.ID] = i
	}
	return table
}

func (table *termTable) addAll(exprs []expr.Expr) ([]*term, error) {
	terms := make([]*term, len(exprs))
	for i, e := range exprs {
		var err error
		if terms[i], err = table.add(e); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func (table *termTable) add(e expr.Expr) (*term, error) {
	if t := table.seen[e]; t != nil {
		return t, nil
	}
	children, err := table.addAll(e.Children())
	if err != nil {
		return nil, err
	}
	t := &term{expr: e, dataType: e.Type(), children: children, id: len(table.seen)}
	var key termKey
	switch x := e.(type) {
	case *expr.Column:
		var ok bool
		if t.input, ok = table.inputs[x.ID]; !ok {
			return nil, sqlerr.Internal.New("The column %s#%d is not in the operator's input.", x.Name, x.ID)
		}
		t.column, t.readsColumns, key.detail = t, true, x.ID
	case *expr.Literal:
		key.operation, key.detail = "literal", literalKey(x)
	case *expr.Call:
		t.mayFail, t.random, t.cost = x.Function.MayFail, x.Function.Nondeterministic || x.Function.FreshInEachRow, callCost(x)
		t.foreign, key.operation, key.detail = x.Function.Foreign, x.Function.Name, x.Function.MayFail
		if t.random || x.Function.Name == function.Range {
			key.detail = x
		}
	case *expr.Variable:
		t.variables, key.detail = []*expr.Variable{x}, x
	case *expr.Lambda:
		key.operation, key.detail, t.cost = "lambda", x.Parameters[0], highestCost
	case *expr.And, *expr.Or, *expr.Case, *expr.Coalesce:
		key.operation, t.cost = fmt.Sprintf("%T", e), len(children)/2
	default:
		return nil, sqlerr.Internal.New("An expression of the kind %T cannot be evaluated.", e)
	}
	if t.column == nil {
		key.dataType, key.children = t.dataType.String(), t.absorbChildren()
	}
	if earlier := table.equal[key]; earlier != nil {
		t = earlier
	}
	table.equal[key], table.seen[e] = t, t
	return t, nil
}

// literalKey tells the two zeros apart and takes NaN for itself, as their text does.
func literalKey(literal *expr.Literal) any {
	if literal.DataType.Floating() || literal.DataType.Nested() {
		return fmt.Sprintf("%#v", literal.Value)
	}
	return literal.Value
}

// highestCost keeps the cost of a term with much sharing from overflowing.
const highestCost = 1 << 20

// absorbChildren adds the children's properties to the term's, and returns their ids.
func (t *term) absorbChildren() string {
	var ids []byte
	for _, child := range t.children {
		ids = binary.AppendUvarint(ids, uint64(child.id))
		t.mayFail, t.random, t.foreign = t.mayFail || child.mayFail, t.random || child.random, t.foreign || child.foreign
		t.cost = min(t.cost+child.cost, highestCost)
		if child.readsColumns && !t.readsColumns {
			t.column, t.readsColumns = child.column, true
		} else if child.readsColumns && child.column != t.column {
			t.column = nil
		}
	}
	if t.absorbVariables(); t.fixed() {
		t.cost = 0
	}
	return string(ids)
}

func callCost(call *expr.Call) int {
	variable := func(t types.Type) bool { return t.Layout() >= types.ViewLayout }
	wide := variable(call.Type()) || slices.ContainsFunc(call.Function.Args, variable)
	switch call.Function.Name {
	case function.IsNull, function.IsNotNull, function.Not:
		return 1
	case function.Equal, function.EqualNullSafe, function.Less, function.LessOrEqual, function.Greater,
		function.GreaterOrEqual, function.In:
		if wide {
			return 8
		}
		return 1
	case function.Add, function.Subtract, function.Multiply, function.Divide, function.Negative,
		function.Cast, function.TryCast, function.Range:
		if !wide && call.Type().Layout() != types.Int128Layout {
			return 1
		}
	}
	if wide {
		return 100
	}
	return 12
}
