package aggregate

import (
	"math/bits"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
)

const (
	addressBits = 48
	addressMask = 1<<addressBits - 1
	// Below this many slots, an index and its rows are taken to be in cache.
	cachedSlots = 32 << 10
)

// index finds rows by key, with linear probing. A slot is zero, or a row's
// address under 16 bits of its hash that spare most visits to other keys' rows.
type index struct {
	account *memory.Account
	format  *keys.Format
	slots   []uint64
	shift   uint
	count   int
	// touched keeps the compiler from dropping the loads that prefetch.
	touched uint64
}

// reset empties the index and makes room for some rows.
func (x *index) reset(rows int) {
	size := 1 << bits.Len(uint(max(2*rows-1, 63)))
	x.slots = x.account.Reuse(x.slots, size)
	clear(x.slots)
	x.shift, x.count = uint(64-bits.TrailingZeros(uint(size))), 0
}

func (x *index) room() int { return len(x.slots)/2 - x.count }

// home skips the bits that chose the partition, which all rows share in the final phase.
func (x *index) home(hash uint64) uint64 { return hash << partitionBits >> (x.shift & 63) }

func salt(hash uint64) uint64 { return hash >> 16 << addressBits }

// grow makes room for some rows in all, keeping those that it has.
func (x *index) grow(rows int) {
	old, count := x.slots, x.count
	x.slots = nil
	x.reset(rows)
	mask := uint64(len(x.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			at := x.home(keys.Hash(memory.Address(slot & addressMask)))
			for x.slots[at] != 0 {
				at = (at + 1) & mask
			}
			x.slots[at] = slot
		}
	}
	x.count = count
	x.account.Free(old)
}

// prefetch loads the slots and rows that a look-up will want. The loads do not
// depend on each other, so their cache misses overlap. It overwrites scratch.
func (x *index) prefetch(wanted, scratch []memory.Address) {
	if len(x.slots) <= cachedSlots {
		return
	}
	slots, found := x.slots, 0
	for _, key := range wanted {
		hash := keys.Hash(key)
		slot := slots[x.home(hash)]
		scratch[found] = memory.Address(slot & addressMask)
		found += vector.Bit(slot&^addressMask == salt(hash)) & vector.Bit(slot != 0)
	}
	x.touch(scratch[:found])
}

func (x *index) touch(rows []memory.Address) {
	var sum uint64
	last := memory.Address(x.format.Size - 8)
	for _, row := range rows {
		sum += *row.As[uint64]() + *(row + last).As[uint64]()
	}
	x.touched = sum
}

// resolve sets groups[i] to the row with the key at wanted[i]. A new key gets a
// new row in the store or, without one, is a row itself. There must be room.
func (x *index) resolve(wanted, groups []memory.Address, into *store) {
	x.prefetch(wanted, groups)
	slots, mask, format := x.slots, uint64(len(x.slots)-1), x.format
	oneWord := format.OneWord()
	groups = groups[:len(wanted)]
	for i, key := range wanted {
		hash := keys.Hash(key)
		for at := x.home(hash); ; at = (at + 1) & mask {
			slot := slots[at]
			row := memory.Address(slot & addressMask)
			if slot == 0 {
				if row = key; into != nil {
					row = into.place(hash)
					into.fill(row, key)
				}
				slots[at] = salt(hash) | uint64(row)
				x.count++
			} else if slot&^addressMask != salt(hash) || oneWord && !keys.SameWord(row, key) || !oneWord && !format.Equal(row, key) {
				continue
			}
			groups[i] = row
			break
		}
	}
}
