package translate

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/connect/deltapb"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/lake/delta"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// unpack reads an extension of Spark Connect. Delta's are the only ones.
func unpack[M proto.Message](extension *anypb.Any, message M) M {
	if !extension.MessageIs(message) {
		panic(unsupported("The extension " + string(extension.MessageName())))
	}
	if err := extension.UnmarshalTo(message); err != nil {
		panic(invalid("an extension cannot be read: %v", err))
	}
	return message
}

func deltaName(table *deltapb.DeltaTable) []string {
	if table.GetPath() == nil {
		return must(parser.ParseName(table.GetTableOrViewName()))
	}
	if len(table.GetPath().GetHadoopConf()) > 0 {
		panic(unsupported("Giving hadoopConf to forPath"))
	}
	return []string{delta.Format, table.GetPath().GetPath()}
}

func deltaTable(table *deltapb.DeltaTable) ast.Relation { return &ast.Table{Name: deltaName(table)} }

// deltaRelation translates a call of DeltaTable. One that changes the table runs now, and the client fetches its result at once.
func (t *Translator) deltaRelation(extension *anypb.Any) ast.Relation {
	r := unpack(extension, &deltapb.DeltaRelation{})
	result := func(statement ast.Statement) ast.Relation {
		return must(t.session.Execute(t.ctx, statement, session.Parameters{}))
	}
	change := func(target *pb.Relation, condition *pb.Expression, clause ast.Clause) ast.Relation {
		return result(&ast.ChangeRows{Rows: &ast.RowChange{Target: t.relation(target), Condition: t.written(condition), Matched: []ast.Clause{clause}}})
	}
	switch kind := r.GetRelationType().(type) {
	case *deltapb.DeltaRelation_Scan:
		return deltaTable(kind.Scan.GetTable())
	case *deltapb.DeltaRelation_DescribeHistory:
		return result(&ast.DescribeHistory{Table: deltaTable(kind.DescribeHistory.GetTable())})
	case *deltapb.DeltaRelation_DescribeDetail:
		return result(&ast.DescribeDetail{Table: deltaTable(kind.DescribeDetail.GetTable())})
	case *deltapb.DeltaRelation_IsDeltaTable:
		return answer("value", types.Boolean, must(delta.Exists(t.ctx, objstore.Stores{}.With(t.session.Conf.Settings().Outside), kind.IsDeltaTable.GetPath())))
	case *deltapb.DeltaRelation_DeleteFromTable:
		return change(kind.DeleteFromTable.GetTarget(), kind.DeleteFromTable.GetCondition(), ast.Clause{Action: ast.DeleteRow})
	case *deltapb.DeltaRelation_UpdateTable:
		update := kind.UpdateTable
		return change(update.GetTarget(), update.GetCondition(), ast.Clause{Action: ast.UpdateRow, Assignments: each(update.GetAssignments(), t.assignment)})
	case *deltapb.DeltaRelation_MergeIntoTable:
		merge := kind.MergeIntoTable
		return result(&ast.ChangeRows{Rows: checkedMerge(&ast.RowChange{
			Target: t.relation(merge.GetTarget()), Source: t.relation(merge.GetSource()), Condition: t.written(merge.GetCondition()),
			Matched: each(merge.GetMatchedActions(), t.clause), NotMatched: each(merge.GetNotMatchedActions(), t.clause),
			NotMatchedBySource: each(merge.GetNotMatchedBySourceActions(), t.clause), Evolve: merge.GetWithSchemaEvolution(),
		})})
	case *deltapb.DeltaRelation_OptimizeTable:
		optimize := &ast.Optimize{Table: deltaTable(kind.OptimizeTable.GetTable())}
		for _, column := range kind.OptimizeTable.GetZorderColumns() {
			optimize.ZOrder = append(optimize.ZOrder, must(parser.ParseName(column)))
		}
		if filters := kind.OptimizeTable.GetPartitionFilters(); len(filters) > 0 {
			optimize.Where = &ast.Written{SQL: strings.Join(filters, " AND "), Expr: apply("and", append(each(filters, t.parse), constant(true, types.Boolean))...)}
		}
		return result(optimize)
	case *deltapb.DeltaRelation_RestoreTable:
		to := &ast.TimeTravel{Table: deltaTable(kind.RestoreTable.GetTable()), Version: constant(kind.RestoreTable.GetVersion(), types.Long)}
		if timestamp := kind.RestoreTable.GetTimestamp(); timestamp != "" {
			to.Version, to.Timestamp = nil, stringConstant(timestamp)
		}
		return result(&ast.Restore{To: to})
	case *deltapb.DeltaRelation_ConvertToDelta:
		return t.convertToDelta(kind.ConvertToDelta)
	}
	panic(Refuse("Delta operation", r, "relation_type"))
}

