// Package chunk reads chosen rows of a row group's columns into vectors.
//
// It does nothing before it must: a page is read and decompressed only if one
// of its rows is asked for, and a dictionary only once such a page needs it.
package chunk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/parquet/codec"
	"github.com/carbidesql/carbide/internal/lake/parquet/decode"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
)

const (
	// A chunk up to wholeChunk takes one read. A larger one is read page by page,
	// so that its bytes are still in the cache when they are decoded, but in no
	// less than leastRead, so that small pages do not cost a system call each.
	wholeChunk  = 64 << 10
	leastRead   = 32 << 10
	distantRead = 2 << 20
	// usualHeader holds a page header, unless its statistics are long strings.
	usualHeader   = 256
	maxHeader     = 16 << 20
	maxPageValues = 1 << 28
)

var errNoMorePages = errors.New("its pages hold fewer rows than its row group")

// Source is the file that one worker is reading, and what its columns share.
type Source struct {
	File    io.ReaderAt
	Account *memory.Account
	Thrift  footer.Decoder
	// Distant means that reads are slow to begin, and so should be large.
	Distant bool

	BytesRead, PagesSkipped int64

	codecs     codec.Decompressor
	compressed []byte
	scratch    *scratch
}

// NewSource returns a source without a file.
func NewSource(account *memory.Account) *Source {
	return &Source{Account: account, codecs: codec.NewDecompressor(account)}
}

// ReadAt reads from the file and counts the bytes.
func (s *Source) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := s.File.ReadAt(buffer, offset)
	s.BytesRead += int64(n)
	return n, err
}

// page is a page's header and the offset of its body.
type page struct {
	footer.PageHeader
	at int64
}

// values returns the number of values in a data page, NULLs included.
func (p *page) values() int {
	if p.Type == format.DataPageV2 {
		return int(p.V2.Values)
	}
	return int(p.V1.Values)
}

func (p *page) encoding() format.Encoding {
	if p.Type == format.DataPageV2 {
		return p.V2.Encoding
	}
	return p.V1.Encoding
}

// pages walks the pages of one chunk after another.
type pages struct {
	source  *Source
	account *memory.Account
	leaf    *footer.Leaf
	chunk   *footer.Chunk

	next, end      int64
	valuesLeft     int64
	pagesSeen      int64
	page           page
	dictionaryPage page // at 0 if there is none

	window       []byte // bytes of the file, from windowAt on
	windowAt     int64
	decompressed []byte
	oldLevels    [2][]byte
}

func (p *pages) start(group *footer.RowGroup) {
	p.chunk = &group.Chunks[p.leaf.Index]
	p.next, p.valuesLeft = p.chunk.Start(), p.chunk.Meta.Values
	p.end = p.next + p.chunk.Meta.CompressedSize
	p.window, p.dictionaryPage, p.pagesSeen = p.window[:0], page{}, 0
}

func (p *pages) pagesLeft() int64 {
	_, all := p.chunk.DataPages()
	return max(all-p.pagesSeen, 0)
}

// buffered returns what the window holds from an offset on.
func (p *pages) buffered(at int64) []byte {
	if at < p.windowAt || at > p.windowAt+int64(len(p.window)) {
		return nil
	}
	return p.window[at-p.windowAt:]
}

// fetch returns at least need bytes from an offset, reading up to want if it has
// to read. They replace those that it returned before.
func (p *pages) fetch(at int64, need, want int) ([]byte, error) {
	held := p.buffered(at)
	if len(held) >= need {
		return held, nil
	}
	if p.chunk.Meta.CompressedSize <= wholeChunk {
		want = wholeChunk
	} else if p.source.Distant {
		want = max(want, distantRead)
	}
	kept := copy(p.window, held)
	p.window, p.windowAt = p.account.Resize(p.window[:kept], min(want, int(p.end-at))), at
	return p.window, footer.ReadAt(p.source, p.window[kept:], at+int64(kept))
}

// advance reads the header of the next data page.
func (p *pages) advance() error {
	for {
		if err := p.readHeader(); err != nil {
			return err
		}
		switch p.page.Type {
		case format.DictionaryPage:
			if p.dictionaryPage.at != 0 {
				return errors.New("a chunk has two dictionaries")
			}
			p.dictionaryPage = p.page
		case format.DataPage, format.DataPageV2:
			p.pagesSeen++
			values := p.page.values()
			if p.valuesLeft -= int64(values); values < 0 || p.valuesLeft < 0 {
				return fmt.Errorf("a page claims %d values, which its chunk does not have", values)
			}
			if values > maxPageValues {
				return fmt.Errorf("a page has %d values, and the limit is %d", values, maxPageValues)
			}
			return nil
		default:
		}
	}
}

