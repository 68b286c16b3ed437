package aggregate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// mostGarbage is how much the states of groups that have ended may hold.
const mostGarbage = 4 << 20

// sorted is an aggregation of rows whose equal keys arrive together. The partial
// phase finishes the groups that lie inside a morsel. The first and last of each
// morsel may go on in its neighbours, so they are saved as pieces, which the
// final phase joins in the input's order.
type sorted struct {
	Phases
	*shape
	node    *physical.Aggregate
	feeds   []*feed
	format  *keys.Format
	workers []*sortedWorker
	// joined holds the pieces of each group that has any.
	joined [][]piece
}

// piece is the saved state of some consecutive rows with one key.
type piece struct {
	morsel int
	key    *vector.Batch
	saved  *vector.Batch // nil if it is in block
	block  spill.Block
}

// Sorted returns the aggregation of an input whose rows with equal keys are consecutive.
func Sorted(phases Phases, node *physical.Aggregate, input pipeline.Stream) pipeline.Stream {
	s := &sorted{Phases: phases, node: node, workers: make([]*sortedWorker, phases.Partial.Threads)}
	functions := make([]*function.Aggregate, len(node.Calls))
	for i, call := range node.Calls {
		functions[i], s.feeds = call.Function, append(s.feeds, &feed{filter: call.Filter, args: call.Args, calls: []int{i}})
	}
	s.shape, s.format = newShape(keyTypes(node), functions), keys.NewFormat(keyTypes(node), nil)
	inner := phases.Final.Extend(phases.Partial.Extend(input, s.open), pipeline.PassOn)
	return pipeline.Concat(inner, phases.Final.Stream(pipeline.Source{Start: s.join, Open: s.openFinal}))
}

// sortedWorker is one worker's state in the partial phase.
type sortedWorker struct {
	*sorted
	worker  *pipeline.Worker
	next    pipeline.Push
	feeder  *feeder
	encoder *keys.Encoder
	writer  *spill.Writer
	out     *vector.Batch
	pieces  []piece

	// held has all that the states refer to, and was kept bytes when it was last cleaned.
	held   *memory.Account
	kept   int64
	states *states
	// The open group, which the next batch may continue. It is first if its morsel began with it.
	open   piece
	state  []memory.Address
	first  bool
	starts []uint32
	groups []memory.Address
}

func (s *sorted) open(w *pipeline.Worker, next pipeline.Push) (_ pipeline.Push, err error) {
	if s.workers[w.Index] == nil {
		account := s.Partial.Memory
		fresh := &sortedWorker{
			sorted: s, worker: w, encoder: s.format.NewEncoder(account), writer: s.Partial.Spill.NewWriter(account),
			out: vector.NewBatch(account, slices.Concat(s.keyTypes, s.results)),
		}
		if fresh.feeder, err = newFeeder(account, s.node, s.feeds, fresh); err != nil {
			return nil, err
		}
		s.workers[w.Index] = fresh
	}
	s.workers[w.Index].next = next
	return s.workers[w.Index].push, nil
}

func (w *sortedWorker) take(f *feed, keys *vector.Batch, groups []memory.Address, args []*vector.Vector) error {
	return w.states.update(f.calls[0], groups, keys.Len, args)
}

func (w *sortedWorker) push(in *vector.Batch) error {
	if err := w.feeder.compute(in); err != nil {
		return err
	}
	keys := &w.feeder.keys
	if w.open.key == nil || w.open.morsel != w.worker.Morsel {
		if err := w.endMorsel(); err != nil {
			return err
		}
		w.renew()
		w.open, w.first = piece{morsel: w.worker.Morsel, key: vector.NewBatch(w.Partial.Memory, w.keyTypes)}, true
		w.open.key.Append(keys, []uint32{0})
	}
	w.findStarts(keys)
	if len(w.starts) == 0 {
		return w.feeder.feed(in, w.state)
	}
	fresh, group, started := w.states.empty(len(w.starts)), w.state[0], 0
	w.groups = w.Partial.Memory.Reuse(w.groups, in.Len)
	for row := range w.groups {
		if started < len(w.starts) && w.starts[started] == uint32(row) {
			group = fresh[started]
			started++
		}
		w.groups[row] = group
	}
	if err := w.feeder.feed(in, w.groups); err != nil {
		return err
	}
	return w.advance(keys, fresh)
}

// findStarts lists the rows whose key differs from the one before.
func (w *sortedWorker) findStarts(keys *vector.Batch) {
	w.starts = w.Partial.Memory.Reuse(w.starts, keys.Len)
	n := 0
	if len(keys.Columns) > 0 {
		w.starts[0], n = 0, vector.Bit(!sameKey(w.open.key, keys))
		rows := w.encoder.Encode(keys)
		for i := 1; i < len(rows); i++ {
			w.starts[n] = uint32(i)
			n += vector.Bit(!w.format.Equal(rows[i-1], rows[i]))
		}
	}
	w.starts = w.starts[:n]
}

