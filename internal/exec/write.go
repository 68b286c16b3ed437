package exec

import (
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// partsPerThread trades the number of files against workers finishing together.
const partsPerThread = 4

// write stores each stretch of morsels as one part, so the parts keep the rows' order.
func (r *run) write(op *pipeline.Operator, node *physical.Write) error {
	write, err := node.Sink.Begin(op.Context, source.WriteRequest{Schema: node.Schema(), Settings: op.Settings, Memory: op.Memory, Metrics: op.Metrics, FirstPart: op.FirstPartition})
	if err != nil || write == nil {
		return err
	}
	complete := false
	defer func() {
		if !complete {
			write.Abort()
		}
	}()
	parts := partsPerThread * op.Threads
	if limited, ok := write.(source.LimitedWrite); ok {
		parts = limited.MostParts(op.Threads)
	} else if source.IsPartitioned(write) {
		parts = op.Threads // each one more would be another file in every partition
	}
	_, err = r.consume(node.Input, func(rows pipeline.Stream) ([]*partWriter, error) {
		return op.Drain(rows.Coalesce(parts), func(w *pipeline.Worker) (*partWriter, error) {
			return &partWriter{write: write, worker: w}, nil
		})
	})
	if err == nil {
		err = write.Commit()
	}
	if receipted, ok := write.(source.Receipted); ok && err == nil {
		r.profile.Receipt = receipted.Receipt()
	}
	complete = err == nil
	return err
}

type partWriter struct {
	write  source.Write
	worker *pipeline.Worker
	open   source.Writer
}

func (p *partWriter) Push(b *vector.Batch) (err error) {
	if p.open == nil {
		if p.open, err = p.write.NewWriter(p.worker.Morsel); err != nil {
			return err
		}
	}
	return p.open.Write(b)
}

func (p *partWriter) EndMorsel() error {
	if p.open == nil {
		return nil
	}
	defer func() { p.open = nil }()
	return p.open.Close()
}