func (p *pages) readHeader() error {
	left := int(p.end - p.next)
	if left == 0 {
		return errNoMorePages
	}
	for size := usualHeader; ; size *= 16 {
		data, err := p.fetch(p.next, min(size, left), size)
		if err != nil {
			return err
		}
		p.page = page{}
		length, err := p.source.Thrift.Decode(data, &p.page.PageHeader)
		if err != nil {
			if size < min(left, maxHeader) {
				continue
			}
			return fmt.Errorf("a page header is corrupt: %w", err)
		}
		if p.page.CompressedSize < 0 || p.page.UncompressedSize < 0 || int(p.page.CompressedSize) > left-length {
			return errors.New("a page lies outside its chunk")
		}
		p.page.at = p.next + int64(length)
		p.next = p.page.at + int64(p.page.CompressedSize)
		return nil
	}
}

// body is a data page taken apart. It lasts until the next call of advance.
type body struct {
	repetitions, definitions decode.Hybrid
	values                   []byte
}

func (p *pages) readBody() (body, error) {
	size := int(p.page.CompressedSize)
	data, err := p.fetch(p.page.at, size, max(size+usualHeader, leastRead))
	if err != nil {
		return body{}, err
	}
	if p.page.Type == format.DataPageV2 {
		return p.splitV2(data[:size])
	}
	return p.splitV1(data[:size])
}

func levelsOf(data []byte, greatest uint32) decode.Hybrid {
	return decode.NewHybrid(data, bits.Len32(greatest), greatest+1)
}

func (p *pages) splitV1(data []byte) (b body, err error) {
	b.values, err = p.source.codecs.Decompress(p.chunk.Meta.Codec, data, int(p.page.UncompressedSize), p.account, &p.decompressed)
	takeLevels := func(greatest uint32, encoding format.Encoding, buffer *[]byte) decode.Hybrid {
		var levels []byte
		size := 0
		switch {
		case err != nil || greatest == 0:
		case encoding == format.BitPacked:
			levels, size, err = decode.FromBitPacked(b.values, bits.Len32(greatest), p.page.values(), p.account, buffer)
		case encoding != format.RLE:
			err = fmt.Errorf("levels cannot have the encoding %s", encoding)
		case len(b.values) < 4 || int(binary.LittleEndian.Uint32(b.values)) > len(b.values)-4:
			err = decode.ErrShort
		default:
			size = 4 + int(binary.LittleEndian.Uint32(b.values))
			levels = b.values[4:size]
		}
		b.values = b.values[size:]
		return levelsOf(levels, greatest)
	}
	b.repetitions = takeLevels(p.leaf.MaxRepetition, p.page.V1.RepetitionEncoding, &p.oldLevels[0])
	b.definitions = takeLevels(p.leaf.MaxDefinition, p.page.V1.DefinitionEncoding, &p.oldLevels[1])
	return b, err
}

func (p *pages) splitV2(data []byte) (b body, err error) {
	header := &p.page.V2
	middle := int(header.RepetitionBytes)
	end := middle + int(header.DefinitionBytes)
	if middle < 0 || end < middle || end > min(len(data), int(p.page.UncompressedSize)) {
		return b, errors.New("a page is shorter than its levels")
	}
	b = body{levelsOf(data[:middle], p.leaf.MaxRepetition), levelsOf(data[middle:end], p.leaf.MaxDefinition), data[end:]}
	if header.Compressed.V || !header.Compressed.Valid {
		b.values, err = p.source.codecs.Decompress(p.chunk.Meta.Codec, b.values, int(p.page.UncompressedSize)-end, p.account, &p.decompressed)
	}
	return b, err
}

// readDictionary decompresses the dictionary page into *buffer.
func (p *pages) readDictionary(buffer *[]byte) error {
	if p.dictionaryPage.at == 0 {
		return errors.New("a page has codes but its chunk has no dictionary")
	}
	size := int(p.dictionaryPage.CompressedSize)
	data := p.buffered(p.dictionaryPage.at)
	if len(data) < size {
		p.source.compressed = p.source.Account.Reuse(p.source.compressed, size)
		data = p.source.compressed
		if err := footer.ReadAt(p.source, data, p.dictionaryPage.at); err != nil {
			return err
		}
	}
	plain, err := p.source.codecs.Decompress(p.chunk.Meta.Codec, data[:size], int(p.dictionaryPage.UncompressedSize), p.account, buffer)
	if len(plain) == 0 || len(*buffer) == 0 || &plain[0] != &(*buffer)[0] {
		*buffer = p.account.Reuse(*buffer, len(plain)+1)[:len(plain)]
		copy(*buffer, plain)
	}
	return err
}

// DictionarySize returns the entries and the plain bytes of a chunk's
// dictionary, which are zero if it has none.
func DictionarySize(file io.ReaderAt, c *footer.Chunk) (entries, bytes int) {
	data := make([]byte, min(usualHeader, max(c.Meta.CompressedSize, 0)))
	if footer.ReadAt(file, data, c.Start()) != nil {
		return 0, 0
	}
	var header footer.PageHeader
	if _, err := new(footer.Decoder).Decode(data, &header); err != nil || header.Type != format.DictionaryPage {
		return 0, 0
	}
	return max(int(header.Dictionary.Values), 0), int(header.UncompressedSize)
}
