package writer

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// A chunk goes plain at once if its first probeValues values repeat fewer than
// leastRepeats times: it then has over 60,000 distinct ones, most likely.
const (
	probeValues  = 4096
	leastRepeats = 128
)

// mostPageBytes leaves a page's sizes room in 32 bits, even if compression adds to them.
const mostPageBytes = math.MaxInt32 / 10 * 9

// workspace is what the columns of one file share.
type workspace struct {
	limits
	account  *memory.Account
	codec    *codec
	compress compressor
	pages    memory.Arena // the compressed pages of the open row group

	dense, body []byte
	used        []bool
	usedCodes   []uint32
}

// column fills the pages of one leaf.
type column struct {
	*leaf
	shared     *workspace
	dictionary dictionary
	coding     bool // whether the open page holds codes
	chunk      chunk
	compressor pageCompressor

	// The open page. lastAt is where in plain its last value begins.
	open   levels
	codes  []uint32
	plain  []byte
	lastAt int
}

func newColumn(l *leaf, shared *workspace) *column {
	c := &column{leaf: l, shared: shared, compressor: pageCompressor{workspace: shared}}
	c.dictionary = dictionary{leaf: l, account: shared.account, limit: shared.dictionaryBytes, strings: shared.account.NewArena()}
	c.startChunk()
	return c
}

func (c *column) startChunk() {
	c.chunk = chunk{}
	c.dictionary.reset()
	c.coding = c.physical != format.Boolean && c.physical != format.FixedLenByteArray
}

func (c *column) heldBytes() int {
	return c.chunk.bytes + c.dictionary.plainBytes + len(c.plain) + 4*len(c.codes) + len(c.open.definition)
}

// add takes the slots of some whole rows, and the vector that holds their values.
func (c *column) add(v *vector.Vector, at slots) error {
	if c.coding {
		if c.addCodes(v, at) {
			return c.addLevels(at.levels)
		}
		if err := c.stopCoding(); err != nil {
			return err
		}
	}
	return c.addPlain(c.denseValues(v, at), at.levels)
}

func (c *column) denseValues(v *vector.Vector, at slots) []byte {
	if at.whole && v.Layout.Width() == c.width() {
		return v.Bytes()[:len(at.rows)*c.width()]
	}
	dense := c.scratch(len(at.rows))
	c.gather(dense, v, at.rows)
	return dense
}

func (c *column) scratch(values int) []byte {
	c.shared.dense = c.shared.account.Reuse(c.shared.dense, values*c.width())
	return c.shared.dense
}

// addCodes adds nothing, and returns false, if the dictionary is full or does not pay.
func (c *column) addCodes(v *vector.Vector, at slots) bool {
	before, d := len(c.codes), &c.dictionary
	c.codes = c.shared.account.Resize(c.codes, before+len(at.rows))
	var added bool
	if at.dictionary != nil && d.adopt(at.dictionary, len(at.rows)) {
		added = d.translate(v, at.rows, c.codes[before:], c.scratch(1))
	} else {
		added = d.encode(c.denseValues(v, at), c.codes[before:])
	}
	if !added || c.chunk.pages == nil && len(c.codes) >= probeValues && len(c.codes)-d.count < leastRepeats {
		c.codes = c.codes[:before]
		return false
	}
	return true
}

// stopCoding makes the rest of the chunk plain, and all of it if no page needs the dictionary yet.
func (c *column) stopCoding() error {
	if c.chunk.pages != nil || c.codesPlainSize() > 4*c.shared.pageBytes {
		err := c.endPage()
		c.coding = false
		return err
	}
	c.appendPlain(c.decode(c.codes))
	c.codes, c.coding = c.codes[:0], false
	return nil
}

func (c *column) decode(codes []uint32) []byte {
	dense := c.scratch(len(codes))
	take(dense, c.dictionary.entries, codes, c.width())
	return dense
}

func (c *column) codesPlainSize() int { return c.plainSize(c.decode(c.codes)) }

func (c *column) appendPlain(dense []byte) {
	if len(dense) == 0 {
		return
	}
	before := len(c.plain)
	c.plain = c.shared.account.Resize(c.plain, before+c.plainSize(dense))
	c.putPlain(c.plain[before:], dense)
	c.lastAt = len(c.plain) - c.plainSize(dense[len(dense)-c.width():])
}

// addPlain halves rows that are too much for one page.
func (c *column) addPlain(dense []byte, l levels) error {
	if size := c.plainSize(dense); size > c.shared.pageBytes {
		if cut := middleRow(l); cut > 0 {
			front := l.slice(0, cut)
			end := front.countDefined(c.definition) * c.width()
			if err := c.addPlain(dense[:end], front); err != nil {
				return err
			}
			return c.addPlain(dense[end:], l.slice(cut, len(l.definition)))
		}
		if size > mostPageBytes {
			return c.rowTooLarge()
		}
	}
	c.appendPlain(dense)
	return c.addLevels(l)
}

