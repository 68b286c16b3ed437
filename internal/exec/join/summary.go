package join

import (
	"math/bits"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Summary is what is known of one key's values on a build side, as plain data that another process can filter by.
type Summary struct {
	Of     types.Type
	Bounds keys.Range
	// Words are those of a Bloom filter.
	Words []byte
}

// NewSummary returns one with room for so many values, or nil if their type allows none.
func NewSummary(of types.Type, rows int) *Summary {
	if !suitsBloom(of) {
		return nil
	}
	return &Summary{of, keys.NoRange, memory.Reinterpret[byte](make([]uint64, 1<<bits.Len(uint(rows/6))))}
}

func (s *Summary) bloom() *bloom {
	words := memory.Reinterpret[uint64](s.Words)
	return &bloom{words, uint(64 - bits.TrailingZeros(uint(len(words))))}
}

// Add includes some values.
func (s *Summary) Add(account *memory.Account, values *vector.Vector) {
	scratch := account.Open(account.Name())
	defer scratch.Close()
	flat := values.Flatten(vector.New(scratch, s.Of))
	if s.bloom().add(flat); keys.IsInteger(s.Of) {
		s.Bounds = s.Bounds.Union(keys.RangeOf(keys.Widen(scratch, new([]int64), flat), flat.Nulls()))
	}
}

// For returns the filter of a scan's column, or nil if it has another type.
func (s *Summary) For(column *expr.Column) source.RuntimeFilter {
	if !s.Of.Equal(column.Type()) {
		return nil
	}
	return &runtimeFilter{&keySet{of: s.Of, bounds: s.Bounds, rough: s.bloom()}, column}
}
