package carbide

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
)

// DataFrame is a plan. It is a value, which its methods do not change.
type DataFrame struct {
	s    *Session
	plan ast.Relation
	text string
	err  error
}

// then returns the DataFrame of the next step, which fails if a column of it did.
func (df DataFrame) then(step ast.Relation, columns ...Column) DataFrame {
	for _, column := range columns {
		df.err = cmp.Or(df.err, column.err)
	}
	return DataFrame{s: df.s, plan: &ast.DataFrame{ID: -1, Input: step}, err: df.err}
}

func exprsOf(columns []Column) []ast.Expr {
	exprs := make([]ast.Expr, len(columns))
	for i, column := range columns {
		exprs[i] = column.expr
	}
	return exprs
}

// Select computes columns from each row.
func (df DataFrame) Select(columns ...Column) DataFrame {
	return df.then(&ast.Project{Input: df.plan, Items: exprsOf(columns)}, columns...)
}

// Where keeps the rows for which a condition is true.
func (df DataFrame) Where(condition Column) DataFrame {
	return df.then(&ast.Filter{Input: df.plan, Condition: condition.expr}, condition)
}

// WithColumn adds a column, or replaces the one of that name.
func (df DataFrame) WithColumn(name string, value Column) DataFrame {
	return df.then(&ast.WithColumns{Input: df.plan, Columns: []*ast.Alias{value.As(name).expr.(*ast.Alias)}}, value)
}

// Drop removes columns.
func (df DataFrame) Drop(names ...string) DataFrame {
	return df.then(&ast.DropColumns{Input: df.plan, Names: names})
}

// As gives the DataFrame a name by which its columns can be told from another's.
func (df DataFrame) As(name string) DataFrame {
	return df.then(&ast.Aliased{Input: df.plan, Name: name})
}

// JoinType says which rows a join returns.
type JoinType ast.JoinType

// The join types.
const (
	Inner      = JoinType(ast.Inner)
	LeftOuter  = JoinType(ast.LeftOuter)
	RightOuter = JoinType(ast.RightOuter)
	FullOuter  = JoinType(ast.FullOuter)
	LeftSemi   = JoinType(ast.LeftSemi)
	LeftAnti   = JoinType(ast.LeftAnti)
)

// Join pairs the rows that meet a condition.
func (df DataFrame) Join(other DataFrame, how JoinType, on Column) DataFrame {
	return df.then(&ast.Join{Left: df.plan, Right: other.plan, Type: ast.JoinType(how), Condition: on.expr}, on, Column{err: other.err})
}

// JoinUsing pairs the rows that are equal in the named columns, which the result has once.
func (df DataFrame) JoinUsing(other DataFrame, how JoinType, names ...string) DataFrame {
	return df.then(&ast.Join{Left: df.plan, Right: other.plan, Type: ast.JoinType(how), Using: names}, Column{err: other.err})
}

// Union adds another's rows, with columns matched by place. It keeps duplicates.
func (df DataFrame) Union(other DataFrame) DataFrame {
	return df.then(&ast.SetOperation{Operator: ast.Union, All: true, Inputs: []ast.Relation{df.plan, other.plan}}, Column{err: other.err})
}

// Grouped is a DataFrame with keys.
type Grouped struct {
	df   DataFrame
	keys []Column
}

// GroupBy makes a group for each value of the keys, or without keys one of all rows.
func (df DataFrame) GroupBy(keys ...Column) Grouped { return Grouped{df, keys} }

// Agg returns the keys and then the aggregates of each group.
func (g Grouped) Agg(aggregates ...Column) DataFrame {
	all := slices.Concat(g.keys, aggregates)
	aggregate := &ast.Aggregate{Input: g.df.plan, Items: exprsOf(all)}
	for _, key := range g.keys {
		aggregate.Groups = append(aggregate.Groups, ast.Group{Keys: []ast.Expr{key.expr}})
	}
	return g.df.then(aggregate, all...)
}

