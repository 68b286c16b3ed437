package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var joinTypes = [...]logical.JoinType{
	ast.Inner: logical.Inner, ast.LeftOuter: logical.LeftOuter, ast.RightOuter: logical.RightOuter,
	ast.FullOuter: logical.FullOuter, ast.LeftSemi: logical.LeftSemi, ast.LeftAnti: logical.LeftAnti,
}

func (a *analyzer) join(r *ast.Join, s surroundings) *relation {
	left := a.relation(r.Left, s)
	before := a.nondeterministic
	if generated := a.lateralGenerator(r, left, s); generated != nil {
		a.requireRepeatable(r, left, before)
		return generated
	}
	inner := s
	if r.Lateral {
		inner.outer = &correlation{binder: a.binder(left, s, "LATERAL"), lateral: true}
	}
	right := a.relation(r.Right, inner)
	join := &logical.Join{Left: left.plan, Right: right.plan, Type: joinTypes[r.Type], Lateral: r.Lateral && inner.outer.columns != nil}
	if r.Lateral {
		a.requireSupportedCorrelation(r, right.plan, logical.SetOf(inner.outer.columns))
		a.requireRepeatable(r, left, before)
	}
	if r.Natural || r.Using != nil {
		return a.joinUsing(r, join, left, right)
	}
	if r.Condition != nil {
		both := &relation{fields: slices.Concat(left.fields, right.fields)}
		condition := a.binder(both, s, "ON").condition(r.Condition, sqlerr.JoinConditionNotBoolean)
		if !expr.Deterministic(condition) && r.Lateral {
			fail(r.Condition, sqlerr.NondeterministicLateralMatch, "The condition of a LATERAL join must be deterministic.")
		} else if !expr.Deterministic(condition) {
			fail(r.Condition, sqlerr.MisplacedNondeterminism, "A join's condition must be deterministic.")
		}
		a.rejectSubqueries(r.Condition, condition, "A join's condition", r.Lateral)
		a.requireOneSided(r.Condition, condition, left, right)
		join.Terms = expr.Conjuncts(condition)
	}
	return &relation{plan: join, fields: joined(join, slices.Concat(left.fields, right.fields))}
}

// lateralGenerator resolves a join with LATERAL explode(...) and the like, which
// needs no join at all. It returns nil for any other.
func (a *analyzer) lateralGenerator(r *ast.Join, left *relation, s surroundings) *relation {
	alias, aliased := r.Right.(*ast.Aliased)
	if !aliased {
		alias = &ast.Aliased{Input: r.Right}
	}
	table, ok := alias.Input.(*ast.TableFunction)
	if !ok || !r.Lateral {
		return nil
	}
	var generated *relation
	switch b, python := a.binder(left, s, "LATERAL"), a.pythonFunction(table.Python, table.Name, false); {
	case python != nil && (r.Condition == nil || r.Type == ast.Inner):
		generated = b.pythonTable(table, python, r.Type == ast.LeftOuter)
	case isGenerator(table.Name) && r.Condition == nil:
		generated = b.generate(&ast.Call{Node: table.Node, Name: table.Name, Args: table.Args}, r.Type == ast.LeftOuter, nil)
	default:
		return nil
	}
	if alias.Columns != nil && len(alias.Columns) != len(generated.fields) {
		fail(alias, sqlerr.TableFunctionAliasMismatch, "There are %d names for %d columns.", len(alias.Columns), len(generated.fields))
	}
	for i, name := range alias.Columns {
		generated.fields[i].column.Name = name
	}
	result := beside(left, generated, alias.Name)
	if r.Condition != nil {
		result.plan = where(result.plan, a.binder(result, s, "ON").condition(r.Condition, sqlerr.JoinConditionNotBoolean))
	}
	return result
}

// joined returns the fields that a join has, nullable where it can leave them NULL.
func joined(join *logical.Join, fields []field) []field {
	if join.Type == logical.Inner {
		return fields
	}
	nullable := map[expr.ColumnID]bool{}
	for _, column := range join.Output() {
		nullable[column.ID] = column.Nullable()
	}
	var result []field
	for _, f := range fields {
		if orNull, present := nullable[f.column.ID]; present {
			if orNull {
				f.column = expr.OrNull([]*expr.Column{f.column})[0]
			}
			result = append(result, f)
		}
	}
	return result
}

// joinUsing puts one column for each pair of keys first, and hides the keys that it replaces.
func (a *analyzer) joinUsing(r *ast.Join, join *logical.Join, left, right *relation) *relation {
	names := r.Using
	if r.Natural {
		for _, column := range left.visibleColumns() {
			// Spark minds case here, whatever the setting.
			spelledAlike := func(f field) bool { return f.column.Name == column.Name }
			if slices.ContainsFunc(a.candidates(right, "", column.Name, false), spelledAlike) && !slices.Contains(names, column.Name) {
				names = append(names, column.Name)
			}
		}
	}
	var keys []field
	var merged []expr.Named
	kept, replaced := map[expr.ColumnID]bool{}, map[expr.ColumnID]bool{}
	for _, name := range names {
		leftKey, rightKey := a.usingKey(r, left, name, "left"), a.usingKey(r, right, name, "right")
		join.Terms = append(join.Terms, a.call(r, "=", leftKey.column, rightKey.column))
		replaced[leftKey.column.ID], replaced[rightKey.column.ID] = true, true
		key := leftKey
		switch r.Type {
		case ast.RightOuter:
			key = rightKey
		case ast.FullOuter:
			sides := expr.OrNull([]*expr.Column{leftKey.column, rightKey.column})
			merged = append(merged, define(leftKey.column.Name, a.coalesce(r, []expr.Expr{sides[0], sides[1]})))
			key = field{column: merged[len(merged)-1].Column}
		}
		keys, kept[key.column.ID] = append(keys, key), true
	}
	result := &relation{plan: join, fields: keys}
	for _, f := range joined(join, slices.Concat(left.fields, right.fields)) {
		if !kept[f.column.ID] {
			f.hidden = f.hidden || replaced[f.column.ID]
			result.fields = append(result.fields, f)
		}
	}
	if merged != nil {
		result.plan = extend(join, merged...)
	}
	return result
}

func (a *analyzer) usingKey(r *ast.Join, side *relation, name, which string) field {
	found := a.candidates(side, "", name, false)
	if found == nil {
		fail(r, sqlerr.UnresolvedUsingColumn, "The %s side of the join has no column %s.%s", which, quoteName(name),
			suggest(name, mapSlice(side.visibleColumns(), func(c *expr.Column) string { return c.Name })))
	}
	return found[0] // Spark too takes the first of several
}
