package function

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

func init() {
	define("hex", "Returns a number, string or binary in hexadecimal.",
		returns(types.String, Parameter{types.Long, types.Binary, types.String}).batch(func(r *runner) {
			if r.Args[0].Layout == types.ViewLayout {
				r.unary(hexOfBytes)
			} else {
				r.unary(hexOfNumber)
			}
		}), Example{"hex(17)", "11"}, Example{"hex('Spark')", "537061726B"})
	define("unhex", "Returns the bytes that hexadecimal digits stand for, or NULL if there is anything else.",
		returns(types.Binary, StringParam).orNull().unary(func(r *runner, s string) string {
			b, ok := appendUnhex(r.scratch(), s)
			if !ok {
				return r.null[string]()
			}
			return r.built(b)
		}), Example{"unhex('537061726B')", "Spark"})
	define("base64", "Returns a binary in Base64, in lines of 76 characters.", returns(types.String, BinaryParam).unary(toBase64),
		Example{"base64('Spark SQL')", "U3BhcmsgU1FM"})
	define("unbase64", "Returns the bytes that Base64 stands for, passing over other characters.",
		returns(types.Binary, StringParam).orError().unary(func(r *runner, s string) string {
			b, ok := appendUnbase64(r.scratch(), s, false)
			if !ok {
				return r.fail[string](sqlerr.InvalidConversion, "%s is not valid Base64.", r.shown(0))
			}
			return r.built(b)
		}), Example{"unbase64('U3BhcmsgU1FM')", "Spark SQL"})
	define("to_binary", "Reads a binary in the format hex, which is the default, base64 or utf-8.", toBinary(false), Example{"to_binary('616263')", "abc"})
	define("try_to_binary", "Is to_binary, with NULL for invalid text.", toBinary(true), Example{"try_to_binary('a!', 'base64')", "NULL"})
	define("encode", "Returns a string's bytes in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32.",
		returns(types.Binary, StringParam, StringParam).orError().binary(encodeString), Example{"hex(encode('é', 'utf-16'))", "FEFF00E9"})
	define("decode", "Returns the string that bytes stand for in one of the character sets of encode. With more arguments, "+
		"decode(value, candidate, result, ...) returns the result after the first candidate that equals the value, or else an odd last argument.",
		returns(types.String, BinaryParam, StringParam).orError().binary(decodeString), Example{"decode(X'E9', 'iso-8859-1')", "é"}, Example{"decode(2, 1, 'one', 2, 'two', 'many')", "two"})

	define("is_valid_utf8", "Returns whether a string is valid UTF-8.",
		returns(types.Boolean, StringParam).unary(func(_ *runner, s string) bool { return utf8.ValidString(s) }), Example{"is_valid_utf8(X'80')", "false"})
	define("make_valid_utf8", "Replaces what is not valid UTF-8 with U+FFFD.",
		returns(types.String, StringParam).unary(func(_ *runner, s string) string { return validUTF8(s) }), Example{"make_valid_utf8(X'61E28262')", "a\uFFFDb"})
	define("validate_utf8", "Returns a string if it is valid UTF-8, and otherwise fails.", validating(false), Example{"validate_utf8('é')", "é"})
	define("try_validate_utf8", "Returns a string if it is valid UTF-8, and otherwise NULL.", validating(true), Example{"try_validate_utf8(X'80')", "NULL"})
}

// orErrorUnless says that the body may call failUnless with the same argument.
func (s signature) orErrorUnless(try bool) signature {
	s.nullable, s.fails = s.nullable || try, !try
	return s
}

// failUnless is null in a try_ function and otherwise fail, whatever the mode.
func (r *runner) failUnless[R any](try bool, class *sqlerr.Class, format string) R {
	if try {
		return r.null[R]()
	}
	return r.fail[R](class, format, r.shown(0))
}

func validating(try bool) binder {
	return returns(types.String, StringParam).orErrorUnless(try).unary(func(r *runner, s string) piece {
		if !utf8.ValidString(s) {
			return r.failUnless[piece](try, sqlerr.InvalidUTF8, "%+q is not valid UTF-8.")
		}
		return piece(s)
	})
}

