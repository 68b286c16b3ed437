package analyzer

import (
	"errors"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// readTypeArgument replaces the string that names a type, if the call has one, with an empty array of that type.
func (b *binder) readTypeArgument(call *ast.Call, definition *function.Definition, args []expr.Expr) {
	at := definition.TypeArgument
	if at == 0 || at >= len(args) {
		return
	}
	var source vector.Value
	if args[at].Type().Kind == types.StringKind && foldable(args[at]) {
		source = evaluate(call, args[at])
	}
	if source == nil {
		fail(call, sqlerr.SchemaNotLiteral, "Argument %d of %s names a type, so it must be a constant string.", at+1, call.Name)
	}
	t, err := parser.OptionsOf(b.settings).ParseTypeText(source.(string))
	if errors.Is(err, sqlerr.UnknownDataType) {
		fail(call, sqlerr.Syntax, "%q is neither a type nor a list of columns: %v", source, err)
	}
	check(call, err)
	args[at] = &expr.Literal{Value: []vector.Value{}, DataType: types.Array(t, true)}
	if definition.Name == "from_json" && t.Kind == types.MapKind {
		b.spelled[call] = "entries"
	}
}

// variantPath binds value:path.
func (b *binder) variantPath(call *ast.Call) expr.Expr {
	requireArguments(call, len(call.Args), 3, 3)
	value := b.bind(call.Args[0])
	if value.Type().Kind != types.VariantKind {
		fail(call, sqlerr.PathIntoOtherType, "The : operator reaches into a VARIANT, but %s is of type %s.", b.spell(call.Args[0]), value.Type().SQL())
	}
	return b.call(call, "variant_get", value, b.bind(call.Args[1]))
}