func (t *Translator) parse(sql string) ast.Expr {
	return must(parser.OptionsOf(t.settings).ParseExpression(sql))
}

// written returns a condition, which may be missing, with what a table's history can say of it.
func (t *Translator) written(e *pb.Expression) *ast.Written {
	if e == nil {
		return nil
	}
	if text := e.GetExpressionString(); text != nil {
		return &ast.Written{SQL: text.GetExpression(), Expr: t.expression(e)}
	}
	return &ast.Written{SQL: "(a Column)", Expr: t.expression(e)}
}

// assigned is what both Delta and Spark send for an assignment.
func (t *Translator) assigned(column, value *pb.Expression) ast.Assignment {
	name, ok := t.expression(column).(*ast.Name)
	if !ok {
		panic(invalid("only a column or a field can be assigned"))
	}
	return ast.Assignment{Column: name, Value: t.expression(value)}
}

func (t *Translator) assignment(a *deltapb.Assignment) ast.Assignment {
	return t.assigned(a.GetField(), a.GetValue())
}

func (t *Translator) clause(action *deltapb.MergeIntoTable_Action) ast.Clause {
	clause := ast.Clause{Condition: t.written(action.GetCondition()), Star: action.GetUpdateStarAction() != nil || action.GetInsertStarAction() != nil}
	switch {
	case action.GetDeleteAction() != nil:
		clause.Action = ast.DeleteRow
	case action.GetUpdateAction() != nil || action.GetUpdateStarAction() != nil:
		clause.Action, clause.Assignments = ast.UpdateRow, each(action.GetUpdateAction().GetAssignments(), t.assignment)
	default:
		clause.Action, clause.Assignments = ast.InsertRow, each(action.GetInsertAction().GetAssignments(), t.assignment)
	}
	return clause
}

// checkedMerge holds a merge to what the grammar holds SQL's to.
func checkedMerge(merge *ast.RowChange) *ast.RowChange {
	if len(merge.Matched)+len(merge.NotMatched)+len(merge.NotMatchedBySource) == 0 || merge.Condition == nil {
		panic(sqlerr.MergeWithoutWhen.New("A merge needs a condition, and at least one clause."))
	}
	for class, clauses := range map[*sqlerr.Class][]ast.Clause{
		sqlerr.MergeMatchedOrder: merge.Matched, sqlerr.MergeNotMatchedOrder: merge.NotMatched, sqlerr.MergeBySourceOrder: merge.NotMatchedBySource,
	} {
		for i, clause := range clauses {
			if (clause.Action == ast.InsertRow) != (class == sqlerr.MergeNotMatchedOrder) || clause.Star && class == sqlerr.MergeBySourceOrder {
				panic(invalid("a merge has an action in a clause that cannot take it"))
			}
			if clause.Condition == nil && i < len(clauses)-1 {
				panic(class.New("Only the last clause of its kind may be without a condition."))
			}
		}
	}
	return merge
}

// MergeInto runs DataFrame.mergeInto.
func (t *Translator) MergeInto(merge *pb.MergeIntoTableCommand) (err error) {
	defer sqlerr.Recover(&err)
	clause := func(e *pb.Expression) ast.Clause {
		action := e.GetMergeAction()
		clause := ast.Clause{Condition: t.written(action.GetCondition()), Action: ast.DeleteRow, Star: strings.HasSuffix(action.GetActionType().String(), "STAR")}
		switch action.GetActionType() {
		case pb.MergeAction_ACTION_TYPE_INSERT, pb.MergeAction_ACTION_TYPE_INSERT_STAR:
			clause.Action = ast.InsertRow
		case pb.MergeAction_ACTION_TYPE_UPDATE, pb.MergeAction_ACTION_TYPE_UPDATE_STAR:
			clause.Action = ast.UpdateRow
		case pb.MergeAction_ACTION_TYPE_INVALID:
			panic(invalid("a clause of a merge has no action"))
		}
		clause.Assignments = each(action.GetAssignments(), func(a *pb.MergeAction_Assignment) ast.Assignment { return t.assigned(a.GetKey(), a.GetValue()) })
		return clause
	}
	t.execute(&ast.ChangeRows{Rows: checkedMerge(&ast.RowChange{
		Target: &ast.Table{Name: must(parser.ParseName(merge.GetTargetTableName()))}, Source: t.relation(merge.GetSourceTablePlan()),
		Condition: t.written(merge.GetMergeCondition()), Matched: each(merge.GetMatchActions(), clause), NotMatched: each(merge.GetNotMatchedActions(), clause),
		NotMatchedBySource: each(merge.GetNotMatchedBySourceActions(), clause), Evolve: merge.GetWithSchemaEvolution(),
	})})
	return nil
}

