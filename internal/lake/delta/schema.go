package delta

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
)

// Keys of a field's metadata.
const (
	physicalNameKey  = "delta.columnMapping.physicalName"
	columnIDKey      = "delta.columnMapping.id"
	typeChangesKey   = "delta.typeChanges"
	invariantKey     = "delta.invariants"
	generatedKey     = "delta.generationExpression"
	identityStartKey = "delta.identity.start"
	identityStepKey  = "delta.identity.step"
	identityMarkKey  = "delta.identity.highWaterMark"
	identityOwnKey   = "delta.identity.allowExplicitInsert"
)

var primitives = map[string]types.Type{
	"void": types.Null, "boolean": types.Boolean, "byte": types.Byte, "short": types.Short, "integer": types.Int, "long": types.Long,
	"float": types.Float, "double": types.Double, "string": types.String, "binary": types.Binary, "date": types.Date,
	"timestamp": types.Timestamp, "timestamp_ntz": types.TimestampNTZ, "variant": types.Variant,
}

// maxSchemaDepth allows well over a hundred levels of nested types.
const maxSchemaDepth = 500

// jsonType is a type as the log spells it: a name, or an object for a nested one.
type jsonType struct{ types.Type }

type jsonField struct {
	Name     string         `json:"name"`
	Type     jsonType       `json:"type"`
	Nullable bool           `json:"nullable"`
	Metadata jsontext.Value `json:"metadata"`
}

type jsonNested struct {
	Kind              string      `json:"type"`
	Fields            []jsonField `json:"fields,omitzero"`
	Element           *jsonType   `json:"elementType,omitzero"`
	ContainsNull      *bool       `json:"containsNull,omitzero"`
	Key               *jsonType   `json:"keyType,omitzero"`
	Value             *jsonType   `json:"valueType,omitzero"`
	ValueContainsNull *bool       `json:"valueContainsNull,omitzero"`
	// Stored is what a user-defined type is kept as.
	Stored *jsonType `json:"sqlType,omitzero"`
}

func typeNamed(name string) (types.Type, error) {
	if t, ok := primitives[name]; ok {
		return t, nil
	}
	var precision, scale int
	_, err := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "decimal(%d,%d)", &precision, &scale)
	if err != nil || precision < 1 || precision > decimal.MaxPrecision || scale < 0 || scale > precision {
		return types.Null, fmt.Errorf("the type %s is not supported", name)
	}
	return types.Decimal(precision, scale), nil
}

// nameOf is empty for a type that Delta lacks.
func nameOf(t types.Type) string {
	if t.Kind == types.DecimalKind {
		return t.String()
	}
	for name, primitive := range primitives {
		if primitive.Kind == t.Kind {
			return name
		}
	}
	return ""
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *jsonType) UnmarshalJSONFrom(in *jsontext.Decoder) (err error) {
	if in.StackDepth() > maxSchemaDepth {
		return errors.New("it nests too deeply")
	}
	if in.PeekKind() == '"' {
		var name string
		if err = json.UnmarshalDecode(in, &name); err == nil {
			t.Type, err = typeNamed(name)
		}
		return err
	}
	var n jsonNested
	switch err = json.UnmarshalDecode(in, &n); {
	case err != nil:
	case n.Kind == "array" && n.Element != nil:
		t.Type = types.Array(n.Element.Type, n.ContainsNull == nil || *n.ContainsNull)
	case n.Kind == "map" && n.Key != nil && n.Value != nil:
		t.Type = types.Map(n.Key.Type, n.Value.Type, n.ValueContainsNull == nil || *n.ValueContainsNull)
	case n.Kind == "udt" && n.Stored != nil:
		t.Type = n.Stored.Type
	case n.Kind == "struct":
		t.Type = types.Struct()
		for _, f := range n.Fields {
			field := types.Field{Name: f.Name, Type: f.Type.Type, Nullable: f.Nullable}
			if f.Metadata.Kind() == '{' && len(f.Metadata) > len("{}") {
				field.Metadata = string(f.Metadata)
			}
			t.Fields = append(t.Fields, field)
		}
	default:
		err = fmt.Errorf("the type %s is not supported", n.Kind)
	}
	return err
}

// MarshalJSONTo implements json.MarshalerTo.
func (t jsonType) MarshalJSONTo(out *jsontext.Encoder) error {
	switch t.Kind {
	case types.ArrayKind:
		return json.MarshalEncode(out, jsonNested{Kind: "array", Element: &jsonType{t.Element()}, ContainsNull: &t.Fields[0].Nullable})
	case types.MapKind:
		key, value := t.Fields[0], t.Fields[1]
		return json.MarshalEncode(out, jsonNested{Kind: "map", Key: &jsonType{key.Type}, Value: &jsonType{value.Type}, ValueContainsNull: &value.Nullable})
	case types.StructKind:
		fields := make([]jsonField, len(t.Fields))
		for i, f := range t.Fields {
			if fields[i] = (jsonField{f.Name, jsonType{f.Type}, f.Nullable, jsontext.Value(f.Metadata)}); f.Metadata == "" {
				fields[i].Metadata = jsontext.Value("{}")
			}
		}
		return json.MarshalEncode(out, jsonNested{Kind: "struct", Fields: fields})
	default:
		return out.WriteToken(jsontext.String(nameOf(t.Type)))
	}
}

