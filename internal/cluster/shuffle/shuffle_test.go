package shuffle_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/cluster/shuffle"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/laketest"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// FuzzDamage changes one byte of a file of two partitions, which must give the first one's rows or an error.
func FuzzDamage(f *testing.F) {
	for at := range uint16(150) {
		f.Add(at, byte(1+at%2))
	}
	f.Fuzz(func(t *testing.T, at uint16, change byte) {
		account, fields := memorytest.Account(t), []types.Field{{Name: "s", Type: types.String}}
		write, err := (&shuffle.Sink{Folder: t.TempDir(), Partitions: 2}).Begin(t.Context(), source.WriteRequest{Memory: account})
		laketest.Must(t, err)
		for _, part := range []int{0, 1, 0} {
			batch := vector.NewBatch(account, []types.Type{types.String})
			batch.Columns[0].AppendValue([]string{"the first partition", "the second"}[part])
			batch.Len = 1
			writer, _ := write.NewWriter(part)
			laketest.Must(t, errors.Join(writer.Write(batch), writer.Close()))
		}
		laketest.Must(t, write.Commit())
		file := write.(source.Receipted).Receipt().(shuffle.Written).File
		contents, err := os.ReadFile(file.Path)
		laketest.Must(t, err)
		contents[int(at)%len(contents)] ^= change
		laketest.Must(t, os.WriteFile(file.Path, contents, 0o600))

		table := &shuffle.Table{Fields: fields, Files: []shuffle.File{file}, Count: 2, Part: shuffle.Part{EndPartition: 1, EndFile: 1}}
		rows, err := laketest.Rows(t, table, laketest.Request(t, table))
		if !errors.Is(err, sqlerr.ShuffleFailed) && (err != nil || !slices.Equal(rows, []string{"the first partition", "the first partition"})) {
			t.Errorf("got %q, %v", rows, err)
		}
	})
}
