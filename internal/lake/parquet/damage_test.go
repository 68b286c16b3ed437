package parquet_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/lake/laketest"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// sample returns a file with flat, coded and nested columns.
func sample(tb testing.TB, codec string) []byte {
	folder := filepath.Join(tb.TempDir(), "t")
	sessiontest.New(tb, "INSERT OVERWRITE DIRECTORY '"+folder+"' USING parquet OPTIONS (compression '"+codec+`')
		SELECT id, nullif(id % 5, 0) AS few, concat('text ', id) AS text, id % 2 = 0 AS even, CAST(id AS DECIMAL(30, 2)) AS wide,
			array(named_struct('k', map(id % 3, 'v'))) AS nested FROM range(0, 60, 1, 1)`)
	names, err := filepath.Glob(filepath.Join(folder, "part-*"))
	laketest.Must(tb, err)
	contents, err := os.ReadFile(names[0])
	laketest.Must(tb, err)
	return contents
}

// readDamaged fails the test unless the contents give rows, or an error that is about the file.
func readDamaged(t *testing.T, s *sessiontest.Session, contents []byte) (err error) {
	path := filepath.Join(t.TempDir(), "damaged.parquet")
	laketest.Must(t, os.WriteFile(path, contents, 0o600))
	for _, filter := range []string{"", " WHERE few = 2 AND text > 'text 2'"} {
		_, err = s.Try("SELECT * FROM parquet.`" + path + "`" + filter)
		if filter != "" && err != nil && !errors.Is(err, sqlerr.Internal) {
			continue // the damage may have renamed a column
		}
		if errors.Is(err, sqlerr.Internal) || err != nil && !strings.Contains(err.Error(), "damaged.parquet") {
			t.Fatal(err)
		}
	}
	return err
}

func TestATruncatedFileIsNamed(t *testing.T) {
	s, contents := sessiontest.New(t), sample(t, "snappy")
	for size := 1; size < len(contents); size += 97 {
		if readDamaged(t, s, contents[:size]) == nil {
			t.Errorf("the first %d bytes were read as a file", size)
		}
	}
}

func TestADamagedFileIsReadOrNamed(t *testing.T) {
	s, random := sessiontest.New(t), rand.New(rand.NewPCG(1, 2))
	for _, codec := range []string{"none", "snappy"} {
		contents := sample(t, codec)
		for range 1500 {
			damaged := bytes.Clone(contents)
			for range 1 + random.IntN(3) {
				damaged[random.IntN(len(damaged))] = byte(random.Uint32())
			}
			_ = readDamaged(t, s, damaged)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f, "none"))
	f.Add(sample(f, "snappy"))
	f.Fuzz(func(t *testing.T, contents []byte) {
		if len(contents) > 0 {
			_ = readDamaged(t, sessiontest.New(t), contents)
		}
	})
}
