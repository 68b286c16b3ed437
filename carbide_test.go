package carbide_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/carbidesql/carbide"
	"github.com/carbidesql/carbide/internal/lake/laketest"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "carbide")
	if err != nil || os.Setenv("CARBIDE_HOME", home) != nil {
		panic(err)
	}
	defer os.RemoveAll(home) //nolint:errcheck // it is temporary
	m.Run()
}

func open(tb testing.TB) *carbide.Session {
	s, err := carbide.Open(carbide.Options{Settings: map[string]string{"spark.sql.session.timeZone": "UTC"}})
	laketest.Must(tb, err)
	tb.Cleanup(func() { laketest.Must(tb, s.Close()) })
	return s
}

func expect(t *testing.T, df carbide.DataFrame, want string) {
	t.Helper()
	if rows, err := df.Collect(t.Context()); err != nil || fmt.Sprint(rows) != want {
		t.Errorf("got %v, %v; want %s", rows, err, want)
	}
}

func TestValuesHaveTheirGoTypes(t *testing.T) {
	moment := time.Date(2024, 1, 15, 8, 30, 0, 1000, time.UTC)
	df, _ := open(t).SQL(t.Context(), `SELECT ?, ?, ?, ?, ?, ?, DATE '1969-12-31', map('k', array(1Y, NULL)), struct(1.5F), parse_json('{"a": 1}')`,
		nil, "it's; --", []byte{0}, moment, time.Second, carbide.Decimal("-0.10"))
	rows, err := df.Collect(t.Context())
	want := carbide.Row{
		nil, "it's; --", []byte{0}, moment, carbide.Interval{Microseconds: 1e6}, carbide.Decimal("-0.10"), time.Unix(-86400, 0).UTC(),
		[]carbide.MapEntry{{Key: "k", Value: []any{int8(1), nil}}}, carbide.Row{float32(1.5)}, `{"a":1}`,
	}
	if err != nil || fmt.Sprintf("%T %v", rows[0][3], rows[0][3]) != fmt.Sprintf("%T %v", moment, moment) {
		t.Fatal(rows, err)
	}
	if rows[0][3] = moment; !reflect.DeepEqual(rows[0], want) {
		t.Errorf("got  %#v\nwant %#v", rows[0], want)
	}
	if _, err := open(t).SQL(t.Context(), "SELECT ?", carbide.Decimal("1 + 1")); err == nil {
		t.Error("SQL passed as a decimal")
	}
}

func TestAPlanIsBuiltWrittenAndRead(t *testing.T) {
	s, path := open(t), filepath.Join(t.TempDir(), "t")
	numbers := s.Range(6).WithColumn("parity", carbide.Call("%", carbide.Col("id"), 2).Cast("int"))
	laketest.Must(t, numbers.Union(numbers).Write(t.Context(), carbide.Destination{Path: path, Format: "delta", PartitionBy: []string{"parity"}}))
	stored := s.Read("", path, nil).DropDuplicates()
	expect(t, stored.JoinUsing(s.Range(4), carbide.LeftAnti, "id").OrderBy(carbide.Col("id").Desc()).Limit(1), "[[5 1]]")
	expect(t, stored.As("a").Join(s.Range(2).As("b"), carbide.Inner, carbide.Col("a.parity").Eq(carbide.Col("b.id"))).
		GroupBy(carbide.Col("b.id").As("key")).Agg(carbide.Call("sum", carbide.Col("a.id"))).OrderBy(carbide.Col("key")), "[[0 6] [1 9]]")
	laketest.Must(t, stored.Drop("id").CreateView(t.Context(), "parities"))
	if count, err := s.Table("parities").Count(t.Context()); count != 6 {
		t.Error(count, err)
	}
	result, err := s.DB().Exec("DELETE FROM delta.`"+path+"` WHERE id < ?", 2)
	laketest.Must(t, err)
	if deleted, _ := result.RowsAffected(); deleted != 4 {
		t.Errorf("%d rows were deleted", deleted)
	}
}

