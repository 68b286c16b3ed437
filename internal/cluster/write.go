package cluster

import (
	"context"

	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// write has the tasks make the files, and commits those of the attempts that count.
func (q *query) write(node *physical.Write) {
	rows := q.flow(node.Input)
	account := q.resources.Memory.Open("Writing")
	defer account.Close()
	write := must(node.Sink.Begin(q.ctx, source.WriteRequest{Schema: node.Schema(), Settings: q.settings, Memory: account, Metrics: q.metricsOf(node)}))
	if write == nil {
		return
	}
	committed := false
	defer func() {
		if !committed {
			write.Abort()
		}
	}()
	var assigned source.Sink
	if delegator, ok := write.(source.Delegator); ok && (len(rows) > 1 || !rows[0].here) {
		assigned = delegator.Delegate()
	}
	if _, err := codec().Encode(assigned); assigned == nil || err != nil {
		committed = true // which is now the operator's business
		f := q.here(rows, node)
		f.plan = q.standsFor(node, &physical.Write{Input: f.plan, Names: node.Names, Sink: begun{node.Sink, write}})
		q.runHere(f, node, nil)
		return
	}
	// A task's threads write a part each, where one machine would cut finer to keep its cores busy.
	parts := q.threads
	if limited, ok := write.(source.LimitedWrite); ok {
		most := limited.MostParts(q.slots * q.threads)
		for i := range rows {
			if most < len(rows[i].tasks()) && most < tasksPerSlot*q.slots {
				rows[i].most = most
			}
		}
		parts = min(parts, max(most/len(rows[0].tasks()), 1))
	}
	s := q.newStage(rows.then(func(input physical.Plan) physical.Plan {
		return q.standsFor(node, &physical.Write{Input: input, Names: node.Names, Sink: &limitedSink{assigned, parts}})
	}), node)
	receipts := make([]any, len(s.tasks))
	s.run(0, len(s.tasks), func(task int, receipt any) { receipts[task] = receipt })
	check(write.(source.Delegator).Adopt(receipts))
	check(write.Commit())
	committed = true
}

// begun is a sink whose write has begun.
type begun struct {
	source.Sink
	write source.Write
}

func (b begun) Begin(context.Context, source.WriteRequest) (source.Write, error) { return b.write, nil }

// limitedSink is written in at most so many parts.
type limitedSink struct {
	source.Sink
	Parts int
}

func (s *limitedSink) Begin(ctx context.Context, request source.WriteRequest) (source.Write, error) {
	write, err := s.Sink.Begin(ctx, request)
	return limitedWrite{write, s.Parts}, err
}

type limitedWrite struct {
	source.Write
	parts int
}

func (w limitedWrite) MostParts(int) int { return w.parts }
func (w limitedWrite) Receipt() any      { return w.Write.(source.Receipted).Receipt() }
