package chunk

import (
	"slices"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/parquet/decode"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
)

const (
	// maxSpan is the most rows decoded at once, so that scratch stays in the L1 cache.
	maxSpan = 4096
	// Codes are picked one by one where fewer than one in pickBelow is wanted.
	// Otherwise it is quicker to unpack them all.
	pickBelow = 12
)

// scratch holds a span of rows before the wanted ones are chosen.
type scratch struct {
	packed, spread []uint32
	nulls          []bool
}

func (s *Source) spanBuffers() *scratch {
	if s.scratch == nil {
		s.scratch = &scratch{s.Account.Make[uint32](maxSpan), s.Account.Make[uint32](maxSpan), s.Account.Make[bool](maxSpan)}
	}
	return s.scratch
}

// piece is the wanted rows among span consecutive rows of one page. They are
// all of them if places is nil, and otherwise numbered from first.
type piece struct {
	span, count, first int
	places             []uint32
}

// choose copies the wanted values from those of the whole span.
func (p *piece) choose(dst, src []byte, width int) {
	if p.places == nil {
		copy(dst, src)
	} else {
		decode.Gather(dst, src, width, p.places, p.first)
	}
}

func bytesOf[T any](values []T) []byte { return memory.Reinterpret[byte](values) }

// flat reads a column of primitive values at the top of the schema.
type flat struct {
	cursor
	*scratch

	row, pageEnd int // the next row, and the first after the current page
	levels       decode.Hybrid
	hasNulls     bool // in the current page

	shown       *vector.Dictionary
	shownValues [2]*vector.Vector // without and with the entry for NULL
	entryNulls  []bool

	outCodes []uint32
	out      *vector.Vector
}

func newFlat(source *Source, t types.Type) *flat {
	account := source.Account
	return &flat{
		cursor: newCursor(source, account, t), scratch: source.spanBuffers(),
		out: vector.New(account, t), shownValues: [2]*vector.Vector{vector.New(account, t), vector.New(account, t)},
	}
}

func (f *flat) start(group *footer.RowGroup) {
	f.cursor.start(group)
	f.row, f.pageEnd, f.shown = 0, 0, nil
}

// read collects codes for as long as pages have them. A chunk can turn to
// plain pages midway, and the one batch that sees it happen becomes flat.
func (f *flat) read(rows Rows) (*vector.Vector, error) {
	f.outCodes = f.account.Reuse(f.outCodes, rows.Len)
	isFlat, fromThisPage := false, 0
	for done := 0; done < rows.Len; {
		row := rows.at(done)
		if row >= f.pageEnd {
			if isFlat && !f.coded {
				f.keepStrings(fromThisPage, done)
			}
			fromThisPage = done
		}
		if err := f.seek(row); err != nil {
			return nil, err
		}
		p := f.nextPiece(rows, done)
		valid, err := f.readLevels(p.span)
		switch {
		case err != nil:
		case f.coded:
			codes := f.outCodes[done : done+p.count]
			if err = f.readCodes(codes, &p, valid); err == nil && isFlat {
				lookUp(f.out, done, f.shown, codes)
			}
		case valid == rows.Len && p.span == valid && p.count == valid:
			f.out.Borrow(f.takePlain(valid))
			return f.out, nil
		default:
			if !isFlat {
				isFlat = true
				f.out.Reset(rows.Len)
				lookUp(f.out, 0, f.shown, f.outCodes[:done])
			}
			f.readPlain(done, &p, valid)
		}
		if err != nil {
			return nil, err
		}
		done += p.count
	}
	if !isFlat {
		f.out.BorrowCodes(f.outCodes, f.shown)
	}
	return f.out, nil
}

// keepStrings copies long strings out of a page that is about to be replaced.
func (f *flat) keepStrings(first, end int) {
	if f.out.Layout != types.ViewLayout {
		return
	}
	views, nulls := f.out.Values[vector.View](), f.out.Nulls()
	for i := first; i < end; i++ {
		if nulls == nil || !nulls[i] {
			views[i] = views[i].Keep(f.out.Arena())
		}
	}
}

func (f *flat) seek(row int) error {
	if row >= f.pageEnd {
		if err := f.seekPage(row); err != nil {
			return err
		}
	}
	skipped := row - f.row
	f.row = row
	if f.hasNulls {
		var err error
		if skipped, err = f.levels.Count(skipped); err != nil {
			return err
		}
	}
	return f.skipValues(skipped)
}

