package function

import (
	"slices"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	Register(&Definition{
		Name: "collect_list", Aliases: []string{"array_agg"}, Doc: "Returns an array of the values that are not NULL.",
		Examples: []Example{{"collect_list(3)", "[3]"}, {"collect_list(NULL)", "[]"}}, BindAggregate: bindCollect,
	}, &Definition{
		Name: "collect_set", Doc: "Returns an array of the distinct values that are not NULL.",
		Examples: []Example{{"collect_set('a')", "[a]"}}, BindAggregate: bindCollect,
	})
}

// chain is a state that collects values in ever larger links, newest first.
// Each link starts with the chain as it was before.
type chain struct {
	link       memory.Address
	used, room uint32
}

const (
	linkHeader  = memory.Address(unsafe.Sizeof(chain{}))
	firstLink   = 4
	largestLink = 8192
)

func (c *chain) grow(arena *memory.Arena, width int) {
	room := min(max(2*c.room, firstLink), largestLink)
	link := arena.Words(int(linkHeader) + int(room)*width)
	*link.As[chain]() = *c
	*c = chain{link, 0, room}
}

func (c *chain) merge(later *chain) {
	if later.link == 0 {
		return
	}
	oldest := later.link.As[chain]()
	for oldest.link != 0 {
		oldest = oldest.link.As[chain]()
	}
	*oldest, *c = *c, *later
}

func (c *chain) len() (n int) {
	for ; c.link != 0; c = c.link.As[chain]() {
		n += int(c.used)
	}
	return n
}

// copyTo fills dst, which has room for exactly the chain's values, oldest first.
func (c *chain) copyTo(dst []byte, width int) {
	for ; c.link != 0; c = c.link.As[chain]() {
		size := int(c.used) * width
		copy(dst[len(dst)-size:], (c.link + linkHeader).Slice[byte](size))
		dst = dst[:len(dst)-size]
	}
}

func extendChains[T any](states states[chain], values []T, arena *memory.Arena) {
	width := unsafe.Sizeof(*new(T))
	for i, x := range values {
		c := states.at(i)
		if c.used == c.room {
			c.grow(arena, int(width))
		}
		*(c.link + linkHeader + memory.Address(uintptr(c.used)*width)).As[T]() = x
		c.used++
	}
}

// collectList returns a fold that collects its first argument into an array.
func collectList(h *holder) fold[chain] {
	return fold[chain]{
		update: func(states states[chain], args []*vector.Vector) { h.extend(states, args[0]) },
		merge:  (*chain).merge,
		finish: h.list,
		save:   func(states states[chain], saved []*vector.Vector) error { return h.list(states, saved[0]) },
		load:   func(states states[chain], saved []*vector.Vector) { h.unlist(states, saved[0]) },
	}
}

func (h *holder) extend(states states[chain], values *vector.Vector) {
	switch v := h.plain(values); v.Layout.Width() {
	case 1:
		extendChains(states, v.Values[uint8](), &h.arena)
	case 2:
		extendChains(states, v.Values[uint16](), &h.arena)
	case 4:
		extendChains(states, v.Values[uint32](), &h.arena)
	case 8:
		extendChains(states, v.Values[uint64](), &h.arena)
	default:
		extendChains(states, h.keep(v.Values[cell]()), &h.arena)
	}
}

func (h *holder) list(states states[chain], out *vector.Vector) error {
	spans, total := out.Values[vector.Span](), 0
	for i := range spans {
		n := states.at(i).len()
		spans[i] = vector.Span{Offset: uint32(total), Len: uint32(n)}
		if total += n; total >= 1<<31 {
			return sqlerr.Unsupported.New("The arrays of one batch cannot hold 2^31 elements or more.")
		}
	}
	h.fillPlain(out.Children()[0], total, func(elements *vector.Vector) {
		bytes, width := elements.Bytes(), elements.Layout.Width()
		for i, span := range spans {
			states.at(i).copyTo(bytes[int(span.Offset)*width:int(span.Offset+span.Len)*width], width)
		}
	})
	return nil
}

