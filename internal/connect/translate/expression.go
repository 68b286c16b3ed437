package translate

import (
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (t *Translator) expressions(list []*pb.Expression) []ast.Expr { return each(list, t.expression) }

// optional is expression for one that may be absent.
func (t *Translator) optional(e *pb.Expression) ast.Expr {
	if e == nil {
		return nil
	}
	return t.expression(e)
}

func (t *Translator) expression(e *pb.Expression) ast.Expr {
	switch kind := e.GetExprType().(type) {
	case *pb.Expression_Literal_:
		return literal(kind.Literal)
	case *pb.Expression_UnresolvedAttribute_:
		name := parseColumn(kind.UnresolvedAttribute.GetUnparsedIdentifier())
		name.Origin = origin(kind.UnresolvedAttribute.PlanId)
		return name
	case *pb.Expression_UnresolvedStar_:
		return star(kind.UnresolvedStar)
	case *pb.Expression_UnresolvedRegex_:
		return columnPattern(kind.UnresolvedRegex)
	case *pb.Expression_UnresolvedFunction_:
		return t.call(kind.UnresolvedFunction)
	case *pb.Expression_CallFunction:
		return apply(strings.Join(parseColumn(kind.CallFunction.GetFunctionName()).Parts, "."), t.expressions(kind.CallFunction.GetArguments())...)
	case *pb.Expression_ExpressionString_:
		return must(parser.OptionsOf(t.settings).ParseExpression(kind.ExpressionString.GetExpression()))
	case *pb.Expression_Alias_:
		return t.alias(kind.Alias)
	case *pb.Expression_Cast_:
		return t.cast(kind.Cast)
	case *pb.Expression_UnresolvedExtractValue_:
		extract := kind.UnresolvedExtractValue
		return &ast.Extract{Value: t.expression(extract.GetChild()), Key: t.expression(extract.GetExtraction())}
	case *pb.Expression_UpdateFields_:
		return t.updateField(kind.UpdateFields)
	case *pb.Expression_Window_:
		return t.window(kind.Window)
	case *pb.Expression_LambdaFunction_:
		parameters := each(kind.LambdaFunction.GetArguments(), variableName)
		return &ast.Lambda{Parameters: parameters, Body: t.expression(kind.LambdaFunction.GetFunction())}
	case *pb.Expression_UnresolvedNamedLambdaVariable_:
		return column(variableName(kind.UnresolvedNamedLambdaVariable))
	case *pb.Expression_NamedArgumentExpression:
		return &ast.NamedArgument{Name: kind.NamedArgumentExpression.GetKey(), Value: t.expression(kind.NamedArgumentExpression.GetValue())}
	case *pb.Expression_CommonInlineUserDefinedFunction:
		return t.userCall(kind.CommonInlineUserDefinedFunction)
	case *pb.Expression_SubqueryExpression:
		return t.subquery(kind.SubqueryExpression)
	case *pb.Expression_SortOrder_:
		panic(sqlerr.MisplacedExpression.New("asc() and desc() say how to sort, and have no value."))
	default:
		panic(Refuse("expression", e, "expr_type"))
	}
}

// variableName cannot be mistaken for a column's, though old clients call every parameter x.
func variableName(v *pb.Expression_UnresolvedNamedLambdaVariable) string {
	return "lambda " + strings.Join(v.GetNameParts(), ".")
}

func origin(planID *int64) *ast.Origin {
	if planID == nil {
		return nil
	}
	return &ast.Origin{ID: *planID}
}

// parseColumn splits a column's name at the dots outside backticks. Any other character stands for itself.
func parseColumn(text string) *ast.Name {
	name, rest := &ast.Name{}, text
	for {
		length, quoted := strings.IndexAny(rest+".", ".`"), strings.HasPrefix(rest, "`")
		part := rest[:length]
		if quoted {
			length = strings.Index(strings.ReplaceAll(rest[1:], "``", "__"), "`") + 2
			part = strings.ReplaceAll(rest[1:max(length-1, 1)], "``", "`")
		}
		name.Parts, rest = append(name.Parts, part), rest[length:]
		switch {
		case rest == "" && (quoted && length > 1 || part != "" || text == ""):
			return name
		case rest == "" || rest[0] != '.' || length == 0 || quoted && length == 1:
			panic(sqlerr.InvalidColumnName.New("%q is not a column's name. Put one that has dots in backticks, and double the backticks in it.", text))
		}
		rest = rest[1:]
	}
}

func star(s *pb.Expression_UnresolvedStar) ast.Expr {
	if s.GetUnparsedTarget() == "" {
		return &ast.Star{Origin: origin(s.PlanId)}
	}
	qualifier, ok := strings.CutSuffix(s.GetUnparsedTarget(), ".*")
	if !ok {
		panic(invalid("the target of a star must end in .*"))
	}
	return &ast.Star{Qualifier: parseColumn(qualifier).Parts}
}

// columnPattern takes what is in backticks for a pattern, and anything else for a name.
func columnPattern(r *pb.Expression_UnresolvedRegex) ast.Expr {
	qualifier, quoted, _ := strings.Cut(r.GetColName(), "`")
	pattern, closed := strings.CutSuffix(quoted, "`")
	switch table, dotted := strings.CutSuffix(qualifier, "."); {
	case closed && pattern != "" && qualifier == "":
		return &ast.Star{Pattern: pattern}
	case closed && pattern != "" && dotted:
		return &ast.Star{Pattern: pattern, Qualifier: []string{table}}
	default:
		return &ast.Name{Parts: parseColumn(r.GetColName()).Parts, Origin: origin(r.PlanId)}
	}
}

func (t *Translator) alias(a *pb.Expression_Alias) *ast.Alias {
	if len(a.GetName()) == 0 {
		panic(invalid("an alias has no name"))
	}
	return &ast.Alias{Value: withoutAlias(t.expression(a.GetExpr())), Names: a.GetName(), Metadata: a.Metadata}
}

func (t *Translator) updateField(u *pb.Expression_UpdateFields) ast.Expr {
	parts := each(parseColumn(u.GetFieldName()).Parts, func(part string) vector.Value { return part })
	target, path := t.expression(u.GetStructExpression()), constant(parts, types.Array(types.String, false))
	if u.GetValueExpression() == nil {
		return apply(function.DropField, target, path)
	}
	return apply(function.WithField, target, path, t.expression(u.GetValueExpression()))
}

func (t *Translator) call(f *pb.Expression_UnresolvedFunction) ast.Expr {
	args := t.expressions(f.GetArguments())
	switch name := f.GetFunctionName(); name {
	case "when":
		return caseWhen(args)
	case "distributed_sequence_id":
		inOrder := &ast.Window{OrderBy: []ast.SortKey{ascending(constant(true, types.Boolean))}}
		return apply("-", &ast.Call{Name: "row_number", Over: inOrder}, constant(int64(1), types.Long))
	case "distributed_id":
		return apply("monotonically_increasing_id")
	default:
		return &ast.Call{Name: name, Args: args, Distinct: f.GetIsDistinct()}
	}
}

func caseWhen(args []ast.Expr) ast.Expr {
	if len(args) < 2 {
		panic(invalid("when needs a condition and a value"))
	}
	branches := &ast.Case{}
	for ; len(args) >= 2; args = args[2:] {
		branches.When, branches.Then = append(branches.When, args[0]), append(branches.Then, args[1])
	}
	if len(args) == 1 {
		branches.Else = args[0]
	}
	return branches
}

func (t *Translator) cast(c *pb.Expression_Cast) ast.Expr {
	mode := c.GetEvalMode()
	if mode == pb.Expression_Cast_EVAL_MODE_LEGACY && t.settings.ANSI || mode == pb.Expression_Cast_EVAL_MODE_ANSI && !t.settings.ANSI {
		panic(unsupported("A cast with an ANSI mode other than the session's"))
	}
	value := t.expression(c.GetExpr())
	cast := &ast.Cast{Value: withoutAlias(value), Try: mode == pb.Expression_Cast_EVAL_MODE_TRY}
	if c.GetType() != nil {
		cast.Type = engineType(c.GetType())
	} else {
		cast.Type = must(parser.OptionsOf(t.settings).ParseType(c.GetTypeStr()))
	}
	if alias, ok := value.(*ast.Alias); ok { // the cast of a named column keeps the name
		return &ast.Alias{Value: cast, Names: alias.Names}
	}
	return cast
}

func (t *Translator) sortKey(order *pb.Expression_SortOrder) ast.SortKey {
	return ast.SortKey{
		Value:      withoutAlias(t.expression(order.GetChild())),
		Descending: order.GetDirection() != pb.Expression_SortOrder_SORT_DIRECTION_ASCENDING,
		NullsFirst: order.GetNullOrdering() == pb.Expression_SortOrder_SORT_NULLS_FIRST,
	}
}

func (t *Translator) window(w *pb.Expression_Window) ast.Expr {
	call, ok := withoutAlias(t.expression(w.GetWindowFunction())).(*ast.Call)
	if !ok || call.Over != nil {
		panic(sqlerr.NotAWindowFunction.New("Only a window function or an aggregate function takes over()."))
	}
	call.Over = &ast.Window{}
	if len(w.GetPartitionSpec()) > 0 {
		call.Over.PartitionBy = t.expressions(w.GetPartitionSpec())
	}
	if len(w.GetOrderSpec()) > 0 {
		call.Over.OrderBy = each(w.GetOrderSpec(), t.sortKey)
	}
	if frame := w.GetFrameSpec(); frame != nil {
		call.Over.Frame = &ast.Frame{
			Range: frame.GetFrameType() == pb.Expression_Window_WindowFrame_FRAME_TYPE_RANGE,
			Start: t.bound(frame.GetLower(), ast.UnboundedPreceding),
			End:   t.bound(frame.GetUpper(), ast.UnboundedFollowing),
		}
	}
	return call
}

func (t *Translator) bound(b *pb.Expression_Window_WindowFrame_FrameBoundary, unbounded ast.BoundKind) ast.Bound {
	switch {
	case b.GetUnbounded():
		return ast.Bound{Kind: unbounded}
	case b.GetCurrentRow():
		return ast.Bound{Kind: ast.CurrentRow}
	default:
		return ast.Bound{Kind: ast.Following, Offset: t.expression(b.GetValue())}
	}
}

// noteReferences makes DataFrames known to the subqueries that name them by plan id.
func (t *Translator) noteReferences(with *pb.WithRelations) {
	for _, reference := range with.GetReferences() {
		t.references[planID(reference)] = reference
	}
}

// referenced translates the DataFrame of a subquery, which cannot contain itself.
func (t *Translator) referenced(id int64) ast.Relation {
	reference := t.references[id]
	if reference == nil {
		panic(invalid("no DataFrame has the id %d of a subquery", id))
	}
	if t.subqueries++; t.subqueries > mostSubqueries {
		panic(sqlerr.TooComplex.New("A plan can have at most %d subqueries.", mostSubqueries))
	}
	delete(t.references, id)
	defer func() { t.references[id] = reference }()
	return t.detached(reference)
}

const mostSubqueries = 10_000

func (t *Translator) subquery(s *pb.SubqueryExpression) ast.Expr {
	query := t.referenced(s.GetPlanId())
	switch s.GetSubqueryType() {
	case pb.SubqueryExpression_SUBQUERY_TYPE_SCALAR:
		return &ast.Subquery{Kind: ast.ScalarSubquery, Query: query}
	case pb.SubqueryExpression_SUBQUERY_TYPE_EXISTS:
		return &ast.Subquery{Kind: ast.ExistsSubquery, Query: query}
	case pb.SubqueryExpression_SUBQUERY_TYPE_IN:
		values := t.expressions(s.GetInSubqueryValues())
		if len(values) == 1 {
			if call, ok := values[0].(*ast.Call); ok && call.Name == "struct" {
				values = call.Args
			}
		}
		return &ast.Subquery{Kind: ast.InSubquery, Query: query, Values: values}
	case pb.SubqueryExpression_SUBQUERY_TYPE_TABLE_ARG:
		options := s.GetTableArgOptions()
		return &ast.TableArgument{
			Query: query, PartitionBy: t.expressions(options.GetPartitionSpec()), OrderBy: each(options.GetOrderSpec(), t.sortKey), Single: options.GetWithSinglePartition(),
		}
	default:
		panic(invalid("a subquery has no known type"))
	}
}
