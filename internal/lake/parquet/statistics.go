package parquet

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/parquet/chunk"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// sampledFiles is the most footers that an estimate reads.
const sampledFiles = 32

// summary describes a column in some row groups.
type summary struct {
	groups, values, nulls, bytes float64
	low, high                    vector.Value
	unbounded                    bool
	// spans is the sum of the groups' ranges, for numbers. Strings have overlaps,
	// the number of groups that start below the end of those before them.
	spans, overlaps float64
	// The first group that has any values has sampled ones, of which so many are
	// distinct. Both are zero if that is unknown.
	sampled, distinct float64
}

type summaryKey struct {
	leaf int
	as   string
}

// Statistics reads an even sample of the footers, and scales it by the files' sizes.
func (f *fileFormat) Statistics(ctx context.Context, subset *files.Subset, selection source.Selection) (source.Statistics, error) {
	sample := make([]*files.File, min(len(subset.Files), sampledFiles))
	for i := range sample {
		sample[i] = subset.Files[i*(len(subset.Files)-1)/max(len(sample)-1, 1)]
	}
	all, err := loadAll(ctx, sample)
	if err != nil {
		return source.Statistics{}, err
	}
	var rows, sampleBytes, allBytes float64
	for i, meta := range all {
		rows, sampleBytes = rows+float64(meta.Rows), sampleBytes+float64(sample[i].Size)
	}
	for _, file := range subset.Files {
		allBytes += float64(file.Size)
	}
	scale := allBytes / sampleBytes
	result := source.Statistics{Rows: rows * scale, Columns: make([]source.ColumnStatistics, len(selection.Fields))}
	// Each column of each file may cost a read.
	totals, described := make([][]*summary, len(selection.Fields)), []int{}
	for c, field := range selection.Fields {
		if _, isPartition := subset.PartitionValue(sample[0], field); !isPartition && field < len(subset.Stored) && !subset.Stored[field].Type.Nested() {
			totals[c], described = make([]*summary, len(sample)), append(described, c)
		}
	}
	err = files.Each(ctx, slices.Repeat(sample, len(described)), func(task int) (err error) {
		c, i := described[task/len(sample)], task%len(sample)
		binding, _ := bindStored(all[i], subset, selection.Fields[c], false) // the scan reports a column that it cannot read
		totals[c][i], err = all[i].summarise(ctx, sample[i], binding, subset.Stored[selection.Fields[c]].Type)
		return err
	})
	if err != nil {
		return source.Statistics{}, err
	}
	for _, c := range described {
		var total summary
		for _, part := range totals[c] {
			total.add(part)
		}
		result.Columns[c] = total.estimate(subset.Stored[selection.Fields[c]].Type, scale)
	}
	return result, nil
}

func (m *metadata) summarise(ctx context.Context, file *files.File, binding *chunk.Binding, as types.Type) (*summary, error) {
	if binding == nil {
		return &summary{nulls: float64(m.Rows)}, nil
	}
	key := summaryKey{binding.Conversion.Leaf().Index, as.String()}
	m.mutex.Lock()
	known := m.summaries[key]
	if m.mutex.Unlock(); known != nil {
		return known, nil
	}
	total := &summary{}
	return total, withFile(ctx, file, func(handle files.Handle) error {
		var unsampled io.ReaderAt = handle
		for g := range m.Groups {
			part := summariseChunk(binding.Conversion, &m.Groups[g], unsampled)
			if total.add(&part); part.values > 0 {
				unsampled = nil
			}
		}
		m.mutex.Lock()
		defer m.mutex.Unlock()
		if m.summaries == nil {
			m.summaries = map[summaryKey]*summary{}
		}
		m.summaries[key] = total
		return nil
	})
}

// summariseChunk also looks at the size of the dictionary, if given the file.
func summariseChunk(conversion *chunk.Conversion, group *footer.RowGroup, file io.ReaderAt) summary {
	c := &group.Chunks[conversion.Leaf().Index]
	nulls := min(max(c.Meta.Statistics.Nulls.V, 0), group.Rows)
	s := summary{nulls: float64(nulls), values: float64(group.Rows - nulls), bytes: float64(c.Meta.Sizes.StringBytes)}
	if s.values == 0 {
		return s
	}
	bounds := chunkBounds(conversion, group)
	s.groups, s.low, s.high, s.unbounded = 1, bounds.Min, bounds.Max, bounds.Min == nil || bounds.Max == nil
	s.spans = distance(s.low, s.high)
	if file == nil {
		return s
	}
	entries, dictionaryBytes := chunk.DictionarySize(file, c)
	s.sampled, s.distinct = s.values, float64(entries)
	if coded, all := c.DataPages(); c.Meta.Statistics.Distinct > 0 {
		s.distinct = float64(c.Meta.Statistics.Distinct)
	} else if all > 0 {
		s.sampled = max(s.values*float64(coded)/float64(all), s.distinct)
	}
	if s.bytes <= 0 {
		const lengthBytes = 4
		width := float64(c.Meta.UncompressedSize) / s.values
		if entries > 0 {
			width = float64(dictionaryBytes) / float64(entries)
		}
		s.bytes = s.values * max(width-lengthBytes, 1)
	}
	return s
}

