package function

import (
	"strconv"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The names of the operators that reach into nested values.
const (
	// GetField takes a struct, or an array of them, and a constant INT that counts fields from 0.
	GetField = "getfield"
	// GetItem is the [] operator of arrays and maps.
	GetItem = "getitem"
)

func init() {
	define("named_struct", "Makes a struct of alternating constant names and values.", bindNamedStruct,
		Example{"named_struct('a', 1, 'b', 'x')", "{1, x}"})
	define("struct", "Makes a struct whose fields are named after the arguments, or col1, col2 and so on.", bindStruct,
		Example{"struct(1, 'x')", "{1, x}"})
	define(GetField, "Returns a field of a struct, or of each struct in an array: the . operator.", bindGetField,
		Example{"named_struct('a', 1, 'b', 2).b", "2"}, Example{"array(named_struct('a', 1), NULL).a", "[1, null]"})
}

func bindNamedStruct(r *Request) (*Scalar, error) {
	if len(r.Args)%2 != 0 {
		return nil, sqlerr.WrongNumberOfArguments.New("`named_struct` takes names and values in pairs, but was given %d arguments.", len(r.Args))
	}
	var fields []types.Field
	for i := 0; i < len(r.Args); i += 2 {
		name, ok := r.constantString(i)
		if !ok {
			return nil, sqlerr.FieldNameNotConstant.New("Argument %d of `named_struct` names a field, so it must be a constant string.", i+1)
		}
		fields = append(fields, types.Field{Name: name, Type: r.Args[i+1].Type, Nullable: r.Args[i+1].Nullable})
	}
	return makeStruct(fields, 2)(r)
}

func bindStruct(r *Request) (*Scalar, error) {
	fields := make([]types.Field, len(r.Args))
	for i, arg := range r.Args {
		if fields[i] = (types.Field{Name: arg.Name, Type: arg.Type, Nullable: arg.Nullable}); arg.Name == "" {
			fields[i].Name = "col" + strconv.Itoa(i+1)
		}
	}
	return makeStruct(fields, 1)(r)
}

// makeStruct takes every stride-th argument as a field.
func makeStruct(fields []types.Field, stride int) binder {
	s := returns(types.Struct(fields...), AnyParam).variadic().onNulls()
	s.takesConstant = true
	return s.batch(func(r *runner) {
		for i, child := range r.Out.Children() {
			if value := r.Args[(i+1)*stride-1]; value.Form() == vector.Flat {
				child.Refer(value)
			} else {
				value.Flatten(child)
			}
		}
	})
}

func bindGetField(r *Request) (*Scalar, error) {
	if err := r.CheckCount(2, 2); err != nil {
		return nil, err
	}
	holder, inArray := r.Args[0].Type, r.kindOf(0) == types.ArrayKind
	if inArray {
		holder = holder.Element()
	}
	if holder.Kind != types.StructKind {
		return nil, r.WrongType(0, "a struct or an array of structs")
	}
	ordinal, ok := r.Args[1].Value.(int32)
	if !ok || ordinal < 0 || int(ordinal) >= len(holder.Fields) {
		return nil, r.WrongType(1, "the constant number of a field")
	}
	field := holder.Fields[ordinal]
	s := signature{result: field.Type, params: []Parameter{AnyParam, IntParam}, nullable: field.Nullable, takesConstant: true}
	if inArray {
		s.result, s.nullable = types.Array(field.Type, field.Nullable || r.Args[0].Type.Fields[0].Nullable), false
	}
	return s.batch(func(r *runner) {
		structs, out := r.Args[0], r.Out
		if inArray {
			structs, out = r.gatherElements(0), out.Children()[0]
		}
		values := structs.Children()[ordinal]
		if out.Refer(values); structs.Nulls() != nil {
			nulls := r.spare[bool](0, structs.Len())
			for i, null := range structs.Nulls() {
				nulls[i] = null || values.IsNull(i)
			}
			out.ShowNulls(nulls)
		}
	})(r)
}

// gatherElements returns the elements that belong to the rows of an array
// argument, and makes the result's spans point into them.
func (r *runner) gatherElements(arg int) *vector.Vector {
	elements, gathered := r.Args[arg].Children()[0], r.state[*vector.Vector]()
	if *gathered == nil {
		*gathered = vector.New(r.account, elements.Type)
	}
	r.listRows(func(row int) { r.takeSpan(r.span(arg, row)) })
	(*gathered).Gather(elements, r.rowList)
	return *gathered
}
