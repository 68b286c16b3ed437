package function

import (
	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/record"
)

// variant casts to or from VARIANT. Only TRY_CAST forgives a value that does not fit, whatever the mode.
func (c caster) variant() conversion {
	switch {
	case c.to.Kind == types.VariantKind && variant.Holds(c.from, false):
		return conversion{run: buildVariants}
	case c.to.Kind == types.VariantKind || !variant.Holds(c.to, true) || c.to.Holds(types.NullKind):
		return conversion{}
	}
	return conversion{fails: true, nulls: true, run: func(r *runner) {
		caster := r.state[variantCaster]()
		caster.values, r.lenient = caster.values[:0], c.try
		for row := range r.Rows {
			caster.values = append(caster.values, variant.At(r.Args[0], row))
		}
		caster.cast(r, r.Out)
	}}
}

// variantCaster casts values to one type. Scalars are sorted by the type that
// they have, so that each kind goes through its ordinary cast as one vector.
type variantCaster struct {
	values []variant.Value
	parts  []variantCaster
	// groups is indexed by kind, and after those by the scale of a decimal.
	groups []*variantGroup
	pool   *vector.Vector
	places []uint32
}

type variantGroup struct {
	cast  *stage // nil if there is none
	input *vector.Vector
	rows  []int
}

// cast fills out, which has a row for each value.
func (c *variantCaster) cast(r *runner, out *vector.Vector) {
	switch out.Type.Kind {
	case types.VariantKind:
		for row, v := range c.values {
			v.Show(out, row)
		}
	case types.StructKind, types.ArrayKind, types.MapKind:
		c.castMembers(r, out)
	default:
		c.castScalars(r, out)
	}
}

func (c *variantCaster) reject(r *runner, row int, to types.Type) {
	if !r.lenient && r.err == nil {
		r.err = sqlerr.InvalidVariantCast.New("The variant %s cannot be cast to %s. Use `try_variant_get` or `try_cast` to get NULL instead.",
			record.Excerpt(text.AppendVariant(nil, c.values[row], r.zone)), to.SQL())
	}
}

func isNothing(v variant.Value) bool { return v.Missing() || v.Kind() == types.NullKind }

func (c *variantCaster) castMembers(r *runner, out *vector.Vector) {
	t, children, wanted := out.Type, out.Children(), types.StructKind
	if c.parts == nil {
		c.parts = make([]variantCaster, len(children))
	}
	if t.Kind == types.ArrayKind {
		wanted = t.Kind
	}
	for i := range c.parts {
		c.parts[i].values = c.parts[i].values[:0]
	}
	for row, v := range c.values {
		var members variant.Members
		if !isNothing(v) && v.Kind() == wanted {
			members = v.Members()
		} else if out.SetNull(row); !isNothing(v) {
			c.reject(r, row, t)
		}
		if t.Kind == types.StructKind {
			for i, field := range t.Fields {
				c.parts[i].values = append(c.parts[i].values, members.Find(field.Name))
			}
			continue
		}
		last := &c.parts[len(c.parts)-1]
		out.Values[vector.Span]()[row] = vector.Span{Offset: uint32(len(last.values)), Len: uint32(members.Len)}
		for i := range members.Len {
			if last.values = append(last.values, members.Value(i)); t.Kind == types.MapKind {
				appendPiece(children[0], text.Borrow(members.Key(i)))
			}
		}
	}
	for i := vector.Bit(t.Kind == types.MapKind); i < len(children); i++ {
		children[i].Reset(len(c.parts[i].values))
		c.parts[i].cast(r, children[i])
	}
}

func (c *variantCaster) castScalars(r *runner, out *vector.Vector) {
	if c.pool == nil {
		c.pool, c.groups = vector.New(r.account, out.Type), make([]*variantGroup, int(types.VariantKind)+decimal.MaxPrecision+1)
	}
	c.places = r.account.Reuse(c.places, len(c.values))
	vector.Fill(c.places, absent)
	for row, v := range c.values {
		if !isNothing(v) {
			c.file(r, row, out.Type)
		}
	}
	c.pool.Reset(0)
	for _, group := range c.groups {
		if group == nil || len(group.rows) == 0 {
			continue
		}
		results, err := group.cast.run(len(group.rows), group.input)
		for i, row := range group.rows {
			if c.places[row] = uint32(c.pool.Len() + i); err != nil || results.IsNull(i) {
				c.reject(r, row, out.Type)
			}
		}
		c.pool.Append(results, nil)
		group.rows = group.rows[:0]
		group.input.Reset(0)
	}
	r.gatherOrNull(out, c.pool, c.places)
}

// file adds a value to the group of its type.
func (c *variantCaster) file(r *runner, row int, to types.Type) {
	v := c.values[row]
	from, place := types.Type{Kind: v.Kind()}, int(v.Kind())
	var unscaled decimal.Int128
	switch {
	case from.Kind == types.DecimalKind:
		from.Precision = decimal.MaxPrecision
		unscaled, from.Scale = v.Decimal()
		place = int(types.VariantKind) + from.Scale
	case from.Nested() && to.Kind == types.StringKind:
		from = types.String
	}
	if c.groups[place] == nil {
		c.groups[place] = &variantGroup{}
		if bound, err := BindCast(from, to, true, r.settings); err == nil && !from.Nested() {
			c.groups[place] = &variantGroup{cast: newStage(r.account, bound), input: vector.New(r.account, from)}
		}
	}
	group := c.groups[place]
	if group.cast == nil {
		c.reject(r, row, to)
		return
	}
	input, at := group.input, len(group.rows)
	group.rows = append(group.rows, row)
	switch input.Resize(at + 1); v.Kind() {
	case types.BooleanKind:
		input.Values[bool]()[at] = v.Bool()
	case types.DateKind, types.FloatKind:
		input.Values[int32]()[at] = int32(v.Int())
	case types.DecimalKind:
		input.Values[decimal.Int128]()[at] = unscaled
	case types.StringKind, types.BinaryKind:
		input.SetBytes(at, text.VariantString(v))
	case types.StructKind, types.ArrayKind:
		input.SetBytes(at, bytesOf(r.built(text.AppendVariant(r.scratch(), v, r.zone))))
	default:
		input.Values[int64]()[at] = v.Int()
	}
}
