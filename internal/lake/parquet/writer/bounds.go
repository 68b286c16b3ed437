package writer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
)

// mostBoundBytes is the longest that a string's bound is written.
const mostBoundBytes = 64

// bounds enclose some values, and are encoded as statistics are.
type bounds struct {
	min, max []byte // nil if there is no value
	// inexactMin and inexactMax mark the bound of a string that was too long.
	inexactMin, inexactMax bool
	// unknown means that no bounds may be stated. Readers take a float's bounds
	// to cover NaN, or do not, so with a NaN only silence is right for all.
	unknown bool
}

// boundsOf takes plain values in a memory buffer, the last of which is at lastAt.
func (l *leaf) boundsOf(plain []byte, lastAt int) bounds {
	if len(plain) == 0 {
		return bounds{}
	}
	switch l.physical {
	case format.Boolean:
		return integerBounds[uint8](plain)
	case format.Int32:
		return integerBounds[int32](plain)
	case format.Int64:
		return integerBounds[int64](plain)
	case format.Float:
		return floatBounds[float32](plain)
	case format.Double:
		return floatBounds[float64](plain)
	case format.ByteArray:
		least, greatest := stringExtremes(plain, lastAt)
		return shortBounds(least, greatest, l.logical.Kind == types.StringKind)
	default:
		least, greatest := plain[:l.width()], plain[:l.width()]
		for value := range slices.Chunk(plain, l.width()) {
			if compareDecimals(value, least) < 0 {
				least = value
			} else if compareDecimals(value, greatest) > 0 {
				greatest = value
			}
		}
		return bounds{min: bytes.Clone(least), max: bytes.Clone(greatest)}
	}
}

func integerBounds[T uint8 | int32 | int64](plain []byte) bounds {
	values := memory.Reinterpret[T](plain)
	least, greatest := values[0], values[0]
	for _, value := range values {
		least, greatest = min(least, value), max(greatest, value)
	}
	return numberBounds(least, greatest)
}

func floatBounds[T float32 | float64](plain []byte) bounds {
	values := memory.Reinterpret[T](plain)
	least, greatest := values[0], values[0]
	for _, value := range values {
		switch {
		case value >= least && value <= greatest:
		case value < least:
			least = value
		case value > greatest:
			greatest = value
		default:
			return bounds{unknown: true}
		}
	}
	// The format asks for the zero that lies further out.
	if least == 0 {
		least = T(math.Copysign(0, -1))
	}
	if greatest == 0 {
		greatest = 0
	}
	return numberBounds(least, greatest)
}

func numberBounds[T any](least, greatest T) bounds {
	return bounds{min: memory.Reinterpret[byte]([]T{least}), max: memory.Reinterpret[byte]([]T{greatest})}
}

func compareDecimals(a, b []byte) int {
	return cmp.Or(cmp.Compare(int64(binary.BigEndian.Uint64(a)), int64(binary.BigEndian.Uint64(b))),
		cmp.Compare(binary.BigEndian.Uint64(a[8:]), binary.BigEndian.Uint64(b[8:])))
}

// stringExtremes settles most strings by one word: that which follows the bytes
// that the extremes so far share. It starts from the first and last string, which
// are the extremes of a sorted column.
func stringExtremes(plain []byte, lastAt int) (least, greatest []byte) {
	stringAt := func(at int) []byte { return plain[at+lengthBytes:][:binary.LittleEndian.Uint32(plain[at:])] }
	if least, greatest = stringAt(0), stringAt(lastAt); bytes.Compare(least, greatest) > 0 {
		least, greatest = greatest, least
	}
	base := memory.AddressOf(&plain[0])
	for at := 0; at < len(plain); {
		shared := 0
		for shared < min(len(least), len(greatest), mostBoundBytes) && least[shared] == greatest[shared] {
			shared++
		}
		head, headMask := firstWord(least), leadingBytes(shared)
		low, high := firstWord(least[shared:]), firstWord(greatest[shared:])
		for at < len(plain) {
			start := base + memory.Address(at) + lengthBytes
			length := int(*(start - lengthBytes).As[uint32]())
			at += lengthBytes + length
			value := start.Slice[byte](length)
			if length >= shared && (bits.ReverseBytes64(*start.As[uint64]())^head)&headMask == 0 {
				word := bits.ReverseBytes64(*(start + memory.Address(shared)).As[uint64]()) & leadingBytes(length-shared)
				if word > low && word < high && (shared <= 8 || bytes.Equal(value[8:shared], least[8:shared])) {
					continue
				}
			}
			if bytes.Compare(value, least) < 0 {
				least = value
				break
			}
			if bytes.Compare(value, greatest) > 0 {
				greatest = value
				break
			}
		}
	}
	return least, greatest
}

func firstWord(b []byte) uint64 {
	var padded [8]byte
	copy(padded[:], b)
	return binary.BigEndian.Uint64(padded[:])
}

// leadingBytes returns the mask of a big-endian word's first n bytes, or of all.
func leadingBytes(n int) uint64 { return ^(math.MaxUint64 >> (8 * uint(n))) }

// shortBounds cuts the least string short, and replaces the greatest with a short
// one that sorts after it. Text is cut between characters, and stays valid UTF-8.
func shortBounds(least, greatest []byte, text bool) bounds {
	b := bounds{inexactMin: len(least) > mostBoundBytes, inexactMax: len(greatest) > mostBoundBytes}
	cuts := func(s []byte, at int) bool { return !text || utf8.RuneStart(s[at]) }
	end := min(len(least), mostBoundBytes)
	for b.inexactMin && end > 0 && !cuts(least, end) {
		end--
	}
	b.min = append([]byte{}, least[:end]...)
	if !b.inexactMax {
		b.max = append([]byte{}, greatest...)
		return b
	}
	for end = mostBoundBytes; end > 0; end-- {
		last := greatest[end-1]
		if cuts(greatest, end) && last != 0xFF && (!text || last != 0x7F && last != 0xBF) {
			b.max = append(bytes.Clone(greatest[:end-1]), last+1)
			return b
		}
	}
	return bounds{unknown: true}
}

// compare orders two bounds.
func (l *leaf) compare(a, b []byte) int {
	switch l.physical {
	case format.Int32:
		return compareNumbers[int32](a, b)
	case format.Int64:
		return compareNumbers[int64](a, b)
	case format.Float:
		return compareNumbers[float32](a, b)
	case format.Double:
		return compareNumbers[float64](a, b)
	case format.FixedLenByteArray:
		return compareDecimals(a, b)
	default:
		return bytes.Compare(a, b)
	}
}

func compareNumbers[T cmp.Ordered](a, b []byte) int {
	return cmp.Compare(memory.Reinterpret[T](a)[0], memory.Reinterpret[T](b)[0])
}

// widen makes b enclose other's values too.
func (l *leaf) widen(b *bounds, other bounds) {
	if b.unknown = b.unknown || other.unknown; other.min == nil {
		return
	}
	if b.min == nil || l.compare(other.min, b.min) < 0 {
		b.min, b.inexactMin = other.min, other.inexactMin
	}
	if b.max == nil || l.compare(other.max, b.max) > 0 {
		b.max, b.inexactMax = other.max, other.inexactMax
	}
}
