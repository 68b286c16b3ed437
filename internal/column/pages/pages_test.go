package pages_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/pages"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/column/vector/vectortest"
)

func TestBatchesComeBackTheSame(t *testing.T) {
	account := memorytest.Account(t)
	encoder, decoder := pages.NewEncoder(account), pages.NewDecoder(account, vectortest.Orderable)
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 4))
		in := &vector.Batch{Len: 1 + random.IntN(1<<random.IntN(12))}
		for _, of := range vectortest.Orderable {
			values, variety := make([]vector.Value, in.Len), 1<<random.IntN(20)
			for i := range values {
				values[i] = vectortest.Value(random, of, variety)
			}
			in.Columns = append(in.Columns, vectortest.Vector(random, account, of, values))
		}
		page, _ := encoder.Encode(in)
		out, err := decoder.Decode(page)
		if err != nil || out.Len != in.Len {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for row := range in.Len {
			if got, want := fmt.Sprint(out.Row(row)), fmt.Sprint(in.Row(row)); got != want {
				t.Fatalf("seed %d, row %d: got %s, want %s", seed, row, got, want)
			}
		}
	}
}

func TestRandomIdentifiersShrink(t *testing.T) {
	account, random := memorytest.Account(t), rand.New(rand.NewPCG(1, 1))
	in := vector.NewBatch(account, []types.Type{types.String})
	for ; in.Len < 20000; in.Len++ {
		in.Columns[0].AppendValue(fmt.Sprintf("%016x", random.Uint64()))
	}
	page, _ := pages.NewEncoder(account).Encode(in)
	out, err := pages.NewDecoder(account, []types.Type{types.String}).Decode(page)
	if err != nil || len(page) > 9*in.Len || out.Columns[0].Get(in.Len-1) != in.Columns[0].Get(in.Len-1) {
		t.Fatalf("%d bytes a row: %v", len(page)/in.Len, err)
	}
}