func (s *summary) add(other *summary) {
	if other.bytes <= 0 && s.values > 0 {
		s.bytes += other.values * s.bytes / s.values
	}
	s.groups, s.values, s.nulls, s.bytes = s.groups+other.groups, s.values+other.values, s.nulls+other.nulls, s.bytes+other.bytes
	s.spans, s.overlaps, s.unbounded = s.spans+other.spans, s.overlaps+other.overlaps, s.unbounded || other.unbounded
	if s.distinct == 0 {
		s.sampled, s.distinct = other.sampled, other.distinct
	}
	if other.low == nil || other.high == nil {
		return
	}
	if vector.CompareValues(other.low, s.high) < 0 {
		s.overlaps++
	}
	if s.low == nil || vector.CompareValues(other.low, s.low) < 0 {
		s.low = other.low
	}
	if vector.CompareValues(other.high, s.high) > 0 {
		s.high = other.high
	}
}

// estimate describes a table that is scale times as large as the summarised part.
func (s *summary) estimate(t types.Type, scale float64) source.ColumnStatistics {
	result := source.ColumnStatistics{NullFraction: s.nulls / max(s.nulls+s.values, 1)}
	if t.Layout() == types.ViewLayout {
		result.Width = s.bytes / max(s.values, 1)
	}
	// Depth is how many row groups share a value's part of the range.
	depth, limit := s.groups, s.values*scale
	if !s.unbounded && s.low != nil {
		result.Min, result.Max = s.low, s.high
		if whole := distance(s.low, s.high); whole > 0 && !math.IsInf(whole, 0) {
			depth = min(max(s.spans/whole, 1), s.groups)
		} else if s.overlaps == 0 && vector.CompareValues(s.low, s.high) < 0 {
			depth = 1
		}
		if t.Layout() != types.ViewLayout && !t.Floating() {
			limit = min(limit, distance(s.low, s.high)+1)
			result.Distinct = limit
		}
	}
	if s.distinct > 0 {
		if depth > s.groups/2 && s.groups > 1 { // the files not sampled overlap these too
			depth *= scale
		}
		pool, draws := poolSize(s.distinct, s.sampled), s.values/s.groups*depth
		result.Distinct = min(expectedDistinct(pool, draws)*s.groups*scale/depth, limit)
	}
	return result
}

// expectedDistinct is how many different values so many even draws from a pool give.
func expectedDistinct(pool, draws float64) float64 { return -pool * math.Expm1(-draws/pool) }

// poolSize inverts expectedDistinct.
func poolSize(distinct, draws float64) float64 {
	low, high := distinct, 1e18
	for range 40 {
		if middle := math.Sqrt(low * high); expectedDistinct(middle, draws) < distinct {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// distance is high minus low for numbers, and otherwise zero.
func distance(low, high vector.Value) float64 { return magnitude(high) - magnitude(low) }

func magnitude(value vector.Value) float64 {
	switch x := value.(type) {
	case bool:
		return float64(vector.Bit(x))
	case int8:
		return float64(x)
	case int16:
		return float64(x)
	case int32:
		return float64(x)
	case int64:
		return float64(x)
	case float32:
		return float64(x)
	case float64:
		return x
	case decimal.Int128:
		return decimal.ToFloat64(x, 0)
	default:
		return 0
	}
}

// Summarize implements files.Columnar. Bounds are exact for all but floats, which
// leave out NaN, and strings, which writers may cut short.
func (f *fileFormat) Summarize(ctx context.Context, file *files.File, fields []types.Field) (source.Digest, error) {
	contents, err := Inspect(ctx, file)
	if err != nil {
		return source.Digest{}, err
	}
	summary := source.Digest{Rows: contents.Rows()}
	for _, field := range fields {
		known := Extent{Nulls: -1}
		if slices.ContainsFunc(contents.meta.Root.Children, func(child *footer.Node) bool { return child.Name == field.Name }) {
			known = contents.Extent([]string{field.Name}, field.Type)
		}
		exact := known.Nulls == summary.Rows || known.Min != nil && !field.Type.Floating() && field.Type.Layout() != types.ViewLayout
		summary.Columns = append(summary.Columns, source.Extent{Min: known.Min, Max: known.Max, Exact: exact, Nulls: known.Nulls})
	}
	return summary, nil
}