func hexOfBytes(r *runner, s string) string { return r.built(text.AppendHex(r.scratch(), bytesOf(s))) }

func hexOfNumber(r *runner, x int64) string {
	return r.built(upperDigits(strconv.AppendUint(r.scratch(), uint64(x), 16)))
}

func appendUnhex(dst []byte, s string) ([]byte, bool) {
	if len(s)%2 != 0 {
		s = "0" + s
	}
	dst, err := hex.AppendDecode(dst, bytesOf(s))
	return dst, err == nil
}

func toBase64(r *runner, s string) string {
	b := r.scratch()
	if r.settings.UnchunkedBase64 {
		return r.built(base64.StdEncoding.AppendEncode(b, bytesOf(s)))
	}
	for line := range slices.Chunk(bytesOf(s), 57) {
		if len(b) > 0 {
			b = append(b, "\r\n"...)
		}
		b = base64.StdEncoding.AppendEncode(b, line)
	}
	return r.built(b)
}

// appendUnbase64 decodes Base64 whose padding may be missing, among white space or, unless strict, any other characters.
func appendUnbase64(dst []byte, s string, strict bool) ([]byte, bool) {
	padding := 0
	for i, c := range bytesOf(s) {
		switch {
		case c == '=' && padding > 0 && strict && s[i-1] != '=':
			return dst, false
		case c == '=':
			padding++
		case c|0x20-'a' < 26 || c-'0' < 10 || c == '+' || c == '/':
			if dst = append(dst, c); padding > 0 {
				return dst, false
			}
		case strict && c != ' ' && (c < '\t' || c > '\r'):
			return dst, false
		}
	}
	digits := len(dst)
	dst, err := base64.RawStdEncoding.AppendDecode(dst, dst)
	return append(dst[:0], dst[digits:]...), err == nil && (padding == 0 || digits%4+padding == 4 && padding < 3)
}

func toBinary(try bool) binder {
	formats := map[string]func(dst []byte, s string) ([]byte, bool){
		"hex":   appendUnhex,
		"utf-8": func(dst []byte, s string) ([]byte, bool) { return append(dst, s...), true },
		"base64": func(dst []byte, s string) ([]byte, bool) {
			return appendUnbase64(dst, s, true)
		},
	}
	formats["utf8"] = formats["utf-8"]
	return returns(types.Binary, StringParam, StringParam).optional("hex").orErrorUnless(try).resolving(func(r *Request, _ *Scalar) error {
		if len(r.Args) < 2 {
			return nil
		}
		if name, _ := r.constantString(1); r.Args[1].Value != nil && formats[strings.ToLower(name)] == nil && !try {
			return sqlerr.InvalidArgument.New("The format of `%s` must be 'hex', 'utf-8', 'utf8' or 'base64'.", r.Name)
		}
		return r.CheckConstant(1)
	}).binary(func(r *runner, s, name string) string {
		if read := formats[strings.ToLower(name)]; read != nil {
			if b, ok := read(r.scratch(), s); ok {
				return r.built(b)
			}
		}
		return r.failUnless[string](try, sqlerr.InvalidConversion, "%s is not a binary in that format. Use `try_to_binary` to get NULL instead.")
	})
}

// charset describes an encoding by the bytes of its code unit, with 0 for UTF-8.
type charset struct {
	unit    int
	largest rune
	little  bool
	marked  bool // it may start with a byte order mark
	// other is set for a character set beyond the standard ones.
	other encoding.Encoding
}

var charsets = map[string]charset{
	"us-ascii": {unit: 1, largest: 0x7f}, "iso-8859-1": {unit: 1, largest: 0xff}, "utf-8": {largest: utf8.MaxRune},
	"utf-16be": {unit: 2, largest: utf8.MaxRune}, "utf-16le": {unit: 2, largest: utf8.MaxRune, little: true},
	"utf-16": {unit: 2, largest: utf8.MaxRune, marked: true}, "utf-32": {unit: 4, largest: utf8.MaxRune, marked: true},
}

const byteOrderMark = 0xfeff

