package python

import (
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// worthACall is the fewest rows that a plain function is sent without waiting for more.
	worthACall = 1024
	// elementsPerCall bounds the rows of the groups or frames that are sent at once, unless one has more.
	elementsPerCall = 1 << 20
)

// scalar runs a function that gives one value for each row.
type scalar struct {
	*caller
	result, part *vector.Vector
	// gathering has rows that wait for more, and owed those whose results an iterator has yet to yield.
	gathering *chunk
	owed      []*chunk
	entries   entries

	args, kept *vector.Batch // scratch
	piece      *vector.Vector
	picks      []uint32
}

// chunk is a copy of some rows.
type chunk struct{ kept, args *vector.Batch }

func newScalar(c *caller) *scalar {
	c.encoder = c.newEncoder(nil)
	t := c.results[0].Type
	return &scalar{
		caller: c, result: vector.New(c.Memory, t), part: vector.New(c.Memory, t), piece: vector.New(c.Memory, t),
		args: vector.NewBatch(c.Memory, expr.Types(expr.Definitions(c.node.Args))), kept: vector.NewBatch(c.Memory, expr.Types(c.kept)),
	}
}

func (s *scalar) Push(in *vector.Batch) error {
	args, err := s.arguments.Eval(in)
	if err != nil {
		return err
	}
	var compute func(*vector.Batch) (*vector.Vector, error)
	switch mode := s.call.Mode; {
	case mode == function.OverGroup:
		compute = s.eachGroup
	case s.memo.serves(args):
		compute = s.eachEntry
	case mode == function.EachRow && in.Len >= worthACall:
		compute = s.compute
	default:
		return s.gather(s.picker.All(in), args)
	}
	if err := s.flush(); err != nil {
		return err
	}
	result, err := compute(args)
	if err != nil {
		return err
	}
	return s.emit(s.picker.All(in), result)
}

// gather copies rows until there are as many as a function is to be given at once.
func (s *scalar) gather(kept, args *vector.Batch) error {
	most := s.Settings.Python.BatchRows
	for first := 0; first < args.Len; first += s.args.Len {
		if s.gathering == nil {
			s.gathering = &chunk{vector.NewBatch(s.Memory, expr.Types(s.operator.kept)), vector.NewBatch(s.Memory, expr.Types(expr.Definitions(s.node.Args)))}
		}
		end := first + min(args.Len-first, most-s.gathering.args.Len)
		s.kept.Slice(kept, first, end)
		s.args.Slice(args, first, end)
		s.gathering.kept.Append(s.kept, nil)
		s.gathering.args.Append(s.args, nil)
		if s.gathering.args.Len == most || s.Memory.Used() > s.Allowance() {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scalar) flush() error {
	full := s.gathering
	if s.gathering = nil; full == nil {
		return nil
	}
	defer full.args.Free()
	if s.call.Mode != function.BatchIterator {
		result, err := s.compute(full.args)
		if err != nil {
			return err
		}
		return s.emitChunk(full, result)
	}
	stream, err := s.encode(full.args)
	if err != nil {
		return err
	}
	s.owed = append(s.owed, full)
	return s.feed(stream, func(stream []byte) error {
		first := s.owed[0]
		s.owed = s.owed[1:]
		if err := s.readAll(stream, first.kept.Len); err != nil {
			return err
		}
		return s.emitChunk(first, s.part)
	})
}

func (s *scalar) emitChunk(c *chunk, result *vector.Vector) error {
	defer c.kept.Free()
	for first := 0; first < c.kept.Len; first += s.Settings.BatchRows {
		end := min(first+s.Settings.BatchRows, c.kept.Len)
		s.kept.Slice(c.kept, first, end)
		s.piece.Slice(result, first, end)
		if err := s.emit(s.kept, s.piece); err != nil {
			return err
		}
	}
	return nil
}

func (s *scalar) EndMorsel() error {
	if err := s.flush(); err != nil {
		return err
	}
	if err := s.endConversation(); err != nil || len(s.owed) == 0 {
		return err
	}
	return s.miscounted()
}

func (s *scalar) miscounted() error {
	return sqlerr.PythonException.New("%s did not return one value for each row.", s.call.Name)
}

// compute returns the function's values, which last until the next call.
func (s *scalar) compute(args *vector.Batch) (*vector.Vector, error) {
	stream, err := s.encode(args)
	if err != nil {
		return nil, err
	}
	streams, err := s.apply(s.worker.Context, s.worker.Morsel, stream)
	if err != nil {
		return nil, err
	}
	if len(streams) != 1 {
		return nil, s.miscounted()
	}
	return s.part, s.readAll(streams[0], args.Len)
}

func (s *scalar) readAll(stream []byte, rows int) error {
	records, err := s.decode(stream)
	if err != nil {
		return err
	}
	if len(records) != 1 || records[0].Len() != rows {
		return s.miscounted()
	}
	return s.read(s.part, records[0], 0, 0, rows)
}

// eachGroup computes an aggregate once for each run of rows that share a group,
// as those of a window's partition do.
func (s *scalar) eachGroup(args *vector.Batch) (*vector.Vector, error) {
	groups := args.Columns[0]
	s.picks = s.picks[:0]
	s.result.Reset(0)
	runs, elements, previous := make([]uint32, args.Len), 0, vector.Span{}
	for row := range args.Len {
		values, i := groups.Locate(row)
		if span := values.Values[vector.Span]()[i]; row == 0 || span != previous {
			s.picks, elements, previous = append(s.picks, uint32(row)), elements+int(span.Len), span
		}
		runs[row] = uint32(s.result.Len() + len(s.picks) - 1)
		if len(s.picks) == 0 || elements < elementsPerCall && row < args.Len-1 {
			continue
		}
		s.args.Gather(args, s.picks)
		computed, err := s.compute(s.args)
		if err != nil {
			return nil, err
		}
		s.result.Append(computed, nil)
		s.picks, elements = s.picks[:0], 0
	}
	s.piece.Gather(s.result, runs)
	return s.piece, nil
}
