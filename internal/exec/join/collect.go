package join

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// chunkRows is the size at which a chunk is closed: small enough that its
// scratch space stays in cache, and that chunks share out well.
const chunkRows = 32 << 10

// mostRows leaves row numbers room in 32 bits.
const mostRows = 1 << 31

// chunk is some of the build side's rows, as they arrived.
type chunk struct {
	morsel  int
	keys    *vector.Batch
	payload *vector.Batch // an interned column holds its ids
	// places are first the rows' buckets, and then where they lie in the table.
	places []uint32
}

// collection is what the workers that read the build side share.
type collection struct {
	op *pipeline.Operator
	// scratch holds what the finished table does not need.
	account, scratch *memory.Account
	keyTypes         []types.Type
	payloadTypes     []types.Type
	decide           sync.Once
	interners        []*keys.Interner

	count atomic.Int64 // of rows
	// Once the rows have overflowed memory, the rest go to hashers, one per worker.
	unchecked  bool
	overflowed atomic.Bool
	hashers    []*hasher
	onOverflow func() *learner
	// overflowedNull says that the only key is NULL in some row, which is all that NOT IN asks.
	overflowedNull atomic.Bool
}

// collector is one worker's end of the build side.
type collector struct {
	*collection
	worker      *pipeline.Worker
	projection  *eval.Projection // the keys, then the payload
	translators []*keys.Translator
	ids         *vector.Vector
	chunks      []*chunk
	ranges      []keys.Range // by key, for integers
	wide        []int64
}

// drain drains the build side into chunks, and finds the range of each integer key.
func (c *collection) drain(input pipeline.Stream, columns []*expr.Column, exprs []expr.Expr) ([]*chunk, []keys.Range, error) {
	noRanges := slices.Repeat([]keys.Range{keys.NoRange}, len(c.keyTypes))
	collectors, err := c.op.Drain(input, func(w *pipeline.Worker) (*collector, error) {
		projection, err := eval.NewProjection(c.scratch, columns, exprs)
		return &collector{
			collection: c, worker: w, projection: projection, ids: vector.New(c.scratch, types.Int), ranges: slices.Clone(noRanges),
		}, err
	})
	var chunks []*chunk
	ranges := noRanges
	for _, w := range collectors {
		chunks = append(chunks, w.chunks...)
		for i := range ranges {
			ranges[i] = ranges[i].Union(w.ranges[i])
		}
	}
	slices.SortStableFunc(chunks, func(a, b *chunk) int { return a.morsel - b.morsel })
	return chunks, ranges, err
}

func (c *collector) Push(in *vector.Batch) error {
	computed, err := c.projection.Eval(in)
	if err != nil {
		return err
	}
	if c.overflowed.Load() {
		return c.overflow(c.worker, computed)
	}
	keyColumns, payload := computed.Columns[:len(c.keyTypes)], computed.Columns[len(c.keyTypes):]
	if c.translators == nil {
		c.decide.Do(func() { c.interners = keys.Interners(c.account, payload) })
		c.translators = make([]*keys.Translator, len(payload))
		for i, interner := range c.interners {
			if interner != nil {
				c.translators[i] = interner.NewTranslator(c.scratch)
			}
		}
	}
	open := c.openChunk(in.Len)
	first := open.keys.Len
	open.keys.Append(&vector.Batch{Columns: keyColumns, Len: in.Len}, nil)
	for i, column := range open.keys.Columns {
		if keys.IsInteger(column.Type) {
			added := *column
			added.Slice(column, first, column.Len())
			c.ranges[i] = c.ranges[i].Union(keys.RangeOf(keys.Widen(c.scratch, &c.wide, &added), added.Nulls()))
		}
	}
	for i, column := range payload {
		if c.translators[i] != nil {
			c.ids.Borrow(memory.Reinterpret[byte](c.translators[i].IDs(column)))
			column = c.ids
		}
		open.payload.Columns[i].Append(column, nil)
	}
	open.payload.Len += in.Len
	rows := c.count.Add(int64(in.Len))
	if !c.unchecked && (rows > mostRows || tableBytes(c.op.Memory.Used(), rows) > c.op.Allowance() && c.worthSpilling(rows)) {
		c.overflowed.Store(true)
	}
	return nil
}

// worthSpilling is false for a side so small that partitioning it would take more memory than keeping it.
func (c *collection) worthSpilling(rows int64) bool {
	return c.op.Settings.OperatorMemory > 0 || tableBytes(c.op.Memory.Used(), rows) > 4<<20
}

// openChunk returns a chunk with room for rows more.
func (c *collector) openChunk(rows int) *chunk {
	if n := len(c.chunks); n > 0 && c.chunks[n-1].keys.Len+rows <= chunkRows {
		return c.chunks[n-1]
	}
	fresh := &chunk{morsel: c.worker.Morsel, keys: &vector.Batch{}, payload: &vector.Batch{}}
	for _, t := range c.keyTypes {
		fresh.keys.Columns = append(fresh.keys.Columns, c.newColumn(t))
	}
	for i := range c.payloadTypes {
		fresh.payload.Columns = append(fresh.payload.Columns, c.newColumn(c.storedType(i)))
	}
	if len(c.chunks) > 0 {
		// A side that has filled one chunk will fill more: skip the doubling.
		for _, batch := range []*vector.Batch{fresh.keys, fresh.payload} {
			batch.Reset(chunkRows)
			batch.Reset(0)
		}
	}
	c.chunks = append(c.chunks, fresh)
	return fresh
}

// newColumn keeps strings in the lasting account, since the table's views point at them.
func (c *collection) newColumn(t types.Type) *vector.Vector {
	if t.Layout() == types.ViewLayout {
		return vector.New(c.account, t)
	}
	return vector.New(c.scratch, t)
}

func (c *collection) interner(column int) *keys.Interner {
	if c.interners == nil {
		return nil
	}
	return c.interners[column]
}

func (c *collection) storedType(column int) types.Type {
	if c.interner(column) != nil {
		return types.Int
	}
	return c.payloadTypes[column]
}
