package translate

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// catalog answers a call of spark.catalog. The client reads the columns by their places.
func (t *Translator) catalog(c *pb.Catalog) ast.Relation {
	flag := func(value bool) ast.Relation { return answer("value", types.Boolean, value) }
	switch call := c.GetCatType().(type) {
	case *pb.Catalog_CurrentCatalog:
		return answer("value", types.String, catalog.Name)
	case *pb.Catalog_CurrentDatabase:
		return answer("value", types.String, t.listed(&ast.Show{Kind: ast.ShowCurrentDatabase})[0][1])
	case *pb.Catalog_ListCatalogs:
		names := t.listed(&ast.Show{Kind: ast.ShowCatalogs, Pattern: call.ListCatalogs.Pattern})
		return results("name STRING, description STRING", each(names, func(row row) row { return append(row, nil) })...)
	case *pb.Catalog_ListDatabases:
		return t.databases(each(t.listed(&ast.Show{Kind: ast.ShowDatabases, Pattern: call.ListDatabases.Pattern}), func(row row) []string { return []string{row[0].(string)} })...)
	case *pb.Catalog_GetDatabase:
		return t.databases(objectName(call.GetDatabase.GetDbName(), nil))
	case *pb.Catalog_DatabaseExists:
		return flag(t.succeeds(&ast.DescribeDatabase{Name: objectName(call.DatabaseExists.GetDbName(), nil)}, sqlerr.DatabaseNotFound))
	case *pb.Catalog_ListTables:
		return tables(must(t.session.Tables(t.ctx, databaseName(call.ListTables.DbName), call.ListTables.Pattern))...)
	case *pb.Catalog_GetTable:
		return tables(must(t.session.Table(t.ctx, objectName(call.GetTable.GetTableName(), call.GetTable.DbName))))
	case *pb.Catalog_TableExists:
		return flag(must(t.session.HasTable(t.ctx, objectName(call.TableExists.GetTableName(), call.TableExists.DbName))))
	case *pb.Catalog_ListColumns:
		return columnsOf(must(t.session.Table(t.ctx, objectName(call.ListColumns.GetTableName(), call.ListColumns.DbName))))
	case *pb.Catalog_ListFunctions:
		names := t.listed(&ast.Show{Kind: ast.ShowFunctions, In: databaseName(call.ListFunctions.DbName), Pattern: call.ListFunctions.Pattern})
		return t.functions(each(names, func(row row) []string { return strings.SplitN(row[0].(string), ".", 3) })...)
	case *pb.Catalog_GetFunction:
		return t.functions(objectName(call.GetFunction.GetFunctionName(), call.GetFunction.DbName))
	case *pb.Catalog_FunctionExists:
		return flag(must(t.session.Function(t.ctx, objectName(call.FunctionExists.GetFunctionName(), call.FunctionExists.DbName))) != nil)
	case *pb.Catalog_CreateTable:
		return t.createTable(call.CreateTable)
	case *pb.Catalog_CreateExternalTable:
		given := call.CreateExternalTable
		return t.createTable(&pb.CreateTable{TableName: given.GetTableName(), Path: given.Path, Source: given.Source, Schema: given.GetSchema(), Options: given.GetOptions()})
	case *pb.Catalog_DropTempView:
		return flag(must(t.session.DropView(t.ctx, call.DropTempView.GetViewName(), ast.Temporary)))
	case *pb.Catalog_DropGlobalTempView:
		return flag(must(t.session.DropView(t.ctx, call.DropGlobalTempView.GetViewName(), ast.GlobalTemporary)))
	case *pb.Catalog_IsCached:
		_, cached, err := t.session.IsCached(t.analyze(&ast.Table{Name: objectName(call.IsCached.GetTableName(), nil)}))
		return flag(must(cached, err))
	case *pb.Catalog_CacheTable:
		query := t.analyze(&ast.Table{Name: objectName(call.CacheTable.GetTableName(), nil)})
		return must(&ast.Local{}, t.session.Cache(t.ctx, query, StorageLevel(call.CacheTable.GetStorageLevel()), false))
	case *pb.Catalog_ListPartitions:
		return results("partition STRING", t.listed(&ast.ShowPartitions{Name: objectName(call.ListPartitions.GetTableName(), nil)})...)
	case *pb.Catalog_ListViews:
		all := must(t.session.Tables(t.ctx, databaseName(call.ListViews.DbName), call.ListViews.Pattern))
		return tables(slices.DeleteFunc(all, func(table session.TableInfo) bool { return table.View == nil })...)
	case *pb.Catalog_GetTableProperties:
		return results("key STRING, value STRING", t.listed(&ast.ShowProperties{Name: objectName(call.GetTableProperties.GetTableName(), nil)})...)
	case *pb.Catalog_GetCreateTableString:
		given := call.GetCreateTableString
		return results("value STRING", t.listed(&ast.ShowCreateTable{Name: objectName(given.GetTableName(), nil), AsSerde: given.GetAsSerde()})...)
	}
	t.execute(catalogCommand(c))
	return &ast.Local{}
}

