package shuffle

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
)

const (
	// mostHeld limits the bytes that a writer holds to fill a page for each partition.
	mostHeld = 64 << 20
	// mostEntries is the largest dictionary that is worth copying.
	mostEntries = 1 << 14
	// plentyRows for each partition make pages of a good size.
	plentyRows = 512
)

// hand is the rows that a writer has yet to deal into partitions.
type hand struct {
	// account is for the hand alone, and so says how large that is.
	account     *memory.Account
	held        []heldColumn
	rows        int
	dealt       *vector.Batch
	ends, order []uint32
}

// heldColumn keeps codes for as long as they are of one dictionary, which it has copied.
type heldColumn struct {
	flat, entries, coded *vector.Vector
	dictionary           *vector.Dictionary
	original             uint64
	codes                []uint32
}

func newHand(parent *memory.Account, like *vector.Batch) *hand {
	h := &hand{account: parent.Open(parent.Name()), dealt: &vector.Batch{}}
	for _, column := range like.Columns {
		fresh := func() *vector.Vector { return vector.New(h.account, column.Type) }
		h.held, h.dealt.Columns = append(h.held, heldColumn{flat: fresh(), entries: fresh(), coded: fresh()}), append(h.dealt.Columns, fresh())
	}
	h.dealt.Columns = h.dealt.Columns[:len(h.held)-1]
	return h
}

func (c *heldColumn) continuesWith(v *vector.Vector) bool {
	return c.dictionary == nil || v.Form() == vector.Coded && v.Dictionary().ID == c.original
}

func (c *heldColumn) values() *vector.Vector {
	if c.dictionary == nil {
		return c.flat
	}
	c.coded.BorrowCodes(c.codes, c.dictionary)
	return c.coded
}

func (c *heldColumn) startWith(v *vector.Vector) {
	c.flat.Reset(0)
	if c.codes = c.codes[:0]; c.dictionary != nil && c.continuesWith(v) {
		return
	}
	if c.dictionary = nil; v.Form() == vector.Coded && v.Dictionary().Values.Len() <= mostEntries {
		c.entries.Reset(0)
		c.entries.Append(v.Dictionary().Values, nil)
		c.dictionary, c.original = vector.NewDictionary(c.entries), v.Dictionary().ID
	}
}

func (c *heldColumn) add(account *memory.Account, v *vector.Vector) {
	if !c.continuesWith(v) {
		c.flat.Append(c.values(), nil)
		c.dictionary = nil
	}
	if c.dictionary == nil {
		c.flat.Append(v, nil)
		return
	}
	c.codes = account.Resize(c.codes, len(c.codes)+v.Len())
	copy(c.codes[len(c.codes)-v.Len():], v.Codes())
}

func (w *writer) take(b *vector.Batch) error {
	for i := 0; w.hand != nil && i < len(b.Columns); i++ {
		if !w.held[i].continuesWith(b.Columns[i]) && w.rows >= plentyRows*w.Partitions {
			if err := w.deal(); err != nil {
				return err
			}
		}
	}
	if w.hand == nil {
		w.hand = newHand(w.request.Memory, b)
	}
	for i, column := range b.Columns {
		if w.rows == 0 {
			w.held[i].startWith(column)
		}
		w.held[i].add(w.account, column)
	}
	if w.rows += b.Len; w.account.Used() < mostHeld && w.rows < w.Partitions*w.request.Settings.BatchRows*7/8 {
		return nil
	}
	return w.deal()
}

// deal writes the rows that are held, by a counting sort.
func (w *writer) deal() error {
	if w.hand == nil || w.rows == 0 {
		return nil
	}
	held := &vector.Batch{Len: w.rows}
	for i := range w.held {
		held.Columns = append(held.Columns, w.held[i].values())
	}
	partitions := held.Columns[len(w.held)-1].Flatten(w.held[len(w.held)-1].flat).Values[uint32]()
	w.ends, w.order, w.rows = w.account.Reuse(w.ends, w.Partitions+1), w.account.Reuse(w.order, w.rows), 0
	ends, order := w.ends, w.order
	clear(ends)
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
			w.dealt.Gather(held, rows)
			if err := w.writePage(w.dealt, partition); err != nil {
				return err
			}
		}
		first = end
	}
	if w.account.Used() >= mostHeld { // its buffers would make the next hand seem full
		w.account.Close()
		w.hand = nil
	}
	return nil
}
