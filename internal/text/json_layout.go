package text

import (
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// relayout rewrites the compact JSON at the end of dst, from start on, as the
// options pretty and writeNonAsciiCharacterAsCodePoint ask.
func (w *JSONWriter) relayout(dst []byte, start int) []byte {
	w.compact = append(w.compact[:0], dst[start:]...)
	dst, w.open = dst[:start], w.open[:0]
	objects := 0
	// Objects put each field on a line of its own, and arrays stay on one.
	gap := func() {
		if w.open[len(w.open)-1] == '[' {
			dst = append(dst, ' ')
			return
		}
		dst = append(dst, '\n')
		for range objects {
			dst = append(dst, "  "...)
		}
	}
	for rest, quoted := w.compact, false; len(rest) > 0; {
		c, size := rest[0], 1
		switch {
		case c >= utf8.RuneSelf && w.format.asciiOnly:
			var r rune
			r, size = utf8.DecodeRune(rest)
			for _, unit := range utf16.AppendRune(nil, r) {
				dst = fmt.Appendf(dst, `\u%04X`, unit)
			}
		case c == '\\':
			dst, size = append(dst, rest[:2]...), 2
		case quoted || c == '"' || !w.format.pretty:
			dst, quoted = append(dst, c), quoted != (c == '"')
		case (c == '{' || c == '[') && rest[1] == c+2:
			dst, size = append(dst, c, ' ', c+2), 2
		case c == '{' || c == '[':
			if dst, w.open = append(dst, c), append(w.open, c); c == '{' {
				objects++
			}
			gap()
		case c == '}' || c == ']':
			if c == '}' {
				objects--
			}
			gap()
			dst, w.open = append(dst, c), w.open[:len(w.open)-1]
		case c == ',':
			dst = append(dst, c)
			gap()
		case c == ':':
			dst = append(dst, " : "...)
		default:
			dst = append(dst, c)
		}
		rest = rest[size:]
	}
	return dst
}