// catalogCommand returns the statement that a call without a result stands for.
func catalogCommand(c *pb.Catalog) ast.Statement {
	named := func(call interface{ GetTableName() string }) []string { return objectName(call.GetTableName(), nil) }
	switch call := c.GetCatType().(type) {
	case *pb.Catalog_SetCurrentCatalog:
		return &ast.Use{Catalog: true, Name: []string{call.SetCurrentCatalog.GetCatalogName()}}
	case *pb.Catalog_SetCurrentDatabase:
		return &ast.Use{Database: true, Name: objectName(call.SetCurrentDatabase.GetDbName(), nil)}
	case *pb.Catalog_RecoverPartitions:
		return &ast.AlterTable{Name: named(call.RecoverPartitions), Change: &ast.RepairPartitions{Add: true}}
	case *pb.Catalog_UncacheTable:
		return &ast.UncacheTable{Name: named(call.UncacheTable)}
	case *pb.Catalog_ClearCache:
		return &ast.UncacheTable{}
	case *pb.Catalog_RefreshTable:
		return &ast.Refresh{Table: named(call.RefreshTable)}
	case *pb.Catalog_RefreshByPath:
		return &ast.Refresh{Path: call.RefreshByPath.GetPath()}
	case *pb.Catalog_DropTable:
		return &ast.Drop{Kind: ast.TableObject, Name: named(call.DropTable), IfExists: call.DropTable.GetIfExists()}
	case *pb.Catalog_DropView:
		return &ast.Drop{Kind: ast.ViewObject, Name: objectName(call.DropView.GetViewName(), nil), IfExists: call.DropView.GetIfExists()}
	case *pb.Catalog_CreateDatabase:
		given := call.CreateDatabase
		return &ast.CreateDatabase{Name: objectName(given.GetDbName(), nil), IfNotExists: given.GetIfNotExists(), Properties: given.GetProperties()}
	case *pb.Catalog_DropDatabase:
		given := call.DropDatabase
		return &ast.Drop{Kind: ast.DatabaseObject, Name: objectName(given.GetDbName(), nil), IfExists: given.GetIfExists(), Cascade: given.GetCascade()}
	case *pb.Catalog_TruncateTable:
		return &ast.Truncate{Name: named(call.TruncateTable)}
	case *pb.Catalog_AnalyzeTable:
		return &ast.AnalyzeTable{Name: named(call.AnalyzeTable), NoScan: call.AnalyzeTable.GetNoScan()}
	default:
		panic(Refuse("catalog operation", c, "cat_type"))
	}
}

type row = []vector.Value

func results(columns string, rows ...row) ast.Relation {
	return &ast.Local{Schema: must(parser.ParseSchema(columns)), Rows: rows}
}

