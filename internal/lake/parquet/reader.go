package parquet

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/parquet/chunk"
	"github.com/carbidesql/carbide/internal/lake/parquet/decode"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// reorderEvery is how many windows of rows pass between looks at the filters' order.
const reorderEvery = 8

// reader takes a split through the filters one window of rows at a time. The
// numbers of the rows that pass wait until they nearly fill a batch, and only
// then are the columns that no filter needed read for them.
type reader struct {
	scan      *scan
	source    *chunk.Source
	batchRows int
	slots     []*slot // one for each of the request's columns
	outputs   []*slot
	filters   []*filter
	batch     vector.Batch

	split  *split
	emit   func(*vector.Batch) error
	active []*filter // those that the row group's statistics leave open, in running order
	// exhausted is set once a dictionary shows that no more of the split can pass.
	exhausted bool

	inPlay  []uint32
	waiting []uint32
	counted []uint32 // the window's rows that the file's mask leaves

	windows         int
	scanned, passed float64
	rowsRead        int64
}

func (s *scan) NewReader() (source.Reader, error) {
	account := s.Memory
	r := &reader{scan: s, source: chunk.NewSource(account), batchRows: s.Settings.BatchRows}
	r.inPlay, r.waiting = account.Make[uint32](r.batchRows), account.Make[uint32](r.batchRows)
	for _, column := range s.Columns {
		r.slots = append(r.slots, newSlot(r.source, column.Field))
	}
	for _, column := range s.Output {
		slot := r.slots[expr.IndexOf(s.Columns, column.ID)]
		slot.output, r.outputs = true, append(r.outputs, slot)
	}
	r.batch.Columns = make([]*vector.Vector, len(r.outputs))
	for _, c := range s.conditions {
		f, err := newFilter(account, s.Columns, c)
		if err != nil {
			return nil, err
		}
		r.filters = append(r.filters, f)
	}
	return r, nil
}

func (r *reader) Read(ctx context.Context, split int, emit func(*vector.Batch) error) error {
	r.split, r.emit, r.exhausted, r.waiting = &r.scan.splits[split], emit, false, r.waiting[:0]
	isFirstPart := int64(vector.Bit(r.split.first == 0))
	if !r.chooseFilters() {
		r.scan.fetcher.Skip(split)
		r.scan.Metrics.Add(metrics.RowGroupsSkipped, isFirstPart)
		return nil
	}
	defer r.reportCounts()
	if len(r.slots) == 0 {
		r.scan.Metrics.Add(metrics.RowGroupsRead, isFirstPart)
		return r.readRanges(ctx, []rowRange{{r.split.first, r.split.end}})
	}
	handle, err := r.scan.fetcher.Open(ctx, split, r.split.file.File)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }() // it was only read
	r.source.File, r.source.Distant = handle, files.OnDemand(handle)
	for c := r.unlearnt(); c >= 0; c = r.unlearnt() {
		if err := r.learn(c); err != nil || !r.chooseFilters() {
			r.scan.Metrics.Add(metrics.RowGroupsSkipped, isFirstPart)
			return err
		}
	}
	r.scan.Metrics.Add(metrics.RowGroupsRead, isFirstPart)
	ranges, err := r.prunePages(r.split)
	if err != nil {
		return err
	}
	for c, s := range r.slots {
		s.firstAddress = r.split.file.firstAddress(c, r.split.group)
		if s.binding = r.split.file.bindings[c]; s.binding != nil {
			s.column.Start(s.binding, r.split.group)
		} else {
			s.constant.SetConstant(r.split.file.constants[c], 1)
		}
	}
	return r.readRanges(ctx, ranges)
}

func (r *reader) reportCounts() {
	for _, s := range r.slots {
		if s.binding != nil && r.split.end == int(r.split.group.Rows) {
			r.source.PagesSkipped += s.column.PagesLeft()
		}
		s.binding = nil
	}
	r.scan.Metrics.Add(metrics.RowsRead, r.rowsRead)
	r.scan.Metrics.Add(metrics.BytesRead, r.source.BytesRead)
	r.scan.Metrics.Add(metrics.PagesSkipped, r.source.PagesSkipped)
	r.rowsRead, r.source.BytesRead, r.source.PagesSkipped = 0, 0, 0
}

// chooseFilters leaves out the filters that the whole row group passes, and
// reports whether any of it can pass them all.
func (r *reader) chooseFilters() bool {
	file, group := r.split.file, r.split.group
	boundsOf := func(column *expr.Column) eval.Bounds {
		return file.bounds(expr.IndexOf(r.scan.Columns, column.ID), group)
	}
	r.active = r.active[:0]
	for _, f := range r.filters {
		if f.runtime != nil && !f.mayMatch(boundsOf) {
			f.decidedGroups = true
			return false
		}
		if f.mustMatch(boundsOf) {
			f.decidedGroups = true
			continue
		}
		f.cost = float64(1 + vector.Bit(f.runtime != nil))
		for _, c := range f.columns {
			f.cost += float64(file.bindings[c].Size(group)) / float64(group.Rows)
		}
		r.active = append(r.active, f)
	}
	r.reorder()
	return true
}

func (r *reader) reorder() {
	orderFilters(r.active)
	for _, s := range r.slots {
		s.lastUse = -1
	}
	for place, f := range r.active {
		for _, c := range f.columns {
			r.slots[c].lastUse = place
		}
	}
}

