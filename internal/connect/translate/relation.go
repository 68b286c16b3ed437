package translate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

func (t *Translator) relation(r *pb.Relation) *frame {
	f := t.unidentified(r)
	if common := r.GetCommon(); common != nil {
		f.id = common.PlanId
	}
	return f
}

func (t *Translator) unidentified(r *pb.Relation) *frame {
	switch kind := r.GetRelType().(type) {
	case *pb.Relation_Sql, *pb.Relation_WithRelations:
		return t.sql(r)
	case *pb.Relation_Read:
		return t.read(r)
	case *pb.Relation_LocalRelation:
		return &frame{relation: local(kind.LocalRelation)}
	case *pb.Relation_Range:
		bounds := []int64{kind.Range.GetStart(), kind.Range.GetEnd(), kind.Range.GetStep()}
		return &frame{relation: &ast.TableFunction{Name: "range", Args: each(bounds, func(x int64) ast.Expr { return constant(x, types.Long) })}}
	case *pb.Relation_Project:
		return t.project(kind.Project)
	case *pb.Relation_Filter:
		input := t.relation(kind.Filter.GetInput())
		return input.over(&ast.Filter{Input: input.relation, Condition: scope{t, input}.operand(kind.Filter.GetCondition())})
	case *pb.Relation_Aggregate:
		return t.aggregate(kind.Aggregate)
	case *pb.Relation_Join:
		return t.join(kind.Join)
	case *pb.Relation_SetOp:
		return t.setOperation(kind.SetOp)
	case *pb.Relation_Sort:
		return t.sort(kind.Sort)
	case *pb.Relation_Limit:
		input := t.relation(kind.Limit.GetInput())
		return input.over(&ast.Limit{Input: input.relation, Count: constant(kind.Limit.GetLimit(), types.Int)})
	case *pb.Relation_Offset:
		input := t.relation(kind.Offset.GetInput())
		return input.over(&ast.Offset{Input: input.relation, Count: constant(kind.Offset.GetOffset(), types.Int)})
	case *pb.Relation_Deduplicate:
		return t.deduplicate(kind.Deduplicate)
	case *pb.Relation_SubqueryAlias:
		input := t.relation(kind.SubqueryAlias.GetInput())
		f := input.over(&ast.Aliased{Input: input.relation, Name: kind.SubqueryAlias.GetAlias()})
		f.qualifier = kind.SubqueryAlias.GetAlias()
		return f
	case *pb.Relation_ToDf:
		return t.toDF(kind.ToDf)
	case *pb.Relation_WithColumns:
		return t.withColumns(kind.WithColumns)
	case *pb.Relation_WithColumnsRenamed:
		return t.withColumnsRenamed(kind.WithColumnsRenamed)
	case *pb.Relation_Drop:
		return t.drop(kind.Drop)
	case *pb.Relation_Hint:
		input := t.relation(kind.Hint.GetInput())
		return input.over(&ast.Hint{Input: input.relation, Name: kind.Hint.GetName(), Args: scope{t, input}.expressions(kind.Hint.GetParameters())})
	case *pb.Relation_Repartition:
		input := t.relation(kind.Repartition.GetInput())
		return input.over(&ast.Repartition{Input: input.relation})
	case *pb.Relation_RepartitionByExpression:
		input := t.relation(kind.RepartitionByExpression.GetInput())
		keys := each(kind.RepartitionByExpression.GetPartitionExprs(), scope{t, input}.operand)
		return input.over(&ast.Repartition{Input: input.relation, Keys: keys})
	case *pb.Relation_ShowString:
		return t.show(kind.ShowString)
	case *pb.Relation_Catalog:
		return t.catalog(kind.Catalog)
	default:
		panic(Refuse("DataFrame operation", r, "rel_type"))
	}
}

func (t *Translator) project(p *pb.Project) *frame {
	input := &frame{relation: &ast.OneRow{}}
	if p.GetInput() != nil {
		input = t.relation(p.GetInput())
	}
	items := scope{t, input}.expressions(p.GetExpressions())
	return t.selection(&ast.Project{Input: input.relation, Items: items}, input, items)
}

