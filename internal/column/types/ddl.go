package types

import (
	"regexp"
	"strings"
)

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// QuoteName spells a name for SQL, in backquotes if it needs them.
func QuoteName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// QuoteString spells a string as a SQL literal.
func QuoteString(text string) string { return "'" + stringEscapes.Replace(text) + "'" }

// DDL is SQL in a form that parses back to t, with the comments and NOT NULL of struct fields.
func (t Type) DDL() string {
	if t.Kind != ArrayKind && t.Kind != MapKind && t.Kind != StructKind {
		return t.SQL()
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		if parts[i] = field.Type.DDL(); t.Kind == StructKind {
			parts[i] = field.ddl(": ")
		}
	}
	return strings.ToUpper(kindNames[t.Kind]) + "<" + strings.Join(parts, ", ") + ">"
}

// DDL spells the field as CREATE TABLE declares it.
func (f Field) DDL() string { return f.ddl(" ") }

func (f Field) ddl(separator string) string {
	text := QuoteName(f.Name) + separator + f.Type.DDL()
	if !f.Nullable {
		text += " NOT NULL"
	}
	if value, ok := f.Meta(DefaultKey); ok && separator == " " {
		text += " DEFAULT " + value
	}
	if comment, ok := f.Meta(CommentKey); ok {
		text += " COMMENT " + QuoteString(comment)
	}
	return text
}