func (r *runner) charset(name string) charset {
	set, err := r.state[memo[charset]]().get(name, func(name string) (charset, error) {
		set, ok := charsets[strings.ToLower(name)]
		if !ok && r.settings.AnyCharset {
			set, ok = anyCharset(name)
		}
		if !ok {
			return set, sqlerr.InvalidCharset.New("'%s' is not one of US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE and UTF-32.", name)
		}
		return set, nil
	})
	if err != nil {
		r.raise[bool](err)
	}
	return set
}

// anyCharset finds a character set by one of the names that IANA or Java give it.
func anyCharset(name string) (charset, bool) {
	name = text.CharsetName(name)
	if set, ok := charsets[name]; ok {
		return set, true
	}
	other := text.Charset(name)
	return charset{other: other}, other != nil
}

func (r *runner) encodeOther(other encoding.Encoding, s, name string) string {
	encoder := other.NewEncoder()
	if r.settings.ReplaceBadCharacters {
		s = strings.Map(func(c rune) rune {
			if _, err := encoder.String(string(c)); err != nil {
				return '?'
			}
			return c
		}, s)
	}
	encoded, err := encoder.String(s)
	if err != nil {
		return r.fail[string](sqlerr.MalformedCharacters, "%s has characters that %s lacks.", r.shown(0), name)
	}
	return encoded
}

func (c charset) appendUnit(dst []byte, unit rune) []byte {
	var b [4]byte
	if c.little {
		binary.LittleEndian.PutUint32(b[:], uint32(unit))
		return append(dst, b[:c.unit]...)
	}
	binary.BigEndian.PutUint32(b[:], uint32(unit))
	return append(dst, b[4-c.unit:]...)
}

// cutUnit returns -1 if s is too short.
func (c charset) cutUnit(s string) (unit rune, rest string) {
	if len(s) < c.unit {
		return -1, ""
	}
	for i := range c.unit {
		if c.little {
			i = c.unit - 1 - i
		}
		unit = unit<<8 | rune(s[i])
	}
	return unit, s[c.unit:]
}

func encodeString(r *runner, s, name string) string {
	set, b := r.charset(name), r.scratch()
	if s = validUTF8(s); set.other != nil {
		return r.encodeOther(set.other, s, name)
	} else if set.unit == 0 || s == "" {
		return s
	}
	if set.marked && set.unit == 2 {
		b = set.appendUnit(b, byteOrderMark)
	}
	for _, c := range s {
		if c > set.largest && r.settings.ReplaceBadCharacters {
			c = '?'
		} else if c > set.largest {
			return r.fail[string](sqlerr.MalformedCharacters, "%s has no character %q.", name, c)
		}
		if set.unit == 2 && c > 0xffff {
			var high rune
			high, c = utf16.EncodeRune(c)
			b = set.appendUnit(b, high)
		}
		b = set.appendUnit(b, c)
	}
	return r.built(b)
}

func decodeString(r *runner, s, name string) string {
	set, b := r.charset(name), r.scratch()
	if set.other != nil {
		decoded, err := set.other.NewDecoder().String(s)
		if err == nil && (r.settings.ReplaceBadCharacters || !strings.ContainsRune(decoded, utf8.RuneError)) {
			return decoded
		}
	} else if set.unit == 0 && (r.settings.ReplaceBadCharacters || utf8.ValidString(s)) {
		return validUTF8(s)
	}
	for _, little := range []bool{false, true} {
		if first, rest := (charset{unit: set.unit, little: little}).cutUnit(s); set.marked && first == byteOrderMark {
			s, set.little, set.marked = rest, little, false
		}
	}
	for s != "" {
		var c rune
		if c, s = set.cutUnit(s); set.unit == 2 && utf16.IsSurrogate(c) {
			var low rune
			if low, s = set.cutUnit(s); utf16.DecodeRune(c, low) != utf8.RuneError {
				c = utf16.DecodeRune(c, low)
			}
		}
		if bad := set.unit == 0 || c > set.largest || !utf8.ValidRune(c); bad && r.settings.ReplaceBadCharacters && set.unit > 0 {
			c = utf8.RuneError
		} else if bad {
			return r.fail[string](sqlerr.MalformedCharacters, "%s is not valid %s.", r.shown(0), name)
		}
		b = utf8.AppendRune(b, c)
	}
	return r.built(b)
}
