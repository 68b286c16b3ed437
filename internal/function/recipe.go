package function

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Recipe is plain data from which another process can bind a call again.
type Recipe interface{ Bind() (*Scalar, error) }

// Bind binds a call of a scalar function.
func (r *Request) Bind() (*Scalar, error) {
	definition := Lookup(r.Name)
	if definition == nil || definition.BindScalar == nil {
		return nil, sqlerr.Internal.New("There is no scalar function %s.", r.Name)
	}
	bound, err := definition.BindScalar(r.copied())
	if err != nil {
		return nil, err
	}
	bound.Interpreted, bound.Recipe = !r.Settings.WholeStage, r
	return bound, nil
}

// BindAggregate binds a call of an aggregate function.
func (r *Request) BindAggregate() (*Aggregate, error) {
	definition := Lookup(r.Name)
	if definition == nil || definition.BindAggregate == nil {
		return nil, sqlerr.Internal.New("There is no aggregate function %s.", r.Name)
	}
	bound, err := definition.BindAggregate(r.copied())
	if err != nil {
		return nil, err
	}
	bound.Request = r
	return bound, nil
}

// copied is for a binder, which may change it.
func (r Request) copied() *Request {
	r.Args = slices.Clone(r.Args)
	return &r
}

// Conversion is the recipe of BindCast.
type Conversion struct {
	From, To types.Type
	Try      bool
	Settings *conf.Settings
}

// Bind implements Recipe.
func (c Conversion) Bind() (*Scalar, error) { return BindCast(c.From, c.To, c.Try, c.Settings) }

// Assignment is the recipe of BindAssignment.
type Assignment struct {
	From     types.Type
	Column   types.Field
	Settings *conf.Settings
}

// Bind implements Recipe.
func (a Assignment) Bind() (*Scalar, error) { return BindAssignment(a.From, a.Column, a.Settings) }

// Lengths is the recipe of BindLengths.
type Lengths struct {
	Declared types.Type
	Check    bool
}

// Bind implements Recipe.
func (l Lengths) Bind() (*Scalar, error) { return BindLengths(l.Declared, l.Check), nil }
