package deltalog

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// shape moves one of the actions' Go types to and from a column, so that the
// structs' tags define commits and checkpoints alike.
type shape struct {
	types.Type
	// load sets a zero value from a row of a flat vector that is not NULL.
	load func(to reflect.Value, from *vector.Vector, row int)
	save func(from reflect.Value) vector.Value
}

var stringMap = types.Map(types.String, types.String, true)

func stringAt(v *vector.Vector, row int) string {
	if nulls := v.Nulls(); nulls != nil && nulls[row] {
		return ""
	}
	return string(v.Values[vector.View]()[row].Bytes())
}

// shapeOf leaves out the fields that checkpoints never have, and unless reading those that are only read.
func shapeOf(t reflect.Type, reading bool) shape {
	switch t {
	case reflect.TypeFor[string]():
		return scalar(types.String, stringAt)
	case reflect.TypeFor[bool]():
		return scalar(types.Boolean, fixedAt[bool])
	case reflect.TypeFor[int32]():
		return scalar(types.Int, fixedAt[int32])
	case reflect.TypeFor[int64]():
		return scalar(types.Long, fixedAt[int64])
	case reflect.TypeFor[[]string]():
		return composite(types.Array(types.String, true), loadStrings, func(texts []string) vector.Value {
			values := make([]vector.Value, len(texts))
			for i, text := range texts {
				values[i] = text
			}
			return values
		})
	case reflect.TypeFor[Pairs]():
		return composite(stringMap, loadPairs, Pairs.Value)
	case reflect.TypeFor[map[string]string]():
		return composite(stringMap, loadMap, func(m map[string]string) vector.Value { return PairsOf(m).Value() })
	}
	if t.Kind() == reflect.Pointer {
		return pointer(t.Elem(), shapeOf(t.Elem(), reading))
	}
	return structure(t, reading)
}

func fixedAt[T any](v *vector.Vector, row int) T { return v.Values[T]()[row] }

func scalar[T any](t types.Type, at func(*vector.Vector, int) T) shape {
	return composite(t, at, func(value T) vector.Value { return value })
}

func composite[T any](t types.Type, at func(*vector.Vector, int) T, value func(T) vector.Value) shape {
	return shape{
		Type: t,
		load: func(to reflect.Value, from *vector.Vector, row int) { *(*T)(to.Addr().UnsafePointer()) = at(from, row) },
		save: func(from reflect.Value) vector.Value { return value(*(*T)(from.Addr().UnsafePointer())) },
	}
}

func loadStrings(v *vector.Vector, row int) []string {
	span := v.Values[vector.Span]()[row]
	texts := make([]string, span.Len)
	for i := range texts {
		texts[i] = stringAt(v.Children()[0], int(span.Offset)+i)
	}
	return texts
}

func loadPairs(v *vector.Vector, row int) Pairs {
	span, keys, values := v.Values[vector.Span]()[row], v.Children()[0], v.Children()[1]
	pairs := make(Pairs, span.Len)
	for i := range pairs {
		at := int(span.Offset) + i
		pairs[i] = Pair{stringAt(keys, at), stringAt(values, at), values.IsNull(at)}
	}
	return pairs
}

func loadMap(v *vector.Vector, row int) map[string]string {
	result := map[string]string{}
	for _, pair := range loadPairs(v, row) {
		result[pair.Key] = pair.Value
	}
	return result
}

// PairsOf returns a map's entries in the order of their keys.
func PairsOf(m map[string]string) Pairs {
	pairs := Pairs{}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		pairs = pairs.With(key, m[key])
	}
	return pairs
}

// Value returns the pairs as a MAP<STRING, STRING>.
func (p Pairs) Value() vector.Value {
	entries := make([]vector.Entry, len(p))
	for i, pair := range p {
		if entries[i].Key = pair.Key; !pair.Null {
			entries[i].Value = pair.Value
		}
	}
	return entries
}

// Row returns the pairs as a struct of strings, which is NULL if there are none.
func (p Pairs) Row(t types.Type) vector.Value {
	if p == nil {
		return nil
	}
	values := make([]vector.Value, len(t.Fields))
	for i, field := range t.Fields {
		if value := p.Get(field.Name); value != "" {
			values[i] = value
		}
	}
	return values
}

func pointer(t reflect.Type, inner shape) shape {
	return shape{
		Type: inner.Type,
		load: func(to reflect.Value, from *vector.Vector, row int) {
			to.Set(reflect.New(t))
			inner.load(to.Elem(), from, row)
		},
		save: func(from reflect.Value) vector.Value { return inner.save(from.Elem()) },
	}
}

func structure(t reflect.Type, reading bool) shape {
	type member struct {
		shape
		index    int
		optional bool
	}
	var members []member
	var fields []types.Field
	for i := range t.NumField() {
		tag := t.Field(i).Tag
		if use := tag.Get("checkpoint"); use == "never" || use == "read" && !reading {
			continue
		}
		name, _, optional := strings.Cut(tag.Get("json"), ",")
		m := member{shapeOf(t.Field(i).Type, reading), i, optional && t.Field(i).Type.Kind() != reflect.Int64}
		members, fields = append(members, m), append(fields, types.Field{Name: name, Type: m.Type, Nullable: true})
	}
	return shape{
		Type: types.Struct(fields...),
		load: func(to reflect.Value, from *vector.Vector, row int) {
			for i, child := range from.Children() {
				if nulls := child.Nulls(); i < len(members) && (nulls == nil || !nulls[row]) {
					members[i].load(to.Field(members[i].index), child, row)
				}
			}
		},
		save: func(from reflect.Value) vector.Value {
			values := make([]vector.Value, len(members))
			for i, m := range members {
				if field := from.Field(m.index); !m.optional || !field.IsZero() {
					values[i] = m.save(field)
				}
			}
			return values
		},
	}
}