func TestErrorsKeepTheirClassAndCause(t *testing.T) {
	s, cause := open(t), errors.New("no")
	s.Register2("upper", func(string, int32) (bool, error) { return false, cause })
	s.Register("explosive", func(n int64) (int64, error) { return []int64{}[n], nil })
	for sql, want := range map[string]string{
		"1 +": "PARSE_SYNTAX_ERROR", "1 / id": "DIVIDE_BY_ZERO", "upper('a', id)": "FAILED_EXECUTE_UDF", "explosive(id)": "FAILED_EXECUTE_UDF",
		"explosive()": "WRONG_NUM_ARGS",
	} {
		_, err := s.Range(1).Select(carbide.Expr(sql)).Collect(t.Context())
		if class, _ := carbide.ErrorClass(err); !strings.HasPrefix(class, want) || strings.HasPrefix(sql, "upper") != errors.Is(err, cause) {
			t.Errorf("%s: %v", sql, err)
		}
	}
	expect(t, s.Range(1).Select(carbide.Call("explosive", nil)), "[[<nil>]]")
}

func TestAFunctionGetsItsArgumentsInOrder(t *testing.T) {
	s := open(t)
	s.Register3("spell", func(n int64, text string, flag bool) (string, error) { return fmt.Sprint(n, text, flag), nil })
	expect(t, s.Range(2).Select(carbide.Expr("spell(id, '-', id > 0)")), "[[0-false] [1-true]]")
}

func TestAnEndlessQueryStops(t *testing.T) {
	endless := open(t).Range(1 << 50)
	for _, err := range endless.Rows(t.Context()) {
		if err != nil {
			t.Error(err)
		}
		break
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := endless.Where(carbide.Expr("xxhash64(id) = 0")).Count(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestDatabaseSQLScansEveryRowAndStopsEarly(t *testing.T) {
	db := open(t).DB()
	rows, err := db.QueryContext(t.Context(), `SELECT id, id * 0.5D, concat('a rather long key ', id), IF(id % 3 = 0, NULL, id), id
		FROM range(1125899906842624)`)
	laketest.Must(t, err)
	var id int64
	var half float64
	var key, digits string
	var third sql.NullInt64
	for want := range int64(200_000) {
		if !rows.Next() {
			t.Fatal(rows.Err())
		}
		laketest.Must(t, rows.Scan(&id, &half, &key, &third, &digits))
		if id != want || half != float64(want)/2 || key != "a rather long key "+digits || digits != fmt.Sprint(want) || third.Valid == (want%3 == 0) {
			t.Fatal(want, id, half, key, third, digits)
		}
	}
	laketest.Must(t, rows.Close())
	if err := db.QueryRowContext(t.Context(), "SELECT 1 DIV id FROM range(1)").Scan(&id); err == nil {
		t.Error("divided by zero")
	}
	if err := db.QueryRowContext(t.Context(), "SELECT bigint(NULL)").Scan(&id); err == nil {
		t.Error("scanned NULL as a number")
	}
}

// BenchmarkResults takes a small and a large result through each way out.
func BenchmarkResults(b *testing.B) {
	s := open(b)
	for _, size := range []int{1, 5_000_000} {
		query := fmt.Sprintf("SELECT id, id * 0.5D, concat('key-', id %% 1000), timestamp_seconds(id) FROM range(%d)", size)
		df, _ := s.SQL(b.Context(), query)
		b.Run(fmt.Sprint("Records/", size), func(b *testing.B) {
			for b.Loop() {
				for _, err := range df.Records(b.Context()) {
					laketest.Must(b, err)
				}
			}
		})
		b.Run(fmt.Sprint("Rows/", size), func(b *testing.B) {
			for b.Loop() {
				for _, err := range df.Rows(b.Context()) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
		b.Run(fmt.Sprint("database-sql/", size), func(b *testing.B) {
			for db := s.DB(); b.Loop(); {
				rows, err := db.Query(query)
				laketest.Must(b, err)
				for cells := []any{new(int64), new(float64), new(string), new(time.Time)}; err == nil && rows.Next(); {
					err = rows.Scan(cells...)
				}
				laketest.Must(b, errors.Join(err, rows.Err()))
			}
		})
	}
}

func TestAFunctionSeesOnlyTheDaysOfRows(t *testing.T) {
	s := open(t)
	s.Register("thursday", func(day time.Time) (bool, error) {
		if day.Weekday() != time.Thursday {
			t.Errorf("it was called with %v", day)
		}
		return true, nil
	})
	df, _ := s.SQL(t.Context(), "SELECT count_if(thursday(d)) FROM (SELECT date_from_unix_date(int(id % 50 * 7 + floor(rand(1)))) d FROM range(40000))")
	expect(t, df, "[[40000]]")
}
