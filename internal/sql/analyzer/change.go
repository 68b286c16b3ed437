package analyzer

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Change resolves MERGE, UPDATE or DELETE, and begins its transaction.
//
// All are one query over the target with its rows' addresses. A MERGE joins
// that with the source, keeping the unmatched rows of whichever side has
// clauses for them, and so the optimizer prunes its columns and files as any
// query's. One that only inserts is an anti join, which needs just the keys.
func Change(ctx context.Context, rows ast.Relation, env *Environment) (*logical.Change, error) {
	return run(ctx, env, func(a *analyzer) *logical.Change {
		a.changed = &logical.Change{}
		a.changed.Query = a.relation(rows, surroundings{}).plan
		return a.changed
	})
}

// Deletion is Change for DELETE in a transaction that has begun. The condition may be nil.
func Deletion(ctx context.Context, condition *ast.Written, transaction source.Transaction, env *Environment) (*logical.Change, error) {
	return run(ctx, env, func(a *analyzer) *logical.Change {
		r := &ast.RowChange{Condition: condition, Matched: []ast.Clause{{Action: ast.DeleteRow}}}
		m := a.newMerger(r, surroundings{}, transaction)
		m.scanTarget(&relation{}, &logical.Scan{}, true)
		return m.withoutSource()
	})
}

// Partitions returns the selection of a transaction's target by a condition on its partition columns, which may be nil.
func Partitions(ctx context.Context, condition *ast.Written, transaction source.Transaction, env *Environment) (source.Selection, error) {
	change, err := Deletion(ctx, condition, transaction, env)
	if err != nil {
		return source.Selection{}, err
	}
	if change.Partitions == nil {
		return source.Selection{}, sqlerr.DeltaNotPartitionFilter.New("The condition %s must use partition columns only.", condition.SQL)
	}
	return *change.Partitions, nil
}

// merger resolves one RowChange.
type merger struct {
	changer
	surroundings
	statement      *ast.RowChange
	target, source *relation
	scan           *logical.Scan
	// columns are the target's, without the address.
	columns []*expr.Column
	evolves bool
	// rows holds the values that each of Effects stores, or nil.
	rows [][]expr.Expr
}

func (a *analyzer) newMerger(r *ast.RowChange, s surroundings, transaction source.Transaction) *merger {
	a.storesLoosely = true
	return &merger{changer: changer{analyzer: a, at: r, Change: &logical.Change{Transaction: transaction}}, surroundings: s, statement: r}
}

func (a *analyzer) rowChange(r *ast.RowChange, s surroundings) *relation {
	action := source.Merge
	if r.Source == nil {
		action = strings.ToUpper(string(r.Matched[0].Action))
	}
	if a.changed == nil {
		refuse(r, action+" inside a query")
	}
	a.step = &step{DataFrame: &ast.DataFrame{}} // through which df.column finds the target and the source
	named, present, table := a.versioned(r.Target, s, sqlerr.NotChangeable, action)
	transaction, err := table.Begin(a.ctx, a.settings)
	check(r, err)
	m := a.newMerger(r, s, transaction)
	if r.Source == nil {
		m.scanTarget(named, present, false)
		*a.changed = *m.withoutSource()
		return newRelation(m.Query, "")
	}
	m.source = a.relation(r.Source, s)
	if m.evolves = r.Evolve || a.settings.DeltaFlag(conf.DeltaAutoMerge, false); m.evolves {
		check(r, transaction.Evolve(m.wantedColumns(named)))
	}
	m.scanTarget(named, present, false)
	*a.changed = *m.merge()
	return newRelation(m.Query, "")
}

// scanTarget reads the transaction's table under the names and ids that the statement's has.
func (m *merger) scanTarget(named *relation, present *logical.Scan, nameAll bool) {
	table, err := m.Transaction.Target()
	check(m.at, err)
	fresh := scan(table)
	m.scan = fresh.plan.(*logical.Scan)
	m.scan.Name, m.target = present.Name, &relation{plan: m.scan, fields: slices.Clone(named.fields)}
	all := m.scan.Selection.Columns
	for i, old := range present.Selection.Columns {
		all[i].ID = old.ID
		for f := range m.target.fields {
			if m.target.fields[f].column.ID == old.ID {
				m.target.fields[f].column = all[i]
			}
		}
	}
	if m.columns, m.Address = all[:len(all)-1], all[len(all)-1]; nameAll {
		m.target.fields = fresh.fields[:len(m.columns)]
	}
	if m.Transaction.Feed() != nil {
		m.Old = m.columns
	}
}

