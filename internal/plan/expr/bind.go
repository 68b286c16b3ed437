package expr

import (
	"math/rand/v2"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
)

// NewCall binds a scalar function to args, casting them as it asks.
func NewCall(settings *conf.Settings, name string, args ...Expr) (*Call, error) {
	bound, err := NewRequest(settings, name, args).Bind()
	if err != nil {
		return nil, err
	}
	args, err = CastAll(settings, args, bound.Args)
	return &Call{Function: bound, Args: args}, err
}

// NewAggregate binds an aggregate function to args, casting them as it asks.
// Its column is named after the function.
func NewAggregate(settings *conf.Settings, name string, args ...Expr) (Aggregate, error) {
	return BindAggregate(NewRequest(settings, name, args), args)
}

// BindAggregate is NewAggregate for a request that may have an order, or be distinct.
func BindAggregate(request *function.Request, args []Expr) (Aggregate, error) {
	name, settings := request.Name, request.Settings
	bound, err := request.BindAggregate()
	if err != nil {
		return Aggregate{}, err
	}
	args, err = CastAll(settings, args, bound.Args)
	return Aggregate{Column: NewColumn(name, bound.Result, bound.Nullable), Function: bound, Args: args, Distinct: request.Distinct}, err
}

// NewRequest describes a call to the function that is to bind it.
func NewRequest(settings *conf.Settings, name string, args []Expr) *function.Request {
	request := &function.Request{Name: strings.ToLower(name), Settings: settings, Seed: rand.Int64(), Args: make([]function.Argument, len(args))}
	for i, arg := range args {
		request.Args[i] = function.Argument{Type: arg.Type(), Nullable: arg.Nullable()}
		switch x := arg.(type) {
		case *Literal:
			request.Args[i].Constant, request.Args[i].Value = true, x.Value
		case *Column:
			request.Args[i].Name = x.Name
		case *Call:
			if x.Function.Name == function.GetField {
				request.Args[i].Name = x.fieldName()
			}
		case *Variable:
			request.Args[i].Name = x.Column.Name
		case *Lambda:
			request.Args[i].Nullable = x.Body.Nullable()
		}
	}
	return request
}

// fieldName returns the name of the field that a call of GetField takes.
func (e *Call) fieldName() string {
	holder := e.Args[0].Type()
	if holder.Kind == types.ArrayKind {
		holder = holder.Element()
	}
	return holder.Fields[e.Args[1].(*Literal).Value.(int32)].Name
}

// Cast returns e as a value of another type, or e itself if it has that type.
func Cast(settings *conf.Settings, e Expr, to types.Type) (Expr, error) {
	if e.Type().Equal(to) {
		return e, nil
	}
	if lambda, ok := e.(*Lambda); ok {
		body, err := Cast(settings, lambda.Body, to)
		return &Lambda{lambda.Parameters, body}, err
	}
	bound, err := function.BindCast(e.Type(), to, false, settings)
	if err != nil {
		return nil, err
	}
	return &Call{Function: bound, Args: []Expr{e}}, nil
}

// CastAll casts each expression to its type.
func CastAll(settings *conf.Settings, exprs []Expr, to []types.Type) ([]Expr, error) {
	result := make([]Expr, len(exprs))
	for i, e := range exprs {
		var err error
		if result[i], err = Cast(settings, e, to[i]); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// SeesOrder reports whether the order of the rows can change the result by more than rounding.
func (a Aggregate) SeesOrder() bool { return !a.Function.Commutative }
