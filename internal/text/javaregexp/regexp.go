// Package javaregexp matches regular expressions as java.util.regex does.
//
// A pattern is rewritten into the few constructs that Go's regexp and a
// backtracking library both read in one way. Go's, which takes linear time,
// runs wherever it gives Java's answer; the other has a time limit.
package javaregexp

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// backtrackingLimit is how long one search by backtracking may take.
const backtrackingLimit = 10 * time.Second

// Regexp is a compiled pattern. It belongs to one goroutine.
type Regexp struct {
	source string
	groups int
	names  map[string]int

	literal       string         // the whole pattern, if it is plain text
	linear        *regexp.Regexp // nil if only backtracking can do it
	endSensitive  bool           // linear is wrong for text that ends a line
	wordSensitive bool           // linear is wrong for text that is not ASCII
	mayBeEmpty    bool           // linear would skip an empty match that follows another
	backtracking  *regexp2.Regexp
	found         []int
	// tree is linear's, from which the automaton is made once the pattern has been used enough.
	tree      *syntax.Regexp
	automaton *automaton
	uses      int
}

// Compile reads a pattern in Java's syntax.
func Compile(source string) (*Regexp, error) {
	t, err := translate(source, false)
	if err != nil {
		return nil, err
	}
	re := &Regexp{source: source, groups: t.groups, names: t.names, endSensitive: t.endSensitive, wordSensitive: t.wordSensitive}
	if tree, err := syntax.Parse(string(t.out), syntax.Perl); err == nil && !t.needsBacktracking && !repeatsEmpty(tree) {
		if tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 && !slices.Contains(tree.Rune, utf8.RuneError) {
			re.literal = string(tree.Rune)
		}
		re.mayBeEmpty, re.tree = mayBeEmpty(tree), tree
		if re.linear, err = regexp.Compile(string(t.out)); err == nil {
			return re, nil
		}
	}
	return re, re.compileBacktracking()
}

func mayBeEmpty(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpConcat:
		return !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !mayBeEmpty(sub) })
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		return tree.Op == syntax.OpRepeat && tree.Min == 0 || slices.ContainsFunc(tree.Sub, mayBeEmpty)
	default:
		return true
	}
}

// repeatsEmpty reports whether a loop can match nothing in one round, which Go's regexp never lets it.
func repeatsEmpty(tree *syntax.Regexp) bool {
	loops := tree.Op == syntax.OpStar || tree.Op == syntax.OpPlus || tree.Op == syntax.OpRepeat && tree.Max != 1
	return loops && mayBeEmpty(tree.Sub[0]) || slices.ContainsFunc(tree.Sub, repeatsEmpty)
}

