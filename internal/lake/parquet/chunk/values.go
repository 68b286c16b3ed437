package chunk

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/parquet/decode"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
)

// array is the values of a page or a dictionary, laid out as a vector's are.
// Where the plain encoding is that layout, they stay in the page.
type array struct {
	bytes []byte

	decoded, strings []byte
	converted        [2][]byte
}

func (a *array) load(account *memory.Account, c *Conversion, encoding format.Encoding, data []byte, count int) error {
	if a.bytes = nil; count == 0 {
		return nil
	}
	values, err := a.decode(account, c.leaf, encoding, data, count)
	if err != nil {
		return err
	}
	for i, step := range c.steps {
		buffer := &a.converted[i%2]
		*buffer = account.Reuse(*buffer, count*step.width)
		if err := step.run(*buffer, values); err != nil {
			return err
		}
		values = *buffer
	}
	a.bytes = values
	return nil
}

// decode returns physical values: a byte for a Boolean, a view for a byte array,
// and otherwise the plain encoding.
func (a *array) decode(account *memory.Account, leaf *footer.Leaf, encoding format.Encoding, data []byte, count int) (values []byte, err error) {
	room := func(width int) []byte {
		a.decoded = account.Reuse(a.decoded, count*width)
		values = a.decoded
		return values
	}
	views := func() []vector.View { return memory.Reinterpret[vector.View](room(types.ViewLayout.Width())) }
	physical, width := leaf.Physical, leaf.Width
	switch {
	case encoding == format.Plain && physical == format.Boolean:
		if count > 8*len(data) {
			return nil, decode.ErrShort
		}
		err = decode.Booleans(memory.Reinterpret[bool](room(1)), data)
	case encoding == format.Plain && physical == format.ByteArray:
		if count > len(data)/4 {
			return nil, decode.ErrShort
		}
		err = decode.Strings(views(), data)
	case (encoding == format.Plain || encoding == format.ByteStreamSplit) && count*width > len(data):
		err = decode.ErrShort
	case encoding == format.Plain:
		values = data[:count*width]
	case encoding == format.ByteStreamSplit && width > 0:
		err = decode.ByteStreams(room(width), data, width)
	case encoding == format.RLE && physical == format.Boolean:
		err = decode.BooleanRuns(memory.Reinterpret[bool](room(1)), data)
	case encoding == format.DeltaBinaryPacked && physical == format.Int32:
		_, err = decode.Deltas(memory.Reinterpret[int32](room(width)), data)
	case encoding == format.DeltaBinaryPacked && physical == format.Int64:
		_, err = decode.Deltas(memory.Reinterpret[int64](room(width)), data)
	case encoding == format.DeltaLengthByteArray && physical == format.ByteArray:
		err = decode.DeltaLengths(views(), data, account)
	case encoding == format.DeltaByteArray && physical == format.ByteArray:
		err = decode.DeltaStrings(views(), data, account, &a.strings)
	case encoding == format.DeltaByteArray && physical == format.FixedLenByteArray:
		err = decode.DeltaStrings(views(), data, account, &a.strings)
		if values = a.strings; err == nil && len(values) != count*width {
			err = errors.New("a page has values of the wrong length")
		}
	default:
		err = fmt.Errorf("the encoding %s is not supported for %s", encoding, physical)
	}
	return values, err
}

// cursor is a place among the values of a chunk that are not NULL.
type cursor struct {
	pages
	conversion *Conversion
	width      int

	// The current page has codes if coded, and otherwise plain from position on.
	coded    bool
	codes    decode.Hybrid
	plain    array
	position int

	entries          int // in the dictionary, or -1 before it is read
	dictionary       array
	dictionaryBuffer []byte
}

func newCursor(source *Source, account *memory.Account, t types.Type) cursor {
	return cursor{pages: pages{source: source, account: account}, width: t.Layout().Width()}
}

func (c *cursor) bind(conversion *Conversion) { c.conversion, c.leaf = conversion, conversion.leaf }

func (c *cursor) start(group *footer.RowGroup) {
	c.pages.start(group)
	c.entries = -1
}

// openPage reads the page whose header was the last, and returns its levels.
func (c *cursor) openPage() (body, error) {
	c.coded = footer.IsCoded(c.page.encoding())
	if c.coded && c.entries < 0 {
		if err := c.loadDictionary(); err != nil {
			return body{}, err
		}
	}
	b, err := c.readBody()
	if err != nil {
		return b, err
	}
	if c.coded {
		c.codes, err = decode.NewCodes(b.values, c.entries)
		return b, err
	}
	count := c.page.values()
	if levels := b.definitions; c.leaf.MaxDefinition > 0 {
		if count, err = levels.Count(count); err != nil {
			return b, err
		}
	}
	c.position = 0
	return b, c.plain.load(c.account, c.conversion, c.page.encoding(), b.values, count)
}

func (c *cursor) loadDictionary() error {
	header := c.dictionaryPage.Dictionary
	if header.Values < 0 || header.Encoding != format.Plain && header.Encoding != format.PlainDictionary { //nolint:staticcheck // old writers use it
		return fmt.Errorf("a dictionary claims %d values in the encoding %s", header.Values, header.Encoding)
	}
	if err := c.readDictionary(&c.dictionaryBuffer); err != nil {
		return err
	}
	c.entries = int(header.Values)
	if err := c.dictionary.load(c.account, c.conversion, format.Plain, c.dictionaryBuffer, c.entries); err != nil {
		return err
	}
	if c.entries == 0 {
		c.dictionary.bytes = c.dictionaryBuffer[:0] // an entry for NULL needs an address
	}
	return nil
}

func (c *cursor) skipValues(n int) error {
	if c.coded {
		return c.codes.Skip(n)
	}
	c.position += n
	return nil
}

// takePlain passes over n plain values and returns them.
func (c *cursor) takePlain(n int) []byte {
	c.position += n
	return c.plain.bytes[(c.position-n)*c.width : c.position*c.width]
}
