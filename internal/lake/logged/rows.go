// Package logged is what Delta and Iceberg share, as formats whose metadata lists a
// table's files: addresses and masks of rows, deletion vectors, the filters that skip
// files, the writing of new files, and the choice of those to compact.
package logged

import (
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/carbidesql/carbide/internal/column/types"
)

// RowBits divides a row's address into the number of its file, and then its own place in the file.
const RowBits = 32

// AddressField returns the column of addresses, under a name that the schema lacks.
func AddressField(schema []types.Field) types.Field {
	name := "_row_address"
	for slices.ContainsFunc(schema, func(f types.Field) bool { return strings.EqualFold(f.Name, name) }) {
		name = "_" + name
	}
	return types.Field{Name: name, Type: types.Long}
}

// Deletions holds rows by the numbers of their files.
type Deletions map[int]*roaring.Bitmap

// Add takes the rows at some addresses.
func (d Deletions) Add(addresses []int64) {
	var buffer [512]uint32
	for len(addresses) > 0 {
		file, rows := addresses[0]>>RowBits, buffer[:0]
		for ; len(addresses) > 0 && addresses[0]>>RowBits == file && len(rows) < len(buffer); addresses = addresses[1:] {
			rows = append(rows, uint32(addresses[0]))
		}
		if d[int(file)] == nil {
			d[int(file)] = roaring.New()
		}
		d[int(file)].AddMany(rows)
	}
}

// Mask is a file without some rows, or if Only is set with none but those.
type Mask struct {
	Rows *roaring.Bitmap
	Only bool
}

// Select implements files.Mask.
func (m Mask) Select(first int64, selected []uint32) []uint32 {
	size, next := uint32(len(selected)), uint32(0)
	selected = selected[:0]
	rows := m.Rows.Iterator()
	rows.AdvanceIfNeeded(uint32(min(first, math.MaxUint32)))
	for next < size {
		marked := size
		if rows.HasNext() && first <= math.MaxUint32 {
			marked = min(rows.Next()-uint32(first), size)
		}
		if !m.Only {
			for row := next; row < marked; row++ {
				selected = append(selected, row)
			}
		} else if marked < size {
			selected = append(selected, marked)
		}
		next = marked + 1
	}
	return selected
}
