// Package jsontext reads JSON as Spark does, for files and functions alike. It
// finds tokens in padded buffers, turns them into vectors a column at a time,
// and infers their types.
package jsontext

import (
	"bytes"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/text"
)

// Options are Spark's options for reading JSON, apart from those on files and on malformed records.
type Options struct {
	Syntax text.JSONSyntax
	Times  text.TimeFormats
	// These change the types that are inferred.
	primitivesAsString, prefersDecimal, inferTimestamp, dropNullFields bool
}

// usualSyntax is Spark's default, and what the scanner takes by itself.
var usualSyntax = text.JSONSyntax{SingleQuotes: true, NonFinite: true}

// NewOptions reads the options that the user gave.
func NewOptions(given text.Options) (o *Options, err error) {
	o = &Options{Syntax: usualSyntax}
	if o.Times, err = text.NewTimeFormats(given, true); err != nil {
		return o, err
	}
	return o, given.Flags(map[string]*bool{
		"allowComments": &o.Syntax.Comments, "allowUnquotedFieldNames": &o.Syntax.BareNames, "allowSingleQuotes": &o.Syntax.SingleQuotes,
		"allowNumericLeadingZeros": &o.Syntax.LeadingZeros, "allowNonNumericNumbers": &o.Syntax.NonFinite,
		"allowBackslashEscapingAnyCharacter": &o.Syntax.AnyEscape, "allowUnquotedControlChars": &o.Syntax.ControlCharacters,
		"primitivesAsString": &o.primitivesAsString, "prefersDecimal": &o.prefersDecimal,
		"inferTimestamp": &o.inferTimestamp, "dropFieldIfAllNull": &o.dropNullFields,
	})
}

// UsualSyntax reports whether the scanner can read lines as they are, without Syntax.Normalize.
func (o *Options) UsualSyntax() bool { return o.Syntax == usualSyntax }

// Readable reports whether JSON can be read as a type: the keys of its maps must be strings.
func Readable(t types.Type) bool {
	for _, field := range t.Fields {
		if !Readable(field.Type) {
			return false
		}
	}
	return t.Kind != types.MapKind || t.Element().Kind == types.StringKind
}

// Loader makes tokens of documents that may lie anywhere, span lines, and use any syntax that is allowed.
type Loader struct {
	Syntax  text.JSONSyntax
	scratch []byte
}

// Load copies a document into the arena, and returns its first value; what
// follows that is ignored. The token is zero if there is none, and the
// document is valid only if it is blank.
func (l *Loader) Load(arena *memory.Arena, document []byte) (value Token, valid bool) {
	if document = bytes.TrimLeft(document, " \t\r\n"); len(document) == 0 {
		return Token{}, true
	}
	// The scanner would take single quotes and words such as NaN, so any that may be one goes the long way.
	if (l.Syntax.SingleQuotes || bytes.IndexByte(document, '\'') < 0) && (l.Syntax.NonFinite || !mayHoldNonFinite(document)) {
		if value = scan(arena, document); value.Size > 0 {
			return value, true
		}
	}
	if l.scratch, _, valid = l.Syntax.Normalize(l.scratch[:0], document); !valid || len(l.scratch) == 0 {
		return Token{}, valid
	}
	value = scan(arena, l.scratch)
	return value, value.Size > 0
}

func mayHoldNonFinite(document []byte) bool {
	return bytes.Contains(document, []byte("NaN")) || bytes.Contains(document, []byte("Infinity")) || bytes.Contains(document, []byte("INF"))
}

func scan(arena *memory.Arena, document []byte) Token {
	line := arena.Bytes(len(document) + 1)
	line[copy(line, document)] = '\n'
	start := memory.AddressOf(&line[0])
	end, escaped := ValueEnd(start, 0)
	if bare := line[0]|0x20 != '{' && !isQuote(line[0]); end == Invalid || bare && ByteAt(end) > ' ' {
		arena.Shrink(len(line))
		return Token{}
	}
	return Between(start, end, escaped)
}
