package join

import (
	"math/bits"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
)

// bitmap is the exact set of an integer key's values. With ranks it is also a
// perfect hash: a value's bucket is the number of values below it.
type bitmap struct {
	low int64
	// size is the bits in use. The one after them is clear, and stands for every value outside.
	size  uint64
	words []uint64
	ranks []uint32 // the bits set before each word
	// gapless means that every bit is set, as for surrogate keys or a span of days.
	gapless bool
}

// suitsBitmap reports whether a bitmap is no larger than a hash table would be, or small anyway.
func suitsBitmap(r keys.Range, rows int) bool {
	return r.Size() <= max(128*rows, 1<<25) && r.Size() <= max(4096*rows, 1<<20)
}

func newBitmap(account *memory.Account, r keys.Range) *bitmap {
	return &bitmap{low: r.Low, size: uint64(r.Size()), words: account.Zeroed[uint64](r.Size()/64 + 1)}
}

// add is safe for concurrent use. Neighbours in one word cost one atomic write.
func (b *bitmap) add(values []int64, nulls []bool) {
	var at, pending uint64
	flush := func() {
		if atomic.LoadUint64(&b.words[at])&pending != pending {
			atomic.OrUint64(&b.words[at], pending)
		}
	}
	for i, x := range values {
		if nulls != nil && nulls[i] {
			continue
		}
		bit := uint64(x - b.low)
		if bit/64 != at {
			flush()
			at, pending = bit/64, 0
		}
		pending |= 1 << (bit % 64)
	}
	flush()
}

// rank prepares bucket, and returns the number of values.
func (b *bitmap) rank(account *memory.Account) int {
	b.ranks = account.Make[uint32](len(b.words))
	count := 0
	for i, word := range b.words {
		b.ranks[i] = uint32(count)
		count += bits.OnesCount64(word)
	}
	b.gapless = uint64(count) == b.size
	return count
}

// bucket takes a value that is in the set.
func (b *bitmap) bucket(x int64) uint32 {
	bit := uint64(x - b.low)
	return b.ranks[bit/64] + uint32(bits.OnesCount64(b.words[bit/64]&(1<<(bit%64)-1)))
}

// buckets is bucket for some rows of values.
func (b *bitmap) buckets(dst []uint32, values []int64, rows []uint32) {
	if dst = dst[:len(rows)]; b.gapless {
		low := b.low
		for i, row := range rows {
			dst[i] = uint32(values[row] - low)
		}
		return
	}
	local := *b // whose fields the stores cannot change
	for i, row := range rows {
		dst[i] = local.bucket(values[row])
	}
}

func (b *bitmap) selectRows(v *vector.Vector, selected []uint32) int {
	switch v.Layout {
	case types.Int64Layout:
		return selectPresent(b, v.Values[int64](), selected)
	case types.Int32Layout:
		return selectPresent(b, v.Values[int32](), selected)
	case types.Int16Layout:
		return selectPresent(b, v.Values[int16](), selected)
	default:
		return selectPresent(b, v.Values[int8](), selected)
	}
}

func selectPresent[T int8 | int16 | int32 | int64](b *bitmap, values []T, selected []uint32) int {
	low, size, words := b.low, b.size, memory.AddressOf(&b.words[0])
	first := memory.AddressOf(&selected[:len(values)][0])
	out := first
	if b.gapless {
		for i, x := range values {
			*out.As[uint32]() = uint32(i)
			out += memory.Address(4 * vector.Bit(uint64(int64(x)-low) < size))
		}
		return int(out-first) / 4
	}
	for i, x := range values {
		bit := clamp(uint64(int64(x)-low), size)
		*out.As[uint32]() = uint32(i)
		out += memory.Address(*(words + memory.Address(bit/64*8)).As[uint64]() >> (bit % 64) & 1 * 4)
	}
	return int(out-first) / 4
}

// clamp is min without a branch, which the compiler would choose ahead of a load.
func clamp(x, limit uint64) uint64 {
	over, borrow := bits.Sub64(x, limit, 0)
	return limit + over&-borrow
}

// bloom is a Bloom filter that sets four bits of one word per value.
type bloom struct {
	words []uint64
	shift uint
}

func newBloom(account *memory.Account, rows int) *bloom {
	size := bits.Len(uint(rows / 6))
	return &bloom{account.Zeroed[uint64](1 << size), uint(64 - size)}
}

// shrink folds the filter to the size that it would have been given for so many rows.
func (b *bloom) shrink(rows int) {
	for len(b.words) > 1<<bits.Len(uint(rows/6)) {
		for i := range len(b.words) / 2 {
			b.words[i] = b.words[2*i] | b.words[2*i+1]
		}
		b.words, b.shift = b.words[:len(b.words)/2], b.shift+1
	}
}

func (b *bloom) locate(hash uint64) (*uint64, uint64) {
	return &b.words[hash>>b.shift], 1<<(hash>>16&63) | 1<<(hash>>22&63) | 1<<(hash>>28&63) | 1<<(hash>>34&63)
}

// add is safe for concurrent use.
func (b *bloom) add(v *vector.Vector) {
	eachHash(v, func(_ int, hashes []uint64) {
		for _, hash := range hashes {
			if word, mask := b.locate(hash); atomic.LoadUint64(word)&mask != mask {
				atomic.OrUint64(word, mask)
			}
		}
	})
}

func (b *bloom) selectRows(v *vector.Vector, selected []uint32) (count int) {
	eachHash(v, func(first int, hashes []uint64) {
		n := count
		for i, hash := range hashes {
			word, mask := b.locate(hash)
			selected[n] = uint32(first + i)
			n += vector.Bit(*word&mask == mask)
		}
		count = n
	})
	return count
}

func suitsBloom(t types.Type) bool {
	return t.Layout() == types.Int32Layout || t.Layout() == types.Int64Layout || t.Layout() == types.ViewLayout
}

// eachHash lends visit the hashes of a flat vector, a stretch at a time. That of a NULL is arbitrary.
func eachHash(v *vector.Vector, visit func(first int, hashes []uint64)) {
	var buffer [512]uint64
	for first := 0; first < v.Len(); first += len(buffer) {
		hashes := buffer[:min(len(buffer), v.Len()-first)]
		switch v.Layout {
		case types.Int32Layout:
			hashWords(hashes, v.Values[int32]()[first:])
		case types.Int64Layout:
			hashWords(hashes, v.Values[int64]()[first:])
		default:
			views, nulls := v.Values[vector.View]()[first:], v.Nulls()
			for i := range hashes {
				if nulls == nil || !nulls[first+i] {
					hashes[i] = keys.HashView(views[i])
				}
			}
		}
		visit(first, hashes)
	}
}

func hashWords[T int32 | int64](hashes []uint64, values []T) {
	for i, x := range values[:len(hashes)] {
		hashes[i] = keys.HashWord(uint64(x))
	}
}

// dropNulls removes from a selection the rows that are NULL.
func dropNulls(selected []uint32, nulls []bool) []uint32 {
	if nulls == nil {
		return selected
	}
	kept := 0
	for _, row := range selected {
		selected[kept] = row
		kept += vector.Bit(!nulls[row])
	}
	return selected[:kept]
}
