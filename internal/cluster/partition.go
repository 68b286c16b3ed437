package cluster

import (
	"math"
	"slices"
	"sort"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// The functions that say which partition a row goes to.

func call(recipe function.Recipe, args []expr.Expr) (expr.Expr, error) {
	bound, err := recipe.Bind()
	return &expr.Call{Function: bound, Args: args}, err
}

func partitioner(recipe function.Recipe, name string, args []types.Type, newKernel func(*memory.Account) function.Kernel) (*function.Scalar, error) {
	return &function.Scalar{Bound: function.Bound{Name: name, Args: args, Result: types.Int}, NewKernel: newKernel, Recipe: recipe}, nil
}

// hashing gives rows with equal keys the same of so many partitions.
type hashing struct {
	Keys  []types.Type
	Count int
	// The last Salts keys only choose among Spread neighbours.
	Salts, Spread int
}

func (h hashing) Bind() (*function.Scalar, error) {
	return partitioner(h, "hash_partition", h.Keys, func(account *memory.Account) function.Kernel {
		var hashes, entries []uint64
		// add gives each row one of so many partitions more.
		add := func(out []int32, columns []*vector.Vector, among int) {
			hashes = account.Reuse(hashes, len(out))
			clear(hashes)
			for _, key := range columns {
				if dictionary := key.Dictionary(); dictionary == nil || dictionary.Values.Len() > len(out) {
					foldColumn(hashes, key)
				} else {
					entries = account.Reuse(entries, dictionary.Values.Len())
					for i := range entries {
						entries[i] = hashAt(dictionary.Values, i)
					}
					fold(hashes, key.Codes(), func(code uint32) uint64 { return entries[code] })
				}
			}
			// Hashing again keeps a task's keys from sharing the bits that its own tables go by.
			for row, hash := range hashes {
				sum := out[row] + int32((keys.HashWord(hash)>>32)*uint64(among)>>32)
				out[row] = sum - int32(h.Count*vector.Bit(int(sum) >= h.Count))
			}
		}
		return func(call *function.Call) error {
			out, salt := call.Out.Values[int32](), len(call.Args)-h.Salts
			clear(out)
			if add(out, call.Args[:salt], h.Count); h.Salts > 0 {
				add(out, call.Args[salt:], h.Spread)
			}
			return nil
		}
	})
}

const oddMultiplier = 0x9e3779b97f4a7c15

func fold[T any](hashes []uint64, values []T, hash func(T) uint64) {
	for row, value := range values[:len(hashes)] {
		hashes[row] = (hashes[row] ^ hash(value)) * oddMultiplier
	}
}

// foldColumn adds hashAt of each row, with loops of their own for the usual keys.
func foldColumn(hashes []uint64, v *vector.Vector) {
	switch plain := v.Form() == vector.Flat && v.Nulls() == nil; {
	case plain && v.Layout == types.Int64Layout:
		fold(hashes, v.Values[int64](), func(x int64) uint64 { return uint64(x) })
	case plain && v.Layout == types.Int32Layout:
		fold(hashes, v.Values[int32](), func(x int32) uint64 { return uint64(x) })
	case plain && v.Layout == types.ViewLayout:
		fold(hashes, v.Values[vector.View](), keys.HashView)
	default:
		for row := range hashes {
			hashes[row] = (hashes[row] ^ hashAt(v, row)) * oddMultiplier
		}
	}
}

// hashAt is equal for values that group together.
func hashAt(v *vector.Vector, row int) (hash uint64) {
	if v.IsNull(row) {
		return 0
	}
	switch v, row = v.Locate(row); v.Layout {
	case types.ViewLayout:
		return keys.HashView(v.Values[vector.View]()[row])
	case types.Float32Layout:
		return hashFloat(float64(v.Values[float32]()[row]))
	case types.Float64Layout:
		return hashFloat(v.Values[float64]()[row])
	case types.Int128Layout:
		return v.Values[decimal.Int128]()[row].Lo
	case types.BoolLayout:
		return uint64(vector.Bit(v.Values[bool]()[row]))
	case types.CalendarLayout:
		return 0
	case types.StructLayout:
		for _, field := range v.Children() {
			hash = (hash ^ hashAt(field, row)) * oddMultiplier
		}
		return hash
	case types.SpanLayout: // a sum, since the order of a map's entries does not matter
		span := v.Values[vector.Span]()[row]
		for item := range int(span.Len) {
			hash += keys.HashWord(hashAt(v.Children()[0], int(span.Offset)+item))
		}
		return hash
	default:
		return uint64(v.Integer(row))
	}
}

func hashFloat(x float64) uint64 {
	if x == 0 || math.IsNaN(x) {
		return 0
	}
	return keys.HashWord(math.Float64bits(x))
}

// ranges gives a row the number of Limits that sort before it.
type ranges struct {
	Keys                   []types.Type
	Descending, NullsFirst []bool
	Limits                 [][]vector.Value
}

func newRanges(order []expr.SortKey, sample [][]vector.Value, count int) (expr.Expr, error) {
	var r ranges
	var args []expr.Expr
	for _, key := range order {
		args, r.Descending, r.NullsFirst = append(args, key.Expr), append(r.Descending, key.Descending), append(r.NullsFirst, key.NullsFirst)
	}
	r.Keys = expr.Types(args)
	slices.SortFunc(sample, func(a, b []vector.Value) (order int) {
		for i := 0; i < len(a) && order == 0; i++ {
			order = r.directed(i, vector.CompareValues(a[i], b[i]), a[i] == nil || b[i] == nil)
		}
		return order
	})
	for i := 1; i < count && len(sample) > 0; i++ {
		r.Limits = append(r.Limits, sample[i*len(sample)/count])
	}
	return call(r, args)
}

// directed turns the order of two values of a key, ascending with NULL first, into the key's own.
func (r ranges) directed(key, order int, anyNull bool) int {
	if anyNull && !r.NullsFirst[key] || !anyNull && r.Descending[key] {
		return -order
	}
	return order
}

func (r ranges) Bind() (*function.Scalar, error) {
	return partitioner(r, "range_partition", r.Keys, func(account *memory.Account) function.Kernel {
		limits := vector.NewBatch(account, r.Keys)
		limits.Reset(len(r.Limits))
		for row, limit := range r.Limits {
			for i, value := range limit {
				limits.Columns[i].Set(row, value)
			}
		}
		// An integer first key settles most rows by itself. Flipping its bits makes a descending one ascend.
		var leading, scratch []int64
		flip := -int64(vector.Bit(r.Descending[0]))
		if column := limits.Columns[0]; keys.IsInteger(column.Type) && column.Layout != types.BoolLayout && column.Nulls() == nil {
			for row := range limits.Len {
				leading = append(leading, column.Integer(row)^flip)
			}
		}
		return func(call *function.Call) error {
			out := call.Out.Values[int32]()
			first := call.Args[0]
			integers := leading != nil && first.Form() == vector.Flat && first.Nulls() == nil
			var values []int64
			if integers {
				values = keys.Widen(account, &scratch, first)
			}
			for row := range out {
				if integers {
					if place, tied := slices.BinarySearch(leading, values[row]^flip); !tied {
						out[row] = int32(place)
						continue
					}
				}
				out[row] = int32(sort.Search(limits.Len, func(limit int) bool {
					for i, key := range call.Args {
						if order := vector.Compare(key, row, limits.Columns[i], limit); order != 0 {
							return r.directed(i, order, key.IsNull(row) || limits.Columns[i].IsNull(limit)) < 0
						}
					}
					return true
				}))
			}
			return nil
		}
	})
}
