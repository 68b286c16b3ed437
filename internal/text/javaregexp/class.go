package javaregexp

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// charSet is ranges of characters, each from its first to its last.
type charSet [][2]rune

func (s charSet) complement() charSet {
	slices.SortFunc(s, func(a, b [2]rune) int { return cmp.Compare(a[0], b[0]) })
	var others charSet
	next := rune(0)
	for _, r := range append(s, [2]rune{unicode.MaxRune + 1, unicode.MaxRune + 1}) {
		if r[0] > next {
			others = append(others, [2]rune{next, r[0] - 1})
		}
		next = max(next, r[1]+1)
	}
	return others
}

func (s charSet) intersect(other charSet) charSet {
	return append(s.complement(), other.complement()...).complement()
}

// setOf returns the characters of a class in Go's syntax, or nil.
func setOf(class string) (set charSet) {
	tree, err := syntax.Parse(class, syntax.Perl)
	switch {
	case err != nil:
	case tree.Op == syntax.OpLiteral:
		set = charSet{{tree.Rune[0], tree.Rune[0]}}
	default:
		for pair := range slices.Chunk(tree.Rune, 2) {
			set = append(set, [2]rune(pair))
		}
	}
	return set
}

func (t *translator) dot() charSet {
	if t.dotAll {
		return charSet{{0, unicode.MaxRune}}
	}
	return setOf("[" + t.lineEndSet() + "]").complement()
}

// folded adds the other cases of letters, if case is ignored. Only (?u) takes that past ASCII.
func (t *translator) folded(set charSet) charSet {
	const lastCased = 0x1e943
	last := rune(unicode.MaxASCII)
	switch {
	case !t.ignoreCase:
		return set
	case t.unicodeCase:
		last = lastCased
	}
	for _, r := range set {
		for c := r[0]; c <= min(r[1], last); c++ {
			for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
				if other <= last && (other < r[0] || other > r[1]) {
					set = append(set, [2]rune{other, other})
				}
			}
		}
	}
	return set
}

func (t *translator) writeSet(set charSet) {
	set = set.intersect(charSet{{0, 0xd7ff}, {0xe000, unicode.MaxRune}})
	if len(set) == 0 {
		t.write(`[^\s\S]`)
		return
	}
	t.write("[")
	for _, r := range set {
		if t.writeChar(r[0]); r[1] > r[0] {
			t.write("-")
			t.writeChar(r[1])
		}
	}
	t.write("]")
}

func (t *translator) writeChar(c rune) {
	if c <= unicode.MaxASCII {
		t.write(`\x` + strconv.FormatInt(int64(c)+0x100, 16)[1:])
	} else {
		t.write(string(c))
	}
}

// class reads what follows a [.
func (t *translator) class() charSet {
	t.enter()
	negated := t.accept("^")
	var current charSet
	allowed := charSet{{0, unicode.MaxRune}}
	for first := true; t.err == nil; first = false {
		if t.skipComments(); !first && t.accept("]") {
			break
		}
		switch {
		case t.accept("&&"):
			allowed, current = allowed.intersect(current), nil
		case t.accept("["):
			current = append(current, t.class()...)
		case t.accept(`\Q`):
			for _, c := range t.quoted() {
				current = append(current, t.folded(charSet{{c, c}})...)
			}
		default:
			current = append(current, t.folded(t.classRange())...)
		}
	}
	t.depth--
	if current != nil {
		allowed = allowed.intersect(current)
	}
	if negated {
		return allowed.complement()
	}
	return allowed
}

func (t *translator) classMember() (set charSet, single bool) {
	c := t.next()
	if c == '\\' {
		return t.escapedSet()
	}
	return charSet{{c, c}}, true
}

func (t *translator) classRange() charSet {
	from, single := t.classMember()
	if !single || strings.HasPrefix(t.rest, "-]") || strings.HasPrefix(t.rest, "-[") || !t.accept("-") {
		return from
	}
	to, single := t.classMember()
	if !single || to[0][0] < from[0][0] {
		t.invalid("a range of characters is malformed")
		return nil
	}
	return charSet{{from[0][0], to[0][0]}}
}

var (
	shorthands = map[rune]string{'d': `\d`, 'w': `\w`, 's': "[[:space:]]", 'v': "[\v\f" + lineEnds + "]",
		'h': "[ \t\u00a0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000]"}
	controls = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f', 'a': '\a', 'e': 0x1b}

	octalSyntax = regexp.MustCompile(`^(?:[0-3][0-7]{2}|[0-7]{1,2})`)
)

// escapedSet reads what follows a backslash and stands for characters.
func (t *translator) escapedSet() (set charSet, single bool) {
	c := t.next()
	lower := c | 0x20
	switch {
	case shorthands[lower] != "" || lower == 'p':
		if set = setOf(shorthands[lower]); lower == 'p' {
			set = t.property()
		} else if name := unicodeShorthands[lower]; t.unicodeClasses && name != "" {
			set = unicodeProperty(name)
		}
		if c != lower {
			set = t.folded(set).complement()
		}
		return set, false
	case controls[c] != 0:
		c = controls[c]
	case c == 'c':
		c = t.next() ^ 0x40
	case c == '0':
		c = t.code(len(octalSyntax.FindString(t.rest)), 8)
	case c == 'x' && t.accept("{"):
		c = t.code(max(strings.IndexByte(t.rest, '}'), 0), 16)
		t.accept("}")
	case c == 'x':
		c = t.code(2, 16)
	case c == 'u':
		if c = t.code(4, 16); utf16.IsSurrogate(c) && t.accept(`\u`) {
			c = utf16.DecodeRune(c, t.code(4, 16))
		}
	case c == 'N':
		t.refuse("Naming a character")
	case lower >= 'a' && lower <= 'z' || c >= '0' && c <= '9':
		t.invalid(`\` + string(c) + " means nothing")
	}
	return charSet{{c, c}}, true
}

func (t *translator) code(digits, base int) rune {
	code, err := strconv.ParseUint(t.rest[:min(digits, len(t.rest))], base, 32)
	if err != nil || digits > len(t.rest) || code > unicode.MaxRune {
		t.invalid("a character's code is malformed")
		return 0
	}
	t.rest = t.rest[digits:]
	return rune(code)
}
