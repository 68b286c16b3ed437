package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// foldConstants computes once what is the same for every row.
//
// A call that fails is left as it is: CASE WHEN b = 0 THEN 0 ELSE 1 / 0 END
// owes its error only to a row that takes the branch.
func (o *optimizer) foldConstants(e expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	if !ok || call.Function.Nondeterministic {
		return e
	}
	if call.Function.Strict && slices.ContainsFunc(call.Args, isNull) {
		return null(e)
	}
	if call.Function.Name == "typeof" {
		return &expr.Literal{Value: call.Args[0].Type().String(), DataType: types.String}
	}
	if !all(call.Args, isLiteral) {
		if name := call.Function.Name; (name == function.IsNull || name == function.IsNotNull) && !call.Args[0].Nullable() {
			return boolean(name == function.IsNotNull)
		}
		return e
	}
	value, err := eval.Constant(e)
	if err != nil {
		return e
	}
	return &expr.Literal{Value: value, DataType: e.Type()}
}

// simplifyConditionals drops the parts of a CASE or coalesce that no row reaches.
func (o *optimizer) simplifyConditionals(e expr.Expr) expr.Expr {
	switch x := e.(type) {
	case *expr.Case:
		if !slices.ContainsFunc(x.When, isLiteral) {
			return e
		}
		result := &expr.Case{Else: x.Else}
		for i, when := range x.When {
			if is(when, true) {
				result.Else = x.Then[i]
				break
			}
			if !isLiteral(when) {
				result.When, result.Then = append(result.When, when), append(result.Then, x.Then[i])
			}
		}
		if len(result.When) == 0 {
			return result.Else
		}
		return result
	case *expr.Coalesce:
		_, args := partition(x.Args, isNull)
		if last := slices.IndexFunc(args, func(arg expr.Expr) bool { return !arg.Nullable() }); last >= 0 {
			args = args[:last+1]
		}
		switch len(args) {
		case 0:
			return null(e)
		case 1:
			return args[0]
		case len(x.Args):
			return e
		}
		return &expr.Coalesce{Args: args}
	}
	return e
}

func all[T any](values []T, test func(T) bool) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !test(value) })
}

func isLiteral(e expr.Expr) bool {
	_, ok := e.(*expr.Literal)
	return ok
}

func isNull(e expr.Expr) bool { return isLiteral(e) && e.Nullable() }

// is reports whether e is that Boolean literal.
func is(e expr.Expr, want bool) bool {
	literal, ok := e.(*expr.Literal)
	if !ok {
		return false
	}
	value, ok := literal.Value.(bool)
	return ok && value == want
}

func boolean(value bool) expr.Expr {
	if value {
		return expr.True
	}
	return expr.False
}

func null(like expr.Expr) expr.Expr { return &expr.Literal{DataType: like.Type()} }

// failingConstant returns the error of a constant that every row of a select
// list would compute. Spark raises it even if there turn out to be no rows.
func failingConstant(plan logical.Plan) (failure error) {
	var check func(expr.Expr) bool
	check = func(e expr.Expr) bool {
		call, ok := e.(*expr.Call)
		if ok && call.Function.MayFail && call.Function.Python == nil && call.Type().Kind != types.NullKind && !call.Function.Nondeterministic && all(call.Args, isLiteral) {
			_, failure = eval.Constant(e) // raise_error, whose type is VOID, waits for a row
		}
		return failure != nil || ok && slices.ContainsFunc(call.Args, check)
	}
	logical.Contains(plan, func(p logical.Plan) bool {
		project, ok := p.(*logical.Project)
		return ok && slices.ContainsFunc(project.Items, func(item expr.Named) bool { return check(item.Expr) })
	})
	return failure
}