// DropDuplicates keeps one row for each value of the named columns, or of all.
func (df DataFrame) DropDuplicates(names ...string) DataFrame {
	if len(names) == 0 {
		return df.then(&ast.Distinct{Input: df.plan})
	}
	return df.then(&ast.Deduplicate{Input: df.plan, Names: names})
}

// OrderBy sorts the rows. NULL is the smallest value.
func (df DataFrame) OrderBy(keys ...Column) DataFrame {
	sort := &ast.Sort{Input: df.plan}
	for _, key := range keys {
		sort.Keys = append(sort.Keys, ast.SortKey{Value: key.expr, Descending: key.descending, NullsFirst: !key.descending})
	}
	return df.then(sort, keys...)
}

// Limit keeps the first rows.
func (df DataFrame) Limit(rows int32) DataFrame {
	return df.then(&ast.Limit{Input: df.plan, Count: Lit(rows).expr})
}

func (df DataFrame) analyze(ctx context.Context) (*session.Query, error) {
	if df.err != nil {
		return nil, df.err
	}
	return df.s.inner.Analyze(session.NewRequest(ctx, df.text), df.plan, session.Parameters{})
}

func (df DataFrame) execute(ctx context.Context, statement ast.Statement) error {
	if df.err != nil {
		return df.err
	}
	_, err := df.s.inner.Execute(session.NewRequest(ctx, df.text), statement, session.Parameters{})
	return err
}

// Field describes a column of a result. Its type is spelled as in SQL.
type Field struct {
	Name, Type string
	Nullable   bool
}

// Schema returns the columns.
func (df DataFrame) Schema(ctx context.Context) ([]Field, error) {
	query, err := df.analyze(ctx)
	if err != nil {
		return nil, err
	}
	var fields []Field
	for _, field := range query.Schema() {
		fields = append(fields, Field{field.Name, field.Type.SQL(), field.Nullable})
	}
	return fields, nil
}

// Explain returns the physical plan.
func (df DataFrame) Explain(ctx context.Context) (string, error) {
	query, err := df.analyze(ctx)
	if err != nil {
		return "", err
	}
	return query.Explain(ctx, ast.ExplainSimple)
}

// Show returns the first rows as a table of text.
func (df DataFrame) Show(ctx context.Context, rows int) (string, error) {
	query, err := df.analyze(ctx)
	if err != nil {
		return "", err
	}
	table, err := query.Table(ctx, max(rows, 0))
	return table.String(), err
}

// CreateView makes the DataFrame a temporary view, in place of any other of that name.
func (df DataFrame) CreateView(ctx context.Context, name string) error {
	return df.execute(ctx, &ast.CreateView{Name: []string{name}, Lifetime: ast.Temporary, Query: df.plan, Replace: true, Frame: true})
}

// SaveMode says what a write does when there is data already.
type SaveMode string

// The save modes.
const (
	ErrorIfExists SaveMode = ""
	Append        SaveMode = "append"
	Overwrite     SaveMode = "overwrite"
	Ignore        SaveMode = "ignore"
)

// Destination is where rows are written: a Path, a Table of the catalog, or a table at that path.
type Destination struct {
	Path, Table string
	// Format is "parquet" by default.
	Format      string
	Mode        SaveMode
	PartitionBy []string
	Options     map[string]string
}

// Write stores the rows. If it fails, nothing has changed.
func (df DataFrame) Write(ctx context.Context, to Destination) (err error) {
	if !slices.Contains([]SaveMode{ErrorIfExists, Append, Overwrite, Ignore}, to.Mode) {
		return fmt.Errorf("carbide: %q is not a save mode", to.Mode)
	}
	save := &ast.Save{Query: df.plan, Path: to.Path, Format: to.Format, Mode: cmp.Or(string(to.Mode), "errorifexists"), PartitionBy: to.PartitionBy, Options: to.Options}
	if to.Table != "" {
		if save.Table, err = parser.ParseName(to.Table); err != nil {
			return err
		}
	}
	return df.execute(ctx, save)
}
