package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/change"
	"github.com/carbidesql/carbide/internal/insight/findings"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/computed"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Rehearsal collects the plans of an engine that reads no rows from tables, and writes nothing.
// What its statements would have made stands as empty tables, so that later ones can be planned.
type Rehearsal struct {
	source.Catalog

	mutex sync.Mutex
	steps []Step
	// made holds the schemas of paths, of tables by their identities, and nil for databases.
	made map[string][]types.Field
}

// Step is a query that was planned, or an error.
type Step struct {
	Text string
	findings.Subject
	Err error
}

// Rehearse turns the session's engine into one that only plans. No query may be running.
func (s *Session) Rehearse() *Rehearsal {
	r := &Rehearsal{Catalog: s.engine.catalog, made: map[string][]types.Field{}}
	s.engine.rehearsal, s.engine.catalog, s.engine.recorder, s.engine.resources.Rehearsing = r, r, nil, true
	return r
}

// Refused tells a rehearsal, if there is one, of an error that a client was sent.
func (s *Session) Refused(err error) { s.engine.rehearsal.Add(Step{Err: err}) }

// Add takes a step, unless the rehearsal is nil.
func (r *Rehearsal) Add(step Step) {
	if r != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.steps = append(r.steps, step)
	}
}

// Steps returns those so far.
func (r *Rehearsal) Steps() []Step {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.steps)
}

func (r *Rehearsal) make(key string, schema []types.Field) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.made[key] = schema
}

// madeAs returns what would be under a key. The rehearsal may be nil.
func (r *Rehearsal) madeAs(key string) (schema []types.Field, ok bool) {
	if r == nil {
		return nil, false
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	schema, ok = r.made[key]
	return schema, ok
}

// Open implements source.Catalog.
func (r *Rehearsal) Open(ctx context.Context, format string, paths []string, schema []types.Field, options map[string]string, settings *conf.Settings) (source.Table, error) {
	table, err := r.Catalog.Open(ctx, format, paths, schema, options, settings)
	if err != nil && len(paths) == 1 {
		path, _ := caught(func() catalog.Path { return location(paths[0]) })
		if written, ok := r.madeAs(string(path)); ok {
			return computed.Empty(written), nil
		}
	}
	return table, err
}

// rehearsedSink stands for where a write would go.
type rehearsedSink struct{ format, location string }

func (s rehearsedSink) Format() string   { return s.format }
func (s rehearsedSink) Location() string { return s.location }

func (rehearsedSink) Begin(context.Context, source.WriteRequest) (source.Write, error) {
	return nil, nil
}

// rehearse plans a statement that would change something stored. It reports false for those that would not.
func (c *command) rehearse(statement ast.Statement) bool {
	r := c.session.engine.rehearsal
	write := func(rows ast.Relation, format, to string) []types.Field {
		query := c.analyze(rows)
		must(query.writing(rehearsedSink{cmp.Or(format, c.settings.DefaultFormat), to}).Run(c.ctx, discard))
		return query.Schema()
	}
	identity := func(name []string) string {
		if table := c.outsideTable(name); table != nil {
			return table.identity()
		}
		database, own := c.split(name)
		return database + "." + own
	}
	switch s := statement.(type) {
	case *ast.Explain, *ast.Set, *ast.Reset, *ast.Use, *ast.Show, *ast.ShowColumns, *ast.ShowPartitions, *ast.ShowProperties,
		*ast.ShowCreateTable, *ast.DescribeQuery, *ast.DescribeTable, *ast.DescribeDatabase, *ast.DescribeFunction, *ast.DescribeHistory,
		*ast.DescribeDetail, *ast.ExecuteImmediate, *ast.DeclareVariables, *ast.SetVariables, *ast.CacheTable, *ast.UncacheTable:
		return false
	case *ast.CreateView:
		if s.Lifetime != ast.Permanent {
			return false
		}
		r.make(identity(s.Name), c.analyze(s.Query).Schema())
	case *ast.CreateFunction:
		return !s.Temporary
	case *ast.CreateDatabase:
		if c.namespace(s.Name) == nil {
			r.make(c.databaseName(s.Name), nil)
		}
	case *ast.CreateTable:
		c.rehearseTable(s, identity(s.Name), write)
	case *ast.Save:
		if schema := write(s.Query, s.Format, s.Path); s.Table != nil {
			r.make(identity(s.Table), schema)
		} else if s.Path != "" {
			r.make(string(location(s.Path)), schema)
		}
	case *ast.Insert:
		table := c.insertTarget(s.Name)
		write(c.assignment(table, s), table.Format, string(table.Location))
	case *ast.MultiInsert:
		for _, insert := range s.Inserts {
			c.rehearse(insert)
		}
	case *ast.ChangeRows:
		// A table that the job itself would have made has no log to plan against.
		if resolved, err := caught(func() *Query { return c.query(change.Plan(c.analyzeChange(s))) }); err == nil {
			check(resolved.rehearse(c.ctx))
		} else if !slices.ContainsFunc(c.used.objects, func(o *object) bool { return o.rehearsed }) || errors.Is(err, sqlerr.Unsupported) {
			check(err)
		}
	}
	return true
}

func (c *command) rehearseTable(s *ast.CreateTable, identity string, write func(ast.Relation, string, string) []types.Field) {
	var schema []types.Field
	switch {
	case s.Query != nil:
		schema = write(s.Query, s.Format, s.Location)
	case s.Like != nil:
		schema = c.resolve(s.Like).Columns
	case s.Columns == nil && s.Location != "":
		view := &ast.Read{Format: s.Format, Paths: []string{s.Location}, Options: s.Options}
		c.createView(&ast.CreateView{Name: s.Name[len(s.Name)-1:], Lifetime: ast.Temporary, Query: view, Replace: true})
		schema = c.analyze(view).Schema()
	}
	for _, column := range s.Columns {
		schema = append(schema, column.Field)
	}
	if table := c.newTable(s.Name, s.Format, s.Location, s.Options); table.byPath {
		identity = string(table.Location)
	}
	c.session.engine.rehearsal.make(identity, schema)
}

// rehearse adds the query's plan to the rehearsal.
func (q *Query) rehearse(ctx context.Context) error {
	cache := q.newCacheReader(ctx, false)
	defer cache.release()
	_, plan, err := q.plan(ctx, cache)
	if err == nil {
		q.engine.rehearsal.Add(Step{Text: q.origin.text, Subject: findings.Subject{Plan: plan, Zone: q.settings.TimeZone}})
	}
	return err
}
