package text

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// JSONFormat holds the options of to_json and of JSON files. It is immutable.
type JSONFormat struct {
	location *time.Location
	times    TimeFormats
	// dropNulls leaves out the fields of structs that are NULL.
	dropNulls, pretty, asciiOnly bool
}

// NewJSONFormat reads Spark's options. As in Spark, those that do not concern writing are passed over.
func NewJSONFormat(settings *conf.Settings, options Options) (f *JSONFormat, err error) {
	f = &JSONFormat{location: settings.TimeZone, dropNulls: !settings.JSONKeepsNulls}
	if f.times, err = NewTimeFormats(options, false); err != nil {
		return nil, err
	}
	return f, options.Flags(map[string]*bool{"ignoreNullFields": &f.dropNulls, "pretty": &f.pretty, "writeNonAsciiCharacterAsCodePoint": &f.asciiOnly})
}

// JSONWriter writes values of one type with the bytes that Spark gives them. It
// belongs to one goroutine.
type JSONWriter struct {
	format *JSONFormat
	zone   *civil.Zone
	parts  []JSONWriter

	key      []byte   // for a struct's field: a comma, its quoted name and a colon
	shortKey [16]byte // the same, to be copied in one move if it fits

	vector  *vector.Vector
	nulls   []bool
	strings []vector.View // nil unless the type is STRING

	bare Bare

	compact, open []byte // for relayout
}

// NewWriter returns a writer for values of a type.
func (f *JSONFormat) NewWriter(t types.Type) *JSONWriter {
	w := &JSONWriter{format: f, zone: f.times.NewZone(f.location)}
	for _, field := range t.Fields {
		part := f.NewWriter(field.Type)
		part.key = append(AppendJSONString([]byte{','}, []byte(field.Name)), ':')
		copy(part.shortKey[:], part.key)
		w.parts = append(w.parts, *part)
	}
	return w
}

// Load names the flat vector whose rows Append writes.
func (w *JSONWriter) Load(v *vector.Vector) {
	w.vector, w.nulls, w.strings = v, v.Nulls(), nil
	if v.Type.Kind == types.StringKind {
		w.strings = v.Values[vector.View]()
	}
	w.bare = w.format.times.Bare(v)
	for i := range w.parts {
		w.parts[i].Load(v.Children()[i])
	}
}

// LoadFields is Load for a struct that is never NULL, given as its flat fields.
func (w *JSONWriter) LoadFields(fields []*vector.Vector) {
	w.vector = &anyStruct
	for i := range w.parts {
		w.parts[i].Load(fields[i])
	}
}

var anyStruct = vector.Vector{Type: types.Struct()}

// Append appends one row.
func (w *JSONWriter) Append(dst []byte, row int) []byte {
	if w.format.pretty || w.format.asciiOnly {
		return w.relayout(w.appendCompact(dst, row), len(dst))
	}
	return w.appendCompact(dst, row)
}

func (w *JSONWriter) appendCompact(dst []byte, row int) []byte {
	if w.nulls != nil && w.nulls[row] {
		return append(dst, "null"...)
	}
	if w.bare != nil && w.vector.Type.Kind == types.DateKind {
		return append(w.bare(append(dst, '"'), row), '"')
	} else if w.bare != nil {
		if printed := w.bare(dst, row); printed != nil {
			return printed
		}
	}
	switch v := w.vector; v.Type.Kind {
	case types.StructKind:
		return w.appendObject(dst, row)
	case types.ArrayKind, types.MapKind:
		return w.appendCollection(dst, v.Values[vector.Span]()[row])
	case types.StringKind:
		return AppendJSONString(dst, w.strings[row].Bytes())
	case types.BinaryKind:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Values[vector.View]()[row].Bytes()), '"')
	case types.DateKind, types.TimestampKind, types.TimestampNTZKind:
		var buffer [64]byte
		return AppendJSONString(dst, w.format.times.Append(buffer[:0], v, row, w.zone))
	case types.VariantKind:
		return AppendVariant(dst, variant.At(v, row), w.zone)
	case types.FloatKind:
		return w.appendPrinted(dst, row, !isFinite(float64(v.Values[float32]()[row])))
	case types.DoubleKind:
		return w.appendPrinted(dst, row, !isFinite(v.Values[float64]()[row]))
	default:
		return w.appendPrinted(dst, row, v.Type.Kind >= types.YearMonthKind)
	}
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (w *JSONWriter) appendPrinted(dst []byte, row int, quoted bool) []byte {
	printer := Printer{Scientific: true}
	if quoted {
		return append(printer.Append(append(dst, '"'), w.vector, row), '"')
	}
	return printer.Append(dst, w.vector, row)
}

// UnknownZoneName returns the error for when Pattern.Append fails.
func UnknownZoneName(zone *civil.Zone) *sqlerr.Error {
	return sqlerr.Unsupported.New("The pattern letter z is not supported in the time zone %s. Use VV or XXX.", zone.Location())
}

// closeList turns items that each start with a comma into a bracketed list.
func closeList(dst []byte, start int, opening, closing byte) []byte {
	if len(dst) == start {
		return append(dst, opening, closing)
	}
	dst[start] = opening
	return append(dst, closing)
}

func (w *JSONWriter) appendCollection(dst []byte, span vector.Span) []byte {
	start, values := len(dst), &w.parts[len(w.parts)-1]
	for e := int(span.Offset); e < int(span.Offset+span.Len); e++ {
		if dst = append(dst, ','); len(w.parts) == 2 {
			dst = append(w.parts[0].appendMapKey(dst, e), ':')
		}
		dst = values.appendCompact(dst, e)
	}
	if len(w.parts) == 2 {
		return closeList(dst, start, '{', '}')
	}
	return closeList(dst, start, '[', ']')
}

