package join

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// overflowPartitions is the number for a table that turned out not to fit.
const overflowPartitions = 128

// side is the rows of one input, and how their keys are computed.
type side struct {
	columns []*expr.Column
	keys    []expr.Expr
}

// shuffled is one side of a join, dealt out by the hash of its keys.
type shuffled struct {
	side
	owner      *pipeline.Operator
	partitions [][]pipeline.Share
	learner    *learner
}

// hasher deals out one worker's rows.
type hasher struct {
	*pipeline.Dealer
	encoder *keys.Encoder // nil without keys
	learn   func(keyColumns *vector.Batch)
}

func newHasher(op *pipeline.Operator, w *pipeline.Worker, keyTypes, columns []types.Type, partitions int, learner *learner) *hasher {
	h := &hasher{Dealer: op.NewDealer(w, columns, partitions), learn: learner.forWorker(op.Memory, keyTypes)}
	if len(keyTypes) > 0 {
		h.encoder = keys.NewFormat(keyTypes, nil).NewEncoder(op.Memory)
	}
	return h
}

func (h *hasher) add(keyColumns, rows *vector.Batch) error {
	h.learn(keyColumns)
	return h.Add(rows, func(targets []uint32) {
		if h.encoder == nil {
			clear(targets)
			return
		}
		for i, key := range h.encoder.Encode(keyColumns) {
			// A table uses the bits above these for its buckets, and those below for its tags.
			targets[i] = uint32(uint16(keys.Hash(key)>>26)) * uint32(len(h.Partitions)) >> 16
		}
	})
}

// shuffle drains a side into partitions, which go straight to disk if memory has run short already.
func shuffle(op *pipeline.Operator, of side, input pipeline.Stream, partitions int, toDisk bool, learner *learner) (*shuffled, error) {
	dealers := make([]*pipeline.Dealer, op.Threads)
	_, err := op.Drain(input, func(w *pipeline.Worker) (pipeline.Push, error) {
		h := newHasher(op, w, expr.Types(of.keys), expr.Types(of.columns), partitions, learner)
		dealers[w.Index], h.ToDisk = h.Dealer, toDisk
		projection, err := eval.NewProjection(op.Memory, of.columns, of.keys)
		return func(in *vector.Batch) error {
			keyColumns, err := projection.Eval(in)
			if err != nil {
				return err
			}
			return h.add(keyColumns, in)
		}, err
	})
	if err != nil {
		return nil, err
	}
	all, err := op.Gather(dealers, partitions)
	return &shuffled{of, op, all, learner}, err
}

func measure(shares ...[]pipeline.Share) (rows, bytes int) {
	for _, some := range shares {
		for _, share := range some {
			rows, bytes = rows+share.Len(), bytes+share.Bytes
		}
	}
	return rows, bytes
}

func (s *shuffled) size() int64 {
	_, bytes := measure(s.partitions...)
	return int64(bytes)
}

// all returns the rows as they lie, whatever their partition.
func (s *shuffled) all(reader *pipeline.Operator) pipeline.Stream {
	shares := slices.Concat(s.partitions...)
	return s.stream(reader, slices.Collect(slices.Chunk(shares, len(shares)/(4*reader.Threads)+1))...)
}

// stream has a morsel for each list of shares.
func (s *shuffled) stream(reader *pipeline.Operator, morsels ...[]pipeline.Share) pipeline.Stream {
	return reader.Morsels(len(morsels), func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		fetcher := s.owner.NewFetcher(reader.Memory, expr.Types(s.columns))
		return func(morsel int) error { return fetcher.Replay(morsels[morsel], next) }, nil
	})
}

// collected returns the side that the builder's chunks are rows of: the keys, then the payload.
func (b *builder) collected() side {
	keyColumns := make([]*expr.Column, len(b.keyTypes))
	for i, t := range b.keyTypes {
		keyColumns[i] = expr.NewColumn("key", t, true)
	}
	return side{slices.Concat(keyColumns, b.payload), expr.Definitions(expr.PassOn(keyColumns))}
}

// replay returns the rows that have been collected.
func (b *builder) replay(reader *pipeline.Operator) pipeline.Stream {
	return reader.Morsels(len(b.chunks), func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		slice := vector.NewBatch(reader.Memory, slices.Concat(b.keyTypes, b.payloadTypes))
		return func(morsel int) error {
			rows := b.rowsOf(b.chunks[morsel], reader.Memory)
			for first := 0; first < rows.Len; first += slice.Len {
				slice.Slice(rows, first, min(first+reader.Settings.BatchRows, rows.Len))
				if err := next(slice); err != nil {
					return err
				}
			}
			return nil
		}, nil
	})
}

func (b *builder) rowsOf(c *chunk, account *memory.Account) *vector.Batch {
	rows := &vector.Batch{Columns: slices.Clone(c.keys.Columns), Len: c.keys.Len}
	for column, v := range c.payload.Columns {
		if interner := b.interner(column); interner != nil {
			ids := v.Values[uint32]()
			v = vector.New(account, b.payloadTypes[column])
			v.BorrowCodes(ids, interner.Dictionary())
		}
		rows.Columns = append(rows.Columns, v)
	}
	return rows
}

// overflow takes rows of the keys and then the payload, once memory has run short.
func (c *collection) overflow(w *pipeline.Worker, rows *vector.Batch) error {
	if c.hashers[w.Index] == nil {
		c.hashers[w.Index] = newHasher(c.op, w, c.keyTypes, slices.Concat(c.keyTypes, c.payloadTypes), overflowPartitions, c.onOverflow())
		c.hashers[w.Index].ToDisk = true
	}
	for row := 0; len(c.keyTypes) == 1 && rows.Columns[0].MayHaveNulls() && row < rows.Len; row++ {
		if rows.Columns[0].IsNull(row) {
			c.overflowedNull.Store(true)
			break
		}
	}
	return c.hashers[w.Index].add(&vector.Batch{Columns: rows.Columns[:len(c.keyTypes)], Len: rows.Len}, rows)
}

// spill writes out the rows that were collected before memory ran short, and returns them with the rest.
func (b *builder) spill() (*shuffled, error) {
	defer b.account.Close()
	op := b.Table.op
	_, err := op.Drain(b.replay(op.Part(1)), func(w *pipeline.Worker) (pipeline.Push, error) {
		return func(rows *vector.Batch) error { return b.overflow(w, rows) }, nil
	})
	if err != nil {
		return nil, err
	}
	dealers := make([]*pipeline.Dealer, len(b.hashers))
	for i, h := range b.hashers {
		if h != nil {
			dealers[i] = h.Dealer
		}
	}
	all, err := op.Gather(dealers, overflowPartitions)
	return &shuffled{b.collected(), op, all, b.onOverflow()}, err
}