// convertToDelta returns the name by which the client opens the new table.
func (t *Translator) convertToDelta(convert *deltapb.ConvertToDelta) ast.Relation {
	statement, identifier := &ast.Convert{Name: must(parser.ParseName(convert.GetIdentifier()))}, convert.GetIdentifier()
	if text := convert.GetPartitionSchemaString(); text != "" {
		statement.Partitions = must(parser.OptionsOf(t.settings).ParseTypeText(text)).Fields
	} else if schema := convert.GetPartitionSchemaStruct(); schema != nil {
		statement.Partitions = engineType(schema).Fields
	}
	if t.execute(statement); len(statement.Name) == 2 && strings.EqualFold(statement.Name[0], "parquet") {
		identifier = "delta.`" + strings.ReplaceAll(statement.Name[1], "`", "``") + "`"
	}
	return answer("value", types.String, identifier)
}

// DeltaCommand runs a call of DeltaTable that has no result.
func (t *Translator) DeltaCommand(extension *anypb.Any) (err error) {
	defer sqlerr.Recover(&err)
	c := unpack(extension, &deltapb.DeltaCommand{})
	set := func(table *deltapb.DeltaTable, properties map[string]string) {
		t.execute(&ast.AlterTable{Name: deltaName(table), Change: &ast.ChangeProperties{Set: properties}})
	}
	switch kind := c.GetCommandType().(type) {
	case *deltapb.DeltaCommand_VacuumTable:
		t.execute(&ast.Vacuum{Table: deltaTable(kind.VacuumTable.GetTable()), Hours: kind.VacuumTable.RetentionHours})
	case *deltapb.DeltaCommand_UpgradeTableProtocol:
		to := kind.UpgradeTableProtocol
		set(to.GetTable(), map[string]string{
			"delta.minReaderVersion": strconv.Itoa(int(to.GetReaderVersion())), "delta.minWriterVersion": strconv.Itoa(int(to.GetWriterVersion())),
		})
	case *deltapb.DeltaCommand_AddFeatureSupport:
		set(kind.AddFeatureSupport.GetTable(), map[string]string{"delta.feature." + kind.AddFeatureSupport.GetFeatureName(): "supported"})
	case *deltapb.DeltaCommand_CreateDeltaTable:
		t.execute(t.createDeltaTable(kind.CreateDeltaTable))
	default:
		return Refuse("Delta command", c, "command_type")
	}
	return nil
}

func (t *Translator) createDeltaTable(create *deltapb.CreateDeltaTable) *ast.CreateTable {
	mode := create.GetMode()
	statement := &ast.CreateTable{
		Name: []string{delta.Format, create.GetLocation()}, Format: delta.Format, Comment: create.Comment, Properties: create.GetProperties(),
		PartitionBy: create.GetPartitioningColumns(), ClusterBy: create.GetClusteringColumns(),
		IfNotExists: mode == deltapb.CreateDeltaTable_MODE_CREATE_IF_NOT_EXISTS, MustExist: mode == deltapb.CreateDeltaTable_MODE_REPLACE,
		Replace: mode == deltapb.CreateDeltaTable_MODE_REPLACE || mode == deltapb.CreateDeltaTable_MODE_CREATE_OR_REPLACE,
	}
	if create.TableName != nil {
		statement.Name, statement.Location = must(parser.ParseName(create.GetTableName())), create.GetLocation()
	} else if create.GetLocation() == "" {
		panic(invalid("a new table needs a name or a location"))
	}
	for _, column := range create.GetColumns() {
		defined := ast.ColumnDefinition{Field: types.Field{Name: column.GetName(), Nullable: column.GetNullable()}}
		if unparsed := column.GetDataType().GetUnparsed(); unparsed != nil {
			defined.Type = must(parser.OptionsOf(t.settings).ParseTypeText(unparsed.GetDataTypeString()))
		} else {
			defined.Type = engineType(column.GetDataType())
		}
		if column.Comment != nil {
			defined.Field = defined.WithMeta(types.CommentKey, column.GetComment())
		}
		if column.GeneratedAlwaysAs != nil {
			defined.Generated = &ast.Written{SQL: column.GetGeneratedAlwaysAs(), Expr: t.parse(column.GetGeneratedAlwaysAs())}
		}
		if identity := column.GetIdentityInfo(); identity != nil {
			defined.Identity = &ast.Identity{Start: identity.GetStart(), Step: identity.GetStep(), ByDefault: identity.GetAllowExplicitInsert()}
		}
		statement.Columns = append(statement.Columns, defined)
	}
	return statement
}
