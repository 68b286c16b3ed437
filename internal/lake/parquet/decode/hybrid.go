// Package decode undoes Parquet's encodings.
//
// Every slice given to it lies in a memory buffer, so memory.Padding bytes past
// its end may be read. Those past the end of a destination may be overwritten.
package decode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// ErrShort says that a page holds fewer values than it should.
var ErrShort = errors.New("a page ends before its last value")

// Hybrid reads the encoding of levels and dictionary codes: runs of one value,
// mixed with runs of bit-packed values. A copy reads on from the same place.
type Hybrid struct {
	rest  []byte
	width uint
	limit uint32 // every value is below it

	// The current run has left values, which are packed from the index-th on if
	// packed is set, and otherwise all equal value.
	left, index int
	packed      unsafe.Pointer
	value       uint32
}

// NewHybrid reads values of up to 32 bits, and refuses any from limit up.
func NewHybrid(data []byte, width int, limit uint32) Hybrid {
	return Hybrid{rest: data, width: uint(width), limit: limit}
}

// NewCodes reads the values of a dictionary-coded page.
func NewCodes(data []byte, entries int) (Hybrid, error) {
	if len(data) == 0 {
		return Hybrid{}, nil // a page of NULLs
	}
	if data[0] > 32 {
		return Hybrid{}, fmt.Errorf("dictionary codes claim %d bits", data[0])
	}
	return NewHybrid(data[1:], int(data[0]), uint32(entries)), nil
}

func (h *Hybrid) outOfRange(value uint32) error {
	return fmt.Errorf("a page holds the code or level %d where there are only %d", value, h.limit)
}

// nextRun moves to a run that is not empty.
func (h *Hybrid) nextRun() error {
	for h.left == 0 {
		if len(h.rest) == 0 {
			return ErrShort
		}
		header, n := uint64(h.rest[0]), 1
		if header >= 0x80 {
			if header, n = binary.Uvarint(h.rest); n <= 0 || header > math.MaxUint32 {
				return ErrShort
			}
		}
		rest, count := h.rest[n:], int(header>>1)
		at := unsafe.Add(unsafe.Pointer(&h.rest[0]), n)
		if header&1 == 1 {
			size := count * int(h.width)
			if count *= 8; size > len(rest) { // some writers do not pad the last run
				size, count = len(rest), len(rest)*8/int(h.width)
			}
			h.rest, h.left, h.index, h.packed = rest[size:], count, 0, at
			continue
		}
		size := int(h.width+7) / 8
		if size > len(rest) {
			return ErrShort
		}
		h.rest, h.left, h.packed = rest[size:], count, nil
		if h.value = *(*uint32)(at) & uint32(uint64(1)<<(8*size)-1); h.value >= h.limit && count > 0 {
			return h.outOfRange(h.value)
		}
	}
	return nil
}

// take consumes up to n values of one run, and returns how many and the index of the first.
func (h *Hybrid) take(n int) (count, index int, err error) {
	if h.left == 0 {
		err = h.nextRun()
	}
	count, index = min(n, h.left), h.index
	h.left -= count
	h.index += count
	return count, index, err
}

// Read decodes the next values.
func (h *Hybrid) Read(dst []uint32) error {
	for len(dst) > 0 {
		n, index, err := h.take(len(dst))
		if err != nil {
			return err
		}
		if h.packed == nil {
			fill(dst[:n], h.value)
		} else if largest := unpack(dst[:n], h.packed, index, h.width); largest >= h.limit {
			return h.outOfRange(largest)
		}
		if dst = dst[n:]; h.packed == nil && h.left == 0 {
			dst = h.readShortRuns(dst)
		}
	}
	return nil
}

// notShortRun has the bits of a header's first byte that are clear for a run of up to 63 of one value.
const notShortRun = 0x81

// readShortRuns is Read for as long as there are short and valid runs of one
// value, which clustered keys are made of. It returns what is left of dst.
func (h *Hybrid) readShortRuns(dst []uint32) []uint32 {
	size := int(h.width+7) / 8
	rest, mask, limit := h.rest, uint32(uint64(1)<<(8*size)-1), h.limit
	for len(rest) > 4 && rest[0]&notShortRun == 0 && len(dst) >= 64 {
		value, count := binary.LittleEndian.Uint32(rest[1:])&mask, int(rest[0]>>1)
		if value >= limit {
			break
		}
		// Writing too many spares most runs a branch on their length.
		pair := uint64(value) * (1<<32 + 1)
		for done := 0; done < count; done += 16 {
			to := (*[8]uint64)(unsafe.Pointer(&dst[done]))
			to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = pair, pair, pair, pair, pair, pair, pair, pair
		}
		dst, rest = dst[count:], rest[1+size:]
	}
	h.rest = rest
	return dst
}

