package memory_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func TestBuffersNeverOverlap(t *testing.T) {
	account, random := memorytest.Account(t), rand.New(rand.NewPCG(1, 1))
	var live [][]byte
	for step := range 3000 {
		if i := random.IntN(60); i < len(live) {
			if bytes.Count(live[i], live[i][:1]) != len(live[i]) {
				t.Fatalf("step %d: a buffer was overwritten", step)
			}
			account.Free(live[i])
			live = slices.Delete(live, i, i+1)
			continue
		}
		buffer := account.Make[byte](1 + random.IntN(1<<random.IntN(18)))
		if memory.AddressOf(&buffer[0])%64 != 0 {
			t.Fatal("a buffer is not aligned")
		}
		padded := memory.AddressOf(&buffer[0]).Slice[byte](cap(buffer) + memory.Padding)
		copy(padded, bytes.Repeat([]byte{byte(step)}, len(padded)))
		live = append(live, buffer)
	}
}

func TestTheBudgetHoldsAcrossAccounts(t *testing.T) {
	arbiter := memory.NewArbiter(1 << 20)
	query := arbiter.Open("the query")
	take := func(n int) (err error) {
		defer sqlerr.Recover(&err)
		query.Open("Sort").Make[int64](n)
		return nil
	}
	if err := take(80_000); err != nil {
		t.Fatal(err)
	}
	for _, n := range []int{80_000, 1 << 61, -1} {
		if err := take(n); !errors.Is(err, sqlerr.OutOfMemory) {
			t.Errorf("%d values past the budget gave %v", n, err)
		}
	}
	query.Close()
	if arbiter.Used() != 0 || query.Peak() < 640_000 {
		t.Errorf("after closing, %d bytes are used and the peak is %d", arbiter.Used(), query.Peak())
	}
}
