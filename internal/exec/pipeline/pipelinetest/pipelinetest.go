// Package pipelinetest feeds rows to one operator and collects what it returns.
package pipelinetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/column/vector/vectortest"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Row is the values of one row.
type Row = []vector.Value

// Operator returns an operator whose memory lasts until the test ends.
func Operator(tb testing.TB, threads, batchRows int) *pipeline.Operator {
	settings := conf.Default()
	settings.BatchRows = batchRows
	return &pipeline.Operator{Query: &pipeline.Query{Context: tb.Context(), Settings: settings, Threads: threads}, Memory: memorytest.Account(tb), Spill: spill.NewSpace(settings, nil)}
}

// Squeeze leaves half of all operators so little memory that they spill.
func Squeeze(tb testing.TB, random *rand.Rand, op *pipeline.Operator) *pipeline.Operator {
	if random.IntN(2) == 0 {
		op.Settings.OperatorMemory, op.Settings.SpillFolder = 1<<(10+random.IntN(10)), tb.TempDir()
	}
	tb.Cleanup(op.Spill.Close)
	return op
}

// Stream returns the rows in morsels and batches of random sizes, and in vectors of any form.
func Stream(random *rand.Rand, op *pipeline.Operator, columns []*expr.Column, rows []Row) pipeline.Stream {
	morsels := make([][]*vector.Batch, 1)
	for len(rows) > 0 {
		b := &vector.Batch{Len: min(1+random.IntN(op.Settings.BatchRows), len(rows))}
		for c, column := range columns {
			values := make([]vector.Value, b.Len)
			for i := range values {
				values[i] = rows[i][c]
			}
			b.Columns = append(b.Columns, vectortest.Vector(random, op.Memory, column.Type(), values))
		}
		morsels[len(morsels)-1], rows = append(morsels[len(morsels)-1], b), rows[b.Len:]
		for random.IntN(6) == 0 {
			morsels = append(morsels, nil)
		}
	}
	return op.Morsels(len(morsels), func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		return func(morsel int) error {
			for _, b := range morsels[morsel] {
				if err := next(b); err != nil {
					return err
				}
			}
			return nil
		}, nil
	})
}

type sink struct {
	worker    *pipeline.Worker
	batchRows int
	rows      []numberedRow
}

type numberedRow struct {
	morsel int
	row    Row
}

func (s *sink) Push(b *vector.Batch) error {
	if b.Len > s.batchRows {
		return fmt.Errorf("a batch has %d rows, which is over %d", b.Len, s.batchRows)
	}
	for i := range b.Len {
		s.rows = append(s.rows, numberedRow{s.worker.Morsel, b.Row(i)})
	}
	return nil
}

// Check fails the test unless the stream gives these rows, in order.
func Check(tb testing.TB, op *pipeline.Operator, stream pipeline.Stream, want []Row) {
	tb.Helper()
	sinks, err := op.Drain(stream, func(w *pipeline.Worker) (*sink, error) {
		return &sink{worker: w, batchRows: op.Settings.BatchRows}, nil
	})
	if err != nil {
		tb.Fatal(err)
	}
	var got []numberedRow
	for _, s := range sinks {
		got = append(got, s.rows...)
	}
	slices.SortStableFunc(got, func(a, b numberedRow) int { return a.morsel - b.morsel })
	if len(got) != len(want) {
		tb.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		for c, value := range got[i].row {
			if vector.CompareValues(value, want[i][c]) != 0 {
				tb.Fatalf("column %d of row %d is %#v, want %#v", c, i, value, want[i][c])
			}
		}
	}
}

// Compare orders two values as a sort key does.
func Compare(a, b vector.Value, key expr.SortKey) int {
	if null := a == nil || b == nil; null && !key.NullsFirst || !null && key.Descending {
		a, b = b, a
	}
	return vector.CompareValues(a, b)
}