func (t *Translator) aggregate(a *pb.Aggregate) *frame {
	input := t.relation(a.GetInput())
	s := scope{t, input}
	keys := s.expressions(a.GetGroupingExpressions())
	aggregate := &ast.Aggregate{Input: input.relation, Items: slices.Concat(keys, s.expressions(a.GetAggregateExpressions()))}
	groups := each(keys, func(key ast.Expr) ast.Group { return ast.Group{Keys: []ast.Expr{key}} })
	switch a.GetGroupType() {
	case pb.Aggregate_GROUP_TYPE_GROUPBY:
		aggregate.Groups = groups
	case pb.Aggregate_GROUP_TYPE_ROLLUP:
		aggregate.Groups = []ast.Group{{Kind: ast.Rollup, Parts: groups}}
	case pb.Aggregate_GROUP_TYPE_CUBE:
		aggregate.Groups = []ast.Group{{Kind: ast.Cube, Parts: groups}}
	default:
		panic(unsupported("Grouping a DataFrame with " + a.GetGroupType().String()))
	}
	return t.selection(aggregate, input, aggregate.Items)
}

var joinTypes = map[pb.Join_JoinType]ast.JoinType{
	pb.Join_JOIN_TYPE_INNER: ast.Inner, pb.Join_JOIN_TYPE_CROSS: ast.Inner, pb.Join_JOIN_TYPE_FULL_OUTER: ast.FullOuter,
	pb.Join_JOIN_TYPE_LEFT_OUTER: ast.LeftOuter, pb.Join_JOIN_TYPE_RIGHT_OUTER: ast.RightOuter,
	pb.Join_JOIN_TYPE_LEFT_SEMI: ast.LeftSemi, pb.Join_JOIN_TYPE_LEFT_ANTI: ast.LeftAnti,
}

func (t *Translator) join(j *pb.Join) *frame {
	joinType, known := joinTypes[j.GetJoinType()]
	if !known || j.GetJoinCondition() != nil && len(j.GetUsingColumns()) > 0 {
		panic(invalid("a join needs a known type, and a condition or columns but not both"))
	}
	if j.GetJoinDataType() != nil {
		panic(unsupported("joinWith"))
	}
	left, right := t.relation(j.GetLeft()), t.relation(j.GetRight())
	join := &ast.Join{Left: left.relation, Right: right.relation, Type: joinType, Using: j.GetUsingColumns()}
	f := &frame{relation: join, inputs: []*frame{left, right}}
	if j.GetJoinCondition() != nil {
		join.Condition = scope{t, f}.operand(j.GetJoinCondition())
	}
	if joinType == ast.LeftSemi || joinType == ast.LeftAnti {
		return left.over(join)
	}
	return f
}

func (t *Translator) setOperation(o *pb.SetOperation) *frame {
	operator, known := map[pb.SetOperation_SetOpType]ast.SetOperator{
		pb.SetOperation_SET_OP_TYPE_UNION:     ast.Union,
		pb.SetOperation_SET_OP_TYPE_INTERSECT: ast.Intersect,
		pb.SetOperation_SET_OP_TYPE_EXCEPT:    ast.Except,
	}[o.GetSetOpType()]
	if !known {
		panic(invalid("a set operation has no known type"))
	}
	left, right := t.relation(o.GetLeftInput()), t.relation(o.GetRightInput())
	inputs := []ast.Relation{left.relation, right.relation}
	if o.GetByName() {
		inputs = t.alignByName(left, right, o.GetAllowMissingColumns())
	}
	f := &frame{relation: &ast.SetOperation{Operator: operator, All: o.GetIsAll(), Inputs: inputs}, inputs: []*frame{left}}
	f.sameColumns = !o.GetAllowMissingColumns()
	return f
}

// sort orders all rows even for sortWithinPartitions: they form one partition.
func (t *Translator) sort(s *pb.Sort) *frame {
	input := t.relation(s.GetInput())
	if len(s.GetOrder()) == 0 {
		panic(invalid("a sort has no key"))
	}
	ordinals := slices.ContainsFunc(s.GetOrder(), func(order *pb.Expression_SortOrder) bool { return order.GetChild().GetLiteral() != nil })
	return input.over(&ast.Sort{Input: input.relation, Keys: each(s.GetOrder(), scope{t, input}.sortKey), Ordinals: ordinals})
}
