package function

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("concat", "Joins strings, binaries or arrays: the || operator.", bindConcat,
		Example{"concat('Spark', 'SQL', 4)", "SparkSQL4"}, Example{"concat(array(1), array(2.5, NULL))", "[1.0, 2.5, null]"})
	define("concat_ws", "Joins strings, and those in arrays, with a separator, leaving out NULLs.",
		returns(types.String, StringParam, Parameter{types.String, types.Array(types.String, true)}).variadic().onNulls().orNull().batch(concatWithSeparator),
		Example{"concat_ws('-', 'a', NULL, array('b', NULL, 'c'))", "a-b-c"})
	define("elt", "Returns the n-th of the later arguments.", bindElt, Example{"elt(2, 'scala', 'java')", "java"})
	define("repeat", "Returns a string repeated n times.",
		returns(types.String, StringParam, IntParam).orError().binary(repeatString), Example{"repeat('123', 2)", "123123"})
	define("space", "Returns n spaces.",
		returns(types.String, IntParam).unary(func(r *runner, n int32) vector.View { return repeatString(r, " ", n) }), Example{"concat(space(2), '1')", "  1"})
	define("lpad", "Pads a string on the left, by default with spaces, or cuts it, to a length.", padding(true),
		Example{"lpad('hi', 5, '?!')", "?!?hi"}, Example{"lpad('hi', 1)", "h"})
	define("rpad", "Pads a string on the right, by default with spaces, or cuts it, to a length.", padding(false), Example{"rpad('hé', 5, 'é!')", "héé!é"})
	define("replace", "Replaces every occurrence of a string, by default with nothing.",
		returns(types.String, StringParam, StringParam, StringParam).optional("").ternary(replaceAll), Example{"replace('ABCabc', 'abc', 'DEF')", "ABCDEF"})
	define("translate", "Replaces each character of the second argument with the one at its place in the third, or drops it.",
		returns(types.String, StringParam, StringParam, StringParam).ternary(translate), Example{"translate('AaBbCc', 'abc', '12')", "A1B2C"})
	define("overlay", "Replaces the characters from a position with another string: as many as it has, unless a length is given.",
		func(r *Request) (*Scalar, error) {
			s := returnsFirst(BytesParam, BytesParam, IntParam, IntParam).optional(int32(-1))
			return s.resolving(func(r *Request, bound *Scalar) error {
				if bound.Args[0].Kind != bound.Args[1].Kind {
					return sqlerr.ArgumentTypesDiffer.New("`overlay` cannot mix strings and binaries.")
				}
				return nil
			}).quaternary(overlay)(r)
		}, Example{"overlay('Spark SQL' PLACING 'ANSI ' FROM 7 FOR 0)", "Spark ANSI SQL"})
	define("reverse", "Reverses a string or an array.", byKind(0, returns(types.String, StringParam).unary(reverseString), map[types.Kind]binder{
		types.ArrayKind: returnsFirst(ArrayParam).selecting(func(r *runner, _ int, span vector.Span) { slices.Reverse(r.takeAll(span)) })}),
		Example{"reverse('Spärk')", "kräpS"}, Example{"reverse(array(2, 1, 4))", "[4, 1, 2]"})
	define("chr char", "Returns the character whose code is n modulo 256.",
		returns(types.String, LongParam).unary(func(r *runner, code int64) string {
			if code < 0 {
				return ""
			}
			return r.built(utf8.AppendRune(r.scratch(), rune(code&0xff)))
		}), Example{"chr(65)", "A"})
	define("quote", "Puts a string in single quotes, with a backslash before each that it holds.",
		returns(types.String, StringParam).unary(func(_ *runner, s string) string { return "'" + strings.ReplaceAll(s, "'", `\'`) + "'" }),
		Example{`quote("Don't")`, `'Don\'t'`})
}

// room returns an empty buffer for a result of a known size, to be passed to
// vector.ViewOf when full. It is nil, and the row failed, if that is too large.
func (r *runner) room(size int) []byte {
	if r.tooMany(int64(size)) {
		return nil
	}
	return r.Out.Arena().Bytes(size)[:0]
}

func (r *Request) allOfKind(first int, kind types.Kind) bool {
	return len(r.Args) > first && !slices.ContainsFunc(r.Args[first:], func(arg Argument) bool { return arg.Type.Kind != kind })
}

// stringOrBinary returns BINARY if all the arguments from first on are, and otherwise STRING.
func (r *Request) stringOrBinary(first int, alwaysString bool) types.Type {
	if !alwaysString && r.allOfKind(first, types.BinaryKind) {
		return types.Binary
	}
	return types.String
}

func bindConcat(r *Request) (*Scalar, error) {
	if slices.ContainsFunc(r.Args, func(arg Argument) bool { return arg.Type.Kind == types.ArrayKind }) {
		if !r.allOfKind(0, types.ArrayKind) {
			return nil, sqlerr.ArgumentTypesDiffer.New("`concat` cannot join arrays with values of other types.")
		}
		return signature{params: []Parameter{AnyParam}}.variadic().resolving(resolveConcatenation).appending(concatenateElements)(r)
	}
	t := r.stringOrBinary(0, r.Settings.ConcatBinaryAsString)
	s := returns(t, Parameter{t}).variadic()
	s.takesConstant = true
	return s.batch(func(r *runner) {
		parts := make([]operand[vector.View], len(r.Args))
		for i := range parts {
			parts[i] = r.operand[vector.View](i)
		}
		r.produce(func(row int) vector.View {
			size := 0
			for _, part := range parts {
				size += part.at(row).Len()
			}
			joined := r.room(size)
			for i := 0; i < len(parts) && !r.stopped; i++ {
				joined = append(joined, parts[i].values[row&parts[i].mask].Bytes()...)
			}
			return vector.ViewOf(joined)
		})
	})(r)
}

