package logical

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Fingerprint is equal for plans that compute the same columns in the same way,
// whatever the ids of those columns.
type Fingerprint = xxh3.Uint128

// Fingerprints remembers those of the nodes of one decorrelated plan.
type Fingerprints map[Plan]Fingerprint

// Of returns the fingerprint of p. It reads the nodes by reflection, so that a
// field added to one cannot be forgotten here.
func (f Fingerprints) Of(p Plan) Fingerprint {
	if known, ok := f[p]; ok {
		return known
	}
	w := &printer{places: map[expr.ColumnID]int{}, inputs: p.Inputs()}
	for _, input := range w.inputs {
		below := f.Of(input)
		w.number(below.Hi)
		w.number(below.Lo)
		for _, column := range input.Output() {
			w.columns++
			w.places[column.ID] = w.columns
		}
	}
	w.value(reflect.ValueOf(p))
	f[p] = xxh3.Hash128(w.bytes)
	return f[p]
}

// printer writes out one node, with each column as its place among those of the inputs or of its own.
type printer struct {
	bytes   []byte
	inputs  []Plan
	places  map[expr.ColumnID]int
	columns int
	open    []uintptr // the pointers being followed
}

func (w *printer) number(n uint64) { w.bytes = binary.AppendUvarint(w.bytes, n) }

func (w *printer) text(s string) {
	w.number(uint64(len(s)))
	w.bytes = append(w.bytes, s...)
}

// special writes the values that do not stand for themselves, and reports whether v is one.
func (w *printer) special(v reflect.Value) bool {
	switch x := v.Interface().(type) {
	case *expr.Column:
		if w.places[x.ID] == 0 {
			w.columns++
			w.places[x.ID] = w.columns
			w.value(reflect.ValueOf(x.Field))
		}
		w.number(uint64(w.places[x.ID]))
	case source.Table:
		if table, ok := x.(source.Identified); ok && table.Identity() != "" {
			w.text(table.Identity())
		} else {
			w.number(uint64(v.Pointer()))
		}
	case *time.Location:
		w.text(x.String())
	case Plan:
		return len(w.open) > 0 && (len(w.inputs) > 2 || slices.Contains(w.inputs, x))
	default:
		return false
	}
	return true
}

func (w *printer) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[function.Recipe]() || v.Type() == reflect.TypeFor[*function.Request](): // which repeat the call
	case kind == reflect.Bool:
		w.bytes = strconv.AppendBool(w.bytes, v.Bool())
	case v.CanInt():
		w.number(uint64(v.Int()))
	case v.CanUint():
		w.number(v.Uint())
	case v.CanFloat():
		w.number(math.Float64bits(v.Float()))
	case kind == reflect.String:
		w.text(v.String())
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		w.text(string(v.Bytes()))
	case kind == reflect.Slice || kind == reflect.Array:
		w.number(uint64(v.Len()))
		for i := range v.Len() {
			w.value(v.Index(i))
		}
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[sqlerr.Position]():
		for i := range v.NumField() {
			w.value(v.Field(i))
		}
	case kind == reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		w.number(uint64(len(keys)))
		for _, key := range keys {
			w.value(key)
			w.value(v.MapIndex(key))
		}
	case kind != reflect.Interface && kind != reflect.Pointer: // functions follow from what they were bound to
	case v.IsNil():
		w.text("")
	case kind == reflect.Interface:
		w.text(v.Elem().Type().String())
		w.value(v.Elem())
	case !slices.Contains(w.open, v.Pointer()) && (!v.CanInterface() || !w.special(v)):
		w.text(v.Type().String())
		w.open = append(w.open, v.Pointer())
		w.value(v.Elem())
		w.open = w.open[:len(w.open)-1]
	}
}
