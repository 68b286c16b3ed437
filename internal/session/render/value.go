// Package render turns results into text: Spark's tables and schema trees, CSV and JSON lines.
package render

import (
	"time"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Formatter spells values as DataFrame.show does. It belongs to one goroutine.
type Formatter struct{ text.Printer }

// NewFormatter returns a formatter that shows timestamps in a zone.
func NewFormatter(zone *time.Location) Formatter {
	return Formatter{text.Printer{Zone: civil.NewZone(zone), Pretty: true}}
}

// Row returns the text of each value in one row.
func (f Formatter) Row(batch *vector.Batch, row int) []string {
	cells := make([]string, len(batch.Columns))
	for i, column := range batch.Columns {
		cells[i] = string(f.Append(nil, column, row))
	}
	return cells
}

// separate appends the separator before every item but the first.
func separate(dst []byte, item int, separator string) []byte {
	if item == 0 {
		return dst
	}
	return append(dst, separator...)
}
