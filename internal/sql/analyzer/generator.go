package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var generators = []string{"explode", "explode_outer", "posexplode", "posexplode_outer", "inline", "inline_outer", "stack", "json_tuple"}

func isGenerator(name string) bool {
	return slices.ContainsFunc(generators, func(g string) bool { return strings.EqualFold(g, name) })
}

// generator binds a call that makes rows. It returns a node that lacks its
// input, and the call's columns as expressions over that node.
func (b *binder) generator(call *ast.Call, outer bool, names []string) (*logical.Generate, []labelled) {
	rejectModifiers(call, call.Distinct, call.Filter != nil, call.Nulls != ast.DefaultNulls)
	name, outerForm := strings.CutSuffix(functionName(call), "_outer")
	node := &logical.Generate{Outer: outer || outerForm, WithPosition: name == "posexplode"}
	switch name {
	case "stack":
		node.Collection = b.stackedRows(call)
	case "json_tuple":
		node.Collection = b.call(call, "array", b.call(call, function.JSONFields, b.arguments(call, 2, anyNumber)...))
	case "variant_explode":
		node.Collection = b.call(call, function.VariantEntries, b.onlyArgument(call, "input"))
	case "inline":
		node.Collection = b.onlyArgument(call, "input")
	default:
		node.Collection = b.onlyArgument(call, "collection")
	}
	if b.block == nil || b.block.aggregate == nil {
		b.rejectSubqueries(call, node.Collection, call.Name, true)
	}
	t := node.Collection.Type()
	ofStructs := name != "explode" && name != "posexplode"
	if t.Kind != types.ArrayKind && t.Kind != types.MapKind || ofStructs && (t.Kind != types.ArrayKind || t.Element().Kind != types.StructKind) {
		fail(call, sqlerr.UnexpectedInputType, "%s cannot make rows of a value of type %s.", call.Name, t.SQL())
	}
	if node.WithPosition {
		node.Columns = append(node.Columns, expr.NewColumn("pos", types.Int, node.Outer))
	}
	for _, f := range t.Fields {
		if t.Kind == types.ArrayKind {
			f.Name = "col"
		}
		node.Columns = append(node.Columns, expr.NewColumn(f.Name, f.Type, f.Nullable || node.Outer))
	}
	columns := mapSlice(node.Columns, func(c *expr.Column) labelled { return labelled{expr: c, name: c.Name} })
	if ofStructs {
		columns = b.structFields(call, node.Columns[0])
	}
	if names != nil && len(names) != len(columns) {
		fail(call, sqlerr.GeneratorAliasMismatch, "%s makes %d columns here, but there are %d names.", call.Name, len(columns), len(names))
	}
	for i, name := range names {
		columns[i].name = name
	}
	return node, columns
}

// onlyArgument binds a call's one argument, which may be passed under the parameter's name.
func (b *binder) onlyArgument(call *ast.Call, parameter string) expr.Expr {
	if len(call.Args) == 1 {
		if named, ok := call.Args[0].(*ast.NamedArgument); ok {
			if named.Name != parameter {
				fail(named, sqlerr.UnknownParameterName, "The parameter of %s is %s, not %s.", call.Name, quoteName(parameter), quoteName(named.Name))
			}
			return b.bind(named.Value)
		}
	}
	return b.arguments(call, 1, 1)[0]
}

// stackedRows returns the rows of stack(n, values...) as an array of structs.
func (b *binder) stackedRows(call *ast.Call) expr.Expr {
	args := b.arguments(call, 2, anyNumber)
	if args[0].Type().Kind != types.IntKind {
		fail(call, sqlerr.UnexpectedInputType, "stack takes an INT number of rows, not %s.", args[0].Type().SQL())
	}
	count, values := int(b.positiveConstant(call, args[0]).(*expr.Literal).Value.(int32)), args[1:]
	width := (len(values) + count - 1) / count
	b.grow(call, count*width)
	columnTypes := make([]types.Type, width)
	for i, value := range values {
		if t := &columnTypes[i%width]; t.Kind == types.NullKind {
			*t = value.Type()
		} else if value.Type().Kind != types.NullKind && !value.Type().Equal(*t) {
			fail(call, sqlerr.StackTypeMismatch, "Column %d of stack has values of types %s and %s.", i%width, t.SQL(), value.Type().SQL())
		}
	}
	rows := make([]expr.Expr, count)
	for row := range rows {
		fields := make([]labelled, width)
		for i, t := range columnTypes {
			fields[i] = labelled{expr: null(t), name: fmt.Sprintf("col%d", i)}
			if place := row*width + i; place < len(values) {
				fields[i].expr = b.cast(call, values[place], t)
			}
		}
		rows[row] = b.structOf(call, fields)
	}
	return b.call(call, "array", rows...)
}

// generate adds a generator's columns to the plan of the input, and names only those.
func (b *binder) generate(call *ast.Call, outer bool, names []string) *relation {
	node, columns := b.generator(call, outer, names)
	node.Input = b.input.plan
	items := mapSlice(columns, func(c labelled) expr.Named { return define(c.name, c.expr) })
	return &relation{plan: extend(node, items...), fields: qualified(expr.Defined(items), "")}
}

func (a *analyzer) lateralView(r *ast.LateralView, s surroundings) *relation {
	if !isGenerator(r.Generator.Name) {
		if function.Lookup(r.Generator.Name) == nil {
			failUnknownFunction(r.Generator)
		}
		fail(r.Generator, sqlerr.NotAGenerator, "LATERAL VIEW takes a generator such as explode, which %s is not.", r.Generator.Name)
	}
	input := a.relation(r.Input, s)
	return beside(input, a.binder(input, s, "LATERAL VIEW").generate(r.Generator, r.Outer, r.Columns), r.Name)
}

// beside names both the columns of an input and those generated from it.
func beside(input, generated *relation, qualifier string) *relation {
	return &relation{plan: generated.plan, fields: slices.Concat(input.fields, qualified(generated.visibleColumns(), qualifier))}
}
