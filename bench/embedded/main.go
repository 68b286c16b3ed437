// Command embedded times a statement through the Go API and database/sql, for interfaces.py.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/carbidesql/carbide"
)

func main() {
	s, err := carbide.Open(carbide.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range []func(context.Context, *carbide.Session, string) error{records, scan} {
		var times []time.Duration
		for range 3 {
			started := time.Now()
			if err := run(context.Background(), s, os.Args[1]); err != nil {
				log.Fatal(err)
			}
			times = append(times, time.Since(started))
		}
		slices.Sort(times)
		fmt.Println(times[1].Seconds())
	}
}

func records(ctx context.Context, s *carbide.Session, statement string) error {
	df, err := s.SQL(ctx, statement)
	if err != nil {
		return err
	}
	for _, err := range df.Records(ctx) {
		if err != nil {
			return err
		}
	}
	return nil
}

func scan(ctx context.Context, s *carbide.Session, statement string) error {
	rows, err := s.DB().QueryContext(ctx, statement)
	if err != nil {
		return err
	}
	columns, err := rows.ColumnTypes()
	cells := make([]any, len(columns))
	for i, column := range columns {
		switch column.DatabaseTypeName() {
		case "BIGINT":
			cells[i] = new(int64)
		case "DOUBLE":
			cells[i] = new(float64)
		default:
			cells[i] = new(string)
		}
	}
	for err == nil && rows.Next() {
		err = rows.Scan(cells...)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}
