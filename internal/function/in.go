package function

import (
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

func init() {
	define(In, "Returns whether a value equals any in a list, or NULL if it equals none and a NULL is involved.",
		bindIn, Example{"2 IN (1, 2)", "true"}, Example{"3 IN (1, NULL)", "NULL"})
}

func bindIn(r *Request) (*Scalar, error) {
	if err := r.CheckCount(1, Unlimited); err != nil {
		return nil, err
	}
	args, err := r.commonArgumentType(CommonType)
	if err != nil {
		return nil, err
	}
	// Up to this many comparisons of a whole vector cost less than a look-up for each row.
	shortList := 2
	if layout := args[0].Layout(); layout == types.Int32Layout || layout == types.Int64Layout || layout == types.Float64Layout {
		shortList = 12
	} else if layout == types.ViewLayout {
		shortList = 5
	}
	literals := !slices.ContainsFunc(r.Args[1:], func(a Argument) bool { return !a.Constant })
	s := signature{result: types.Boolean, seesNulls: true, takesConstant: true,
		nullable: slices.ContainsFunc(r.Args, func(a Argument) bool { return a.Nullable })}
	return s.bindOn(r, func(r *runner) {
		value, list := r.Args[0], r.Args[1:]
		if len(list) <= shortList || value.Type.Nested() || value.Form() == vector.Constant || !r.state[constantSet]().hold(r.account, list, literals) {
			compareWithEach(r, value, list)
		} else {
			r.state[constantSet]().probe(r, value)
		}
	}, args...), nil
}

func compareWithEach(r *runner, value *vector.Vector, list []*vector.Vector) {
	found, equal, skip := r.Out.Values[bool](), r.flags(), r.spare[bool](0, r.Rows)
	clear(found)
	for _, item := range list {
		var nulls []bool
		if value.Nulls() != nil || item.Nulls() != nil {
			nulls = skip
			findNulls(nulls, value)
			findNulls(equal, item)
			simd.Or(nulls, nulls, equal)
			simd.Or(r.Out.MutableNulls(), r.Out.MutableNulls(), nulls)
		}
		switch {
		case isNullConstant(value) || isNullConstant(item):
			continue
		case value.Form() == vector.Constant && item.Form() == vector.Constant:
			vector.Fill(equal, vector.Compare(value, 0, item, 0) == 0)
		default:
			compareVectors(equal, value, Equal, item, nulls)
		}
		if nulls != nil {
			simd.AndNot(equal, equal, nulls)
		}
		simd.Or(found, found, equal)
	}
	if nulls := r.Out.Nulls(); nulls != nil {
		simd.AndNot(nulls, nulls, found)
	}
}

// constantSet is a hash set of a list of constants. Strings are keyed by their
// views and numbers by their bits.
type constantSet struct {
	items   *vector.Vector
	keys    []vector.View
	slots   []uint32 // a place in keys, plus one
	shift   uint
	text    bool
	hasNull bool
}

// hold makes the set that of the list, and reports whether all of that is constant.
// Unless it is made of literals, a list can be constant and yet differ between batches.
func (s *constantSet) hold(account *memory.Account, list []*vector.Vector, literals bool) bool {
	current := s.items != nil
	if current && literals {
		return true
	}
	for i, item := range list {
		if item.Form() != vector.Constant {
			return false
		}
		current = current && vector.Compare(item, 0, s.items, i) == 0
	}
	if current {
		return true
	}
	if s.items == nil {
		s.items, s.text = vector.New(account, list[0].Type), list[0].Layout == types.ViewLayout
	}
	s.items.Reset(0)
	for _, item := range list {
		s.items.Append(item, []uint32{0})
	}
	s.keys = keysOf(s.items, account.Reuse(s.keys, len(list)))
	s.shift = uint(64 - bits.Len(uint(len(list))) - 3) // mostly empty, so that a miss is predictable
	s.slots, s.hasNull = account.Reuse(s.slots, 1<<(64-s.shift)), false
	clear(s.slots)
	for i := range s.keys {
		if s.items.IsNull(i) {
			s.hasNull = true
		} else {
			*s.slotOf(&s.keys[i]) = uint32(i + 1)
		}
	}
	return true
}

// slotOf returns the slot that holds a key, or the empty one where it belongs.
func (s *constantSet) slotOf(key *vector.View) *uint32 {
	const oddHead, oddTail = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
	long := s.text && !key.Inline()
	hash := (key.Head ^ bits.RotateLeft64(key.Tail*oddTail, 32)) * oddHead
	if long {
		hash = xxh3.Hash(key.Bytes())
	}
	for at := int(hash >> s.shift); ; at = (at + 1) & (len(s.slots) - 1) {
		slot := &s.slots[at]
		if *slot == 0 || s.keys[*slot-1] == *key || long && s.keys[*slot-1].Equal(*key) {
			return slot
		}
	}
}

func (s *constantSet) probe(r *runner, value *vector.Vector) {
	found, nulls := r.Out.Values[bool](), value.Nulls()
	var keys []vector.View
	if value.Layout.Width() == 16 {
		keys = value.Values[vector.View]()
	} else {
		keys = keysOf(value, r.spare[vector.View](0, r.Rows))
	}
	for i := range keys {
		found[i] = (nulls == nil || !nulls[i]) && *s.slotOf(&keys[i]) != 0
	}
	if s.hasNull {
		simd.Not(r.Out.MutableNulls(), found)
	} else if nulls != nil {
		copy(r.Out.MutableNulls(), nulls)
	}
}

func keysOf(v *vector.Vector, keys []vector.View) []vector.View {
	switch v.Layout {
	case types.BoolLayout, types.Int8Layout:
		integerKeys(keys, v.Values[int8]())
	case types.Int16Layout:
		integerKeys(keys, v.Values[int16]())
	case types.Int32Layout:
		integerKeys(keys, v.Values[int32]())
	case types.Int64Layout:
		integerKeys(keys, v.Values[int64]())
	case types.Float32Layout:
		floatKeys(keys, v.Values[float32]())
	case types.Float64Layout:
		floatKeys(keys, v.Values[float64]())
	default:
		copy(keys, v.Values[vector.View]())
	}
	return keys
}

func integerKeys[T simd.Integer](keys []vector.View, values []T) {
	for i, x := range values {
		keys[i] = vector.View{Head: uint64(x)}
	}
}

func floatKeys[T simd.Float](keys []vector.View, values []T) {
	for i, x := range values {
		value := float64(x) + 0 // one zero
		if math.IsNaN(value) {
			value = math.NaN()
		}
		keys[i] = vector.View{Head: math.Float64bits(value)}
	}
}
