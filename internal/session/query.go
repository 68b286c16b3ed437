package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/carbidesql/carbide/internal/column/arrowipc"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/insight/findings"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/decorrelate"
	"github.com/carbidesql/carbide/internal/sql/optimizer"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sql/planner"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Parameters are the values of a statement's :name and ? markers.
type Parameters struct {
	Named      map[string]ast.Expr
	Positional []ast.Expr
}

// Query is a relation whose names and types are resolved. Nothing has run yet.
type Query struct {
	engine   *Engine
	settings *conf.Settings
	analyzed logical.Plan
	origin   origin
	*leavings
	// filling holds the cached plans that the query is computing, and so cannot read.
	filling []cacheKey
}

// over returns a query of another plan under the same settings.
func (q Query) over(plan logical.Plan) *Query {
	q.analyzed = plan
	return &q
}

// SQL returns the query of a statement. A command runs now, and its query only
// returns what it had to say.
func (s *Session) SQL(ctx context.Context, sql string, parameters Parameters) (*Query, error) {
	ctx = NewRequest(ctx, sql)
	statement, err := s.Parse(ctx, sql, parameters)
	if err != nil {
		return nil, err
	}
	relation, err := s.Execute(ctx, statement, parameters)
	if err != nil {
		return nil, err
	}
	return s.Analyze(ctx, relation, parameters)
}

// Parse parses a statement after replacing each ${key} with that setting's value.
func (s *Session) Parse(ctx context.Context, sql string, parameters Parameters) (_ ast.Statement, err error) {
	defer sqlerr.Recover(&err)
	requestText(ctx, sql)
	if sql, err = s.substitute(sql); err != nil {
		return nil, err
	}
	options := parser.OptionsOf(s.Conf.Settings())
	options.Named, options.Positional = parameters.Named, parameters.Positional
	options.Constant = func(e ast.Expr) (*ast.Literal, error) { return analyzer.Constant(ctx, e, s.environment(parameters)) }
	return options.Parse(sql)
}

// Analyze resolves a relation under the session's present settings and views.
func (s *Session) Analyze(ctx context.Context, relation ast.Relation, parameters Parameters) (*Query, error) {
	return s.analyze(ctx, relation, s.environment(parameters))
}

func (s *Session) environment(parameters Parameters) *analyzer.Environment {
	return s.resolver().environment(parameters)
}

func (s *Session) analyze(ctx context.Context, relation ast.Relation, env *analyzer.Environment) (_ *Query, err error) {
	defer classifyCancellation(&err)
	defer sqlerr.Recover(&err)
	start, from := time.Now(), origin{text: requestText(ctx, ""), store: s.Conf}
	analyzed, err := analyzer.Analyze(metrics.WithListingTime(ctx, &from.listing), relation, env)
	if err != nil {
		return nil, err
	}
	from.analysis = time.Since(start)
	return &Query{origin: from, engine: s.engine, settings: env.Settings, analyzed: analyzed, leavings: s.leavings}, nil
}

// Schema returns the columns of the result.
func (q *Query) Schema() []types.Field { return expr.Fields(q.analyzed.Output()) }

// Settings returns those that the query runs under.
func (q *Query) Settings() *conf.Settings { return q.settings }

// Memory returns the budget that the query draws on, for whoever holds its result.
func (q *Query) Memory() *memory.Arbiter { return q.engine.resources.Memory }

// Run lends the result's batches to emit, in order and one at a time, and
// returns what the operators counted.
func (q *Query) Run(ctx context.Context, emit func(*vector.Batch) error) (exec.Profile, error) {
	run, profile, err := q.measure(ctx, q.limitResult(emit))
	if err == nil {
		reportMalformed(ctx, profile)
		q.recent.add(&finished{q, run.Plan, profile, q.cached.changes.Load()})
	}
	return profile, q.advise(ctx, err)
}

