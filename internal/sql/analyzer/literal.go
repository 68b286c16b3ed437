package analyzer

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

func null(t types.Type) *expr.Literal { return &expr.Literal{DataType: t} }

func intLiteral(n int) *expr.Literal { return &expr.Literal{Value: int32(n), DataType: types.Int} }

func stringLiteral(s string) *expr.Literal { return &expr.Literal{Value: s, DataType: types.String} }

func (a *analyzer) typedLiteral(e *ast.TypedLiteral) expr.Expr {
	value, err := eval.Constant(a.cast(e, stringLiteral(e.Text), e.Type))
	if e.Type.Kind >= types.YearMonthKind {
		check(e, err)
	}
	if err != nil || value == nil {
		fail(e, sqlerr.InvalidTypedLiteral, "'%s' is not a value of type %s.", e.Text, e.Type.SQL())
	}
	return &expr.Literal{Value: value, DataType: e.Type}
}

// namedMoment computes a cast of 'epoch', 'now', 'today', 'yesterday' or
// 'tomorrow', which mean something only as literals. It leaves anything else.
func (a *analyzer) namedMoment(e expr.Expr) expr.Expr {
	cast, ok := e.(*expr.Call)
	if !ok || cast.Function.Name != function.Cast && cast.Function.Name != function.TryCast ||
		e.Type().Kind < types.DateKind || e.Type().Kind > types.TimestampNTZKind || cast.Args[0].Type().Kind != types.StringKind {
		return e
	}
	literal, ok := cast.Args[0].(*expr.Literal)
	if !ok || literal.Value == nil {
		return e
	}
	moment, ok := text.ParseSpecial([]byte(literal.Value.(string)), a.settings.Now.In(a.settings.TimeZone))
	if !ok {
		return e
	}
	result := &expr.Literal{Value: moment.Days, DataType: e.Type()}
	switch e.Type().Kind {
	case types.TimestampKind:
		result.Value, _ = moment.Instant(civil.NewZone(a.settings.TimeZone))
	case types.TimestampNTZKind:
		result.Value, _ = civil.Join(moment.Days, moment.Clock)
	}
	return result
}
