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
	measuring := returns(types.Int, BytesParam)
	define("length len char_length character_length", "Returns the characters in a string, or the bytes in a binary.", measuring.batch(stringLengths),
		Example{"length('Spärk ')", "6"}, Example{"length(X'C3A4')", "2"})
	define("octet_length", "Returns the bytes in a string or binary.",
		measuring.unary(func(_ *runner, v vector.View) int32 { return int32(v.Len()) }), Example{"octet_length('ä')", "2"})
	define("bit_length", "Returns the bits in a string or binary.",
		measuring.unary(func(_ *runner, v vector.View) int32 { return 8 * int32(v.Len()) }), Example{"bit_length('ä')", "16"})
	define("ascii", "Returns the code of the first character, or 0 if there is none.",
		returns(types.Int, StringParam).unary(func(_ *runner, s string) int32 {
			c, size := utf8.DecodeRuneInString(s)
			return c * int32(min(size, 1))
		}), Example{"ascii('222')", "50"})
	define("instr", "Returns where the second string first occurs in the first, counting from 1, or else 0.",
		returns(types.Int, StringParam, StringParam).binary(func(r *runner, s, part string) int32 { return locate(r, part, s, 1) }),
		Example{"instr('SpärkSQL', 'SQL')", "6"})
	define("locate position", "Returns where the first string first occurs in the second, from a position on, or else 0.",
		returns(types.Int, StringParam, StringParam, IntParam).optional(int32(1)).onNulls().orNull().ternary(func(r *runner, part, s string, from int32) int32 {
			switch {
			case len(r.Args) > 2 && r.Args[2].IsNull(r.row):
				return 0
			case r.Args[0].IsNull(r.row) || r.Args[1].IsNull(r.row):
				return r.null[int32]()
			}
			return locate(r, part, s, from)
		}), Example{"locate('bar', 'foobarbar', 5)", "7"})
	define("find_in_set", "Returns the place of a string in a list with commas, counting from 1, or else 0.",
		returns(types.Int, StringParam, StringParam).binary(findInSet), Example{"find_in_set('ab', 'abc,b,ab,c')", "3"})
	define("levenshtein", "Returns the edit distance of two strings, or -1 if it exceeds the third argument.",
		returns(types.Int, StringParam, StringParam, IntParam).optional(int32(1<<31-1)).ternary(levenshtein),
		Example{"levenshtein('kitten', 'sitting')", "3"}, Example{"levenshtein('kitten', 'sitting', 2)", "-1"})
	define("soundex", "Returns the Soundex code of a string that starts with a letter, and otherwise the string.",
		returns(types.String, StringParam).withoutCasts().unary(soundex), Example{"soundex('Ashcraft')", "A261"})
	define("luhn_check", "Returns whether a string of digits passes the Luhn check.",
		returns(types.Boolean, StringParam).unary(luhnCheck), Example{"luhn_check('79927398713')", "true"})
	define("mask", "Replaces upper case, lower case, digits and the rest with a character each: X, x, n and none unless given. NULL keeps them.",
		returns(types.String, StringParam, StringParam, StringParam, StringParam, StringParam).optional("X", "x", "n", "").
			onNulls().orNull().resolving(checkMasks).batch(maskCharacters),
		Example{"mask('AbCD123-@$#')", "XxXXnnn-@$#"}, Example{"mask('Ab1-', NULL, 'q', 'd', 'o')", "Aqdo"})
	optional := func(name string, mask vector.Value) NamedParameter {
		return NamedParameter{name, &Argument{Type: types.String, Value: mask}}
	}
	Lookup("mask").Parameters = []NamedParameter{{Name: "str"}, optional("upperChar", "X"), optional("lowerChar", "x"), optional("digitChar", "n"), optional("otherChar", nil)}
}

func stringLengths(r *runner) {
	views := r.Args[0].Values[vector.View]()
	r.fill(r.Out.Values[int32](), func(row int) int32 {
		if view := views[row]; view.Inline() && (view.Head|view.Tail)&asciiMask == 0 {
			return int32(view.Len())
		}
		return int32(r.lengthOf(views[row].Text()))
	})
}

func locate(_ *runner, part, s string, from int32) int32 {
	if from < 1 || part == "" {
		return int32(vector.Bit(from >= 1))
	}
	rest := s[skipCharacters(s, int(from)-1):]
	at := strings.Index(rest, part)
	if at < 0 {
		return 0
	}
	return from + int32(countCharacters(rest[:at]))
}

func findInSet(_ *runner, wanted, list string) int32 {
	place := int32(0)
	for item := range strings.SplitSeq(list, ",") {
		if place++; item == wanted {
			return place
		}
	}
	return 0
}

func levenshtein(r *runner, a, b string, limit int32) int32 {
	distances := r.spare[int32](len(r.Args), utf8.RuneCountInString(b)+1) // from a's start to each start of b
	for j := range distances {
		distances[j] = int32(j)
	}
	for _, x := range a {
		diagonal, j := distances[0], 1
		distances[0]++
		for _, y := range b {
			diagonal, distances[j] = distances[j], min(distances[j]+1, distances[j-1]+1, diagonal+int32(vector.Bit(x != y)))
			j++
		}
	}
	if distance := distances[len(distances)-1]; distance <= limit {
		return distance
	}
	return -1
}

func soundex(r *runner, s string) string {
	const codes = "0123012-02245501262301-202" // for A to Z; H and W do not part equal codes
	if s == "" || s[0]|0x20-'a' >= 26 {
		return s
	}
	b, last := append(r.scratch(), s[0]&^0x20), codes[s[0]|0x20-'a']
	for _, c := range bytesOf(s[1:]) {
		code := byte('0')
		if letter := c | 0x20 - 'a'; letter < 26 {
			code = codes[letter]
		}
		if code == '-' {
			continue
		}
		if code != '0' && code != last && len(b) < 4 {
			b = append(b, code)
		}
		last = code
	}
	return r.built(append(b, "000"...))[:4]
}

func luhnCheck(_ *runner, s string) bool {
	sum := 0
	for i := range len(s) {
		digit := int(s[len(s)-1-i] - '0')
		if digit > 9 {
			return false
		}
		digit <<= i & 1
		sum += digit/10 + digit%10
	}
	return s != "" && sum%10 == 0
}

func checkMasks(r *Request, _ *Scalar) error {
	for i, arg := range r.Args {
		if arg.Type.Kind != types.StringKind && arg.Type.Kind != types.NullKind {
			return r.WrongType(i, "STRING")
		}
		if i == 0 {
			continue
		}
		if err := r.CheckConstant(i); err != nil {
			return err
		}
		if s, ok := r.constantString(i); ok && countCharacters(s) != 1 {
			return sqlerr.NotOneCharacter.New("Argument %d of `mask` must be one character.", i+1)
		}
	}
	return nil
}

func maskCharacters(r *runner) {
	addNulls(r.Out, r.Args[0].Nulls())
	upper, lower, digit, other := r.operand[string](1), r.operand[string](2), r.operand[string](3), r.operand[string](4)
	r.unary(func(r *runner, s string) string {
		b := r.scratch()
		for _, c := range s {
			mask := other
			switch {
			case unicode.Is(unicode.Lu, c):
				mask = upper
			case unicode.Is(unicode.Ll, c):
				mask = lower
			case unicode.IsDigit(c):
				mask = digit
			}
			if b = append(b, mask.at(r.row)...); mask.at(r.row) == "" {
				b = utf8.AppendRune(b, c)
			}
		}
		return r.built(b)
	})
}