func (m *merger) withoutSource() *logical.Change {
	var condition expr.Expr
	if written := m.statement.Condition; written != nil {
		condition = m.binder(m.target, m.surroundings, whereClause).condition(written.Expr, sqlerr.FilterNotBoolean)
	}
	m.Query = where(m.scan, condition)
	clause := m.statement.Matched[0]
	if clause.Action == ast.DeleteRow && m.decidesPartitions(condition) {
		selection := m.scan.Selection
		for _, term := range expr.Conjuncts(condition) {
			selection.PartitionFilters = append(selection.PartitionFilters, expr.Rewrite(term, fold))
		}
		m.Partitions = &selection
	}
	m.addClause(clause, m.target, logical.MatchedUpdated, logical.MatchedDeleted)
	return m.complete()
}

func (m *merger) decidesPartitions(condition expr.Expr) bool {
	stored := func(column *expr.Column) bool {
		at := expr.IndexOf(m.columns, column.ID)
		return at < 0 || !m.scan.Table.IsPartition(at)
	}
	return condition == nil || expr.Deterministic(condition) && !hasSubquery(condition) && !slices.ContainsFunc(expr.Columns(condition), stored)
}

func (m *merger) merge() *logical.Change {
	r := m.statement
	both := &relation{fields: slices.Concat(m.target.fields, m.source.fields)}
	condition := m.binder(both, m.surroundings, "ON").condition(r.Condition.Expr, sqlerr.JoinConditionNotBoolean)
	if !expr.Deterministic(condition) {
		fail(r.Condition.Expr, sqlerr.NondeterministicMerging, "The condition of a MERGE must be deterministic.")
	}
	m.SourceRows = new(atomic.Int64)
	counted := m.SourceRows
	join := &logical.Join{Right: m.scan, Terms: expr.Conjuncts(condition), Left: where(m.source.plan, sideEffect("count_source_row", types.Boolean, func(call *function.Call) error {
		counted.Add(int64(call.Rows))
		vector.Fill(call.Out.Values[bool](), true)
		return nil
	}))}
	inserts, sweeps := r.NotMatched != nil, r.NotMatchedBySource != nil
	if r.Matched == nil && !sweeps {
		join.Type, m.Query, m.Address, m.Old = logical.LeftAnti, join, nil, nil
		m.choose(m.firstOf(r.NotMatched, m.source, logical.Inserted, logical.Inserted, nil))
		return m.complete()
	}
	present := define("in_source", expr.True)
	if sweeps {
		join.Left = extend(join.Left, present)
	}
	join.Type = pick(inserts, pick(sweeps, logical.FullOuter, logical.LeftOuter), pick(sweeps, logical.RightOuter, logical.Inner))
	m.Query = join
	if inserts {
		m.columns, m.Address = expr.OrNull(m.columns), expr.OrNull([]*expr.Column{m.Address})[0]
		if m.Old != nil {
			m.Old = m.columns
		}
	}
	m.target.fields, m.source = joined(join, m.target.fields), &relation{plan: join, fields: joined(join, m.source.fields)}
	both = &relation{plan: join, fields: slices.Concat(m.target.fields, m.source.fields)}
	m.target = &relation{plan: join, fields: m.target.fields}

	// As in Delta Lake, a second match is an error even if it would leave the row alone.
	var kept expr.Expr
	switch {
	case len(r.Matched) == 1 && r.Matched[0].Action == ast.DeleteRow && r.Matched[0].Condition == nil:
		m.Repeats = logical.RepeatsIgnored
	case r.Matched != nil:
		if m.Repeats = logical.RepeatsRefused; r.Matched[len(r.Matched)-1].Condition != nil {
			kept = m.addEffect(logical.Kept, nil)
		}
	}
	choice := &expr.Case{Else: m.firstOf(r.Matched, both, logical.MatchedUpdated, logical.MatchedDeleted, kept)}
	if inserts {
		choice.When = append(choice.When, m.call(r, function.IsNull, m.Address))
		choice.Then = append(choice.Then, m.firstOf(r.NotMatched, m.source, logical.Inserted, logical.Inserted, nil))
	}
	if sweeps {
		choice.When = append(choice.When, m.call(r, function.IsNull, expr.OrNull([]*expr.Column{present.Column})[0]))
		choice.Then = append(choice.Then, m.firstOf(r.NotMatchedBySource, m.target, logical.UnmatchedUpdated, logical.UnmatchedDeleted, nil))
	}
	m.choose(pick[expr.Expr](choice.When == nil, choice.Else, choice))
	return m.complete()
}

