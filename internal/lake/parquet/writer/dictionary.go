package writer

import (
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
)

const (
	firstSlots = 256
	// slotsPerEntry is generous, since a collision is a mispredicted branch.
	slotsPerEntry = 4

	goldenRatio = 0x9E3779B97F4A7C15
	otherOdd    = 0xD6E8FEB86659FD93
)

// dictionary numbers the distinct values of one column chunk. Floats are told
// apart by their bits, so that each is stored as it came.
type dictionary struct {
	*leaf
	account *memory.Account
	limit   int

	entries    []byte // dense
	strings    memory.Arena
	count      int
	plainBytes int
	// settled is the count when the last page ended, and gained what that page added.
	settled, gained int
	slots           []uint32 // a code plus one, or 0

	// translated holds, for each entry of the input's dictionary, its code here
	// plus one, or 0 if no row has used it yet.
	translated []uint32
	inputID    uint64
}

func (d *dictionary) reset() {
	d.entries, d.count, d.plainBytes, d.inputID = d.entries[:0], 0, 0, 0
	d.settled, d.gained = 0, 0
	d.strings.Reset()
	d.slots = d.account.Reuse(d.slots, firstSlots)
	clear(d.slots)
}

// levelsOff is called after each page of codes. A dictionary that gains many
// entries with each, as a sorted column's does, will only overflow later.
func (d *dictionary) levelsOff(codes int) bool {
	before := d.gained
	d.settled, d.gained = d.count, d.count-d.settled
	return before == 0 || d.gained < codes/8 || d.gained < before*9/10
}

// codeWidth returns the bits of a code. Some readers cannot take none.
func (d *dictionary) codeWidth() uint { return uint(bits.Len(uint(max(d.count-1, 1)))) }

// encode finds the code of each dense value, adding entries as needed. It gives
// up, with false, at one that would take the dictionary past its limit.
func (d *dictionary) encode(dense []byte, codes []uint32) bool {
	width := d.width()
	for done := d.find(dense, codes); done < len(codes); done += d.find(dense[done*width:], codes[done:]) {
		if !d.insert(dense[done*width:][:width]) {
			return false
		}
	}
	return true
}

// find encodes values up to the first that has no entry, and returns their number.
func (d *dictionary) find(dense []byte, codes []uint32) int {
	switch {
	case d.physical == format.ByteArray:
		return findStrings(d.slots, memory.Reinterpret[vector.View](d.entries), memory.Reinterpret[vector.View](dense), codes)
	case d.width() == 4:
		return findNumbers(d.slots, memory.Reinterpret[uint32](d.entries), memory.Reinterpret[uint32](dense), codes)
	default:
		return findNumbers(d.slots, memory.Reinterpret[uint64](d.entries), memory.Reinterpret[uint64](dense), codes)
	}
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^goldenRatio, b^otherOdd)
	return (high ^ low) * goldenRatio >> 32
}

func hashString(view *vector.View) uint64 {
	if view.Inline() {
		return mix(view.Head, view.Tail)
	}
	return xxh3.Hash(view.Bytes())
}

func findNumbers[T uint32 | uint64](slots []uint32, entries, values []T, codes []uint32) int {
	mask := uint64(len(slots) - 1)
	for i, value := range values {
		for slot := mix(uint64(value), 0); ; slot++ {
			held := slots[slot&mask]
			if held == 0 {
				return i
			}
			if codes[i] = held - 1; entries[held-1] == value {
				break
			}
		}
	}
	return len(values)
}

func findStrings(slots []uint32, entries, values []vector.View, codes []uint32) int {
	mask := uint64(len(slots) - 1)
	for i, value := range values {
		slot := mix(value.Head, value.Tail)
		if !value.Inline() {
			slot = hashString(&values[i])
		}
		for ; ; slot++ {
			held := slots[slot&mask]
			if held == 0 {
				return i
			}
			if codes[i] = held - 1; entries[held-1] == value || entries[held-1].Equal(value) {
				break
			}
		}
	}
	return len(values)
}

func (d *dictionary) insert(value []byte) bool {
	size := d.plainSize(value)
	if d.plainBytes+size > d.limit {
		return false
	}
	d.entries = d.account.Resize(d.entries, len(d.entries)+len(value))
	copy(d.entries[d.count*len(value):], value)
	if d.physical == format.ByteArray {
		view := &memory.Reinterpret[vector.View](d.entries)[d.count]
		*view = view.Keep(&d.strings)
	}
	d.plainBytes += size
	if d.count++; d.count*slotsPerEntry <= len(d.slots) {
		d.place(d.count - 1)
		return true
	}
	d.slots = d.account.Reuse(d.slots, 2*len(d.slots))
	clear(d.slots)
	for code := range d.count {
		d.place(code)
	}
	return true
}

func (d *dictionary) place(code int) {
	var slot uint64
	switch {
	case d.physical == format.ByteArray:
		slot = hashString(&memory.Reinterpret[vector.View](d.entries)[code])
	case d.width() == 4:
		slot = mix(uint64(memory.Reinterpret[uint32](d.entries)[code]), 0)
	default:
		slot = mix(memory.Reinterpret[uint64](d.entries)[code], 0)
	}
	mask := uint64(len(d.slots) - 1)
	for d.slots[slot&mask] != 0 {
		slot++
	}
	d.slots[slot&mask] = uint32(code + 1)
}

// adopt prepares to translate the codes of an input's dictionary, unless that
// has so many entries that it would cost more than hashing these rows.
func (d *dictionary) adopt(input *vector.Dictionary, rows int) bool {
	if input.ID != d.inputID && input.Values.Len() <= 16*rows {
		d.translated, d.inputID = d.account.Reuse(d.translated, input.Values.Len()), input.ID
		clear(d.translated)
	}
	return input.ID == d.inputID
}

// translate is encode for the codes of the adopted dictionary. It looks each
// entry up once, gathering it in scratch, which has room for one value.
func (d *dictionary) translate(input *vector.Vector, inputCodes, codes []uint32, scratch []byte) bool {
	translated := d.translated
	for i, inputCode := range inputCodes {
		if translated[inputCode] == 0 {
			d.gather(scratch, input, inputCodes[i:i+1])
			if !d.encode(scratch, codes[i:i+1]) {
				return false
			}
			translated[inputCode] = codes[i] + 1
		}
		codes[i] = translated[inputCode] - 1
	}
	return true
}
