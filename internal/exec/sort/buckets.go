package sort

import (
	"math/rand/v2"

	"github.com/carbidesql/carbide/internal/column/vector"
)

const (
	// bucketBatches is the size of a bucket, in batches: with the sorter's own
	// buffers, narrow rows then fit a core's cache.
	bucketBatches = 6
	runBatches    = 16
	// Past this many, buckets grow instead, or runs would be cut too finely.
	mostBuckets = 4096
	// leastPart is the fewest rows that a run should give the average bucket.
	leastPart        = 32
	samplesPerBucket = 16
	// partsPerThread is the fewest runs for each worker when the rows take all their allowance.
	partsPerThread = 4
)

// Ties says whether rows with equal keys must share a bucket.
type Ties bool

// The ways to treat ties.
const (
	KeepTies  Ties = false
	SplitTies Ties = true // in the stream's order, so that a frequent key is no burden on one worker
)

// Buckets are rows cut into ascending ranges of keys. Within a bucket, rows
// with equal keys are in the stream's order.
type Buckets struct {
	rows *Rows
	runs []run
	// starts holds the number of rows before each bucket, and then the total.
	starts []int
}

// run is consecutive rows of the stream, rearranged by bucket.
type run struct {
	pieces []piece
	batch  *vector.Batch
	starts []uint32 // of each bucket, and then the end
}

// splitters are the rows at which one bucket ends and the next begins.
type splitters struct {
	batch *vector.Batch
	// origins holds the run that each was drawn from. Rows with an equal key in
	// later runs come after it; all others come before.
	origins []int
}

// Distribute moves the rows into buckets of about equal size.
func (r *Rows) Distribute(keys []Key, ties Ties) (*Buckets, error) {
	batchRows := r.op.Settings.BatchRows
	// Wide rows that fill the allowance make smaller buckets and runs, since each worker copies one of them.
	allowance := max(r.op.Allowance(), 1)
	if parts := int(int64(partsPerThread*r.op.Threads) * min(r.op.Memory.Used(), allowance) / allowance); parts > 1 {
		batchRows = min(batchRows, max(r.count/parts/runBatches, leastPart))
	}
	count := min(r.count/(bucketBatches*batchRows)+1, mostBuckets)
	if count == 1 || len(keys) == 0 && ties == KeepTies {
		return &Buckets{rows: r, starts: []int{0, r.count}}, nil
	}
	b := &Buckets{rows: r, runs: r.cutRuns(max(runBatches*batchRows, leastPart*count)), starts: make([]int, count+1)}
	bounds := b.chooseSplitters(keys, ties)
	defer bounds.batch.Free()
	dealers := make([]*dealer, r.op.Threads)
	err := r.op.Parallel(len(b.runs), func(worker, task int) error {
		if dealers[worker] == nil {
			dealers[worker] = &dealer{rows: r, keys: keys, splitters: bounds, sorter: NewSorter(r.memory), staged: r.newBatch()}
		}
		dealers[worker].deal(&b.runs[task], task)
		return nil
	})
	for _, d := range dealers {
		if d != nil {
			d.sorter.Free()
			d.staged.Free()
		}
	}
	for _, run := range b.runs {
		for bucket, start := range run.starts {
			b.starts[bucket] += int(start)
		}
	}
	return b, err
}

func (r *Rows) newBatch() *vector.Batch { return vector.NewBatch(r.memory, r.types) }

// cutRuns gives each run but the last the same number of rows, wherever the
// workers happened to cut their blocks, so that the outcome can be repeated.
func (r *Rows) cutRuns(runRows int) []run {
	runs := make([]run, (r.count+runRows-1)/runRows)
	dealt := 0
	for _, rest := range r.pieces {
		for rest.first < rest.end {
			p := rest
			p.end = min(p.end, p.first+runRows-dealt%runRows)
			runs[dealt/runRows].pieces = append(runs[dealt/runRows].pieces, p)
			dealt += p.end - p.first
			rest.first = p.end
		}
	}
	return runs
}

