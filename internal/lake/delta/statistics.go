package delta

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// The members of a file's statistics.
const (
	rowsMember  = "numRecords"
	minMember   = "minValues"
	maxMember   = "maxValues"
	nullsMember = "nullCount"
	tightMember = "tightBounds"
)

// statsTree leads through a statistics object to the leaves that are wanted.
type statsTree struct {
	children map[string]*statsTree
	leaf     int
}

func newStatsTree(leaves []leaf) *statsTree {
	root := &statsTree{}
	for i, leaf := range leaves {
		node := root
		for _, name := range leaf.path {
			if node.children == nil {
				node.children = map[string]*statsTree{}
			}
			if node.children[name] == nil {
				node.children[name] = &statsTree{}
			}
			node = node.children[name]
		}
		node.leaf = i
	}
	return root
}

// statsReader reads the statistics of one file after another. It belongs to one worker.
type statsReader struct {
	leaves []leaf
	tree   *statsTree
	// inexact marks the leaves that were once FLOAT, whose old bounds have too few digits for a DOUBLE.
	inexact []bool
	zone    *civil.Zone
	input   bytes.Buffer
	decoder jsontext.Decoder
	text    []byte

	// rows counts the deleted ones too, and like nulls is -1 if unknown.
	rows   int64
	nulls  []int64
	bounds []eval.Bounds
}

func newStatsReader(leaves []leaf) *statsReader {
	r := &statsReader{
		leaves: leaves, tree: newStatsTree(leaves), zone: civil.NewZone(time.UTC),
		nulls: make([]int64, len(leaves)), bounds: make([]eval.Bounds, len(leaves)),
	}
	for _, leaf := range leaves {
		r.inexact = append(r.inexact, leaf.declared.Type.Floating() && hasMeta(typeChangesKey)(leaf.declared))
	}
	return r
}

// read takes statistics that are missing or malformed to say nothing.
func (r *statsReader) read(stats string) {
	if !r.parse(stats) {
		r.parse("")
	}
	for i, nulls := range r.nulls {
		r.bounds[i].NoNulls, r.bounds[i].AllNull = nulls == 0, nulls > 0 && nulls == r.rows
	}
}

var uniqueNamesUnchecked = jsontext.AllowDuplicateNames(true)

func (r *statsReader) parse(stats string) bool {
	r.rows = -1
	vector.Fill(r.nulls, -1)
	clear(r.bounds)
	r.input.Reset()
	r.input.WriteString(stats)
	r.decoder.Reset(&r.input, uniqueNamesUnchecked)
	return r.members(func(name []byte) (ok bool) {
		switch string(name) {
		case rowsMember:
			value, err := r.decoder.ReadValue()
			r.rows = count(value)
			return err == nil
		case minMember:
			return r.descend(r.tree, func(i int, value jsontext.Value) { r.bounds[i].Min = r.bound(i, value, false) })
		case maxMember:
			return r.descend(r.tree, func(i int, value jsontext.Value) { r.bounds[i].Max = r.bound(i, value, true) })
		case nullsMember:
			return r.descend(r.tree, func(i int, value jsontext.Value) { r.nulls[i] = count(value) })
		default:
			return r.skip()
		}
	})
}

func count(value jsontext.Value) int64 {
	if n, ok := text.ParseInt(value); ok && n >= 0 {
		return n
	}
	return -1
}

func (r *statsReader) skip() bool {
	_, err := r.decoder.ReadValue()
	return err == nil
}

// members visits those of an object, and passes over any other value. A visit must take the member's value.
func (r *statsReader) members(visit func(name []byte) bool) bool {
	if r.decoder.PeekKind() != '{' {
		return r.skip()
	}
	_, err := r.decoder.ReadToken()
	for err == nil && r.decoder.PeekKind() == '"' {
		name, err := r.decoder.ReadValue()
		if err != nil || !visit(r.unquote(name)) {
			return false
		}
		if len(r.leaves) == 0 && r.rows >= 0 {
			return true
		}
	}
	_, err = r.decoder.ReadToken()
	return err == nil
}

