package window

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/sort"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// call is a window call whose expressions are operands.
type call struct {
	*expr.Window
	args []operand
	// A RANGE frame with an offset compares the only sort key with its limits.
	order                expr.SortKey
	key, lowest, highest operand
}

func newCall(w *expr.Window, order []expr.SortKey, layout *sort.Layout) *call {
	c := &call{Window: w}
	for _, arg := range w.Args {
		c.args = append(c.args, newOperand(arg, layout))
	}
	limit := func(bound expr.Bound) operand {
		if !w.Frame.Range || bound.Kind != expr.Offset {
			return operand{}
		}
		c.order, c.key = order[0], newOperand(order[0].Expr, layout)
		return newOperand(bound.Value, layout)
	}
	c.lowest, c.highest = limit(w.Frame.Start), limit(w.Frame.End)
	return c
}

// integer returns an argument that is an INT literal.
func (c *call) integer(arg int) int { return int(c.args[arg].literal.Value.(int32)) }

func (c *call) prepare(ctx context.Context, s *sorted) (result, error) {
	switch c.Kind {
	case expr.AggregateOverFrame:
		return c.aggregate(ctx, s)
	case expr.Lag:
		return c.shifted(s, -c.integer(1)), nil
	case expr.Lead:
		return c.shifted(s, c.integer(1)), nil
	case expr.NthValue:
		return c.nthValue(s, c.integer(1)), nil
	default:
		return c.ranking(s), nil
	}
}

func (c *call) ranking(s *sorted) result {
	firsts := s.partitions.firsts()
	switch c.Kind {
	case expr.RowNumber:
		return numeric(func(first int, out []int32) {
			for i, start := range firsts[first:][:len(out)] {
				out[i] = int32(s.base+first+i+1) - int32(start)
			}
		})
	case expr.Rank:
		peers := s.peers.firsts()
		return numeric(func(first int, out []int32) {
			for i := range out {
				out[i] = int32(peers[first+i] - firsts[first+i] + 1)
			}
		})
	case expr.DenseRank:
		numbers := s.peers.numbers()
		var carried uint32 // the number of the first peers of a partition that began in another chunk
		if s.tape != nil {
			carried = s.tape.chunks[s.chunk].firstPeers
		}
		return numeric(func(first int, out []int32) {
			for i := range out {
				lowest := carried
				if start := int(firsts[first+i]) - s.base; start >= 0 {
					lowest = numbers[start]
				}
				out[i] = int32(numbers[first+i] - lowest + 1)
			}
		})
	case expr.PercentRank:
		peers, ends := s.peers.firsts(), s.partitions.ends()
		return numeric(func(first int, out []float64) {
			for i, start := range firsts[first:][:len(out)] {
				out[i] = float64(peers[first+i]-start) / float64(max(ends[first+i]-start-1, 1))
			}
		})
	case expr.CumeDist:
		peers, ends := s.peers.ends(), s.partitions.ends()
		return numeric(func(first int, out []float64) {
			for i, start := range firsts[first:][:len(out)] {
				out[i] = float64(peers[first+i]-start) / float64(ends[first+i]-start)
			}
		})
	default:
		tiles, ends := uint32(c.integer(0)), s.partitions.ends()
		return numeric(func(first int, out []int32) {
			for i, start := range firsts[first:][:len(out)] {
				out[i] = int32(tileOf(uint32(s.base+first+i)-start, ends[first+i]-start, tiles) + 1)
			}
		})
	}
}

// tileOf counts from 0. Where the rows do not divide evenly, the first tiles hold one more.
func tileOf(row, rows, tiles uint32) uint32 {
	size, larger := rows/tiles, rows%tiles
	if row < larger*(size+1) {
		return row / (size + 1)
	}
	return (row - larger) / size
}

func numeric[T int32 | float64](fill func(first int, out []T)) result {
	return func(_ *memory.Account, first, end int, out *vector.Vector) error {
		out.Reset(end - first)
		fill(first, out.Values[T]())
		return nil
	}
}
