package spec

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

func columnOf(transform Transform, from types.Type) Column {
	return Column{PartitionField: PartitionField{Transform: transform}, From: from, To: transform.Result(from)}
}

func TestTransforms(t *testing.T) {
	const all = "bucket[2147483647]" // which shows the hash, as the specification lists it
	for _, c := range []struct {
		transform Transform
		from      types.Type
		in, want  vector.Value
	}{
		{Day, types.Date, int32(-7), int32(-7)}, {Day, types.Timestamp, int64(-1), int32(-1)}, {Hour, types.Timestamp, int64(-1), int32(-1)},
		{Month, types.Date, int32(-1), int32(-1)}, {Year, types.Date, int32(-366), int32(-2)},
		{"truncate[10]", types.Int, int32(-1), int32(-10)}, {"truncate[2]", types.String, "äöü", "äö"}, {"truncate[2]", types.Binary, "äöü", "ä"},
		{"truncate[50]", types.Decimal(9, 2), decimal.From64(-1), decimal.From64(-50)},
		{all, types.Int, int32(34), int32(2017239379)}, {all, types.Long, int64(34), int32(2017239379)}, {all, types.String, "iceberg", int32(1210000089)},
		{all, types.Decimal(9, 2), decimal.From64(1420), int32(-500754589 & math.MaxInt32)}, {all, types.Date, int32(17486), int32(-653330422 & math.MaxInt32)},
	} {
		if got := columnOf(c.transform, c.from).Apply(c.in); got != c.want {
			t.Errorf("%s of %v is %v, not %v", c.transform, c.in, got, c.want)
		}
	}
}

func TestAPartitionEnclosesItsValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		c := columnOf([]Transform{Identity, Year, Month, Day, Hour, "truncate[7]"}[random.IntN(6)], []types.Type{types.Date, types.Timestamp, types.Int, types.Long}[random.IntN(4)])
		x := int64(random.Uint64()) >> random.IntN(64)
		switch c.From.Kind {
		case types.TimestampKind:
			x >>= 5
		case types.DateKind:
			x %= 1e6
		default:
		}
		if value := integerAs(x, c.From); c.To.Kind != types.NullKind {
			low, high := c.Enclose(c.Apply(value), c.Apply(value))
			if low != nil && vector.CompareValues(low, value) > 0 || high != nil && vector.CompareValues(high, value) < 0 {
				t.Fatalf("%s of %v is taken to lie from %v to %v", c.Transform, value, low, high)
			}
		}
	}
}

const small = `{"format-version":1,"location":"/t","schema":{"type":"struct","fields":[{"id":1,"name":"a","type":"decimal(9, 2)"},
{"id":2,"name":"m","type":{"type":"map","key-id":3,"key":"int","value-id":4,"value":"string"}}]},"partition-spec":[{"name":"p","transform":"identity","source-id":1}]}`

func FuzzMetadata(f *testing.F) {
	f.Add([]byte(small))
	f.Fuzz(func(t *testing.T, contents []byte) {
		m, err := Parse(contents)
		if err != nil {
			return
		}
		m.Columns(m.Spec(m.SpecID))
		m.Ancestors(m.Head(MainBranch))
		if again, err := m.Format(); err == nil {
			if _, err := Parse(again); err != nil {
				t.Errorf("%s cannot be read again: %v", again, err)
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	m, _ := Parse([]byte(small))
	column, row := m.Columns(m.Spec(0))[0], &Manifest{}
	contents, err := m.FormatManifest(row, []*Entry{{SnapshotID: new(int64), File: File{Partition: []any{column.Raw(decimal.From64(-129))}}}})
	if err != nil {
		f.Fatal(err)
	}
	if entries, err := ReadManifest(contents, row); err != nil {
		f.Fatal(err)
	} else if value, _ := column.Value(entries[0].File.Partition[0]); value != decimal.From64(-129) {
		f.Errorf("the partition came back as %v", value)
	}
	f.Add(contents)
	f.Fuzz(func(_ *testing.T, contents []byte) {
		_, _ = ReadList(contents)
		entries, _ := ReadManifest(contents, row)
		for _, e := range entries {
			for _, raw := range e.File.Partition {
				_, _ = column.Value(raw)
			}
		}
	})
}
