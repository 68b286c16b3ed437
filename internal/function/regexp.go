package function

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/javaregexp"
)

func init() {
	searching := func(result types.Type, more ...Parameter) signature {
		return returns(result, append([]Parameter{StringParam, StringParam}, more...)...).resolving(func(r *Request, bound *Scalar) error {
			source, constant := r.constantString(1)
			_, err := javaregexp.Compile(source)
			bound.MayFail = bound.MayFail || !constant || err != nil
			return nil
		})
	}
	strings := types.Array(types.String, false)
	define("rlike regexp regexp_like", "Returns whether a string holds a match of a regular expression, in Java's syntax.",
		searching(types.Boolean).binary(regexpMatches), Example{"'Spark' RLIKE '^sp|k$'", "true"})
	define("regexp_count", "Returns the number of matches.",
		searching(types.Int).binary(func(r *runner, s, source string) int32 {
			found, stride := r.findMatches(s, source, -1)
			return int32(len(found) / stride)
		}), Example{"regexp_count('Steven Jones and Stephen Smith', 'Ste(v|ph)en')", "2"})
	define("regexp_instr", "Returns where the first match is, counting from 1, or else 0.",
		searching(types.Int, IntParam).optional(nil).binary(regexpPosition), Example{"regexp_instr('user@spark.org', '@[^.]*')", "5"})
	define("regexp_substr", "Returns the first match, or NULL if there is none or it is empty.",
		searching(types.String).orNull().binary(func(r *runner, s, source string) piece {
			if match := regexpExtract(r, s, source, 0); match != "" {
				return match
			}
			return r.null[piece]()
		}), Example{"regexp_substr('Steven Jones', 'J[a-z]+')", "Jones"})
	define("regexp_extract", "Returns a group, by default the first, of the first match, or else the empty string.",
		searching(types.String, IntParam).optional(int32(1)).orError().ternary(regexpExtract), Example{"regexp_extract('100-200', '([0-9]+)-([0-9]+)', 2)", "200"})
	define("regexp_extract_all", "Returns a group, by default the first, of every match.",
		searching(strings, IntParam).optional(nil).orError().appending(regexpExtractAll), Example{"regexp_extract_all('1-2, 3-4', '(.)-(.)')", "[1, 3]"})
	define("regexp_replace", "Replaces every match, from a position on. In the replacement, $1 stands for the first group.",
		searching(types.String, StringParam, IntParam).optional(int32(1)).orError().resolving(checkReplacePosition).quaternary(regexpReplace),
		Example{"regexp_replace('100-200', '([0-9])0+', '<$1>')", "<1>-<2>"}, Example{"regexp_replace('abc', 'b*', '-')", "-a--c-"})
	define("split", "Returns the parts between matches: at most limit of them, if that is positive.",
		searching(strings, IntParam).optional(nil).appending(func(r *runner, row int, parts *vector.Vector) {
			r.split(r.stringAt(0, row), r.stringAt(1, row), int(r.intOr(2, row, -1)), func(part string) { appendPiece(parts, part) })
		}), Example{"split('oneAtwoBthreeC', '[ABC]')", "[one, two, three, ]"}, Example{"split('a,b,c', ',', 2)", "[a, b,c]"})
	define("str_to_map", "Makes a map of text whose entries, and keys and values, are parted by regular expressions: by default , and :.",
		checkedMap(returns(types.Map(types.String, types.String, true), StringParam, StringParam, StringParam).optional(nil, nil).withoutCasts().appending(stringToMap)),
		Example{"str_to_map('a:1,b')", "{a -> 1, b -> null}"})
}

func (r *runner) intOr(arg, row int, otherwise int64) int64 {
	if arg < len(r.Args) {
		return r.intAt(arg, row)
	}
	return otherwise
}

// regexp returns a compiled pattern, or nil if the row has failed. The last two are kept.
func (r *runner) regexp(source string) *javaregexp.Regexp {
	recent := r.state[[2]memo[*javaregexp.Regexp]]()
	if recent[0].source != source {
		recent[0], recent[1] = recent[1], recent[0]
	}
	re, err := recent[0].get(source, javaregexp.Compile)
	if err != nil {
		return r.raise[*javaregexp.Regexp](err)
	}
	return re
}

