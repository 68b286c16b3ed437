package spec

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The names of nested types.
const (
	Struct = "struct"
	List   = "list"
	Map    = "map"
)

// Type is a primitive type such as decimal(9, 2), or a nested one. A list has one field and a map two.
type Type struct {
	Name   string
	Fields []Field
}

// Field is known by its id, whatever it is called.
type Field struct {
	ID       int32  `json:"id"`
	Name     string `json:"name"`
	Required bool   `json:"required"`
	Type     Type   `json:"type"`
	Doc      string `json:"doc,omitzero"`
	// InitialDefault is the value in files older than the field.
	InitialDefault jsontext.Value `json:"initial-default,omitzero"`
	WriteDefault   jsontext.Value `json:"write-default,omitzero"`
}

// Schema is one version of a table's columns.
type Schema struct {
	Type        string  `json:"type"`
	ID          int     `json:"schema-id"`
	Identifiers []int32 `json:"identifier-field-ids,omitempty"`
	Fields      []Field `json:"fields"`
}

type nestedType struct {
	Type            string  `json:"type"`
	Fields          []Field `json:"fields,omitzero"`
	ElementID       int32   `json:"element-id,omitzero"`
	Element         *Type   `json:"element,omitzero"`
	ElementRequired *bool   `json:"element-required,omitzero"`
	KeyID           int32   `json:"key-id,omitzero"`
	Key             *Type   `json:"key,omitzero"`
	ValueID         int32   `json:"value-id,omitzero"`
	Value           *Type   `json:"value,omitzero"`
	ValueRequired   *bool   `json:"value-required,omitzero"`
}

// MarshalJSONTo implements json.MarshalerTo.
func (t Type) MarshalJSONTo(out *jsontext.Encoder) error {
	nested := nestedType{Type: t.Name}
	switch f := t.Fields; t.Name {
	case Struct:
		nested.Fields = append([]Field{}, f...)
	case List:
		nested.ElementID, nested.Element, nested.ElementRequired = f[0].ID, &f[0].Type, &f[0].Required
	case Map:
		nested.KeyID, nested.Key, nested.ValueID, nested.Value, nested.ValueRequired = f[0].ID, &f[0].Type, f[1].ID, &f[1].Type, &f[1].Required
	default:
		return json.MarshalEncode(out, t.Name)
	}
	return json.MarshalEncode(out, nested)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *Type) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '{' {
		err := json.UnmarshalDecode(in, &t.Name)
		if t.Name == Struct || t.Name == List || t.Name == Map {
			return fmt.Errorf("a %s does not say what is in it", t.Name)
		}
		return err
	}
	var n nestedType
	if err := json.UnmarshalDecode(in, &n); err != nil {
		return err
	}
	switch t.Name = n.Type; {
	case n.Type == Struct:
		t.Fields = n.Fields
	case n.Type == List && n.Element != nil:
		t.Fields = []Field{{ID: n.ElementID, Name: "element", Type: *n.Element, Required: n.ElementRequired != nil && *n.ElementRequired}}
	case n.Type == Map && n.Key != nil && n.Value != nil:
		t.Fields = []Field{
			{ID: n.KeyID, Name: "key", Type: *n.Key, Required: true},
			{ID: n.ValueID, Name: "value", Type: *n.Value, Required: n.ValueRequired != nil && *n.ValueRequired},
		}
	default:
		return fmt.Errorf("the type `%s` is unknown or incomplete", n.Type)
	}
	return nil
}

// UUID is the type that queries see as text.
const UUID = "uuid"

var primitives = map[string]types.Type{
	"boolean": types.Boolean, "int": types.Int, "long": types.Long, "float": types.Float, "double": types.Double,
	"date": types.Date, "timestamp": types.TimestampNTZ, "timestamptz": types.Timestamp,
	"string": types.String, "binary": types.Binary, "unknown": types.Null, "variant": types.Variant,
}

