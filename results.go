package carbide

import (
	"bytes"
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/session"
)

// Row has a value for each column: nil for NULL, and otherwise
//
//	BOOLEAN, TINYINT to BIGINT, FLOAT, DOUBLE   bool, int8 to int64, float32, float64
//	STRING, BINARY, DECIMAL                     string, []byte, Decimal
//	TIMESTAMP                                   time.Time in the session's zone
//	DATE, TIMESTAMP_NTZ                         time.Time in UTC
//	intervals                                   Interval
//	ARRAY, STRUCT, MAP                          []any, Row, []MapEntry
//	VARIANT                                     its JSON, as a string
type Row []any

// Rows runs the query and yields its rows, and last an error if it fails. Leaving the loop cancels it.
func (df DataFrame) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		query, err := df.analyze(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		for rows, err := range batchesOf(ctx, query) {
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, err)
			}
		}
	}
}

func batchesOf(ctx context.Context, query *session.Query) iter.Seq2[[]Row, error] {
	return handOver(ctx, func(ctx context.Context, send func([]Row) error) error {
		_, err := query.Run(ctx, func(batch *vector.Batch) error { return send(rowsOf(batch, query.Settings().TimeZone)) })
		return err
	})
}

// Collect returns all the rows.
func (df DataFrame) Collect(ctx context.Context) (rows []Row, _ error) {
	for row, err := range df.Rows(ctx) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// Count returns the number of rows.
func (df DataFrame) Count(ctx context.Context) (int64, error) {
	rows, err := df.GroupBy().Agg(Call("count", 1)).Collect(ctx)
	if err != nil {
		return 0, err
	}
	return rows[0][0].(int64), nil
}

// Records is Rows in Arrow's format, which is the fast way to take a large result.
// There is at least one batch. Each is released when the loop goes on, unless it is retained.
func (df DataFrame) Records(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for stream, err := range handOver(ctx, func(ctx context.Context, send func([]byte) error) error {
			query, err := df.analyze(ctx)
			if err != nil {
				return err
			}
			return query.Arrow(ctx, func(stream []byte, _ int) error { return send(stream) })
		}) {
			var reader *ipc.Reader
			if err == nil {
				reader, err = ipc.NewReader(bytes.NewReader(stream))
			}
			if err != nil {
				yield(nil, err)
				return
			}
			more := true
			for more && reader.Next() {
				more = yield(reader.RecordBatch(), nil)
			}
			if reader.Release(); !more {
				return
			}
		}
	}
}

// handOver yields on the caller's goroutine what the engine's workers produce on theirs.
func handOver[T any](ctx context.Context, produce func(ctx context.Context, send func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		items := make(chan T, 1)
		var err error
		go func() {
			defer close(items)
			err = produce(ctx, func(item T) error {
				select {
				case items <- item:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
		}()
		defer func() {
			cancel()
			for range items { // the query frees its memory before it closes the channel
			}
		}()
		for item := range items {
			if !yield(item, nil) {
				return
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}
