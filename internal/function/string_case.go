package function

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text"
)

func init() {
	define("upper ucase", "Returns a string in upper case.", changeCase('a', cases.Upper),
		Example{"upper('SparkSql')", "SPARKSQL"}, Example{"upper('straße')", "STRASSE"})
	define("lower lcase", "Returns a string in lower case.", changeCase('A', cases.Lower),
		Example{"lower('SparkSql, @Z[ And More')", "sparksql, @z[ and more"})
	define("initcap", "Returns a string with the first letter after each space in upper case, and the others in lower.",
		returns(types.String, StringParam).unary(initcap), Example{"initcap('sPark sql-éA éA')", "Spark Sql-éa Éa"})
}

// flipLetters changes the case of those among eight ASCII bytes that are one of the 26 from first on.
func flipLetters(word, first uint64) uint64 {
	const ones = asciiMask >> 7
	return word ^ ((word+(128-first)*ones)&^(word+(128-26-first)*ones)&asciiMask)>>2
}

func validUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string(text.AppendValidUTF8(nil, bytesOf(s)))
}

func changeCase(first uint64, unicode func(language.Tag, ...cases.Option) cases.Caser) binder {
	return returns(types.String, StringParam).batch(func(r *runner) {
		in, arena, caser := r.Args[0].Values[vector.View](), r.Out.Arena(), r.state[*cases.Caser]()
		r.fill(r.Out.Values[vector.View](), func(row int) vector.View {
			view := &in[row]
			if view.Inline() && (view.Head|view.Tail)&asciiMask == 0 { // the length is too small to be a letter
				return vector.View{Head: flipLetters(view.Head, first), Tail: flipLetters(view.Tail, first)}
			}
			if !isASCII(view.Text()) {
				if *caser == nil {
					*caser = new(unicode(language.Und))
				}
				return vector.CopyView(arena, bytesOf((*caser).String(validUTF8(view.Text()))))
			}
			src, dst := view.Bytes(), arena.Bytes(view.Len())
			for i := 0; i < len(src); i += 8 {
				at := min(i, len(src)-8)
				binary.LittleEndian.PutUint64(dst[at:], flipLetters(binary.LittleEndian.Uint64(src[at:]), first))
			}
			return vector.ViewOf(dst)
		})
	})
}

func initcap(r *runner, s string) string {
	b := r.scratch()
	if isASCII(s) {
		for i, c := range bytesOf(s) {
			first := uint64('A')
			if i == 0 || s[i-1] == ' ' {
				first = 'a'
			}
			b = append(b, byte(flipLetters(uint64(c), first)))
		}
		return r.built(b)
	}
	casers := r.state[[]cases.Caser]()
	if *casers == nil {
		*casers = []cases.Caser{cases.Title(language.Und), cases.Lower(language.Und)}
	}
	for word := range strings.SplitAfterSeq(validUTF8(s), " ") {
		_, size := utf8.DecodeRuneInString(word)
		title, lower := (*casers)[0], (*casers)[1]
		b = append(append(b, title.String(word[:size])...), lower.String(word)[len(lower.String(word[:size])):]...)
	}
	return r.built(b)
}
