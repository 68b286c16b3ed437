package function_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Each line of the files is an expression, then its type and its value as a
// string, or "error" and the class, as recorded from Spark 4.1.2.
func TestOperatorsAgreeWithSpark(t *testing.T) {
	for name, ansi := range map[string]bool{"ansi": true, "legacy": false} {
		s := sessiontest.New(t, "SET TIME ZONE 'America/Denver'", fmt.Sprintf("SET spark.sql.ansi.enabled=%t", ansi))
		recorded, err := os.ReadFile("testdata/operators_" + name + ".tsv")
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(recorded)) {
			sql, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			if got := typeAndValue(t, s, sql); got != want {
				t.Errorf("%s: %s gave %q; want %q", name, sql, got, want)
			}
		}
	}
}

func typeAndValue(t *testing.T, s *sessiontest.Session, sql string) string {
	query, err := s.SQL(t.Context(), "SELECT "+sql, session.Parameters{})
	var rows []string
	if err == nil {
		rows, err = s.Try("SELECT CAST((" + sql + ") AS STRING)")
	}
	if classified, ok := errors.AsType[*sqlerr.Error](err); ok {
		return "error\t" + classified.Class.Name
	} else if err != nil {
		t.Fatal(err)
	}
	return query.Schema()[0].Type.String() + "\t" + rows[0]
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	random, account := rand.New(rand.NewPCG(3, 4)), memorytest.Account(t)
	spell := func(most int, alphabet ...string) string {
		var b strings.Builder
		for range random.IntN(most) {
			b.WriteString(alphabet[random.IntN(len(alphabet))])
		}
		return b.String()
	}
	column, in := expr.NewColumn("s", types.String, true), vector.NewBatch(account, []types.Type{types.String})
	for in.Len = 0; in.Len < 200; in.Len++ {
		if in.Columns[0].AppendValue(spell(40, "a", "a", "b", "b", "é", "%")); random.IntN(9) == 0 {
			in.Columns[0].SetNull(in.Len)
		}
	}
	for range 600 {
		pattern := spell(2, "%") + spell(7, "a", "a", "b", "b", "é", "%", "_", `\%`) + spell(2, "%")
		want := regexp.MustCompile("^" + strings.NewReplacer(`\%`, "%", "%", ".*", "_", ".").Replace(pattern) + "$")
		like, err := expr.NewCall(conf.Default(), function.Like, column, &expr.Literal{Value: pattern, DataType: types.String})
		if err != nil {
			t.Fatal(err)
		}
		projection, err := eval.NewProjection(account, []*expr.Column{column}, []expr.Expr{like})
		if err != nil {
			t.Fatal(err)
		}
		out, err := projection.Eval(in)
		if err != nil {
			t.Fatal(err)
		}
		for row := range in.Len {
			s, present := in.Columns[0].Get(row).(string)
			if got := out.Columns[0].Get(row); present && got != want.MatchString(s) || !present && got != nil {
				t.Fatalf("%q LIKE %q = %v", s, pattern, got)
			}
		}
	}
}
