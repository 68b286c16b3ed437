package cluster

import (
	"cmp"
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/cluster/shuffle"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// isDistant reports whether a plan reads anything that tasks can.
func (q *query) isDistant(plan physical.Plan) bool {
	distant, known := q.distant[plan]
	if known {
		return distant
	}
	switch node := plan.(type) {
	case *physical.Scan:
		distant = len(node.Table.Locations()) > 0 && node.Table.Format() != source.MemoryFormat
	case *physical.Range:
		distant = true
	case *physical.Reuse:
		distant = q.isDistant(node.Of)
	case *physical.UnionLoop: // whose levels are small, and many
	default:
		distant = slices.ContainsFunc(plan.Inputs(), q.isDistant)
	}
	q.distant[plan] = distant
	return distant
}

// local returns a plan as it is, for the coordinator.
func (q *query) local(plan physical.Plan) flow {
	walk(plan, func(node physical.Plan) { q.origins[node] = node })
	return flow{{plan: plan, here: true}}
}

// flow runs the stages below a plan's last exchanges, and returns the rest.
func (q *query) flow(plan physical.Plan) flow {
	if _, shared := plan.(*physical.Reuse); !shared && !q.isDistant(plan) {
		return q.local(plan)
	}
	switch node := plan.(type) {
	case *physical.Scan:
		return q.scan(node)
	case *physical.Range:
		return q.numbers(node)
	case *physical.Reuse:
		if q.shared[node.Of] == nil {
			q.shared[node.Of] = q.store(q.flow(node.Of.Input), node.Of, nil)
		}
		return q.read(q.shared[node.Of]).then(func(input physical.Plan) physical.Plan {
			return q.standsFor(node, renamed(input, node.Sources, node.Columns))
		})
	case *physical.Union:
		return q.union(node)
	case *physical.Join:
		return q.join(node)
	case *physical.Aggregate:
		return q.aggregate(node)
	case *physical.Window:
		return q.window(node)
	case *physical.Sort:
		if !node.Local {
			return q.sort(node)
		}
	case *physical.TopN:
		return q.topN(node)
	case *physical.Limit:
		return q.limit(node)
	case *physical.Repartition:
		return q.repartition(node)
	}
	rows := q.input(plan, plan.Inputs()[0])
	if call, ok := plan.(*physical.Python); ok && call.Call.Table >= 0 && call.Call.Mode == function.TableFunction && !rows[0].exact {
		rows = q.gather(rows, plan)
	}
	return q.apply(rows, plan)
}

// input returns the flow of an input, on the coordinator if the operators that are to follow cannot leave it.
func (q *query) input(node, input physical.Plan) flow {
	rows := q.flow(input)
	if !travels(node, input) {
		return flow{q.here(rows, input)}
	}
	return rows
}

// apply adds some operators, of which each is the input of the next.
func (q *query) apply(rows flow, nodes ...physical.Plan) flow {
	return rows.then(func(input physical.Plan) physical.Plan {
		for _, node := range nodes {
			input = q.over(node, input)
		}
		return input
	})
}

func (q *query) union(node *physical.Union) (rows flow) {
	for _, branch := range node.Branches {
		rows = append(rows, q.flow(branch).then(func(input physical.Plan) physical.Plan {
			return q.standsFor(node, renamed(input, branch.Output(), node.Columns))
		})...)
	}
	return rows
}

func (q *query) window(node *physical.Window) flow {
	chain := []physical.Plan{node}
	for range 1 + 2*vector.Bit(is[*physical.GroupLimit](node.Input)) {
		chain = slices.Insert(chain, 0, chain[0].Inputs()[0])
	}
	rows := q.input(node, chain[0].Inputs()[0])
	if !rows.groupedBy(node.PartitionBy) {
		rows = q.shuffled(rows, chain[slices.IndexFunc(chain, is[*physical.Exchange])], node.PartitionBy)
	}
	return q.apply(rows, chain...).unpartitioned()
}

func is[P physical.Plan](node physical.Plan) bool {
	_, ok := node.(P)
	return ok
}

// unpartitioned is for the flow of an operator that keeps its rows in their tasks, but not in the user's partitions.
func (rows flow) unpartitioned() flow {
	for i := range rows {
		rows[i].exact = false
	}
	return rows
}

func (q *query) topN(node *physical.TopN) flow {
	rows := q.input(node, node.Input)
	if !rows.single() {
		rows = q.gather(rows.then(func(input physical.Plan) physical.Plan {
			return &physical.TopN{Node: nodeOf(input.Output()), Input: input, Keys: node.Keys, Count: node.Offset + node.Count, Filter: node.Filter}
		}), node)
	}
	return q.apply(rows, node).unpartitioned()
}

func (q *query) limit(node *physical.Limit) flow {
	rows := q.flow(node.Input)
	switch {
	case rows.single():
	case node.Count == logical.NoLimit || node.Count > math.MaxInt64-node.Offset:
		rows = q.gather(rows, node)
	default:
		rows = q.whole(q.storeFirst(firstOf(rows, node.Offset+node.Count), node, nil, node.Offset+node.Count))
	}
	return q.apply(rows, node).unpartitioned()
}

// firstOf keeps so many rows of each task.
func firstOf(rows flow, count int64) flow {
	return rows.then(func(input physical.Plan) physical.Plan {
		return &physical.Limit{Node: nodeOf(input.Output()), Input: input, Count: count}
	})
}

// sampledRows is about how many decide the ranges of a sort, for each of them.
const sampledRows = 100

// sort deals the rows into ranges. Their limits come from the first rows of each task, which bias only the ranges' sizes.
func (q *query) sort(node *physical.Sort) flow {
	exchange := node.Input
	rows := q.input(node, exchange.Inputs()[0])
	if !rows.single() && slices.ContainsFunc(rows, fragment.holdsRows) {
		rows = q.read(q.store(rows, exchange, nil)) // sampling would otherwise do all their work again
	}
	if rows.single() {
		return q.apply(rows, exchange, node).unpartitioned()
	}
	keys, tasks := logical.Expressions(&logical.Sort{Keys: node.Keys}), 0
	for _, f := range rows {
		tasks += len(f.tasks())
	}
	sampled := firstOf(rows.then(func(input physical.Plan) physical.Plan { return project(input, named(keys)) }), int64(sampledRows*q.partitions/tasks+1))
	sampled = q.uncounted(sampled)
	var sample [][]vector.Value
	q.runHere(q.here(sampled, exchange), exchange, func(b *vector.Batch) error {
		for row := range b.Len {
			sample = append(sample, b.Row(row))
		}
		return nil
	})
	stored := q.store(rows, exchange, &dealing{q.partitions, must(newRanges(node.Keys, sample, q.partitions))})
	return q.apply(q.readPartitions(stored), exchange, node)
}

// holdsRows reports whether a fragment has an operator that must see much before it gives anything, or that is slow.
func (f fragment) holdsRows() (holds bool) {
	walk(f.plan, func(node physical.Plan) {
		holds = holds || !is[*physical.Scan](node) && !is[*physical.Range](node) && !is[*physical.Project](node) && !is[*physical.Filter](node)
	})
	return holds || f.here
}

// uncounted keeps a flow's rows from being counted twice, by giving it copies of the operators.
func (q *query) uncounted(rows flow) flow {
	var copied func(physical.Plan) physical.Plan
	copied = func(node physical.Plan) physical.Plan {
		switch leaf := node.(type) {
		case *physical.Scan:
			return new(*leaf)
		case *physical.Range: // which is its own slot
			return leaf
		}
		node = q.over(node, copied(node.Inputs()[0]))
		delete(q.origins, node)
		return node
	}
	return rows.then(copied)
}

// named gives a column to each expression that is not one.
func named(exprs []expr.Expr) []expr.Named {
	items := make([]expr.Named, len(exprs))
	for i, e := range exprs {
		items[i] = expr.Named{Column: expr.NewColumn("key", e.Type(), e.Nullable()), Expr: e}
	}
	return items
}

func (q *query) repartition(node *physical.Repartition) flow {
	rows := q.input(node, node.Input)
	switch {
	case len(rows) == 1 && rows[0].here:
		rows = q.apply(rows, node)
		rows[0].exact = true
		return rows
	case node.Method == logical.Coalesce && node.Count == 1 || node.Method == logical.Coalesce && rows.single():
		return q.apply(q.gather(rows, node), node)
	case node.Method == logical.Coalesce:
		if len(rows) > 1 {
			rows = q.read(q.store(rows, node, nil))
		}
		rows = rows.then(func(input physical.Plan) physical.Plan {
			return q.standsFor(node, &physical.Repartition{Node: node.Node, Input: input, Method: logical.Coalesce, Count: 1})
		})
		rows[0].most = min(node.Count, cmp.Or(rows[0].most, node.Count))
		return rows
	}
	stored := q.storeIn(shuffle.Sink{Partitions: node.Count}, q.apply(rows, node), node, 0)
	stored.exact = true
	rows = q.readPartitions(stored)
	if node.Method == logical.ByHash {
		rows[0].by = columnsAmong(logical.Expressions(&logical.Sort{Keys: node.Keys}))
	}
	return rows
}
