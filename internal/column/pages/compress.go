package pages

import (
	"encoding/binary"

	"github.com/klauspost/compress/huff0"
	"github.com/minio/minlz"

	"github.com/carbidesql/carbide/internal/column/memory"
)

type codec uint8

const (
	stored codec = iota
	// matches suits text and numbers that repeat. It is MinLZ.
	matches
	// symbols suits identifiers, digits and narrow codes, which repeat nothing
	// but use few byte values. It is Huffman blocks, each after its stored size.
	symbols
)

const (
	leastCompressed = 512
	blobsPerTrial   = 64
	symbolBlock     = 128 << 10
)

// compressor tries both codecs on a column now and then, and keeps to the winner in between.
type compressor struct {
	account *memory.Account
	choices []choice
	buffer  []byte
	huffman *huff0.Scratch
}

type choice struct {
	codec codec
	uses  int
}

func (c *compressor) compress(column int, raw []byte) (codec, []byte) {
	if len(raw) < leastCompressed || minlz.MaxEncodedLen(len(raw)) < 0 {
		return stored, raw
	}
	for len(c.choices) <= column {
		c.choices = append(c.choices, choice{})
	}
	chosen := &c.choices[column]
	if chosen.uses++; chosen.uses%blobsPerTrial == 1 {
		// A codec has to save a quarter to be worth its time.
		best := len(raw) / 4 * 3
		chosen.codec = stored
		for _, candidate := range []codec{matches, symbols} {
			if out := c.apply(candidate, raw); out != nil && len(out) < best {
				chosen.codec, best = candidate, len(out)
			}
		}
	}
	if out := c.apply(chosen.codec, raw); out != nil {
		return chosen.codec, out
	}
	return stored, raw
}

// apply returns nil if the codec does not take these bytes.
func (c *compressor) apply(with codec, raw []byte) []byte {
	if with == stored {
		return nil
	}
	c.buffer = c.account.Reuse(c.buffer, minlz.MaxEncodedLen(len(raw))+len(raw)/symbolBlock*4+4)
	if with == matches {
		return minlz.TryEncode(c.buffer, raw, minlz.LevelFastest)
	}
	if c.huffman == nil {
		c.huffman = &huff0.Scratch{Reuse: huff0.ReusePolicyNone}
	}
	out := c.buffer[:0]
	for len(raw) > 0 {
		block := raw[:symbolBlockSize(len(raw))]
		coded, _, err := huff0.Compress4X(block, c.huffman)
		if err != nil {
			return nil
		}
		out, raw = append(binary.LittleEndian.AppendUint32(out, uint32(len(coded))), coded...), raw[len(block):]
	}
	return out
}

// symbolBlockSize leaves no last block too short to code.
func symbolBlockSize(left int) int {
	if left < symbolBlock+leastCompressed {
		return left
	}
	return symbolBlock
}

type decompressor struct{ huffman *huff0.Scratch }

// decompress fills raw, which has the size of the original.
func (d *decompressor) decompress(with codec, raw, in []byte) (err error) {
	switch with {
	case stored:
		copy(raw, in)
	case matches:
		_, err = minlz.Decode(raw, in)
	case symbols:
		for len(raw) > 0 && err == nil {
			size, length := symbolBlockSize(len(raw)), binary.LittleEndian.Uint32(in)
			var coded []byte
			if d.huffman, coded, err = huff0.ReadTable(in[4:4+length], d.huffman); err == nil {
				_, err = d.huffman.Decoder().Decompress4X(raw[:0:size], coded)
			}
			raw, in = raw[size:], in[4+length:]
		}
	}
	return err
}
