package cluster

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/cluster/shuffle"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/join"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

const (
	// defaultBroadcast is the most that every task reads of a join's side, unless the user has said.
	defaultBroadcast = 128 << 20
	// valueBytes is a guess at a value's size, before any has been measured.
	valueBytes = 16
	// mostSummarized is the most rows whose keys are sent to the tasks that scan the other side.
	mostSummarized = 1 << 20
)

// side is one input of a join.
type side struct {
	plan physical.Plan
	keys []expr.Expr
	// exchange counts the moving of its rows.
	exchange physical.Plan
	// divisible means that tasks can each have some of its rows, if they have all that could match those.
	divisible bool
}

func sidesOf(node *physical.Join) (left, right side) {
	of := func(input physical.Plan, keys []expr.Expr, divisible bool) side {
		if node.Algorithm == physical.SortMerge {
			input = input.Inputs()[0]
		}
		if is[*physical.Exchange](input) {
			return side{input.Inputs()[0], keys, input, divisible}
		}
		return side{input, keys, &physical.Exchange{Input: input}, divisible}
	}
	leftKeys, rightKeys := node.KeyExprs()
	return of(node.Left, leftKeys, node.Type != logical.RightOuter && node.Type != logical.FullOuter),
		of(node.Right, rightKeys, node.Type == logical.Inner || node.Type == logical.RightOuter)
}

// joined returns the join of two operators, of which the first is on the side that was planned to be built.
func (q *query) joined(node *physical.Join, built, probing physical.Plan) physical.Plan {
	copied := q.standsFor(node, new(*node))
	left, right := node.Orient(built, probing)
	copied.Connect(left, right, q.settings.JoinPartitions())
	return copied
}

func (q *query) broadcasts(bytes int64) bool {
	limit := int64(defaultBroadcast)
	if s := q.settings; s.AdaptiveBroadcastBytes != conf.Unset && s.Adaptive {
		limit = s.AdaptiveBroadcastBytes
	} else if s.BroadcastBytes != conf.Unset {
		limit = s.BroadcastBytes
	}
	return bytes <= limit
}

// join stores the side to be built, and chooses by its real size what becomes of the other.
func (q *query) join(node *physical.Join) flow {
	build, probe := node.Orient(sidesOf(node))
	if !travels(node, nil) {
		built, probing := q.here(q.flow(build.plan), build.exchange), q.here(q.flow(probe.plan), probe.exchange)
		built.bind()
		probing.plan = q.joined(node, built.plan, probing.plan)
		return flow{probing}.unpartitioned()
	}
	hashable := len(node.Keys) > 0 && !node.NullAware
	mustDeal, mustShare := hashable && node.Hinted && node.Algorithm != physical.SharedTable, !hashable || node.Hinted && node.Algorithm == physical.SharedTable
	estimate := int64(min(build.plan.EstimatedRows()*float64(valueBytes*len(build.plan.Output())), math.MaxInt64/2))
	var deal *dealing
	if hashable && (mustDeal || !probe.divisible || !mustShare && !q.broadcasts(estimate)) {
		deal = q.byHash(build.keys)
	}
	built := q.store(q.flow(build.plan), build.exchange, deal)
	q.summarize(node, build, built)
	rows := q.flow(probe.plan)
	shares := mustShare || !mustDeal && q.broadcasts(built.bytes) && (deal == nil || q.settings.Adaptive && q.settings.LocalReads)
	switch {
	case shares && (probe.divisible || rows.single()):
		q.noteJoin(node, build, probe, built, nil, false)
		rows = rows.then(func(input physical.Plan) physical.Plan { return q.joined(node, q.scanOf(built), input) })
		if !probe.divisible {
			rows[0].by = nil
		}
		return rows.unpartitioned()
	case !hashable:
		other := q.store(rows, probe.exchange, nil)
		if rows = q.read(built); !build.divisible {
			rows = q.whole(built)
		}
		rows[0].here = rows[0].here && q.isSmall(other.bytes)
		return rows.then(func(input physical.Plan) physical.Plan { return q.joined(node, input, q.scanOf(other)) })
	case deal == nil:
		built = q.store(q.read(built), build.exchange, q.byHash(build.keys))
	}
	return q.byPartitions(node, build, probe, built, q.store(rows, probe.exchange, q.byHash(probe.keys)))
}

// summarize makes filters of the built side's keys, for the scans that have yet to be divided.
func (q *query) summarize(node *physical.Join, build side, built *output) {
	var keys []expr.Expr
	var summaries []*join.Summary
	for i, key := range node.Keys {
		if key.Filter == 0 || key.NullSafe || built.rows > mostSummarized {
			continue
		}
		if summary := join.NewSummary(build.keys[i].Type(), int(built.rows)); summary != nil {
			keys, summaries, q.filters[key.Filter] = append(keys, build.keys[i]), append(summaries, summary), summary
		}
	}
	if keys == nil {
		return
	}
	account := files.PlanningMemory("Runtime filters")
	defer account.Close()
	q.runHere(fragment{plan: project(q.scanOf(built), named(keys)), here: true}, build.exchange, func(b *vector.Batch) error {
		for i, summary := range summaries {
			summary.Add(account, b.Columns[i])
		}
		return nil
	})
}

