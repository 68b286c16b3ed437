package function_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func TestAnswersRecordedFromSpark(t *testing.T) {
	recorded, err := os.ReadFile("testdata/spark.txt")
	if err != nil {
		t.Fatal(err)
	}
	s, oneLine := sessiontest.New(t), strings.NewReplacer("\n", `\n`, "\r", `\r`)
	for _, entry := range strings.Split(strings.TrimSuffix(string(recorded), "\n"), "\n\n")[1:] {
		sql, want, isExpression := strings.Cut(entry, "\n")
		if !isExpression {
			s.Rows(sql)
			continue
		}
		rows, err := s.Try("SELECT typeof(v), CAST(v AS STRING) FROM (SELECT " + sql + " AS v)")
		got := oneLine.Replace(strings.Join(rows, ""))
		if failure, ok := errors.AsType[*sqlerr.Error](err); ok {
			got = "error " + failure.Class.Name
		}
		if got != want && (want != "error" || err == nil) { // Spark gives some errors no class
			t.Errorf("%s\n got %s (%v)\nwant %s", sql, got, err, want)
		}
	}
}
