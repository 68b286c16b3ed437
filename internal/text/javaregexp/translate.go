package javaregexp

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	lineEnds = "\n\r\u0085\u2028\u2029"
	wordSet  = `[\p{L}\p{Nd}\p{Mn}_]`

	maxNesting    = 500
	maxTranslated = 16 << 20
)

// flags are the options that (?i) and its like switch on.
type flags struct{ ignoreCase, unicodeCase, multiline, dotAll, unixLines, comments, unicodeClasses bool }

type translator struct {
	source, rest string
	out          []byte
	backtracking bool // the dialect to write, where they differ
	flags
	depth  int
	groups int
	names  map[string]int
	err    error

	needsBacktracking, endSensitive, wordSensitive bool
}

func translate(source string, backtracking bool) (*translator, error) {
	t := &translator{source: source, rest: source, backtracking: backtracking, names: map[string]int{}}
	if t.alternatives(); t.rest != "" {
		t.invalid("it closes a group that is not open")
	}
	return t, t.err
}

func (t *translator) stop(err error) {
	if t.rest = ""; t.err == nil {
		t.err = err
	}
}

func (t *translator) invalid(why string) {
	t.stop(sqlerr.InvalidRegexp.New("The regular expression '%s' is not valid: %s.", t.source, why))
}

func (t *translator) refuse(what string) {
	t.stop(sqlerr.Unsupported.New("%s in a regular expression is not supported.", what))
}