func concatWithSeparator(r *runner) {
	addNulls(r.Out, r.Args[0].Nulls())
	r.produce(func(row int) string {
		joined, separator := r.scratch(), ""
		for _, arg := range r.Args[1:] {
			span := vector.Span{Offset: uint32(row), Len: 1}
			if arg.Type.Kind == types.ArrayKind && !arg.IsNull(row) {
				arg, span = arg.Children()[0], arg.Values[vector.Span]()[row]
			}
			for e := int(span.Offset); e < int(span.Offset+span.Len) && !r.tooMany(int64(len(joined))); e++ {
				if !arg.IsNull(e) {
					joined = append(append(joined, separator...), arg.Values[vector.View]()[e].Bytes()...)
					separator = r.stringAt(0, row)
				}
			}
		}
		return r.built(joined)
	})
}

func bindElt(r *Request) (*Scalar, error) {
	t := r.stringOrBinary(1, r.Settings.EltOutputAsString)
	return returns(t, IntParam, Parameter{t}, Parameter{t}).variadic().onNulls().orNull().orRejects().batch(func(r *runner) {
		addNulls(r.Out, r.Args[0].Nulls())
		r.unary(func(r *runner, n int32) piece {
			switch {
			case n < 1 || int(n) >= len(r.Args):
				return r.reject[piece](sqlerr.InvalidArrayIndex, "`elt` was asked for value %d of %d.", n, len(r.Args)-1)
			case r.Args[n].IsNull(r.row):
				return r.null[piece]()
			}
			return piece(r.stringAt(int(n), r.row))
		})
	})(r)
}

// appendRepeated appends size bytes of s over and over, to a buffer that has room for them.
func appendRepeated(dst []byte, s string, size int) []byte {
	added := dst[len(dst) : len(dst)+size]
	for filled := copy(added, s); filled < size; filled *= 2 {
		copy(added[filled:], added[:filled])
	}
	return dst[:len(dst)+size]
}

func repeatString(r *runner, s string, times int32) vector.View {
	repeated := r.room(len(s) * int(max(times, 0)))
	return vector.ViewOf(appendRepeated(repeated, s, cap(repeated)))
}

func padding(left bool) binder {
	return func(r *Request) (*Scalar, error) {
		t, filler := types.String, " "
		if r.kindOf(0) == types.BinaryKind && (len(r.Args) < 3 || r.kindOf(2) == types.BinaryKind) {
			t, filler = types.Binary, "\x00"
		}
		return returns(t, Parameter{t}, IntParam, Parameter{t}).optional(filler).ternary(func(r *runner, s string, length int32, filler string) vector.View {
			missing := int(length) - r.lengthOf(s)
			if missing <= 0 || filler == "" {
				return piece(s[:r.offsetOf(s, int(length))]).view()
			}
			characters := r.lengthOf(filler)
			size := missing/characters*len(filler) + r.offsetOf(filler, missing%characters)
			switch padded := r.room(len(s) + size); {
			case r.stopped:
				return vector.View{}
			case left:
				return vector.ViewOf(append(appendRepeated(padded, filler, size), s...))
			default:
				return vector.ViewOf(appendRepeated(append(padded, s...), filler, size))
			}
		})(r)
	}
}

func replaceAll(r *runner, s, old, replacement string) vector.View {
	count := 0
	if old != "" {
		count = strings.Count(s, old)
	}
	if count == 0 {
		return piece(s).view()
	}
	replaced := r.room(len(s) + count*(len(replacement)-len(old)))
	if r.stopped {
		return vector.View{}
	}
	for range count {
		before, after, _ := strings.Cut(s, old)
		replaced, s = append(append(replaced, before...), replacement...), after
	}
	return vector.ViewOf(append(replaced, s...))
}

// translation maps characters to others, or to 0 for those that are dropped.
type translation struct {
	from, to string
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune
}

func (t *translation) prepare(from, to string) {
	t.from, t.to, t.others = strings.Clone(from), strings.Clone(to), map[rune]rune{}
	sources, targets := []rune(from), []rune(to)
	for i, c := range slices.Backward(sources) { // the first mention counts
		if t.others[c] = 0; i < len(targets) {
			t.others[c] = targets[i]
		}
	}
	for c := range rune(len(t.ascii)) {
		if target, ok := t.others[c]; ok {
			t.ascii[c] = target
		} else {
			t.ascii[c] = c
		}
	}
}

func translate(r *runner, s, from, to string) string {
	t, b := r.state[translation](), r.scratch()
	if t.others == nil || t.from != from || t.to != to {
		t.prepare(from, to)
	}
	for _, c := range s {
		target := c
		if c < utf8.RuneSelf {
			target = t.ascii[c]
		} else if other, ok := t.others[c]; ok {
			target = other
		}
		if target != 0 || c == 0 {
			b = utf8.AppendRune(b, target)
		}
	}
	return r.built(b)
}

func overlay(r *runner, s, placed string, position, length int32) string {
	if length < 0 {
		length = int32(r.lengthOf(placed))
	}
	b := append(append(r.scratch(), substring(r, s, 1, position-1)...), placed...)
	return r.built(append(b, substring(r, s, position+length, 1<<31-1)...))
}

func reverseString(r *runner, s string) vector.View {
	reversed := r.room(len(s))[:len(s)]
	for s != "" {
		size := firstCharacter(s)
		if reversed[len(s)-1] = s[0]; size > 1 {
			copy(reversed[len(s)-size:], s[:size])
		}
		s = s[size:]
	}
	return vector.ViewOf(reversed)
}
