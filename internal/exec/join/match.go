package join

import (
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// pairs are rows of a probe batch, each with a row of the table.
type pairs struct{ probe, build []uint32 }

// candidates are rows of a probe batch, each with the table's rows from first up to end.
type candidates struct{ probe, first, end []uint32 }

// matcher finds the pairs that satisfy a join's condition. It belongs to one worker.
type matcher struct {
	*Table
	account   *memory.Account
	batchRows int

	projection *eval.Projection
	flat       *vector.Batch
	keys       *vector.Batch // of the batch in hand, flat
	encoder    *keys.Encoder
	keyRows    []memory.Address
	wide       []int64
	touched    uint64 // keeps the loads that only warm the cache

	// The keys from cursor up to cursorEnd are the next for a merge to meet.
	cursor, cursorEnd int
	limitValues       *eval.Projection

	terms    *eval.Predicate
	operands *assembler

	candidates candidates
	pairs      pairs
}

func (t *Table) newMatcher() (*matcher, error) {
	account := t.op.Memory
	m := &matcher{
		Table: t, account: account, batchRows: t.op.Settings.BatchRows,
		flat: vector.NewBatch(account, expr.Types(t.probeKeys)), keys: &vector.Batch{Columns: make([]*vector.Vector, len(t.probeKeys))},
	}
	m.pairs = pairs{account.Make[uint32](m.batchRows), account.Make[uint32](m.batchRows)}
	if t.format != nil {
		m.encoder = t.format.NewEncoder(account)
	}
	var err error
	if len(t.node.Terms) > 0 {
		operands := expr.Columns(t.node.Terms...)
		m.operands = t.newAssembler(operands)
		if m.terms, err = eval.NewPredicate(account, operands, t.node.Terms); err != nil {
			return nil, err
		}
	}
	var limits []expr.Expr
	for _, limit := range t.limits() {
		limits = append(limits, limit.Probing)
	}
	if m.limitValues, err = eval.NewProjection(account, t.probeColumns, limits); err != nil {
		return nil, err
	}
	m.projection, err = eval.NewProjection(account, t.probeColumns, t.probeKeys)
	return m, err
}

// find sets the candidates' probe rows: those whose bucket may hold their key.
func (m *matcher) find(in *vector.Batch) error {
	c := &m.candidates
	if c.probe = c.probe[:0]; m.rows == 0 && !m.partial {
		return nil
	}
	computed, err := m.projection.Eval(in)
	if err != nil {
		return err
	}
	for i, column := range computed.Columns {
		m.keys.Columns[i] = column.Flatten(m.flat.Columns[i])
	}
	m.keys.Len, c.probe = in.Len, m.account.Reuse(c.probe, in.Len)
	switch {
	case m.merged != nil:
		m.merge()
	case m.ranges != nil:
		m.search(in)
	case m.ranked != nil:
		c.probe = c.probe[:m.sets[0].Select(m.keys.Columns[0], c.probe)]
	case m.format != nil:
		m.keyRows = m.encoder.Encode(m.keys)
		found, tags, shift := 0, m.tags, m.shift&63
		for i, row := range m.keyRows {
			hash := keys.Hash(row)
			c.probe[found] = uint32(i)
			found += vector.Bit(tags[hash>>shift]&tag(hash) == tag(hash))
		}
		// A NULL that is not null-safe needs no care: no row in a bucket equals it.
		c.probe = c.probe[:found]
	default:
		for i := range c.probe {
			c.probe[i] = uint32(i)
		}
	}
	return nil
}

// unique reports whether each candidate has exactly one row, with an equal key.
func (m *matcher) unique() bool { return m.ranked != nil && m.starts == nil }

// locate sets the candidates' ranges.
func (m *matcher) locate() {
	c := &m.candidates
	c.first, c.end = m.account.Reuse(c.first, len(c.probe)), m.account.Reuse(c.end, len(c.probe))
	first, end := c.first[:len(c.probe)], c.end[:len(c.probe)]
	switch {
	case len(first) == 0, m.order != nil:
	case m.ranked != nil:
		m.ranked.buckets(first, keys.Widen(m.account, &m.wide, m.keys.Columns[0]), c.probe)
	case m.format != nil:
		for i, row := range c.probe {
			first[i] = uint32(keys.Hash(m.keyRows[row]) >> (m.shift & 63))
		}
	default:
		clear(first)
		vector.Fill(end, uint32(m.rows))
		return
	}
	if starts := m.starts; starts != nil {
		for i, bucket := range first {
			first[i], end[i] = starts[bucket], starts[bucket+1]
		}
	}
}

// each visits the matching pairs among the candidates, in the probe rows' order,
// taking at most most rows from each range. It leaves the rest in the ranges.
func (m *matcher) each(in *vector.Batch, most uint32, visit func(pairs) error) error {
	c := &m.candidates
	if m.unique() {
		return m.check(in, pairs{c.probe, c.first}, visit)
	}
	probe, build, n := m.pairs.probe, m.pairs.build[:len(m.pairs.probe)], 0
	for i, row := range c.probe {
		at := c.first[i]
		for end := at + min(c.end[i]-at, most); at < end; at++ {
			probe[n], build[n] = row, at
			if n++; n == len(probe) {
				if err := m.check(in, m.pairs, visit); err != nil {
					return err
				}
				n = 0
			}
		}
		c.first[i] = at
	}
	return m.check(in, pairs{probe[:n], build[:n]}, visit)
}

// check narrows pairs from equal buckets to those that match, and visits them.
func (m *matcher) check(in *vector.Batch, p pairs, visit func(pairs) error) error {
	if m.format != nil {
		p = m.equalKeys(p)
	} else if m.order != nil {
		vector.Take(p.build, m.order, p.build)
	}
	if m.terms != nil && len(p.probe) > 0 {
		// A batch can go on for long without a match, and so without a push that would notice.
		if err := m.op.Context.Err(); err != nil {
			return err
		}
		passed, err := m.terms.Select(m.operands.pairs(in, p))
		if err != nil {
			return err
		}
		vector.Take(p.probe, p.probe, passed)
		vector.Take(p.build, p.build, passed)
		p = pairs{p.probe[:len(passed)], p.build[:len(passed)]}
	}
	if len(p.probe) == 0 {
		return nil
	}
	if matched := m.matched; matched != nil {
		for _, row := range p.build {
			if atomic.LoadUint32(&matched[row]) == 0 {
				atomic.StoreUint32(&matched[row], 1)
			}
		}
	}
	return visit(p)
}

func (m *matcher) equalKeys(p pairs) pairs {
	// A loop that only loads has the most cache misses under way at once.
	var sum uint64
	for _, built := range p.build {
		sum += keys.Hash(m.keyRow(built))
	}
	m.touched = sum
	kept := 0
	for i, row := range p.probe {
		built := p.build[i]
		p.probe[kept], p.build[kept] = row, built
		kept += vector.Bit(keys.Hash(m.keyRows[row]) == keys.Hash(m.keyRow(built)))
	}
	equal := 0
	for i, row := range p.probe[:kept] {
		built := p.build[i]
		p.probe[equal], p.build[equal] = row, built
		equal += vector.Bit(m.format.Equal(m.keyRows[row], m.keyRow(built)))
	}
	return pairs{p.probe[:equal], p.build[:equal]}
}

// retain keeps the candidates that have rows left and are still wanted.
func (m *matcher) retain(wanted func(probe, first uint32) bool) {
	c, kept := &m.candidates, 0
	for i, row := range c.probe {
		if c.first[i] < c.end[i] && wanted(row, c.first[i]) {
			c.probe[kept], c.first[kept], c.end[kept] = row, c.first[i], c.end[i]
			kept++
		}
	}
	c.probe, c.first, c.end = c.probe[:kept], c.first[:kept], c.end[:kept]
}

// markProbe sets found for the probe rows that have a partner. It tries a few
// rows of each range at a time, so that many equal keys do not make it quadratic.
func (m *matcher) markProbe(in *vector.Batch, found []bool) error {
	mark := func(p pairs) error {
		for _, row := range p.probe {
			found[row] = true
		}
		return nil
	}
	if m.format == nil && m.terms == nil {
		return mark(pairs{probe: m.candidates.probe})
	}
	m.locate()
	for most := uint32(2); len(m.candidates.probe) > 0; most = min(4*most, 1<<20) {
		if err := m.each(in, most, mark); err != nil || m.unique() {
			return err
		}
		m.retain(func(probe, _ uint32) bool { return !found[probe] })
	}
	return nil
}

// markBuild marks the table's rows that have a partner.
func (m *matcher) markBuild(in *vector.Batch) error {
	m.locate()
	ignore := func(pairs) error { return nil }
	if m.terms != nil || m.unique() {
		return m.each(in, noBucket, ignore)
	}
	// Whoever marks the first row of a key marks them all, so few probe rows are taken at a time.
	all := m.candidates
	defer func() { m.candidates = all }()
	for first, end := 0, 0; first < len(all.probe); first = end {
		for rows := 0; end < len(all.probe) && rows < m.batchRows; end++ {
			rows += int(all.end[end] - all.first[end])
		}
		m.candidates = candidates{all.probe[first:end], all.first[first:end], all.end[first:end]}
		m.retain(func(probe, first uint32) bool {
			if m.order != nil {
				first = m.order[first]
			}
			return atomic.LoadUint32(&m.matched[first]) == 0 || m.format != nil && !m.format.Equal(m.keyRows[probe], m.keyRow(first))
		})
		if err := m.each(in, noBucket, ignore); err != nil {
			return err
		}
	}
	return nil
}