// byPartitions joins two shuffled sides. A partition that is far larger than the others is shared among tasks by the files of its larger side.
func (q *query) byPartitions(node *physical.Join, build, probe side, built, probing *output) flow {
	outputs, divisible := [2]*output{built, probing}, [2]bool{build.divisible, probe.divisible}
	sizes := make([]int64, q.partitions)
	for i := range sizes {
		sizes[i] = built.partitions[i] + probing.partitions[i]
	}
	total, s := built.bytes+probing.bytes, q.settings
	limit := max(int64(s.SkewFactor*float64(slices.Sorted(slices.Values(sizes))[len(sizes)/2])), s.SkewedBytes)
	if s.SkewedBytes == conf.Unset {
		limit = max(limit, q.targetBytes(total, math.MaxInt))
	}
	larger := func(partition int) int {
		return vector.Bit(probing.partitions[partition] > built.partitions[partition])
	}
	skewed := map[int]bool{}
	for partition, size := range sizes {
		if s.Adaptive && s.SplitSkew && size > limit && divisible[larger(partition)] && len(outputs[larger(partition)].files) > 1 {
			skewed[partition] = true
		}
	}
	q.noteJoin(node, build, probe, built, probing, len(skewed) > 0)
	scans := [2]*physical.Scan{q.scanOf(built), q.scanOf(probing)}
	f := fragment{plan: q.joined(node, scans[0], scans[1]), slots: []any{scans[0].Table, scans[1].Table}, here: q.isSmall(total)}
	f.divide = func(most int) (tasks [][]any) {
		add := func(first, end int) {
			parts := [2]shuffle.Part{built.all(), probing.all()}
			for i := range parts {
				parts[i].FirstPartition, parts[i].EndPartition = first, end
			}
			if end-first > 1 || !skewed[first] || most < math.MaxInt {
				tasks = append(tasks, []any{parts[0], parts[1]})
				return
			}
			cut := larger(first)
			pieces := max(sizes[first]/min(q.targetBytes(total, most), limit+1), 2)
			for _, parts[cut] = range outputs[cut].byFiles(parts[cut], outputs[cut].bytes/pieces) {
				tasks = append(tasks, []any{parts[0], parts[1]})
			}
		}
		first := 0
		for _, end := range q.coalesce(sizes, total, most) {
			for partition := first; partition < end && most == math.MaxInt; partition++ {
				if skewed[partition] && first < partition {
					add(first, partition)
				}
				if skewed[partition] {
					add(partition, partition+1)
					first = partition + 1
				}
			}
			if first < end {
				add(first, end)
			}
			first = end
		}
		return tasks
	}
	if len(skewed) == 0 && probe.divisible {
		f.by = columnsAmong(probe.keys)
	}
	return flow{f}
}

// noteJoin has explain show how the rows really moved. Probing is nil if they stayed where they were.
func (q *query) noteJoin(node *physical.Join, build, probe side, built, probing *output, skewed bool) {
	moved := func(of side, stored *output) physical.Plan {
		base := physical.Node{Columns: of.plan.Output(), Rows: of.plan.EstimatedRows()}
		exchange := &physical.Exchange{Node: base, Input: of.plan, Distribution: physical.Broadcast}
		q.profile.Metrics[exchange] = q.metricsOf(of.exchange)
		if q.metricsOf(of.exchange).Add(metrics.OutputRows, stored.rows); len(stored.partitions) == 1 && probing == nil {
			return exchange
		}
		exchange.Distribution, exchange.Keys, exchange.Partitions = physical.HashPartitioning, of.keys, len(stored.partitions)
		read := &physical.ShuffleRead{Node: base, Input: exchange, Local: probing == nil, Coalesced: q.settings.CoalescePartitions, Skewed: skewed}
		if probing == nil {
			return &physical.Exchange{Node: base, Input: read, Distribution: physical.Broadcast}
		} else if !q.settings.Adaptive || !read.Coalesced && !skewed {
			return exchange
		}
		return read
	}
	ran := new(*node)
	first, second := moved(build, built), probe.plan
	if probing != nil {
		second = moved(probe, probing)
	}
	if ran.Skewed = skewed; node.Algorithm != physical.SortMerge && len(node.Keys) > 0 {
		ran.Algorithm = map[bool]physical.Algorithm{true: physical.SharedTable, false: physical.Partitioned}[probing == nil]
	} else if node.Algorithm == physical.SortMerge {
		first = &physical.Sort{Node: *first.Base(), Input: first, Keys: expr.Ascending(build.keys), Local: true}
		second = &physical.Sort{Node: *second.Base(), Input: second, Keys: expr.Ascending(probe.keys), Local: true}
	}
	ran.Left, ran.Right = node.Orient(first, second)
	q.profile.Replaced[node], q.profile.Metrics[ran] = ran, q.metricsOf(node)
}
