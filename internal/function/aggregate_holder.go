package function

import (
	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// cell is a value of any type in 16 bytes: a view of a string or of a packed
// nested value, a float's ordered bits, or a widened integer.
type cell = vector.View

// slot is a state that keeps one value.
type slot struct {
	value cell
	// room is the size of the buffer at buffer, which the next long value reuses.
	buffer memory.Address
	room   uint32
	status slotStatus
}

type slotStatus uint8

const (
	unset slotStatus = iota
	holdsValue
	holdsNull
)

// holder moves values of one type between vectors and cells.
type holder struct {
	account *memory.Account
	layout  types.Layout
	arena   memory.Arena
	encoder packed.Encoder
	packed  *vector.Vector
	scratch []cell
}

func newHolder(account *memory.Account, t types.Type) *holder {
	return &holder{account: account, layout: t.Layout(), arena: account.NewArena(), packed: vector.New(account, types.Binary)}
}

// ordering makes the holder's nested values compare as Spark's do, in which -0.0 is 0.0.
func (h *holder) ordering() *holder {
	h.encoder.OneZero = true
	return h
}

func (h *holder) holdsViews() bool { return h.layout >= types.ViewLayout }

// plain returns a flat vector as it is or, if it is nested, packed.
func (h *holder) plain(v *vector.Vector) *vector.Vector {
	if h.layout <= types.ViewLayout {
		return v
	}
	h.encoder.Encode(h.packed, v)
	return h.packed
}

// fillPlain is the inverse of plain: fill writes to out or, if it is nested, to its packed form.
func (h *holder) fillPlain(out *vector.Vector, rows int, fill func(*vector.Vector)) {
	if h.layout <= types.ViewLayout {
		out.Reset(rows)
		fill(out)
		return
	}
	h.packed.Reset(rows)
	fill(h.packed)
	packed.Decode(out, h.packed)
}

func (h *holder) cells(v *vector.Vector) (cells []cell, nulls []bool) {
	if v = h.plain(v); v.Layout.Width() == 16 {
		return v.Values[cell](), v.Nulls()
	}
	h.scratch = h.account.Reuse(h.scratch, v.Len())
	switch h.layout {
	case types.Float32Layout:
		floatCells(h.scratch, v.Values[float32]())
	case types.Float64Layout:
		floatCells(h.scratch, v.Values[float64]())
	case types.Int16Layout:
		integerCells(h.scratch, v.Values[int16]())
	case types.Int32Layout:
		integerCells(h.scratch, v.Values[int32]())
	case types.Int64Layout:
		integerCells(h.scratch, v.Values[int64]())
	default:
		integerCells(h.scratch, v.Values[int8]())
	}
	return h.scratch, v.Nulls()
}

func floatCells[T float32 | float64](cells []cell, values []T) {
	for i, x := range values {
		cells[i] = cell{Head: packed.OrderedBits(float64(x))}
	}
}

func integerCells[T int8 | int16 | int32 | int64](cells []cell, values []T) {
	for i, x := range values {
		cells[i] = cell{Head: uint64(x), Tail: uint64(int64(x) >> 63)}
	}
}

func (h *holder) compare(a, b cell) int {
	if h.holdsViews() {
		return a.Compare(b)
	}
	return decimal.Int128{Lo: a.Head, Hi: int64(a.Tail)}.Compare(decimal.Int128{Lo: b.Head, Hi: int64(b.Tail)})
}

// store keeps a copy of a long value, over the slot's last one if that has room.
func (h *holder) store(s *slot, value cell) {
	if h.holdsViews() && !value.Inline() {
		if size := uint32(value.Len()); size > s.room {
			s.room = max(size, 2*s.room)
			s.buffer = memory.AddressOf(&h.arena.Bytes(int(s.room))[0])
		}
		copy(s.buffer.Slice[byte](value.Len()), value.Bytes())
		value.Tail = uint64(s.buffer)
	}
	s.value, s.status = value, holdsValue
}

// assign makes one slot hold what another does.
func (h *holder) assign(s, from *slot) {
	if s.status = from.status; s.status == holdsValue {
		h.store(s, from.value)
	}
}

// put stores row i of cells, which may be NULL.
func (h *holder) put(s *slot, cells []cell, nulls []bool, i int) {
	if nulls != nil && nulls[i] {
		s.status = holdsNull
	} else {
		h.store(s, cells[i])
	}
}

// finish resets out to the slot's value in each state.
func (in slotIn[S]) finish(states states[S], out *vector.Vector) error {
	in.holder.fillCells(out, len(states.rows), func(i int) (cell, bool) {
		s := in.of(states.at(i))
		return s.value, s.status == holdsValue
	})
	return nil
}

// fillCells resets out to a copy of each row's cell, or to NULL where it has none.
func (h *holder) fillCells(out *vector.Vector, rows int, cellOf func(row int) (cell, bool)) {
	h.fillPlain(out, rows, func(out *vector.Vector) {
		width := out.Layout.Width()
		for i := range rows {
			switch value, present := cellOf(i); {
			case !present:
				out.SetNull(i)
			case out.Layout == types.ViewLayout:
				out.Values[cell]()[i] = value.Keep(out.Arena())
			case out.Layout == types.Float32Layout:
				out.Values[float32]()[i] = float32(packed.FromOrderedBits(value.Head))
			case out.Layout == types.Float64Layout:
				out.Values[float64]()[i] = packed.FromOrderedBits(value.Head)
			default:
				copy(out.Bytes()[i*width:], asBytes([]cell{value})[:width])
			}
		}
	})
}
