package javaregexp

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// mostStates bounds an automaton, at 256 bytes a state.
const mostStates = 1000

// The states that end a search, and what a transition is until it has been worked out.
const (
	unexplored uint16 = iota
	matched
	failed
	undecided
	initial
)

// automaton says whether ASCII text holds a match at one look-up for each byte,
// where package regexp steps through its program. States are made as they are met.
type automaton struct {
	program  *syntax.Prog
	anchored bool
	next     [][utf8.RuneSelf]uint16
	states   []state
	known    map[string]uint16
}

// state is the instructions that wait for a character, and a character of the same kind as the last.
type state struct {
	waiting []uint32
	after   rune
	atEnd   uint16
}

func newAutomaton(tree *syntax.Regexp) *automaton {
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil
	}
	a := &automaton{program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0, known: map[string]uint16{}}
	a.states, a.next = make([]state, initial+1), make([][utf8.RuneSelf]uint16, initial+1)
	a.states[initial].after = -1
	return a
}

// search returns matched, failed or undecided.
func (a *automaton) search(s string) uint16 {
	at := initial
	for i := range len(s) {
		c := s[i]
		if c >= utf8.RuneSelf {
			return undecided
		}
		to := a.next[at][c]
		if to < initial {
			if to == unexplored {
				to = a.step(at, rune(c))
				a.next[at][c] = to
			}
			if to < initial {
				return to
			}
		}
		at = to
	}
	if a.states[at].atEnd == unexplored {
		a.states[at].atEnd = a.step(at, -1)
	}
	return a.states[at].atEnd
}

// step takes a character, or -1 for the end of the text.
func (a *automaton) step(from uint16, c rune) uint16 {
	context, seen := syntax.EmptyOpContext(a.states[from].after, c), map[uint32]bool{}
	pending, to := append([]uint32{uint32(a.program.Start)}, a.states[from].waiting...), state{after: ' '}
	for len(pending) > 0 {
		place := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[place] {
			continue
		}
		seen[place] = true
		switch inst := &a.program.Inst[place]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		case syntax.InstFail:
		default:
			if c >= 0 && inst.MatchRune(c) {
				to.waiting = append(to.waiting, inst.Out)
			}
		}
	}
	if c < 0 || a.anchored && to.waiting == nil {
		return failed
	}
	if c == '\n' {
		to.after = c
	} else if syntax.IsWordChar(c) {
		to.after = 'a'
	}
	slices.Sort(to.waiting)
	to.waiting = slices.Compact(to.waiting)
	key := []byte{byte(to.after)}
	for _, place := range to.waiting {
		key = binary.AppendUvarint(key, uint64(place))
	}
	if a.known[string(key)] == unexplored {
		if len(a.states) == mostStates {
			return undecided
		}
		a.known[string(key)] = uint16(len(a.states))
		a.states, a.next = append(a.states, to), append(a.next, [utf8.RuneSelf]uint16{})
	}
	return a.known[string(key)]
}