// Skip passes over n values.
func (h *Hybrid) Skip(n int) error {
	for n > 0 {
		skipped, _, err := h.take(n)
		if err != nil {
			return err
		}
		n -= skipped
		rest, size := h.rest, 1+int(h.width+7)/8
		for n > 0 && len(rest) > size && rest[0]&notShortRun == 0 && int(rest[0]>>1) <= n {
			n, rest = n-int(rest[0]>>1), rest[size:]
		}
		h.rest = rest
	}
	return nil
}

// Pick passes over span values, which are numbered from first, and decodes only
// those at places, which do not descend. Dst may be places itself.
func (h *Hybrid) Pick(dst, places []uint32, first, span int) error {
	dst = dst[:len(places)]
	var largest uint32
	width, mask := h.width, uint32(uint64(1)<<h.width-1)
	for i := 0; span > 0; {
		n, index, err := h.take(span)
		if err != nil {
			return err
		}
		end, packed := uint32(first+n), h.packed
		if packed == nil {
			for ; i < len(places) && places[i] < end; i++ {
				dst[i] = h.value
			}
		} else {
			for shift := uint(index - first); i < len(places) && places[i] < end; i++ {
				value := uint32(bitsAt(packed, (uint(places[i])+shift)*width)) & mask
				dst[i], largest = value, max(largest, value)
			}
		}
		first, span = first+n, span-n
	}
	if len(places) > 0 && largest >= h.limit {
		return h.outOfRange(largest)
	}
	return nil
}

// SkipRunOf passes over the next n values if they are one run of value, and
// reports whether they were.
func (h *Hybrid) SkipRunOf(value uint32, n int) bool {
	if probe := *h; probe.nextRun() == nil && probe.packed == nil && probe.value == value && probe.left >= n {
		*h = probe
		h.left -= n
		return true
	}
	return false
}

// nullFlags turns eight definition levels of one bit into eight NULL flags.
var nullFlags = func() (table [256]uint64) {
	for levels := range table {
		for bit := range 8 {
			table[levels] |= uint64(^levels>>bit&1) << (8 * bit)
		}
	}
	return table
}()

// ReadNulls decodes definition levels of one bit, and returns how many are not NULL.
func (h *Hybrid) ReadNulls(nulls []bool) (valid int, err error) {
	for len(nulls) > 0 {
		n, index, err := h.take(len(nulls))
		if err != nil {
			return 0, err
		}
		if h.packed == nil {
			words := unsafe.Slice((*uint32)(unsafe.Pointer(&nulls[0])), (n+3)/4)
			fill(words, (1-h.value)*0x01010101)
			valid += n * int(h.value)
		} else {
			out := unsafe.Pointer(&nulls[0])
			for i := 0; i < n; i += 8 {
				*(*uint64)(unsafe.Add(out, i)) = nullFlags[uint8(bitsAt(h.packed, uint(index+i)))]
			}
			valid += countBits(h.packed, index, n)
		}
		nulls = nulls[n:]
	}
	return valid, nil
}

// Count passes over n levels, and returns how many are the greatest possible.
func (h *Hybrid) Count(n int) (count int, err error) {
	greatest := h.limit - 1
	for n > 0 {
		taken, index, err := h.take(n)
		switch {
		case err != nil:
			return 0, err
		case h.packed == nil:
			count += taken * vector.Bit(h.value == greatest)
		case h.width == 1:
			count += countBits(h.packed, index, taken)
		default:
			for i := index; i < index+taken; i++ {
				count += vector.Bit(uint32(bitsAt(h.packed, uint(i)*h.width))&(1<<h.width-1) == greatest)
			}
		}
		n -= taken
	}
	return count, nil
}

// bitsAt returns at least 57 bits from a place in a stream.
func bitsAt(stream unsafe.Pointer, bit uint) uint64 {
	return *(*uint64)(unsafe.Add(stream, bit/8)) >> (bit % 8)
}

func countBits(stream unsafe.Pointer, first, n int) (count int) {
	for ; n > 56; first, n = first+56, n-56 {
		count += bits.OnesCount64(bitsAt(stream, uint(first)) & (1<<56 - 1))
	}
	return count + bits.OnesCount64(bitsAt(stream, uint(first))&(1<<n-1))
}

// FromBitPacked rewrites count levels in the deprecated encoding, which packs
// from the top bit down, as one run of the hybrid encoding in *buffer. It also
// returns the bytes that they took.
func FromBitPacked(data []byte, width, count int, account *memory.Account, buffer *[]byte) ([]byte, int, error) {
	size := (count*width + 7) / 8
	if size > len(data) {
		return nil, 0, ErrShort
	}
	*buffer = account.Reuse(*buffer, binary.MaxVarintLen64+size)
	header := binary.PutUvarint(*buffer, uint64(count+7)/8<<1|1)
	packed := (*buffer)[header : header+size]
	clear(packed)
	for from := range count * width {
		to := from - from%width + (width - 1 - from%width)
		packed[to/8] |= data[from/8] >> (7 - from%8) & 1 << (to % 8)
	}
	return (*buffer)[:header+size], size, nil
}
