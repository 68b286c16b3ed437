package catalog

import (
	"path/filepath"
	"testing"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/laketest"
)

func TestRememberedSchemaKeepsTheDialect(t *testing.T) {
	paths := []string{laketest.Folder(t, map[string]string{"a.csv": "n;s\n1;\"x\"\"y\""})}
	table, err := Files{}.Open(t.Context(), "", paths, nil, nil, conf.Default())
	laketest.Must(t, err)
	table, err = Files{}.Open(t.Context(), "", paths, table.Schema(), nil, conf.Default())
	laketest.Must(t, err)
	laketest.Expect(t, table, laketest.Request(t, table), `1|x"y`)
}

func TestOpen(t *testing.T) {
	root := laketest.Folder(t, map[string]string{
		"a.CSV": "n;s\n1;x", "nested/sub/a.jsonl": `{"n":1}`, "mixed/a.csv": "n", "mixed/b.json": "{}", "notes.txt": "n",
		"delta/_delta_log/0.json": "{}", "delta/a.parquet": "PAR1", "stray/a.csv": "n\n1", "stray/p=1/a.csv": "n\n2",
	})
	for _, c := range []struct{ format, path, schema, cause string }{
		{format: "", path: "a.CSV", schema: "n:int,s:string"},
		{format: "CSV", path: "a.CSV", schema: "_c0:string"},
		{format: "", path: "nested", schema: "n:bigint"},
		{format: "json", path: "nested", cause: "recursiveFileLookup"},
		{format: "csv", path: "stray", schema: "_c0:string,p:int"},
		{format: "", path: "stray", cause: "both files and partition folders"},
		{format: "", path: "mixed", cause: "is csv but"},
		{format: "", path: "notes.txt", cause: "does not tell its format"},
		{format: "", path: "delta", cause: "`delta` is not supported"},
		{format: "orc", path: "a.CSV", cause: "`orc` is not supported"},
		{format: "cvs", path: "a.CSV", cause: "DATA_SOURCE_NOT_FOUND"},
		{format: "detla", path: "delta", cause: "Use one of: csv, delta, iceberg, json, parquet, text."},
	} {
		table, err := Files{}.Open(t.Context(), c.format, []string{filepath.Join(root, c.path)}, nil, nil, conf.Default())
		if c.cause != "" {
			laketest.ExpectError(t, err, c.cause)
			continue
		}
		laketest.Must(t, err)
		laketest.ExpectSchema(t, table, c.schema)
	}
}
