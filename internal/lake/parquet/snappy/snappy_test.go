package snappy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
)

// shapes append one more value to a page.
var shapes = map[string]func(page []byte, random *rand.Rand) []byte{
	"sequence": func(page []byte, _ *rand.Rand) []byte {
		return binary.LittleEndian.AppendUint64(page, uint64(1e9+len(page)/8))
	},
	"keys": func(page []byte, random *rand.Rand) []byte {
		return binary.LittleEndian.AppendUint64(page, random.Uint64N(1e6))
	},
	"prices": func(page []byte, random *rand.Rand) []byte {
		return binary.LittleEndian.AppendUint64(page, math.Float64bits(float64(random.IntN(1e6))/100))
	},
	"addresses": func(page []byte, random *rand.Rand) []byte {
		return fmt.Appendf(page, "https://example.com/a/rather/long/path/that/repeats/%d?q=%d", random.IntN(50), random.IntN(1e6))
	},
	"mixed": func(page []byte, random *rand.Rand) []byte {
		switch n := random.IntN(200); random.IntN(100) {
		case 0:
			return append(page, bytes.Repeat([]byte("abcdefghijklmnopqrstuvwxyz0123456789")[:1+n%36], 1+n%7)...)
		case 1:
			for range n {
				page = append(page, byte(random.Uint32()))
			}
			return page
		default:
			return fmt.Appendf(page, "word%d ", n)
		}
	},
	"noise": func(page []byte, random *rand.Rand) []byte {
		return binary.LittleEndian.AppendUint64(page, random.Uint64())
	},
	"zeros": func(page []byte, _ *rand.Rand) []byte { return append(page, 0, 0, 0, 0) },
}

func sample(shape string, size int, random *rand.Rand) (page []byte) {
	for len(page) < size {
		page = shapes[shape](page, random)
	}
	return page[:size]
}

// encodeInBlocks compresses as Snappy's own library does, 64 KiB at a time.
func encodeInBlocks(page []byte) []byte {
	encoded := binary.AppendUvarint(nil, uint64(len(page)))
	for ; len(page) > 0; page = page[min(len(page), 64<<10):] {
		block := s2.EncodeSnappyBetter(nil, page[:min(len(page), 64<<10)])
		_, n := binary.Uvarint(block)
		encoded = append(encoded, block[n:]...)
	}
	return encoded
}

func padded(account *memory.Account, data []byte) []byte {
	return append(account.Make[byte](len(data))[:0], data...)
}

// agree checks that the decoder accepts what the library does, with the same result.
func agree(t *testing.T, account *memory.Account, encoded []byte) {
	t.Helper()
	size, err := s2.DecodedLen(encoded)
	if err != nil || size > 1<<20 {
		return
	}
	account = account.Open("case")
	defer account.Close()
	want, wantErr := s2.Decode(nil, encoded)
	src, dst := padded(account, encoded), account.Make[byte](size)
	if err := NewDecoder(account).Decode(dst, src); (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(dst, want) {
		t.Fatalf("%d bytes decode differently: error %v, and the library's %v", size, err, wantErr)
	}
	if literal := Literal(src, size); literal != nil && (wantErr != nil || !bytes.Equal(literal, want)) {
		t.Fatal("took other data for one literal")
	}
}

func TestAgreesWithTheLibrary(t *testing.T) {
	account, random := memorytest.Account(t), rand.New(rand.NewPCG(1, 2))
	for _, shape := range []string{"sequence", "keys", "prices", "addresses", "mixed", "noise", "zeros"} {
		for _, size := range []int{0, 1, 59, 3000, 1<<16 - 1, 1 << 16, 1<<16 + 1, 1<<17 + 70, 400_000} {
			page := sample(shape, size, random)
			agree(t, account, s2.EncodeSnappy(nil, page))
			encoded := encodeInBlocks(page)
			agree(t, account, encoded)
			for range 12 {
				damaged := bytes.Clone(encoded)
				damaged[random.IntN(len(damaged))] = byte(random.Uint32())
				agree(t, account, damaged[:len(damaged)-random.IntN(2)*random.IntN(len(damaged))])
			}
		}
	}
}

func TestIncompressibleDataIsNotCopied(t *testing.T) {
	page := sample("noise", 5000, rand.New(rand.NewPCG(1, 2)))
	if !bytes.Equal(Literal(encodeInBlocks(page), len(page)), page) {
		t.Error("did not find the literal")
	}
}

func FuzzDecode(f *testing.F) {
	for shape := range shapes {
		f.Add(encodeInBlocks(sample(shape, 6000, rand.New(rand.NewPCG(1, 2)))))
	}
	account := memorytest.Account(f)
	f.Fuzz(func(t *testing.T, encoded []byte) { agree(t, account, encoded) })
}

func BenchmarkDecode(b *testing.B) {
	account := memorytest.Account(b)
	for _, shape := range []string{"sequence", "keys", "prices", "addresses", "mixed"} {
		src, dst := padded(account, encodeInBlocks(sample(shape, 1<<20, rand.New(rand.NewPCG(1, 2))))), account.Make[byte](1<<20)
		library := func(dst, src []byte) error { _, err := s2.Decode(dst, src); return err }
		for name, decode := range map[string]func(dst, src []byte) error{"carbide": NewDecoder(account).Decode, "library": library} {
			b.Run(shape+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(dst)))
				for b.Loop() {
					if err := decode(dst, src); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
