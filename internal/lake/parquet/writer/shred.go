package writer

import (
	"bytes"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// levels are Parquet's definition and repetition levels of some whole rows. A
// column outside any array or map has no repetition levels.
type levels struct{ definition, repetition []uint8 }

func (l levels) slice(first, end int) levels {
	if l.repetition == nil {
		return levels{definition: l.definition[first:end]}
	}
	return levels{l.definition[first:end], l.repetition[first:end]}
}

func (l levels) countDefined(level uint8) int { return bytes.Count(l.definition, []byte{level}) }

func (l levels) countRows() int {
	if l.repetition == nil {
		return len(l.definition)
	}
	return bytes.Count(l.repetition, []byte{0})
}

// shredder takes vectors apart into their leaves' levels and values.
type shredder struct {
	account *memory.Account
	columns []*column
	// stages are the buffers of each step down from a column, reused by its siblings.
	stages []*stage
	// ascending is 0, 1, 2 and so on, and zeros all 0.
	ascending, zeros []uint32
}

type stage struct {
	levels
	rows []uint32
}

// slots is how far the walk down to a leaf has come. Some slots ended at a NULL
// or an empty collection, and keep a lower level. Each of the others has a row
// of the vector at hand.
type slots struct {
	levels
	rows []uint32
	// whole means that rows are 0, 1, 2 and so on.
	whole bool
	// dictionary is set when the vector at hand holds its values.
	dictionary *vector.Dictionary
}

func (s *shredder) shredColumn(n *node, v *vector.Vector) error {
	count := v.Len()
	if len(s.zeros) < count {
		s.ascending, s.zeros = s.account.Reuse(s.ascending, count), s.account.Reuse(s.zeros, count)
		clear(s.zeros)
		for i := range s.ascending {
			s.ascending[i] = uint32(i)
		}
	}
	at := slots{definition: memory.Reinterpret[uint8](s.zeros)[:count]}
	switch v.Form() {
	case vector.Constant:
		at.rows = s.zeros[:count]
	case vector.Coded:
		at.rows, at.dictionary, v = v.Codes(), v.Dictionary(), v.Dictionary().Values
	default:
		at.rows, at.whole = s.ascending[:count], true
	}
	return s.shred(n, v, at, 0)
}

func (s *shredder) shred(n *node, v *vector.Vector, at slots, depth int) error {
	for len(s.stages) < depth+2 {
		s.stages = append(s.stages, new(stage))
	}
	if n.optional {
		at = s.skipNulls(n, v.Nulls(), at, s.stages[depth])
	}
	if n.children == nil {
		return s.columns[n.leaf].add(v, at)
	}
	if at.dictionary = nil; v.Layout == types.SpanLayout {
		at = s.expand(n, v.Values[vector.Span](), at, s.stages[depth+1])
	}
	for i, child := range n.children {
		if err := s.shred(child, v.Children()[i], at, depth+2); err != nil {
			return err
		}
	}
	return nil
}

// skipNulls ends the slots whose row is NULL, and raises the level of the rest.
func (s *shredder) skipNulls(n *node, nulls []bool, at slots, buffers *stage) slots {
	buffers.definition = s.account.Reuse(buffers.definition, len(at.definition))
	before, after, open := at.definition, buffers.definition, n.definition-1
	at.definition = after
	if nulls == nil && len(at.rows) == len(before) {
		vector.Fill(after, n.definition)
		return at
	}
	if nulls == nil {
		for i, level := range before {
			after[i] = level + uint8(vector.Bit(level == open))
		}
		return at
	}
	buffers.rows = s.account.Reuse(buffers.rows, len(at.rows))
	rows, kept := buffers.rows, 0
	if len(at.rows) == len(before) {
		for i, row := range at.rows {
			present := 1 - vector.Bit(nulls[row])
			after[i], rows[kept] = open+uint8(present), row
			kept += present
		}
	} else {
		next := at.rows
		for i, level := range before {
			if after[i] = level; level == open {
				present := 1 - vector.Bit(nulls[next[0]])
				after[i], rows[kept], next = open+uint8(present), next[0], next[1:]
				kept += present
			}
		}
	}
	at.rows, at.whole = rows[:kept], at.whole && kept == len(at.rows)
	return at
}

// expand gives each element of the open slots' collections a slot.
func (s *shredder) expand(n *node, spans []vector.Span, at slots, buffers *stage) slots {
	elements, empty := 0, 0
	for _, row := range at.rows {
		elements += int(spans[row].Len)
		empty += vector.Bit(spans[row].Len == 0)
	}
	count := len(at.definition) - len(at.rows) + empty + elements
	buffers.definition, buffers.repetition = s.account.Reuse(buffers.definition, count), s.account.Reuse(buffers.repetition, count)
	buffers.rows = s.account.Reuse(buffers.rows, elements)
	definition, repetition, rows := buffers.definition, buffers.repetition, buffers.rows
	vector.Fill(definition, n.definition+1)
	vector.Fill(repetition, n.repetition)
	slot, next := 0, at.rows
	for i, level := range at.definition {
		if repetition[slot] = 0; at.repetition != nil {
			repetition[slot] = at.repetition[i]
		}
		var span vector.Span
		if level == n.definition {
			span, next = spans[next[0]], next[1:]
		}
		if span.Len == 0 {
			definition[slot] = level
		}
		for e := range rows[:span.Len] {
			rows[e] = span.Offset + uint32(e)
		}
		rows = rows[span.Len:]
		slot += max(int(span.Len), 1)
	}
	return slots{levels: buffers.levels, rows: buffers.rows}
}
