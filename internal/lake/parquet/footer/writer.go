package footer

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/types"
)

// Calendar says how a writer counted days before 15 October 1582.
type Calendar uint8

// The calendars.
const (
	Gregorian Calendar = iota
	// Julian is Spark 2's, with timestamps taken apart in UTC.
	Julian
	// JulianElsewhere is the same in another or an unknown time zone, whose
	// offsets before 1900 also differ from today's idea of them.
	JulianElsewhere
)

// noteWriter applies what the footer says of how values were written.
func (f *Footer) noteWriter(meta *fileMetaData) {
	keys := make(map[string]string, len(meta.KeyValues))
	for _, pair := range meta.KeyValues {
		keys[pair.Key] = pair.Value
	}
	for i, leaf := range f.Leaves {
		leaf.Ordered = leaf.signed()
		if len(meta.ColumnOrders) == len(f.Leaves) {
			leaf.Ordered = meta.ColumnOrders[i].Value != nil && leaf.Physical != format.Int96
		}
		switch {
		case leaf.Physical == format.Int96:
			leaf.Calendar = calendar(keys, 3, 1, "org.apache.spark.legacyINT96")
		case leaf.Type.Kind == types.DateKind || leaf.Type.Kind == types.TimestampKind:
			leaf.Calendar = calendar(keys, 3, 0, "org.apache.spark.legacyDateTime")
		}
	}
	// Spark stores intervals as bare integers, variants perhaps as bare structs, and their types in its own schema.
	if schema := keys["org.apache.spark.sql.parquet.row.metadata"]; strings.Contains(schema, `"interval `) || strings.Contains(schema, `"variant"`) {
		var root any
		if json.Unmarshal([]byte(schema), &root) == nil {
			f.Root.noteIntervals(root)
		}
	}
}

// calendar is Julian for a Spark older than major.minor, or one that says so.
func calendar(keys map[string]string, major, minor int, legacyKey string) Calendar {
	var version [2]int
	if _, err := fmt.Sscanf(keys["org.apache.spark.version"], "%d.%d", &version[0], &version[1]); err != nil {
		return Gregorian
	}
	if _, legacy := keys[legacyKey]; !legacy && slices.Compare(version[:], []int{major, minor}) >= 0 {
		return Gregorian
	}
	if slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Z"}, keys["org.apache.spark.timeZone"]) {
		return Julian
	}
	return JulianElsewhere
}

// noteIntervals walks the node beside its type in Spark's JSON.
func (n *Node) noteIntervals(sparkType any) {
	if name, ok := sparkType.(string); ok {
		if name == "variant" && n.Type.Kind == types.StructKind {
			n.Type = types.Variant
		}
		if interval, ok := intervalNamed(name); ok && n.Type.Integral() && n.Type.Layout() == interval.Layout() {
			n.Type, n.Leaf.Type = interval, interval
		}
		return
	}
	object, _ := sparkType.(map[string]any)
	var parts []any
	switch n.Type.Kind {
	case types.ArrayKind:
		parts = []any{object["elementType"]}
	case types.MapKind:
		parts = []any{object["keyType"], object["valueType"]}
	default:
		fields, _ := object["fields"].([]any)
		for _, field := range fields {
			described, _ := field.(map[string]any)
			parts = append(parts, described["type"])
		}
	}
	if len(parts) == len(n.Children) && n.Type.Kind != types.VariantKind {
		for i, child := range n.Children {
			child.noteIntervals(parts[i])
			n.Type.Fields[i].Type = child.Type
		}
	}
}

func intervalNamed(name string) (types.Type, bool) {
	for _, full := range []types.Type{types.YearMonth, types.DayTime} {
		for from := full.From; from <= full.To; from++ {
			for to := from; to <= full.To; to++ {
				if t := (types.Type{Kind: full.Kind, From: from, To: to}); t.String() == name {
					return t, true
				}
			}
		}
	}
	return types.Type{}, false
}
