package chunk

import (
	"errors"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/parquet/decode"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
)

var errLevels = errors.New("the levels of its parts do not agree")

// nested reads an array, map or struct. Each leaf gives the levels and values
// of the wanted rows, and the vectors are then assembled from the top down.
type nested struct {
	source  *Source
	out     *vector.Vector
	binding *Binding
	account *memory.Account // of what depends on the binding
	root    *part
	leaves  []*leafReader
}

// part is one vector of the nested column.
type part struct {
	node     *footer.Node
	children []*part
	// leaf is the part's own, or any below it: all agree on its levels.
	leaf *leafReader
}

func (n *nested) start(binding *Binding, group *footer.RowGroup) {
	if binding != n.binding {
		if n.account != nil {
			n.account.Close()
		}
		n.binding, n.account, n.leaves = binding, n.source.Account.Open("Parquet nested column"), nil
		n.root = n.newPart(binding)
	}
	for _, leaf := range n.leaves {
		leaf.start(group)
	}
}

func (n *nested) newPart(binding *Binding) *part {
	if binding == nil {
		return nil
	}
	p := &part{node: binding.node}
	for _, childBinding := range binding.children {
		child := n.newPart(childBinding)
		if p.children = append(p.children, child); child != nil && p.leaf == nil {
			p.leaf = child.leaf
		}
	}
	if p.leaf == nil {
		conversion := binding.Conversion
		if conversion == nil { // the file has none of the fields, but still says which rows are NULL
			conversion = NewConversion(p.node.Leaf, p.node.Leaf.Type)
		}
		p.leaf = newLeafReader(n.source, n.account, conversion)
		n.leaves = append(n.leaves, p.leaf)
	}
	return p
}

func (n *nested) read(rows Rows) (*vector.Vector, error) {
	n.out.Reset(rows.Len)
	for _, leaf := range n.leaves {
		if err := leaf.read(rows); err != nil {
			return nil, err
		}
		if leaf == n.root.leaf && n.root.allNull(rows.Len) {
			break // the other leaves catch up when they are needed
		}
	}
	if err := n.root.assemble(n.out, 0, 0); err != nil {
		return nil, err
	}
	return n.out, variant.Check(n.out)
}

// allNull is for a part that is in no collection.
func (p *part) allNull(rows int) bool {
	return len(p.leaf.definitions) == rows && !slices.ContainsFunc(p.leaf.definitions, func(level uint32) bool { return level >= p.node.Defined })
}

// assemble fills out, which has its length already. A pair of levels begins one
// of its rows if it repeats at most the enclosing collection and is defined at
// least as far as that collection's elements.
func (p *part) assemble(out *vector.Vector, defined, repeats uint32) error {
	if p == nil || defined == 0 && p.allNull(out.Len()) {
		out.SetAllNull()
		return nil
	}
	var elements uint32
	var fits bool
	if out.Layout == types.SpanLayout {
		elements, fits = p.findLists(out, defined, repeats)
	} else {
		fits = p.findNulls(out, defined, repeats)
	}
	if !fits {
		return errLevels
	}
	if !out.Type.Nested() {
		return p.leaf.spread(out)
	}
	for i, child := range out.Children() {
		if out.Layout == types.SpanLayout {
			child.Resize(int(elements))
			defined, repeats = p.node.Defined+1, p.node.Repeats
		}
		if err := p.children[i].assemble(child, defined, repeats); err != nil {
			return err
		}
	}
	return nil
}

// findNulls marks the NULLs of out, and reports whether the levels make just its rows.
func (p *part) findNulls(out *vector.Vector, defined, repeats uint32) bool {
	definitions, rows, length, present := p.leaf.definitions, 0, out.Len(), p.node.Defined
	for i, repetition := range p.leaf.repetitions[:len(definitions)] {
		if definitions[i] < defined || repetition > repeats {
			continue
		}
		if definitions[i] < present && rows < length {
			out.MutableNulls()[rows] = true
		}
		rows++
	}
	return rows == length
}

// findLists is findNulls for an array or a map, whose spans it sets too. Where
// a list ends cannot be predicted, so nothing branches on that.
func (p *part) findLists(out *vector.Vector, defined, repeats uint32) (elements uint32, fits bool) {
	definitions, spans := p.leaf.definitions, out.Values[vector.Span]()
	rows, present, own := 0, p.node.Defined, p.node.Repeats
	for i, repetition := range p.leaf.repetitions[:len(definitions)] {
		definition := definitions[i]
		if rows < len(spans) {
			spans[rows] = vector.Span{Offset: elements, Len: definition} // which stays if the row starts here
		}
		rows += vector.Bit(definition >= defined) & vector.Bit(repetition <= repeats)
		elements += uint32(vector.Bit(definition > present) & vector.Bit(repetition <= own))
	}
	if rows != len(spans) || rows > 0 && spans[0].Offset != 0 {
		return 0, false
	}
	for row, end := rows-1, elements; row >= 0; row-- {
		span := &spans[row]
		if span.Len < present {
			out.MutableNulls()[row] = true
		}
		span.Len, end = end-span.Offset, span.Offset
	}
	return elements, true
}

