package function

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// bindOn finishes a signature for arguments whose types are already settled.
func (s signature) bindOn(r *Request, body func(*runner), args ...types.Type) *Scalar {
	bound := s.scalar(r.Settings, body)
	bound.Args = args
	return bound
}

// pairs is unary for two arguments.
func (r *runner) pairs[A, B, R any](f func(A, B) R) {
	a, b := r.operand[A](0), r.operand[B](1)
	r.produce(func(i int) R { return f(a.at(i), b.at(i)) })
}

// flags returns a buffer with a flag for each row, apart from all that operand uses.
func (r *runner) flags() []bool { return r.spare[bool](len(r.Args)+len(r.defaults)+2, r.Rows) }

func (r *Request) operandsDiffer() error {
	return sqlerr.OperandTypesDiffer.New("The two sides of `%s` have no type in common: they are %s and %s.",
		r.Name, r.Args[0].Type.SQL(), r.Args[1].Type.SQL())
}

func (r *Request) wrongOperands(t types.Type) error {
	return sqlerr.OperandTypeWrong.New("`%s` is not defined for %s.", r.Name, t.SQL())
}

// operandType returns the type that both sides of an arithmetic or bitwise
// operator widen to, which is ofNulls if neither has one.
func (r *Request) operandType(ofNulls types.Type) (types.Type, error) {
	sides := []types.Type{r.Args[0].Type, r.Args[1].Type}
	for i, t := range sides {
		if t.Kind == types.StringKind && !r.Settings.ANSI {
			sides[i] = types.Double
		}
	}
	common, ok := CommonType(r.Settings, sides...)
	switch {
	case !ok:
		return common, r.operandsDiffer()
	case common.Kind == types.NullKind:
		return ofNulls, nil
	}
	return common, nil
}

// stage is a strict function run from inside another's kernel.
type stage struct {
	kernel    Kernel
	call      Call
	seesNulls bool
}

func newStage(account *memory.Account, bound *Scalar) *stage {
	return &stage{kernel: bound.NewKernel(account), call: Call{Out: vector.New(account, bound.Result)}}
}

func (s *stage) run(rows int, args ...*vector.Vector) (*vector.Vector, error) {
	s.call.Rows, s.call.Args = rows, append(s.call.Args[:0], args...)
	s.call.Out.Reset(rows)
	for _, arg := range args {
		if arg.Nulls() != nil && !s.seesNulls {
			addNulls(s.call.Out, arg.Nulls())
		}
	}
	return s.call.Out, s.kernel(&s.call)
}

// withCasts returns a strict function with other argument and result types,
// which casts by itself. A plan has room for one plain cast of each argument:
// this is for a second one, for a TRY_CAST, and for a cast of the result.
func (r *Request) withCasts(inner *Scalar, args []types.Type, result types.Type, try bool) (*Scalar, error) {
	outer := *inner
	outer.Args, outer.Result, outer.TakesConstants = args, result, false
	from, to := append(slices.Clone(args), inner.Result), append(slices.Clone(inner.Args), result)
	steps := make([]*Scalar, len(from), len(from)+1)
	for i := range steps {
		var err error
		if steps[i], err = BindCast(from[i], to[i], try, r.Settings); err != nil {
			return nil, err
		}
		outer.MayFail, outer.Nullable = outer.MayFail || steps[i].MayFail, outer.Nullable || steps[i].Nullable
	}
	outer.NewKernel = func(account *memory.Account) Kernel {
		body, casts := newStage(account, inner), make([]*stage, len(steps))
		for i, step := range steps {
			casts[i] = newStage(account, step)
		}
		cast := make([]*vector.Vector, len(args))
		return func(c *Call) (err error) {
			body.call.Partition, body.seesNulls = c.Partition, !inner.Strict
			for i, arg := range c.Args {
				if cast[i], err = casts[i].run(c.Rows, arg); err != nil {
					return err
				}
			}
			out, err := body.run(c.Rows, cast...)
			if err != nil {
				return err
			}
			out, err = casts[len(cast)].run(c.Rows, out)
			c.Out.Refer(out)
			return err
		}
	}
	return &outer, nil
}
