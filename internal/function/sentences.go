package function

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("sentences", "Splits text into sentences, and those into words. A language and a country may follow.",
		returns(types.Array(types.Array(types.String, false), false), StringParam, StringParam, StringParam).optional("", "").
			onNulls().orNull().orError().appending(appendSentences),
		Example{"sentences('Hi there! It isn\\'t 3.5 miles.')", "[[Hi, there], [It, isn't, 3.5, miles]]"})
}

func appendSentences(r *runner, row int, sentences *vector.Vector) {
	if r.Args[0].IsNull(row) {
		r.null[bool]()
		return
	}
	if len(r.Args) > 1 && !r.Args[1].IsNull(row) && strings.EqualFold(r.stringAt(1, row), "th") {
		r.fail[bool](sqlerr.Unsupported, "`sentences` in Thai is not supported.")
		return
	}
	words := sentences.Children()[0]
	for rest := r.stringAt(0, row); rest != ""; {
		first, sentence := words.Len(), rest[:sentenceLength(rest)]
		for rest = rest[len(sentence):]; sentence != ""; {
			word := sentence[:wordLength(sentence)]
			if c, _ := utf8.DecodeRuneInString(word); unicode.IsLetter(c) || unicode.IsDigit(c) {
				appendPiece(words, word)
			}
			sentence = sentence[len(word):]
		}
		sentences.Resize(sentences.Len() + 1)
		sentences.Values[vector.Span]()[sentences.Len()-1] = vector.Span{Offset: uint32(first), Len: uint32(words.Len() - first)}
	}
}

func isQuotationMark(c rune) bool { return c == '"' || c == '\'' }

func opensPhrase(c rune) bool { return isQuotationMark(c) || unicode.In(c, unicode.Ps, unicode.Pi) }

func closesPhrase(c rune) bool { return isQuotationMark(c) || unicode.In(c, unicode.Pe, unicode.Pf) }

// sentenceLength finds the end of the first sentence as Java's BreakIterator
// does: a full stop ends one only before a space and something other than a digit or a small letter.
func sentenceLength(s string) int {
	const certain, doubtful = "!?。！？", ".．"
	for rest := s; ; {
		at := strings.IndexAny(rest, certain+doubtful+"\u2029")
		if at < 0 {
			return len(s)
		}
		mark, size := utf8.DecodeRuneInString(rest[at:])
		if rest = rest[at+size:]; mark == '\u2029' {
			return len(s) - len(rest)
		}
		ends := strings.ContainsRune(certain, mark)
		closed := strings.TrimLeftFunc(rest, func(c rune) bool {
			return closesPhrase(c) || strings.ContainsRune(doubtful, c) || ends && strings.ContainsRune(certain, c)
		})
		rest = strings.TrimLeftFunc(closed, unicode.IsSpace)
		following := strings.TrimLeftFunc(rest, opensPhrase)
		next, _ := utf8.DecodeRuneInString(following)
		spaces := len(closed) - len(rest)
		continues := unicode.IsLower(next) && len(following) == len(rest) || unicode.IsNumber(next) || strings.ContainsRune(certain+doubtful+",;$", next)
		if ends || following != "" && (spaces > 1 || spaces == 1 && !continues) {
			return len(s) - len(rest)
		}
	}
}

// scriptsWithoutSpaces each make a word of a run of their own characters.
var scriptsWithoutSpaces = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana}

func isSpacedLetter(c rune) bool {
	return (unicode.IsLetter(c) || unicode.IsMark(c)) && (c < 0x2e80 || !unicode.In(c, scriptsWithoutSpaces...))
}

// wordLength returns the bytes of the first word or number, or else of the first character.
func wordLength(s string) int {
	previous, end := utf8.DecodeRuneInString(s)
	for _, script := range scriptsWithoutSpaces {
		if unicode.Is(script, previous) {
			return len(s) - len(strings.TrimLeftFunc(s, func(c rune) bool { return unicode.Is(script, c) || c == 'ー' }))
		}
	}
	if next, _ := utf8.DecodeRuneInString(s[end:]); !isSpacedLetter(previous) && !unicode.IsNumber(previous) &&
		(!unicode.IsNumber(next) || previous != '#' && previous != '.' && !unicode.Is(unicode.Sc, previous)) {
		return end
	}
	for end < len(s) {
		c, size := utf8.DecodeRuneInString(s[end:])
		next, _ := utf8.DecodeRuneInString(s[end+size:])
		switch {
		case isSpacedLetter(c), unicode.IsNumber(c):
		case isSpacedLetter(previous) && isSpacedLetter(next) && (isQuotationMark(c) || c == '.' || unicode.In(c, unicode.Pd, unicode.Pc)):
		case unicode.IsNumber(previous) && unicode.IsNumber(next) && (isQuotationMark(c) || c == '.' || c == ','):
		case unicode.IsNumber(previous) && strings.ContainsRune("%&¢‰", c):
			return end + size
		default:
			return end
		}
		previous, end = c, end+size
	}
	return end
}