func (f *flat) seekPage(row int) error {
	for ; ; f.source.PagesSkipped++ {
		if err := f.advance(); err != nil {
			return err
		}
		if f.row, f.pageEnd = f.pageEnd, f.pageEnd+f.page.values(); row < f.pageEnd {
			break
		}
	}
	b, err := f.openPage()
	if err != nil {
		return err
	}
	f.levels = b.definitions
	f.hasNulls = f.leaf.MaxDefinition > 0 && !f.levels.SkipRunOf(1, f.page.values())
	if f.coded && f.shown == nil {
		nulls := f.chunk.Meta.Statistics.Nulls
		f.showDictionary(f.leaf.MaxDefinition > 0 && (!nulls.Valid || nulls.V != 0))
	}
	return nil
}

// showDictionary names the chunk's dictionary. The entry for NULL comes last,
// in the padding of its buffer.
func (f *flat) showDictionary(withNull bool) {
	values, entries := f.shownValues[vector.Bit(withNull)], f.entries+vector.Bit(withNull)
	values.Borrow(unsafe.Slice(unsafe.SliceData(f.dictionary.bytes), entries*f.width))
	if withNull {
		clear(values.Bytes()[f.entries*f.width:])
		f.entryNulls = f.account.Reuse(f.entryNulls, entries)
		clear(f.entryNulls)
		f.entryNulls[f.entries] = true
		values.ShowNulls(f.entryNulls)
	}
	f.shown = vector.NewDictionary(values)
}

// nextPiece returns the wanted rows from the done-th on that can be read together.
func (f *flat) nextPiece(rows Rows, done int) piece {
	span := min(f.pageEnd-f.row, maxSpan)
	if rows.List == nil {
		span = min(span, rows.Len-done)
		return piece{span: span, count: span}
	}
	places := rows.List[done:]
	if end := places[0] + uint32(span); places[len(places)-1] >= end {
		count, _ := slices.BinarySearch(places, end)
		places = places[:count]
	}
	p := piece{span: int(places[len(places)-1]-places[0]) + 1, count: len(places), first: int(places[0])}
	if p.count < p.span {
		p.places = places
	}
	return p
}

// readLevels passes over span rows and returns how many are not NULL. If some
// are, their flags are in f.nulls.
func (f *flat) readLevels(span int) (valid int, err error) {
	if f.row += span; !f.hasNulls {
		return span, nil
	}
	return f.levels.ReadNulls(f.nulls[:span])
}

func (f *flat) readCodes(dst []uint32, p *piece, valid int) error {
	if valid == p.span && p.places == nil {
		return f.codes.Read(dst)
	}
	if valid == p.span && p.count*pickBelow < p.span {
		return f.codes.Pick(dst, p.places, p.first, p.span)
	}
	codes := f.packed[:valid]
	if err := f.codes.Read(codes); err != nil {
		return err
	}
	if valid < p.span {
		if f.shown.Values.Nulls() == nil {
			f.showDictionary(true) // the statistics were wrong
		}
		if p.places == nil {
			decode.Spread(dst, codes, f.nulls[:p.span], uint32(f.entries))
			return nil
		}
		decode.Spread(f.spread, codes, f.nulls[:p.span], uint32(f.entries))
		codes = f.spread
	}
	p.choose(bytesOf(dst), bytesOf(codes), 4)
	return nil
}

func (f *flat) readPlain(done int, p *piece, valid int) {
	dst, values := f.out.Bytes()[done*f.width:], f.takePlain(valid)
	if valid == p.span {
		p.choose(dst, values, f.width)
		return
	}
	nulls := f.nulls[:p.span]
	p.choose(bytesOf(f.out.MutableNulls()[done:]), bytesOf(nulls), 1)
	if valid == 0 {
		return
	}
	places := f.packed[:p.span]
	decode.Rank(places, nulls, 0)
	if p.places != nil {
		p.choose(bytesOf(f.spread), bytesOf(places), 4)
		places = f.spread[:p.count]
	}
	decode.Gather(dst, values, f.width, places, 0)
}

// lookUp stores the entries that codes stand for in dst, from a row on.
func lookUp(dst *vector.Vector, row int, dictionary *vector.Dictionary, codes []uint32) {
	if len(codes) == 0 {
		return
	}
	entries, width := dictionary.Values, dst.Layout.Width()
	decode.Gather(dst.Bytes()[row*width:], entries.Bytes(), width, codes, 0)
	if entries.Nulls() != nil {
		decode.Mark(dst.MutableNulls()[row:], codes, uint32(entries.Len()-1))
	}
}

// Flatten is Vector.Flatten for the coded vectors of this package, whose codes
// are known to be in range and whose only NULL is the last entry.
func Flatten(coded, scratch *vector.Vector) *vector.Vector {
	scratch.Reset(coded.Len())
	lookUp(scratch, 0, coded.Dictionary(), coded.Codes())
	return scratch
}