func (c *column) rowTooLarge() error {
	return sqlerr.Unsupported.New("A row holds more in the column `%s` than the %d bytes of a Parquet page.", c.path[0], mostPageBytes)
}

// middleRow returns a slot near the middle that begins a row, or 0 if there is one row.
func middleRow(l levels) int {
	middle := len(l.definition) / 2
	if l.repetition == nil {
		return middle
	}
	if after := bytes.IndexByte(l.repetition[middle:], 0); after >= 0 {
		return middle + after
	}
	return bytes.LastIndexByte(l.repetition, 0)
}

func (c *column) addLevels(l levels) error {
	extend := func(all, more []uint8) []uint8 {
		all = c.shared.account.Resize(all, len(all)+len(more))
		copy(all[len(all)-len(more):], more)
		return all
	}
	c.open = levels{extend(c.open.definition, l.definition), extend(c.open.repetition, l.repetition)}
	if len(c.open.definition) >= c.shared.pageValues || len(c.plain) >= c.shared.pageBytes {
		return c.endPage()
	}
	return nil
}

// endPage compresses the open page, which is laid out as
//
//	| length | repetition levels | length | definition levels | plain values, or a width and codes |
func (c *column) endPage() error {
	slots := len(c.open.definition)
	if slots == 0 {
		return nil
	}
	p := page{slots: slots, rows: c.open.countRows(), nulls: slots - c.open.countDefined(c.definition), encoding: format.Plain}
	room := 2*hybridBound(slots, 8) + hybridBound(len(c.codes), 32) + len(c.plain)
	c.shared.body = c.shared.account.Reuse(c.shared.body, room)
	body := appendLevels(appendLevels(c.shared.body[:0], c.open.repetition, c.repetition), c.open.definition, c.definition)
	switch {
	case len(c.codes) > 0:
		width := c.dictionary.codeWidth()
		body, p.encoding = appendHybrid(append(body, byte(width)), c.codes, width), format.RLEDictionary
		c.appendPlain(c.decode(c.distinctCodes())) // only for the bounds
		c.coding = c.dictionary.levelsOff(len(c.codes))
	case c.physical == format.Boolean:
		body = appendBits(body, c.plain, 1)
	default:
		body = append(body, c.plain...)
	}
	if len(body) > mostPageBytes || slots > math.MaxInt32 {
		return c.rowTooLarge()
	}
	p.bounds = c.boundsOf(c.plain, c.lastAt)
	c.open, c.codes, c.plain = c.open.slice(0, 0), c.codes[:0], c.plain[:0]
	err := c.compressor.seal(&p, format.DataPage, body)
	c.chunk.add(p)
	return err
}

func appendLevels(dst []byte, values []uint8, highest uint8) []byte {
	if highest == 0 {
		return dst
	}
	start := len(dst)
	dst = appendHybrid(dst[:start+lengthBytes], values, uint(bits.Len8(highest)))
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-lengthBytes))
	return dst
}

// distinctCodes returns each code of the open page once.
func (c *column) distinctCodes() []uint32 {
	w := c.shared
	w.used, w.usedCodes = w.account.Reuse(w.used, c.dictionary.count), w.account.Reuse(w.usedCodes, c.dictionary.count)
	used := w.used
	clear(used)
	for _, code := range c.codes {
		used[code] = true
	}
	return w.usedCodes[:simd.Select(used, w.usedCodes)]
}

// endChunk writes the pages of the row group, and returns what the footer says of them.
func (c *column) endChunk(out *output) (format.ColumnMetaData, pageIndex, error) {
	d := &c.dictionary
	var err error
	if c.coding && c.chunk.pages == nil && d.plainBytes+len(c.codes)*int(d.codeWidth())/8 >= c.codesPlainSize() {
		err = c.stopCoding()
	}
	if err == nil {
		err = c.endPage()
	}
	if err == nil && c.chunk.codedPages > 0 {
		c.appendPlain(d.entries)
		c.chunk.dictionary = &page{slots: d.count, encoding: format.Plain}
		err = (&pageCompressor{workspace: c.shared}).seal(c.chunk.dictionary, format.DictionaryPage, c.plain)
		c.plain = c.plain[:0]
	}
	if err != nil {
		return format.ColumnMetaData{}, pageIndex{}, err
	}
	defer c.startChunk()
	meta, index := c.chunk.write(out, c.leaf, c.shared.codec.id)
	return meta, index, nil
}
