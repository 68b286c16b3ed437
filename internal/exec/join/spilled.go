package join

import (
	"cmp"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// A build side that outgrows memory is partitioned to disk, and so is the probe
// side after it. Each worker then joins one partition at a time with a table of
// its own. Where even that is too large, as under one very frequent key, it
// builds the table piece by piece and probes each piece with all the partition's rows.

// spillChunks writes out the rows that were collected before memory ran short.
func (b *builder) spillChunks() (err error) {
	for i, c := range b.chunks {
		for column, v := range c.payload.Columns {
			if interner := b.interner(column); interner != nil {
				coded := vector.New(b.scratch, b.payloadTypes[column])
				coded.BorrowCodes(v.Values[uint32](), interner.Dictionary())
				c.payload.Columns[column] = coded
			}
		}
		if err := b.spill(0, &vector.Batch{Columns: slices.Concat(c.keys.Columns, c.payload.Columns), Len: c.keys.Len}); err != nil {
			return err
		}
		b.chunks[i] = nil
	}
	b.spilled, err = finishAll(b.Table.op, b.partitioners)
	for _, blocks := range b.spilled {
		b.rows += rowsOf(blocks)
	}
	b.nullKeys = int(b.spilledNulls.Load())
	return err
}

// spill takes rows of the keys and then the payload.
func (c *collection) spill(worker int, rows *vector.Batch) error {
	if c.partitioners[worker] == nil {
		c.partitioners[worker] = newPartitioner(c.op, c.keyTypes, slices.Concat(c.keyTypes, c.payloadTypes))
	}
	keyColumns := &vector.Batch{Columns: rows.Columns[:len(c.keyTypes)], Len: rows.Len}
	for row := 0; len(c.keyTypes) == 1 && rows.Columns[0].MayHaveNulls() && row < rows.Len; row++ {
		if rows.Columns[0].IsNull(row) {
			c.spilledNulls.Add(1) // NOT IN only needs to know that there is one
			break
		}
	}
	return c.partitioners[worker].add(keyColumns, rows)
}

func rowsOf(blocks []spill.Block) (rows int) {
	for _, block := range blocks {
		rows += block.Rows
	}
	return rows
}

// task is the blocks of both sides that one morsel joins.
type task struct{ build, probe []spill.Block }

func (t *Table) probeSpilled(input pipeline.Stream) pipeline.Stream {
	var tasks []task
	return t.op.Stream(pipeline.Source{
		Start: func() (int, error) {
			probe, err := t.spillProbe(input)
			tasks = t.plan(probe)
			return len(tasks), err
		},
		Open: func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
			return func(morsel int) error { return t.joinSpilled(tasks[morsel], next) }, nil
		},
	})
}

func (t *Table) spillProbe(input pipeline.Stream) (*partitioned, error) {
	all := make([]*partitioner, t.op.Threads)
	_, err := t.op.Drain(input, func(w *pipeline.Worker) (pipeline.Push, error) {
		all[w.Index] = newPartitioner(t.op, expr.Types(t.probeKeys), expr.Types(t.probeColumns))
		projection, err := eval.NewProjection(all[w.Index].account, t.probeColumns, t.probeKeys)
		return func(in *vector.Batch) error {
			keyColumns, err := projection.Eval(in)
			if err != nil {
				return err
			}
			return all[w.Index].add(keyColumns, in)
		}, err
	})
	if err != nil {
		return &partitioned{}, err
	}
	return finishAll(t.op, all)
}

// plan shares a partition with much of the probe side among workers, unless its
// build rows have to be marked in one place.
func (t *Table) plan(probe *partitioned) (tasks []task) {
	total := 0
	for _, blocks := range probe {
		total += len(blocks)
	}
	for number, blocks := range probe {
		switch build := t.spilled[number]; {
		case len(build) == 0 && !t.keepsProbe:
		case t.marksBuild():
			tasks = append(tasks, task{build, blocks})
		default:
			for share := range slices.Chunk(blocks, total/(2*t.op.Threads)+1) {
				tasks = append(tasks, task{build, share})
			}
		}
	}
	return tasks
}

func (t *Table) joinSpilled(work task, next pipeline.Push) error {
	account := t.op.Memory.Open(t.op.Memory.Name())
	defer account.Close()
	var matched []bool // by probe row, in earlier pieces
	for last := false; !last; {
		end, room := 0, t.op.Allowance()/int64(t.op.Threads)
		for ; end < len(work.build) && (end == 0 || room > 0); end++ {
			room -= tableBytes(int64(work.build[end].Bytes), int64(work.build[end].Rows))
		}
		piece := task{work.build[:end], work.probe}
		if work.build, last = work.build[end:], end == len(work.build); !last && matched == nil {
			matched = account.Zeroed[bool](rowsOf(work.probe))
		}
		if err := t.joinPiece(account, piece, matched, last, next); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) joinPiece(parent *memory.Account, piece task, matched []bool, last bool, next pipeline.Push) error {
	op := &pipeline.Operator{
		Query:  &pipeline.Query{Context: t.op.Context, Settings: t.op.Settings, Threads: 1},
		Memory: parent.Open(parent.Name()),
	}
	defer op.Memory.Close()
	table := &Table{sides: t.sides.asSpilled(), op: op, ofSpilled: true}
	replay := func(blocks []spill.Block, columns []*expr.Column, push pipeline.Push) error {
		reader := t.op.Spill.NewReader(op.Memory, expr.Types(columns))
		for _, block := range blocks {
			in, err := reader.Read(block)
			if err = cmp.Or(err, op.Context.Err()); err != nil {
				return err
			}
			if err := push(in); err != nil {
				return err
			}
		}
		return nil
	}
	err := table.build(op.Morsels(1, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		return func(int) error { return replay(piece.build, table.buildColumns, next) }, nil
	}))
	if err != nil {
		return err
	}
	p, err := table.newProber(next)
	if err != nil {
		return err
	}
	p.more = !last
	err = replay(piece.probe, t.probeColumns, func(in *vector.Batch) error {
		if matched != nil {
			p.earlier, matched = matched[:in.Len], matched[in.Len:]
		}
		return p.push(in)
	})
	if err != nil || !t.marksBuild() {
		return err
	}
	read, err := table.readMarked(nil, next)
	for morsel := 0; err == nil && morsel < table.markedMorsels(); morsel++ {
		err = read(morsel)
	}
	return err
}

// asSpilled returns the sides with the build side as its blocks hold it.
func (s sides) asSpilled() sides {
	keyColumns := make([]*expr.Column, len(s.buildKeys))
	for i, key := range s.buildKeys {
		keyColumns[i] = expr.NewColumn("key", key.Type(), true)
	}
	s.buildKeys, s.buildColumns = expr.Definitions(expr.PassOn(keyColumns)), slices.Concat(keyColumns, s.payload)
	return s
}
