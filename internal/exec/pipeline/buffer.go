package pipeline

import (
	"slices"
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/spill"
)

// batchesPerMorsel sizes the morsels of a Buffer.
const batchesPerMorsel = 32

// Kept is a batch that an operator holds, in memory or on disk.
type Kept struct {
	batch      *vector.Batch // nil if on disk
	first, end int
	block      spill.Block
}

// Keeper keeps batches in memory while its operator's allowance lasts, and then
// on disk. It belongs to one worker.
type Keeper struct {
	// ToDisk keeps nothing in memory.
	ToDisk bool
	op     *Operator
	writer *spill.Writer
}

// NewKeeper returns one worker's keeper.
func (o *Operator) NewKeeper() *Keeper { return &Keeper{op: o} }

// Keep takes over a flat batch that owns its memory, and returns it cut into
// parts at the ascending bounds, which begin with 0 and end with its length.
func (k *Keeper) Keep(b *vector.Batch, bounds ...int) ([]Kept, error) {
	parts := make([]Kept, len(bounds)-1)
	for i := range parts {
		parts[i] = Kept{batch: b, first: bounds[i], end: bounds[i+1]}
	}
	if !k.ToDisk && k.op.Memory.Used() <= k.op.Allowance() {
		return parts, nil
	}
	defer b.Free()
	if k.writer == nil {
		k.writer = k.op.Spill.NewWriter(k.op.Memory)
		k.op.Spill.Began()
	}
	slice := &vector.Batch{}
	for _, column := range b.Columns {
		slice.Columns = append(slice.Columns, vector.New(k.op.Memory, column.Type))
	}
	for i := range parts {
		part := &parts[i]
		slice.Slice(b, part.first, part.end)
		var err error
		if part.block, err = k.writer.Write(slice); err != nil {
			return nil, err
		}
		part.batch = nil
	}
	return parts, nil
}

// Discard frees the disk of all that was kept.
func (k *Keeper) Discard() {
	if k.writer != nil {
		k.writer.Discard()
	}
}

// Len returns the number of rows.
func (k Kept) Len() int { return k.end - k.first }

// Fetcher reads kept batches of some types. It belongs to one worker.
type Fetcher struct {
	reader *spill.Reader
	slice  *vector.Batch
}

// NewFetcher returns a fetcher whose buffers come from the account.
func (o *Operator) NewFetcher(account *memory.Account, columns []types.Type) *Fetcher {
	return &Fetcher{o.Spill.NewReader(account, columns), vector.NewBatch(account, columns)}
}

// Fetch returns a flat batch that lasts until the next call.
func (f *Fetcher) Fetch(k Kept) (*vector.Batch, error) {
	if k.batch == nil {
		return f.reader.Read(k.block)
	}
	f.slice.Slice(k.batch, k.first, k.end)
	return f.slice, nil
}

// Replay pushes the shares in turn.
func (f *Fetcher) Replay(shares []Share, next Push) error {
	for _, share := range shares {
		rows, err := f.Fetch(share.Kept)
		if err != nil {
			return err
		}
		if err := next(rows); err != nil {
			return err
		}
	}
	return nil
}

// Buffer holds rows in their stream's order, to be read any number of times.
type Buffer struct {
	op      *Operator
	columns []types.Type
	mutex   sync.Mutex
	batches []placed
	rows    int
}

type placed struct {
	Kept
	morsel int
}

// NewBuffer returns an empty buffer that lasts as long as the operator's memory.
func (o *Operator) NewBuffer(columns []types.Type) *Buffer { return &Buffer{op: o, columns: columns} }

// Buffer drains the input into a new buffer.
func (o *Operator) Buffer(input Stream, columns []types.Type) (*Buffer, error) {
	b := o.NewBuffer(columns)
	_, err := o.Drain(input, func(w *Worker) (MorselSink, error) { return b.NewFiller(w), nil })
	slices.SortStableFunc(b.batches, func(x, y placed) int { return x.morsel - y.morsel })
	return b, err
}

// Len returns the number of rows.
func (b *Buffer) Len() int { return b.rows }

// NewFiller returns a sink that adds rows to the end of the buffer.
func (b *Buffer) NewFiller(w *Worker) MorselSink {
	return &filler{Buffer: b, worker: w, keeper: b.op.NewKeeper()}
}

type filler struct {
	*Buffer
	worker *Worker
	keeper *Keeper
	open   *vector.Batch
}

func (f *filler) Push(b *vector.Batch) error {
	if f.open != nil && f.open.Len+b.Len > f.op.Settings.BatchRows {
		if err := f.EndMorsel(); err != nil {
			return err
		}
	}
	if f.open == nil {
		f.open = vector.NewBatch(f.op.Memory, f.columns)
	}
	f.open.Append(b, nil)
	return nil
}

func (f *filler) EndMorsel() error {
	if f.open == nil {
		return nil
	}
	kept, err := f.keeper.Keep(f.open, 0, f.open.Len)
	if f.open = nil; err != nil {
		return err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.batches, f.rows = append(f.batches, placed{kept[0], f.worker.Morsel}), f.rows+kept[0].Len()
	return nil
}

// Stream returns the rows as those of a reader.
func (b *Buffer) Stream(reader *Operator) Stream {
	morsels := max((len(b.batches)+batchesPerMorsel-1)/batchesPerMorsel, min(len(b.batches)/2, 4*reader.Threads))
	return reader.Morsels(morsels, b.stretches(reader, morsels))
}

// Partitions returns the rows cut into n stretches.
func (b *Buffer) Partitions(reader *Operator, n int) Stream {
	return reader.Partitions(n, b.stretches(reader, n))
}

func (b *Buffer) stretches(reader *Operator, n int) func(*Worker, Push) (Read, error) {
	return func(_ *Worker, next Push) (Read, error) {
		fetcher := b.op.NewFetcher(reader.Memory, b.columns)
		return func(morsel int) error {
			for _, kept := range b.batches[morsel*len(b.batches)/n : (morsel+1)*len(b.batches)/n] {
				batch, err := fetcher.Fetch(kept.Kept)
				if err != nil {
					return err
				}
				if err := next(batch); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}
