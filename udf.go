package carbide

import (
	"bytes"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Scalar is a type that a registered function can take and return.
type Scalar interface {
	bool | int32 | int64 | float64 | string | []byte | time.Time
}

// Register makes a Go function callable by name, in place of any other. Its
// argument is cast to its type, and NULL gives NULL without a call.
//
// It is called concurrently and must be deterministic, since it runs once for
// all the rows that share a dictionary's entry. An error or a panic fails the query.
func (s *Session) Register[A, R Scalar](name string, f func(A) (R, error)) {
	a := accessorOf[A]()
	s.register(name, []types.Type{a.sql}, func(args []*vector.Vector, row int) (R, error) { return f(a.get(args[0], row)) })
}

// Register2 is Register for two arguments.
func (s *Session) Register2[A, B, R Scalar](name string, f func(A, B) (R, error)) {
	a, b := accessorOf[A](), accessorOf[B]()
	s.register(name, []types.Type{a.sql, b.sql}, func(args []*vector.Vector, row int) (R, error) { return f(a.get(args[0], row), b.get(args[1], row)) })
}

// Register3 is Register for three arguments.
func (s *Session) Register3[A, B, C, R Scalar](name string, f func(A, B, C) (R, error)) {
	a, b, c := accessorOf[A](), accessorOf[B](), accessorOf[C]()
	s.register(name, []types.Type{a.sql, b.sql, c.sql}, func(args []*vector.Vector, row int) (R, error) {
		return f(a.get(args[0], row), b.get(args[1], row), c.get(args[2], row))
	})
}

var registered atomic.Int64

func (s *Session) register[R Scalar](name string, args []types.Type, call func(args []*vector.Vector, row int) (R, error)) {
	result := accessorOf[R]()
	kernel := func(c *function.Call) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				if own, ok := cause.(*sqlerr.Error); ok { // as when memory runs out
					panic(own)
				}
				err = fmt.Errorf("panic: %v", cause)
			}
			if err != nil {
				err = sqlerr.FailedUDF.New("The function %s failed: %w", name, err)
			}
		}()
		nulls := c.Out.Nulls()
		for row := range c.Rows {
			if nulls == nil || !nulls[row] {
				value, err := call(c.Args, row)
				if err != nil {
					return err
				}
				result.set(c.Out, row, value)
			}
		}
		return nil
	}
	// The optimizer knows functions by name, so this one's is like no other's.
	identity := fmt.Sprintf("%s@%d", name, registered.Add(1))
	s.inner.RegisterNative(name, &function.Scalar{
		Bound: function.Bound{Name: identity, Args: args, Result: result.sql}, Strict: true, MayFail: true, Foreign: true,
		NewKernel: func(*memory.Account) function.Kernel { return kernel },
	})
}

// accessor reads and writes the values of a flat vector.
type accessor[T any] struct {
	sql types.Type
	get func(v *vector.Vector, row int) T
	set func(v *vector.Vector, row int, value T)
}

func plain[T any](sql types.Type) any {
	return accessor[T]{sql, func(v *vector.Vector, row int) T { return v.Values[T]()[row] }, func(v *vector.Vector, row int, value T) { v.Values[T]()[row] = value }}
}

func accessorOf[T Scalar]() accessor[T] {
	stored := func(v *vector.Vector, row int) []byte { return v.Values[vector.View]()[row].Bytes() }
	var found any
	switch any(*new(T)).(type) {
	case bool:
		found = plain[bool](types.Boolean)
	case int32:
		found = plain[int32](types.Int)
	case int64:
		found = plain[int64](types.Long)
	case float64:
		found = plain[float64](types.Double)
	case string:
		found = accessor[string]{
			types.String, func(v *vector.Vector, row int) string { return string(stored(v, row)) },
			func(v *vector.Vector, row int, value string) { v.SetBytes(row, []byte(value)) },
		}
	case []byte:
		found = accessor[[]byte]{types.Binary, func(v *vector.Vector, row int) []byte { return bytes.Clone(stored(v, row)) }, (*vector.Vector).SetBytes}
	case time.Time:
		found = accessor[time.Time]{
			types.Timestamp, func(v *vector.Vector, row int) time.Time { return time.UnixMicro(v.Integer(row)).UTC() },
			func(v *vector.Vector, row int, value time.Time) { v.Values[int64]()[row] = value.UnixMicro() },
		}
	}
	return found.(accessor[T])
}
