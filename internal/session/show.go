package session

import (
	"context"
	"math"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/session/render"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// maxTableBytes bounds the text of a table, all of which is held to lay it out.
const maxTableBytes = 256 << 20

// Table runs the query for its first rows, and returns them as text.
func (q *Query) Table(ctx context.Context, rows int) (render.Table, error) {
	table := render.NewTable(q.Schema())
	formatter, size := render.NewFormatter(q.settings.TimeZone), 0
	formatter.Binary, formatter.Bracketed = q.settings.BinaryStyle, q.settings.BracketedNestedStrings
	if rows < math.MaxInt32 {
		q = q.Limit(int64(rows) + 1)
	}
	_, err := q.Run(ctx, func(batch *vector.Batch) error {
		for row := range batch.Len {
			if table.More = len(table.Rows) == rows; table.More {
				break
			}
			cells := formatter.Row(batch, row)
			table.Rows = append(table.Rows, cells)
			const overhead = 24 // of a Go string or slice
			size += overhead
			for _, cell := range cells {
				size += len(cell) + overhead
			}
			if size > maxTableBytes {
				return sqlerr.Unsupported.New("A table of more than %d MiB cannot be shown. Ask for fewer rows, or for CSV or JSON.", maxTableBytes>>20)
			}
		}
		return nil
	})
	return table, err
}