func (t *translator) accept(prefix string) bool {
	var found bool
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() rune {
	if t.rest == "" {
		t.invalid("it ends too early")
	}
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c
}

func (t *translator) until(end string) string {
	before, after, found := strings.Cut(t.rest, end)
	if t.rest = after; !found {
		t.invalid("it lacks a " + end)
	}
	return before
}

func (t *translator) write(s string) {
	if t.out = append(t.out, s...); len(t.out) > maxTranslated {
		t.refuse("So much text")
	}
}

// writeBacktracking writes what Go's regexp cannot express.
func (t *translator) writeBacktracking(s string) {
	t.needsBacktracking = true
	t.write(s)
}

func (t *translator) enter() {
	if t.depth++; t.depth > maxNesting {
		t.refuse(fmt.Sprintf("Nesting deeper than %d levels", maxNesting))
	}
}

func (t *translator) skipComments() {
	for t.comments {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.accept("#") {
			return
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
}

// alternatives translates up to the end of the current group.
func (t *translator) alternatives() {
	for t.skipComments(); t.rest != "" && t.rest[0] != ')'; t.skipComments() {
		start := len(t.out)
		switch c := t.next(); c {
		case '|':
			t.write("|")
			continue
		case '*', '+', '?', '{':
			t.invalid("it repeats nothing")
		case '(':
			t.group()
		case '[':
			t.writeSet(t.class())
		case '.':
			t.writeSet(t.dot())
		case '^':
			t.lineStart()
		case '$':
			t.lineEnd(t.multiline)
		case '\\':
			start = t.escape(start)
		default:
			t.writeSet(t.folded(charSet{{c, c}}))
		}
		t.quantifier(start)
	}
}

var repetitionSyntax = regexp.MustCompile(`^(?:[*+?]|\{\d+(?:,\d*)?\})`)

// quantifier translates the repetition, if any, of what was written from start on.
func (t *translator) quantifier(start int) {
	t.skipComments()
	repetition := repetitionSyntax.FindString(t.rest)
	if repetition == "" {
		return
	}
	t.rest = t.rest[len(repetition):]
	t.out = slices.Insert(t.out, start, []byte("(?:")...)
	t.write(")" + repetition)
	if t.accept("?") {
		t.write("?")
	} else if t.accept("+") {
		t.out = slices.Insert(t.out, start, []byte("(?>")...)
		t.writeBacktracking(")")
	}
}

var groupNameSyntax = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]*$`)

func (t *translator) group() {
	outer := t.flags
	special := slices.IndexFunc(lookarounds, func(opening string) bool { return strings.HasPrefix(t.rest, opening) })
	switch {
	case special >= 0:
		t.accept(lookarounds[special])
		t.writeBacktracking("(" + lookarounds[special])
	case t.accept("?<"):
		name := t.until(">")
		if !groupNameSyntax.MatchString(name) || t.names[name] > 0 {
			t.invalid("a group's name is malformed or repeated")
		}
		t.groups++
		t.names[name] = t.groups
		t.write("(")
	case t.accept("?"):
		if t.setFlags() == ')' {
			return
		}
		t.write("(?:")
	default:
		t.groups++
		t.write("(")
	}
	t.enter()
	t.alternatives()
	t.depth--
	t.until(")")
	t.write(")")
	t.flags = outer
}

var lookarounds = []string{"?=", "?!", "?<=", "?<!", "?>"}

// setFlags reads the likes of "i-s)", and returns the character that ends them.
func (t *translator) setFlags() rune {
	letters := map[rune]*bool{'i': &t.ignoreCase, 'u': &t.unicodeCase, 'm': &t.multiline, 's': &t.dotAll, 'd': &t.unixLines, 'x': &t.comments}
	for on := true; t.err == nil; {
		switch c := t.next(); {
		case c == ')' || c == ':':
			return c
		case c == '-':
			on = false
		case letters[c] != nil:
			*letters[c] = on
		case c == 'U':
			t.unicodeClasses, t.unicodeCase = on, on
		case c == 'c':
			t.refuse("The flag " + string(c))
		default:
			t.invalid("it has an unknown flag")
		}
	}
	return ')'
}

func (t *translator) lineEndSet() string {
	if t.unixLines {
		return "\n"
	}
	return lineEnds
}

// notInsideLineEnd excludes the place between the two characters of a CR LF.
func (t *translator) notInsideLineEnd() string {
	if t.unixLines {
		return ""
	}
	return "(?!(?<=\r)\n)"
}

func (t *translator) lineStart() {
	if !t.multiline {
		t.write(`\A`)
		return
	}
	t.writeBacktracking("(?<![^" + t.lineEndSet() + `])(?!\z)` + t.notInsideLineEnd())
}

func (t *translator) lineEnd(anyLine bool) {
	switch {
	case anyLine:
		t.writeBacktracking("(?![^" + t.lineEndSet() + "])" + t.notInsideLineEnd())
	case !t.backtracking:
		t.endSensitive = true
		t.write(`\z`)
	case t.unixLines:
		t.write("(?=\n?\\z)")
	default:
		t.write("(?=(?:\r\n|[" + lineEnds + `])?\z)` + t.notInsideLineEnd())
	}
}

// escape translates what follows a backslash, and returns where the part that a quantifier repeats starts.
func (t *translator) escape(start int) int {
	before := t.rest
	switch c := t.next(); {
	case c == 'A' || c == 'z':
		t.write(`\` + string(c))
	case c == 'Z':
		t.lineEnd(false)
	case c == 'G':
		t.writeBacktracking(`\G`)
	case c == 'R':
		t.write("(?:\r\n|[\v\f" + lineEnds + "])")
	case c == 'X' || c == 'b' && t.accept("{g}"):
		t.refuse("Matching graphemes")
	case (c == 'b' || c == 'B') && !t.backtracking:
		t.wordSensitive = true
		t.write(`\` + string(c))
	case c == 'b':
		t.write(fmt.Sprintf("(?:(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))", wordSet))
	case c == 'B':
		t.write(fmt.Sprintf("(?:(?<=%[1]s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s))", wordSet))
	case c == 'Q':
		for _, c := range t.quoted() {
			start = len(t.out)
			t.writeSet(t.folded(charSet{{c, c}}))
		}
	case c == 'k' && t.accept("<"):
		t.backReference(t.names[t.until(">")])
	case c >= '1' && c <= '9':
		var group int
		group, t.rest = cutGroupNumber(before, t.groups)
		t.backReference(group)
	default:
		t.rest = before
		set, _ := t.escapedSet()
		t.writeSet(t.folded(set))
	}
	return start
}

func (t *translator) quoted() (literal string) {
	literal, t.rest, _ = strings.Cut(t.rest, `\E`)
	return literal
}

func (t *translator) backReference(group int) {
	opening := "(?:"
	if t.ignoreCase {
		opening = "(?i:"
	}
	t.writeBacktracking(opening + `\k<` + strconv.Itoa(group) + ">)")
	if group == 0 {
		t.invalid("it refers to a group that it lacks")
	}
}
