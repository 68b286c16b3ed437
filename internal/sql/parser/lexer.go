package parser

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // an identifier in backquotes
	stringToken
	numberToken
	symbolToken
	unclosedQuoteToken
	unclosedCommentToken
)

type token struct {
	kind tokenKind
	// key is a symbol, or a word in upper case. No other token has one, so a
	// comparison with it finds keywords and punctuation alike.
	key        string
	start, end int
	position   sqlerr.Position
	partner    int // of an opening parenthesis, the index of the closing one
	parameter  int // of a ?, the number of those before it
	// bound is the literal that took the place of a parameter marker.
	bound string
}

// lexer cuts text into tokens. It never fails: what it cannot read becomes a
// token that no rule accepts, since SET takes any text as a value.
type lexer struct {
	text   string
	offset int
	inHint bool
	// position is that of the byte at counted.
	position sqlerr.Position
	counted  int
}

func newLexer(text string) *lexer {
	return &lexer{text: text, position: sqlerr.Position{Line: 1}}
}

func (l *lexer) next() token {
	closed := l.skipBlanks()
	for ; l.counted < l.offset; l.counted++ {
		if c := l.text[l.counted]; c == '\n' {
			l.position = sqlerr.Position{Line: l.position.Line + 1}
		} else if utf8.RuneStart(c) {
			l.position.Column++
		}
	}
	t := token{start: l.offset, position: l.position}
	size := len(l.text) - l.offset
	if closed {
		t.kind, size = l.measure(l.text[l.offset:])
	} else {
		t.kind = unclosedCommentToken
	}
	l.offset += size
	t.end = l.offset
	if t.kind == wordToken || t.kind == symbolToken {
		t.key = strings.ToUpper(l.text[t.start:t.end])
	}
	return t
}

// skipBlanks passes white space and comments. It stops at the start of a
// comment that never ends, and then reports false.
func (l *lexer) skipBlanks() bool {
	for l.offset < len(l.text) {
		rest := l.text[l.offset:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r):
		case strings.HasPrefix(rest, "--"):
			size = lineCommentSize(rest)
		case strings.HasPrefix(rest, "/*") && !strings.HasPrefix(rest, "/*+"):
			if size = blockCommentSize(rest); size < 0 {
				return false
			}
		default:
			return true
		}
		l.offset += size
	}
	return true
}

// lineCommentSize lets a backslash at the end of a line continue the comment.
func lineCommentSize(text string) int {
	for i := range len(text) {
		if text[i] == '\r' || text[i] == '\n' && text[i-1] != '\\' {
			return i
		}
	}
	return len(text)
}

