package function

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// VariantEntries is the function whose structs variant_explode makes rows of.
const VariantEntries = "variant_entries"

var takesVariant = exactly(0, "VARIANT", func(t types.Type) bool { return t.Kind == types.VariantKind })

// ofVariant describes a function whose first argument is a variant.
func ofVariant(result types.Type, others ...Parameter) signature {
	return returns(result, append([]Parameter{{types.Variant}}, others...)...).resolving(takesVariant)
}

func init() {
	define("variant_get", "Returns the part of a variant at a path such as $.a[0], or NULL if there is none. A third argument names a type to cast it to.",
		bindVariantGet(false), Example{`variant_get(parse_json('{"a": [1, "2"]}'), '$.a[1]', 'int')`, "2"})
	define("try_variant_get", "Is variant_get, with NULL for a value that cannot be cast.",
		bindVariantGet(true), Example{`try_variant_get(parse_json('[1, "x"]'), '$', 'array<int>')`, "[1, null]"})
	takesType("variant_get", 2)
	takesType("try_variant_get", 2)
	define("is_variant_null", "Returns whether a variant is JSON's null, which is not SQL's.",
		ofVariant(types.Boolean).onNulls().batch(func(r *runner) {
			r.produce(func(row int) bool {
				v := variant.At(r.Args[0], row)
				return !v.Missing() && v.Kind() == types.NullKind
			})
		}), Example{"is_variant_null(parse_json('null'))", "true"})
	define("to_variant_object", "Turns a struct, array or map into a variant, in which structs and maps are objects.",
		returns(types.Variant, AnyParam).orError().resolving(func(r *Request, _ *Scalar) error {
			if t := r.Args[0].Type; !t.Nested() || t.Kind == types.VariantKind || !variant.Holds(t, true) {
				return sqlerr.CastNotAllowed.New("`to_variant_object` cannot turn %s into a VARIANT.", t.SQL())
			}
			return nil
		}).batch(buildVariants), Example{"to_variant_object(named_struct('b', 1, 'a', array('x')))", `{"a":["x"],"b":1}`})
	define(VariantEntries, "Returns the position, key and value of each field or element of a variant.",
		ofVariant(types.Array(types.Struct(types.Field{Name: "pos", Type: types.Int},
			types.Field{Name: "key", Type: types.String, Nullable: true}, types.Field{Name: "value", Type: types.Variant}), false)).appending(appendMembers),
		Example{`variant_entries(parse_json('{"a": 7}'))`, "[{0, a, 7}]"})
}

func buildVariants(r *runner) {
	builder := r.state[variant.Builder]()
	r.eachRow(func(r *runner, row int) {
		builder.Reset()
		if builder.Row(r.Args[0], row); builder.Repeated {
			r.fail[bool](sqlerr.VariantKeyTwice, "An object of a variant cannot have a key twice, as %s does.", r.shown(0))
			return
		}
		builder.Store(r.Out, row)
	})
}

func appendMembers(r *runner, row int, out *vector.Vector) {
	v := variant.At(r.Args[0], row)
	if v.Kind() != types.StructKind && v.Kind() != types.ArrayKind {
		return
	}
	members, start, parts := v.Members(), out.Len(), out.Children()
	out.Resize(start + members.Len)
	for i := range members.Len {
		if parts[0].Values[int32]()[start+i] = int32(i); v.Kind() == types.StructKind {
			parts[1].Values[vector.View]()[start+i] = vector.ViewOf(members.Key(i))
		} else {
			parts[1].SetNull(start + i)
		}
		members.Value(i).Show(parts[2], start+i)
	}
}

// variantStep is the name of a field, unless index is not negative.
type variantStep struct {
	name  string
	index int
}

var variantStepSyntax = regexp.MustCompile(`^(?:\[(\d{1,9})\]|\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\])`)

func parseVariantPath(source string) (path []variantStep, _ error) {
	rest, ok := strings.CutPrefix(source, "$")
	for ok && rest != "" {
		parts := variantStepSyntax.FindStringSubmatch(rest)
		if ok = parts != nil; ok {
			index, err := strconv.Atoi(parts[1])
			if err != nil {
				index = -1
			}
			path, rest = append(path, variantStep{strings.Clone(parts[2] + parts[3] + parts[4]), index}), rest[len(parts[0]):]
		}
	}
	if !ok {
		return nil, sqlerr.InvalidVariantPath.New("'%s' is not a path into a variant, which is $ and then steps such as .name, ['name'] and [0].", source)
	}
	return path, nil
}

func follow(v variant.Value, path []variantStep) variant.Value {
	for _, step := range path {
		if v.Missing() || v.Kind() != [...]types.Kind{types.StructKind, types.ArrayKind}[vector.Bit(step.index >= 0)] {
			return variant.Value{}
		}
		switch members := v.Members(); {
		case step.index < 0:
			v = members.Find(step.name)
		case step.index < members.Len:
			v = members.Value(step.index)
		default:
			return variant.Value{}
		}
	}
	return v
}

type variantGetter struct {
	paths memo[[]variantStep]
	variantCaster
}

func bindVariantGet(try bool) binder {
	return func(r *Request) (*Scalar, error) {
		to := types.Variant
		if len(r.Args) == 3 {
			to = r.namedType(2)
		}
		if !variant.Holds(to, true) || to.Holds(types.NullKind) {
			return nil, sqlerr.CastNotAllowed.New("VARIANT cannot be cast to %s.", to.SQL())
		}
		s := ofVariant(to, StringParam, AnyParam).optional(nil).orNull()
		source, constant := r.constantString(1)
		_, err := parseVariantPath(source)
		s.fails = !constant || err != nil || !try && to.Kind != types.VariantKind
		return s.batch(func(r *runner) {
			g, sources := r.state[variantGetter](), r.Args[1].Values[vector.View]()
			g.values = slices.Grow(g.values[:0], r.Rows)[:r.Rows]
			clear(g.values)
			r.eachRow(func(r *runner, row int) {
				path, err := g.paths.get(sources[row].Text(), parseVariantPath)
				if g.values[row] = follow(variant.At(r.Args[0], row), path); err != nil {
					r.raise[bool](err)
				}
			})
			if r.lenient = try; r.err == nil {
				g.cast(r, r.Out)
			}
		})(r)
	}
}
