package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/carbidesql/carbide/internal/column/arrowipc"
	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
)

func (t *Translator) sql(r *pb.Relation) *frame {
	query, ok := t.statement(r).(*ast.Query)
	if !ok {
		panic(invalid("a SQL command must be sent as a command, so that it runs once"))
	}
	return &frame{relation: query.Relation, opaque: true}
}

// statement parses SQL, which may come with DataFrames that it refers to by alias.
func (t *Translator) statement(r *pb.Relation) ast.Statement {
	if with := r.GetWithRelations(); with != nil {
		if with.GetRoot().GetSql() == nil {
			panic(unsupported("A DataFrame as a subquery"))
		}
		query, ok := t.statement(with.GetRoot()).(*ast.Query)
		if !ok {
			panic(unsupported("A DataFrame as an argument of a SQL command"))
		}
		tables := each(with.GetReferences(), func(reference *pb.Relation) ast.CommonTable {
			alias := reference.GetSubqueryAlias()
			return ast.CommonTable{Name: alias.GetAlias(), Query: t.relation(alias.GetInput()).relation}
		})
		return &ast.Query{Relation: &ast.With{Tables: tables, Body: query.Relation}}
	}
	if r.GetSql() == nil {
		panic(invalid("a SQL command has no SQL"))
	}
	t.takeParameters(r.GetSql())
	return must(t.session.Parse(t.ctx, r.GetSql().GetQuery(), t.parameters))
}

func (t *Translator) takeParameters(sql *pb.SQL) {
	named, positional := sql.GetArgs(), sql.GetPosArgs() //nolint:staticcheck // clients before 4.0 send literals
	if len(named)+len(positional)+len(sql.GetNamedArguments())+len(sql.GetPosArguments()) == 0 {
		return
	}
	if t.parameterized != nil && !proto.Equal(t.parameterized, sql) {
		panic(unsupported("Combining two SQL queries that both have parameters"))
	}
	t.parameterized = sql
	values := scope{Translator: t}
	t.parameters.Positional = append(each(positional, literal), values.expressions(sql.GetPosArguments())...)
	t.parameters.Named = map[string]ast.Expr{}
	for name, value := range named {
		t.parameters.Named[name] = literal(value)
	}
	for name, value := range sql.GetNamedArguments() {
		t.parameters.Named[name] = values.expression(value)
	}
}

func (t *Translator) read(r *pb.Relation) *frame {
	read := r.GetRead()
	if read.GetIsStreaming() {
		panic(unsupported("Streaming"))
	}
	if table := read.GetNamedTable(); table != nil {
		if len(table.GetOptions()) > 0 {
			panic(unsupported("Reading a table with options"))
		}
		name := must(parser.ParseName(table.GetUnparsedIdentifier()))
		f := &frame{relation: &ast.Table{Name: name}, opaque: true}
		if len(name) == 1 {
			f.qualifier = name[0]
		}
		return f
	}
	source := read.GetDataSource()
	if len(source.GetPredicates()) > 0 {
		panic(unsupported("Reading through JDBC"))
	}
	files := &ast.Read{Format: cmp.Or(source.GetFormat(), "parquet"), Paths: source.GetPaths()}
	var path string
	if path, files.Options = SplitPath(source.GetOptions()); path != "" {
		files.Paths = append(slices.Clip(files.Paths), path)
	}
	if source.GetSchema() != "" {
		files.Schema = parseSchema(source.GetSchema())
	} else if t.lasting || !strings.EqualFold(files.Format, "parquet") {
		files.Schema = t.schemas.of(r, func() []types.Field { return must(t.session.InferSchema(t.ctx, files)).Schema })
	}
	return &frame{relation: files}
}

// SplitPath separates the option "path" from the others.
func SplitPath(options map[string]string) (path string, others map[string]string) {
	others = maps.Clone(options)
	for key, value := range options {
		if strings.EqualFold(key, "path") {
			path = value
			delete(others, key)
		}
	}
	return path, others
}

func parseSchema(text string) []types.Field {
	t := must(ParseType(text))
	if t.Kind != types.StructKind {
		return []types.Field{{Name: "value", Type: t, Nullable: true}}
	}
	return t.Fields
}

// Schemas remembers what was inferred for a session's latest DataFrames over
// text files. A client sends the same DataFrame with every action on it, and
// inference reads all of the files.
type Schemas struct {
	mutex  sync.Mutex
	recent []inferred
}

type inferred struct {
	read   *pb.Relation
	schema []types.Field
}

const rememberedSchemas = 64

func (s *Schemas) of(read *pb.Relation, infer func() []types.Field) []types.Field {
	if read.GetCommon() == nil || read.GetCommon().PlanId == nil {
		return infer()
	}
	s.mutex.Lock()
	recent := s.recent
	s.mutex.Unlock()
	for _, known := range recent {
		if proto.Equal(known.read, read) {
			return known.schema
		}
	}
	schema := infer()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.recent = append([]inferred{{read, schema}}, s.recent[:min(len(s.recent), rememberedSchemas-1)]...)
	return schema
}

// local returns the rows of createDataFrame, cast to their stated schema if they have one.
func local(l *pb.LocalRelation) ast.Relation {
	table := &ast.Local{}
	if l.Data != nil {
		var err error
		table.Schema, table.Rows, err = arrowipc.Decode(l.GetData())
		must(table, err)
	}
	if l.GetSchema() == "" {
		return table
	}
	stated := parseSchema(l.GetSchema())
	if l.Data == nil {
		return &ast.Local{Schema: stated}
	}
	if len(stated) != len(table.Schema) {
		panic(invalid("the local data has %d columns but its schema %d", len(table.Schema), len(stated)))
	}
	items, casts := make([]ast.Expr, len(stated)), false
	for i, field := range stated {
		table.Schema[i].Name = field.Name
		items[i] = column(field.Name)
		if relabelled, ok := relabel(table.Schema[i], field); ok {
			table.Schema[i] = relabelled
		} else {
			items[i], casts = named(&ast.Cast{Value: items[i], Type: field.Type}, field.Name), true
		}
	}
	if casts {
		return &ast.Project{Input: table, Items: items}
	}
	return table
}

// relabel returns the stated field if the actual one's values are of its type
// already, allowing NULL wherever either does.
func relabel(actual, stated types.Field) (types.Field, bool) {
	a, s := actual.Type, stated.Type
	if a.Kind != s.Kind || a.Precision != s.Precision || a.Scale != s.Scale || len(a.Fields) != len(s.Fields) {
		return actual, false
	}
	stated.Nullable = stated.Nullable || actual.Nullable
	stated.Type.Fields = slices.Clone(s.Fields)
	for i := range s.Fields {
		var ok bool
		if stated.Type.Fields[i], ok = relabel(a.Fields[i], s.Fields[i]); !ok {
			return actual, false
		}
	}
	return stated, true
}
