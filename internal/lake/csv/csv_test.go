package csv

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/laketest"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

type options = map[string]string

func open(tb testing.TB, text, schema string, given options) source.Table {
	tb.Helper()
	format, err := New(files.NewOptions(given))
	laketest.Must(tb, err)
	table, err := laketest.Open(tb, format, laketest.File(tb, text), schema, nil)
	laketest.Must(tb, err)
	return table
}

// The rows and types that these tests want were recorded from Spark 4.1.

func TestQuoting(t *testing.T) {
	for escape, cases := range map[string]map[string]string{
		`\`: {
			`"",,x`: `NULL|NULL|x`, `"a""b",c`: `"a""b"|c|NULL`, `"a\"b",c`: `a"b|c|NULL`, `"a\\b",c`: `a\b|c|NULL`,
			`"a\nb",c`: `a\nb|c|NULL`, `a"b,c"d,e`: `a"b|c"d|e`, `"a"b,c`: `"a"b|c|NULL`, `"a" ,c`: `a|c|NULL`,
			` "a,b",c`: ` "a|b"|c`, `"a,b`: `a,b|NULL|NULL`, `"a"b"c,d",e`: `"a"b"c|d"|e`, `a\,b,c`: `a\|b|c`,
			`"a\",c`: `a",c|NULL|NULL`, `"""a""",b`: `"""a"""|b|NULL`, `"a"",b",c`: `a"|b"|c`, `"a""",b`: `a""|b|NULL`,
			`"""",b`: `""|b|NULL`, `"a" b,c`: `"a" b|c|NULL`, `"a\`: `a|NULL|NULL`, `a,"`: `a|"|NULL`, `""a,b`: `""a|b|NULL`,
			`"a,""b"",c",d`: `"a,""b""|c"|d`, `"a\\",b`: `a\|b|NULL`, `"a\""b",c`: `"a""b"|c|NULL`,
			"a\xffb,\xe2\x82,\xed\xa0\x80": "a\uFFFDb|\uFFFD|\uFFFD",
		},
		`"`: {
			`"a""b",c`: `a"b|c|NULL`, `"""a""",b`: `"a"|b|NULL`, `"",x`: `NULL|x|NULL`, `"a\",b`: `a\|b|NULL`,
			`"""",x`: `"|x|NULL`, `"a"",b",c`: `a",b|c|NULL`, `"a""b"c,d`: `"a"b"c|d|NULL`,
		},
	} {
		for line, want := range cases {
			table := open(t, line, "a string, b string, c string", options{"ESCAPE": escape})
			laketest.Expect(t, table, laketest.Request(t, table), want)
		}
	}
}

func TestHeaderAndLineBreaks(t *testing.T) {
	table := open(t, "\uFEFF\n  \na,A,,b\r\n1,2,3,4\r5,6,7,8\n\t\na,A,,b\n9,9,9,9", "", options{"header": "true", "inferSchema": "true"})
	laketest.ExpectSchema(t, table, "a0:int,A1:int,_c2:int,b:int")
	laketest.Expect(t, table, laketest.Request(t, table), "1|2|3|4", "5|6|7|8", "NULL|NULL|NULL|NULL", "9|9|9|9")
}

func TestInference(t *testing.T) {
	for column, want := range map[string]string{
		"1\n+1": "int", `"007"`: "int", " 1": "double", "1e3\n1d\nNaN\n-Inf\nInfinity": "double", "inf": "string", "nan": "string",
		`"1,000"`: "string", "1\n3000000000": "bigint", "1\n99999999999999999999": "decimal(20,0)", "1.": "decimal(1,0)",
		"99999999999999999999\n1.5": "double", strings.Repeat("1", 40): "double", "2020-01-01": "date", "2020-1-1": "timestamp",
		"2020-01-01\n2020-01-01 01:02:03+00": "timestamp", "12:30": "timestamp", "2020-01-01 x": "string", "2020\n2020-01-01": "string",
		"TRUE\nfalse": "boolean", " true": "string", "yes": "string", "true\n1": "string", `""`: "string",
		strings.Repeat("1\n", 5000) + "x": "string",
	} {
		laketest.ExpectSchema(t, open(t, column, "", options{"inferSchema": "true"}), "_c0:"+want)
	}
	laketest.ExpectSchema(t, open(t, "007", "", nil), "_c0:string")
}