func (r *statsReader) unquote(value jsontext.Value) []byte {
	switch {
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	r.text, _ = jsontext.AppendUnquote(r.text[:0], value) // the decoder has checked it
	return r.text
}

func (r *statsReader) descend(node *statsTree, set func(int, jsontext.Value)) bool {
	return r.members(func(name []byte) bool {
		switch child := node.children[string(name)]; {
		case child == nil:
			return r.skip()
		case child.children != nil:
			return r.descend(child, set)
		default:
			value, err := r.decoder.ReadValue()
			if err == nil && value[0] != 'n' && value[0] != '{' && value[0] != '[' {
				set(child.leaf, value)
			}
			return err == nil
		}
	})
}

const (
	// cutLength is that from which a string's bound may be the beginning of a longer one.
	cutLength = 32
	// exactDigits is what survives of a decimal that its writer took through a double.
	exactDigits = 15
)

func (r *statsReader) bound(i int, spelled jsontext.Value, upper bool) vector.Value {
	t := r.leaves[i].declared.Type
	if r.inexact[i] || t.Kind == types.BinaryKind {
		return nil
	}
	switch value := logged.ParseValue(r.unquote(spelled), t, r.zone); x := value.(type) {
	case string:
		if upper && len(x) >= cutLength {
			return x + "\xff"
		}
		return logged.IfValid(x, !strings.ContainsRune(x, utf8.RuneError)) // it may stand for bytes that sort elsewhere
	case int64:
		if upper && t.Kind != types.LongKind {
			return logged.IfValid(x+999, x < x+999) // timestamps are cut to milliseconds
		}
		return value
	case decimal.Int128:
		return logged.IfValid(x, x.Fits(exactDigits))
	default:
		return value
	}
}

// rowsIn returns the rows that a file's statistics count, or -1.
func rowsIn(stats string) int64 {
	r := newStatsReader(nil)
	r.read(stats)
	return r.rows
}

// statsObject writes nested JSON objects, given their leaves in order.
type statsObject struct {
	text []byte
	open []string
}

func (o *statsObject) add(path []string, value []byte) {
	shared := 0
	for shared < min(len(o.open), len(path)-1) && o.open[shared] == path[shared] {
		shared++
	}
	if o.text = append(o.text, strings.Repeat("}", len(o.open)-shared)...); len(o.text) > 0 {
		o.text = append(o.text, ',')
	}
	o.open = path[:len(path)-1]
	for _, name := range o.open[shared:] {
		o.text = append(text.AppendJSONString(o.text, []byte(name)), ":{"...)
	}
	o.text = append(append(text.AppendJSONString(o.text, []byte(path[len(o.open)])), ':'), value...)
}

func (o *statsObject) member(name string) string {
	return `,"` + name + `":{` + string(o.text) + strings.Repeat("}", len(o.open)+1)
}

// describeFile returns a file's statistics. Only our own files' bounds are known to cover NaN.
func describeFile(contents parquet.Contents, leaves []leaf, own bool) string {
	var least, greatest, nulls statsObject
	for _, leaf := range leaves {
		t := leaf.declared.Type
		if t.Nested() {
			continue
		}
		extent := contents.Extent(leaf.path, t)
		if extent.Nulls >= 0 {
			nulls.add(leaf.path, strconv.AppendInt(nil, extent.Nulls, 10))
		}
		if low, high := spellBound(extent.Min, t, false), spellBound(extent.Max, t, true); low != nil && high != nil && (own || !t.Floating()) {
			least.add(leaf.path, low)
			greatest.add(leaf.path, high)
		}
	}
	stats := `{"` + rowsMember + `":` + strconv.FormatInt(contents.Rows(), 10)
	if len(leaves) == 0 {
		return stats + "}"
	}
	return stats + least.member(minMember) + greatest.member(maxMember) + nulls.member(nullsMember) + "}"
}

// spellBound returns JSON for a value that lies no further in, or nil if there is none that every reader knows.
func spellBound(value vector.Value, t types.Type, upper bool) []byte {
	if value == nil {
		return nil
	}
	moment := func(at time.Time, layout string) []byte {
		if at.Year() < 1 || at.Year() > 9999 {
			return nil
		}
		return strconv.AppendQuote(nil, at.UTC().Format(layout))
	}
	switch t.Kind {
	case types.ByteKind, types.ShortKind, types.IntKind, types.LongKind, types.FloatKind, types.DoubleKind:
		spelled, err := json.Marshal(value) // which fails for infinities
		if err != nil {
			return nil
		}
		return spelled
	case types.DecimalKind:
		return text.AppendDecimal(nil, value.(decimal.Int128), t.Scale)
	case types.StringKind:
		if !utf8.ValidString(value.(string)) {
			return nil
		}
		return text.AppendJSONString(nil, []byte(value.(string)))
	case types.DateKind:
		return moment(time.Unix(int64(value.(int32))*24*3600, 0).UTC(), time.DateOnly)
	case types.TimestampKind, types.TimestampNTZKind:
		micros, layout := min(value.(int64), math.MaxInt64-1000), "2006-01-02T15:04:05.000"
		if upper {
			micros += 999
		}
		if t.Kind == types.TimestampKind {
			layout += "Z"
		}
		return moment(time.UnixMilli(civil.FloorDiv(micros, 1000)).UTC(), layout)
	default:
		return nil
	}
}

// loosened returns statistics for a file that has lost some of its rows, so that the bounds may not be reached.
func loosened(stats string, rows int64) (string, error) {
	members := map[string]jsontext.Value{}
	if json.Unmarshal([]byte(stats), &members) != nil || members == nil {
		members = map[string]jsontext.Value{}
	}
	members[rowsMember], members[tightMember] = strconv.AppendInt(nil, rows, 10), jsontext.Value("false")
	loose, err := json.Marshal(members, json.Deterministic(true))
	return string(loose), err
}
