package spec

import (
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/murmur3"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Transform is a function from a column's values to a partition's, such as day or bucket[16].
type Transform string

// The names of transforms.
const (
	Identity = "identity"
	Bucket   = "bucket"
	Truncate = "truncate"
	Year     = "year"
	Month    = "month"
	Day      = "day"
	Hour     = "hour"
	Void     = "void"
)

const (
	epochYear     = 1970
	microsPerHour = 3600e6
	microsPerDay  = 24 * microsPerHour
)

// Split returns the name, and the number of buckets or the width.
func (t Transform) Split() (name string, n int64) {
	name, rest, _ := strings.Cut(string(t), "[")
	if rest != "" {
		n, _ = strconv.ParseInt(strings.TrimSuffix(rest, "]"), 10, 32) // Result refuses 0
	}
	return name, n
}

// Result returns the type that it makes of another, or VOID if it is unknown or does not apply.
func (t Transform) Result(from types.Type) types.Type {
	instant := from.Kind == types.TimestampKind || from.Kind == types.TimestampNTZKind
	dated := instant || from.Kind == types.DateKind
	cuttable := from.Integral() || from.Kind == types.DecimalKind || from.Layout() == types.ViewLayout
	switch name, n := t.Split(); {
	case from.Nested():
	case name == Identity, name == Void, name == Truncate && n > 0 && cuttable:
		return from
	case name == Bucket && n > 0 && (cuttable || dated), (name == Year || name == Month) && dated, name == Hour && instant:
		return types.Int
	case name == Day && dated:
		return types.Date
	}
	return types.Null
}

// OnIntegers returns the transform of a type whose values are integers, dates or timestamps. It rounds down.
func (t Transform) OnIntegers(from types.Type) func(int64) int64 {
	perDay := int64(microsPerDay)
	if from.Kind == types.DateKind {
		perDay = 1
	}
	switch name, n := t.Split(); name {
	case Bucket:
		return func(x int64) int64 {
			var encoded [8]byte
			binary.LittleEndian.PutUint64(encoded[:], uint64(x))
			return bucketOf(encoded[:], n)
		}
	case Truncate:
		return func(x int64) int64 { return x - civil.FloorMod(x, n) }
	case Year, Month:
		return func(x int64) int64 {
			year, month, _ := civil.Date(int32(civil.FloorDiv(x, perDay)))
			if name == Year {
				return int64(year - epochYear)
			}
			return int64((year-epochYear)*12 + month - 1)
		}
	case Day:
		return func(x int64) int64 { return civil.FloorDiv(x, perDay) }
	case Hour:
		return func(x int64) int64 { return civil.FloorDiv(x, microsPerHour) }
	}
	return func(x int64) int64 { return x }
}

func bucketOf(encoded []byte, buckets int64) int64 {
	return int64(murmur3.Sum32(encoded)&math.MaxInt32) % buckets
}

// Apply returns the partition value of a column's value. The transform must have a Result.
func (c Column) Apply(value vector.Value) vector.Value {
	name, n := c.Transform.Split()
	if value == nil || name == Void {
		return nil
	} else if name == Identity {
		return value
	}
	switch x := value.(type) {
	case int32, int64:
		return integerAs(c.Transform.OnIntegers(c.From)(integer(x)), c.To)
	case decimal.Int128:
		if name == Truncate {
			rest, _ := decimal.FromBig(new(big.Int).Mod(x.Big(), big.NewInt(n))) // it is below n
			return x.Sub(rest)
		}
	case string:
		if name == Truncate {
			return truncated(x, int(n), c.From.Kind == types.StringKind)
		}
	}
	return int32(bucketOf(Encode(value), n))
}

func truncated(text string, width int, byCharacters bool) string {
	if !byCharacters {
		return text[:min(len(text), width)]
	}
	for at := range text {
		if width--; width < 0 {
			return text[:at]
		}
	}
	return text
}

func integer(value vector.Value) int64 { return widened(value, types.Long).(int64) }

func integerAs(x int64, t types.Type) vector.Value {
	if t.Layout() == types.Int32Layout {
		return int32(x)
	}
	return x
}

// Enclose returns limits on the column's values that have partition values from low to high, or nil for one that is unknown.
func (c Column) Enclose(low, high vector.Value) (least, greatest vector.Value) {
	name, n := c.Transform.Split()
	switch {
	case low == nil || high == nil || name == Bucket || name == Void || c.Declared.Name == UUID:
		return nil, nil
	case name == Identity:
		return low, high
	case name != Truncate:
		return c.startOf(integer(low) - int64(vector.Bit(integer(low) <= 0))), c.before(c.startOf(integer(high) + 1)) // early writers rounded towards zero
	}
	switch x := high.(type) {
	case string:
		if c.From.Kind == types.StringKind {
			return low, x + "\xff"
		}
		return low, nil
	case decimal.Int128:
		return low, x.Add(decimal.From64(n - 1))
	}
	// At the ends of its type, truncating wraps round.
	if end := integerAs(integer(high)+n-1, c.From); integer(end) >= integer(high) {
		return low, end
	}
	return nil, nil
}

// startOf returns the first value of so many years, months, days or hours after 1970, or nil if that is out of range.
func (c Column) startOf(count int64) vector.Value {
	var hours int64
	switch c.Transform {
	case Year:
		hours = 24 * civil.Days(epochYear+int(count), 1, 1)
	case Month:
		hours = 24 * civil.Days(epochYear+int(civil.FloorDiv(count, 12)), int(civil.FloorMod(count, 12))+1, 1)
	case Day:
		hours = 24 * count
	default:
		hours = count
	}
	if most := math.MaxInt64 / int64(microsPerHour); hours <= -most || hours >= most {
		return nil
	} else if c.From.Kind == types.DateKind {
		return int32(hours / 24)
	}
	return hours * microsPerHour
}

func (c Column) before(value vector.Value) vector.Value {
	if value == nil {
		return nil
	}
	return integerAs(integer(value)-1, c.From)
}

// Spell returns a partition value as folders' names have it, given the text that a cast makes of it.
func (c Column) Spell(value vector.Value, cast string) string {
	if value == nil {
		return "null"
	}
	switch count, _ := value.(int32); c.Transform {
	case Year:
		return strconv.Itoa(epochYear + int(count))
	case Month:
		return time.Date(epochYear, time.Month(count+1), 1, 0, 0, 0, 0, time.UTC).Format("2006-01")
	case Hour:
		return time.Unix(int64(count)*3600, 0).UTC().Format("2006-01-02-15")
	}
	return cast
}
