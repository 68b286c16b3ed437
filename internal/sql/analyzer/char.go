package analyzer

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// comparisons are the functions whose CHAR operands are padded to one length.
var comparisons = []string{
	function.Equal, function.EqualNullSafe, function.Less, function.LessOrEqual, function.Greater, function.GreaterOrEqual, function.In,
}

// padCompared makes trailing spaces not matter where a CHAR column meets a constant or another CHAR column.
func padCompared(name string, args []expr.Expr) []expr.Expr {
	if !slices.Contains(comparisons, name) || !slices.ContainsFunc(args[:min(len(args), 2)], func(e expr.Expr) bool { return charLength(e) > 0 }) {
		return args
	}
	args = mapSlice(args, fold)
	lengths := mapSlice(args, charLength)
	for i, arg := range args {
		literal, constant := arg.(*expr.Literal)
		switch {
		case lengths[i] > 0:
		case !constant || literal.Value != nil && literal.DataType.Kind != types.StringKind:
			return args
		case literal.Value != nil:
			lengths[i] = utf8.RuneCountInString(literal.Value.(string))
		}
	}
	longest := slices.Max(lengths)
	for i, arg := range args {
		if lengths[i] < longest && arg.Type().Kind == types.StringKind {
			args[i] = fold(withLengths(arg, types.Type{Kind: types.StringKind, Length: int32(longest), Padded: true}, false))
		}
	}
	return args
}

// charLength returns the n of a column that its table declares as CHAR(n), or 0.
func charLength(e expr.Expr) (length int) {
	if column, ok := e.(*expr.Column); ok {
		if declared, ok := column.Meta(types.DeclaredTypeKey); ok {
			_, _ = fmt.Sscanf(declared, "char(%d)", &length) // any other type leaves it 0
		}
	}
	return length
}

func hasChar(t types.Type) bool {
	return t.Padded || slices.ContainsFunc(t.Fields, func(f types.Field) bool { return hasChar(f.Type) })
}

func withLengths(e expr.Expr, declared types.Type, check bool) expr.Expr {
	return &expr.Call{Function: function.BindLengths(declared, check), Args: []expr.Expr{e, stringLiteral(declared.String())}}
}
