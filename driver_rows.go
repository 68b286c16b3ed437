package carbide

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"iter"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/session"
)

// rows scans straight from the engine's batches, so that common types are never boxed.
type rows struct {
	schema []types.Field
	zone   *time.Location
	// batch is on loan until the next call of next or stop.
	batch *vector.Batch
	row   int
	next  func() (*vector.Batch, error, bool)
	stop  func()
}

var _ driver.RowsColumnScanner = (*rows)(nil)

func newRows(ctx context.Context, query *session.Query) *rows {
	r := &rows{schema: query.Schema(), zone: query.Settings().TimeZone}
	r.next, r.stop = iter.Pull2(func(yield func(*vector.Batch, error) bool) {
		wanted := true
		_, err := query.Run(ctx, func(batch *vector.Batch) error {
			if wanted = wanted && yield(batch, nil); !wanted {
				return context.Canceled
			}
			return nil
		})
		if wanted && err != nil {
			yield(nil, err)
		}
	})
	return r
}

func (r *rows) Columns() (names []string) {
	for _, field := range r.schema {
		names = append(names, field.Name)
	}
	return names
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string      { return r.schema[i].Type.SQL() }
func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) { return r.schema[i].Nullable, true }

func (r *rows) Next([]driver.Value) error { return errNotCalled }

func (r *rows) NextRow() (err error) {
	for r.row++; r.batch == nil || r.row >= r.batch.Len; r.row = 0 {
		var more bool
		if r.batch, err, more = r.next(); !more {
			return io.EOF
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *rows) ScanColumn(scan driver.ScanContext, column int, into any) error {
	values, at := r.batch.Columns[column].Locate(r.row)
	if !values.IsNull(at) && scanUnboxed(into, values, at) {
		return nil
	}
	value := goValue(values, at, r.zone)
	switch x := value.(type) { // to the few types that every Scanner knows
	case int8:
		value = int64(x)
	case int16:
		value = int64(x)
	case int32:
		value = int64(x)
	case float32:
		value = float64(x)
	case Decimal:
		value = string(x)
	}
	return sql.ConvertAssign(scan, into, value)
}

// scanUnboxed reports whether into has just the value's type, and then sets it.
func scanUnboxed(into any, values *vector.Vector, at int) (done bool) {
	kind := values.Type.Kind
	switch into := into.(type) {
	case *int64:
		if done = kind == types.LongKind || kind == types.IntKind; done {
			*into = values.Integer(at)
		}
	case *float64:
		if done = kind == types.DoubleKind; done {
			*into = values.Values[float64]()[at]
		}
	case *string:
		if done = kind == types.StringKind; done {
			*into = string(values.Values[vector.View]()[at].Bytes())
		}
	}
	return done
}

func (r *rows) Close() error {
	r.batch = nil
	r.stop()
	return nil
}
