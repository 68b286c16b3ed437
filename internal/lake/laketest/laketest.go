// Package laketest helps tests make files and read tables.
package laketest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/parser" //nolint:depguard // only tests import this package
)

// Must stops the test at an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Folder returns a new folder with files, given by path and contents.
func Folder(tb testing.TB, contents map[string]string) string {
	root := tb.TempDir()
	for name, text := range contents {
		path := filepath.Join(root, name)
		Must(tb, os.MkdirAll(filepath.Dir(path), 0o777))
		Must(tb, os.WriteFile(path, []byte(text), 0o666))
	}
	return root
}

// File returns a new file.
func File(tb testing.TB, contents string) string {
	return filepath.Join(Folder(tb, map[string]string{"data": contents}), "data")
}

// Open returns the table at a path. An empty schema is inferred.
func Open(tb testing.TB, format files.Format, path, schema string, options map[string]string) (source.Table, error) {
	var fields []types.Field
	if schema != "" {
		var err error
		fields, err = parser.ParseSchema(schema)
		Must(tb, err)
	}
	listing, err := files.List(tb.Context(), []string{path}, files.NewOptions(options), conf.Default())
	if err != nil {
		return nil, err
	}
	return listing.Table(tb.Context(), "test", format, fields, conf.Default())
}

// Request asks for the named columns of a table, or for all.
func Request(tb testing.TB, table source.Table, names ...string) source.Request {
	request := source.Request{Settings: conf.Default(), Threads: 1, Memory: memorytest.Account(tb), Metrics: &metrics.Set{}}
	for i, field := range table.Schema() {
		if names == nil || slices.Contains(names, field.Name) {
			request.Columns = append(request.Columns, expr.NewColumn(field.Name, field.Type, true))
			request.Fields = append(request.Fields, i)
		}
	}
	request.Output = request.Columns
	return request
}

// Call binds a function, such as a filter's comparison.
func Call(tb testing.TB, name string, args ...expr.Expr) expr.Expr {
	call, err := expr.NewCall(conf.Default(), name, args...)
	Must(tb, err)
	return call
}

// Scan runs a request on one thread.
func Scan(ctx context.Context, table source.Table, request source.Request, emit func(*vector.Batch) error) error {
	scan, err := table.Scan(ctx, request)
	if err != nil {
		return err
	}
	reader, err := scan.NewReader()
	for split := 0; split < scan.Splits() && err == nil; split++ {
		err = reader.Read(ctx, split, emit)
	}
	return err
}

// Rows runs a request, and returns its values cast to strings, with | between columns.
func Rows(tb testing.TB, table source.Table, request source.Request) (rows []string, err error) {
	texts := make([]expr.Expr, len(request.Output))
	for i, column := range request.Output {
		texts[i], err = expr.Cast(request.Settings, column, types.String)
		Must(tb, err)
	}
	projection, err := eval.NewProjection(request.Memory, request.Output, texts)
	Must(tb, err)
	err = Scan(tb.Context(), table, request, func(b *vector.Batch) error {
		if b.Len == 0 || b.Len > request.Settings.BatchRows {
			tb.Errorf("a batch has %d rows", b.Len)
		}
		spelled, err := projection.Eval(b)
		Must(tb, err)
		for row := range b.Len {
			cells := slices.Repeat([]string{"NULL"}, len(texts))
			for i, value := range spelled.Row(row) {
				if value != nil {
					cells[i] = value.(string)
				}
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
		return nil
	})
	return rows, err
}

// Expect fails the test unless a request gives the rows.
func Expect(tb testing.TB, table source.Table, request source.Request, want ...string) {
	tb.Helper()
	got, err := Rows(tb, table, request)
	if Must(tb, err); !slices.Equal(got, want) {
		tb.Errorf("got rows %q, want %q", got, want)
	}
}

// ExpectSchema fails the test unless the table's columns are spelled so: a:int,b:string.
func ExpectSchema(tb testing.TB, table source.Table, want string) {
	tb.Helper()
	if got := types.Struct(table.Schema()...).String(); got != "struct<"+want+">" {
		tb.Errorf("got %s, want struct<%s>", got, want)
	}
}

// ExpectError fails the test unless err's text has the phrase.
func ExpectError(tb testing.TB, err error, phrase string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		tb.Errorf("got error %v, want one with %q", err, phrase)
	}
}