// leafReader reads the levels and values of one leaf of a nested column.
type leafReader struct {
	cursor
	row int

	// The levels of the current page, of which those from level on are unread.
	pageDefinitions, pageRepetitions []uint32
	level                            int

	// What the last read gave. Values has none for NULLs.
	definitions, repetitions []uint32
	values                   *vector.Vector

	lent   *vector.Vector
	places []uint32
}

func newLeafReader(source *Source, account *memory.Account, conversion *Conversion) *leafReader {
	t := conversion.to
	l := &leafReader{cursor: newCursor(source, account, t), values: vector.New(account, t), lent: vector.New(account, t)}
	l.bind(conversion)
	return l
}

func (l *leafReader) start(group *footer.RowGroup) {
	l.cursor.start(group)
	l.row, l.level, l.pageDefinitions = 0, 0, l.pageDefinitions[:0]
}

func (l *leafReader) read(rows Rows) error {
	l.definitions, l.repetitions = l.definitions[:0], l.repetitions[:0]
	l.values.Reset(0)
	for done := 0; done < rows.Len; {
		first, run := rows.at(done), 1
		for done+run < rows.Len && rows.at(done+run) == first+run {
			run++
		}
		if err := l.pass(first-l.row, false); err != nil {
			return err
		}
		if err := l.pass(run, true); err != nil {
			return err
		}
		l.row, done = first+run, done+run
	}
	return nil
}

// pass moves over whole rows, which may go on in the next page, and keeps them or not.
func (l *leafReader) pass(rows int, keep bool) error {
	if rows == 0 {
		return nil
	}
	for {
		if l.level == len(l.pageDefinitions) {
			if rows == 0 && (l.valuesLeft == 0 || l.leaf.MaxRepetition == 0) {
				return nil
			}
			if err := l.advance(); err != nil {
				return err
			}
			if !keep && l.leaf.MaxRepetition == 0 && l.page.values() <= rows {
				rows -= l.page.values()
				l.source.PagesSkipped++
				continue
			}
			if err := l.loadPage(); err != nil {
				return err
			}
		}
		end, valid := l.level, 0
		definitions, repetitions, full := l.pageDefinitions, l.pageRepetitions[:len(l.pageDefinitions)], l.leaf.MaxDefinition
		for ; end < len(definitions) && (rows > 0 || repetitions[end] != 0); end++ {
			rows -= vector.Bit(repetitions[end] == 0)
			valid += vector.Bit(definitions[end] == full)
		}
		var err error
		if keep {
			err = l.keep(end, valid)
		} else {
			err = l.skipValues(valid)
		}
		if l.level = end; err != nil || end < len(l.pageDefinitions) {
			return err
		}
	}
}

func (l *leafReader) loadPage() error {
	b, err := l.openPage()
	if err != nil {
		return err
	}
	load := func(levels *[]uint32, encoded decode.Hybrid, greatest uint32) error {
		if *levels = l.account.Reuse(*levels, l.page.values()); greatest == 0 {
			clear(*levels)
			return nil
		}
		return encoded.Read(*levels)
	}
	l.level = 0
	if err := load(&l.pageDefinitions, b.definitions, l.leaf.MaxDefinition); err != nil {
		return err
	}
	return load(&l.pageRepetitions, b.repetitions, l.leaf.MaxRepetition)
}

// keep copies the page's levels up to end, and the valid values among them.
func (l *leafReader) keep(end, valid int) error {
	extend := func(levels, more []uint32) []uint32 {
		levels = l.account.Resize(levels, len(levels)+len(more))
		copy(levels[len(levels)-len(more):], more)
		return levels
	}
	l.definitions = extend(l.definitions, l.pageDefinitions[l.level:end])
	l.repetitions = extend(l.repetitions, l.pageRepetitions[l.level:end])
	if valid == 0 {
		return nil
	}
	if !l.coded {
		l.lent.Borrow(l.takePlain(valid))
		l.values.AppendRange(l.lent, 0, valid)
		return nil
	}
	l.places = l.account.Reuse(l.places, valid)
	if err := l.codes.Read(l.places); err != nil {
		return err
	}
	before := l.values.Len()
	l.values.Resize(before + valid)
	decode.Gather(l.values.Bytes()[before*l.width:], l.dictionary.bytes, l.width, l.places, 0)
	return nil
}

// spread puts the values in the rows of out that are not NULL.
func (l *leafReader) spread(out *vector.Vector) error {
	nulls := out.Nulls()
	if nulls == nil {
		if l.values.Len() != out.Len() {
			return errLevels
		}
		copy(out.Bytes(), l.values.Bytes())
		return nil
	}
	l.places = l.account.Reuse(l.places, len(nulls))
	decode.Rank(l.places, nulls, 0)
	if last := len(nulls) - 1; int(l.places[last])+vector.Bit(!nulls[last]) != l.values.Len() {
		return errLevels
	}
	if l.values.Len() > 0 {
		decode.Gather(out.Bytes(), l.values.Bytes(), l.width, l.places, 0)
	}
	return nil
}
