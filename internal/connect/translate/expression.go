package translate

import (
	"strings"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
)

// scope translates expressions over one input.
type scope struct {
	*Translator
	input *frame
}

func (s scope) expressions(list []*pb.Expression) []ast.Expr { return each(list, s.expression) }

func (s scope) expression(e *pb.Expression) ast.Expr {
	switch kind := e.GetExprType().(type) {
	case *pb.Expression_Literal_:
		return literal(kind.Literal)
	case *pb.Expression_UnresolvedAttribute_:
		return s.attribute(kind.UnresolvedAttribute)
	case *pb.Expression_UnresolvedStar_:
		return s.star(kind.UnresolvedStar)
	case *pb.Expression_UnresolvedFunction_:
		return s.call(kind.UnresolvedFunction)
	case *pb.Expression_CallFunction:
		return &ast.Call{Name: kind.CallFunction.GetFunctionName(), Args: s.expressions(kind.CallFunction.GetArguments())}
	case *pb.Expression_ExpressionString_:
		return must(parser.ParseExpression(kind.ExpressionString.GetExpression()))
	case *pb.Expression_Alias_:
		return s.alias(kind.Alias)
	case *pb.Expression_Cast_:
		return s.cast(kind.Cast)
	case *pb.Expression_UnresolvedExtractValue_:
		extract := kind.UnresolvedExtractValue
		return &ast.Extract{Value: s.operand(extract.GetChild()), Key: s.operand(extract.GetExtraction())}
	case *pb.Expression_Window_:
		return s.window(kind.Window)
	case *pb.Expression_LambdaFunction_:
		parameters := each(kind.LambdaFunction.GetArguments(), func(v *pb.Expression_UnresolvedNamedLambdaVariable) string {
			return strings.Join(v.GetNameParts(), ".")
		})
		return &ast.Lambda{Parameters: parameters, Body: s.operand(kind.LambdaFunction.GetFunction())}
	case *pb.Expression_UnresolvedNamedLambdaVariable_:
		return &ast.Name{Parts: []string{strings.Join(kind.UnresolvedNamedLambdaVariable.GetNameParts(), ".")}}
	case *pb.Expression_NamedArgumentExpression:
		return &ast.NamedArgument{Name: kind.NamedArgumentExpression.GetKey(), Value: s.operand(kind.NamedArgumentExpression.GetValue())}
	default:
		panic(Refuse("expression", e, "expr_type"))
	}
}

// operand translates an expression in a place where its alias means nothing.
func (s scope) operand(e *pb.Expression) ast.Expr { return withoutAlias(s.expression(e)) }

func withoutAlias(e ast.Expr) ast.Expr {
	if alias, ok := e.(*ast.Alias); ok {
		return alias.Value
	}
	return e
}

func (s scope) alias(a *pb.Expression_Alias) *ast.Alias {
	if metadata := a.GetMetadata(); metadata != "" && metadata != "{}" {
		panic(unsupported("Column metadata"))
	}
	if len(a.GetName()) == 0 {
		panic(invalid("an alias has no name"))
	}
	return &ast.Alias{Value: s.operand(a.GetExpr()), Names: a.GetName()}
}

func (s scope) call(f *pb.Expression_UnresolvedFunction) ast.Expr {
	args := s.expressions(f.GetArguments())
	if f.GetFunctionName() != "when" {
		return &ast.Call{Name: f.GetFunctionName(), Args: args, Distinct: f.GetIsDistinct()}
	}
	if len(args) < 2 {
		panic(invalid("when needs a condition and a value"))
	}
	branches := &ast.Case{}
	for args = each(args, withoutAlias); len(args) >= 2; args = args[2:] {
		branches.When, branches.Then = append(branches.When, args[0]), append(branches.Then, args[1])
	}
	if len(args) == 1 {
		branches.Else = args[0]
	}
	return branches
}

func (s scope) cast(c *pb.Expression_Cast) ast.Expr {
	mode := c.GetEvalMode()
	if mode == pb.Expression_Cast_EVAL_MODE_LEGACY && s.ansi || mode == pb.Expression_Cast_EVAL_MODE_ANSI && !s.ansi {
		panic(unsupported("A cast with an ANSI mode other than the session's"))
	}
	cast := &ast.Cast{Value: s.operand(c.GetExpr()), Try: mode == pb.Expression_Cast_EVAL_MODE_TRY}
	if c.GetType() != nil {
		cast.Type = engineType(c.GetType())
	} else {
		cast.Type = must(parser.ParseType(c.GetTypeStr()))
	}
	return cast
}

func (s scope) sortKey(order *pb.Expression_SortOrder) ast.SortKey {
	return ast.SortKey{
		Value:      s.operand(order.GetChild()),
		Descending: order.GetDirection() != pb.Expression_SortOrder_SORT_DIRECTION_ASCENDING,
		NullsFirst: order.GetNullOrdering() == pb.Expression_SortOrder_SORT_NULLS_FIRST,
	}
}

func (s scope) window(w *pb.Expression_Window) ast.Expr {
	call, ok := s.operand(w.GetWindowFunction()).(*ast.Call)
	if !ok || call.Over != nil {
		panic(unsupported("A window over anything but a window or aggregate function"))
	}
	call.Over = &ast.Window{PartitionBy: each(w.GetPartitionSpec(), s.operand), OrderBy: each(w.GetOrderSpec(), s.sortKey)}
	if frame := w.GetFrameSpec(); frame != nil {
		call.Over.Frame = &ast.Frame{
			Range: frame.GetFrameType() == pb.Expression_Window_WindowFrame_FRAME_TYPE_RANGE,
			Start: s.bound(frame.GetLower(), ast.UnboundedPreceding),
			End:   s.bound(frame.GetUpper(), ast.UnboundedFollowing),
		}
	}
	return call
}

func (s scope) bound(b *pb.Expression_Window_WindowFrame_FrameBoundary, unbounded ast.BoundKind) ast.Bound {
	switch {
	case b.GetUnbounded():
		return ast.Bound{Kind: unbounded}
	case b.GetCurrentRow():
		return ast.Bound{Kind: ast.CurrentRow}
	default:
		return ast.Bound{Kind: ast.Following, Offset: s.operand(b.GetValue())}
	}
}
