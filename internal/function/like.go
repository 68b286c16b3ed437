package function

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

func init() {
	const wildcards = " `_` stands for one character and `%` for any number. The escape character is a backslash unless one is given."
	define(Like, "Returns whether a string matches a pattern."+wildcards, bindLike(false), Example{"'Spark' LIKE '_park%'", "true"})
	define("ilike", "Returns whether a string matches a pattern, in any case."+wildcards, bindLike(true), Example{"'Spark' ILIKE '_PARK'", "true"})
	define(StartsWith, "Returns whether a string or binary begins with another.", bindAffix(false, true), Example{"startswith('Spark', 'Sp')", "true"})
	define(EndsWith, "Returns whether a string or binary ends with another.", bindAffix(true, false), Example{"endswith('Spark', 'Sp')", "false"})
	define(Contains, "Returns whether a string or binary holds another.", bindAffix(true, true), Example{"contains('Spark', 'par')", "true"})
}

func bindAffix(anyBefore, anyAfter bool) binder {
	s := returns(types.Boolean, BytesParam, BytesParam).resolving(func(_ *Request, bound *Scalar) error {
		if !bound.Args[0].Equal(bound.Args[1]) {
			bound.Args = []types.Type{types.String, types.String}
		}
		return nil
	})
	s.takesConstant = true
	return s.batch(func(r *runner) {
		matchRows(r, false, func(p *likePattern, affix []byte) error {
			p.reset()
			if anyBefore {
				p.addAny()
			}
			for _, b := range affix {
				p.addByte(b)
			}
			if anyAfter {
				p.addAny()
			}
			return nil
		})
	})
}

