// Package demo makes a small lake to try Carbide on.
package demo

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"time"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Query needs one day's file of the seven, and four of its ten columns.
const Query = `SELECT service, round(avg(latency_ms), 1) AS avg_ms, count(*) AS n
FROM events JOIN customers USING (customer_id)
WHERE region = 'eu-west-1' AND date = '2024-01-15'
GROUP BY service
ORDER BY service`

const (
	days         = 7
	eventsPerDay = 300_000
	customers    = 10_000
	microsPerDay = 24 * 60 * 60 * 1_000_000
)

var (
	firstDay = time.Date(2024, time.January, 12, 0, 0, 0, 0, time.UTC).UnixMicro()

	services  = []string{"auth", "billing", "catalog", "checkout", "gateway", "reports", "search", "storage"}
	regions   = []string{"ap-south-1", "eu-central-1", "eu-west-1", "sa-east-1", "us-east-1", "us-west-2"}
	endpoints = []string{"/api/v1/accounts", "/api/v1/orders", "/api/v1/products", "/api/v2/invoices", "/api/v2/sessions"}
	statuses  = []int32{200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 201, 304, 404, 500}
	plans     = []string{"free", "team", "business", "enterprise"}
	countries = []string{"BR", "DE", "FR", "GB", "IN", "JP", "US"}
)

// Generate writes the Parquet tables events, partitioned by date, and customers
// as folders of dir, replacing them if they exist. The rows are always the same.
func Generate(ctx context.Context, dir string) error {
	events := table{parts: days, rowsPerPart: eventsPerDay, partitionBy: []string{"date"}, fill: fillEvents, schema: []types.Field{
		{Name: "event_id", Type: types.Long}, {Name: "timestamp", Type: types.Timestamp}, {Name: "customer_id", Type: types.Int},
		{Name: "service", Type: types.String}, {Name: "region", Type: types.String}, {Name: "endpoint", Type: types.String},
		{Name: "status_code", Type: types.Int}, {Name: "latency_ms", Type: types.Double}, {Name: "bytes_sent", Type: types.Long},
		{Name: "trace_id", Type: types.String}, {Name: "date", Type: types.Date},
	}}
	if err := events.write(ctx, filepath.Join(dir, "events")); err != nil {
		return err
	}
	return table{parts: 1, rowsPerPart: customers, fill: fillCustomers, schema: []types.Field{
		{Name: "customer_id", Type: types.Int}, {Name: "name", Type: types.String},
		{Name: "plan", Type: types.String}, {Name: "country", Type: types.String},
	}}.write(ctx, filepath.Join(dir, "customers"))
}

func fillEvents(b *vector.Batch, first int, random *rand.Rand) {
	c := b.Columns
	for row := range b.Len {
		id, service := int64(first+row), random.IntN(len(services))
		c[0].Values[int64]()[row] = id
		c[1].Values[int64]()[row] = firstDay + id*(microsPerDay/eventsPerDay)
		c[2].Values[int32]()[row] = random.Int32N(customers)
		c[3].SetBytes(row, []byte(services[service]))
		c[4].SetBytes(row, []byte(pick(random, regions)))
		c[5].SetBytes(row, []byte(pick(random, endpoints)))
		c[6].Values[int32]()[row] = pick(random, statuses)
		c[7].Values[float64]()[row] = float64(5_000+random.IntN(40_000*(1+service*5%len(services)))) / 1000
		c[8].Values[int64]()[row] = random.Int64N(1 << 20)
		var trace [8]byte
		var spelled [16]byte
		binary.LittleEndian.PutUint64(trace[:], random.Uint64())
		c[9].SetBytes(row, hex.AppendEncode(spelled[:0], trace[:]))
	}
	c[10].SetConstant(int32(firstDay/microsPerDay)+int32(first/eventsPerDay), b.Len)
}

func fillCustomers(b *vector.Batch, first int, random *rand.Rand) {
	for row := range b.Len {
		id := first + row
		for i, value := range []vector.Value{int32(id), "Customer " + strconv.Itoa(id), pick(random, plans), pick(random, countries)} {
			b.Columns[i].Set(row, value)
		}
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

type table struct {
	schema             []types.Field
	partitionBy        []string
	parts, rowsPerPart int
	// fill sets the rows of a batch, which starts at row first of the table.
	fill func(b *vector.Batch, first int, random *rand.Rand)
}

func (t table) write(ctx context.Context, path string) (err error) {
	account := files.PlanningMemory("The demo")
	defer account.Close()
	defer sqlerr.Recover(&err)
	sink, err := catalog.NewSink("parquet", files.Destination{Path: path, Mode: "overwrite", PartitionBy: t.partitionBy})
	if err != nil {
		return err
	}
	write, err := sink.Begin(ctx, source.WriteRequest{Schema: t.schema, Settings: conf.Default(), Memory: account})
	if err != nil {
		return err
	}
	if err := files.Parallel(ctx, t.parts, func(_, part int) error { return t.writePart(write, part, account) }); err != nil {
		write.Abort()
		return err
	}
	return write.Commit()
}

func (t table) writePart(write source.Write, part int, account *memory.Account) error {
	writer, err := write.NewWriter(part)
	if err != nil {
		return err
	}
	batch := &vector.Batch{}
	defer batch.Free()
	for _, field := range t.schema {
		batch.Columns = append(batch.Columns, vector.New(account, field.Type))
	}
	random, batchRows := rand.New(rand.NewPCG(uint64(part), uint64(t.rowsPerPart))), conf.Default().BatchRows
	for row := 0; row < t.rowsPerPart; row += batchRows {
		batch.Reset(min(batchRows, t.rowsPerPart-row))
		t.fill(batch, part*t.rowsPerPart+row, random)
		if err := writer.Write(batch); err != nil {
			return err
		}
	}
	return writer.Close()
}
