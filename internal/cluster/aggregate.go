package cluster

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

func (q *query) aggregate(final *physical.Aggregate) flow {
	exchange := final.Input.(*physical.Exchange)
	partial := exchange.Input.(*physical.Aggregate)
	rows, keys := q.input(final, partial.Input), expr.Definitions(partial.Keys)
	ordered := slices.ContainsFunc(partial.Calls, expr.Aggregate.SeesOrder)
	if !rows.groupedBy(keys) && partial.Sorted && ordered {
		rows = q.gather(rows, exchange) // each group's rows must come in their order
	}
	if rows.groupedBy(keys) {
		rows = q.apply(rows, partial, exchange, final).unpartitioned()
		if by := expr.Defined(partial.Keys); len(by) > 0 {
			rows[0].by = by
		}
		return rows
	}
	var distinct []expr.Aggregate
	for _, call := range partial.Calls {
		if call.Distinct && !call.Function.IgnoresDuplicates {
			distinct = append(distinct, call)
		}
	}
	if distinct == nil {
		return q.inHalves(rows, final, partial.Keys, partial.Calls)
	}
	return q.withDistinct(rows, final, distinct)
}

// phases returns an aggregation's three operators, and the first of them.
func phases(input physical.Plan, half physical.Half, columns []*expr.Column, keys []expr.Named, calls []expr.Aggregate) (final, partial *physical.Aggregate) {
	partial = &physical.Aggregate{Node: nodeOf(columns), Input: input, Half: half, Keys: keys, Calls: calls}
	final = new(*partial)
	final.Phase, final.Input = physical.Final, &physical.Exchange{Node: partial.Node, Input: partial}
	return final, partial
}

// inHalves has each task combine its own rows, and shuffles their states.
func (q *query) inHalves(rows flow, planned *physical.Aggregate, keys []expr.Named, calls []expr.Aggregate) flow {
	by := expr.Defined(keys)
	saved := slices.Clone(by)
	for _, call := range calls {
		for _, t := range call.Function.Saved {
			saved = append(saved, expr.NewColumn("state", t, true))
		}
	}
	rows = rows.then(func(input physical.Plan) physical.Plan {
		final, partial := phases(input, physical.Saving, saved, keys, calls)
		q.standsFor(planned.Input.Inputs()[0], partial)
		return final
	})
	return q.shuffled(rows, planned.Input, asExprs(by)).then(func(input physical.Plan) physical.Plan {
		final, _ := phases(input, physical.Merging, planned.Columns, expr.PassOn(by), calls)
		return q.standsFor(planned, final)
	})
}

const leastSpread = 4

// withDistinct first brings equal arguments together. If all DISTINCT calls have the same ones, they
// share in choosing a row's task, so that one group's values still spread over the cluster.
func (q *query) withDistinct(rows flow, planned *physical.Aggregate, distinct []expr.Aggregate) flow {
	var computed []expr.Named
	columnFor := func(e expr.Expr) expr.Expr {
		at := slices.IndexFunc(computed, func(item expr.Named) bool { return expr.Equal(item.Expr, e) })
		if at < 0 {
			at, computed = len(computed), append(computed, named([]expr.Expr{e})...)
		}
		return computed[at].Column
	}
	partial := planned.Input.Inputs()[0].(*physical.Aggregate)
	keys, calls := slices.Clone(partial.Keys), slices.Clone(partial.Calls)
	for i := range keys {
		keys[i].Expr = columnFor(keys[i].Expr)
	}
	by := expr.Definitions(keys)
	filtered := slices.ContainsFunc(calls, func(call expr.Aggregate) bool { return call.Filter != nil })
	spreads := !filtered && !slices.ContainsFunc(distinct, func(call expr.Aggregate) bool { return !slices.EqualFunc(call.Args, distinct[0].Args, expr.Equal) })
	for i := 0; i < len(calls) && !filtered; i++ { // an argument may fail on the rows that a FILTER leaves out
		calls[i].Args = slices.Clone(calls[i].Args)
		for a, arg := range calls[i].Args {
			calls[i].Args[a] = columnFor(arg)
		}
	}
	if filtered {
		computed = append(computed, expr.PassOn(partial.Input.Output())...)
	}
	columns := expr.Defined(computed)
	rows = rows.then(func(input physical.Plan) physical.Plan {
		if input = project(input, computed); spreads && len(distinct) == len(calls) {
			input, _ = phases(input, physical.Saving, columns, expr.PassOn(columns), nil)
		}
		return input
	})
	if spreads {
		// A group is in a few neighbouring partitions, and so in few tasks unless it is large. Few groups need more to fill them all.
		spread := max(leastSpread, q.partitions/32, int(float64(leastSpread*q.partitions)/max(planned.Rows, 1)))
		deal := hashing{Count: q.partitions, Salts: len(distinct[0].Args), Spread: min(spread, q.partitions)}
		for _, arg := range distinct[0].Args {
			by = append(by, columnFor(arg))
		}
		deal.Keys = expr.Types(by)
		return q.inHalves(q.readPartitions(q.store(rows, planned.Input, &dealing{q.partitions, must(call(deal, by))})), planned, keys, calls)
	}
	return q.shuffled(rows, planned.Input, by).then(func(input physical.Plan) physical.Plan {
		final, first := phases(input, physical.Whole, planned.Columns, keys, calls)
		q.standsFor(partial, first)
		return q.standsFor(planned, final)
	})
}
