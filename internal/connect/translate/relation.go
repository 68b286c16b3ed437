package translate

import (
	"maps"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// noPlanID is the id of a relation that no column can name.
const noPlanID = -1

func planID(r *pb.Relation) int64 {
	if r.GetCommon() == nil {
		return noPlanID
	}
	return valueOr(r.GetCommon().PlanId, noPlanID)
}

func (t *Translator) relation(r *pb.Relation) ast.Relation {
	return &ast.DataFrame{ID: planID(r), Input: t.operation(r)}
}

// detached translates a relation that is no input of the operation around it.
func (t *Translator) detached(r *pb.Relation) ast.Relation {
	return &ast.DataFrame{ID: planID(r), Input: t.operation(r), Detached: true}
}

func (t *Translator) operation(r *pb.Relation) ast.Relation {
	switch kind := r.GetRelType().(type) {
	case *pb.Relation_Sql:
		return t.sql(r)
	case *pb.Relation_WithRelations:
		if kind.WithRelations.GetRoot().GetSql() != nil {
			return t.sql(r)
		}
		t.noteReferences(kind.WithRelations)
		return t.operation(kind.WithRelations.GetRoot())
	case *pb.Relation_Read:
		return t.read(r)
	case *pb.Relation_LocalRelation:
		return t.local(kind.LocalRelation)
	case *pb.Relation_CachedLocalRelation:
		return t.cachedLocal(kind.CachedLocalRelation)
	case *pb.Relation_ChunkedCachedLocalRelation:
		return t.chunkedLocal(kind.ChunkedCachedLocalRelation)
	case *pb.Relation_CachedRemoteRelation:
		return &ast.Source{Table: t.state.checkpoint(kind.CachedRemoteRelation.GetRelationId())}
	case *pb.Relation_Range:
		bounds := []int64{kind.Range.GetStart(), kind.Range.GetEnd(), kind.Range.GetStep()}
		if kind.Range.NumPartitions != nil {
			bounds = append(bounds, int64(kind.Range.GetNumPartitions()))
		}
		return &ast.TableFunction{Name: "range", Args: each(bounds, func(x int64) ast.Expr { return constant(x, types.Long) })}
	case *pb.Relation_UnresolvedTableValuedFunction:
		call := kind.UnresolvedTableValuedFunction
		return &ast.TableFunction{Name: call.GetFunctionName(), Args: t.expressions(call.GetArguments())}
	case *pb.Relation_Aggregate:
		return t.aggregate(kind.Aggregate)
	case *pb.Relation_Join:
		return t.join(kind.Join)
	case *pb.Relation_LateralJoin:
		return t.lateralJoin(kind.LateralJoin)
	case *pb.Relation_SetOp:
		return t.setOperation(kind.SetOp)
	case *pb.Relation_Extension:
		return t.deltaRelation(kind.Extension)
	case *pb.Relation_Catalog:
		return t.catalog(kind.Catalog)
	}
	for _, family := range []func(*pb.Relation) ast.Relation{t.onRows, t.onColumns, t.onMissing, t.statistic, t.inPython, t.action} {
		if relation := family(r); relation != nil {
			return relation
		}
	}
	panic(Refuse("DataFrame operation", r, "rel_type"))
}

// onRows translates the operations that pick, order or move rows, and returns nil for others.
func (t *Translator) onRows(r *pb.Relation) ast.Relation {
	switch kind := r.GetRelType().(type) {
	case *pb.Relation_Filter:
		return &ast.Filter{Input: t.relation(kind.Filter.GetInput()), Condition: t.expression(kind.Filter.GetCondition())}
	case *pb.Relation_Sort:
		return t.sort(kind.Sort)
	case *pb.Relation_Limit:
		return &ast.Limit{Input: t.relation(kind.Limit.GetInput()), Count: constant(kind.Limit.GetLimit(), types.Int)}
	case *pb.Relation_Offset:
		return &ast.Offset{Input: t.relation(kind.Offset.GetInput()), Count: constant(kind.Offset.GetOffset(), types.Int)}
	case *pb.Relation_Deduplicate:
		return t.deduplicate(kind.Deduplicate)
	case *pb.Relation_Sample:
		return t.sample(kind.Sample)
	case *pb.Relation_SampleBy:
		return t.sampleBy(kind.SampleBy)
	case *pb.Relation_Hint:
		return &ast.Hint{Input: t.relation(kind.Hint.GetInput()), Name: kind.Hint.GetName(), Args: t.expressions(kind.Hint.GetParameters())}
	case *pb.Relation_Repartition:
		return &ast.Repartition{
			Input: t.relation(kind.Repartition.GetInput()), Count: new(int(kind.Repartition.GetNumPartitions())), Coalesce: !kind.Repartition.GetShuffle(),
		}
	case *pb.Relation_RepartitionByExpression:
		return t.repartition(kind.RepartitionByExpression)
	case *pb.Relation_CollectMetrics:
		m := kind.CollectMetrics
		return &ast.Observe{Input: t.relation(m.GetInput()), Metrics: t.expressions(m.GetMetrics()), Observer: source.Observer{Name: m.GetName(), ID: planID(r)}}
	case *pb.Relation_WithWatermark: // it means nothing to a batch
		return t.relation(kind.WithWatermark.GetInput())
	default:
		return nil
	}
}

// onColumns translates the operations that choose and name columns, and returns nil for others.
func (t *Translator) onColumns(r *pb.Relation) ast.Relation {
	switch kind := r.GetRelType().(type) {
	case *pb.Relation_Project:
		project := &ast.Project{Input: &ast.OneRow{}, Items: t.expressions(kind.Project.GetExpressions())}
		if kind.Project.GetInput() != nil {
			project.Input = t.relation(kind.Project.GetInput())
		}
		return project
	case *pb.Relation_SubqueryAlias:
		return &ast.Aliased{Input: t.relation(kind.SubqueryAlias.GetInput()), Name: kind.SubqueryAlias.GetAlias()}
	case *pb.Relation_ToDf:
		return &ast.Aliased{Input: t.relation(kind.ToDf.GetInput()), Columns: append([]string{}, kind.ToDf.GetColumnNames()...)}
	case *pb.Relation_WithColumns:
		return &ast.WithColumns{Input: t.relation(kind.WithColumns.GetInput()), Columns: each(kind.WithColumns.GetAliases(), func(a *pb.Expression_Alias) *ast.Alias {
			if len(a.GetName()) != 1 {
				panic(invalid("withColumn needs a name of one part"))
			}
			return t.alias(a)
		})}
	case *pb.Relation_WithColumnsRenamed:
		return t.rename(kind.WithColumnsRenamed)
	case *pb.Relation_Drop:
		drop := &ast.DropColumns{Input: t.relation(kind.Drop.GetInput()), Names: kind.Drop.GetColumnNames()}
		for _, dropped := range t.expressions(kind.Drop.GetColumns()) {
			if name, ok := dropped.(*ast.Name); ok {
				drop.Columns = append(drop.Columns, name)
			}
		}
		return drop
	case *pb.Relation_ToSchema:
		return &ast.ToSchema{Input: t.relation(kind.ToSchema.GetInput()), Schema: structFields(kind.ToSchema.GetSchema())}
	case *pb.Relation_Unpivot:
		u := kind.Unpivot
		melt := &ast.Melt{Input: t.relation(u.GetInput()), Kept: t.expressions(u.GetIds()), LabelName: u.GetVariableColumnName(), ValueName: u.GetValueColumnName()}
		if u.GetValues() != nil {
			melt.Values = t.expressions(u.GetValues().GetValues())
		}
		return melt
	default:
		return nil
	}
}

// onMissing translates the functions of df.na, and returns nil for others.
func (t *Translator) onMissing(r *pb.Relation) ast.Relation {
	switch kind := r.GetRelType().(type) {
	case *pb.Relation_FillNa:
		fill := &ast.FillMissing{Input: t.relation(kind.FillNa.GetInput()), Columns: columnNames(kind.FillNa.GetCols()), Values: each(kind.FillNa.GetValues(), plainLiteral)}
		if len(fill.Values) != 1 && (len(fill.Values) == 0 || len(fill.Values) != len(fill.Columns)) {
			panic(invalid("fillna needs one value, or one for each column"))
		}
		return fill
	case *pb.Relation_DropNa:
		return &ast.DropMissing{Input: t.relation(kind.DropNa.GetInput()), Columns: columnNames(kind.DropNa.GetCols()), AtLeast: kind.DropNa.MinNonNulls}
	case *pb.Relation_Replace:
		replace := &ast.ReplaceValues{Input: t.relation(kind.Replace.GetInput()), Columns: columnNames(kind.Replace.GetCols())}
		for _, pair := range kind.Replace.GetReplacements() {
			replace.Old, replace.New = append(replace.Old, plainLiteral(pair.GetOldValue())), append(replace.New, plainLiteral(pair.GetNewValue()))
		}
		return replace
	default:
		return nil
	}
}

// columnNames parses a list of columns, of which none stands for all.
func columnNames(names []string) []*ast.Name {
	if len(names) == 0 || slices.Equal(names, []string{"*"}) {
		return nil
	}
	return each(names, parseColumn)
}

func (t *Translator) rename(with *pb.WithColumnsRenamed) ast.Relation {
	rename := &ast.RenameColumns{Input: t.relation(with.GetInput())}
	for _, pair := range with.GetRenames() {
		rename.Pairs = append(rename.Pairs, [2]string{pair.GetColName(), pair.GetNewColName()})
	}
	older := with.GetRenameColumnsMap() //nolint:staticcheck // clients before 4.0 send it
	for _, from := range slices.Sorted(maps.Keys(older)) {
		rename.Pairs = append(rename.Pairs, [2]string{from, older[from]})
	}
	return rename
}

func (t *Translator) deduplicate(d *pb.Deduplicate) ast.Relation {
	switch {
	case d.GetWithinWatermark():
		panic(unsupported("Streaming, and so dropDuplicatesWithinWatermark,"))
	case d.GetAllColumnsAsKeys():
		return &ast.Distinct{Input: t.relation(d.GetInput())}
	case len(d.GetColumnNames()) == 0:
		panic(invalid("dropDuplicates needs at least one column"))
	default:
		return &ast.Deduplicate{Input: t.relation(d.GetInput()), Names: d.GetColumnNames()}
	}
}

func (t *Translator) sort(s *pb.Sort) ast.Relation {
	if len(s.GetOrder()) == 0 {
		panic(invalid("a sort has no key"))
	}
	ordinals := slices.ContainsFunc(s.GetOrder(), func(order *pb.Expression_SortOrder) bool { return order.GetChild().GetLiteral() != nil })
	return &ast.Sort{Input: t.relation(s.GetInput()), Keys: each(s.GetOrder(), t.sortKey), Ordinals: ordinals, WithinPartitions: !s.GetIsGlobal()}
}

func (t *Translator) aggregate(a *pb.Aggregate) ast.Relation {
	input, keys, calls := t.relation(a.GetInput()), t.expressions(a.GetGroupingExpressions()), t.expressions(a.GetAggregateExpressions())
	aggregate := &ast.Aggregate{Input: input, Items: slices.Concat(keys, calls)}
	groups := each(keys, func(key ast.Expr) ast.Group { return ast.Group{Keys: []ast.Expr{withoutAlias(key)}} })
	switch a.GetGroupType() {
	case pb.Aggregate_GROUP_TYPE_GROUPBY:
		aggregate.Groups = groups
		groupByPlace(aggregate)
	case pb.Aggregate_GROUP_TYPE_ROLLUP:
		aggregate.Groups = []ast.Group{{Kind: ast.Rollup, Parts: groups}}
	case pb.Aggregate_GROUP_TYPE_CUBE:
		aggregate.Groups = []ast.Group{{Kind: ast.Cube, Parts: groups}}
	case pb.Aggregate_GROUP_TYPE_GROUPING_SETS:
		sets := each(a.GetGroupingSets(), func(set *pb.Aggregate_GroupingSets) ast.Group {
			return ast.Group{Keys: t.expressions(set.GetGroupingSet())}
		})
		aggregate.Groups = []ast.Group{{Kind: ast.GroupingSets, Keys: each(keys, withoutAlias), Parts: sets}}
	case pb.Aggregate_GROUP_TYPE_PIVOT:
		return t.pivot(a.GetPivot(), input, keys, calls)
	default:
		panic(invalid("a grouping has no known type"))
	}
	return aggregate
}

// groupByPlace makes computed keys refer to their items, so that each is
// evaluated once: a random one would otherwise differ from itself.
func groupByPlace(aggregate *ast.Aggregate) {
	aggregate.Ordinals = true
	for i, group := range aggregate.Groups {
		if call, ok := group.Keys[0].(*ast.Call); !ok || call.Name != "window" && call.Name != "session_window" {
			group.Keys[0] = constant(int32(i+1), types.Int)
		}
	}
}

// mostPivotValues is Spark's default limit on the values that a pivot finds for itself.
const mostPivotValues = 10_000

func (t *Translator) pivot(p *pb.Aggregate_Pivot, input ast.Relation, keys, calls []ast.Expr) ast.Relation {
	subject, values := withoutAlias(t.expression(p.GetCol())), each(p.GetValues(), literal)
	if len(values) == 0 {
		values = t.distinctValues(input, subject)
	}
	return &ast.GroupedPivot{Pivot: ast.Pivot{Input: input, Aggregates: calls, For: []ast.Expr{subject}, Values: values}, Keys: keys}
}

// distinctValues runs a query for the values of an expression, in order.
func (t *Translator) distinctValues(input ast.Relation, e ast.Expr) []ast.Expr {
	distinct := &ast.Distinct{Input: &ast.Project{Input: input, Items: []ast.Expr{named(e, "value")}}}
	query := t.analyze(&ast.Sort{Input: distinct, Keys: []ast.SortKey{ascending(column("value"))}})
	rows := must(query.Limit(mostPivotValues + 1).Collect(t.ctx))
	if len(rows) > mostPivotValues {
		panic(sqlerr.TooManyPivotValues.New("The column to pivot on has more than %d values. List the ones that you want.", mostPivotValues))
	}
	return each(rows, func(row []any) ast.Expr { return constant(row[0], query.Schema()[0].Type) })
}

var joinTypes = map[pb.Join_JoinType]ast.JoinType{
	pb.Join_JOIN_TYPE_INNER: ast.Inner, pb.Join_JOIN_TYPE_CROSS: ast.Inner, pb.Join_JOIN_TYPE_FULL_OUTER: ast.FullOuter,
	pb.Join_JOIN_TYPE_LEFT_OUTER: ast.LeftOuter, pb.Join_JOIN_TYPE_RIGHT_OUTER: ast.RightOuter,
	pb.Join_JOIN_TYPE_LEFT_SEMI: ast.LeftSemi, pb.Join_JOIN_TYPE_LEFT_ANTI: ast.LeftAnti,
}

func (t *Translator) join(j *pb.Join) ast.Relation {
	joinType, known := joinTypes[j.GetJoinType()]
	if !known || j.GetJoinCondition() != nil && len(j.GetUsingColumns()) > 0 {
		panic(invalid("a join needs a known type, and a condition or columns but not both"))
	}
	if j.GetJoinDataType() != nil {
		panic(unsupported("joinWith"))
	}
	return &ast.Join{
		Left: t.relation(j.GetLeft()), Right: t.relation(j.GetRight()), Type: joinType,
		Using: j.GetUsingColumns(), Condition: t.optional(j.GetJoinCondition()),
	}
}

func (t *Translator) lateralJoin(j *pb.LateralJoin) ast.Relation {
	joinType, known := joinTypes[j.GetJoinType()]
	if !known || joinType != ast.Inner && joinType != ast.LeftOuter {
		panic(invalid("a lateral join is inner, cross or left"))
	}
	return &ast.Join{
		Left: t.relation(j.GetLeft()), Right: bareTableFunction(t.relation(j.GetRight())), Type: joinType,
		Condition: t.optional(j.GetJoinCondition()), Lateral: true,
	}
}

// bareTableFunction writes a table function as SQL does, in which form a lateral one needs no join.
func bareTableFunction(relation ast.Relation) ast.Relation {
	switch operation := relation.(*ast.DataFrame).Input.(type) {
	case *ast.TableFunction:
		return operation
	case *ast.Aliased:
		if call, ok := bareTableFunction(operation.Input).(*ast.TableFunction); ok {
			return &ast.Aliased{Input: call, Name: operation.Name, Columns: operation.Columns}
		}
	}
	return relation
}

func (t *Translator) setOperation(o *pb.SetOperation) ast.Relation {
	operator, known := map[pb.SetOperation_SetOpType]ast.SetOperator{
		pb.SetOperation_SET_OP_TYPE_UNION:     ast.Union,
		pb.SetOperation_SET_OP_TYPE_INTERSECT: ast.Intersect,
		pb.SetOperation_SET_OP_TYPE_EXCEPT:    ast.Except,
	}[o.GetSetOpType()]
	if !known || o.GetByName() && (operator != ast.Union || !o.GetIsAll()) {
		panic(invalid("a set operation has no known type"))
	}
	left, right := t.relation(o.GetLeftInput()), t.relation(o.GetRightInput())
	if o.GetByName() {
		return &ast.UnionByName{Left: left, Right: right, AllowMissing: o.GetAllowMissingColumns()}
	}
	return &ast.SetOperation{Operator: operator, All: o.GetIsAll(), Inputs: []ast.Relation{left, right}}
}

// repartition is by ranges if the keys have an order, and otherwise by their hash.
func (t *Translator) repartition(r *pb.RepartitionByExpression) ast.Relation {
	result := &ast.Repartition{Input: t.relation(r.GetInput())}
	if r.NumPartitions != nil {
		result.Count = new(int(r.GetNumPartitions()))
	}
	for _, key := range r.GetPartitionExprs() {
		if order := key.GetSortOrder(); order != nil {
			result.Order = append(result.Order, t.sortKey(order))
		} else {
			result.Keys = append(result.Keys, t.expression(key))
		}
	}
	if len(result.Order) > 0 && len(result.Keys) > 0 {
		panic(invalid("repartition takes columns, and repartitionByRange their orders"))
	}
	return result
}