func (r *reader) readRanges(ctx context.Context, ranges []rowRange) error {
	for _, rows := range ranges {
		for first := rows.first; first < rows.end && !r.exhausted; first += r.batchRows {
			if r.windows++; r.windows%reorderEvery == 0 {
				if err := ctx.Err(); err != nil {
					return err
				}
				r.reorder()
			}
			if err := r.readWindow(chunk.Rows{First: first, Len: min(r.batchRows, rows.end-first)}); err != nil {
				return err
			}
		}
	}
	return r.flush()
}

func (r *reader) readWindow(window chunk.Rows) error {
	for _, s := range r.slots {
		s.values = nil
	}
	rows, err := r.applyFilters(r.masked(window))
	r.rowsRead += int64(window.Len)
	if r.scanned, r.passed = r.scanned+float64(window.Len), r.passed+float64(rows.Len); r.scanned > rememberedRows {
		r.scanned, r.passed = r.scanned/2, r.passed/2
	}
	if err != nil || rows.Len == 0 {
		return err
	}
	plenty := 2*rows.Len >= r.batchRows || len(r.active) == 0
	if plenty || len(r.waiting)+rows.Len > r.batchRows {
		if err := r.flush(); err != nil {
			return err
		}
	}
	if plenty {
		return r.emitRows(rows)
	}
	return r.addWaiting(rows)
}

// applyFilters returns the rows of the window that pass.
func (r *reader) applyFilters(rows chunk.Rows) (chunk.Rows, error) {
	expected := float64(r.split.end - r.split.first)
	for place, f := range r.active {
		if rows.Len == 0 || !f.rest.over() {
			continue
		}
		selected, all, err := r.applyFilter(f, rows, expected)
		if err != nil {
			return rows, err
		}
		kept := len(selected)
		if all {
			kept = rows.Len
		}
		f.measure(rows.Len, kept)
		expected *= f.kept / f.seen
		if kept == 0 {
			return chunk.Rows{}, nil
		}
		if kept == rows.Len {
			continue
		}
		for _, s := range r.slots {
			if s.values != nil && s.binding != nil && (s.output || s.lastUse > place) {
				s.narrow(selected)
			}
		}
		if rows.List != nil {
			decode.Gather(memory.Reinterpret[byte](r.inPlay), memory.Reinterpret[byte](rows.List), 4, selected, 0)
			selected = r.inPlay[:kept]
		}
		rows.List, rows.Len = selected, kept
	}
	return rows, nil
}

// applyFilter returns the places among rows of those that pass, unless all do.
// It expects to see about so many rows of this split.
func (r *reader) applyFilter(f *filter, rows chunk.Rows, expected float64) (selected []uint32, all bool, err error) {
	for _, c := range f.columns {
		if err := r.slots[c].load(rows); err != nil {
			return nil, false, r.split.file.Failed(err)
		}
	}
	if len(f.columns) == 1 {
		s := r.slots[f.columns[0]]
		if dictionary := s.values.Dictionary(); dictionary != nil {
			if learnt, err := f.learn(dictionary, expected); err != nil {
				return nil, false, err
			} else if learnt && f.passingCount == dictionary.Values.Len() {
				return nil, true, nil
			} else if learnt {
				r.exhausted = f.passingCount == 0 && s.column.AllCoded()
				return f.selectCodes(s.values.Codes()), false, nil
			}
		}
	}
	f.input.Len = rows.Len
	for _, c := range f.columns {
		if f.input.Columns[c] = r.slots[c].settle(expected); f.runtime != nil {
			f.input.Columns[c] = r.slots[c].flatten()
		}
	}
	selected, err = f.selectRows()
	return selected, false, err
}

func (r *reader) addWaiting(rows chunk.Rows) error {
	before := len(r.waiting)
	for _, s := range r.slots {
		if s.carried() {
			if err := s.load(rows); err != nil {
				return r.split.file.Failed(err)
			}
			s.hold(before)
		}
	}
	r.waiting = r.waiting[:before+rows.Len]
	added := r.waiting[before:]
	if rows.List == nil {
		for i := range added {
			added[i] = uint32(rows.First + i)
		}
	}
	for i, distance := range rows.List {
		added[i] = uint32(rows.First) + distance
	}
	return nil
}

// flush emits the rows that wait. The current window's values are left as they are.
func (r *reader) flush() error {
	if len(r.waiting) == 0 {
		return nil
	}
	rows := chunk.Rows{Len: len(r.waiting), List: r.waiting}
	r.waiting = r.waiting[:0]
	for _, s := range r.slots {
		if s.setAside, s.values = s.values, nil; s.carried() {
			s.values = s.takeHeld(rows.Len)
		}
	}
	err := r.emitRows(rows)
	for _, s := range r.slots {
		s.values, s.setAside = s.setAside, nil
	}
	return err
}

func (r *reader) emitRows(rows chunk.Rows) error {
	expected := float64(r.split.end-r.split.first) * r.passed / r.scanned
	for i, s := range r.outputs {
		if err := s.load(rows); err != nil {
			return r.split.file.Failed(err)
		}
		r.batch.Columns[i] = s.settle(expected)
	}
	r.batch.Len = rows.Len
	return r.emit(&r.batch)
}
