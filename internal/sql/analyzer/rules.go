package analyzer

import (
	"context"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Insertion resolves the storing of an assignment's rows in a transaction's table.
// Within, if set, is a condition that they must meet besides the table's own.
func Insertion(ctx context.Context, assign *ast.Assign, within *ast.Written, transaction source.Transaction, env *Environment) (*logical.Change, error) {
	return run(ctx, env, func(a *analyzer) *logical.Change {
		a.storesLoosely = true
		nullable := *assign
		nullable.Columns = slices.Clone(assign.Columns)
		for i := range nullable.Columns {
			nullable.Columns[i].Nullable = true // which the rules see to
		}
		rows := a.relation(&nullable, surroundings{}).plan
		c := &changer{analyzer: a, at: assign, Change: &logical.Change{Transaction: transaction, Query: rows, Values: rows.Output(), Effects: []logical.Effect{logical.Inserted}}}
		for i, column := range transaction.Columns() {
			if column.Identity != nil && !column.Identity.AllowsOwn() {
				c.require(a.call(assign, function.IsNull, c.Values[i]), sqlerr.DeltaExplicitIdentity, ownIdentity(column.Name), false)
			}
		}
		c.conform()
		if within != nil {
			c.require(c.overValues().condition(within.Expr, sqlerr.FilterNotBoolean), sqlerr.DeltaReplaceWhere, "The condition of the rows to be replaced, "+within.SQL+", is not met", true)
		}
		return c.finish()
	})
}

// Breaches returns the query of a table's rows that break its rules, as its transaction
// has them now. It fails if those make no sense.
func Breaches(ctx context.Context, transaction source.Transaction, env *Environment) (logical.Plan, error) {
	return run(ctx, env, func(a *analyzer) logical.Plan {
		at := &ast.OneRow{}
		target, err := transaction.Target()
		check(at, err)
		rows := scan(target).plan
		c := &changer{analyzer: a, at: at, Change: &logical.Change{Transaction: transaction, Query: rows, Values: rows.Output()[:len(transaction.Columns())]}}
		a.storesLoosely = true
		c.conform()
		all := &expr.And{Terms: []expr.Expr{expr.True}}
		for _, rule := range c.Rules {
			all.Terms = append(all.Terms, rule.Holds)
		}
		return where(c.Query, a.call(at, function.Not, a.call(at, function.EqualNullSafe, all, expr.True)))
	})
}

func ownIdentity(column string) string {
	return quoteName(column) + " is GENERATED ALWAYS AS IDENTITY, so a row cannot bring a value for it"
}

// changer builds the query of a change.
type changer struct {
	*analyzer
	*logical.Change
	at placed
	// stores, unless it is nil for all, is true of the rows whose Values mean something.
	stores expr.Expr
}

// add gives the query one more column.
func (c *changer) add(name string, e expr.Expr) *expr.Column {
	item := define(name, e)
	c.Query = extend(c.Query, item)
	return item.Column
}

// whenStored keeps an expression from failing on the values of a row that is not stored.
func (c *changer) whenStored(e expr.Expr) expr.Expr {
	if c.stores == nil {
		return e
	}
	return &expr.Case{When: []expr.Expr{c.stores}, Then: []expr.Expr{e}, Else: null(e.Type())}
}

func (c *changer) require(condition expr.Expr, class *sqlerr.Class, breach string, show bool) {
	rule := logical.Rule{Class: class, Breach: breach}
	if show {
		rule.Shown = slices.DeleteFunc(expr.Columns(condition), func(column *expr.Column) bool { return expr.IndexOf(c.Values, column.ID) < 0 })
	}
	rule.Holds = c.add("holds", c.whenStored(condition))
	c.Rules = append(c.Rules, rule)
}

func (c *changer) overValues() *binder {
	return c.binder(&relation{plan: c.Query, fields: qualified(c.Values, "")}, surroundings{}, "a constraint or generated column")
}

// stored resolves SQL that a table keeps about its rows.
func (c *changer) stored(sql string) expr.Expr {
	node, err := parser.Options{}.ParseExpression(sql)
	check(c.at, err)
	e := c.overValues().bind(node)
	if !expr.Deterministic(e) || hasSubquery(e) {
		fail(c.at, sqlerr.DeltaInvalidRule, "A constraint or generated column must follow from its row alone, unlike %s.", sql)
	}
	return e
}

// conform fills in the identity and generated columns where they are NULL, and adds the table's rules.
func (c *changer) conform() {
	columns := c.Transaction.Columns()
	c.Values = slices.Clone(c.Values)
	fill := func(i int, value expr.Expr) {
		c.Values[i] = c.add(columns[i].Name, &expr.Coalesce{Args: []expr.Expr{c.Values[i], c.whenStored(value)}})
	}
	for i, column := range columns {
		if column.Identity != nil {
			fill(i, nextIdentity(column.Identity))
		}
	}
	generated := make([]expr.Expr, len(columns))
	for i, column := range columns {
		if column.Generated == "" {
			continue
		}
		generated[i] = c.store(c.at, "the table", c.stored(column.Generated), declared(column))
		for _, used := range expr.Columns(generated[i]) {
			if other := expr.IndexOf(c.Values, used.ID); other >= 0 && columns[other].Generated != "" {
				fail(c.at, sqlerr.DeltaInvalidRule, "The generated column %s cannot use %s, which is generated too.", quoteName(column.Name), quoteName(used.Name))
			}
		}
	}
	for i, value := range generated {
		if value != nil {
			fill(i, value)
			c.require(c.call(c.at, function.EqualNullSafe, c.Values[i], value), sqlerr.DeltaViolatedConstraint,
				"CHECK constraint Generated Column ("+columns[i].Name+" <=> "+columns[i].Generated+") violated", true)
		}
	}
	for i, column := range columns {
		c.requirePresent(c.Values[i], column.Field, column.Name)
	}
	for _, constraint := range c.Transaction.Checks() {
		condition := c.stored(constraint.SQL)
		if condition.Type().Kind != types.BooleanKind {
			fail(c.at, sqlerr.DeltaInvalidRule, "The constraint %s, %s, is not a BOOLEAN.", quoteName(constraint.Name), constraint.SQL)
		}
		c.require(condition, sqlerr.DeltaViolatedConstraint, "CHECK constraint "+constraint.Name+" ("+constraint.SQL+") violated", true)
	}
}

// requirePresent adds the rules for NOT NULL in a value and, through structs, its fields.
func (c *changer) requirePresent(value expr.Expr, field types.Field, path string) {
	if !field.Nullable && value.Nullable() {
		c.require(c.call(c.at, function.IsNotNull, value), sqlerr.DeltaNotNull, "NOT NULL constraint violated for column: "+path, false)
	}
	for i := 0; field.Type.Kind == types.StructKind && i < len(field.Type.Fields); i++ {
		c.requirePresent(c.getField(c.at, value, i), field.Type.Fields[i], path+"."+field.Type.Fields[i].Name)
	}
}

// declared gives a column the CHAR or VARCHAR type that it was created with.
func declared(column source.Column) types.Field {
	field := column.Field
	if text, ok := field.Meta(types.DeclaredTypeKey); ok {
		if t, err := parser.ParseDeclaredType(text); err == nil && t.WithoutLengths().Equal(field.Type) {
			field.Type = t
		}
	}
	return field
}

// finish leaves the query with the columns that are used.
func (c *changer) finish() *logical.Change {
	used := slices.Concat(c.Values, c.Old)
	for _, rule := range c.Rules {
		used = append(used, rule.Holds)
	}
	used = slices.DeleteFunc(append(used, c.Clause, c.Address), func(column *expr.Column) bool { return column == nil })
	c.Query = &logical.Project{Input: c.Query, Items: expr.PassOn(used)}
	return c.Change
}

// sideEffect makes a call without arguments that no rule will move, merge or drop.
func sideEffect(name string, result types.Type, kernel function.Kernel) expr.Expr {
	return &expr.Call{Function: &function.Scalar{
		Bound: function.Bound{Name: name, Result: result}, Nondeterministic: true,
		NewKernel: func(*memory.Account) function.Kernel { return kernel },
	}}
}

func nextIdentity(identity source.Identity) expr.Expr {
	return sideEffect("next_identity", types.Long, func(call *function.Call) error { return identity.Fill(call.Out.Values[int64]()) })
}

// fitted converts a value for a column. The fields of structs go by name, unless they have none in common.
func (c *changer) fitted(at placed, value expr.Expr, column types.Field) expr.Expr {
	from := value.Type()
	shared := func(f types.Field) bool {
		return slices.ContainsFunc(column.Type.Fields, func(own types.Field) bool { return strings.EqualFold(own.Name, f.Name) })
	}
	if !c.inSameOrder(from, column.Type) && slices.ContainsFunc(from.Fields, shared) {
		standIn := expr.NewColumn("value", from, true)
		arranged := c.fieldsByName(&ast.Assign{Node: ast.Node{Position: at.Pos()}, Table: quoteName(column.Name)}, standIn, column.Type)
		value = logical.Substitution{standIn.ID: value}.Apply(arranged)
	}
	return c.store(at, "the table", value, column)
}
