package join

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/sort"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// partitioned is a join of two shuffled sides. Each worker joins one task at a
// time with a table of its own. Where even that is too large, as under one very
// frequent key, it builds the table piece by piece and probes each piece with
// all the task's rows.
type partitioned struct {
	sides
	op           *pipeline.Operator
	built, probe *shuffled
	tasks        []task
	// coalesced and skewed say that partitions were joined, and cut.
	coalesced, skewed bool
}

// task is the shares of both sides that one morsel joins.
type task struct{ build, probe []pipeline.Share }

// plan turns the measured partitions into tasks of about equal size.
func (p *partitioned) plan() {
	tuning, sizes := &p.op.Settings.Tuning, make([]int, len(p.probe.partitions))
	for i, shares := range p.probe.partitions {
		_, sizes[i] = measure(shares)
	}
	share := (p.built.size() + p.probe.size()) / int64(4*p.op.Threads)
	target := min(max(share, tuning.LeastPartitionBytes), tuning.AdvisoryBytes, p.op.Allowance()/int64(4*p.op.Threads))
	skewedFrom := max(2*share, tuning.LeastPartitionBytes)
	if tuning.SkewedBytes != conf.Unset {
		skewedFrom = tuning.SkewedBytes
	}
	skewedFrom = max(skewedFrom, int64(tuning.SkewFactor*float64(slices.Sorted(slices.Values(sizes))[len(sizes)/2])))
	splits := tuning.Adaptive && tuning.SplitSkew
	if len(p.buildKeys) == 0 {
		splits, skewedFrom, target = true, 0, min(target, p.probe.size()/int64(4*p.op.Threads))
	}
	filled := target // of the last task
	for i, probe := range p.probe.partitions {
		build := p.built.partitions[i]
		_, size := measure(build, probe)
		switch {
		case len(build) == 0 && !p.keepsProbe, len(probe) == 0 && !p.marksBuild(), size == 0:
		case splits && !p.marksBuild() && int64(sizes[i]) > skewedFrom:
			// Each part builds the partition's table again, so there are few.
			parts := min(int64(sizes[i])/max(target, 1)+1, int64(4*p.op.Threads))
			for part := range slices.Chunk(probe, (len(probe)-1)/int(parts)+1) {
				p.tasks = append(p.tasks, task{build, part})
				p.skewed = p.skewed || len(part) < len(probe) && len(p.buildKeys) > 0
			}
			filled = target
		case tuning.Adaptive && tuning.CoalescePartitions && filled+int64(size) <= target:
			last := &p.tasks[len(p.tasks)-1]
			last.build, last.probe = append(last.build, build...), append(last.probe, probe...)
			filled, p.coalesced = filled+int64(size), true
		default:
			p.tasks, filled = append(p.tasks, task{slices.Clip(build), slices.Clip(probe)}), int64(size)
		}
	}
	largest := 0
	for _, work := range p.tasks {
		_, size := measure(work.build, work.probe)
		largest = max(largest, size)
	}
	p.op.Metrics.Add(metrics.Partitions, int64(len(p.tasks)))
	p.op.Metrics.Add(metrics.LargestPartition, int64(largest))
}

func (p *partitioned) stream() pipeline.Stream {
	return p.op.Morsels(len(p.tasks), func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		return func(morsel int) error { return p.join(p.tasks[morsel], next) }, nil
	})
}

func (p *partitioned) join(work task, next pipeline.Push) error {
	op := p.op.Part(p.op.Threads)
	defer op.Memory.Close()
	var matched []bool // by probe row, in earlier pieces
	for last := false; !last; {
		end, room := 0, op.Allowance()
		for ; end < len(work.build) && (end == 0 || room > 0); end++ {
			room -= tableBytes(int64(work.build[end].Bytes), int64(work.build[end].Len()))
		}
		piece := task{work.build[:end], work.probe}
		if work.build, last = work.build[end:], end == len(work.build); !last && matched == nil {
			rows, _ := measure(work.probe)
			matched = op.Memory.Zeroed[bool](rows)
		}
		if err := p.joinPiece(op.Part(1), piece, matched, last, next); err != nil {
			return err
		}
	}
	return nil
}

func (p *partitioned) joinPiece(op *pipeline.Operator, piece task, matched []bool, last bool, next pipeline.Push) error {
	defer op.Memory.Close()
	table := &Table{sides: p.sides, op: op, partial: true}
	b, err := table.collect(p.built.stream(op, piece.build))
	if err == nil {
		err = b.finish()
	}
	if err != nil {
		return err
	}
	prober, err := table.newProber(next)
	if err != nil {
		return err
	}
	prober.more = !last
	rows := p.probe.stream(op, piece.probe)
	if p.node.Algorithm == physical.SortMerge {
		columns := physical.Node{Columns: p.probeColumns}
		order := &physical.Sort{Node: columns, Input: &physical.Values{Node: columns}, Keys: expr.Ascending(p.probeKeys)}
		if rows, err = sort.Sort(op.Part(1), order, rows); err != nil {
			return err
		}
	}
	err = op.Forward(rows, expr.Types(p.probeColumns), func(in *vector.Batch) error {
		if matched != nil {
			prober.earlier, matched = matched[:in.Len], matched[in.Len:]
		}
		return prober.push(in)
	})
	if err != nil || !p.marksBuild() {
		return err
	}
	read, err := table.readMarked(nil, next)
	for morsel := 0; err == nil && morsel < table.markedMorsels(); morsel++ {
		err = read(morsel)
	}
	return err
}
