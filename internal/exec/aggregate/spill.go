package aggregate

import (
	"cmp"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/metrics"
)

const (
	blockBatches = 2
	mostPasses   = 1024
)

// spiller is what a part needs to write its groups out.
type spiller struct {
	writer  *spill.Writer
	decoder *keys.Decoder
	batch   *vector.Batch
	rows    []memory.Address
}

// spill writes the part's groups as one run, sorted by partition, and frees them.
func (p *part) spill() error {
	if p.spiller == nil {
		p.blocks = new([partitions][]spill.Block)
		p.spiller = &spiller{
			writer: p.op.Spill.NewWriter(p.account), decoder: p.format.NewDecoder(p.account),
			batch: vector.NewBatch(p.account, slices.Concat(p.format.Stored(), p.saved)),
			rows:  p.account.Make[memory.Address](blockBatches * p.op.Settings.BatchRows),
		}
	}
	p.seal()
	s, keyCount := p.spiller, len(p.keyTypes)
	for partition := range partitions {
		err := p.table.store.batches(partition, s.rows, func(groups []memory.Address) error {
			s.decoder.Decode(groups, s.batch.Columns[:keyCount])
			if err := p.states.save(groups, s.batch.Columns[keyCount:]); err != nil {
				return err
			}
			s.batch.Len = len(groups)
			block, err := s.writer.Write(s.batch)
			p.blocks[partition] = append(p.blocks[partition], block)
			return cmp.Or(err, p.op.Context.Err())
		})
		if err != nil {
			return err
		}
	}
	p.op.Metrics.Add(metrics.Spills, 1)
	p.held.Close()
	p.held, p.states, p.table = nil, nil, nil
	return nil
}

// restorer is one worker's state in the final phase of a grouping that spilled.
type restorer struct {
	*emitter
	reader   *spill.Reader
	encoder  *keys.Encoder
	index    index
	chosen   *vector.Batch
	selected []uint32
	groups   []memory.Address
}

func newRestorer(e *emitter) *restorer {
	return &restorer{
		emitter: e, reader: e.op.Spill.NewReader(e.account, slices.Concat(e.format.Stored(), e.saved)),
		encoder: e.format.NewEncoder(e.account), index: index{account: e.account, format: e.format},
		chosen: vector.NewBatch(e.account, e.saved),
	}
}

// restore merges and emits one partition. One that is too large for memory is
// read several times, for a different part of its keys each time.
func (r *restorer) restore(partition int) error {
	var blocks []spill.Block
	rows, bytes := 0, 0
	for _, p := range r.parts {
		if p.blocks != nil {
			blocks = append(blocks, p.blocks[partition]...)
		}
	}
	for _, block := range blocks {
		rows, bytes = rows+block.Rows, bytes+block.Bytes+block.Rows*(r.stateSize+32)
	}
	passes := min(1+bytes/int(r.op.Allowance()/int64(r.op.Threads)+1), 1+rows/16, mostPasses)
	for pass := 0; pass < passes && rows > 0; pass++ {
		r.index.reset(rows / passes)
		if err := r.pass(blocks, partition, pass, passes); err != nil {
			return err
		}
	}
	return nil
}

func (r *restorer) pass(blocks []spill.Block, partition, pass, passes int) error {
	account := r.account.Open(r.account.Name())
	defer account.Close()
	groups, states, keyCount := newStore(account, r.format, r.stateSize), r.newStates(account, r.format.Size), len(r.keyTypes)
	for _, block := range blocks {
		in, err := r.reader.Read(block)
		if err = cmp.Or(err, r.op.Context.Err()); err != nil {
			return err
		}
		wanted := r.encoder.Encode(&vector.Batch{Columns: in.Columns[:keyCount], Len: in.Len})
		saved := &vector.Batch{Columns: in.Columns[keyCount:]}
		if passes > 1 {
			wanted, saved = r.choose(wanted, saved, pass, passes)
		}
		if r.index.room() < len(wanted) {
			r.index.grow(r.index.count + len(wanted))
		}
		r.groups = r.account.Reuse(r.groups, len(wanted))
		r.index.resolve(wanted, r.groups, &groups)
		if err := states.absorb(r.groups, saved.Columns); err != nil {
			return err
		}
	}
	groups.seal()
	r.groups = r.account.Reuse(r.groups, r.batchRows)
	return groups.batches(partition, r.groups, r.emit)
}

func (r *restorer) choose(wanted []memory.Address, saved *vector.Batch, pass, passes int) ([]memory.Address, *vector.Batch) {
	r.selected = r.account.Reuse(r.selected, len(wanted))
	n := 0
	for i, key := range wanted {
		wanted[n], r.selected[n] = key, uint32(i)
		n += vector.Bit(int(uint16(keys.Hash(key)>>16))*passes>>16 == pass)
	}
	r.chosen.Gather(saved, r.selected[:n])
	return wanted[:n], r.chosen
}
