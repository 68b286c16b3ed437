package function

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The functions behind Column.withField and Column.dropFields. Both take a
// struct and a constant array of names, which is the path to a field.
const (
	WithField = "with_field"
	DropField = "drop_field"
)

func init() {
	define(WithField, "Adds or replaces the field of a struct that an array of names leads to.", bindFieldUpdate(3),
		Example{"with_field(named_struct('a', named_struct('b', 1)), array('a', 'c'), 2)", "{{1, 2}}"})
	define(DropField, "Removes the field of a struct that an array of names leads to, if it is there.", bindFieldUpdate(2),
		Example{"drop_field(named_struct('a', 1, 'b', 2), array('a'))", "{2}"})
}

// fieldSource says where a field of an updated struct comes from.
type fieldSource struct {
	from  int           // a field of the old struct, or newValue
	inner []fieldSource // if that field is updated itself
}

const newValue = -1

func bindFieldUpdate(arity int) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(arity, arity); err != nil {
			return nil, err
		}
		if err := r.CheckConstant(1); err != nil {
			return nil, err
		}
		path, _ := r.Args[1].Value.([]vector.Value)
		if !r.Args[1].Type.Equal(types.Array(types.String, true)) || len(path) == 0 || slices.Contains(path, nil) {
			return nil, r.WrongType(1, "an array of names")
		}
		result, sources, err := r.updateFields(r.Args[0].Type, path)
		if err != nil {
			return nil, err
		}
		s := signature{result: result, params: []Parameter{AnyParam}, nullable: r.Args[0].Nullable}
		return s.variadic().onNulls().batch(func(r *runner) { showFields(r.Out, r.Args[0], r.Args[arity-1], sources) })(r)
	}
}

func (r *Request) updateFields(t types.Type, path []vector.Value) (result types.Type, sources []fieldSource, err error) {
	if t.Kind != types.StructKind {
		return t, nil, sqlerr.UnexpectedInputType.New("Only a struct has fields to add or drop, but this is %s.", t.SQL())
	}
	name, matches := path[0].(string), 0
	result = types.Struct()
	add := func(field types.Field, source fieldSource) {
		result.Fields, sources = append(result.Fields, field), append(sources, source)
	}
	setValue := func() {
		if len(r.Args) > 2 {
			add(types.Field{Name: name, Type: r.Args[2].Type, Nullable: r.Args[2].Nullable}, fieldSource{from: newValue})
		}
	}
	for i, field := range t.Fields {
		if field.Name != name && (r.Settings.CaseSensitive || !strings.EqualFold(field.Name, name)) {
			add(field, fieldSource{from: i})
			continue
		}
		if matches++; len(path) == 1 {
			setValue()
			continue
		}
		source := fieldSource{from: i}
		if field.Type, source.inner, err = r.updateFields(field.Type, path[1:]); err != nil {
			return t, nil, err
		}
		field.Name = name
		add(field, source)
	}
	switch {
	case len(path) > 1 && matches == 0:
		err = sqlerr.UnresolvedField.New("The struct %s has no field `%s`.", t.SQL(), name)
	case len(path) > 1 && matches > 1:
		err = sqlerr.AmbiguousField.New("The struct has more than one field `%s`.", name)
	case matches == 0:
		setValue()
	case len(sources) == 0:
		err = sqlerr.CannotDropAllFields.New("A struct cannot lose `%s`, its last field.", name)
	}
	return result, sources, err
}

// showFields makes a struct that was Reset refer to the fields of another, and to a new value.
func showFields(out, old, value *vector.Vector, sources []fieldSource) {
	out.ShowNulls(old.Nulls())
	for i, field := range out.Children() {
		switch source := sources[i]; {
		case source.from == newValue:
			field.Refer(value)
		case source.inner == nil:
			field.Refer(old.Children()[source.from])
		default:
			showFields(field, old.Children()[source.from], value, source.inner)
		}
	}
}
