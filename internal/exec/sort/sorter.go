package sort

import (
	"math/bits"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Key orders rows by one column of a batch.
type Key struct {
	Column                 int
	Descending, NullsFirst bool
}

// enoughBits is how many key bits leave so few ties that looking at further
// words of every row costs more than another round for the tied ones.
const enoughBits = 30

// Sorter finds the stable order of the rows of a flat batch. It belongs to one worker.
//
// It works in rounds, each on the rows that are still tied with a neighbour.
// A round reads the next words of their keys, keeps only the bits that differ
// within some tie, and radix sorts these entries:
//
//	| zeros | differing bits of one or more words | the row's place among the tied |
type Sorter struct {
	account *memory.Account
	order   []uint32

	// For each tied row, in order: its number, its place in order, and whether
	// it ties with the one before. joined has a false at its end as well.
	rows, places []uint32
	joined       []bool

	words, entries []uint64
	counts         []uint32
	wanted         func(place, firstRow, lastRow uint32) bool
}

// NewSorter returns a sorter whose buffers come from the account.
func NewSorter(account *memory.Account) *Sorter { return &Sorter{account: account} }

// Reset starts on a batch of n rows, all tied.
func (s *Sorter) Reset(n int) {
	s.order, s.rows, s.places = s.account.Reuse(s.order, n), s.account.Reuse(s.rows, n), s.account.Reuse(s.places, n)
	for i := range s.order {
		s.order[i] = uint32(i)
	}
	copy(s.rows, s.order)
	copy(s.places, s.order)
	s.joined = s.account.Reuse(s.joined, n+1)
	vector.Fill(s.joined, true)
	s.joined[0], s.joined[n] = false, false
	s.wanted = nil
}

// settleOnly leaves ties as they are, until the next Reset, unless they are
// wanted. A tie is described by its first place in the order and its outer rows.
func (s *Sorter) settleOnly(wanted func(place, firstRow, lastRow uint32) bool) { s.wanted = wanted }

// Order returns the row numbers in the order found so far.
func (s *Sorter) Order() []uint32 { return s.order }

// MarkStarts sets, for each place in the order, whether its row differs from
// the one before in the keys given so far.
func (s *Sorter) MarkStarts(starts []bool) {
	vector.Fill(starts, true)
	for i, place := range s.places {
		starts[place] = !s.joined[i]
	}
}

// Free gives the buffers back.
func (s *Sorter) Free() {
	for _, buffer := range [][]uint32{s.order, s.rows, s.places, s.counts} {
		s.account.Free(buffer)
	}
	s.account.Free(s.joined)
	s.account.Free(s.words)
	s.account.Free(s.entries)
	*s = Sorter{account: s.account}
}

// Refine orders the rows that are still tied by further keys.
func (s *Sorter) Refine(b *vector.Batch, keys []Key) {
	next := newCursor(b, keys)
	for len(s.rows) > 1 && !next.done() {
		s.words, s.entries = s.account.Reuse(s.words, len(s.rows)), s.account.Reuse(s.entries, len(s.rows))
		if next.needsComparing() {
			s.compareTies(next.column(), next.key().Descending)
			next.nextKey()
		} else if placeBits := uint(bits.Len(uint(len(s.rows) - 1))); s.pack(&next, placeBits) {
			s.sortTies(placeBits)
		} else {
			continue
		}
		s.dropSettled()
	}
}

// pack fills the entries, and reports whether any tie has differing ones.
func (s *Sorter) pack(next *cursor, placeBits uint) bool {
	room := 64 - placeBits
	if s.wanted != nil {
		room = 2 * digitBits // most ties will be dropped, so do not pay to break them
	}
	clear(s.entries)
	used := uint(0)
	for used < min(room, enoughBits) && !next.done() && !next.needsComparing() {
		next.load(s.words, s.rows)
		differing := differingBits(s.words, s.joined)
		for differing != 0 && used < room {
			// A gap of one bit is cheaper to carry along than to cut out.
			top := uint(bits.Len64(differing))
			bridged := differing | differing>>1&(differing<<1)
			width := min(uint(bits.LeadingZeros64(^(bridged << (64 - top)))), room-used)
			appendField(s.entries, s.words, top-width, width)
			differing &= 1<<(top-width) - 1
			used += width
		}
		// Otherwise the next round loads this word again, and finds its high bits equal.
		if differing == 0 {
			next.nextWord()
		}
	}
	return used > 0
}

func differingBits(words []uint64, joined []bool) (differing uint64) {
	joined = joined[:len(words)]
	previous := words[0]
	for i, word := range words {
		differing |= (word ^ previous) & -uint64(vector.Bit(joined[i]))
		previous = word
	}
	return differing
}

func appendField(entries, words []uint64, shift, width uint) {
	entries = entries[:len(words)]
	mask, scale := uint64(1)<<width-1, uint64(1)<<width
	for i, word := range words {
		entries[i] = entries[i]*scale | word>>(shift&63)&mask
	}
}

func (s *Sorter) sortTies(placeBits uint) {
	entries, joined := s.entries, s.joined
	for i, entry := range entries {
		entries[i] = entry<<(placeBits&63) | uint64(i)
	}
	for i := 1; i < len(entries); i++ {
		if vector.Bit(joined[i])&vector.Bit(entries[i] < entries[i-1]) == 0 {
			continue
		}
		first := i
		for joined[first] {
			first--
		}
		for joined[i+1] {
			i++
		}
		s.sortEntries(entries[first:i+1], s.words[first:i+1], placeBits)
	}
	moved := memory.Reinterpret[uint32](s.words)[:len(entries)]
	rows, placeMask, previous := s.rows, uint64(1)<<placeBits-1, entries[0]
	for i, entry := range entries {
		moved[i] = rows[entry&placeMask]
		joined[i] = vector.Bit(joined[i])&vector.Bit(entry^previous <= placeMask) != 0
		previous = entry
	}
	copy(rows, moved)
}

// compareTies is the round for values that words do not suit.
func (s *Sorter) compareTies(column *vector.Vector, descending bool) {
	compare := func(a, b uint32) int {
		if descending {
			a, b = b, a
		}
		return vector.Compare(column, int(a), column, int(b))
	}
	for first, end := range s.ties {
		slices.SortFunc(s.rows[first:end], func(a, b uint32) int {
			if order := compare(a, b); order != 0 {
				return order
			}
			return int(a) - int(b)
		})
		for i := first + 1; i < end; i++ {
			s.joined[i] = compare(s.rows[i-1], s.rows[i]) == 0
		}
	}
}

// ties yields the bounds of each tie among the tied rows.
func (s *Sorter) ties(yield func(first, end int) bool) {
	for first, end := 0, 1; first < len(s.rows); first, end = end, end+1 {
		for s.joined[end] {
			end++
		}
		if !yield(first, end) {
			return
		}
	}
}

// dropSettled records a round's order, and forgets the rows that are no longer tied.
func (s *Sorter) dropSettled() {
	order, rows, places, joined := s.order, s.rows, s.places[:len(s.rows)], s.joined[:len(s.rows)+1]
	kept := 0
	for i, row := range rows {
		place, before, after := places[i], joined[i], joined[i+1]
		order[place] = row
		rows[kept], places[kept], joined[kept] = row, place, before
		kept += vector.Bit(before) | vector.Bit(after)
	}
	s.truncate(kept)
	if s.wanted == nil {
		return
	}
	kept = 0
	for first, end := range s.ties {
		if s.wanted(places[first], rows[first], rows[end-1]) {
			copy(rows[kept:], rows[first:end])
			copy(places[kept:], places[first:end])
			kept += copy(joined[kept:], joined[first:end])
		}
	}
	s.truncate(kept)
}

func (s *Sorter) truncate(tied int) {
	s.rows, s.places, s.joined = s.rows[:tied], s.places[:tied], s.joined[:tied+1]
	s.joined[tied] = false
}
