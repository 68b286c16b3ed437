package cluster

import (
	"slices"

	"github.com/carbidesql/carbide/internal/cluster/shuffle"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// output is the rows that a stage has left in shared storage.
type output struct {
	columns []*expr.Column
	files   []shuffle.File
	// partitions holds the bytes that each takes in memory.
	partitions  []int64
	rows, bytes int64
	// exact means that the user asked for the partitions.
	exact bool
	// owner is the operator that the work is counted for.
	owner physical.Plan
}

// dealing says which of so many partitions each row goes to.
type dealing struct {
	count     int
	partition expr.Expr
}

func (q *query) byHash(keys []expr.Expr) *dealing {
	return &dealing{q.partitions, must(call(hashing{Keys: expr.Types(keys), Count: q.partitions}, keys))}
}

// store runs a flow as a stage. Without a dealing, its rows stay in their order.
func (q *query) store(rows flow, owner physical.Plan, deal *dealing) *output {
	return q.storeFirst(rows, owner, deal, 0)
}

// storeFirst is store, but may stop once it has enough rows, unless that is 0.
func (q *query) storeFirst(rows flow, owner physical.Plan, deal *dealing, enough int64) *output {
	if deal == nil {
		return q.storeIn(shuffle.Sink{Partitions: 1}, rows, owner, enough)
	}
	return q.storeIn(shuffle.Sink{Partitions: deal.count, Dealing: true}, rows.then(func(input physical.Plan) physical.Plan {
		return project(input, append(expr.PassOn(input.Output()), named([]expr.Expr{deal.partition})...))
	}), owner, enough)
}

// storeIn is storeFirst for a flow that is ready for a sink, which is yet to be told where its files go.
func (q *query) storeIn(sink shuffle.Sink, rows flow, owner physical.Plan, enough int64) *output {
	sink.Stores, sink.Folder = q.stores, q.folder
	columns, partitions := rows[0].plan.Output(), sink.Partitions
	stored := &output{columns: columns[:len(columns)-vector.Bit(sink.Dealing)], partitions: make([]int64, partitions), owner: owner}
	s := q.newStage(rows.then(func(input physical.Plan) physical.Plan {
		return &physical.Write{Input: input, Names: make([]string, len(columns)), Sink: &sink}
	}), owner)
	stored.files = make([]shuffle.File, len(s.tasks))
	counted := q.metricsOf(owner)
	take := func(task int, receipt any) {
		written := receipt.(shuffle.Written)
		stored.files[task], stored.rows, stored.bytes = written.File, stored.rows+written.Rows, stored.bytes+written.Bytes
		for i, bytes := range written.Partitions {
			stored.partitions[i] += bytes
		}
		counted.Add(metrics.ShuffleBytes, written.Size)
	}
	// Each wave has four times the tasks of the one before.
	for first, end := 0, len(s.tasks); first < len(s.tasks) && (enough == 0 || stored.rows < enough); first = end {
		if enough > 0 {
			end = min(5*first+1, len(s.tasks))
		}
		s.run(first, end, take)
	}
	stored.files = slices.DeleteFunc(stored.files, func(file shuffle.File) bool { return file.Rows == 0 })
	if counted.Add(metrics.MovedBytes, stored.bytes); partitions > 1 {
		counted.Add(metrics.Partitions, int64(partitions))
		counted.Add(metrics.LargestPartition, slices.Max(stored.partitions))
	}
	return stored
}

// scanOf returns a scan of all of an output, whose table a task can narrow.
func (q *query) scanOf(stored *output) *physical.Scan {
	table := &shuffle.Table{Stores: q.stores, Fields: expr.Fields(stored.columns), Files: stored.files, Count: len(stored.partitions), Exact: stored.exact, Part: stored.all()}
	scan := &physical.Scan{Node: nodeOf(stored.columns), Table: table, Selection: source.Selection{Columns: stored.columns, Output: stored.columns}}
	scan.Rows = float64(stored.rows)
	return scan
}

func (stored *output) all() shuffle.Part {
	return shuffle.Part{EndPartition: len(stored.partitions), EndFile: len(stored.files)}
}

// isSmall reports whether sending a task to some rows would take longer than the coordinator does over them.
func (q *query) isSmall(bytes int64) bool { return bytes <= q.settings.Cluster.LeastTask/8 }

// whole returns all of an output in one task.
func (q *query) whole(stored *output) flow {
	return flow{{plan: q.scanOf(stored), here: q.isSmall(stored.bytes)}}
}

// gather brings a flow's rows into one task, in their order.
func (q *query) gather(rows flow, owner physical.Plan) flow {
	if rows.single() {
		return rows
	}
	return q.whole(q.store(rows, owner, nil))
}

// here brings a flow's rows to the coordinator.
func (q *query) here(rows flow, owner physical.Plan) fragment {
	if len(rows) == 1 && rows[0].here {
		return rows[0]
	}
	return fragment{plan: q.scanOf(q.store(rows, owner, nil)), here: true}
}

// shuffled brings together the rows that agree in some keys, which for no keys is all.
func (q *query) shuffled(rows flow, owner physical.Plan, keys []expr.Expr) flow {
	if len(keys) == 0 {
		return q.gather(rows, owner)
	}
	rows = q.readPartitions(q.store(rows, owner, q.byHash(keys)))
	rows[0].by = columnsAmong(keys)
	return rows
}

// targetBytes is what a task of a stage with so much input should get.
func (q *query) targetBytes(total int64, most int) int64 {
	s := q.settings
	even := max(total/int64(tasksPerSlot*q.slots), min(s.LeastPartitionBytes, s.Cluster.LeastTask))
	return max(min(even, s.AdvisoryBytes*int64(max(q.threads, 1))), total/int64(most)+1)
}

// stretches joins neighbours until they reach a size, and returns where each stretch ends.
func stretches(sizes []int64, target int64) (ends []int) {
	var filled int64
	for i, size := range sizes {
		if filled += size; filled >= target || i == len(sizes)-1 {
			ends, filled = append(ends, i+1), 0
		}
	}
	return ends
}

// read divides an output by its files, which keeps its order.
func (q *query) read(stored *output) flow {
	scan := q.scanOf(stored)
	return flow{{plan: scan, slots: []any{scan.Table}, here: q.isSmall(stored.bytes), divide: func(most int) (tasks [][]any) {
		for _, part := range stored.byFiles(stored.all(), q.targetBytes(stored.bytes, most)) {
			tasks = append(tasks, []any{part})
		}
		return tasks
	}}}
}

// byFiles cuts a part into stretches of files that are about so large in all their partitions.
func (stored *output) byFiles(part shuffle.Part, target int64) (parts []shuffle.Part) {
	sizes := make([]int64, max(len(stored.files), 1))
	for i, file := range stored.files {
		sizes[i] = file.Bytes
	}
	for _, end := range stretches(sizes, target) {
		part.EndFile = min(end, len(stored.files))
		parts, part.FirstFile = append(parts, part), part.EndFile
	}
	return parts
}

// readPartitions gives each task whole partitions, several if they are small.
func (q *query) readPartitions(stored *output) flow {
	scan := q.scanOf(stored)
	return flow{{plan: scan, slots: []any{scan.Table}, exact: stored.exact, here: !stored.exact && q.isSmall(stored.bytes), divide: func(most int) (tasks [][]any) {
		sizes, total := stored.partitions, stored.bytes
		if stored.exact { // whose rows may be few and slow
			sizes = make([]int64, len(sizes))
			for i := range sizes {
				sizes[i] = stored.partitions[i] + q.settings.LeastPartitionBytes
			}
			total += int64(len(sizes)) * q.settings.LeastPartitionBytes
		}
		part := stored.all()
		for _, end := range q.coalesce(sizes, total, most) {
			part.EndPartition = end
			tasks, part.FirstPartition = append(tasks, []any{part}), end
		}
		return tasks
	}}}
}

// coalesce returns where each task's partitions end.
func (q *query) coalesce(sizes []int64, total int64, most int) []int {
	if (!q.settings.Adaptive || !q.settings.CoalescePartitions) && len(sizes) <= most {
		return stretches(sizes, 0)
	}
	return stretches(sizes, q.targetBytes(total, most))
}