func parseSchema(text string) ([]types.Field, error) {
	var t jsonType
	err := json.Unmarshal([]byte(text), &t)
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.Err != nil {
		err = semantic.Err
	}
	if err == nil && t.Kind != types.StructKind {
		err = errors.New("it is not a struct")
	}
	return t.Fields, err
}

func formatSchema(fields []types.Field) (string, error) {
	text, err := json.Marshal(jsonType{types.Struct(fields...)})
	return string(text), err
}

// mapFields returns a copy in which change has seen every field of a struct, at any depth, outermost first.
func mapFields(fields []types.Field, change func(types.Field) types.Field) []types.Field {
	var inside func(types.Type) types.Type
	inside = func(t types.Type) types.Type {
		switch t.Kind {
		case types.StructKind:
			t.Fields = mapFields(t.Fields, change)
		case types.ArrayKind, types.MapKind:
			t.Fields = slices.Clone(t.Fields)
			for i := range t.Fields {
				t.Fields[i].Type = inside(t.Fields[i].Type)
			}
		default:
		}
		return t
	}
	result := make([]types.Field, len(fields))
	for i, field := range fields {
		result[i] = change(field)
		result[i].Type = inside(result[i].Type)
	}
	return result
}

// anyField reports whether a field, element, key or value at any depth passes a test.
func anyField(fields []types.Field, test func(types.Field) bool) bool {
	return slices.ContainsFunc(fields, func(f types.Field) bool {
		return test(f) || f.Type.Kind != types.VariantKind && anyField(f.Type.Fields, test)
	})
}

func hasMeta(key string) func(types.Field) bool {
	return func(f types.Field) bool {
		_, ok := f.MetaAs[jsontext.Value](key)
		return ok
	}
}

// withoutOwnMeta drops what only this table's log means anything by.
func withoutOwnMeta(f types.Field) types.Field {
	if !strings.Contains(f.Metadata, `"delta.`) && !strings.Contains(f.Metadata, types.FieldIDKey) {
		return f
	}
	for _, key := range []string{
		physicalNameKey, columnIDKey, typeChangesKey, invariantKey, generatedKey, types.FieldIDKey,
		identityStartKey, identityStepKey, identityMarkKey, identityOwnKey, "delta.columnMapping.nested.ids",
	} {
		f = f.WithoutMeta(key)
	}
	return f
}

// fieldNamed returns the place of a field, or -1. Delta's names ignore case.
func fieldNamed(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

// typeChange is an entry of a field's record of widenings.
type typeChange struct {
	From string `json:"fromType"`
	To   string `json:"toType"`
	// Path leads to an element, key or value.
	Path string `json:"fieldPath,omitzero"`
}

// widens reports whether files that hold one type can be read as another.
func widens(from, to types.Type) bool {
	switch {
	case to.Kind == types.DecimalKind && from.Integral():
		digits := 10
		if from.Kind == types.LongKind {
			digits = 20
		}
		return to.Precision-to.Scale >= digits
	case to.Kind == types.DecimalKind:
		return from.Kind == to.Kind && !from.Equal(to) && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case to.Kind == types.DoubleKind:
		return from.Kind == types.FloatKind || from.Integral() && from.Kind != types.LongKind
	case to.Kind == types.TimestampNTZKind:
		return from.Kind == types.DateKind
	default:
		return from.Integral() && to.Integral() && from.Kind < to.Kind
	}
}

func checkTypeChanges(fields []types.Field) (err error) {
	anyField(fields, func(f types.Field) bool {
		changes, _ := f.MetaAs[[]typeChange](typeChangesKey)
		for _, change := range changes {
			from, _ := typeNamed(change.From) // an unknown one widens to nothing
			if to, _ := typeNamed(change.To); !widens(from, to) {
				err = fmt.Errorf("the change of `%s` from %s to %s is not supported", f.Name, change.From, change.To)
			}
		}
		return err != nil
	})
	return err
}

// splitNames reads a list such as "a, b.`c d`".
func splitNames(list string) (names [][]string) {
	var name []string
	var part strings.Builder
	quoted := false
	for i := 0; i <= len(list); i++ {
		switch {
		case i < len(list) && list[i] == '`' && quoted && strings.HasPrefix(list[i+1:], "`"):
			part.WriteByte('`')
			i++
		case i < len(list) && list[i] == '`':
			quoted = !quoted
		case i < len(list) && (quoted || !strings.ContainsRune(",. \t\n", rune(list[i]))):
			part.WriteByte(list[i])
		case i < len(list) && list[i] == '.':
			name = append(name, part.String())
			part.Reset()
		case (i == len(list) || list[i] == ',') && part.Len() > 0:
			names, name = append(names, append(name, part.String())), nil
			part.Reset()
		}
	}
	return names
}

// joinName spells a name as splitNames and SQL read it.
func joinName(name []string) string {
	parts := slices.Clone(name)
	for i, part := range parts {
		if strings.ContainsFunc(part, func(r rune) bool { return r != '_' && (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') }) {
			parts[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
		}
	}
	return strings.Join(parts, ".")
}
