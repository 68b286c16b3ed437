package writer

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// page is a compressed page that waits for its row group to end.
type page struct {
	header, body       []byte
	uncompressed       int // with the header
	encoding           format.Encoding
	slots, rows, nulls int
	bounds             bounds
}

// pageHeader stands in for the library's, which always states a count of NULLs.
type pageHeader struct {
	Type             format.PageType                          `thrift:"1,required"`
	UncompressedSize int32                                    `thrift:"2,required"`
	CompressedSize   int32                                    `thrift:"3,required"`
	Data             thrift.Null[dataPageHeader]              `thrift:"5,optional"`
	Dictionary       thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
}

type dataPageHeader struct {
	Values     int32           `thrift:"1,required"`
	Encoding   format.Encoding `thrift:"2,required"`
	Definition format.Encoding `thrift:"3,required"`
	Repetition format.Encoding `thrift:"4,required"`
}

// After a page that compression shrank by less than one part in leastSaving,
// this many are stored as they are, which also spares their readers.
const (
	leastSaving = 10
	storedPages = 7
)

// pageCompressor compresses the pages of one column.
type pageCompressor struct {
	*workspace
	toStore int
}

// seal gives a page its header and its compressed body.
func (c *pageCompressor) seal(p *page, kind format.PageType, body []byte) (err error) {
	room := c.pages.Bytes(compressedBound(len(body)))
	if c.toStore > 0 {
		c.toStore--
		p.body, err = c.codec.store(room, body)
	} else if p.body, err = c.compress(room, body); c.codec.store != nil && len(body)-len(p.body) < len(body)/leastSaving {
		c.toStore = storedPages * min(len(body)/4096, 1) // a tiny page says nothing of the next
	}
	if err != nil {
		return err
	}
	c.pages.Shrink(max(len(room)-len(p.body), 0))
	header := pageHeader{Type: kind, UncompressedSize: int32(len(body)), CompressedSize: int32(len(p.body))}
	if kind == format.DictionaryPage {
		header.Dictionary.Set(format.DictionaryPageHeader{NumValues: int32(p.slots), Encoding: p.encoding})
	} else {
		header.Data.Set(dataPageHeader{int32(p.slots), p.encoding, format.RLE, format.RLE})
	}
	p.header, err = marshal(&header)
	p.uncompressed = len(p.header) + len(body)
	return err
}

// chunk is the finished pages of one column in the open row group.
type chunk struct {
	dictionary *page
	pages      []page
	codedPages int
	bytes      int
}

type pageIndex struct {
	offsets format.OffsetIndex
	bounds  *format.ColumnIndex // nil if some page's are unknown
}

func (c *chunk) add(p page) {
	c.pages = append(c.pages, p)
	c.bytes += len(p.body)
	if p.encoding == format.RLEDictionary {
		c.codedPages++
	}
}

func (c *chunk) write(out *output, l *leaf, codec format.CompressionCodec) (format.ColumnMetaData, pageIndex) {
	meta := format.ColumnMetaData{Type: l.physical, PathInSchema: l.path, Codec: codec, Encoding: []format.Encoding{format.Plain, format.RLE}}
	put := func(p *page) int32 {
		out.put(p.header)
		out.put(p.body)
		meta.TotalUncompressedSize += int64(p.uncompressed)
		meta.TotalCompressedSize += int64(len(p.header) + len(p.body))
		return int32(len(p.header) + len(p.body))
	}
	count := func(kind format.PageType, encoding format.Encoding, pages int) {
		if pages > 0 {
			meta.EncodingStats = append(meta.EncodingStats, format.PageEncodingStats{PageType: kind, Encoding: encoding, Count: int32(pages)})
		}
	}
	if c.dictionary != nil {
		meta.DictionaryPageOffset, meta.Encoding = out.offset, append(meta.Encoding, format.RLEDictionary)
		put(c.dictionary)
		count(format.DictionaryPage, format.Plain, 1)
	}
	count(format.DataPage, format.RLEDictionary, c.codedPages)
	count(format.DataPage, format.Plain, len(c.pages)-c.codedPages)

	meta.DataPageOffset = out.offset
	var index pageIndex
	var all bounds
	var rows int64
	for i := range c.pages {
		p := &c.pages[i]
		location := format.PageLocation{Offset: out.offset, FirstRowIndex: rows}
		location.CompressedPageSize = put(p)
		index.offsets.PageLocations = append(index.offsets.PageLocations, location)
		rows += int64(p.rows)
		meta.NumValues += int64(p.slots)
		meta.Statistics.NullCount += int64(p.nulls)
		l.widen(&all, p.bounds)
	}
	if all.unknown {
		return meta, index
	}
	index.bounds = c.indexBounds(l)
	if s := &meta.Statistics; all.min != nil {
		s.MinValue, s.MaxValue = all.min, all.max
		s.IsMinValueExact, s.IsMaxValueExact = thrift.New(!all.inexactMin), thrift.New(!all.inexactMax)
	}
	if l.logical.Floating() {
		meta.Statistics.NaNCount.Set(0)
		index.bounds.NaNCounts = make([]int64, len(c.pages))
	}
	return meta, index
}

func (c *chunk) indexBounds(l *leaf) *format.ColumnIndex {
	index := &format.ColumnIndex{}
	ascending, descending := true, true
	var previous bounds
	for _, p := range c.pages {
		b := p.bounds
		index.NullPages, index.NullCounts = append(index.NullPages, b.min == nil), append(index.NullCounts, int64(p.nulls))
		index.MinValues, index.MaxValues = append(index.MinValues, b.min), append(index.MaxValues, b.max)
		if b.min == nil {
			continue
		}
		if previous.min != nil {
			low, high := l.compare(previous.min, b.min), l.compare(previous.max, b.max)
			ascending, descending = ascending && low <= 0 && high <= 0, descending && low >= 0 && high >= 0
		}
		previous = b
	}
	switch {
	case ascending:
		index.BoundaryOrder = format.Ascending
	case descending:
		index.BoundaryOrder = format.Descending
	}
	return index
}
