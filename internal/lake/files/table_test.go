package files_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/csv"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/laketest"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

type texts = map[string]string

func tryOpen(t *testing.T, path, schema string, options texts) (source.Table, error) {
	format, err := csv.New(files.NewOptions(options))
	laketest.Must(t, err)
	return laketest.Open(t, format, path, schema, options)
}

func open(t *testing.T, path, schema string, options texts) source.Table {
	t.Helper()
	table, err := tryOpen(t, path, schema, options)
	laketest.Must(t, err)
	return table
}

func expectRows(t *testing.T, table source.Table, want ...string) {
	t.Helper()
	laketest.Expect(t, table, laketest.Request(t, table), want...)
}

func TestListing(t *testing.T) {
	root := laketest.Folder(t, texts{
		"b.csv": "b", "a.csv": "a", "c.txt": "c", "empty.csv": "", "_SUCCESS": "x", ".a.crc": "x", "_temporary/d.csv": "x",
		"sub/e.csv": "e", "odd[1]/f.csv": "f",
	})
	for path, want := range map[string][]string{
		"": {"a", "b", "c"}, "/b.csv": {"b"}, "/*.csv": {"a", "b"}, "/{c,a}.{txt,c{s}v}": {"a", "c"}, "/[!a].csv": {"b"},
		"/*": {"a", "b", "c", "f", "e"}, "/*/*.csv": {"f", "e"}, "/odd[1]": {"f"},
	} {
		for _, scheme := range []string{"", "file:", "file://"} {
			expectRows(t, open(t, scheme+root+path, "", nil), want...)
		}
	}
	expectRows(t, open(t, root, "", texts{"recursiveFileLookup": "true", "pathGlobFilter": "*.csv"}), "a", "b", "f", "e")

	laketest.Must(t, os.Symlink("..", filepath.Join(root, "sub", "up")))
	for path, cause := range (texts{
		root + "/none": "PATH_NOT_FOUND", root + "/none*": "PATH_NOT_FOUND", "hdfs://host/key": "file system `hdfs`",
		t.TempDir(): "UNABLE_TO_INFER_SCHEMA", root: "link to a folder that holds it",
	}) {
		_, err := tryOpen(t, path, "", nil)
		laketest.ExpectError(t, err, cause)
	}
}

// The types and values were recorded from Spark 4.1.
func TestPartitionTypes(t *testing.T) {
	for _, c := range []struct {
		kind        string
		names, want []string
	}{
		{"int", []string{"007", "__HIVE_DEFAULT_PARTITION__"}, []string{"7", "NULL"}},
		{"bigint", []string{"1", "3000000000"}, []string{"1", "3000000000"}},
		{"double", []string{"1", "1.5", "NaN"}, []string{"1.0", "1.5", "NaN"}},
		{"string", []string{"1.5", "3000000000"}, []string{"1.5", "3000000000"}},
		{"decimal(20,0)", []string{"1", "99999999999999999999"}, []string{"1", "99999999999999999999"}},
		{"decimal(4,0)", []string{"1e3"}, []string{"1000"}},
		{"date", []string{"2020-01-01"}, []string{"2020-01-01"}},
		{"timestamp", []string{"2020-01-01", "2020-01-02 03%3A04%3A05"}, []string{"2020-01-01 00:00:00", "2020-01-02 03:04:05"}},
		{"string", []string{"2020-1-1"}, []string{"2020-1-1"}},
		{"string", []string{"007", "a%20b+c%zz%2F"}, []string{"007", "a b+c%zz/"}},
		{"void", []string{"__HIVE_DEFAULT_PARTITION__"}, []string{"NULL"}},
	} {
		contents := texts{}
		for _, name := range c.names {
			contents["p="+name+"/f"] = "x"
		}
		table := open(t, laketest.Folder(t, contents), "", nil)
		laketest.ExpectSchema(t, table, "_c0:string,p:"+c.kind)
		laketest.Expect(t, table, laketest.Request(t, table, "p"), c.want...)
	}
}

func TestPartitionLayouts(t *testing.T) {
	root := laketest.Folder(t, texts{"a=01/b=x/f": "v,A\n1,9", "a=02/b=y/f": "v,A\n2,9"})
	header := texts{"header": "true"}
	laketest.ExpectSchema(t, open(t, root, "", header), "v:string,a:int,b:string")
	expectRows(t, open(t, root, "", header), "1|1|x", "2|2|y")
	expectRows(t, open(t, root, "a string, v int", header), "1|01|x", "2|02|y")
	expectRows(t, open(t, root+"/a=02", "v int", header), "2|y")
	expectRows(t, open(t, root+"/a=02/*/f", "v int", texts{"header": "true", "basePath": root}), "2|2|y")
	_, err := tryOpen(t, root, "b int", nil)
	laketest.ExpectError(t, err, "INVALID_PARTITION_VALUE")

	for cause, contents := range map[string]texts{
		"CONFLICTING_PARTITION_COLUMN_NAMES": {"p=1/f": "x", "p=2/q=1/f": "x"},
		"CONFLICTING_DIRECTORY_STRUCTURES":   {"one/p=1/f": "x", "two/p=2/f": "x"},
	} {
		_, err := tryOpen(t, laketest.Folder(t, contents), "", nil)
		laketest.ExpectError(t, err, cause)
	}
}

// odd is a runtime filter on a column of INTs.
type odd struct{ column *expr.Column }

func (f odd) Column() *expr.Column           { return f.column }
func (odd) PassesNull() bool                 { return false }
func (odd) Bounds() (low, high vector.Value) { return nil, nil }

func (odd) Select(values *vector.Vector, selected []uint32) (n int) {
	for row, value := range values.Values[int32]() {
		if !values.IsNull(row) && value%2 == 1 {
			selected[n] = uint32(row)
			n++
		}
	}
	return n
}

func TestPruning(t *testing.T) {
	contents := texts{"p=__HIVE_DEFAULT_PARTITION__/f": "1"}
	for p := range 6 {
		contents["p="+strconv.Itoa(p)+"/f"] = "1\n3\n4\n5\n7\n"
	}
	table := open(t, laketest.Folder(t, contents), "v int", nil)
	request := laketest.Request(t, table)
	v, p := request.Columns[0], request.Columns[1]
	request.PartitionFilters = []expr.Expr{laketest.Call(t, ">", p, &expr.Literal{Value: int32(1), DataType: types.Int})}

	statistics, err := table.Statistics(t.Context(), request.Selection)
	laketest.Must(t, err)
	want := source.ColumnStatistics{Min: int32(2), Max: int32(5), Distinct: 4}
	if statistics.Bytes != 40 || statistics.Columns[1] != want {
		t.Errorf("got statistics %+v", statistics)
	}

	request.Filters = []expr.Expr{laketest.Call(t, ">", v, p)}
	request.RuntimeFilters = []source.RuntimeFilter{odd{p}, odd{v}}
	laketest.Expect(t, table, request, "5|3", "7|3", "7|5")
	if n, size := request.Metrics.Get(metrics.FilesRead), request.Metrics.Get(metrics.BytesOnDisk); n != 2 || size != 20 {
		t.Errorf("read %d files of %d bytes, want 2 of 20", n, size)
	}
	request.PartitionFilters = []expr.Expr{expr.False}
	laketest.Expect(t, table, request)
}
