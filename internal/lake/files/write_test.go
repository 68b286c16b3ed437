package files_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/laketest"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// firstColumn encodes one value per line, and fails on a negative one.
type firstColumn struct{ out io.Writer }

func (firstColumn) Extension() string         { return ".csv" }
func (firstColumn) Check([]types.Field) error { return nil }
func (firstColumn) Close() error              { return nil }

func (firstColumn) NewWriter(out io.Writer, _ source.WriteRequest) (source.Writer, error) {
	return firstColumn{out}, nil
}

func (w firstColumn) Write(b *vector.Batch) (err error) {
	for row := 0; row < b.Len && err == nil; row++ {
		if _, err = fmt.Fprintln(w.out, b.Columns[0].Get(row)); b.Columns[0].Get(row).(int32) < 0 {
			return errors.New("the disk is full")
		}
	}
	return err
}

var twoColumns = []types.Field{{Name: "v", Type: types.Int}, {Name: "k", Type: types.String, Nullable: true}}

type writing struct {
	source.Write
	t       *testing.T
	account *memory.Account
}

func tryBegin(t *testing.T, account *memory.Account, path, mode string, schema []types.Field, partitionBy ...string) (writing, error) {
	sink, err := files.NewSink("test", firstColumn{}, files.Destination{Path: path, Mode: mode, PartitionBy: partitionBy})
	if err != nil {
		return writing{}, err
	}
	write, err := sink.Begin(t.Context(), source.WriteRequest{Schema: schema, Settings: conf.Default(), Memory: account})
	return writing{write, t, account}, err
}

func begin(t *testing.T, path, mode string, partitionBy ...string) writing {
	t.Helper()
	w, err := tryBegin(t, memorytest.Account(t), path, mode, twoColumns, partitionBy...)
	laketest.Must(t, err)
	return w
}

// part writes a row for each pair of values.
func (w writing) part(number int, values ...vector.Value) error {
	writer, err := w.NewWriter(number)
	laketest.Must(w.t, err)
	batch := vector.NewBatch(w.account, []types.Type{types.Int, types.String})
	for rows := range slices.Chunk(values, 200) {
		batch.Reset(len(rows) / 2)
		for row := range batch.Len {
			batch.Columns[0].Set(row, int32(rows[2*row].(int)))
			batch.Columns[1].Set(row, rows[2*row+1])
		}
		if err := writer.Write(batch); err != nil {
			return err
		}
	}
	return writer.Close()
}

func (w writing) commit(values ...vector.Value) {
	w.t.Helper()
	laketest.Must(w.t, w.part(0, values...))
	laketest.Must(w.t, w.Commit())
}

func expectEntries(t *testing.T, folder string, patterns ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	laketest.Must(t, err)
	if !slices.EqualFunc(entries, patterns, func(entry os.DirEntry, pattern string) bool {
		matched, err := filepath.Match(pattern, entry.Name())
		return err == nil && matched
	}) {
		t.Errorf("%s holds %v, want %q", folder, entries, patterns)
	}
}

func TestPartsKeepTheirOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "table")
	w := begin(t, path, "")
	for _, part := range []int{100_000, 2, 99_999} {
		laketest.Must(t, w.part(part, part, nil))
	}
	w.commit()
	expectEntries(t, path, "_SUCCESS", "part-00000-*-c000.csv", "part-00001-*", "part-00002-*")
	expectRows(t, open(t, path, "", nil), "2", "99999", "100000")
}

func TestSaveModes(t *testing.T) {
	parent := t.TempDir()
	path := filepath.Join(parent, "table")
	begin(t, path, "append").commit(1, nil)
	begin(t, path, "Append").commit(1, nil)
	expectRows(t, open(t, path, "", nil), "1", "1")
	if begin(t, path, "ignore").Write != nil {
		t.Error("ignore began a write to a path that exists")
	}
	_, err := tryBegin(t, memorytest.Account(t), path, "errorifexists", twoColumns)
	laketest.ExpectError(t, err, "PATH_ALREADY_EXISTS")

	begin(t, path, "overwrite").commit(2, nil)
	expectRows(t, open(t, path, "", nil), "2")
	begin(t, path, "overwrite").commit()
	expectEntries(t, path, "_SUCCESS", "part-00000-*")
	expectEntries(t, parent, "table")
}

func TestNothingShowsBeforeCommit(t *testing.T) {
	for _, mode := range []string{"append", "overwrite"} {
		parent := laketest.Folder(t, texts{"table/old.csv": "1"})
		path := filepath.Join(parent, "table")
		w := begin(t, path, mode)
		laketest.Must(t, w.part(0, 2, nil))
		laketest.ExpectError(t, w.part(1, -1, nil), "the disk is full")
		expectRows(t, open(t, path, "", texts{"recursiveFileLookup": "true"}), "1")
		w.Abort()
		expectEntries(t, path, "old.csv")
		expectEntries(t, parent, "table")
	}
}

func TestRacingToCreate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table")
	first, appending, refusing := begin(t, path, "error"), begin(t, path, "append"), begin(t, path, "error")
	first.commit(1, nil)
	appending.commit(1, nil)
	laketest.ExpectError(t, refusing.Commit(), "PATH_ALREADY_EXISTS")
	expectRows(t, open(t, path, "", nil), "1", "1")
	expectEntries(t, filepath.Dir(path), "table")
}

func TestPartitionBy(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table")
	begin(t, path, "", "K").commit(1, "a/b=%", 2, nil, 3, "", 4, "a/b=%", 5, "é ..")
	expectEntries(t, path, "_SUCCESS", "k=__HIVE_DEFAULT_PARTITION__", "k=a%2Fb%3D%25", "k=é ..")
	expectRows(t, open(t, path, "", nil), "2|NULL", "3|NULL", "1|a/b=%", "4|a/b=%", "5|é ..")
}

func TestManyPartitionsInLittleMemory(t *testing.T) {
	account := memory.NewArbiter(1 << 20).Open("test")
	defer account.Close()
	path := filepath.Join(t.TempDir(), "table")
	w, err := tryBegin(t, account, path, "", twoColumns, "k")
	laketest.Must(t, err)
	var values []vector.Value
	var want []string
	for v := range 20_000 {
		key := fmt.Sprintf("k%02d", v%40)
		values, want = append(values, v, key), append(want, fmt.Sprint(v, "|", key))
	}
	w.commit(values...)
	slices.SortStableFunc(want, func(a, b string) int { return strings.Compare(a[len(a)-2:], b[len(b)-2:]) })
	expectRows(t, open(t, path, "", nil), want...)
}

func TestRefusedWrites(t *testing.T) {
	parent := t.TempDir()
	for cause, c := range map[string]struct {
		mode        string
		schema      []types.Field
		partitionBy []string
	}{
		"INVALID_SAVE_MODE":                    {"upsert", twoColumns, nil},
		"COLUMN_ALREADY_EXISTS":                {"", []types.Field{{Name: "a", Type: types.Int}, {Name: "A", Type: types.Int}}, nil},
		"PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA": {"", twoColumns, []string{"x"}},
		"ALL_PARTITION_COLUMNS_NOT_ALLOWED":    {"", twoColumns, []string{"k", "v"}},
	} {
		_, err := tryBegin(t, memorytest.Account(t), filepath.Join(parent, "table"), c.mode, c.schema, c.partitionBy...)
		laketest.ExpectError(t, err, cause)
	}
	expectEntries(t, parent)
}
