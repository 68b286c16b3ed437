package parser

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// ParseTypeText reads a type in any form that programs give: columns or a type in
// SQL, or Spark's JSON.
func (o Options) ParseTypeText(text string) (types.Type, error) {
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, `"`) {
		var parsed jsonType
		if err := json.Unmarshal([]byte(text), &parsed); err != nil {
			return types.Null, sqlerr.Syntax.New("The JSON of a data type cannot be read: %w.", err)
		}
		return parsed.Type, nil
	}
	fields, err := parseWith(o, text, (*parser).schema)
	if err == nil {
		return types.Struct(fields...), nil
	}
	if t, typeErr := o.ParseType(text); typeErr == nil {
		return t, nil
	}
	return types.Null, err
}

// maxJSONDepth allows a few hundred levels of nested types.
const maxJSONDepth = 1000

// jsonType is a type as Spark writes it in JSON: a name, or an object for a nested one.
type jsonType struct{ types.Type }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *jsonType) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	if decoder.StackDepth() > maxJSONDepth {
		return sqlerr.Unsupported.New("A type nested this deeply is not supported.")
	}
	if decoder.PeekKind() == '"' {
		var name string
		if err := json.UnmarshalDecode(decoder, &name); err != nil {
			return err
		}
		t.Type, err = ParseType(name)
		return err
	}
	var nested struct {
		Type   string `json:"type"`
		Fields []struct {
			Name     string         `json:"name"`
			Type     jsonType       `json:"type"`
			Nullable *bool          `json:"nullable"`
			Metadata jsontext.Value `json:"metadata"`
		} `json:"fields"`
		ElementType       jsonType `json:"elementType"`
		ContainsNull      bool     `json:"containsNull"`
		KeyType           jsonType `json:"keyType"`
		ValueType         jsonType `json:"valueType"`
		ValueContainsNull bool     `json:"valueContainsNull"`
	}
	if err := json.UnmarshalDecode(decoder, &nested); err != nil {
		return err
	}
	switch nested.Type {
	case "array":
		t.Type = types.Array(nested.ElementType.Type, nested.ContainsNull)
	case "map":
		t.Type = types.Map(nested.KeyType.Type, nested.ValueType.Type, nested.ValueContainsNull)
	case "struct":
		t.Type = types.Struct()
		for _, field := range nested.Fields {
			parsed := types.Field{Name: field.Name, Type: field.Type.Type, Nullable: field.Nullable == nil || *field.Nullable}
			if notes := string(field.Metadata); notes != "{}" && notes != "null" {
				parsed.Metadata = notes
			}
			if collations, _ := parsed.MetaAs[map[string]string]("__COLLATIONS"); len(collations) > 0 {
				return sqlerr.Unsupported.New("The collation of %s is not supported.", field.Name)
			}
			t.Fields = append(t.Fields, parsed)
		}
	default:
		return sqlerr.Unsupported.New("The data type %s is not supported.", nested.Type)
	}
	return nil
}
