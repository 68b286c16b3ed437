package function_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func eachDefinition(t *testing.T, test func(*testing.T, *sessiontest.Session, *function.Definition)) {
	for _, name := range function.Names() {
		if definition := function.Lookup(name); definition.Name == name {
			t.Run(name, func(t *testing.T) { test(t, sessiontest.New(t), definition) })
		}
	}
}

func TestExamplesOnConstants(t *testing.T) {
	eachDefinition(t, func(t *testing.T, s *sessiontest.Session, definition *function.Definition) {
		if definition.Doc == "" || len(definition.Examples) == 0 {
			t.Error("it lacks a doc or an example")
		}
		for _, example := range definition.Examples {
			sql := "SELECT CAST((" + example.SQL + ") AS STRING)"
			if definition.BindAggregate != nil {
				sql = "SELECT CAST((SELECT " + example.SQL + ") AS STRING)"
			}
			if got := s.Rows(sql); !slices.Equal(got, []string{example.Want}) {
				t.Errorf("%s = %q, want %q", example.SQL, got, example.Want)
			}
		}
	})
}

// TestExamplesOnColumns turns each argument of an example, and then all, into a
// column that has NULLs and spans batches, since those take other paths than constants.
func TestExamplesOnColumns(t *testing.T) {
	eachDefinition(t, func(t *testing.T, s *sessiontest.Session, definition *function.Definition) {
		for _, example := range definition.Examples {
			name, args := splitCall(example.SQL)
			if definition.BindScalar == nil || name == "" {
				continue
			}
			for chosen := range len(args) + 1 {
				call := func(isNull string) string {
					changed := slices.Clone(args)
					for i, arg := range args {
						if chosen == i || chosen == len(args) {
							changed[i] = fmt.Sprintf("if(%s, NULL, %s)", isNull, arg)
						}
					}
					return "CAST(" + name + "(" + strings.Join(changed, ", ") + ") AS STRING)"
				}
				onNull, err := s.Try("SELECT true, " + call("true"))
				want, isNull := append([]string{"false|" + example.Want}, onNull...), "id % 3 = 1"
				if err != nil {
					want, isNull = want[:1], "id < 0"
				}
				sql := fmt.Sprintf("SELECT DISTINCT %s, %s FROM range(2500) ORDER BY 1", isNull, call(isNull))
				if got, err := s.Try(sql); !needsConstant(err) && (err != nil || !slices.Equal(got, want)) {
					t.Errorf("%s = %q, %v; want %q", sql, got, err, want)
				}
			}
		}
	})
}

func needsConstant(err error) bool {
	failure, ok := errors.AsType[*sqlerr.Error](err)
	return ok && (strings.Contains(failure.Class.Name, "FOLDABLE") || failure.Class == sqlerr.SchemaNotLiteral || failure.Class == sqlerr.OptionsNotAMap)
}

var (
	callSyntax    = regexp.MustCompile(`^(\w+)\((.+)\)$`)
	specialSyntax = regexp.MustCompile(` FROM | -> |^timestamp(add|diff)\(`)
)

// splitCall returns the parts of name(a, b), or no name for any other expression.
func splitCall(sql string) (name string, args []string) {
	parts := callSyntax.FindStringSubmatch(sql)
	if parts == nil || specialSyntax.MatchString(sql) {
		return "", nil
	}
	depth, start, quote := 0, 0, rune(0)
	for i, c := range parts[2] {
		switch {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '(':
			depth++
		case c == ')' && depth == 0:
			return "", nil
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			args, start = append(args, parts[2][start:i]), i+1
		}
	}
	return parts[1], append(args, parts[2][start:])
}
