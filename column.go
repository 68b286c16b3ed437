package carbide

import (
	"cmp"

	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
)

// Column is an expression. Where a method takes any, a Column stands for itself and every other value for its [Lit].
type Column struct {
	expr       ast.Expr
	descending bool
	err        error
}

// Col names a column, perhaps with its table or a field: "orders.address.city". The name "*" is all of them.
func Col(name string) Column {
	if name == "*" {
		return Column{expr: &ast.Star{}}
	}
	parts, err := parser.ParseName(name)
	return Column{expr: &ast.Name{Parts: parts}, err: err}
}

// Expr parses an expression in SQL. Never build one from untrusted text; use [Lit] for values.
func Expr(sql string) Column {
	e, err := parser.Options{}.ParseExpression(sql)
	return Column{expr: e, err: err}
}

// Lit is a constant: nil, a Boolean, a number, a string, bytes, a time.Time, a time.Duration or a [Decimal].
func Lit(value any) Column {
	if column, ok := value.(Column); ok {
		return column
	}
	e, err := literalOf(value)
	return Column{expr: e, err: err}
}

// Call applies any of Spark's functions or operators, or a registered function.
func Call(function string, args ...any) Column {
	call := &ast.Call{Name: function}
	var err error
	for _, arg := range args {
		column := Lit(arg)
		call.Args, err = append(call.Args, column.expr), cmp.Or(err, column.err)
	}
	return Column{expr: call, err: err}
}

// As names the column.
func (c Column) As(name string) Column {
	return Column{expr: &ast.Alias{Value: c.expr, Names: []string{name}}, err: c.err}
}

// Cast converts to a type in SQL, such as "DECIMAL(10, 2)".
func (c Column) Cast(to string) Column {
	t, err := parser.Options{}.ParseTypeText(to)
	return Column{expr: &ast.Cast{Value: c.expr, Type: t}, err: cmp.Or(c.err, err)}
}

// Desc makes [DataFrame.OrderBy] put the largest first.
func (c Column) Desc() Column {
	c.descending = true
	return c
}

// Eq is =.
func (c Column) Eq(other any) Column { return Call("=", c, other) }

// Lt is <.
func (c Column) Lt(other any) Column { return Call("<", c, other) }

// Le is <=.
func (c Column) Le(other any) Column { return Call("<=", c, other) }

// Gt is >.
func (c Column) Gt(other any) Column { return Call(">", c, other) }

// Ge is >=.
func (c Column) Ge(other any) Column { return Call(">=", c, other) }

// And is AND.
func (c Column) And(other Column) Column { return Call("and", c, other) }

// Or is OR.
func (c Column) Or(other Column) Column { return Call("or", c, other) }

// Not is NOT.
func (c Column) Not() Column { return Call("not", c) }
