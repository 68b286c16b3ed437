// Package join runs hash and nested-loop joins over one table that all workers share.
//
// The table is the build side's columns with the rows of each bucket side by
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
	"github.com/carbidesql/carbide/internal/metrics"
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

	// spilled, if set, holds the rows instead. A table ofSpilled has some of those.
	spilled   *partitioned
	ofSpilled bool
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

// Sides returns a join's build and probe inputs.
func Sides(node *physical.Join) (build, probe physical.Plan) {
	if node.BuildLeft {
		return node.Left, node.Right
	}
	return node.Right, node.Left
}

func newSides(node *physical.Join) sides {
	s := sides{node: node}
	build, probe := Sides(node)
	s.buildColumns, s.probeColumns = build.Output(), probe.Output()
	for _, key := range node.Keys {
		s.buildKeys, s.probeKeys = append(s.buildKeys, key.Right), append(s.probeKeys, key.Left)
	}
	s.onlyLeft = node.Type == logical.LeftSemi || node.Type == logical.LeftAnti || node.Type == logical.Existence
	s.keepsProbe = node.Type != logical.Inner && node.Type != logical.RightOuter && node.Type != logical.LeftSemi
	s.keepsBuild = node.Type == logical.RightOuter || node.Type == logical.FullOuter
	if node.BuildLeft {
		s.buildKeys, s.probeKeys = s.probeKeys, s.buildKeys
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

// Build drains the build side into a table.
func Build(op *pipeline.Operator, node *physical.Join, input pipeline.Stream) (*Table, error) {
	t := &Table{sides: newSides(node), op: op}
	err := t.build(input)
	op.Metrics.Add(metrics.BuildRows, int64(t.rows))
	return t, err
}

// tableBytes estimates the most memory that building a table takes, given its rows as columns.
func tableBytes(bytes, rows int64) int64 { return 2*bytes + 32*rows }

func (t *Table) build(input pipeline.Stream) error {
	op := t.op
	b := &builder{Table: t, collection: &collection{
		op: op, mustFit: t.ofSpilled, partitioners: make([]*partitioner, op.Threads),
		account: op.Memory.Open(op.Memory.Name()), scratch: op.Memory.Open(op.Memory.Name()),
		keyTypes: expr.Types(t.buildKeys), payloadTypes: expr.Types(t.payload),
	}}
	defer b.scratch.Close()
	exprs := slices.Concat(t.buildKeys, expr.Definitions(expr.PassOn(t.payload)))
	chunks, ranges, err := b.collect(input, t.buildColumns, exprs)
	if err != nil {
		return err
	}
	b.chunks, b.wide = chunks, make([][]int64, op.Threads)
	if b.overflowed.Load() {
		defer b.account.Close()
		return b.spillChunks()
	}
	t.rows = int(b.collected.Load())
	if err := b.learnKeys(ranges); err != nil {
		return err
	}
	if err := b.arrange(); err != nil {
		return err
	}
	if t.marksBuild() {
		t.matched = op.Memory.Zeroed[uint32](t.rows)
	}
	return b.storePayload()
}

// NeedsProbe is false when the result is empty whatever the probe side holds.
func (t *Table) NeedsProbe() bool {
	if t.node.NullAware {
		return t.nullKeys == 0
	}
	return t.rows > 0 || t.keepsProbe
}

// learnKeys builds the set of each key that a scan or the table itself can use.
func (b *builder) learnKeys(ranges []keys.Range) error {
	for i, key := range b.node.Keys {
		set := &keySet{of: b.keyTypes[i], bounds: ranges[i]}
		b.sets = append(b.sets, set)
		switch {
		case key.NullSafe || key.Filter == 0 && len(b.keyTypes) > 1:
		case keys.IsInteger(set.of) && suitsBitmap(set.bounds, b.rows):
			set.exact = newBitmap(b.account, set.bounds)
		case key.Filter != 0 && suitsBloom(set.of) && b.rows <= mostBloomRows:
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