// sameKey compares the first rows of two batches.
func sameKey(a, b *vector.Batch) bool {
	return slices.EqualFunc(a.Columns, b.Columns, func(x, y *vector.Vector) bool { return vector.Compare(x, 0, y, 0) == 0 })
}

// advance ends the open group and all of the batch's own but the last, which it opens.
func (w *sortedWorker) advance(keys *vector.Batch, fresh []memory.Address) error {
	last, keyColumns := len(fresh)-1, &vector.Batch{Columns: w.out.Columns[:len(w.keyTypes)]}
	keyColumns.Reset(0)
	ended := w.groups[:0]
	if w.first {
		if err := w.savePiece(); err != nil {
			return err
		}
		w.open.key, w.first = vector.NewBatch(w.Partial.Memory, w.keyTypes), false
	} else {
		keyColumns.Append(w.open.key, nil)
		ended = append(ended, w.state[0])
	}
	keyColumns.Append(keys, w.starts[:last])
	ended = append(ended, fresh[:last]...)
	if w.out.Len = len(ended); len(ended) > 0 {
		if err := w.states.finish(ended, w.out.Columns[len(w.keyTypes):]); err != nil {
			return err
		}
		if err := w.next(w.out); err != nil {
			return err
		}
	}
	w.open.key.Reset(0)
	w.open.key.Append(keys, w.starts[last:])
	copy(w.state[0].Slice[byte](w.stateSize), fresh[last].Slice[byte](w.stateSize))
	return w.clean()
}

// renew starts over with an empty state, and frees what the old ones referred to.
func (w *sortedWorker) renew() {
	if w.held != nil {
		w.held.Close()
	}
	w.held = w.Partial.Memory.Open(w.Partial.Memory.Name())
	w.states = w.newStates(w.held, 0)
	w.state = w.states.single()
}

// clean moves the open state to fresh memory once most of the old is garbage.
func (w *sortedWorker) clean() error {
	if w.held.Used() < 2*w.kept+mostGarbage {
		return nil
	}
	saved, err := w.saveState()
	if err != nil {
		return err
	}
	defer saved.Free()
	w.renew()
	err = w.states.absorb(w.state, saved.Columns)
	w.kept = w.held.Used()
	return err
}

// saveState returns a copy of the open state that refers to nothing else.
func (w *sortedWorker) saveState() (*vector.Batch, error) {
	shared, saved := vector.NewBatch(w.held, w.saved), vector.NewBatch(w.Partial.Memory, w.saved)
	defer shared.Free()
	if err := w.states.save(w.state, shared.Columns); err != nil {
		return nil, err
	}
	shared.Len = 1
	saved.Append(shared, nil)
	return saved, nil
}

func (w *sortedWorker) savePiece() (err error) {
	p, before := w.open, w.Partial.Memory.Used()
	if p.saved, err = w.saveState(); err != nil {
		return err
	}
	w.moved(1, int(max(w.Partial.Memory.Used()-before, 0)))
	if w.growing() && w.Partial.Memory.Used() > w.Partial.Allowance()/2 {
		p.block, err = w.writer.Write(p.saved)
		p.saved.Free()
		p.saved = nil
		w.Partial.Metrics.Add(metrics.Spills, 1)
	}
	w.pieces = append(w.pieces, p)
	return err
}

func (w *sortedWorker) endMorsel() error {
	if w.open.key == nil {
		return nil
	}
	return w.savePiece()
}

// join finds the pieces of each group, and returns the number of groups.
func (s *sorted) join() (int, error) {
	var pieces []piece
	for _, w := range s.workers {
		if w != nil {
			if err := w.endMorsel(); err != nil {
				return 0, err
			}
			pieces = append(pieces, w.pieces...)
		}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return a.morsel - b.morsel })
	for i, p := range pieces {
		if i == 0 || !sameKey(pieces[i-1].key, p.key) {
			s.joined = append(s.joined, nil)
		}
		s.joined[len(s.joined)-1] = append(s.joined[len(s.joined)-1], p)
	}
	if len(s.keyTypes) == 0 && s.joined == nil {
		s.joined = [][]piece{nil}
	}
	return len(s.joined), nil
}

func (s *sorted) openFinal(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
	reader := s.Partial.Spill.NewReader(s.Final.Memory, s.saved)
	return func(group int) (err error) {
		account := s.Final.Memory.Open(s.Final.Memory.Name())
		defer account.Close()
		states, out := s.newStates(account, 0), vector.NewBatch(account, slices.Concat(s.keyTypes, s.results))
		state := states.single()
		for _, p := range s.joined[group] {
			copy(out.Columns, p.key.Columns)
			if p.saved == nil {
				if p.saved, err = reader.Read(p.block); err != nil {
					return err
				}
			}
			if err := states.absorb(state, p.saved.Columns); err != nil {
				return err
			}
		}
		if err := states.finish(state, out.Columns[len(s.keyTypes):]); err != nil {
			return err
		}
		out.Len = 1
		return next(out)
	}, nil
}
