package analyzer

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func isNamedArgument(arg ast.Expr) bool {
	_, named := arg.(*ast.NamedArgument)
	return named
}

// positional returns a call of a built-in function with each argument that was passed by name in its place.
func positional(call *ast.Call, definition *function.Definition) *ast.Call {
	if definition == nil || isGenerator(functionName(call)) || !slices.ContainsFunc(call.Args, isNamedArgument) {
		return call
	}
	if definition.Parameters == nil {
		fail(call, sqlerr.NamedArgumentsNotSupported, "%s does not take arguments by name.", call.Name)
	}
	arranged := *call
	arranged.Args = arrangeArguments(call, call.Name, call.Args, mapSlice(definition.Parameters, func(p function.NamedParameter) string { return p.Name }))
	for i, parameter := range definition.Parameters {
		if arranged.Args[i] != nil {
			continue
		}
		if parameter.Default == nil {
			fail(call, sqlerr.MissingNamedArgument, "%s needs a value for `%s`.", call.Name, parameter.Name)
		}
		arranged.Args[i] = &ast.Literal{Node: call.Node, Value: parameter.Default.Value, Type: parameter.Default.Type}
	}
	return &arranged
}

// arrangeArguments puts arguments in the order of the parameters, with nil for those that are left out.
func arrangeArguments(at placed, routine string, args []ast.Expr, parameters []string) []ast.Expr {
	arranged, unnamed := make([]ast.Expr, max(len(args), len(parameters))), 0
	for i, arg := range args {
		named, ok := arg.(*ast.NamedArgument)
		if !ok {
			if unnamed < i {
				fail(at, sqlerr.PositionalAfterNamed, "In the call of %s, an argument without a name follows one that has a name.", routine)
			}
			arranged[i], unnamed = arg, i+1
			continue
		}
		switch place := slices.IndexFunc(parameters, func(name string) bool { return strings.EqualFold(name, named.Name) }); {
		case place < 0:
			fail(arg, sqlerr.UnknownParameterName, "%s has no parameter `%s`.%s", routine, named.Name, suggest(named.Name, parameters))
		case place < unnamed:
			fail(arg, sqlerr.ArgumentByPlaceAndName, "`%s` of %s is given both by its place and by name.", named.Name, routine)
		case arranged[place] != nil:
			fail(arg, sqlerr.ArgumentNamedTwice, "`%s` of %s is given twice.", named.Name, routine)
		default:
			arranged[place] = named.Value
		}
	}
	return arranged
}
