package json

import (
	"encoding/json/jsontext"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/laketest"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/source"
)

func open(tb testing.TB, text, schema string, sizes lines.Sizes) source.Table {
	tb.Helper()
	format, err := newFormat(files.NewOptions(nil))
	laketest.Must(tb, err)
	format.Sizes = sizes
	table, err := laketest.Open(tb, format, laketest.File(tb, text), schema, nil)
	laketest.Must(tb, err)
	return table
}

// The rows and types that these tests want were recorded from Spark 4.1.

func TestValues(t *testing.T) {
	for _, c := range []struct {
		schema, value, want string
		malformed           bool
	}{
		{"long", `-12`, "-12", false}, {"long", `"1"`, "NULL", true}, {"long", `1.0`, "NULL", true}, {"long", `99999999999999999999`, "NULL", true},
		{"long", `""`, "NULL", true}, {"long", `null`, "NULL", false}, {"tinyint", `300`, "NULL", true},
		{"string", `1.50`, "1.50", false}, {"string", `{"x": 1.0e1}`, `{"x": 1.0e1}`, false}, {"string", `'a"\''`, `a"'`, false},
		{"string", `"\ud83d\ude00\ud83d\u00e9\n\/"`, "😀?é\n/", false},
		{"double", `NaN`, "NaN", false}, {"double", `"+INF"`, "Infinity", false}, {"double", `"1.5"`, "NULL", true},
		{"double", `-0`, "0.0", false}, {"double", `1e400`, "Infinity", false},
		{"decimal(10,2)", `1.555`, "1.56", false}, {"decimal(30,2)", `"1,000.5"`, "1000.50", false},
		{"boolean", `true`, "true", false}, {"boolean", `1`, "NULL", true}, {"binary", `"YQ=="`, "a", false},
		{"date", `"2020-01-01 01:02:03"`, "2020-01-01", false}, {"date", `2020`, "NULL", true},
		{"timestamp", `300`, "1970-01-01 00:05:00", false}, {"timestamp", `"2020-01-01 01:02:03+01"`, "2020-01-01 00:02:03", false},
		{"timestamp_ntz", `"2020-01-01 01:02:03+01"`, "NULL", true},
		{"struct<x:long,y:long>", `{"x":"q","z":[],"y":2}`, "{null, 2}", true}, {"struct<x:long>", `""`, "NULL", true},
		{"array<long>", `[1, null]`, "[1, null]", false}, {"array<long>", `[1,"q",3]`, "NULL", true}, {"array<array<long>>", `[[1,"q"],[2]]`, "NULL", true},
		{"array<struct<x:long,y:long>>", `[{"x":"q","y":1},{"x":2}]`, "[{null, 1}, {2, null}]", true},
		{"map<string,int>", `{"k":1}`, "{k -> 1}", false}, {"map<string,int>", `{"k":"x"}`, "NULL", true},
	} {
		line, corrupt := `{"v":`+c.value+`,"w":7}`, "NULL"
		if c.malformed {
			corrupt = line
		}
		table := open(t, strings.Repeat(line+"\n", 4), "v "+c.schema+", w int, _corrupt_record string", lines.Sizes{})
		laketest.Expect(t, table, laketest.Request(t, table), slices.Repeat([]string{c.want + "|7|" + corrupt}, 4)...)
	}
}

func TestSyntaxIsCheckedInColumnsThatAreNotRead(t *testing.T) {
	const good = `{"a":1,"z":0}` + "\n"
	for _, value := range []string{
		`01`, `-01`, `-`, `+1`, `1.`, `.5`, `1.2.3`, `1e`, `1x`, `tru`, `falsy`, `INF`, ``, `0,`, `"a`, "\"a\tb\"", "\"a\xffb\"",
		`"\q"`, `"\u12"`, `{"q":}`, `{q:1}`, `[1,2`, `[1,]`, strings.Repeat("[", 2000) + strings.Repeat("]", 2000),
	} {
		table := open(t, good+good+good+`{"a":1,"z":`+value+"}\n"+good, "a long", lines.Sizes{})
		request := laketest.Request(t, table)
		laketest.Expect(t, table, request, "1", "1", "1", "NULL", "1")
		if n := request.Metrics.Get(metrics.MalformedRows); n != 1 {
			t.Errorf("%s: counted %d malformed rows", value, n)
		}
	}
}

func TestLines(t *testing.T) {
	table := open(t, "[{\"a\":1}, {\"a\":2}]\n[]\n  \n[{\"a\":3},null]\r\n{}\n{\"a\":4} x\n{\"a\":5,\"a\":6}\n{\"A\":1}\n7\n{\"\\u0061\" : 8}", "a long, _corrupt_record string", lines.Sizes{})
	laketest.Expect(t, table, laketest.Request(t, table),
		"1|NULL", "2|NULL", `NULL|[{"a":3},null]`, "NULL|NULL", "4|NULL", "6|NULL", "NULL|NULL", "NULL|7", "8|NULL")
}

