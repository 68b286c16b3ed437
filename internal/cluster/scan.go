package cluster

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

const (
	// tasksPerSlot trades workers finishing together against each task building its joins' tables again.
	tasksPerSlot = 2
	// threadBytes is the most of the input that a task has for each of its threads.
	threadBytes = 256 << 20
	// openingBytes is what opening a file is worth.
	openingBytes = 256 << 10
)

// tasksFor returns how many tasks share an input of some size.
func (q *query) tasksFor(bytes int64, most int) int {
	spread := min(int64(tasksPerSlot*q.slots), bytes/max(q.settings.Cluster.LeastTask, 1))
	return int(min(max(spread, (bytes-1)/(threadBytes*int64(max(q.threads, 1)))+1, 1), int64(most)))
}

// scan prunes a table on the coordinator, which reads none of its rows.
func (q *query) scan(node *physical.Scan) flow {
	account := files.PlanningMemory("Dividing a scan")
	defer account.Close()
	counted := &metrics.Set{}
	request := source.Request{Selection: node.Selection, Settings: q.settings, Threads: 1, Memory: account, Metrics: counted, Elsewhere: true}
	request.RuntimeFilters = exec.RuntimeFilters(node, learnt(q.filters), account, q.settings)
	portable, ok := must(node.Table.Scan(q.ctx, request)).(*files.Portable)
	if !ok {
		return q.local(node)
	}
	copied := q.standsFor(node, new(*node))
	if copied.Table = &portable.Portion; !travels(copied, nil) {
		return q.local(node)
	}
	q.metricsOf(node).Add(metrics.FilesSkipped, counted.Get(metrics.FilesSkipped))
	return flow{{plan: copied, slots: []any{copied.Table}, divide: func(most int) [][]any { return q.divideFiles(portable.Pieces, most) }}}
}

// divideFiles gives each task neighbouring files, and cuts those that are large beside a task's share.
func (q *query) divideFiles(all []files.Piece, most int) (tasks [][]any) {
	overhead := min(openingBytes, q.settings.Cluster.LeastTask)
	var left int64
	for _, piece := range all {
		left += piece.Size + overhead
	}
	var share []files.Piece
	wanted := int64(q.tasksFor(left, most))
	target := (left + wanted - 1) / wanted
	room := target
	for _, piece := range all {
		for rest := true; rest; {
			size := piece.Size - piece.From + overhead
			taken := piece
			if rest = size > room+target/4 && piece.Size-piece.From > room && int64(len(tasks)+1) < wanted; rest {
				taken.To, piece.From, size = piece.From+room, piece.From+room, room
			}
			if share, room = append(share, taken), room-size; room < target/8+1 && int64(len(tasks)+1) < wanted {
				tasks, share, room = append(tasks, []any{share}), nil, target+max(room, -target/2)
			}
		}
	}
	if share != nil || tasks == nil {
		tasks = append(tasks, []any{share})
	}
	return tasks
}

// span is a task's share of a Range.
type span struct{ Start, End int64 }

func rangeRows(node *physical.Range) int64 {
	return int64(min(max((float64(node.End)-float64(node.Start))/float64(node.Step), 0), math.MaxInt64/16))
}

func rangeBytes(node *physical.Range) int64 {
	return rangeRows(node) * int64(types.Int64Layout.Width())
}

func (q *query) numbers(node *physical.Range) flow {
	copied := q.standsFor(node, new(*node))
	return flow{{plan: copied, slots: []any{copied}, divide: func(most int) [][]any {
		tasks := make([][]any, min(int64(q.tasksFor(rangeBytes(node), most)), max(rangeRows(node)/2, 1)))
		each := rangeRows(node) / int64(len(tasks)) * node.Step
		for i := range tasks {
			share := span{node.Start + int64(i)*each, node.Start + int64(i+1)*each}
			if i == len(tasks)-1 {
				share.End = node.End
			}
			tasks[i] = []any{share}
		}
		return tasks
	}}}
}
