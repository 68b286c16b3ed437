package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The limits on one GROUP BY with grouping sets.
const (
	maxGroupingSets = 1 << 14
	maxGroupingKeys = 64 // the bits of grouping_id
)

// marker is a call of grouping or grouping_id: a key with one value in each set.
type marker struct {
	column *expr.Column
	call   *ast.Call
	args   []expr.Expr
}

func (b *binder) groupingCall(call *ast.Call, name string) expr.Expr {
	k := b.block
	if k != nil && k.aggregate != nil && k.aggregate.Piped {
		fail(call, sqlerr.PipeAggregateForm, "|> AGGREGATE has no grouping sets for %s to tell apart.", name)
	}
	if k == nil || k.aggregate == nil || b.clause == groupClause || b.inAggregate ||
		!slices.ContainsFunc(k.aggregate.Groups, func(g ast.Group) bool { return g.Kind != ast.GroupKeys }) {
		fail(call, sqlerr.MisplacedGrouping, "%s needs GROUPING SETS, ROLLUP or CUBE.", name)
	}
	inner := *b
	inner.inAggregate = true
	m := marker{column: expr.NewColumn(name, types.Long, false), call: call, args: inner.arguments(call, 0, anyNumber)}
	if name == "grouping" {
		requireArguments(call, len(m.args), 1, 1)
		m.column.Field.Type = types.Byte
	}
	for _, other := range k.markers {
		if other.column.Name == name && slices.EqualFunc(other.args, m.args, expr.Equal) {
			return other.column
		}
	}
	k.markers = append(k.markers, m)
	k.roles[m.column.ID] = aggregateRole
	return m.column
}

// groupingSets binds the keys of one item of GROUP BY and returns its sets.
func (k *block) groupingSets(group ast.Group) [][]*expr.Column {
	keys := mapSlice(group.Keys, k.bindKey)
	parts := mapSlice(group.Parts, k.groupingSets)
	sets := [][]*expr.Column{nil}
	switch group.Kind {
	case ast.GroupKeys:
		return [][]*expr.Column{keys}
	case ast.Rollup:
		for _, part := range parts {
			sets = append(k.product(sets[:1], part), sets...)
		}
	case ast.Cube:
		for _, part := range parts {
			sets = k.product(sets, append(part, nil))
		}
	case ast.GroupingSets:
		sets = slices.Concat(parts...)
	}
	return sets
}

// product returns the union of each set on the left with each on the right.
func (k *block) product(left, right [][]*expr.Column) [][]*expr.Column {
	if left != nil && (len(left)*len(right) > maxGroupingSets || len(k.keys) > maxGroupingKeys) {
		fail(k.aggregate, sqlerr.TooManyGroupingSets, "GROUP BY may have at most %d grouping sets, of %d keys.", maxGroupingSets, maxGroupingKeys)
	}
	var sets [][]*expr.Column
	for _, x := range left {
		for _, y := range right {
			sets = append(sets, slices.Concat(x, y))
			k.grow(k.aggregate, 1+(len(x)+len(y))/8)
		}
	}
	return sets
}

// buildGroupingSets aggregates one copy of the input for each set, in which the
// other keys are NULL. The number of the set keeps those NULLs from the data's.
func (k *block) buildGroupingSets() logical.Plan {
	values := mapSlice(k.keys, func(key expr.Named) expr.Named { return define(key.Column.Name, key.Expr) })
	keys := append(expr.Defined(k.keys), expr.NewColumn("spark_grouping_id", types.Long, false))
	for _, m := range k.markers {
		keys = append(keys, m.column)
	}
	calls, carried := k.callsOverCopies()
	expand := &logical.Expand{Input: extend(k.source.plan, values...), Columns: slices.Concat(keys, expr.Defined(carried))}
	for number, set := range k.sets {
		k.grow(k.aggregate, len(expand.Columns)/8)
		var list []expr.Expr
		for i, key := range k.keys {
			if slices.Contains(set, key.Column) {
				list = append(list, values[i].Column)
			} else {
				list = append(list, null(key.Column.Type()))
			}
		}
		list = append(list, &expr.Literal{Value: int64(number), DataType: types.Long})
		for _, m := range k.markers {
			list = append(list, k.markerValue(m, set))
		}
		expand.Lists = append(expand.Lists, append(list, expr.Definitions(carried)...))
	}
	return &logical.Aggregate{Input: expand, Keys: expr.PassOn(keys), Calls: calls}
}

// callsOverCopies returns the aggregate calls reading new columns, and what those are copies of.
func (k *block) callsOverCopies() ([]expr.Aggregate, []expr.Named) {
	var carried []expr.Named
	var copies substitution
	carry := func(e expr.Expr) expr.Expr {
		return k.rebind(e, func(part expr.Expr) expr.Expr {
			if column, ok := part.(*expr.Column); ok && copies.column(column) == nil {
				carried = append(carried, define(column.Name, column))
				copies.add(carried[len(carried)-1])
			}
			return copies.find(part)
		})
	}
	calls := mapSlice(k.calls, func(call expr.Aggregate) expr.Aggregate {
		call.Args, call.Filter = mapSlice(call.Args, carry), carry(call.Filter)
		return call
	})
	return calls, carried
}

// markerValue has a bit for each of the marker's keys, set where the set lacks that key.
func (k *block) markerValue(m marker, set []*expr.Column) expr.Expr {
	keys := mapSlice(m.args, k.byKey.column)
	if m.column.Type().Kind == types.ByteKind {
		if keys[0] == nil {
			fail(m.call, sqlerr.GroupingMismatch, "The argument of grouping must be a key of GROUP BY.")
		}
		if slices.Contains(set, keys[0]) {
			return &expr.Literal{Value: int8(0), DataType: types.Byte}
		}
		return &expr.Literal{Value: int8(1), DataType: types.Byte}
	}
	if len(keys) > 0 && !slices.Equal(keys, expr.Defined(k.keys)) {
		fail(m.call, sqlerr.GroupingIDMismatch, "The arguments of grouping_id must be all keys of GROUP BY, in order.")
	}
	var bits int64
	for _, key := range k.keys {
		if bits <<= 1; !slices.Contains(set, key.Column) {
			bits |= 1
		}
	}
	return &expr.Literal{Value: bits, DataType: types.Long}
}