// firstOf returns the number of the first clause whose condition holds, or else otherwise, which for nil is NULL.
func (m *merger) firstOf(clauses []ast.Clause, visible *relation, updated, deleted logical.Effect, otherwise expr.Expr) expr.Expr {
	choice := &expr.Case{Else: pick[expr.Expr](otherwise == nil, null(types.Int), otherwise)}
	for _, clause := range clauses {
		number := m.addClause(clause, visible, updated, deleted)
		if clause.Condition == nil {
			choice.Else = number
			break
		}
		condition := m.binder(visible, m.surroundings, "WHEN").condition(clause.Condition.Expr, sqlerr.FilterNotBoolean)
		choice.When, choice.Then = append(choice.When, condition), append(choice.Then, number)
	}
	return pick[expr.Expr](choice.When == nil, choice.Else, choice)
}

// choose keeps the rows that some clause is for.
func (m *merger) choose(number expr.Expr) {
	if m.Clause = m.add("clause", number); number.Nullable() {
		m.Query = where(m.Query, m.call(m.at, function.IsNotNull, m.Clause))
	}
}

func (m *merger) addEffect(effect logical.Effect, row []expr.Expr) expr.Expr {
	m.Effects, m.rows = append(m.Effects, effect), append(m.rows, row)
	return intLiteral(len(m.Effects) - 1)
}

func (m *merger) addClause(clause ast.Clause, visible *relation, updated, deleted logical.Effect) expr.Expr {
	if clause.Action == ast.DeleteRow {
		return m.addEffect(deleted, nil)
	}
	assigned := m.assignments(clause, m.binder(visible, m.surroundings, "a changed value"))
	row := make([]expr.Expr, len(m.columns))
	for i, column := range m.Transaction.Columns() {
		var old expr.Expr = m.columns[i]
		switch updates := clause.Action == ast.UpdateRow; {
		case column.Identity != nil && assigned[i] != nil && updates:
			fail(clause, sqlerr.DeltaUpdatedIdentity, "%s is an identity column, which cannot be updated.", quoteName(column.Name))
		case column.Identity != nil && assigned[i] != nil && !column.Identity.AllowsOwn():
			fail(clause, sqlerr.DeltaExplicitIdentity, "%s.", ownIdentity(column.Name))
		case !updates || column.Generated != "":
			old = m.defaultOf(column)
		}
		row[i] = m.assemble(clause, old, assigned[i], declared(column))
	}
	return m.addEffect(updated, row)
}

// defaultOf is NULL for a generated column, which is filled in later.
func (m *merger) defaultOf(column source.Column) expr.Expr {
	if column.Default == "" {
		return null(column.Type)
	}
	node, err := parser.Options{}.ParseExpression(column.Default)
	check(m.at, err)
	return m.fitted(m.at, m.binder(oneRow(), surroundings{}, "a default value").bind(node), declared(column))
}

// complete computes each row's values by its clause.
func (m *merger) complete() *logical.Change {
	var storing []int
	for i, row := range m.rows {
		if row != nil {
			storing = append(storing, i)
		}
	}
	if storing == nil {
		return m.finish()
	}
	is := func(clause int) expr.Expr { return m.call(m.at, function.Equal, m.Clause, intLiteral(clause)) }
	if len(storing) < len(m.rows) {
		m.stores = &expr.Or{Terms: append(mapSlice(storing, is), expr.False)}
	}
	items := make([]expr.Named, len(m.columns))
	for i, column := range m.columns {
		value := m.rows[storing[0]][i]
		differs := func(clause int) bool { return !expr.Equal(m.rows[clause][i], value) }
		if m.stores != nil && (expr.MayFail(value) || hasSubquery(value)) || slices.ContainsFunc(storing[1:], differs) {
			value = &expr.Case{When: mapSlice(storing, is), Then: mapSlice(storing, func(clause int) expr.Expr { return m.rows[clause][i] }), Else: null(column.Type())}
		}
		items[i] = define(column.Name, value)
	}
	m.Query, m.Values = extend(m.Query, items...), expr.Defined(items)
	m.conform()
	return m.finish()
}