// findMatches is Regexp.Find, with the numbers that each match takes.
func (r *runner) findMatches(s, source string, limit int) (found []int, stride int) {
	re := r.regexp(source)
	if re == nil {
		return nil, 2
	}
	found, err := re.Find(s, limit)
	if err != nil {
		r.raise[bool](err)
	}
	return found, 2 * (re.Groups() + 1)
}

func regexpMatches(r *runner, s, source string) bool {
	re := r.regexp(source)
	if re == nil {
		return false
	}
	matches, err := re.Match(s)
	if err != nil {
		return r.raise[bool](err)
	}
	return matches
}

// regexpPosition counts UTF-16 units, as Spark does here.
func regexpPosition(r *runner, s, source string) int32 {
	found, _ := r.findMatches(s, source, 1)
	if len(found) == 0 {
		return 0
	}
	position := 1
	for _, c := range s[:found[0]] {
		position += 1 + vector.Bit(c > 0xffff)
	}
	return int32(position)
}

func (r *runner) groupOf(s string, match []int, group int) piece {
	switch {
	case group < 0 || 2*group >= len(match):
		return r.fail[piece](sqlerr.InvalidRegexpGroup, "The regular expression has groups 0 to %d, but %d was asked for.", len(match)/2-1, group)
	case match[2*group] < 0:
		return ""
	}
	return piece(s[match[2*group]:match[2*group+1]])
}

func regexpExtract(r *runner, s, source string, group int32) piece {
	if found, _ := r.findMatches(s, source, 1); len(found) > 0 {
		return r.groupOf(s, found, int(group))
	}
	return ""
}

func regexpExtractAll(r *runner, row int, out *vector.Vector) {
	s := r.stringAt(0, row)
	for match := range slices.Chunk(r.findMatches(s, r.stringAt(1, row), -1)) {
		appendPiece(out, string(r.groupOf(s, match, int(r.intOr(2, row, 1)))))
	}
}

func checkReplacePosition(r *Request, _ *Scalar) error {
	if len(r.Args) < 4 {
		return nil
	}
	if position, err := r.constantAs[int32](3, types.Int); err == nil && r.Args[3].Value != nil && position < 1 {
		return sqlerr.ValueOutOfRange.New("The position of `regexp_replace` counts from 1, but is %d.", position)
	}
	return r.CheckConstant(3)
}

func regexpReplace(r *runner, s, source, replacement string, position int32) string {
	skipped := skipCharacters(s, int(position)-1)
	if position > 1 && skipped == len(s) {
		return s
	}
	b, s, done := append(r.scratch(), s[:skipped]...), s[skipped:], 0
	for match := range slices.Chunk(r.findMatches(s, source, -1)) {
		var err error
		if b, err = r.regexp(source).Expand(append(b, s[done:match[0]]...), replacement, s, match); err != nil || r.tooMany(int64(len(b))) {
			return r.raise[string](err)
		}
		done = match[1]
	}
	return r.built(append(b, s[done:]...))
}

func (r *runner) split(s, source string, limit int, emit func(part string)) {
	if source == "" { // into characters, with no empty part after the last
		for ; s != "" && firstCharacter(s) < len(s) && limit != 1; limit-- {
			emit(s[:firstCharacter(s)])
			s = s[firstCharacter(s):]
		}
		emit(s)
		return
	}
	done := 0
	for match := range slices.Chunk(r.findMatches(s, source, -1)) {
		if match[1] > 0 && limit != 1 {
			emit(s[done:match[0]])
			done, limit = match[1], limit-1
		}
	}
	emit(s[done:])
}

func stringToMap(r *runner, row int, keys *vector.Vector) {
	delimiters, values := [...]string{",", ":"}, r.Out.Children()[1]
	for i := range r.Args[1:] {
		delimiters[i] = r.stringAt(i+1, row)
	}
	var entries []string
	r.split(r.stringAt(0, row), delimiters[0], -1, func(entry string) { entries = append(entries, entry) })
	for _, entry := range entries {
		target := keys
		r.split(entry, delimiters[1], 2, func(part string) {
			appendPiece(target, part)
			target = values
		})
		appendNulls(values, keys.Len()-values.Len())
	}
}
