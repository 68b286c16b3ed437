// Package join pairs rows through a table of one side: one table that all
// workers share or, once both sides are partitioned, one for each partition.
//
// A table is the build side's columns with the rows of each bucket side by
// side, so a probe finds a range of rows and follows no chain. A bucket is
//
//   - the key's rank in a bitmap, when an integer key's values lie close together,
//   - otherwise the top of the keys' hash, or
//   - for a nested-loop join, the whole table.
//
// Rows whose key is NULL come after the last bucket, and after them one row of
// NULLs that outer joins pad with.
package join

import (
	"math/bits"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// A Bloom filter for more rows than this would miss the cache as often as the table.
const mostBloomRows = 8 << 20

// Table is a join's build side, ready to be probed.
type Table struct {
	sides
	op *pipeline.Operator
	// learner returns the one for the side, should it overflow.
	learner func() *learner

	rows, nullKeys int
	columns        []storedColumn
	sets           []*keySet

	ranked *bitmap
	// starts has each bucket's first row. It is nil if every bucket has one row.
	starts []uint32

	// A hashed table has a tag per bucket that most absent keys fail, and each row's key.
	format  *keys.Format
	shift   uint
	tags    []uint32
	keyRows memory.Address

	// matched marks the rows that found a partner, if the result depends on it.
	matched []uint32

	// An ordered table lists its rows in order, and has one of the two ways to find them there.
	order  []uint32
	merged *merged
	ranges *ranges

	// partial means that other tables hold other rows of the side. Its size has been checked.
	partial bool
}

// sides is a join as its build and probe sides see it.
type sides struct {
	node                       *physical.Join
	buildColumns, probeColumns []*expr.Column
	buildKeys, probeKeys       []expr.Expr
	// payload is the build columns that the terms and the result need.
	payload []*expr.Column
	// keepsProbe and keepsBuild say that a side's rows can show without a partner.
	keepsProbe, keepsBuild bool
	// onlyLeft says that the result is left rows, chosen by whether they have a partner.
	onlyLeft bool
}

func newSides(node *physical.Join, build, probe side) sides {
	s := sides{node: node, buildColumns: build.columns, probeColumns: probe.columns, buildKeys: build.keys, probeKeys: probe.keys}
	s.onlyLeft = node.Type == logical.LeftSemi || node.Type == logical.LeftAnti || node.Type == logical.Existence
	s.keepsProbe = node.Type != logical.Inner && node.Type != logical.RightOuter && node.Type != logical.LeftSemi
	s.keepsBuild = node.Type == logical.RightOuter || node.Type == logical.FullOuter
	if node.BuildLeft {
		s.keepsProbe, s.keepsBuild = s.keepsBuild, s.keepsProbe
	}
	needed := slices.Concat(node.Columns, expr.Columns(node.Terms...))
	for i, place := range expr.Places(needed, s.buildColumns) {
		if place >= 0 && expr.IndexOf(s.payload, s.buildColumns[i].ID) < 0 {
			s.payload = append(s.payload, s.buildColumns[i])
		}
	}
	return s
}

// marksBuild reports whether the build rows are emitted after the probe, by their marks.
func (s *sides) marksBuild() bool { return s.keepsBuild || s.onlyLeft && s.node.BuildLeft }

// tableBytes estimates the most memory that building a table takes, given its rows as columns.
func tableBytes(bytes, rows int64) int64 { return 2*bytes + 32*rows }

// collect drains the build side. Unless that overflows memory, the builder can finish the table.
func (t *Table) collect(input pipeline.Stream) (b *builder, err error) {
	op := t.op
	b = &builder{Table: t, wide: make([][]int64, op.Threads), collection: &collection{
		op: op, unchecked: t.partial, onOverflow: t.learner, hashers: make([]*hasher, op.Threads),
		account: op.Memory.Open(op.Memory.Name()), keyTypes: expr.Types(t.buildKeys), payloadTypes: expr.Types(t.payload),
	}}
	b.scratch = b.account.Open(op.Memory.Name())
	exprs := slices.Concat(t.buildKeys, expr.Definitions(expr.PassOn(t.payload)))
	b.chunks, b.bounds, err = b.drain(input, t.buildColumns, exprs)
	t.rows = int(b.count.Load())
	return b, err
}

func (b *builder) finish() error {
	defer b.scratch.Close()
	if err := b.learnKeys(); err != nil {
		return err
	}
	if err := b.arrange(); err != nil {
		return err
	}
	if b.marksBuild() {
		b.matched = b.account.Zeroed[uint32](b.rows)
	}
	err := b.storePayload()
	if err == nil && len(b.limits()) > 0 && b.rows > 0 {
		b.orderByLimits(b.account)
	}
	return err
}

// needsProbe is false when the result is empty whatever the probe side holds.
func (t *Table) needsProbe() bool { return t.rows > 0 || t.keepsProbe }

// learnKeys builds the set of each key that a scan or the table itself can use.
func (b *builder) learnKeys() error {
	for i, key := range b.node.Keys {
		set := &keySet{of: b.keyTypes[i], bounds: b.bounds[i]}
		b.sets = append(b.sets, set)
		// Without a NULL to match, a null-safe key is like any other.
		matchesNull := key.NullSafe && slices.ContainsFunc(b.chunks, func(c *chunk) bool { return slices.Contains(c.keys.Columns[i].Nulls(), true) })
		switch {
		case matchesNull || key.Filter == 0 && len(b.keyTypes) > 1 || b.partial && b.node.Algorithm == physical.SortMerge:
		case keys.IsInteger(set.of) && suitsBitmap(set.bounds, b.rows):
			set.exact = newBitmap(b.account, set.bounds)
		case key.Filter != 0 && !b.partial && suitsBloom(set.of) && b.rows <= mostBloomRows:
			set.rough = newBloom(b.account, b.rows)
		}
	}
	return b.eachChunk(func(worker int, c *chunk) {
		for i, set := range b.sets {
			if column := c.keys.Columns[i]; set.exact != nil {
				set.exact.add(keys.Widen(b.scratch, &b.wide[worker], column), column.Nulls())
			} else if set.rough != nil {
				set.rough.add(column)
			}
		}
	})
}

// tag picks the two of a bucket's 32 tag bits that a key sets.
func tag(hash uint64) uint32 { return 1<<(hash>>16&31) | 1<<(hash>>21&31) }

func bucketBits(rows int) int { return max(bits.Len(uint(rows)), 1) }

// storedColumn is a column of the table.
type storedColumn struct {
	values *vector.Vector
	// dictionary, if set, makes the column's output coded: by values if they are
	// ids, and else by row.
	dictionary *vector.Dictionary
	ids        bool
}

func (c *storedColumn) gather(out *vector.Vector, rows []uint32) {
	switch {
	case c.ids:
		vector.Take(out.ResetCoded(len(rows), c.dictionary), c.values.Values[uint32](), rows)
	case c.dictionary != nil:
		out.BorrowCodes(rows, c.dictionary)
	default:
		out.Gather(c.values, rows)
	}
}

// A string column of this many rows serves as its own dictionary.
const mostDictionaryRows = 1024

func (b *builder) storePayload() error {
	length := b.rows + vector.Bit(b.keepsProbe && !b.onlyLeft)
	b.columns = make([]storedColumn, len(b.payload))
	for i := range b.columns {
		values := vector.New(b.account, b.storedType(i))
		b.columns[i].values = values
		if values.Type.Nested() {
			b.storeNested(i)
			values.Resize(length)
		} else if values.Reset(length); slices.ContainsFunc(b.chunks, func(c *chunk) bool { return c.payload.Columns[i].Nulls() != nil }) {
			values.MutableNulls()
		}
		switch interner := b.interner(i); {
		case interner != nil:
			if length > b.rows {
				values.Values[uint32]()[b.rows] = interner.NullID()
			}
			b.columns[i].dictionary, b.columns[i].ids = interner.Dictionary(), true
			continue
		case values.Layout == types.ViewLayout && length <= mostDictionaryRows:
			b.columns[i].dictionary = vector.NewDictionary(values)
		}
		if length > b.rows {
			values.SetNull(b.rows)
		}
	}
	return b.eachChunk(func(_ int, c *chunk) {
		for i, from := range c.payload.Columns {
			if !from.Type.Nested() {
				b.columns[i].values.Scatter(from, c.places)
			}
		}
	})
}

// storeNested goes through one thread, since elements have no place of their own to go to.
func (b *builder) storeNested(column int) {
	all, order := vector.New(b.scratch, b.payloadTypes[column]), b.scratch.Make[uint32](b.rows)
	for _, c := range b.chunks {
		for i, place := range c.places {
			order[place] = uint32(all.Len() + i)
		}
		all.Append(c.payload.Columns[column], nil)
	}
	b.columns[column].values.Append(all, order)
	all.Free()
}
