// Package sqlerr declares the errors a query can end with. Each carries one of
// Spark's error classes, so clients can tell them apart without reading the text.
package sqlerr

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// Kind picks the exception type that a client raises.
type Kind uint8

// The kinds, named after Spark's exception classes.
const (
	Runtime Kind = iota
	Parse
	Analysis
	Arithmetic
	NumberFormat
	DateTime
	IndexOutOfBounds
	IllegalArgument
	UnsupportedOperation
	NoSuchElement
)

// Class is one of Spark's error conditions. It is an error itself, so that
// errors.Is(err, sqlerr.DivideByZero) works.
type Class struct {
	Name     string
	SQLState string
	Kind     Kind
}

func (c *Class) Error() string { return c.Name }

// New returns an error of this class. A %w in the format becomes its cause.
func (c *Class) New(format string, args ...any) *Error {
	message := fmt.Errorf(format, args...)
	return &Error{Class: c, Message: message.Error(), cause: errors.Unwrap(message)}
}

// Position is a place in SQL text, counted as Spark does: lines from 1 and
// columns from 0. The zero value means unknown.
type Position struct{ Line, Column int32 }

// Error is a failure with its class and, when known, its place.
type Error struct {
	Class    *Class
	Message  string
	Position Position
	cause    error
}

func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "[%s] %s SQLSTATE: %s", e.Class.Name, e.Message, e.Class.SQLState)
	if e.Position.Line > 0 {
		fmt.Fprintf(&b, " (line %d, pos %d)", e.Position.Line, e.Position.Column)
	}
	return b.String()
}

// Is reports whether the error belongs to the class target. One from another process has a copy of its class.
func (e *Error) Is(target error) bool {
	class, ok := target.(*Class)
	return ok && *class == *e.Class
}

func (e *Error) Unwrap() error { return e.cause }

// At returns the error placed at position, unless it has a place already.
func (e *Error) At(position Position) *Error {
	if e.Position.Line > 0 {
		return e
	}
	placed := *e
	placed.Position = position
	return &placed
}

// Locate is At for any error; one without a class is returned as it is.
func Locate(err error, position Position) error {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified.At(position)
	}
	return err
}

// Amend adds a sentence, which may be empty, to the message of an error that has a class.
func Amend(err error, sentence string) error {
	classified, ok := errors.AsType[*Error](err)
	if !ok || sentence == "" {
		return err
	}
	amended := *classified
	amended.Message += " " + sentence
	return &amended
}

// Recover is deferred to turn a panic into *err so that it fails one query
// and not the process. Running out of the memory budget arrives this way.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		*err = Internal.New("Carbide hit a fault of its own: %v\n%s", cause, debug.Stack())
	}
}
