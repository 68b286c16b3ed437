package function

import (
	"fmt"
	"math"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Unlimited is the most arguments of a function that takes any number.
const Unlimited = math.MaxInt

// CheckCount fails unless the call has between fewest and most arguments.
func (r *Request) CheckCount(fewest, most int) error {
	if len(r.Args) >= fewest && len(r.Args) <= most {
		return nil
	}
	wanted := fmt.Sprintf("%d to %d arguments", fewest, most)
	switch {
	case most == Unlimited:
		wanted = fmt.Sprintf("%d or more arguments", fewest)
	case fewest == 1 && most == 1:
		wanted = "1 argument"
	case fewest == most:
		wanted = fmt.Sprintf("%d arguments", most)
	}
	return sqlerr.WrongNumberOfArguments.New("`%s` takes %s, but was given %d.", r.Name, wanted, len(r.Args))
}

// Coerce returns the type that argument i is cast to in order to suit a parameter.
func (r *Request) Coerce(i int, accepted Parameter) (types.Type, error) {
	if t, ok := ImplicitCast(r.Settings, r.Args[i].Type, accepted); ok {
		return t, nil
	}
	if r.kindOf(i) == types.TimeKind && len(accepted) == len(AnyTimestampParam) && isDatetime(accepted[0]) {
		return types.Null, errTimeType
	}
	names := make([]string, len(accepted))
	for n, t := range accepted {
		names[n] = strings.TrimSuffix(strings.TrimSuffix(t.SQL(), "<>"), "(0,0)")
	}
	return types.Null, r.WrongType(i, strings.Join(names, " or "))
}

// WrongType returns the error for an argument that is not of the wanted type.
func (r *Request) WrongType(i int, wanted string) error {
	return sqlerr.UnexpectedInputType.New("Argument %d of `%s` must be %s, but it is %s.", i+1, r.Name, wanted, r.Args[i].Type.SQL())
}

// CheckConstant fails unless argument i is the same in every row.
func (r *Request) CheckConstant(i int) error {
	if r.Args[i].Constant {
		return nil
	}
	return sqlerr.NonFoldableInput.New("Argument %d of `%s` must be a constant.", i+1, r.Name)
}

func (r *Request) kindOf(i int) types.Kind {
	if i >= len(r.Args) {
		return types.NullKind
	}
	return r.Args[i].Type.Kind
}

// constantString returns argument i if it is a constant string that is not NULL.
func (r *Request) constantString(i int) (string, bool) {
	if r.kindOf(i) != types.StringKind {
		return "", false
	}
	s, ok := r.Args[i].Value.(string)
	return s, ok
}

// constantBudget bounds the memory of constantAs.
const constantBudget = 1 << 26

// constantAs returns the constant argument i cast to a type, whose Value is a T. NULL is the zero T.
func (r *Request) constantAs[T any](i int, t types.Type) (value T, err error) {
	cast, err := BindCast(r.Args[i].Type, t, false, r.Settings)
	if err != nil || r.Args[i].Value == nil {
		return value, err
	}
	defer sqlerr.Recover(&err)
	account := memory.NewArbiter(constantBudget).Open("a constant argument")
	defer account.Close()
	in := vector.New(account, r.Args[i].Type)
	in.AppendValue(r.Args[i].Value)
	out, err := newStage(account, cast).run(1, in)
	if err == nil {
		value, _ = out.Get(0).(T)
	}
	return value, err
}