// blockCommentSize counts nested comments, and returns -1 if one is left open.
func blockCommentSize(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch {
		case text[i:i+2] == "/*" && !strings.HasPrefix(text[i:], "/*+"):
			depth++
			i++
		case text[i:i+2] == "*/":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// longSymbols leaves out >> and >>>, which also close nested types.
var longSymbols = []string{"<=>", "<=", ">=", "<>", "!=", "!<", "!>", "==", "<<", "||", "|>", "->", "=>", "::"}

func (l *lexer) measure(rest string) (tokenKind, int) {
	if rest == "" {
		return endToken, 0
	}
	switch c := rest[0]; {
	case c == '`':
		return measureQuoted(rest, quotedToken, 0, false)
	case isQuote(c):
		return measureQuoted(rest, stringToken, 0, true)
	case c|0x20 == 'r' && len(rest) > 1 && isQuote(rest[1]):
		return measureQuoted(rest, stringToken, 1, false)
	case strings.HasPrefix(rest, "/*+"):
		l.inHint = true
		return symbolToken, 3
	case l.inHint && strings.HasPrefix(rest, "*/"):
		l.inHint = false
		return symbolToken, 2
	}
	word := wordSize(rest)
	if number := numberSize(rest); number > 0 && number >= word {
		return numberToken, number
	}
	if word > 0 {
		return wordToken, word
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(rest, symbol) {
			return symbolToken, len(symbol)
		}
	}
	_, size := utf8.DecodeRuneInString(rest)
	return symbolToken, size
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// measureQuoted finds the end of the quotation that opens at text[open].
func measureQuoted(text string, kind tokenKind, open int, backslashes bool) (tokenKind, int) {
	quote := text[open]
	for i := open + 1; i < len(text); i++ {
		switch {
		case backslashes && text[i] == '\\':
			i++
		case text[i] != quote:
		case open == 0 && i+1 < len(text) && text[i+1] == quote:
			i++
		default:
			return kind, i + 1
		}
	}
	return unclosedQuoteToken, len(text)
}

func wordSize(text string) int {
	for i, r := range text {
		if r != '_' && (r < '0' || r > '9') && !unicode.IsLetter(r) {
			return i
		}
	}
	return len(text)
}

func digitsEnd(text string, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

// numberSize measures a number with its exponent and suffix. One with a
// fraction must not run into a word, so that t1.2x stays a qualified name.
func numberSize(text string) int {
	whole := digitsEnd(text, 0)
	i := whole
	if i < len(text) && text[i] == '.' {
		i = digitsEnd(text, i+1)
	}
	if whole == 0 && i <= 1 {
		return 0
	}
	if i+1 < len(text) && text[i]|0x20 == 'e' {
		digits := i + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if end := digitsEnd(text, digits); end > digits {
			i = end
		}
	}
	switch suffix := strings.ToUpper(text[i : i+wordSize(text[i:])]); suffix {
	case "", "D", "F", "BD":
		return i + len(suffix)
	case "L", "S", "Y":
		if i == whole {
			return i + 1
		}
	}
	return whole
}

// unquote returns the value of a string token.
func unquote(text string) string { return unquoteWith(text, true) }

// unquoteWith is unquote, where two quotes stand for one only if doubled is set, and otherwise for nothing.
func unquoteWith(text string, doubled bool) string {
	quote := text[0]
	if !isQuote(quote) {
		return text[2 : len(text)-1]
	}
	text = text[1 : len(text)-1]
	if strings.IndexByte(text, '\\') < 0 && strings.IndexByte(text, quote) < 0 {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i += unescape(&b, text[i+1:])
			continue
		}
		if text[i] != quote || doubled {
			b.WriteByte(text[i])
		}
		if text[i] == quote {
			i++
		}
	}
	return b.String()
}

// unescape writes the character that follows a backslash, and returns the bytes it read.
func unescape(b *strings.Builder, text string) int {
	if r, ok := codePoint(text, "u", 4, 16); ok {
		if low, ok := codePoint(text[5:], `\u`, 4, 16); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			b.WriteRune(utf16.DecodeRune(r, low))
			return 11
		}
		if utf16.IsSurrogate(r) {
			r = '?'
		}
		b.WriteRune(r)
		return 5
	}
	if r, ok := codePoint(text, "U", 8, 16); ok {
		b.WriteRune(r)
		return 9
	}
	if r, ok := codePoint(text, "", 3, 8); ok && r < utf8.RuneSelf {
		b.WriteRune(r)
		return 3
	}
	if i := strings.IndexByte("0bnrtZ", text[0]); i >= 0 {
		b.WriteByte("\x00\b\n\r\t\x1a"[i])
		return 1
	}
	if text[0] == '%' || text[0] == '_' { // LIKE patterns keep their escapes
		b.WriteByte('\\')
	}
	b.WriteByte(text[0])
	return 1
}

func codePoint(text, prefix string, digits, base int) (rune, bool) {
	text, ok := strings.CutPrefix(text, prefix)
	if !ok || len(text) < digits {
		return 0, false
	}
	value, err := strconv.ParseUint(text[:digits], base, 31)
	return rune(value), err == nil
}