func (re *Regexp) compileBacktracking() error {
	t, err := translate(re.source, true)
	if err != nil {
		return err
	}
	if re.backtracking, err = regexp2.Compile(string(t.out)); err != nil {
		return sqlerr.InvalidRegexp.New("The regular expression '%s' is not valid.", re.source)
	}
	re.backtracking.MatchTimeout = backtrackingLimit
	return nil
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

func (re *Regexp) linearSuits(s string) bool {
	if re.wordSensitive && strings.ContainsFunc(s, func(c rune) bool { return c >= utf8.RuneSelf }) {
		return false
	}
	if !re.endSensitive {
		return re.linear != nil
	}
	last, _ := utf8.DecodeLastRuneInString(s)
	return re.linear != nil && !strings.ContainsRune(lineEnds, last)
}

// search asks the automaton, which a pattern that differs in each row never gets.
func (re *Regexp) search(s string) uint16 {
	const usesBeforeAutomaton = 64
	if re.uses++; re.uses == usesBeforeAutomaton {
		re.automaton = newAutomaton(re.tree)
	}
	if re.automaton == nil {
		return undecided
	}
	return re.automaton.search(s)
}

// Match reports whether s holds a match.
func (re *Regexp) Match(s string) (bool, error) {
	switch {
	case re.literal != "":
		return strings.Contains(s, re.literal), nil
	case re.linearSuits(s):
		if outcome := re.search(s); outcome != undecided {
			return outcome == matched, nil
		}
		return re.linear.MatchString(s), nil
	}
	found, err := re.Find(s, 1)
	return len(found) > 0, err
}

// Find returns up to limit matches, or all if it is negative, one after
// another. Each is the start and end of the whole and of every group, with -1
// for one that took no part. The result lasts until the next call.
func (re *Regexp) Find(s string, limit int) ([]int, error) {
	re.found = re.found[:0]
	switch {
	case re.literal != "":
		for at := 0; limit != 0; limit-- {
			next := strings.Index(s[at:], re.literal)
			if next < 0 {
				break
			}
			at += next + len(re.literal)
			re.found = append(re.found, at-len(re.literal), at)
		}
	case !re.linearSuits(s) || re.mayBeEmpty && limit != 1:
		return re.backtrack(s, limit)
	case re.search(s) == failed:
	case limit == 1:
		return re.linear.FindStringSubmatchIndex(s), nil
	default:
		for _, match := range re.linear.FindAllStringSubmatchIndex(s, limit) {
			re.found = append(re.found, match...)
		}
	}
	return re.found, nil
}

func (re *Regexp) backtrack(s string, limit int) ([]int, error) {
	if re.backtracking == nil {
		if err := re.compileBacktracking(); err != nil {
			return nil, err
		}
	}
	match, err := re.backtracking.FindStringMatch(s)
	for match != nil && err == nil {
		for _, group := range match.Groups() {
			start, length := -1, 0
			if len(group.Captures) > 0 {
				start, length = group.ByteRange()
			}
			re.found = append(re.found, start, start+length)
		}
		if limit--; limit == 0 {
			break
		}
		match, err = re.backtracking.FindNextMatch(match)
	}
	if err != nil {
		return nil, sqlerr.Unsupported.New("The regular expression '%s' backtracks too much: one value has a limit of %v.", re.source, backtrackingLimit)
	}
	return re.found, nil
}

// Expand appends a replacement for the first of some matches in s. In it, $1 and
// ${name} stand for groups, and a backslash takes the next character as it is.
func (re *Regexp) Expand(dst []byte, replacement, s string, match []int) ([]byte, error) {
	for rest := replacement; ; {
		at := strings.IndexAny(rest, `\$`)
		if at < 0 {
			return append(dst, rest...), nil
		}
		dst = append(dst, rest[:at]...)
		if rest[at] == '\\' && at+1 < len(rest) {
			dst, rest = append(dst, rest[at+1]), rest[at+2:]
			continue
		}
		var group int
		if group, rest = re.cutGroup(rest[at+1:]); group < 0 || group > re.groups {
			return dst, sqlerr.InvalidReplacement.New("The replacement '%s' has a stray \\ or $, or names a group that '%s' lacks.", replacement, re.source)
		}
		if start := match[2*group]; start >= 0 {
			dst = append(dst, s[start:match[2*group+1]]...)
		}
	}
}

// cutGroup reads what follows a $, and returns -1 if that is no group.
func (re *Regexp) cutGroup(s string) (group int, rest string) {
	if braced, ok := strings.CutPrefix(s, "{"); ok {
		if name, rest, closed := strings.Cut(braced, "}"); closed && re.names[name] > 0 {
			return re.names[name], rest
		}
	}
	return cutGroupNumber(s, re.groups)
}

// cutGroupNumber reads a digit, and more for as long as they name a group.
func cutGroupNumber(s string, groups int) (group int, rest string) {
	if s == "" || s[0]-'0' > 9 {
		return -1, s
	}
	for group, s = int(s[0]-'0'), s[1:]; s != "" && s[0]-'0' <= 9 && group*10+int(s[0]-'0') <= groups; s = s[1:] {
		group = group*10 + int(s[0]-'0')
	}
	return group, s
}