func TestValues(t *testing.T) {
	for value, want := range map[string]string{
		"+1": "1|1.0|1.00|NULL|NULL|NULL|NULL", " 1": "NULL|1.0|NULL|NULL|NULL|NULL|NULL", "1e3": "NULL|1000.0|1000.00|NULL|NULL|NULL|NULL",
		`"1,000"`: "NULL|NULL|1000.00|NULL|NULL|NULL|NULL", "TRUE": "NULL|NULL|NULL|true|NULL|NULL|NULL",
		"2020-01":                "NULL|NULL|NULL|NULL|2020-01-01|2020-01-01 00:00:00|2020-01-01 00:00:00",
		"2020-01-01 01:02:03+00": "NULL|NULL|NULL|NULL|2020-01-01|2020-01-01 01:02:03|NULL",
	} {
		table := open(t, strings.Repeat(value+",", 6)+value, "i int, d double, m decimal(10,2), b boolean, t date, s timestamp, n timestamp_ntz", nil)
		laketest.Expect(t, table, laketest.Request(t, table), want)
	}
	table := open(t, "NA,,\"NA\",\"\"\nNA,1", "a string, b int, c string, d string, _corrupt_record string", options{"nullValue": "NA"})
	laketest.Expect(t, table, laketest.Request(t, table), "NULL|NULL|NULL||NULL", "NULL|1|NULL|NULL|NA,1")
}

func TestModes(t *testing.T) {
	const text, schema = "1,2\n3\n4,x\n5,6,7", "a int, _corrupt_record string, b int"
	table := open(t, text, schema, nil)
	request := laketest.Request(t, table)
	laketest.Expect(t, table, request, "1|NULL|2", "3|3|NULL", "4|4,x|NULL", "5|5,6,7|6")
	if n := request.Metrics.Get(metrics.MalformedRows); n != 3 {
		t.Errorf("counted %d malformed rows, want 3", n)
	}
	laketest.Expect(t, table, laketest.Request(t, table, "a", "_corrupt_record"), "1|NULL", "3|NULL", "4|NULL", "5|NULL")
	_, err := laketest.Rows(t, table, laketest.Request(t, table, "_corrupt_record"))
	laketest.ExpectError(t, err, "QUERY_ONLY_CORRUPT_RECORD_COLUMN")

	table = open(t, text, schema, options{"mode": "dropMalformed"})
	laketest.Expect(t, table, laketest.Request(t, table, "a", "b"), "1|2")
	laketest.Expect(t, table, laketest.Request(t, table, "a"), "1", "3", "4", "5")

	table = open(t, text, schema, options{"mode": "FAILFAST"})
	_, err = laketest.Rows(t, table, laketest.Request(t, table, "b"))
	laketest.ExpectError(t, err, "does not fit the schema: 4,x")
}

func TestFilters(t *testing.T) {
	for mode, want := range map[string][]string{"PERMISSIVE": {"NULL", "30", "50"}, "DROPMALFORMED": {"30", "50"}} {
		table := open(t, "1,10\n2,x\n3,30\ny,40\n5,50", "a int, b int", options{"mode": mode})
		request := laketest.Request(t, table)
		request.Filters = []expr.Expr{laketest.Call(t, ">", request.Columns[0], &expr.Literal{Value: int32(1), DataType: types.Int})}
		request.Output = request.Columns[1:]
		laketest.Expect(t, table, request, want...)
	}
}

func TestOptionsAreRefusedByName(t *testing.T) {
	for name, value := range (options{"multiLine": "1", "comment": "//", "columnPruning": "false", "encoding": "klingon", "header": "yes", "sep": "", "quote": "ab", "mode": "x"}) {
		_, err := New(files.NewOptions(options{strings.ToUpper(name): value}))
		laketest.ExpectError(t, err, "`"+name+"`")
	}
}

func guess(t *testing.T, contents options) (source.Table, error) {
	folder, none := laketest.Folder(t, contents), files.NewOptions(nil)
	listing, err := files.List(t.Context(), []string{folder}, none, conf.Default())
	laketest.Must(t, err)
	format, err := Guess(t.Context(), listing.Files, none)
	if err != nil {
		return nil, err
	}
	return laketest.Open(t, format, folder, "", nil)
}

