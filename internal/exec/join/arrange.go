package join

import (
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// noBucket is the bucket of a row whose key is NULL.
const noBucket = ^uint32(0)

// builder turns chunks into a Table.
type builder struct {
	*Table
	*collection
	chunks  []*chunk
	bounds  []keys.Range // by key, for integers
	wide    [][]int64    // by worker
	nulls   atomic.Uint32
	touched atomic.Uint32
}

func (b *builder) eachChunk(work func(worker int, c *chunk)) error {
	return b.Table.op.Parallel(len(b.chunks), func(worker, task int) error {
		work(worker, b.chunks[task])
		return nil
	})
}

// arrange gives every row its place in the table.
func (b *builder) arrange() error {
	for _, c := range b.chunks {
		c.places = b.scratch.Make[uint32](c.keys.Len)
	}
	switch {
	case len(b.sets) == 0 || b.node.Algorithm == physical.SortMerge:
		place := uint32(0)
		for _, c := range b.chunks {
			for i := range c.places {
				c.places[i] = place
				place++
			}
		}
		if len(b.sets) > 0 {
			b.orderByKeys()
		}
		return nil
	case len(b.sets) == 1 && b.sets[0].exact != nil:
		return b.arrangeByRank()
	default:
		return b.arrangeByHash()
	}
}

func (b *builder) arrangeByRank() error {
	b.ranked = b.sets[0].exact
	buckets := b.ranked.rank(b.account)
	err := b.eachChunk(func(worker int, c *chunk) {
		column := c.keys.Columns[0]
		nulls := column.Nulls()
		for i, x := range keys.Widen(b.scratch, &b.wide[worker], column) {
			if nulls == nil || !nulls[i] {
				c.places[i] = b.ranked.bucket(x)
			}
		}
		b.setNullsAside(c)
	})
	if b.nullKeys = int(b.nulls.Load()); err != nil || buckets == b.rows {
		return err
	}
	if b.onlyLeft && !b.node.BuildLeft && len(b.node.Terms) == 0 {
		return nil // only the set matters, and there is no payload to place
	}
	return b.countingSort(buckets)
}

func (b *builder) arrangeByHash() error {
	size := bucketBits(b.rows)
	b.format, b.shift, b.tags = keys.NewFormat(b.keyTypes, nil), uint(64-size), b.account.Zeroed[uint32](1<<size)
	encoders, arenas := make([]*keys.Encoder, b.Table.op.Threads), make([]memory.Arena, b.Table.op.Threads)
	encode := func(worker int, c *chunk) []memory.Address {
		if encoders[worker] == nil {
			encoders[worker], arenas[worker] = b.format.NewEncoder(b.scratch), b.account.NewArena()
		}
		return encoders[worker].Encode(c.keys)
	}
	err := b.eachChunk(func(worker int, c *chunk) {
		rows := encode(worker, c)
		for i, row := range rows {
			c.places[i] = uint32(keys.Hash(row) >> b.shift)
		}
		b.prefetched(b.tags, c.places, func(first, end int) {
			for i := first; i < end; i++ {
				if word, bits := &b.tags[c.places[i]], tag(keys.Hash(rows[i])); atomic.LoadUint32(word)&bits != bits {
					atomic.OrUint32(word, bits)
				}
			}
		})
		b.setNullsAside(c)
	})
	if b.nullKeys = int(b.nulls.Load()); err != nil {
		return err
	}
	if err := b.countingSort(1 << size); err != nil {
		return err
	}
	b.keyRows = memory.AddressOf(&b.account.Make[byte](b.rows*b.format.Size + 1)[0])
	nested := false
	for _, t := range b.keyTypes {
		nested = nested || t.Nested()
	}
	return b.eachChunk(func(worker int, c *chunk) {
		for i, row := range encode(worker, c) {
			b.format.Copy(b.keyRow(c.places[i]), row)
			// The bytes of a packed key are the encoder's, and those of a string the chunk's.
			for v := 0; nested && v < len(b.format.Views(row)); v++ {
				b.format.Views(b.keyRow(c.places[i]))[v] = b.format.Views(row)[v].Keep(&arenas[worker])
			}
		}
	})
}

func (t *Table) keyRow(row uint32) memory.Address {
	return t.keyRows + memory.Address(row)*memory.Address(t.format.Size)
}

// setNullsAside takes the rows that can match nothing out of their buckets.
func (b *builder) setNullsAside(c *chunk) {
	count := 0
	marked := false
	for k, column := range c.keys.Columns {
		if b.node.Keys[k].NullSafe {
			continue
		}
		for i, null := range column.Nulls() {
			if null {
				c.places[i], marked = noBucket, true
			}
		}
	}
	for i := 0; marked && i < len(c.places); i++ {
		count += vector.Bit(c.places[i] == noBucket)
	}
	b.nulls.Add(uint32(count))
}

// prefetched calls work on stretches of buckets whose counters it has loaded,
// since atomic writes wait for their cache misses one at a time.
func (b *builder) prefetched(counters, buckets []uint32, work func(first, end int)) {
	const stretch = 512
	var sum uint32
	for first := 0; first < len(buckets); first += stretch {
		end := min(first+stretch, len(buckets))
		for _, bucket := range buckets[first:end] {
			sum += atomic.LoadUint32(&counters[bucket])
		}
		work(first, end)
	}
	b.touched.Store(sum)
}

// countingSort turns each row's bucket into its place, and fills starts.
func (b *builder) countingSort(buckets int) error {
	// Counting runs two entries ahead and placing one, which leaves each bucket's start in its own.
	counters := b.account.Zeroed[uint32](buckets + 3)
	err := b.eachChunk(func(_ int, c *chunk) {
		for i, bucket := range c.places {
			c.places[i] = min(bucket, uint32(buckets))
		}
		b.claim(counters[2:], c.places, false)
	})
	if err != nil {
		return err
	}
	for i := 1; i < len(counters); i++ {
		counters[i] += counters[i-1]
	}
	b.starts = counters
	return b.eachChunk(func(_ int, c *chunk) { b.claim(counters[1:], c.places, true) })
}

// claim adds each row to its bucket's counter, a run of equal buckets at a
// time, and if asked replaces the bucket with the counter's value before.
func (b *builder) claim(counters, buckets []uint32, replace bool) {
	b.prefetched(counters, buckets, func(first, end int) {
		for first < end {
			run := first + 1
			for run < end && buckets[run] == buckets[first] {
				run++
			}
			place := atomic.AddUint32(&counters[buckets[first]], uint32(run-first))
			for i := run - 1; replace && i >= first; i-- {
				place--
				buckets[i] = place
			}
			first = run
		}
	})
}
