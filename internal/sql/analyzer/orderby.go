package analyzer

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// ordinal returns the number that an expression is, if it is an INT literal.
func ordinal(node ast.Expr) (int, bool) {
	if literal, ok := node.(*ast.Literal); ok && literal.Type.Integral() {
		n, ok := literal.Value.(int32)
		return int(n), ok
	}
	return 0, false
}

func (k *block) bindSortKeys() []expr.SortKey {
	if k.sort == nil {
		return nil
	}
	b := k.binder(orderClause)
	var keys []expr.SortKey
	for _, key := range k.sort.Keys {
		n, isOrdinal := ordinal(key.Value)
		switch {
		case k.sort.Ordinals && k.sortsByAll():
			for _, it := range k.list {
				keys = append(keys, sortKey(key, it.Column))
			}
		case k.sort.Ordinals && isOrdinal && !k.settings.NoOrderByOrdinals:
			if n < 1 || n > len(k.list) {
				fail(key.Value, sqlerr.OrderByOrdinalRange, "There is no column %d to order by; the query has %d.", n, len(k.list))
			}
			keys = append(keys, sortKey(key, k.list[n-1].Column))
		default:
			keys = append(keys, sortKey(key, b.bind(key.Value)))
		}
	}
	return keys
}

// selects reports whether the select list has all that e reads.
func (k *block) selects(e expr.Expr) bool {
	return !k.sortOnItems([]expr.SortKey{{Expr: e}})
}

// requirePlainKeys holds ORDER BY to the select list and the grouping columns.
// Spark does so after DISTINCT, and after a HAVING that reads more than is selected.
func (k *block) requirePlainKeys(keys []expr.SortKey) {
	const advice = "ORDER BY cannot use %s after this HAVING or DISTINCT. Select it under an alias, and order by that."
	for _, key := range keys {
		if column := k.ungrouped(key.Expr); column != nil && !k.isKey(column) {
			fail(k.sort, sqlerr.UnresolvedColumn, advice, quoteName(column.Name))
		}
		for _, call := range k.calls {
			if !k.reads(key.Expr, func(c *expr.Column) bool { return c.ID == call.Column.ID }) {
				continue
			}
			class := sqlerr.MisplacedExpression
			if slices.ContainsFunc(call.Args, func(arg expr.Expr) bool { return k.ungrouped(arg) != nil }) {
				class = sqlerr.UnresolvedColumn
			}
			fail(k.sort, class, advice, call.Column.Name)
		}
	}
}

func (k *block) sortsByAll() bool {
	name, ok := k.sort.Keys[0].Value.(*ast.Name)
	if !ok || len(k.sort.Keys) > 1 || len(name.Parts) > 1 || !strings.EqualFold(name.Parts[0], "all") {
		return false
	}
	_, used := k.matches(k.output, name.Parts)
	found, _ := k.matches(k.source, name.Parts)
	return used == 0 && (found == nil || !k.isKey(found[0].column))
}

func sortKey(key ast.SortKey, e expr.Expr) expr.SortKey {
	if !e.Type().Orderable() {
		fail(key.Value, sqlerr.InvalidOrderingType, "Values of type %s have no order.", e.Type().SQL())
	}
	return expr.SortKey{Expr: e, Descending: key.Descending, NullsFirst: key.NullsFirst}
}

// sortOnItems makes the keys read what the select list has computed already,
// and reports whether they need more than that.
func (k *block) sortOnItems(keys []expr.SortKey) (needsInput bool) {
	if keys == nil {
		return false
	}
	var items substitution
	selected := map[expr.ColumnID]bool{}
	for _, it := range k.list {
		items.add(it.Named)
		selected[it.Column.ID] = true
	}
	for i := range keys {
		keys[i].Expr = replace(keys[i].Expr, func(e expr.Expr) expr.Expr {
			if column, ok := e.(*expr.Column); ok && selected[column.ID] {
				return e
			}
			return items.find(e)
		})
		needsInput = needsInput || k.reads(keys[i].Expr, func(c *expr.Column) bool { return !selected[c.ID] })
	}
	return needsInput
}