// measure plans and runs the query, and records how that went.
func (q *Query) measure(ctx context.Context, emit func(*vector.Batch) error) (run findings.Subject, profile exec.Profile, err error) {
	ctx, w := q.watch(ctx)
	defer func() { run = w.end(profile, err) }()
	cache := q.newCacheReader(ctx, true)
	defer cache.release()
	_, plan, err := q.plan(ctx, cache)
	if err != nil {
		return run, profile, err
	}
	w.planned(plan)
	q.engine.rehearsal.Add(Step{Text: q.origin.text, Subject: findings.Subject{Plan: plan, Zone: w.Zone}})
	profile, err = q.run(ctx, plan, w.delivering(emit))
	return run, profile, err
}

func (q *Query) limitResult(emit func(*vector.Batch) error) func(*vector.Batch) error {
	most, sent := q.settings.MostResultBytes, int64(0)
	if most == 0 {
		return emit
	}
	return func(batch *vector.Batch) error {
		if sent += int64(batch.Size()); sent > most {
			return sqlerr.ResultTooLarge.New("The result is bigger than spark.driver.maxResultSize, which is %d bytes. Write it to files, or raise the setting.", most)
		}
		return emit(batch)
	}
}

// Collect runs the query and returns its rows. It is for small results.
func (q *Query) Collect(ctx context.Context) ([][]vector.Value, error) {
	var rows [][]vector.Value
	_, err := q.Run(ctx, func(batch *vector.Batch) error {
		for row := range batch.Len {
			rows = append(rows, batch.Row(row))
		}
		return nil
	})
	return rows, err
}

// Arrow runs the query and emits its result as Arrow streams, to keep.
func (q *Query) Arrow(ctx context.Context, emit func(stream []byte, rows int) error) error {
	account := q.Memory().Open("the result")
	defer account.Close()
	encoder := arrowipc.NewEncoder(account, q.Schema(), q.settings.TimeZone, emit)
	if _, err := q.Run(ctx, encoder.Write); err != nil {
		return err
	}
	return encoder.Close()
}

// Limit returns the query of the first rows only.
func (q *Query) Limit(rows int64) *Query {
	return q.over(&logical.Limit{Input: logical.WantRows(q.analyzed, rows), Count: rows})
}

func (q *Query) plan(ctx context.Context, cache *cacheReader) (optimized logical.Plan, _ physical.Plan, err error) {
	defer classifyCancellation(&err)
	defer sqlerr.Recover(&err)
	decorrelated, err := decorrelate.Rewrite(q.analyzed, q.settings)
	if err != nil {
		return nil, nil, err
	}
	if decorrelated = cache.substitute(decorrelated); cache.err != nil {
		return nil, nil, cache.err
	}
	if optimized, err = optimizer.Optimize(ctx, decorrelated, q.settings); err != nil {
		return nil, nil, err
	}
	plan, err := planner.Plan(ctx, optimized, q.settings)
	return optimized, plan, err
}

func (q *Query) run(ctx context.Context, plan physical.Plan, emit func(*vector.Batch) error) (_ exec.Profile, err error) {
	defer classifyCancellation(&err)
	defer sqlerr.Recover(&err)
	if q.engine.cluster != nil {
		return q.engine.cluster.Run(ctx, plan, q.settings, q.engine.resources, emit)
	}
	return exec.Run(ctx, plan, q.settings, q.engine.resources, emit)
}

func classifyCancellation(err *error) {
	if !errors.Is(*err, sqlerr.Canceled) && (errors.Is(*err, context.Canceled) || errors.Is(*err, context.DeadlineExceeded)) {
		*err = sqlerr.Canceled.New("The query was cancelled: %w.", *err)
	}
}

// InputFiles returns the files of the tables that the query reads, as URIs.
func (q *Query) InputFiles() (files []string, err error) {
	logical.Contains(q.analyzed, func(plan logical.Plan) bool {
		if scan, ok := plan.(*logical.Scan); ok {
			if table, ok := scan.Table.(source.Listed); ok {
				var more []string
				more, err = table.InputFiles()
				files = append(files, more...)
			}
		}
		return err != nil
	})
	slices.Sort(files)
	return slices.Compact(files), err
}
