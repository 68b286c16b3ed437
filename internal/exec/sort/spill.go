package sort

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/metrics"
)

const (
	// blockBytes is small because a section may need one block of every run.
	blockBytes = 96 << 10
	// A row's arrival is its morsel above this many bits, and its number within the worker below.
	rowBits = 38
)

// spiller is a collector that sorts its rows into a run on disk whenever memory is short.
// Spilled rows get one more column, their arrival, which makes every key unique.
type spiller struct {
	*collector
	op     *pipeline.Operator
	keys   []Key
	writer *spill.Writer
	runs   [][]spill.Block
	// fences holds the keys of the first row of every block.
	fences  *vector.Batch
	arrived int64
	trimmer *trimmer // nil without a GroupLimit
}

func newSpiller(op *pipeline.Operator, layout *Layout, keys []Key, w *pipeline.Worker) (*spiller, error) {
	c, err := newCollector(op, layout, w)
	return &spiller{collector: c, op: op, keys: keys, writer: op.Spill.NewWriter(op.Memory)}, err
}

func (s *spiller) Push(b *vector.Batch) error {
	b, err := s.project(b)
	if err != nil {
		return err
	}
	if s.trimmer != nil {
		s.trimmer.Metrics.Add(metrics.OutputRows, int64(b.Len))
	}
	if s.trimmer == nil || s.trimmer.trimAt == 0 {
		s.keep(b)
	} else if s.add(b, nil); s.open.Len >= s.trimmer.trimAt {
		s.trim()
	}
	if s.op.ShouldSpill(s.account.Used()) {
		return s.spill()
	}
	return nil
}

// withArrival returns the columns and keys of spilled rows.
func withArrival(columns []types.Type, keys []Key) ([]types.Type, []Key) {
	return append(slices.Clip(columns), types.Long), append(slices.Clip(keys), Key{Column: len(columns)})
}

func keyTypes(columns []types.Type, keys []Key) []types.Type {
	picked := make([]types.Type, len(keys))
	for i, key := range keys {
		picked[i] = columns[key.Column]
	}
	return picked
}

func (s *spiller) spill() error {
	if len(s.pieces) == 0 {
		return nil
	}
	s.op.Spill.Began()
	alone := s.op.Part(s.op.Threads)
	defer alone.Memory.Close()
	columns, uniqueKeys := withArrival(s.types, s.keys)
	rows := newRows(alone, columns)
	rows.pieces = s.pieces
	rows.arrange()
	s.noteArrival()
	blockRows := max(int(blockBytes*int64(rows.count)/s.account.Used()), 1)

	all := &ordering{keys: s.keys}
	for column := range columns {
		all.output = append(all.output, column)
	}
	sorted, err := all.stream(alone, rows, 0, math.MaxInt)
	if err != nil {
		return err
	}
	if s.fences == nil {
		s.fences = vector.NewBatch(s.op.Memory, keyTypes(columns, uniqueKeys))
	}
	var run []spill.Block
	slice := vector.NewBatch(alone.Memory, columns)
	err = alone.InOrder(sorted, columns, func(b *vector.Batch) error {
		blocks := (b.Len + blockRows - 1) / blockRows
		for i := range blocks {
			slice.Slice(b, i*b.Len/blocks, (i+1)*b.Len/blocks)
			for k, key := range uniqueKeys {
				s.fences.Columns[k].AppendRange(slice.Columns[key.Column], 0, 1)
			}
			s.fences.Len++
			block, err := s.writer.Write(slice)
			if err != nil {
				return err
			}
			run = append(run, block)
		}
		return nil
	})
	s.account.Close()
	s.account = s.op.Memory.Open(s.op.Memory.Name())
	s.runs, s.pieces, s.open = append(s.runs, run), nil, s.newBlock()
	return err
}

func (s *spiller) noteArrival() {
	for _, p := range s.pieces {
		if len(p.Columns) == len(s.types) {
			arrival := vector.New(s.account, types.Long)
			arrival.Reset(p.Len)
			p.Columns = append(p.Columns, arrival)
		}
		arrivals := p.Columns[len(s.types)].Values[int64]()[p.first:p.end]
		for i := range arrivals {
			arrivals[i] = int64(p.morsel)<<rowBits | (s.arrived + int64(i))
		}
		s.arrived += int64(len(arrivals))
	}
}