func (t *Translator) listed(statement ast.Statement) []row {
	return must(t.session.Execute(t.ctx, statement, session.Parameters{})).(*ast.Local).Rows
}

func (t *Translator) succeeds(statement ast.Statement, missing *sqlerr.Class) bool {
	_, err := t.session.Execute(t.ctx, statement, session.Parameters{})
	return !errors.Is(err, missing) && must(true, err)
}

// objectName parses a name, unless its database is given apart.
func objectName(name string, database *string) []string {
	if database != nil {
		return append(databaseName(database), name)
	}
	return must(parser.ParseName(name))
}

func databaseName(name *string) []string {
	if name == nil {
		return nil
	}
	return must(parser.ParseName(*name))
}

func (t *Translator) databases(names ...[]string) ast.Relation {
	return results("name STRING, catalog STRING, description STRING, locationUri STRING", each(names, func(name []string) row {
		lines := t.listed(&ast.DescribeDatabase{Name: name})
		return row{lines[1][1], lines[0][1], lines[2][1], lines[3][1]}
	})...)
}

func orNull(text *string) vector.Value {
	if text == nil {
		return nil
	}
	return *text
}

func tables(all ...session.TableInfo) ast.Relation {
	const columns = "name STRING, catalog STRING, namespace ARRAY<STRING>, description STRING, tableType STRING, isTemporary BOOLEAN"
	return results(columns, each(all, func(table session.TableInfo) row {
		switch {
		case !table.Temporary:
			return row{table.Name, catalog.Name, row{table.Database}, orNull(table.Comment), string(table.Kind), false}
		case table.Database != "":
			return row{table.Name, nil, row{table.Database}, orNull(table.Comment), "TEMPORARY", true}
		default:
			return row{table.Name, nil, row{}, orNull(table.Comment), "TEMPORARY", true}
		}
	})...)
}

func columnsOf(table session.TableInfo) ast.Relation {
	const columns = "name STRING, description STRING, dataType STRING, nullable BOOLEAN, isPartition BOOLEAN, isBucket BOOLEAN, isCluster BOOLEAN"
	return results(columns, each(table.Columns, func(column types.Field) row {
		var comment vector.Value
		if text, ok := column.Meta(types.CommentKey); ok {
			comment = text
		}
		return row{
			column.Name, comment, column.Type.String(), column.Nullable, slices.Contains(table.PartitionBy, column.Name),
			table.Buckets != nil && slices.Contains(table.Buckets.Columns, column.Name), slices.Contains(table.ClusterBy, column.Name),
		}
	})...)
}

func (t *Translator) functions(names ...[]string) ast.Relation {
	const columns = "name STRING, catalog STRING, namespace ARRAY<STRING>, description STRING, className STRING, isTemporary BOOLEAN"
	return results(columns, each(names, func(name []string) row {
		switch f := must(t.session.Function(t.ctx, name)); {
		case f == nil:
			panic(sqlerr.UnresolvedRoutine.New("No function is named `%s`.", strings.Join(name, "`.`")))
		case f.Database == "":
			return row{f.Name, nil, nil, orNull(f.Comment), nil, true}
		default:
			return row{f.Name, catalog.Name, row{f.Database}, orNull(f.Comment), nil, false}
		}
	})...)
}

func (t *Translator) createTable(call *pb.CreateTable) ast.Relation {
	create := &ast.CreateTable{Name: objectName(call.GetTableName(), nil), Format: call.GetSource()}
	create.Location, create.Options = SplitPath(call.GetOptions())
	if create.Location = cmp.Or(call.GetPath(), create.Location); call.GetDescription() != "" {
		create.Comment = call.Description
	}
	if call.GetSchema() != nil {
		for _, field := range structFields(call.GetSchema()) {
			create.Columns = append(create.Columns, ast.ColumnDefinition{Field: field})
		}
	}
	t.execute(create)
	return &ast.Table{Name: create.Name}
}
