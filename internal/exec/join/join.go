package join

import (
	"slices"
	"sync"

	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

const (
	// The sides are swapped once the built one has this many rows, and this many
	// times those that were estimated for it and for the other.
	leastSwappedRows = 1 << 16
	swapFactor       = 4
)

// Input is one side of a join, which has not started yet.
type Input struct {
	Plan physical.Plan
	// Exchange owns the side's rows while they are shuffled.
	Exchange *pipeline.Operator
	// Stream starts the side. Consume does too, and frees what made its rows once they have been drained.
	Stream  func() (pipeline.Stream, error)
	Consume func(drain func(pipeline.Stream) error) error
}

// Outcome is how a join ran, once the sizes of its sides were known.
type Outcome struct {
	Algorithm physical.Algorithm
	BuildLeft bool
	// Empty means that the built side decided the result, and the other never ran.
	Empty             bool
	Coalesced, Skewed bool
	// Shuffled says, for the left and the right side, whether its rows were dealt out.
	Shuffled   [2]bool
	Partitions int
}

// Publish makes a runtime filter known to the scans that have yet to start. The
// function returns it for a column of the filtered type, or else nil.
type Publish func(physical.RuntimeFilterID, func(*expr.Column) source.RuntimeFilter)

// driver runs one join, and chooses each step by what the ones before have measured.
type driver struct {
	Outcome
	op           *pipeline.Operator
	node         *physical.Join
	build, probe Input
	publish      Publish
}

// Run runs as much of a join as has to see all its input, and returns the rest.
func Run(op *pipeline.Operator, node *physical.Join, left, right Input, publish Publish) (pipeline.Stream, Outcome, error) {
	d := &driver{op: op, node: node, publish: publish}
	d.build, d.probe = node.Orient(left, right)
	leftKeys, rightKeys := node.KeyExprs()
	build, probe := node.Orient(side{left.Plan.Output(), leftKeys}, side{right.Plan.Output(), rightKeys})
	start := d.shuffleFirst
	if node.Algorithm == physical.SharedTable {
		start = d.buildFirst
	}
	rows, err := start(build, probe)
	d.Algorithm, d.BuildLeft = d.node.Algorithm, d.node.BuildLeft
	return rows, d.Outcome, err
}

func (d *driver) adapts() bool {
	return d.op.Settings.Adaptive && !d.node.Hinted && len(d.node.Keys) > 0
}

// switchTo changes the algorithm and, if asked, the side that is built.
func (d *driver) switchTo(algorithm physical.Algorithm, swap bool) {
	node := *d.node
	if node.Algorithm, d.node = algorithm, &node; swap {
		node.BuildLeft, d.build, d.probe = !node.BuildLeft, d.probe, d.build
		node.Keys = slices.Clone(node.Keys)
		for i := range node.Keys {
			node.Keys[i].Filter = 0
		}
	}
}

// buildFirst tries for one shared table.
func (d *driver) buildFirst(build, probe side) (rows pipeline.Stream, err error) {
	table := &Table{sides: newSides(d.node, build, probe), op: d.op, learner: sync.OnceValue(func() *learner { return d.newLearner(build, mostBloomRows) })}
	var b *builder
	if err := d.build.Consume(func(rows pipeline.Stream) (err error) { b, err = table.collect(rows); return err }); err != nil {
		return rows, err
	}
	if b.overflowed.Load() {
		built, err := b.spill()
		if d.switchTo(physical.Partitioned, false); err != nil || d.node.NullAware && b.overflowedNull.Load() {
			d.Empty = true
			return rows, err
		}
		return d.shuffleProbe(built, probe, true)
	}
	expected := max(d.build.Plan.EstimatedRows(), d.probe.Plan.EstimatedRows())
	if d.adapts() && d.node.CanBuildLeft() && table.rows >= leastSwappedRows && float64(table.rows) > swapFactor*expected && expected > 0 {
		return d.swapCollected(b, probe)
	}
	if err := b.finish(); err != nil {
		return rows, err
	}
	d.op.Metrics.Add(metrics.BuildRows, int64(table.rows))
	if d.Empty = d.op.Settings.Adaptive && !table.needsProbe() || d.node.NullAware && table.nullKeys > 0; d.Empty {
		return rows, nil
	}
	table.publish(d.publish)
	rows, err = d.probe.Stream()
	return table.probe(rows), err
}

// swapCollected builds the other side, and probes with the rows that were meant for the table.
func (d *driver) swapCollected(b *builder, other side) (pipeline.Stream, error) {
	if err := b.learnKeys(); err != nil {
		return pipeline.Stream{}, err
	}
	b.publish(d.publish)
	d.switchTo(physical.SharedTable, true)
	d.node.Hinted, d.probe = true, replayed(d.probe, b.replay(d.op.Part(1))) // once is enough
	return d.buildFirst(other, b.collected())
}

func replayed(input Input, rows pipeline.Stream) Input {
	input.Stream = func() (pipeline.Stream, error) { return rows, nil }
	input.Consume = func(drain func(pipeline.Stream) error) error { return drain(rows) }
	return input
}

func (d *driver) shuffle(input Input, of side, partitions int, toDisk bool, learner *learner) (result *shuffled, err error) {
	err = input.Consume(func(rows pipeline.Stream) (err error) {
		result, err = shuffle(input.Exchange, of, rows, partitions, toDisk, learner)
		return err
	})
	return result, err
}

// shuffleFirst starts a join that was planned with partitions.
func (d *driver) shuffleFirst(build, probe side) (rows pipeline.Stream, err error) {
	partitions := d.op.Settings.JoinPartitions()
	if len(build.keys) == 0 {
		partitions = 1
	}
	built, err := d.shuffle(d.build, build, partitions, false, d.newLearner(build, d.build.Plan.EstimatedRows()))
	if err != nil {
		return rows, err
	}
	count, _ := measure(built.partitions...)
	if layout := newSides(d.node, build, probe); count == 0 && !layout.keepsProbe && d.op.Settings.Adaptive {
		d.Empty = true
		return rows, nil
	}
	if d.adapts() && d.op.Settings.LocalReads && d.op.Settings.BroadcastsMeasured(built.size()) {
		d.Shuffled, d.Partitions = [2]bool{d.node.BuildLeft, !d.node.BuildLeft}, partitions
		d.switchTo(physical.SharedTable, false)
		d.node.Hinted, d.build = true, replayed(d.build, built.all(d.op.Part(1)))
		return d.buildFirst(build, probe)
	}
	return d.shuffleProbe(built, probe, false)
}

// shuffleProbe goes on once the built side is in partitions.
func (d *driver) shuffleProbe(built *shuffled, probe side, overflowed bool) (rows pipeline.Stream, err error) {
	d.publishLearnt(built)
	other, err := d.shuffle(d.probe, probe, len(built.partitions), overflowed, nil)
	if err != nil {
		return rows, err
	}
	d.Shuffled, d.Partitions = [2]bool{true, true}, len(built.partitions)
	if d.adapts() && d.node.CanBuildLeft() && 2*other.size() < built.size() {
		d.switchTo(d.node.Algorithm, true)
		built, other = other, built
	}
	if d.adapts() && !overflowed && d.op.Settings.BroadcastsMeasured(built.size()) {
		d.switchTo(physical.SharedTable, false)
		d.node.Hinted = true
		d.build, d.probe = replayed(d.build, built.all(d.op.Part(1))), replayed(d.probe, other.all(d.op.Part(1)))
		return d.buildFirst(built.side, other.side)
	}
	count, _ := measure(built.partitions...)
	d.op.Metrics.Add(metrics.BuildRows, int64(count))
	p := &partitioned{sides: newSides(d.node, built.side, other.side), op: d.op, built: built, probe: other}
	p.plan()
	d.Coalesced, d.Skewed = p.coalesced, p.skewed
	return p.stream(), nil
}