func TestGuess(t *testing.T) {
	for _, text := range []string{
		"zip,note,n\n007,\"a,\"\"b\",1\n", "zip,note,n\n007,\"a,\\\"b\",1\n", "zip;note;n\r\n007;a,\"b;1\r\n;;\r\n",
		"zip\tnote\tn\n007\ta,\"b\t1", "zip |note |n\n007|a,\"b|1", "zip, note, n\n007, \"a,\"\"b\",1",
	} {
		table, err := guess(t, options{"a": text})
		laketest.Must(t, err)
		laketest.ExpectSchema(t, table, "zip:string,note:string,n:int")
		laketest.Expect(t, table, laketest.Request(t, table), `007|a,"b|1`)
	}
	for text, cause := range (options{
		"Sales\na,b\n1,2\n3,4": "title", "Sales,,\na,b,c\n1,2,3": "title", "a,b\n1,2\n3,4\n5": "the line `5` has 1",
		"a,b;c\n1,2;3": "separator is unclear", "a,b\n1,2\n3,4\n5,\"x\ny": "not closed", "a,b\n1,caf\xe9": "not UTF-8",
		"a,b\n1,2\na,b\n3,4":      "header appears again",
		"a,b\n,kg\nx,1\ny,2\nz,3": "belong to the header", "a,b\nx,1\ny,2\nTotal,3": "a total of the others",
	}) {
		_, err := guess(t, options{"a": text})
		laketest.ExpectError(t, err, cause)
	}
	_, err := guess(t, options{"a": "x,y\n1,2", "b": "y,x\n1,2"})
	laketest.ExpectError(t, err, "its header is `y,x`")
}

func TestIndexKernelsAgree(t *testing.T) {
	random, account := rand.New(rand.NewPCG(1, 2)), memorytest.Account(t)
	for range 2000 {
		chunk, alphabet := account.Make[byte](1+random.IntN(400)), ",\n\rabcdefg\x00\x01*-\"\x8a"
		for i, letters := 0, 1+random.IntN(len(alphabet)); i < len(chunk); i++ {
			chunk[i] = alphabet[random.IntN(letters)]
		}
		var got, want index
		want.build(account, nil, chunk, ',', '"')
		for k := range kernels {
			if got.build(account, kernels[k:], chunk, ',', '"'); !reflect.DeepEqual(got, want) {
				t.Fatalf("kernel %d differs on %q", k, chunk)
			}
		}
	}
}

// FuzzRead checks the indexed reader against dialect.Split, line by line.
func FuzzRead(f *testing.F) {
	f.Add("a,\"b,c\",d\r\n\"e\\\"\",,\"\"\n", uint8(0), uint8(5))
	f.Add("a:::b::\"::\"\n\"x\"\"\" ::y", uint8(3), uint8(0))
	f.Add("\xff,\"\n \n1.5,2020-01-01", uint8(1), uint8(1))
	f.Fuzz(func(t *testing.T, contents string, variant, size uint8) {
		contents = "x" + contents // no byte order mark
		given := options{"sep": []string{",", "::", "\t"}[variant/2%3], "escape": []string{`\`, `"`}[variant%2], "inferSchema": "true"}
		format, err := newFormat(files.NewOptions(given), false)
		laketest.Must(t, err)
		format.Sizes = lines.Sizes{Split: int(size), Chunk: int(size / 2)}
		var want []string
		for _, line := range format.sample(text.AppendValidUTF8(nil, []byte(contents+"\n")), false) {
			fields, _ := format.Dialect.Split(line)
			fields = append(fields, "", "")[:3]
			for i := range fields {
				if fields[i] == "" {
					fields[i] = "NULL"
				}
			}
			want = append(want, strings.Join(fields, "|"))
		}
		path := laketest.File(t, contents)
		table, err := laketest.Open(t, format, path, "a string, b string, c string", nil)
		laketest.Must(t, err)
		request := laketest.Request(t, table)
		request.Settings.BatchRows = 3
		laketest.Expect(t, table, request, want...)

		if table, err = laketest.Open(t, format, path, "", nil); err == nil {
			_, err = laketest.Rows(t, table, laketest.Request(t, table))
		}
		guessed, guessErr := guess(t, options{"a": contents})
		if guessErr == nil {
			_, guessErr = laketest.Rows(t, guessed, laketest.Request(t, guessed))
		}
		if errors.Is(err, sqlerr.Internal) || errors.Is(guessErr, sqlerr.Internal) {
			t.Fatal(err, guessErr)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for row := range 200_000 {
		fmt.Fprintf(&text, "%d,2024-03-01 10:00:%02d,name-%d,%d,%.3f,/some/longer/path/%d,%d,%032x\n",
			row, row%60, random.IntN(40), 100*random.IntN(5), 2000*random.Float64(), random.IntN(2000), random.IntN(1e6), random.Uint64())
	}
	table := open(b, text.String(), "", options{"inferSchema": "true"})
	for name, columns := range map[string][]string{"none": {}, "three": {"_c2", "_c3", "_c4"}, "all": nil} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				request := laketest.Request(b, table, columns...)
				laketest.Must(b, laketest.Scan(b.Context(), table, request, func(*vector.Batch) error { return nil }))
				request.Memory.Close()
			}
		})
	}
}
