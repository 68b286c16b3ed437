package function

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// binder is the BindScalar of a Definition.
type binder = func(*Request) (*Scalar, error)

// define registers a scalar function. names holds its name and then its aliases.
func define(names, doc string, bind binder, examples ...Example) {
	all := strings.Fields(names)
	Register(&Definition{Name: all[0], Aliases: all[1:], Doc: doc, Examples: examples,
		BindScalar: func(r *Request) (*Scalar, error) {
			bound, err := bind(r)
			if err == nil && bound.Name == "" {
				bound.Name = all[0]
			}
			return bound, err
		}})
}

// signature describes a function, and is finished by the method that gives it
// its body. Unless it says otherwise, the function is strict, never fails and
// makes no NULL of its own:
//
//	returns(types.Int, StringParam).unary(func(_ *runner, s string) int32 { return int32(len(s)) })
type signature struct {
	result                 types.Type
	params                 []Parameter
	defaults               []vector.Value // of the last parameters
	repeats                bool           // the last parameter takes any number of arguments
	seesNulls              bool
	nullable, fails, ansi  bool
	lenient, takesConstant bool
	resolve                func(*Request, *Scalar) error
}

func returns(result types.Type, params ...Parameter) signature {
	return signature{result: result, params: params}
}

// returnsFirst describes a function whose result has the type of its first argument.
func returnsFirst(params ...Parameter) signature {
	return returnsOf(func(args []types.Type) types.Type { return args[0] }, params...)
}

// returnsOf describes a function whose result type follows from its cast arguments.
func returnsOf(result func(args []types.Type) types.Type, params ...Parameter) signature {
	return signature{params: params}.resolving(func(_ *Request, bound *Scalar) error {
		bound.Result = result(bound.Args)
		return nil
	})
}

// resolving adds a step that checks or completes the binding.
func (s signature) resolving(step func(*Request, *Scalar) error) signature {
	earlier := s.resolve
	s.resolve = func(r *Request, bound *Scalar) error {
		if earlier != nil {
			if err := earlier(r, bound); err != nil {
				return err
			}
		}
		return step(r, bound)
	}
	return s
}

// withoutCasts refuses an argument that would have to be cast, unless it is an untyped NULL.
func (s signature) withoutCasts() signature {
	return s.resolving(func(r *Request, bound *Scalar) error {
		for i, t := range bound.Args {
			if r.kindOf(i) != types.NullKind && r.kindOf(i) != t.Kind {
				return r.WrongType(i, t.SQL())
			}
		}
		return nil
	})
}

// optional gives the last parameters the values that they have when left out.
func (s signature) optional(defaults ...vector.Value) signature { s.defaults = defaults; return s }

// variadic lets the last parameter take any number of arguments, or none.
func (s signature) variadic() signature { s.repeats = true; return s }

// onNulls runs the body on rows with a NULL argument too.
func (s signature) onNulls() signature { s.seesNulls = true; return s }

// orNull says that the body may call null.
func (s signature) orNull() signature { s.nullable = true; return s }

// orError says that the body may call fail.
func (s signature) orError() signature { s.fails = true; return s }

// orRejects says that the body may call reject, which with ANSI off gives NULL.
func (s signature) orRejects() signature { s.ansi = true; return s }

// trying makes reject give NULL whatever the mode, as the try_ functions do.
func (s signature) trying(try bool) signature { s.lenient = try; return s }

// batch finishes a signature with a body that computes a whole call from flat arguments.
func (s signature) batch(body func(*runner)) binder {
	return func(r *Request) (*Scalar, error) {
		fewest, most := len(s.params)-len(s.defaults), len(s.params)
		if s.repeats {
			fewest, most = most-1, Unlimited
		}
		if err := r.CheckCount(fewest, most); err != nil {
			return nil, err
		}
		bound := s.scalar(r.Settings, body)
		for i := range r.Args {
			t, err := r.Coerce(i, s.params[min(i, len(s.params)-1)])
			if err != nil {
				return nil, err
			}
			bound.Args = append(bound.Args, t)
		}
		if s.resolve != nil {
			if err := s.resolve(r, bound); err != nil {
				return nil, err
			}
		}
		return bound, nil
	}
}

func (s signature) scalar(settings *conf.Settings, body func(*runner)) *Scalar {
	lenient := s.lenient || !settings.ANSI
	return &Scalar{
		Bound:          Bound{Result: s.result, Nullable: s.nullable || s.ansi && lenient},
		Strict:         !s.seesNulls,
		MayFail:        s.fails || s.ansi && !lenient,
		TakesConstants: s.takesConstant,
		NewKernel: func(account *memory.Account) Kernel {
			r := &runner{settings: settings, account: account, zone: civil.NewZone(settings.TimeZone), lenient: lenient,
				defaults: slices.Concat(make([]vector.Value, len(s.params)-len(s.defaults)), s.defaults)}
			return func(c *Call) error {
				r.Call, r.err, r.stopped = c, nil, false
				body(r)
				return r.err
			}
		},
	}
}

// rows finishes a signature with a body that writes one row of Out from flat arguments.
func (s signature) rows(body func(r *runner, row int)) binder {
	return s.batch(func(r *runner) { r.eachRow(body) })
}

// unary finishes a signature with a body that computes one value from one. See
// runner.operand for the Go types that stand for SQL's.
func (s signature) unary[A, R any](f func(*runner, A) R) binder {
	return s.batch(func(r *runner) { r.unary(f) })
}

func (s signature) binary[A, B, R any](f func(*runner, A, B) R) binder {
	s.takesConstant = true
	return s.batch(func(r *runner) {
		a, b := r.operand[A](0), r.operand[B](1)
		r.produce(func(i int) R { return f(r, a.at(i), b.at(i)) })
	})
}

func (s signature) ternary[A, B, C, R any](f func(*runner, A, B, C) R) binder {
	s.takesConstant = true
	return s.batch(func(r *runner) {
		a, b, c := r.operand[A](0), r.operand[B](1), r.operand[C](2)
		r.produce(func(i int) R { return f(r, a.at(i), b.at(i), c.at(i)) })
	})
}

func (s signature) quaternary[A, B, C, D, R any](f func(*runner, A, B, C, D) R) binder {
	s.takesConstant = true
	return s.batch(func(r *runner) {
		a, b, c, d := r.operand[A](0), r.operand[B](1), r.operand[C](2), r.operand[D](3)
		r.produce(func(i int) R { return f(r, a.at(i), b.at(i), c.at(i), d.at(i)) })
	})
}

// followedBy joins two kernels into one that runs them in turn.
func followedBy(newFirst, newSecond func(*memory.Account) Kernel) func(*memory.Account) Kernel {
	return func(account *memory.Account) Kernel {
		first, second := newFirst(account), newSecond(account)
		return func(c *Call) error {
			if err := first(c); err != nil {
				return err
			}
			return second(c)
		}
	}
}

// byKind picks among binders by the type of one argument.
func byKind(arg int, usual binder, special map[types.Kind]binder) binder {
	return func(r *Request) (*Scalar, error) {
		if bind := special[r.kindOf(arg)]; bind != nil {
			return bind(r)
		}
		return usual(r)
	}
}
