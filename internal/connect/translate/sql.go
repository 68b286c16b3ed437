package translate

import (
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// statement is the text of spark.sql, parsed, with the values and DataFrames that it refers to.
type statement struct {
	ast.Statement
	parameters session.Parameters
	frames     []ast.CommonTable
}

// SQL handles spark.sql. It runs a command and returns its result; it checks a
// query and returns nil.
func (t *Translator) SQL(relation *pb.Relation) (_ *session.Query, err error) {
	defer sqlerr.Recover(&err)
	s := t.statement(relation)
	if query := s.query(); query != nil {
		t.analyze(query)
		return nil, nil
	}
	for _, frame := range s.frames { // the client gives each a name that nothing else has
		t.execute(&ast.CreateView{Name: []string{frame.Name}, Lifetime: ast.Temporary, Query: frame.Query, Frame: true})
		defer t.execute(&ast.Drop{Kind: ast.ViewObject, Name: []string{frame.Name}, IfExists: true})
	}
	return t.session.Analyze(t.ctx, must(t.session.Execute(t.ctx, s.Statement, s.parameters)), s.parameters)
}

func (t *Translator) sql(r *pb.Relation) ast.Relation {
	query := t.statement(r).query()
	if query == nil {
		panic(invalid("a SQL command must be sent as a command, so that it runs once"))
	}
	return query
}

// query returns nil for a command.
func (s statement) query() ast.Relation {
	query, ok := s.Statement.(*ast.Query)
	if !ok {
		return nil
	}
	relation := query.Relation
	if len(s.parameters.Named)+len(s.parameters.Positional) > 0 {
		relation = &ast.Parameterized{Query: relation, Named: s.parameters.Named, Positional: s.parameters.Positional}
	}
	if len(s.frames) > 0 {
		relation = &ast.With{Tables: s.frames, Body: relation}
	}
	return relation
}

func (t *Translator) statement(r *pb.Relation) statement {
	var s statement
	if with := r.GetWithRelations(); with != nil {
		t.noteReferences(with)
		for _, reference := range with.GetReferences() {
			if alias := reference.GetSubqueryAlias(); alias != nil {
				s.frames = append(s.frames, ast.CommonTable{Name: alias.GetAlias(), Query: t.detached(alias.GetInput())})
			}
		}
		r = with.GetRoot()
	}
	if r.GetSql() == nil {
		panic(invalid("a SQL command has no SQL"))
	}
	s.parameters = t.parameters(r.GetSql())
	s.Statement = must(t.session.Parse(t.ctx, r.GetSql().GetQuery(), s.parameters))
	return s
}

func (t *Translator) parameters(sql *pb.SQL) session.Parameters {
	named, positional := sql.GetArgs(), sql.GetPosArgs() //nolint:staticcheck // clients before 4.0 send literals
	p := session.Parameters{Named: map[string]ast.Expr{}, Positional: append(each(positional, literal), t.expressions(sql.GetPosArguments())...)}
	for name, value := range named {
		p.Named[name] = literal(value)
	}
	for name, value := range sql.GetNamedArguments() {
		p.Named[name] = t.expression(value)
	}
	return p
}