// Engine returns the type as queries see it, with the fields' ids in their metadata if they are wanted.
func (t Type) Engine(withIDs bool) (types.Type, error) {
	var precision, scale int
	if primitive, ok := primitives[t.Name]; ok {
		return primitive, nil
	} else if n, _ := fmt.Sscanf(strings.ReplaceAll(t.Name, " ", ""), "decimal(%d,%d)", &precision, &scale); n == 2 && 0 <= scale && scale <= precision && 0 < precision && precision <= decimal.MaxPrecision {
		return types.Decimal(precision, scale), nil
	}
	kind, nested := map[string]types.Kind{Struct: types.StructKind, List: types.ArrayKind, Map: types.MapKind}[t.Name]
	switch {
	case t.Name == UUID:
		return types.String, nil
	case t.fixedLength() > 0:
		return types.Binary, nil
	case !nested:
		return types.Null, fmt.Errorf("has the type %s, which is not supported", t.Name)
	}
	result := types.Type{Kind: kind, Fields: make([]types.Field, len(t.Fields))}
	for i, field := range t.Fields {
		inner, err := field.Type.Engine(withIDs)
		if err != nil {
			return result, fmt.Errorf("`%s` %w", field.Name, err)
		}
		if result.Fields[i] = (types.Field{Name: field.Name, Type: inner, Nullable: !field.Required}); withIDs {
			result.Fields[i] = result.Fields[i].WithMeta(types.FieldIDKey, field.ID)
		} else if field.Doc != "" {
			result.Fields[i] = result.Fields[i].WithMeta(types.CommentKey, field.Doc)
		}
	}
	return result, nil
}

func (t Type) fixedLength() (length int) {
	if strings.HasPrefix(t.Name, "fixed") {
		_, _ = fmt.Sscanf(t.Name, "fixed[%d]", &length) // which leaves 0 if it is not that
	}
	return length
}

// Writable reports whether Carbide's Parquet files can hold a primitive type as Iceberg wants it.
func (t Type) Writable() bool { return t.Name != UUID && t.fixedLength() == 0 }

// FieldOf returns an engine's field as Iceberg's, without ids.
func FieldOf(given types.Field) (Field, error) {
	field, t := Field{Name: given.Name, Required: !given.Nullable}, given.Type
	field.Doc, _ = given.Meta(types.CommentKey)
	switch t.Kind {
	case types.ByteKind, types.ShortKind:
		field.Type.Name = "int"
	case types.DecimalKind:
		field.Type.Name = fmt.Sprintf("decimal(%d, %d)", t.Precision, t.Scale)
	case types.StructKind, types.ArrayKind, types.MapKind:
		field.Type.Name = map[types.Kind]string{types.StructKind: Struct, types.ArrayKind: List, types.MapKind: Map}[t.Kind]
		for _, inside := range t.Fields {
			inner, err := FieldOf(inside)
			if err != nil {
				return field, err
			}
			field.Type.Fields = append(field.Type.Fields, inner)
		}
	default:
		for name, primitive := range primitives {
			if primitive.Kind == t.Kind {
				field.Type.Name = name
			}
		}
	}
	if field.Type.Name == "" {
		return field, sqlerr.IcebergValidation.New("`%s` is %s, which an Iceberg table cannot hold.", given.Name, t.SQL())
	}
	return field, nil
}

// Walk visits fields at any depth, each with those that lead to it and itself.
func Walk(fields []Field, visit func(path []*Field)) {
	var descend func(path []*Field, fields []Field)
	descend = func(path []*Field, fields []Field) {
		for i := range fields {
			inner := append(slices.Clip(path), &fields[i])
			visit(inner)
			descend(inner, fields[i].Type.Fields)
		}
	}
	descend(nil, fields)
}

// Path returns the fields that lead to an id and the one that has it, or nil.
func (s *Schema) Path(id int32) (found []*Field) {
	Walk(s.Fields, func(path []*Field) {
		if path[len(path)-1].ID == id {
			found = path
		}
	})
	return found
}

// Find returns the field that some names lead to, or nil. An exact name wins over one in another case.
func (s *Schema) Find(names []string) (found *Field) {
	fields := s.Fields
	for _, name := range names {
		at := Index(fields, name)
		if at < 0 {
			return nil
		}
		found, fields = &fields[at], fields[at].Type.Fields
	}
	return found
}

// Index returns the place of the field with a name, or -1.
func Index(fields []Field, name string) int {
	if at := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// CloneFields copies fields at every depth.
func CloneFields(fields []Field) []Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Type.Fields = CloneFields(fields[i].Type.Fields)
	}
	return fields
}
