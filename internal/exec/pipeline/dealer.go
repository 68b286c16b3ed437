package pipeline

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/metrics"
)

// mostStaged is enough to give each partition a share of a good size.
const mostStaged = 16 << 20

// Share is at most a batch of rows for one partition.
type Share struct {
	Kept
	// Morsel is the worker's when the rows were dealt, and Bytes about their size in memory.
	Morsel, Bytes int
}

// Dealer deals one worker's rows out to partitions, which are kept as a Keeper would.
type Dealer struct {
	*Keeper
	Partitions [][]Share

	worker  *Worker
	columns []types.Type
	// The staged rows have an account of their own, which says how many they are.
	staging *memory.Account
	staged  *vector.Batch
	targets []uint32
}

// NewDealer returns one worker's dealer.
func (o *Operator) NewDealer(w *Worker, columns []types.Type, partitions int) *Dealer {
	return &Dealer{Keeper: o.NewKeeper(), Partitions: make([][]Share, partitions), worker: w, columns: columns}
}

// Add takes rows, whose partitions choose must fill in.
func (d *Dealer) Add(rows *vector.Batch, choose func(targets []uint32)) error {
	if d.staged == nil {
		d.staging = d.op.Memory.Open(d.op.Memory.Name())
		d.staged, d.targets = vector.NewBatch(d.staging, d.columns), nil
	}
	d.targets = d.staging.Resize(d.targets, d.staged.Len+rows.Len)
	choose(d.targets[d.staged.Len:])
	if d.staged.Append(rows, nil); d.staging.Used() < min(d.op.Allowance()/int64(4*d.op.Threads), mostStaged) {
		return nil
	}
	return d.Flush()
}

// Flush deals out the rows added so far, by a counting sort.
func (d *Dealer) Flush() error {
	if d.staged == nil {
		return nil
	}
	defer func() {
		d.staging.Close()
		d.staged = nil
	}()
	next, order := d.staging.Zeroed[uint32](len(d.Partitions)), d.staging.Make[uint32](d.staged.Len)
	for _, target := range d.targets {
		next[target]++
	}
	bounds, owners := []int{0}, []int(nil)
	for partition, count := range next {
		next[partition] = uint32(bounds[len(owners)])
		for left := int(count); left > 0; left -= d.op.Settings.BatchRows {
			bounds, owners = append(bounds, bounds[len(owners)]+min(left, d.op.Settings.BatchRows)), append(owners, partition)
		}
	}
	for row, target := range d.targets {
		order[next[target]] = uint32(row)
		next[target]++
	}
	dealt := vector.NewBatch(d.op.Memory, d.columns)
	dealt.Append(d.staged, order)
	size := dealt.Size()
	d.op.Metrics.Add(metrics.MovedBytes, int64(size))
	parts, err := d.Keep(dealt, bounds...)
	for i, part := range parts {
		d.Partitions[owners[i]] = append(d.Partitions[owners[i]], Share{part, d.worker.Morsel, size*part.Len()/len(order) + 1})
	}
	return err
}

// Gather flushes the dealers, of which some may be nil, and returns each partition's shares.
func (o *Operator) Gather(dealers []*Dealer, partitions int) ([][]Share, error) {
	err := o.Parallel(len(dealers), func(_, i int) error {
		if dealers[i] == nil {
			return nil
		}
		return dealers[i].Flush()
	})
	all := make([][]Share, partitions)
	for _, d := range dealers {
		for i := 0; d != nil && i < partitions; i++ {
			all[i] = append(all[i], d.Partitions[i]...)
		}
	}
	return all, err
}
