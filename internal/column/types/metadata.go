package types

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
)

// Keys of a field's metadata, as Spark spells them.
const (
	CommentKey = "comment"
	// DefaultKey holds the SQL of a column's default.
	DefaultKey = "CURRENT_DEFAULT"
	// DeclaredTypeKey holds the type of a column that has CHAR or VARCHAR in it.
	DeclaredTypeKey = "__CHAR_VARCHAR_TYPE_STRING"
	// FieldIDKey holds the number that identifies a field in Parquet files.
	FieldIDKey = "parquet.field.id"
)

func (f Field) entries() map[string]jsontext.Value {
	entries := map[string]jsontext.Value{}
	_ = json.Unmarshal([]byte(f.Metadata), &entries) // what is no object has no entries
	return entries
}

// Meta returns the string that the field's metadata has for a key.
func (f Field) Meta(key string) (value string, ok bool) { return f.MetaAs[string](key) }

// MetaAs is Meta for a value of any type that JSON has.
func (f Field) MetaAs[T any](key string) (value T, ok bool) {
	if f.Metadata == "" {
		return value, false
	}
	ok = json.Unmarshal(f.entries()[key], &value) == nil
	return value, ok
}

// WithMeta returns the field with a string, or another value that JSON has, in its metadata.
func (f Field) WithMeta(key string, value any) Field {
	entries := f.entries()
	entries[key], _ = json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // invalid UTF-8 is replaced
	return f.withEntries(entries)
}

// WithoutMeta returns the field without a key in its metadata.
func (f Field) WithoutMeta(key string) Field {
	entries := f.entries()
	delete(entries, key)
	return f.withEntries(entries)
}

func (f Field) withEntries(entries map[string]jsontext.Value) Field {
	if f.Metadata = ""; len(entries) > 0 {
		text, _ := json.Marshal(entries, json.Deterministic(true)) // each entry is valid JSON
		f.Metadata = string(text)
	}
	return f
}

// HasLengths reports whether CHAR or VARCHAR is anywhere in t.
func (t Type) HasLengths() bool {
	return t.Length > 0 || t.Padded || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.HasLengths() })
}

// WithoutLengths returns t with STRING for each CHAR and VARCHAR.
func (t Type) WithoutLengths() Type {
	if !t.HasLengths() {
		return t
	}
	t.Length, t.Padded, t.Fields = 0, false, slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = t.Fields[i].Type.WithoutLengths()
	}
	return t
}
