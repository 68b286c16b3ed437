package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// pipeAggregate resolves |> AGGREGATE, whose keys are its first columns.
func (a *analyzer) pipeAggregate(k *block) *relation {
	columns := k.source.visibleFields()
	for _, group := range k.aggregate.Groups {
		node := group.Keys[0]
		if n, ok := ordinal(node); !ok || a.settings.NoGroupByOrdinals {
			k.bindItem(node)
		} else if n < 1 || n > len(columns) {
			fail(node, sqlerr.GroupByOrdinalRange, "There is no column %d to group by; the input has %d.", n, len(columns))
		} else {
			k.addItem(item{at: node}, labelledField(columns[n-1]), false)
		}
	}
	for _, it := range k.list {
		k.addKey(it.at, k.keyOfItem(it, it.at, sqlerr.GroupByAggregate))
	}
	for _, node := range k.items {
		k.bindItem(node)
		switch it := k.list[len(k.list)-1]; {
		case k.windowCalls != nil:
			fail(node, sqlerr.PipeAggregateForm, "|> AGGREGATE takes no window function. Compute it in a SELECT or EXTEND.")
		case !k.has(it.Expr, aggregateRole):
			fail(node, sqlerr.PipeWithoutAggregate, "%s has no aggregate function. List it after GROUP BY instead.", quoteName(it.Column.Name))
		}
	}
	k.grouped = true
	return k.build()
}

// keepJoinKeys lets the operators after a pipe's select list still name the keys
// that USING merged away before it. It reports whether there are any.
func (k *block) keepJoinKeys() bool {
	if k.operator == "" || k.distinct != nil {
		return false
	}
	kept := slices.DeleteFunc(slices.Clone(k.source.fields), func(f field) bool { return !f.hidden })
	k.output = &relation{fields: append(k.output.fields, kept...)}
	return len(kept) > 0
}

func labelledField(f field) labelled {
	return labelled{expr: f.column, name: f.column.Name, qualifier: f.qualifier}
}

// replacing puts a value in the place of the one column that a * excepts.
func (b *binder) replacing(star *ast.Star, columns []labelled) []labelled {
	f, used := b.find(b.input, star.Except[0])
	if used == 0 {
		failUnresolved(star.Except[0], b.input.fields)
	}
	value := b.bind(star.Replacement)
	for i, column := range columns {
		if expr.Equal(column.expr, f.column) {
			columns[i] = labelled{expr: value, name: star.Except[0].Parts[0], computed: true}
		}
	}
	return columns
}
