package eval

import (
	"errors"
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Follow names the partition, kept current by the caller, that the rows of each batch belong to.
func (p *Projection) Follow(partition *function.Partition) { p.scope.partition = partition }

// Follow is Projection.Follow.
func (p *Predicate) Follow(partition *function.Partition) { p.scope.partition = partition }

func (s *scope) root() *scope {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// badValue is the cause of an error that the value of one column led to.
type badValue struct {
	error
	column expr.ColumnID
}

// valueErrors are the SQLSTATEs of values that cannot be converted.
var valueErrors = []string{"22018", "22003", "22007"}

// blame gives a kernel's error its place and, if it is about a value of one column, that column.
func (c *call) blame(err error) error {
	failure, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		return err
	}
	if _, blamed := errors.AsType[badValue](err); blamed || c.column == nil || !slices.Contains(valueErrors, failure.Class.SQLState) {
		return failure.At(c.Position)
	}
	column := c.column.expr.(*expr.Column)
	cause := badValue{errors.New(failure.Message), column.ID}
	return failure.Class.New("%w The value comes from the column `%s`.", cause, column.Name).At(c.Position)
}

// InFile adds a file's name to an error that a value of one of its columns led to, and leaves any other.
func InFile(err error, path string, columns []*expr.Column) error {
	failure, _ := errors.AsType[*sqlerr.Error](err)
	bad, ok := errors.AsType[badValue](err)
	if !ok || expr.IndexOf(columns, bad.column) < 0 {
		return err
	}
	column := columns[expr.IndexOf(columns, bad.column)]
	return failure.Class.New("%v The value comes from the column `%s` of %s.", bad, column.Name, path).At(failure.Position)
}
