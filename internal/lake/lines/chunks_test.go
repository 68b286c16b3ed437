package lines

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/laketest"
)

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
}

func readAll(t *testing.T, file *files.File, sizes Sizes) (all []string, err error) {
	account := memorytest.Account(t)
	defer account.Close()
	chunker := (&Framing{Sizes: sizes}).NewChunker(account, nil)
	for _, split := range (&Framing{Sizes: sizes}).Cut([]*files.File{file}, 1) {
		err := chunker.Read(t.Context(), split, func(chunk []byte) error {
			if last := chunk[len(chunk)-1]; last != '\n' && last != '\r' {
				t.Errorf("a chunk ends with %q", last)
			}
			all = append(all, linesOf(string(chunk))...)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func stat(t *testing.T, path string) *files.File {
	info, err := os.Stat(path)
	laketest.Must(t, err)
	return &files.File{Path: path, Size: info.Size()}
}

func TestEachLineIsReadOnceForAnySizes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		var text string
		for line := range random.IntN(12) {
			text += strings.Repeat(string(rune('a'+line)), random.IntN(1<<random.IntN(7))) + []string{"\n", "\r\n", "\r", "\n\n"}[random.IntN(4)]
		}
		text += strings.Repeat("z", random.IntN(3))
		file := stat(t, laketest.File(t, strings.Repeat(byteOrderMark, random.IntN(2))+text))
		for _, split := range []int{1, 2, 3, 4, 7, 50, 0} {
			for _, chunk := range []int{1, 5, 64, 0} {
				got, err := readAll(t, file, Sizes{split, chunk})
				if laketest.Must(t, err); !slices.Equal(got, linesOf(text)) {
					t.Fatalf("splits of %d and chunks of %d read %q as %q", split, chunk, text, got)
				}
			}
		}
	}
}

func TestCompressedFiles(t *testing.T) {
	text := strings.Repeat("one\ntwo\n", 1000)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	laketest.Must(t, err)
	laketest.Must(t, writer.Close())
	folder := laketest.Folder(t, map[string]string{"whole.gz": packed.String(), "cut.gz": packed.String()[:packed.Len()-9], "other.xz": "x"})

	got, err := readAll(t, stat(t, filepath.Join(folder, "whole.gz")), Sizes{10, 100})
	if laketest.Must(t, err); !slices.Equal(got, linesOf(text)) {
		t.Errorf("got %d lines, want 2000", len(got))
	}
	_, err = readAll(t, stat(t, filepath.Join(folder, "cut.gz")), Sizes{})
	laketest.ExpectError(t, err, "cut.gz: unexpected EOF")
	_, err = readAll(t, stat(t, filepath.Join(folder, "other.xz")), Sizes{})
	laketest.ExpectError(t, err, ".xz compression is not supported")
}

func TestFileThatChangedIsAnError(t *testing.T) {
	file := stat(t, laketest.File(t, "one\ntwo\n"))
	laketest.Must(t, os.Truncate(file.Path, 5))
	_, err := readAll(t, file, Sizes{})
	laketest.ExpectError(t, err, "has shrunk")
	laketest.Must(t, os.Remove(file.Path))
	_, err = readAll(t, file, Sizes{})
	laketest.ExpectError(t, err, "FILE_NOT_EXIST")
}