// unlist makes each array the one link of an empty chain.
func (h *holder) unlist(states states[chain], lists *vector.Vector) {
	elements := h.plain(lists.Children()[0])
	bytes, width := elements.Bytes(), elements.Layout.Width()
	for i, span := range lists.Values[vector.Span]() {
		if span.Len == 0 {
			continue
		}
		size := int(span.Len) * width
		link := h.arena.Words(int(linkHeader) + size)
		*link.As[chain](), *states.at(i) = chain{}, chain{link, span.Len, span.Len}
		copy((link + linkHeader).Slice[byte](size), bytes[int(span.Offset)*width:])
		for e := 0; h.holdsViews() && e < int(span.Len); e++ {
			view := (link + linkHeader + memory.Address(e*width)).As[cell]()
			*view = view.Keep(&h.arena)
		}
	}
}

// keep returns the cells with long values copied.
func (h *holder) keep(cells []cell) []cell {
	if !h.holdsViews() {
		return cells
	}
	h.scratch = h.account.Reuse(h.scratch, len(cells))
	for i, value := range cells {
		if h.scratch[i] = value; !value.Inline() {
			h.scratch[i] = value.Keep(&h.arena)
		}
	}
	return h.scratch
}

func bindCollect(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(1, 1); err != nil {
		return nil, err
	}
	t := r.Args[0].Type
	bound := Aggregate{Bound: Bound{Name: "collect_list", Args: []types.Type{t}, Result: types.Array(t, false)}, Growing: true}
	bound.Saved = []types.Type{bound.Result}
	if r.Name != "collect_set" {
		return newAggregate(bound, func(account *memory.Account) fold[chain] { return collectList(newHolder(account, t)) }), nil
	}
	if t.HasMap() {
		return nil, sqlerr.UnsupportedInputType.New("`collect_set` cannot compare values that hold a map, such as %q.", t.SQL())
	}
	bound.OverDistinct = newAggregate(bound, func(account *memory.Account) fold[chain] {
		return inSetOrder(collectList(newHolder(account, t)), account, t)
	})
	bound.Name, bound.IgnoresDuplicates = r.Name, true
	return newAggregate(bound, func(account *memory.Account) fold[chain] { return inSetOrder(collectSet(account, t), account, t) }), nil
}

// mostOrdered is the size up to which a set is put in Spark's order. Nobody reads a larger one.
const mostOrdered = 64

// inSetOrder makes a fold of sets finish the small ones in Spark's order.
func inSetOrder(f fold[chain], account *memory.Account, t types.Type) fold[chain] {
	if t.Nested() || t.Kind == types.NullKind {
		return f
	}
	finish, h := f.finish, newHolder(account, t)
	f.finish = func(states states[chain], out *vector.Vector) error {
		if err := finish(states, out); err != nil {
			return err
		}
		elements, width := out.Children()[0], t.Layout().Width()
		cells, _ := h.cells(elements)
		var places [mostOrdered]uint64
		var before [mostOrdered * 16]byte
		for _, span := range out.Values[vector.Span]() {
			if span.Len < 2 || span.Len > mostOrdered {
				continue
			}
			for e, value := range cells[span.Offset:][:span.Len] {
				places[e] = setPlace(value, t, int(span.Len))*mostOrdered + uint64(e)
			}
			slices.Sort(places[:span.Len])
			set := elements.Bytes()[int(span.Offset)*width:][:int(span.Len)*width]
			copy(before[:], set)
			for e, place := range places[:span.Len] {
				copy(set[e*width:], before[int(place%mostOrdered)*width:][:width])
			}
		}
		return nil
	}
	return f
}

// collectSet removes duplicates at the end. Hash aggregation goes instead through OverDistinct.
func collectSet(account *memory.Account, t types.Type) fold[chain] {
	f := collectList(newHolder(account, t))
	finishList, lists := f.finish, vector.New(account, types.Array(t, false))
	var order []uint32
	f.finish = func(states states[chain], out *vector.Vector) error {
		lists.Reset(out.Len())
		if err := finishList(states, lists); err != nil {
			return err
		}
		all, distinct := lists.Children()[0], out.Children()[0]
		compare := func(a, b uint32) int { return vector.Compare(all, int(a), all, int(b)) }
		for i, span := range lists.Values[vector.Span]() {
			order = account.Reuse(order, int(span.Len))
			for e := range order {
				order[e] = span.Offset + uint32(e)
			}
			slices.SortFunc(order, compare)
			unique := slices.CompactFunc(order, func(a, b uint32) bool { return compare(a, b) == 0 })
			out.Values[vector.Span]()[i] = vector.Span{Offset: uint32(distinct.Len()), Len: uint32(len(unique))}
			if len(unique) > 0 {
				distinct.Append(all, unique)
			}
		}
		return nil
	}
	return f
}
