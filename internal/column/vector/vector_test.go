package vector_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/column/vector/vectortest"
)

func eachVector(t *testing.T, check func(random *rand.Rand, v *vector.Vector, values []vector.Value)) {
	account := memorytest.Account(t)
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		of := vectortest.Orderable[int(seed)%len(vectortest.Orderable)]
		values := make([]vector.Value, 1+random.IntN(12))
		for i := range values {
			values[i] = vectortest.Value(random, of, 1+int(seed)%9)
		}
		check(random, vectortest.Vector(random, account, of, values), values)
	}
}

func wantRows(t *testing.T, what string, v *vector.Vector, want []vector.Value) {
	t.Helper()
	got := make([]vector.Value, v.Len())
	for i := range got {
		got[i] = v.Get(i)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s of %s: got %q, want %q", what, v.Type, got, want)
	}
}

func TestMovingRowsKeepsValues(t *testing.T) {
	account := memorytest.Account(t)
	eachVector(t, func(random *rand.Rand, v *vector.Vector, values []vector.Value) {
		rows, picked := make([]uint32, 1+random.IntN(700)), []vector.Value{}
		for i := range rows {
			rows[i] = random.Uint32N(uint32(len(values)))
			picked = append(picked, values[rows[i]])
		}
		out := vector.New(account, v.Type)
		wantRows(t, "Flatten", v.Flatten(out), values)
		out.Gather(v, rows)
		wantRows(t, "Gather", out, picked)
		out.Slice(v, len(values)/2, len(values))
		wantRows(t, "Slice", out, values[len(values)/2:])

		out.Reset(0)
		out.Append(v, rows)
		out.Append(v, nil)
		if v.Form() == vector.Coded {
			v.Dictionary().Values.Free()
		}
		v.Free()
		wantRows(t, "Append", out, append(picked, values...))
	})
}

func TestPackedValuesSortAndUnpackAsTheirOriginals(t *testing.T) {
	account := memorytest.Account(t)
	eachVector(t, func(_ *rand.Rand, v *vector.Vector, values []vector.Value) {
		bytes, back := vector.New(account, types.Binary), vector.New(account, v.Type)
		(&packed.Encoder{}).Encode(bytes, v)
		packed.Decode(back, bytes)
		wantRows(t, "Decode", back, values)

		(&packed.Encoder{OneZero: true}).Encode(bytes, v)
		for i := range values {
			for j := range values {
				want := vector.CompareValues(values[i], values[j])
				if vector.Compare(v, i, v, j) != want || vector.Compare(bytes, i, bytes, j) != want {
					t.Fatalf("%q against %q should be %d", values[i], values[j], want)
				}
			}
		}
	})
}

func TestViewsCompareAsStrings(t *testing.T) {
	arena := memorytest.Account(t).NewArena()
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		return strings.Repeat("a", random.IntN(16)) + []string{"", "\x00", "b", "\xff"}[random.IntN(4)]
	}
	for range 5000 {
		a, b := text(), text()
		x, y := vector.CopyView(&arena, []byte(a)), vector.CopyView(&arena, []byte(b))
		if x.Text() != a || x.Compare(y) != strings.Compare(a, b) || x.Equal(y) != (a == b) {
			t.Fatalf("%q against %q", a, b)
		}
	}
}
