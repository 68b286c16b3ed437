package shuffle

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// A writer holds about so many bytes for each partition, within limits, so that pages are large enough to compress.
const (
	heldPerPartition = 256 << 10
	mostHeld         = 64 << 20
)

// hand is the rows that a writer has yet to deal into partitions.
type hand struct {
	// account is for held alone, and so says how large that is.
	account     *memory.Account
	held, dealt *vector.Batch
}

func (w *writer) take(b *vector.Batch) error {
	if w.hand == nil {
		columns := make([]types.Type, len(b.Columns))
		for i, column := range b.Columns {
			columns[i] = column.Type
		}
		account := w.request.Memory.Open(w.request.Memory.Name())
		w.hand = &hand{account: account, held: vector.NewBatch(account, columns), dealt: vector.NewBatch(w.request.Memory, columns[:len(columns)-1])}
	}
	if w.held.Append(b, nil); w.account.Used() < min(int64(w.Partitions)*heldPerPartition, mostHeld) {
		return nil
	}
	return w.deal()
}

// deal writes the rows that are held, by a counting sort.
func (w *writer) deal() error {
	if w.hand == nil {
		return nil
	}
	defer func() {
		w.dealt.Free()
		w.account.Close()
		w.hand = nil
	}()
	partitions := w.held.Columns[len(w.dealt.Columns)].Values[uint32]()
	ends, order := w.account.Zeroed[uint32](w.Partitions+1), w.account.Make[uint32](len(partitions))
	for _, partition := range partitions {
		ends[partition+1]++
	}
	for i := range w.Partitions {
		ends[i+1] += ends[i]
	}
	for row, partition := range partitions {
		order[ends[partition]] = uint32(row)
		ends[partition]++
	}
	first := uint32(0)
	for partition, end := range ends[:w.Partitions] {
		for rows := range slices.Chunk(order[first:end], w.request.Settings.BatchRows) {
			w.dealt.Gather(w.held, rows)
			if err := w.writePage(w.dealt, partition); err != nil {
				return err
			}
		}
		first = end
	}
	return nil
}
