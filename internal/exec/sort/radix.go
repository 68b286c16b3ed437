package sort

import "math/bits"

const (
	digitBits    = 11
	digitValues  = 1 << digitBits
	fewForRadix  = 40
	fewForDigits = 200
)

// sortEntries sorts distinct entries whose low placeBits ascend already. It
// sorts by the highest bits that differ, enough of them to tell most entries
// apart, and then again wherever those were equal and the rest is out of order.
func (s *Sorter) sortEntries(entries, scratch []uint64, placeBits uint) {
	if len(entries) <= fewForRadix {
		insertionSort(entries)
		return
	}
	var differing uint64
	for _, entry := range entries {
		differing |= entry ^ entries[0]
	}
	top := uint(bits.Len64(differing))
	width := min(uint(bits.Len(uint(len(entries)))), digitBits)
	s.counts = s.account.Reuse(s.counts, 2*digitValues)
	low, high := (*[digitValues]uint32)(s.counts), (*[digitValues]uint32)(s.counts[digitValues:])
	var shift uint
	if top-placeBits <= width || len(entries) <= fewForDigits {
		width = min(width, top-placeBits)
		shift = top - width
		countDigit(entries, low, shift, width)
		scatter(scratch, entries, low, shift, width)
		copy(entries, scratch)
	} else {
		width = min(width, (top-placeBits+1)/2)
		shift = top - 2*width
		countDigits(entries, low, high, shift, width)
		scatter(scratch, entries, low, shift, width)
		scatter(entries, scratch, high, shift+width, width)
	}
	if shift <= placeBits {
		return
	}
	for i := 1; i < len(entries); i++ {
		if entries[i] > entries[i-1] {
			continue
		}
		first, digits := i-1, entries[i]>>shift
		for first > 0 && entries[first-1]>>shift == digits {
			first--
		}
		for i+1 < len(entries) && entries[i+1]>>shift == digits {
			i++
		}
		s.sortEntries(entries[first:i+1], scratch[first:i+1], placeBits)
	}
}

func countDigit(entries []uint64, counts *[digitValues]uint32, shift, width uint) {
	clear(counts[:1<<width])
	mask := (uint64(1)<<width - 1) & (digitValues - 1)
	for _, entry := range entries {
		counts[entry>>(shift&63)&mask]++
	}
}

func countDigits(entries []uint64, low, high *[digitValues]uint32, shift, width uint) {
	clear(low[:1<<width])
	clear(high[:1<<width])
	mask := (uint64(1)<<width - 1) & (digitValues - 1)
	for _, entry := range entries {
		digits := entry >> (shift & 63)
		low[digits&mask]++
		high[digits>>(width&63)&mask]++
	}
}

// scatter moves entries into the stable order of one digit, using up its counts.
func scatter(dst, src []uint64, counts *[digitValues]uint32, shift, width uint) {
	var total uint32
	for digit, count := range counts[:1<<width] {
		counts[digit] = total
		total += count
	}
	mask := (uint64(1)<<width - 1) & (digitValues - 1)
	for _, entry := range src {
		next := &counts[entry>>(shift&63)&mask]
		dst[*next] = entry
		*next++
	}
}

func insertionSort(entries []uint64) {
	for i := 1; i < len(entries); i++ {
		entry, j := entries[i], i
		for ; j > 0 && entries[j-1] > entry; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = entry
	}
}