func (w *JSONWriter) appendMapKey(dst []byte, row int) []byte {
	if w.strings != nil {
		return AppendJSONString(dst, w.strings[row].Bytes())
	}
	w.compact = appendStored(w.compact[:0], w.vector, row)
	return AppendJSONString(dst, w.compact)
}

// appendStored writes a key as Spark holds it: dates and the like as numbers, and a struct as a list.
func appendStored(dst []byte, v *vector.Vector, row int) []byte {
	switch start, kind := len(dst), v.Type.Kind; {
	case v.IsNull(row):
	case kind == types.StructKind:
		for _, field := range v.Children() {
			dst = appendStored(append(dst, ','), field, row)
		}
		return closeList(dst, start, '[', ']')
	case kind == types.ArrayKind:
		span := v.Values[vector.Span]()[row]
		for e := range span.Len {
			dst = appendStored(append(dst, ','), v.Children()[0], int(span.Offset+e))
		}
		return closeList(dst, start, '[', ']')
	case kind >= types.DateKind && kind <= types.DayTimeKind:
		return strconv.AppendInt(dst, v.Integer(row), 10)
	}
	return Printer{Scientific: true}.Append(dst, v, row)
}

func (w *JSONWriter) appendObject(dst []byte, row int) []byte {
	start := len(dst)
	for i := range w.parts {
		part := &w.parts[i]
		if part.nulls != nil && part.nulls[row] {
			if !w.format.dropNulls {
				dst = append(append(dst, part.key...), "null"...)
			}
			continue
		}
		if part.strings == nil {
			dst = part.appendCompact(append(dst, part.key...), row)
			continue
		}
		// A string is copied in whole words, and written again if one of them needs care.
		view := &part.strings[row]
		length, keyLength := view.Len(), len(part.key)
		if room := keyLength + length + 32; cap(dst)-len(dst) < room {
			dst = slices.Grow(dst, room)
		}
		at := unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), len(dst))
		if *(*[16]byte)(at) = part.shortKey; keyLength > len(part.shortKey) {
			copy(dst[len(dst):cap(dst)], part.key)
		}
		at = unsafe.Add(at, keyLength+1)
		var special uint64
		if length <= vector.MaxInline {
			padding := &inlinePadding[length&15]
			low, high := view.Head>>32|view.Tail<<32, view.Tail>>32
			*(*[2]uint64)(at) = [2]uint64{low, high}
			special = needsEscape(low|padding[0]) | needsEscape(high|padding[1])
		} else {
			special = copyChecked(at, unsafe.Pointer(unsafe.SliceData(view.Bytes())), length)
		}
		if special&highBits != 0 {
			dst = AppendJSONString(dst[:len(dst)+keyLength], view.Bytes())
			continue
		}
		*(*byte)(unsafe.Add(at, -1)), *(*byte)(unsafe.Add(at, length)) = '"', '"'
		dst = dst[:len(dst)+keyLength+length+2]
	}
	return closeList(dst, start, '{', '}')
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// inlinePadding turns the zeros after a short string into spaces, which need no escape.
var inlinePadding = func() (padding [16][2]uint64) {
	for n := range padding {
		padding[n] = [2]uint64{' ' * lowBits << (8 * n), ' ' * lowBits << (8 * max(n-8, 0))}
	}
	return padding
}()

// needsEscape sets some high bit of a byte exactly when one of eight is a control
// character, a quote, a backslash or not ASCII. Flipping bit 1 moves the quote
// next to the control characters.
func needsEscape(word uint64) uint64 {
	return ((word ^ 2*lowBits) - 0x21*lowBits) | ((word ^ 0x5c*lowBits) - lowBits) | word
}

// copyChecked copies eight or more bytes, and returns their needsEscape.
func copyChecked(dst, src unsafe.Pointer, length int) (special uint64) {
	for i := 0; i < length-8; i += 8 {
		word := *(*uint64)(unsafe.Add(src, i))
		*(*uint64)(unsafe.Add(dst, i)), special = word, special|needsEscape(word)
	}
	word := *(*uint64)(unsafe.Add(src, length-8))
	*(*uint64)(unsafe.Add(dst, length-8)) = word
	return special | needsEscape(word)
}

var shortEscapes = [...]byte{'\b': 'b', '\t': 't', '\n': 'n', '\f': 'f', '\r': 'r', '"': '"', '\\': '\\'}

// AppendJSONString appends b in quotes. Invalid UTF-8 becomes U+FFFD.
func AppendJSONString(dst, b []byte) []byte {
	if !utf8.Valid(b) {
		b = AppendValidUTF8(nil, b)
	}
	dst = append(dst, '"')
	for {
		plain := plainRun(b, '"')
		if dst = append(dst, b[:plain]...); plain == len(b) {
			return append(dst, '"')
		}
		c := b[plain]
		dst, b = append(dst, '\\'), b[plain+1:]
		if short := shortEscapes[c]; short != 0 {
			dst = append(dst, short)
		} else {
			dst = append(dst, 'u', '0', '0', UpperHex[c>>4], UpperHex[c&15])
		}
	}
}

// AppendValidUTF8 appends b with U+FFFD for each sequence that is not UTF-8,
// counted as Java does: the longest start of a character is one sequence.
func AppendValidUTF8(dst, b []byte) []byte {
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError && size == 1 {
			for size < len(b) && (!utf8.FullRune(b[:size+1]) || b[0] == 0xed && size < 3 && !utf8.RuneStart(b[size])) {
				size++
			}
		}
		dst, b = utf8.AppendRune(dst, r), b[size:]
	}
	return dst
}
