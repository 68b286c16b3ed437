// Package analyzer resolves the names and types of a query.
//
// It makes one pass over the unresolved plan, inputs first. Every use of a view
// or a CTE is analysed afresh, so no column id is defined twice. Functions
// choose their own argument types; the analyzer inserts the casts they ask for.
package analyzer

import (
	"context"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The limits on a query once its views, CTEs and repeated operands are written out.
const (
	// MaxDepth is the deepest nesting of relations and expressions.
	MaxDepth = 5000
	// MaxSize is the most relations, columns and expressions.
	MaxSize = 1_000_000
	// literalsPerPart lets tables of constants be that much larger.
	literalsPerPart = 32
)

// Environment is all that a query can refer to.
type Environment struct {
	Settings *conf.Settings
	Catalog  source.Catalog
	// Database is the session's current one.
	Database string
	// Table returns what a name stands for, or nil, and Variable a session
	// variable's value, or nil. TableNames are for suggestions in errors. Each may be nil.
	Table      func(context.Context, *ast.Table) (*Entity, error)
	TableNames func() []string
	Variable   func(name string) *ast.Literal
	// Python may be nil.
	Python Python
	// Native holds the functions of a Go program, by their names in lower case.
	Native map[string]*function.Scalar
	// Routine, which may be nil, returns the SQL function of a name, or nil.
	Routine func(name string) (*Routine, error)
	// Named and Positional are the values of :name and ? parameters.
	Named      map[string]ast.Expr
	Positional []ast.Expr
}

// Analyze resolves a query. The plan's output columns have the query's column names.
func Analyze(ctx context.Context, query ast.Relation, env *Environment) (logical.Plan, error) {
	return run(ctx, env, func(a *analyzer) logical.Plan {
		return a.withoutUnusedHidden(a.relation(query, surroundings{}).visiblePlan())
	})
}

// Constant computes an expression of literals, variables and parameters. It
// returns nil for one that has a subquery or a random value.
func Constant(ctx context.Context, node ast.Expr, env *Environment) (*ast.Literal, error) {
	return run(ctx, env, func(a *analyzer) *ast.Literal {
		if _, ok := node.(*ast.Subquery); ok {
			return nil
		}
		e := a.binder(oneRow(), surroundings{}, "a constant").bind(node)
		if !foldable(e) {
			return nil
		}
		return &ast.Literal{Node: ast.Node{Position: node.Pos()}, Value: evaluate(node, e), Type: e.Type()}
	})
}

func run[T any](ctx context.Context, env *Environment, resolve func(*analyzer) T) (T, error) {
	return attempt(ctx, env, false, resolve)
}

func attempt[T any](ctx context.Context, env *Environment, withMetadata bool, resolve func(*analyzer) T) (result T, err error) {
	var a *analyzer
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case needsMetadata:
			result, err = attempt(ctx, env, true, resolve)
		case failure:
			err = a.advise(cause.err)
		default:
			panic(cause)
		}
	}()
	a = &analyzer{
		ctx: ctx, env: env, withMetadata: withMetadata, settings: env.Settings,
		opened:       map[*ast.Read]source.Table{},
		spelled:      map[ast.Expr]string{},
		setOperators: map[logical.Plan]bool{},
		correlated:   map[logical.Plan][]*expr.Column{},
	}
	return resolve(a), nil
}

type analyzer struct {
	ctx      context.Context
	env      *Environment
	settings *conf.Settings

	depth, size, literals int
	// nondeterministic counts the calls so far whose value is left to chance.
	nondeterministic int
	// invocation is the call of the SQL function whose body is being analysed, if any.
	invocation *invocation
	// scanned are the tables so far.
	scanned []source.Table
	// withMetadata gives the scans of files their hidden column.
	withMetadata bool
	// views are those being analysed, outermost first.
	views  []*Entity
	opened map[*ast.Read]source.Table
	// changed is where a RowChange leaves what it has resolved.
	changed *logical.Change
	// storesLoosely allows, as Delta does, any cast into a column, and structs that lack fields.
	storesLoosely bool
	// step is the DataFrame operation being analysed, if any.
	step *step
	// hidden holds the columns that some step has hidden.
	hidden logical.ColumnSet
	// spelled holds the parts of column names that only resolution can tell.
	spelled map[ast.Expr]string
	// correlated lists the outer columns that each subquery reads.
	correlated map[logical.Plan][]*expr.Column
	// setOperators are the aggregates, joins and windows that were written as DISTINCT,
	// UNION, INTERSECT or EXCEPT, and so are free of the rules for their kind.
	setOperators map[logical.Plan]bool
}

// surroundings are the names that a relation can use besides its input's.
type surroundings struct {
	outer  *correlation
	tables *commonTable
	// prevailing are outer CTEs that the legacy precedence puts before those in tables.
	prevailing []*commonTable
	windows    []ast.NamedWindow
	hints      []*namedHint
}

// failure unwinds the analyzer to Analyze, and never leaves the package.
type failure struct{ err error }

// placed is any part of a query.
type placed interface{ Pos() sqlerr.Position }

func fail(at placed, class *sqlerr.Class, format string, args ...any) {
	panic(failure{class.New(format, args...).At(at.Pos())})
}

func refuse(at placed, feature string) { fail(at, sqlerr.Unsupported, "%s is not supported.", feature) }

func check(at placed, err error) {
	if err != nil {
		panic(failure{sqlerr.Locate(err, at.Pos())})
	}
}

// enter counts one level of nesting, until leave.
func (a *analyzer) enter(at placed) {
	if a.depth++; a.depth > MaxDepth {
		fail(at, sqlerr.TooComplex, "The query nests more than %d levels deep.", MaxDepth)
	}
	a.grow(at, 1)
}

func (a *analyzer) leave() { a.depth-- }

func (a *analyzer) grow(at placed, parts int) {
	if a.size += parts; a.size > MaxSize {
		fail(at, sqlerr.TooComplex, "With its views and CTEs written out, the query has more than %d parts.", MaxSize)
	}
}

// key returns the form of a name under which equal names are the same string.
func (a *analyzer) key(name string) string {
	if a.settings.CaseSensitive {
		return name
	}
	return strings.ToLower(name)
}

func (a *analyzer) sameName(x, y string) bool {
	return x == y || !a.settings.CaseSensitive && strings.EqualFold(x, y)
}

func mapSlice[T, U any](items []T, f func(T) U) []U {
	result := make([]U, len(items))
	for i, item := range items {
		result[i] = f(item)
	}
	return result
}
