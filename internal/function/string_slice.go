package function

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("substring substr", "Returns the characters, or bytes, from a position that counts from 1, or back from the end if negative.",
		bindSubstring,
		Example{"substring('Spark SQL', 5, 1)", "k"}, Example{"substring('Spark SQL', -3)", "SQL"},
		Example{"substring('größere Übergänge im Text', 4, 15)", "ßere Übergänge "})
	define("left", "Returns the first n characters.",
		returnsFirst(BytesParam, IntParam).binary(func(r *runner, s string, n int32) piece { return substring(r, s, 1, n) }),
		Example{"left('Spark SQL', 3)", "Spa"})
	define("right", "Returns the last n characters.",
		returns(types.String, StringParam, IntParam).binary(func(r *runner, s string, n int32) piece {
			if n <= 0 {
				return ""
			}
			return substring(r, s, -n, math.MaxInt32)
		}), Example{"right('Spark SQL', 3)", "SQL"})
	define("substring_index", "Returns what lies before the count-th delimiter, or after it counting from the end if count is negative.",
		returns(types.String, StringParam, StringParam, IntParam).ternary(substringIndex),
		Example{"substring_index('www.apache.org', '.', 2)", "www.apache"}, Example{"substring_index('a.b.c', '.', -1)", "c"})
	define("split_part", "Returns the n-th part between delimiters, counting from the end if n is negative.",
		returns(types.String, StringParam, StringParam, IntParam).orError().ternary(splitPart),
		Example{"split_part('11.12.13', '.', -1)", "13"}, Example{"split_part('11.12', '.', 3)", ""})
	defineTrim("trim", "both ends", strings.Trim, "a")
	defineTrim("ltrim", "the start", strings.TrimLeft, "axx")
	defineTrim("rtrim", "the end", strings.TrimRight, "xxa")
	define("btrim", "Removes spaces, or the characters of the second argument, from both ends.",
		func(r *Request) (*Scalar, error) { return trimming(r, strings.Trim, 0) }, Example{"btrim('xxaxx', 'x')", "a"})
}

func defineTrim(name, where string, trim func(s, cutset string) string, want string) {
	define(name, "Removes spaces from "+where+". Of two arguments, the first holds the characters to remove instead.",
		func(r *Request) (*Scalar, error) { return trimming(r, trim, len(r.Args)-1) }, Example{name + "('x', 'xxaxx')", want})
}

func trimming(r *Request, trim func(s, cutset string) string, subject int) (*Scalar, error) {
	return returns(types.String, StringParam, StringParam).optional(" ").binary(func(_ *runner, s, cutset string) piece {
		if subject == 1 {
			s, cutset = cutset, s
		}
		return piece(trim(s, cutset))
	})(r)
}

const asciiMask = 0x8080808080808080

func isASCII(s string) bool {
	b, seen := bytesOf(s), uint64(0)
	for ; len(b) >= 8; b = b[8:] {
		seen |= binary.LittleEndian.Uint64(b)
	}
	for _, c := range b {
		seen |= uint64(c)
	}
	return seen&asciiMask == 0
}

// firstCharacter returns the bytes of the first character, which like Spark it
// judges by the first of them alone.
func firstCharacter(s string) int {
	switch c := s[0]; {
	case c < 0xc2 || c > 0xf4:
		return 1
	case c < 0xe0:
		return min(2, len(s))
	case c < 0xf0:
		return min(3, len(s))
	}
	return min(4, len(s))
}

func countCharacters(s string) int {
	if isASCII(s) {
		return len(s)
	}
	count := 0
	for ; s != ""; s = s[firstCharacter(s):] {
		count++
	}
	return count
}

// skipCharacters returns the bytes that the first n characters take.
func skipCharacters(s string, n int) int {
	at := min(max(n, 0), len(s))
	if isASCII(s[:at]) {
		return at
	}
	for at = 0; n > 0 && at < len(s); n-- {
		at += firstCharacter(s[at:])
	}
	return at
}

// lengthOf is countCharacters for a string, and counts bytes if the first argument is binary.
func (r *runner) lengthOf(s string) int {
	if r.Args[0].Type.Kind == types.BinaryKind {
		return len(s)
	}
	return countCharacters(s)
}

// offsetOf is to skipCharacters what lengthOf is to countCharacters.
func (r *runner) offsetOf(s string, n int) int {
	if r.Args[0].Type.Kind == types.BinaryKind {
		return min(max(n, 0), len(s))
	}
	return skipCharacters(s, n)
}

func substring(r *runner, s string, position, length int32) piece {
	start := max(int(position)-1, 0)
	if position < 0 {
		start = r.lengthOf(s) + int(position)
	}
	s = s[r.offsetOf(s, start):]
	return piece(s[:r.offsetOf(s, int(length)+min(start, 0))])
}

func bindSubstring(request *Request) (*Scalar, error) {
	s := returnsFirst(BytesParam, IntParam, IntParam).optional(int32(math.MaxInt32))
	s.takesConstant = true
	return s.batch(func(r *runner) {
		position, length := r.operand[int32](1), r.operand[int32](2)
		if start, count := int(position.at(0))-1, int(length.at(0)); position.mask|length.mask == 0 &&
			start >= 0 && count >= 0 && start+count <= vector.MaxInline && r.Args[0].Form() == vector.Flat {
			shortSubstrings(r, start, count)
			return
		}
		values := r.operand[string](0)
		r.produce(func(i int) piece { return substring(r, values.at(i), position.at(i), length.at(i)) })
	})(request)
}

// shortSubstrings takes the same few leading characters of every row.
func shortSubstrings(r *runner, start, count int) {
	in, out, nulls := r.Args[0].Values[vector.View](), r.Out.Values[vector.View](), r.Out.Nulls()
	for i := range in {
		if nulls != nil && nulls[i] {
			continue
		}
		view := &in[i]
		at, end := memory.Address(view.Tail), min(start+count, view.Len())
		if view.Inline() {
			at = memory.AddressOf(view) + 4
		}
		if prefix := vector.ViewAt(at, end); (prefix.Head>>32|prefix.Tail)&asciiMask != 0 {
			out[i] = substring(r, view.Text(), int32(start+1), int32(count)).view()
		} else if out[i] = prefix; start > 0 {
			out[i] = vector.ViewAt(at+memory.Address(start), max(end-start, 0))
		}
	}
}

// substringIndex, like Spark's, lets delimiters overlap.
func substringIndex(_ *runner, s, delimiter string, count int32) piece {
	if delimiter == "" || count == 0 {
		return ""
	}
	if count > 0 {
		at := -1
		for ; count > 0; count-- {
			next := strings.Index(s[at+1:], delimiter)
			if next < 0 {
				return piece(s)
			}
			at += next + 1
		}
		return piece(s[:at])
	}
	end := len(s) + 1
	for ; count < 0; count++ {
		at := strings.LastIndex(s[:end-1], delimiter)
		if at < 0 {
			return piece(s)
		}
		end = at + len(delimiter)
	}
	return piece(s[end:])
}

func splitPart(r *runner, s, delimiter string, n int32) piece {
	switch {
	case n == 0:
		return r.fail[piece](sqlerr.IndexOfZero, "`split_part` counts parts from 1, or back from -1, but was given 0.")
	case delimiter == "" && (n == 1 || n == -1):
		return piece(s)
	case delimiter == "":
		return ""
	case n < 0:
		n += int32(strings.Count(s, delimiter)) + 2
	}
	for part := range strings.SplitSeq(s, delimiter) {
		if n == 1 {
			return piece(part)
		}
		n--
	}
	return ""
}