func TestInference(t *testing.T) {
	text := `{"z":1,"B":[],"c":{},"d":null,"e":[{}],"f":99999999999999999999,"g":"2020-01-01","h":1,"i":[1,1.5],"j":"","k":{"b":1},"m":99999999999999999999,"n":""}` +
		"\n" + strings.Repeat(`{"h":2}`+"\n", 200) + `{"h":"007","j":1,"k":{"a":[1]},"m":1.5,"f":1,"n":{"a":true}}` + "\n" + `{"new":1,`
	for _, split := range []int{0, 100} {
		laketest.ExpectSchema(t, open(t, text, "", lines.Sizes{Split: split}), "B:array<string>,_corrupt_record:string,d:string,f:decimal(20,0),g:string,"+
			"h:string,i:array<double>,j:bigint,k:struct<a:array<bigint>,b:bigint>,m:double,n:struct<a:boolean>,z:bigint")
	}
}

func TestGuessRefusesWhatIsNotJSONLines(t *testing.T) {
	format, err := Guess(t.Context(), nil, files.NewOptions(nil))
	laketest.Must(t, err)
	for _, text := range []string{"{\n  \"a\": 1\n}", `{"a":1}{"a":2}`} {
		_, err := laketest.Open(t, format, laketest.File(t, text), "", nil)
		laketest.ExpectError(t, err, "on a line of its own")
	}
}

// FuzzRead checks that a line reads the same alone as after others that train
// the predictions and the matcher, and that no valid object is called malformed.
func FuzzRead(f *testing.F) {
	const usual = `{"a":-1.5,"a key that takes more than one step of the matcher":null,"s":"x"}` + "\n"
	f.Add(usual)
	f.Add(strings.NewReplacer("-1.5", "0", "null", "false", "x", strings.Repeat("long", 20)).Replace(usual))
	f.Add(strings.NewReplacer("-1.5", "1e5", "null", `[{"b":[]}]`, "x", `é\n`).Replace(usual))
	f.Add(`[{"s":{"t":1}},{"a":'b'}] `)
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text, schema string) []string {
			table := open(t, "\n"+text, schema, lines.Sizes{})
			rows, err := laketest.Rows(t, table, laketest.Request(t, table))
			laketest.Must(t, err)
			return rows
		}
		const schema = "a string, s string, _corrupt_record string"
		alone, trained := read(text, schema), read(usual+usual+usual+text, schema)[3:]
		if !slices.Equal(alone, trained) {
			t.Fatalf("alone it is %q, and after others %q", alone, trained)
		}
		value := jsontext.Value(text)
		if value.IsValid() && value.Kind() == '{' && !strings.ContainsAny(text, "\r\n") && len(text) < 1000 && !strings.HasSuffix(alone[0], "|NULL") {
			t.Fatalf("it is valid, but was read as %q", alone)
		}
		format, err := New(files.NewOptions(nil))
		laketest.Must(t, err)
		table, err := laketest.Open(t, format, laketest.File(t, usual+text), "", nil)
		if err == nil {
			_, err = laketest.Rows(t, table, laketest.Request(t, table))
		}
		if err != nil && strings.Contains(err.Error(), "INTERNAL_ERROR") {
			t.Fatal(err)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	for shape, extra := range map[string]string{"flat": `"tag":"x"`, "nested": `"tags":["x","y"],"owner":{"id":1}`} {
		var text strings.Builder
		random := rand.New(rand.NewPCG(1, 2))
		for row := range 100_000 {
			fmt.Fprintf(&text, `{"id":%d,"at":"2024-03-01 10:00:%02d","name":"name-%d","code":%d,"weight":%.3f,"path":"/some/longer/path/%d","size":%d,"digest":"%032x",%s}`+"\n",
				row, row%60, random.IntN(40), 100*random.IntN(5), 2000*random.Float64(), random.IntN(2000), random.IntN(1e6), random.Uint64(), extra)
		}
		table := open(b, text.String(), "", lines.Sizes{})
		for name, columns := range map[string][]string{"none": {}, "three": {"name", "code", "weight"}, "all": nil} {
			b.Run(shape+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(text.Len()))
				for b.Loop() {
					request := laketest.Request(b, table, columns...)
					laketest.Must(b, laketest.Scan(b.Context(), table, request, func(*vector.Batch) error { return nil }))
					request.Memory.Close()
				}
			})
		}
	}
}
