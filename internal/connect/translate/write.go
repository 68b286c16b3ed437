package translate

import (
	"cmp"
	"maps"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var saveModes = map[pb.WriteOperation_SaveMode]string{
	pb.WriteOperation_SAVE_MODE_APPEND: "append", pb.WriteOperation_SAVE_MODE_OVERWRITE: "overwrite",
	pb.WriteOperation_SAVE_MODE_IGNORE: "ignore",
}

// Write runs DataFrameWriter's save, saveAsTable or insertInto.
func (t *Translator) Write(write *pb.WriteOperation) (err error) {
	defer sqlerr.Recover(&err)
	if write.GetWithSchemaEvolution() {
		return unsupported("Writing with schema evolution")
	}
	save := &ast.Save{
		Query: t.detached(write.GetInput()), Format: write.GetSource(), Mode: cmp.Or(saveModes[write.GetMode()], "errorifexists"),
		PartitionBy: write.GetPartitioningColumns(), ClusterBy: write.GetClusteringColumns(),
	}
	if save.Path, save.Options = SplitPath(write.GetOptions()); save.Path != "" && write.GetPath() != "" {
		return invalid("a write has a path both as an argument and as the option \"path\"")
	}
	save.Path += write.GetPath()
	if buckets := write.GetBucketBy(); buckets != nil {
		save.Buckets = &ast.Buckets{Count: int(buckets.GetNumBuckets()), Columns: buckets.GetBucketColumnNames(), SortBy: write.GetSortColumnNames()}
	} else if len(write.GetSortColumnNames()) > 0 {
		return sqlerr.SortWithoutBuckets.New("sortBy needs bucketBy.")
	}
	var statement ast.Statement = save
	if table := write.GetTable(); table != nil {
		save.Table = must(parser.ParseName(table.GetTableName()))
		if table.GetSaveMethod() == pb.WriteOperation_SaveTable_TABLE_SAVE_METHOD_INSERT_INTO {
			if save.PartitionBy != nil || save.Buckets != nil {
				return sqlerr.InsertIntoWithPartitioning.New("insertInto uses the table's own layout, so leave out partitionBy and bucketBy.")
			}
			statement = &ast.Insert{Name: save.Table, Query: save.Query, Options: save.Options, Overwrite: save.Mode == "overwrite"}
		}
	}
	t.execute(statement)
	return nil
}

// WriteTo runs a call of DataFrameWriterV2.
func (t *Translator) WriteTo(write *pb.WriteOperationV2) (err error) {
	defer sqlerr.Recover(&err)
	name, query := must(parser.ParseName(write.GetTableName())), t.detached(write.GetInput())
	insert := &ast.Insert{Name: name, Query: query, Options: write.GetOptions(), ByName: true, Frame: true}
	var statement ast.Statement = insert
	switch mode := write.GetMode(); mode {
	case pb.WriteOperationV2_MODE_APPEND:
	case pb.WriteOperationV2_MODE_OVERWRITE:
		insert.Overwrite, insert.ReplaceWhere = true, &ast.Written{Expr: t.expression(write.GetOverwriteCondition())}
	case pb.WriteOperationV2_MODE_OVERWRITE_PARTITIONS:
		insert.Overwrite, insert.Options = true, map[string]string{"partitionOverwriteMode": "dynamic"}
		maps.Copy(insert.Options, write.GetOptions())
	case pb.WriteOperationV2_MODE_CREATE, pb.WriteOperationV2_MODE_REPLACE, pb.WriteOperationV2_MODE_CREATE_OR_REPLACE:
		create := &ast.CreateTable{
			Name: name, Query: query, Format: write.GetProvider(), Properties: write.GetTableProperties(), ClusterBy: write.GetClusteringColumns(),
			Replace: mode != pb.WriteOperationV2_MODE_CREATE, MustExist: mode == pb.WriteOperationV2_MODE_REPLACE,
		}
		create.Location, create.Options = SplitPath(write.GetOptions())
		var terms []ast.Transform
		for _, column := range write.GetPartitioningColumns() {
			terms = append(terms, transformOf(column))
		}
		create.Partition(terms)
		statement = create
	default:
		return invalid("writeTo has no mode")
	}
	t.execute(statement)
	return nil
}

func (t *Translator) execute(statement ast.Statement) {
	must(t.session.Execute(t.ctx, statement, session.Parameters{}))
}

// transformOf takes a column, or a function of one and perhaps of a number.
func transformOf(column *pb.Expression) ast.Transform {
	call := column.GetUnresolvedFunction()
	term, args := ast.Transform{Function: call.GetFunctionName()}, call.GetArguments()
	if call == nil {
		args = []*pb.Expression{column}
	}
	if len(args) == 2 && args[0].GetLiteral() != nil {
		term.Number, args = int(args[0].GetLiteral().GetInteger()), args[1:]
	}
	if len(args) != 1 || args[0].GetUnresolvedAttribute() == nil {
		panic(sqlerr.PartitionTransform.New("A table can be partitioned by a column, or by years, months, days, hours or bucket of one."))
	}
	term.Column = must(parser.ParseName(args[0].GetUnresolvedAttribute().GetUnparsedIdentifier()))
	return term
}