func (b *Buckets) chooseSplitters(keys []Key, ties Ties) splitters {
	r := b.rows
	sample, sorter := r.newBatch(), NewSorter(r.memory)
	defer sample.Free()
	defer sorter.Free()
	var origins []int
	var picked []uint32
	// One row at random from each stride, which a periodic input cannot mislead.
	random := rand.New(rand.NewPCG(0, 0))
	stride := max(r.count/(b.Len()*samplesPerBucket), 1)
	passed, strides, next := 0, 1, random.IntN(stride)
	for origin, run := range b.runs {
		for _, p := range run.pieces {
			picked = picked[:0]
			for ; next < passed+p.end-p.first; strides++ {
				picked, origins = append(picked, uint32(p.first+next-passed)), append(origins, origin)
				next = strides*stride + random.IntN(stride)
			}
			if len(picked) > 0 {
				sample.Append(p.Batch, picked)
			}
			passed += p.end - p.first
		}
	}
	sorter.Reset(sample.Len)
	sorter.Refine(sample, keys)
	chosen := splitters{batch: r.newBatch(), origins: make([]int, b.Len()-1)}
	picked = picked[:0]
	for i := range chosen.origins {
		row := sorter.Order()[(i+1)*sample.Len/b.Len()]
		picked = append(picked, row)
		if chosen.origins[i] = origins[row]; ties == KeepTies {
			chosen.origins[i] = len(b.runs)
		}
	}
	chosen.batch.Append(sample, picked)
	return chosen
}

// dealer is one worker's state for rearranging runs.
type dealer struct {
	rows      *Rows
	keys      []Key
	splitters splitters
	sorter    *Sorter
	staged    *vector.Batch
	parts     []part
}

// deal sorts a run's rows together with the splitters, but only as far as it
// takes to tell on which side of each splitter they fall.
func (d *dealer) deal(r *run, number int) {
	d.parts = d.parts[:0]
	first := d.stageSplitters(func(origin int) bool { return origin < number })
	end := first
	for _, p := range r.pieces {
		d.parts = append(d.parts, p.part())
		end += uint32(p.end - p.first)
	}
	d.stageSplitters(func(origin int) bool { return origin >= number })
	concat(d.staged, d.parts)

	d.sorter.Reset(d.staged.Len)
	d.sorter.settleOnly(func(_, firstRow, lastRow uint32) bool { return firstRow < first || lastRow >= end })
	d.sorter.Refine(d.staged, d.keys)

	r.starts = d.rows.memory.Make[uint32](len(d.splitters.origins) + 2)[:1]
	r.starts[0] = 0
	order, kept := d.sorter.Order(), uint32(0)
	for _, row := range order {
		if row-first < end-first {
			order[kept] = row
			kept++
		} else {
			r.starts = append(r.starts, kept)
		}
	}
	r.starts = append(r.starts, kept)
	r.batch = d.rows.newBatch()
	r.batch.Append(d.staged, order[:kept])
	for _, p := range r.pieces {
		if p.unread.Add(int64(p.first-p.end)) == 0 {
			p.Free()
		}
	}
}

func (d *dealer) stageSplitters(wanted func(origin int) bool) (count uint32) {
	for i, origin := range d.splitters.origins {
		if !wanted(origin) {
			continue
		}
		if last := len(d.parts) - 1; count > 0 && d.parts[last].end == i {
			d.parts[last].end++
		} else {
			d.parts = append(d.parts, part{d.splitters.batch, i, i + 1})
		}
		count++
	}
	return count
}

// Len returns the number of buckets. Some may be empty.
func (b *Buckets) Len() int { return len(b.starts) - 1 }

// Start returns the number of rows before a bucket; Start(Len()) is the total.
func (b *Buckets) Start(bucket int) int { return b.starts[bucket] }

// Reader loads buckets for one worker.
type Reader struct {
	*Sorter
	// Batch holds the rows of the bucket last loaded.
	Batch   *vector.Batch
	buckets *Buckets
	parts   []part
}

// NewReader returns one worker's reader.
func (b *Buckets) NewReader() *Reader {
	return &Reader{Sorter: NewSorter(b.rows.memory), Batch: b.rows.newBatch(), buckets: b}
}

// Load brings a bucket's rows into Batch, and resets the sorter for them.
func (r *Reader) Load(bucket int) {
	r.parts = r.buckets.appendParts(r.parts[:0], bucket)
	concat(r.Batch, r.parts)
	r.Reset(r.Batch.Len)
}

func (b *Buckets) appendParts(parts []part, bucket int) []part {
	if b.runs == nil {
		for _, p := range b.rows.pieces {
			parts = append(parts, p.part())
		}
	}
	for _, run := range b.runs {
		if first, end := run.starts[bucket], run.starts[bucket+1]; first < end {
			parts = append(parts, part{run.batch, int(first), int(end)})
		}
	}
	return parts
}

// Rows returns the rows of one bucket, to be distributed by further keys.
func (b *Buckets) Rows(bucket int) *Rows {
	rows := newRows(b.rows.op, b.rows.types)
	rows.Arrival = b.rows.Arrival
	for _, p := range b.appendParts(nil, bucket) {
		lent := &block{Batch: p.Batch}
		lent.unread.Store(1) // other buckets share it, so it is never freed
		rows.pieces = append(rows.pieces, piece{block: lent, first: p.first, end: p.end})
	}
	rows.arrange()
	return rows
}
