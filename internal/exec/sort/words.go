package sort

import (
	"math"
	"math/bits"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

const (
	signBit = 1 << 63

	nullWord   = -1
	lengthWord = math.MaxInt
	// Strings that still tie after this many words are compared instead, so
	// that a few very long ones cost nothing for the other rows.
	mostStringWords = 12
)

// cursor reads keys as a series of words whose unsigned order is the rows' order:
//
//	any column with NULLs   first a word of 0 or 1; the later words of a NULL are equal
//	up to 64 bits           one word
//	a long decimal          its high word, then its low
//	a string                its bytes padded with zeros, eight to a word, then its length
type cursor struct {
	batch *vector.Batch
	keys  []Key
	word  int
	// base is taken from the words of a number, so that values on both sides of
	// a power of two differ in few bits. It stays while a word is loaded again.
	base    uint64
	hasBase bool
	longest int // of the strings last loaded
}

func newCursor(b *vector.Batch, keys []Key) cursor {
	c := cursor{batch: b, keys: keys}
	c.startKey()
	return c
}

func (c *cursor) done() bool             { return len(c.keys) == 0 }
func (c *cursor) key() Key               { return c.keys[0] }
func (c *cursor) column() *vector.Vector { return c.batch.Columns[c.key().Column] }

func (c *cursor) nextKey() {
	c.keys = c.keys[1:]
	c.startKey()
}

func (c *cursor) startKey() {
	if c.word = 0; !c.done() && c.column().Nulls() != nil {
		c.word = nullWord
	}
}

func (c *cursor) nextWord() {
	c.hasBase = false
	switch layout := c.column().Layout; {
	case c.word == nullWord, layout == types.Int128Layout && c.word == 0:
		c.word++
	case layout != types.ViewLayout || c.word == lengthWord:
		c.nextKey()
	case 8*(c.word+1) < c.longest:
		c.word++
	default:
		c.word = lengthWord
	}
}

// needsComparing reports whether the rest of the key has no words.
func (c *cursor) needsComparing() bool {
	return c.word == mostStringWords || c.word == 0 && c.column().Type.Nested()
}

// load writes the current word of each row.
func (c *cursor) load(words []uint64, rows []uint32) {
	words = words[:len(rows)]
	column := c.column()
	nulls := column.Nulls()
	if c.word == nullWord {
		first := vector.Bit(c.key().NullsFirst)
		for i, row := range rows {
			words[i] = uint64(vector.Bit(nulls[row]) ^ first)
		}
		return
	}
	flip := -uint64(vector.Bit(c.key().Descending))
	switch column.Layout {
	case types.ViewLayout:
		if c.word == lengthWord {
			loadLengths(words, column.Values[vector.View](), nulls, rows, flip)
		} else {
			c.longest = loadBytes(words, column.Values[vector.View](), nulls, rows, 8*c.word, flip)
		}
		return
	case types.BoolLayout, types.Int8Layout:
		loadIntegers(words, column.Values[int8](), rows, flip)
	case types.Int16Layout:
		loadIntegers(words, column.Values[int16](), rows, flip)
	case types.Int32Layout:
		loadIntegers(words, column.Values[int32](), rows, flip)
	case types.Int64Layout:
		loadIntegers(words, column.Values[int64](), rows, flip)
	case types.Float32Layout:
		loadFloats(words, column.Values[float32](), rows, flip)
	case types.Float64Layout:
		loadFloats(words, column.Values[float64](), rows, flip)
	default:
		loadHalves(words, column.Values[decimal.Int128](), rows, c.word == 0, flip)
	}
	c.rebase(words, nulls, rows)
}

func (c *cursor) rebase(words []uint64, nulls []bool, rows []uint32) {
	if nulls != nil {
		for i, row := range rows {
			words[i] |= -uint64(vector.Bit(nulls[row]))
		}
	}
	if !c.hasBase {
		least := uint64(math.MaxUint64)
		for _, word := range words {
			least = min(least, word)
		}
		c.base, c.hasBase = least, true
	}
	base := c.base
	if nulls == nil {
		for i := range words {
			words[i] -= base
		}
		return
	}
	for i, row := range rows {
		words[i] = (words[i] - base) & (uint64(vector.Bit(nulls[row])) - 1)
	}
}

func loadIntegers[T int8 | int16 | int32 | int64](words []uint64, values []T, rows []uint32, flip uint64) {
	flip ^= signBit
	for i, row := range rows {
		words[i] = uint64(values[row]) ^ flip
	}
}

func loadFloats[T float32 | float64](words []uint64, values []T, rows []uint32, flip uint64) {
	for i, row := range rows {
		value := float64(values[row]) + 0 // -0 becomes 0
		word := math.Float64bits(value)
		word ^= uint64(int64(word)>>63) | signBit
		if math.IsNaN(value) {
			word = math.MaxUint64
		}
		words[i] = word ^ flip
	}
}

func loadHalves(words []uint64, values []decimal.Int128, rows []uint32, high bool, flip uint64) {
	for i, row := range rows {
		if words[i] = values[row].Lo ^ flip; high {
			words[i] = uint64(values[row].Hi) ^ signBit ^ flip
		}
	}
}

// leadingBytes keeps as many bytes of a big-endian word as its index.
var leadingBytes = func() (masks [9]uint64) {
	for n := range masks {
		masks[n] = ^(math.MaxUint64 >> (8 * n))
	}
	return masks
}()

// loadBytes loads eight bytes from an offset in each string, and returns the greatest length.
func loadBytes(words []uint64, views []vector.View, nulls []bool, rows []uint32, offset int, flip uint64) (longest int) {
	for i, row := range rows {
		view := &views[row]
		length := view.Len()
		if nulls != nil {
			length &= vector.Bit(nulls[row]) - 1
		}
		longest = max(longest, length)
		inline := memory.AddressOf(view) + 4
		start := inline + (memory.Address(view.Tail)-inline)&-memory.Address(vector.Bit(length > vector.MaxInline))
		word := *(start + memory.Address(min(offset, length))).As[uint64]()
		words[i] = bits.ReverseBytes64(word)&leadingBytes[min(max(length-offset, 0), 8)] ^ flip
	}
	return longest
}

func loadLengths(words []uint64, views []vector.View, nulls []bool, rows []uint32, flip uint64) {
	for i, row := range rows {
		length := views[row].Len()
		if nulls != nil {
			length &= vector.Bit(nulls[row]) - 1
		}
		words[i] = uint64(length) ^ flip
	}
}
