package sort

import (
	"slices"
	stdsort "sort"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/spill"
)

// Section is a range of keys whose rows fit in memory.
type Section struct {
	// Load may be called once. The caller closes the rows.
	Load func() (*Rows, error)
	// Unfinished means that its last group goes on in the next section.
	Unfinished bool
}

// Stream loads the section when its turn comes, and frees it afterwards.
func (s Section) Stream(of func(*Rows) (pipeline.Stream, error)) pipeline.Stream {
	return pipeline.Later(func() (pipeline.Stream, error) {
		rows, err := s.Load()
		if err != nil {
			return pipeline.Stream{}, err
		}
		stream, err := of(rows)
		return stream.Finally(rows.Close), err
	})
}

// Collect drains the input, keeps the layout's columns, and returns the rows
// in ascending sections: one, unless they had to spill. Rows that agree in the
// first groupKeys keys are a group, which is cut only if it cannot fit.
// A limit, which may be nil, lets it drop some of the rows past it.
func Collect(op *pipeline.Operator, layout *Layout, keys []Key, groupKeys int, limit *GroupLimit, input pipeline.Stream) ([]Section, error) {
	spillers, err := op.Drain(input, func(w *pipeline.Worker) (*spiller, error) {
		s, err := newSpiller(op, layout, keys, w)
		if limit != nil {
			s.trimmer = &trimmer{limit, groupKeys, blockBatches * op.Settings.BatchRows}
		}
		return s, err
	})
	if err != nil {
		return nil, err
	}
	return cutSections(op, layout, keys, groupKeys, spillers)
}

func cutSections(op *pipeline.Operator, layout *Layout, keys []Key, groupKeys int, spillers []*spiller) ([]Section, error) {
	if !slices.ContainsFunc(spillers, func(s *spiller) bool { return s.runs != nil }) {
		rows := newRows(op, layout.Types())
		for _, s := range spillers {
			rows.pieces = append(rows.pieces, s.pieces...)
		}
		rows.arrange()
		return []Section{{Load: func() (*Rows, error) { return rows, nil }}}, nil
	}
	if err := op.Parallel(len(spillers), func(_, i int) error { return spillers[i].spill() }); err != nil {
		return nil, err
	}
	d := &onDisk{op: op, runStarts: []int{0}}
	d.types, d.keys = withArrival(layout.Types(), keys)
	d.fences = vector.NewBatch(op.Memory, keyTypes(d.types, d.keys))
	for _, s := range spillers {
		for _, run := range s.runs {
			d.blocks = append(d.blocks, run...)
			d.runStarts = append(d.runStarts, len(d.blocks))
		}
		if s.fences != nil {
			d.fences.Append(s.fences, nil)
			s.fences.Free()
		}
	}
	return d.cut(groupKeys), nil
}

// onDisk is sorted runs, as one list of blocks with a fence for each.
type onDisk struct {
	op        *pipeline.Operator
	types     []types.Type
	keys      []Key
	blocks    []spill.Block
	fences    *vector.Batch
	runStarts []int
}

// bound lies just before the rows that equal a fence in its first keys.
type bound struct{ fence, keys int }

// cut goes through the fences in order, and ends a section when the blocks
// that begin in it are enough.
func (d *onDisk) cut(groupKeys int) []Section {
	fenceKeys := slices.Clone(d.keys)
	for i := range fenceKeys {
		fenceKeys[i].Column = i
	}
	sorter, starts := NewSorter(d.op.Memory), make([]bool, d.fences.Len)
	defer sorter.Free()
	sorter.Reset(d.fences.Len)
	sorter.Refine(d.fences, fenceKeys[:groupKeys])
	sorter.MarkStarts(starts)
	sorter.Refine(d.fences, fenceKeys[groupKeys:])

	var sections []Section
	var from *bound
	room, filled := int(d.op.Allowance()/2), 0
	end := func(to *bound, unfinished bool) {
		start := from
		sections = append(sections, Section{func() (*Rows, error) { return d.load(start, to) }, unfinished})
		from, filled = to, 0
	}
	wasCut := false
	for first, last := 0, 0; first < len(starts); first = last {
		size := 0
		for ; last == first || last < len(starts) && !starts[last]; last++ {
			size += d.blocks[sorter.Order()[last]].Bytes
		}
		group := sorter.Order()[first:last]
		if filled > 0 && (wasCut || filled+size > room) {
			end(&bound{int(group[0]), groupKeys}, false)
		}
		wasCut = false
		for _, fence := range group {
			if filled > room {
				end(&bound{int(fence), len(d.keys)}, true)
				wasCut = true
			}
			filled += d.blocks[fence].Bytes + 1
		}
	}
	end(nil, false)
	return sections
}

// before reports whether a row lies before a bound. column gives each of its keys.
func (d *onDisk) before(column func(key int) *vector.Vector, row int, b *bound) bool {
	for i, key := range d.keys[:b.keys] {
		own, fence := column(i), d.fences.Columns[i]
		if a, b := own.IsNull(row), fence.IsNull(b.fence); a != b {
			return a == key.NullsFirst
		} else if a {
			continue
		}
		if order := vector.Compare(own, row, fence, b.fence); order != 0 {
			return order < 0 != key.Descending
		}
	}
	return false
}

// within narrows sorted rows to those between two bounds. Nil is no bound.
func (d *onDisk) within(column func(key int) *vector.Vector, first, end int, from, to *bound) (int, int) {
	find := func(b *bound) int {
		return first + stdsort.Search(end-first, func(i int) bool { return !d.before(column, first+i, b) })
	}
	if to != nil {
		end = find(to)
	}
	if from != nil {
		first = find(from)
	}
	return first, end
}

func (d *onDisk) load(from, to *bound) (*Rows, error) {
	var wanted []spill.Block
	for run, start := range d.runStarts[:len(d.runStarts)-1] {
		first, end := d.within(func(key int) *vector.Vector { return d.fences.Columns[key] }, start, d.runStarts[run+1], from, to)
		wanted = append(wanted, d.blocks[max(first-1, start):end]...) // the block before may reach in
	}
	rows := newRows(d.op, d.types)
	rows.Arrival = d.keys[len(d.keys)-1:]
	type loader struct {
		*collector
		reader *spill.Reader
		slice  *vector.Batch
	}
	loaders := make([]*loader, d.op.Threads)
	err := d.op.Parallel(len(wanted), func(worker, task int) error {
		if loaders[worker] == nil {
			c := &collector{account: rows.memory, worker: &pipeline.Worker{}, types: d.types, blockRows: blockBatches * d.op.Settings.BatchRows}
			c.open = c.newBlock()
			loaders[worker] = &loader{c, d.op.Spill.NewReader(rows.memory, d.types), rows.newBatch()}
		}
		l := loaders[worker]
		b, err := l.reader.Read(wanted[task])
		if err != nil {
			return err
		}
		if first, end := d.within(func(key int) *vector.Vector { return b.Columns[d.keys[key].Column] }, 0, b.Len, from, to); first < end {
			l.slice.Slice(b, first, end)
			l.keep(l.slice)
		}
		return nil
	})
	for _, l := range loaders {
		if l != nil {
			rows.pieces = append(rows.pieces, l.pieces...)
		}
	}
	rows.arrange()
	return rows, err
}
