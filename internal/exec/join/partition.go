package join

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/metrics"
)

const (
	partitions = 128
	// mostBuffered is enough for blocks of a good size.
	mostBuffered = 32 << 20
)

// partitioned is the blocks of one side of a join, by the hash of their keys.
type partitioned [partitions][]spill.Block

// partitioner writes one worker's rows to partitions.
type partitioner struct {
	op      *pipeline.Operator
	account *memory.Account
	encoder *keys.Encoder // nil without keys
	writer  *spill.Writer
	blocks  partitioned

	columns []types.Type
	// The buffer has an account of its own, which says how full it is.
	buffered *memory.Account
	buffer   *vector.Batch
	numbers  []uint8 // each buffered row's partition
}

func newPartitioner(op *pipeline.Operator, keyTypes, columns []types.Type) *partitioner {
	account := op.Memory.Open(op.Memory.Name())
	p := &partitioner{op: op, account: account, writer: op.Spill.NewWriter(account), columns: columns}
	if len(keyTypes) > 0 {
		p.encoder = keys.NewFormat(keyTypes, nil).NewEncoder(account)
	}
	return p
}

func (p *partitioner) add(keyColumns, rows *vector.Batch) error {
	if p.buffer == nil {
		p.buffered = p.account.Open(p.account.Name())
		p.buffer, p.numbers = vector.NewBatch(p.buffered, p.columns), nil
	}
	first := p.buffer.Len
	p.buffer.Append(rows, nil)
	p.numbers = p.buffered.Resize(p.numbers, p.buffer.Len)
	clear(p.numbers[first:])
	if p.encoder != nil {
		for i, key := range p.encoder.Encode(keyColumns) {
			// A table uses the bits above these for its buckets, and those below for its tags.
			p.numbers[first+i] = uint8(keys.Hash(key)>>26) % partitions
		}
	}
	if p.buffered.Used() < min(p.op.Allowance()/int64(4*p.op.Threads), mostBuffered) {
		return nil
	}
	return p.flush()
}

func (p *partitioner) flush() error {
	if p.buffer == nil {
		return nil
	}
	var starts [partitions + 2]int
	for _, number := range p.numbers {
		starts[number+2]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	order, gathered := p.buffered.Make[uint32](len(p.numbers)), vector.NewBatch(p.buffered, p.columns)
	for row, number := range p.numbers {
		order[starts[number+1]] = uint32(row)
		starts[number+1]++
	}
	for number := range p.blocks {
		for rows := range slices.Chunk(order[starts[number]:starts[number+1]], p.op.Settings.BatchRows) {
			gathered.Gather(p.buffer, rows)
			block, err := p.writer.Write(gathered)
			if err != nil {
				return err
			}
			p.blocks[number] = append(p.blocks[number], block)
		}
	}
	p.op.Metrics.Add(metrics.Spills, 1)
	p.buffered.Close()
	p.buffer = nil
	return nil
}

// finishAll writes what the partitioners still hold, frees them, and returns all their blocks.
func finishAll(op *pipeline.Operator, all []*partitioner) (*partitioned, error) {
	all = slices.DeleteFunc(all, func(p *partitioner) bool { return p == nil })
	err := op.Parallel(len(all), func(_, i int) error { return all[i].flush() })
	blocks := &partitioned{}
	for _, p := range all {
		p.account.Close()
		for number := range blocks {
			blocks[number] = append(blocks[number], p.blocks[number]...)
		}
	}
	return blocks, err
}