func bindLike(anyCase bool) binder {
	return func(r *Request) (*Scalar, error) {
		escape := '\\'
		if len(r.Args) == 3 {
			given, _ := r.constantString(2)
			if utf8.RuneCountInString(given) != 1 {
				return nil, sqlerr.InvalidEscapeChar.New("The escape character of `%s` must be a constant string of one character.", r.Name)
			}
			escape, _ = utf8.DecodeRuneInString(given)
		}
		parse := func(p *likePattern, source []byte) error { return p.parse(source, escape) }
		s := returns(types.Boolean, StringParam, StringParam, StringParam).optional(`\`)
		pattern, constant := r.constantString(1)
		s.takesConstant, s.fails = true, !constant || parse(&likePattern{}, []byte(pattern)) != nil
		return s.batch(func(r *runner) { matchRows(r, anyCase, parse) })(r)
	}
}

// likeState is the pattern that was used last, with the text that it came from.
type likeState struct {
	pattern        likePattern
	source, folded []byte
	valid          bool
	lower          *cases.Caser
}

// fold returns s as lower does, with room after it for simd.Index to read.
func (state *likeState) fold(s []byte) []byte {
	folded := state.folded[:0]
	if isASCII(text.Borrow(s)) {
		for _, b := range s {
			folded = append(folded, byte(flipLetters(uint64(b), 'A')))
		}
	} else {
		if state.lower == nil {
			state.lower = new(cases.Lower(language.Und))
		}
		folded = append(folded, state.lower.String(validUTF8(text.Borrow(s)))...)
	}
	state.folded = slices.Grow(folded, memory.Padding)
	return state.folded
}

func matchRows(r *runner, anyCase bool, parse func(*likePattern, []byte) error) {
	state, flags := r.state[likeState](), r.Out.Values[bool]()
	texts, patterns := valuesOf[vector.View](r.Args[0]), valuesOf[vector.View](r.Args[1])
	use := func(source []byte) (err error) {
		if state.valid && bytes.Equal(source, state.source) {
			return nil
		}
		if state.source = append(state.source[:0], source...); anyCase {
			source = state.fold(source)
		}
		err = parse(&state.pattern, source)
		state.valid = err == nil
		return err
	}
	if patterns.mask == 0 && texts.mask != 0 && !anyCase && use(patterns.values[0].Bytes()) == nil {
		state.pattern.matchAll(flags, texts.values, r.Out.Nulls(), r.spare[uint32](0, r.Rows))
		return
	}
	r.eachRow(func(r *runner, i int) {
		if err := use(patterns.values[i&patterns.mask].Bytes()); err != nil {
			r.raise[bool](err)
			return
		}
		s := texts.values[i&texts.mask].Bytes()
		if anyCase {
			s = state.fold(s)
		}
		flags[i] = state.pattern.match(s)
	})
}

// likePattern is the stretches between a pattern's percent signs.
type likePattern struct {
	stretches []stretch
	bytes     []byte
	wild      []bool // for each of bytes, whether it stands for any character
}

type stretch struct {
	first, end int
	wild       bool
}

func (p *likePattern) reset() {
	p.stretches, p.bytes, p.wild = append(p.stretches[:0], stretch{}), p.bytes[:0], p.wild[:0]
}

func (p *likePattern) addAny() {
	p.stretches = append(p.stretches, stretch{first: len(p.bytes), end: len(p.bytes)})
}

func (p *likePattern) addByte(b byte) {
	p.bytes, p.wild = append(p.bytes, b), append(p.wild, false)
	p.stretches[len(p.stretches)-1].end++
}

func (p *likePattern) parse(source []byte, escape rune) error {
	p.reset()
	for rest, escaped := source, false; len(rest) > 0; {
		c, size := utf8.DecodeRune(rest)
		switch {
		case escaped && c != '%' && c != '_' && c != escape:
			return sqlerr.EscapeInTheMiddle.New("In the pattern '%s', the escape character stands before '%c', which needs none.", source, c)
		case !escaped && c == escape && len(rest) == size:
			return sqlerr.EscapeAtTheEnd.New("The pattern '%s' ends with its escape character.", source)
		case !escaped && c == escape:
		case !escaped && c == '%':
			p.addAny()
		case !escaped && c == '_':
			p.addByte('_')
			p.wild[len(p.wild)-1], p.stretches[len(p.stretches)-1].wild = true, true
		default:
			for _, b := range rest[:size] {
				p.addByte(b)
			}
		}
		rest, escaped = rest[size:], !escaped && c == escape
	}
	return nil
}

func (p *likePattern) text(s stretch) []byte { return p.bytes[s.first:s.end] }

// cutPrefix returns what follows a stretch at the beginning of s.
func (p *likePattern) cutPrefix(s []byte, part stretch) ([]byte, bool) {
	if !part.wild {
		return bytes.CutPrefix(s, p.text(part))
	}
	for i := part.first; i < part.end; i++ {
		size := 1
		if len(s) == 0 || !p.wild[i] && s[0] != p.bytes[i] {
			return nil, false
		} else if p.wild[i] {
			_, size = utf8.DecodeRune(s)
		}
		s = s[size:]
	}
	return s, true
}

// cutSuffix returns what precedes a stretch at the end of s.
func (p *likePattern) cutSuffix(s []byte, part stretch) ([]byte, bool) {
	if !part.wild {
		return bytes.CutSuffix(s, p.text(part))
	}
	for i := part.end - 1; i >= part.first; i-- {
		size := 1
		if len(s) == 0 || !p.wild[i] && s[len(s)-1] != p.bytes[i] {
			return nil, false
		} else if p.wild[i] {
			_, size = utf8.DecodeLastRune(s)
		}
		s = s[:len(s)-size]
	}
	return s, true
}

// cutFirst returns what follows the first match of a stretch in s.
func (p *likePattern) cutFirst(s []byte, part stretch) ([]byte, bool) {
	if !part.wild {
		if at := simd.Index(s, p.text(part)); at >= 0 {
			return s[at+part.end-part.first:], true
		}
		return nil, false
	}
	for len(s) > 0 {
		if rest, ok := p.cutPrefix(s, part); ok {
			return rest, true
		}
		_, size := utf8.DecodeRune(s)
		s = s[size:]
	}
	return nil, false
}

// match never backtracks: the earliest match of a stretch leaves the most for the rest.
func (p *likePattern) match(s []byte) bool {
	last := len(p.stretches) - 1
	s, ok := p.cutPrefix(s, p.stretches[0])
	if !ok || last == 0 {
		return ok && len(s) == 0
	}
	s, ok = p.cutSuffix(s, p.stretches[last])
	for i := 1; ok && i < last; i++ {
		s, ok = p.cutFirst(s, p.stretches[i])
	}
	return ok
}

// matchAll first rules out most rows with the cheapest test that the pattern allows.
func (p *likePattern) matchAll(flags []bool, views []vector.View, nulls []bool, candidates []uint32) {
	flags = flags[:len(views)]
	var needle []byte
	for _, part := range p.stretches[min(1, len(p.stretches)-1) : len(p.stretches)-1] {
		if !part.wild && part.end-part.first > len(needle) {
			needle = p.text(part)
		}
	}
	var settled bool // the test is the whole pattern
	if first := p.stretches[0]; first.end > 0 && !first.wild || needle == nil {
		var prefix []byte
		if !first.wild {
			prefix = p.text(first)
		}
		findHeads(flags, views, prefix, len(p.bytes))
		settled = len(p.stretches) == 2 && len(prefix) == len(p.bytes) && len(prefix) <= 4
	} else {
		findHolders(flags, views, nulls, needle)
		settled = len(p.stretches) == 3 && len(needle) == len(p.bytes)
	}
	if nulls != nil {
		simd.AndNot(flags, flags, nulls)
	}
	if settled {
		return
	}
	for _, row := range candidates[:simd.Select(flags, candidates)] {
		flags[row] = p.match(views[row].Bytes())
	}
}

// findHeads flags the strings of at least so many bytes that agree with prefix
// in the four that a view holds.
func findHeads(flags []bool, views []vector.View, prefix []byte, shortest int) {
	prefix = prefix[:min(len(prefix), 4)]
	want, mask := vector.ViewOf(prefix).Head>>32, uint64(1)<<(8*len(prefix))-1
	for i := range views {
		flags[i] = vector.Bit(views[i].Head>>32&mask == want)&vector.Bit(views[i].Len() >= shortest) != 0
	}
}

// longestGap is the most bytes between two strings that count as lying together.
// Being less than a buffer's padding, it cannot reach into another buffer.
const longestGap = memory.Padding / 2

// findHolders flags the strings that hold needle. Those read from a file lie
// one after another, so each such run is searched as a single text.
func findHolders(flags []bool, views []vector.View, nulls []bool, needle []byte) {
	clear(flags)
	var first int
	var start, end uint64
	for i := range views {
		switch view := &views[i]; {
		case nulls != nil && nulls[i]:
		case view.Inline():
			flags[i] = simd.Index(view.Bytes(), needle) >= 0
		case view.Tail-end <= longestGap:
			end = view.Tail + uint64(view.Len())
		default:
			searchRun(flags, views, nulls, needle, first, start, end)
			first, start, end = i, view.Tail, view.Tail+uint64(view.Len())
		}
	}
	searchRun(flags, views, nulls, needle, first, start, end)
}

// searchRun searches the addresses from start up to end, which hold the long strings from row on.
func searchRun(flags []bool, views []vector.View, nulls []bool, needle []byte, row int, start, end uint64) {
	for start < end {
		at := simd.Index(memory.Address(start).Slice[byte](int(end-start)), needle)
		if at < 0 {
			return
		}
		start += uint64(at)
		for nulls != nil && nulls[row] || views[row].Inline() || views[row].Tail+uint64(views[row].Len()) < start+uint64(len(needle)) {
			row++
		}
		if view := views[row]; start < view.Tail { // the match straddles two strings
			start = view.Tail
		} else {
			flags[row], start = true, view.Tail+uint64(view.Len())
		}
	}
}
