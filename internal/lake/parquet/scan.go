package parquet

import (
	"context"
	"errors"
	"slices"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/parquet/chunk"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// splitsPerThread is enough for workers to finish at nearly the same time.
	splitsPerThread = 4
	// leastSplitBatches bounds the cutting of row groups, since every part of one
	// decodes its dictionaries again.
	leastSplitBatches = 64
	// Fewer row groups than this keep their order, and so do their rows that tie in a top-N.
	leastReordered = 8
)

type scan struct {
	source.Request
	conditions []*condition
	splits     []split
	fetcher    *files.Fetcher
}

// split is the rows from first up to end of a row group.
type split struct {
	file       *boundFile
	group      *footer.RowGroup
	first, end int
}

// boundFile says where a file's values of each of the request's columns come from.
type boundFile struct {
	*files.File
	meta *metadata
	// A column without a binding has a constant: its partition's value, or NULL.
	bindings  []*chunk.Binding
	constants []vector.Value
	// address is the place of the column that numbers the rows, or -1.
	address int
	// firstRows are the places in the file at which its row groups begin.
	firstRows map[*footer.RowGroup]int64
	mask      files.Mask
}

// Scan makes a split of each row group that the filters may match.
func (f *fileFormat) Scan(ctx context.Context, subset *files.Subset, request source.Request) (source.Scan, error) {
	s := &scan{Request: request}
	if err := s.planConditions(); err != nil {
		return nil, err
	}
	byFile := make([][]split, len(subset.Files))
	err := files.Each(ctx, subset.Files, func(i int) (err error) {
		byFile[i], err = s.splitFile(ctx, subset, subset.Files[i])
		return err
	})
	s.splits = slices.Concat(byFile...)
	s.putPromisingFirst()
	// Each part of a row group would fetch all of it from an object store.
	if len(s.splits) > 0 && !s.splits[0].file.Remote() {
		s.splits = cutFiner(s.splits, request.Threads, leastSplitBatches*request.Settings.BatchRows)
	}
	s.fetcher = files.NewFetcher(ctx, request.Memory, len(s.splits), s.wanted)
	return s, err
}

// putPromisingFirst orders the row groups by the best value that each may have
// for a top-N, whose threshold then rules out most of the others unread.
func (s *scan) putPromisingFirst() {
	for _, filter := range s.RuntimeFilters {
		threshold, ok := filter.(source.Threshold)
		column := expr.IndexOf(s.Columns, filter.Column().ID)
		if !ok || column < 0 || len(s.splits) < leastReordered {
			continue
		}
		best := make(map[split]vector.Value, len(s.splits))
		for _, each := range s.splits {
			bounds := each.file.bounds(column, each.group)
			if best[each] = bounds.Min; threshold.Descending() {
				best[each] = bounds.Max
			}
		}
		// An unknown bound compares as NULL, and so comes first.
		slices.SortStableFunc(s.splits, func(x, y split) int {
			a, b := best[x], best[y]
			if threshold.Descending() && a != nil && b != nil {
				a, b = b, a
			}
			return vector.CompareValues(a, b)
		})
	}
}

// wanted returns the chunks that a split reads, unless a runtime filter rules it out.
func (s *scan) wanted(place int) (_ *files.File, ranges []files.Range) {
	split := &s.splits[place]
	for _, filter := range s.RuntimeFilters {
		if c := expr.IndexOf(s.Columns, filter.Column().ID); c >= 0 && !MayPass(filter, split.file.bounds(c, split.group)) {
			return split.file.File, nil
		}
	}
	for _, binding := range split.file.bindings {
		binding.EachChunk(split.group, func(c *footer.Chunk) {
			ranges = append(ranges, files.Range{Start: c.Start(), End: c.Start() + c.Meta.CompressedSize})
		})
	}
	return split.file.File, ranges
}

func (s *scan) splitFile(ctx context.Context, subset *files.Subset, file *files.File) ([]split, error) {
	meta, err := load(ctx, file)
	if err != nil {
		return nil, err
	}
	bound := &boundFile{File: file, meta: meta, bindings: make([]*chunk.Binding, len(s.Columns)), constants: make([]vector.Value, len(s.Columns))}
	if err := bound.placeRows(ctx, meta, subset, s.Fields); err != nil {
		return nil, err
	}
	for c, field := range s.Fields {
		var isPartition bool
		if bound.constants[c], isPartition = subset.PartitionValue(file, field); isPartition || c == bound.address {
			continue
		}
		bound.bindings[c], err = bindStored(meta, subset, field, s.Settings.CaseSensitive)
		if mismatch, ok := errors.AsType[*chunk.MismatchError](err); ok {
			return nil, sqlerr.ParquetTypeMismatch.New("Cannot read %s: %w.", file.Path, mismatch)
		} else if err != nil {
			return nil, file.Failed(err)
		}
		if bound.bindings[c] == nil && subset.Absent != nil {
			bound.constants[c] = subset.Absent(file, field)
		}
	}
	var splits []split
	for g := range meta.Groups {
		group := &meta.Groups[g]
		boundsOf := func(column *expr.Column) eval.Bounds { return bound.bounds(expr.IndexOf(s.Columns, column.ID), group) }
		// Row groups are about one size, so their places stand for where they begin.
		if at := file.Size * int64(2*g+1) / int64(2*len(meta.Groups)); at < file.From || at >= file.End() {
			continue
		}
		if group.Rows > 0 && eval.MayMatch(s.Filters, boundsOf) {
			splits = append(splits, split{bound, group, 0, int(group.Rows)})
		} else {
			s.Metrics.Add(metrics.RowGroupsSkipped, 1)
		}
	}
	return splits, nil
}

// cutFiner cuts up row groups that are large beside a worker's share of the rows.
func cutFiner(groups []split, threads, leastRows int) []split {
	if threads <= 1 {
		return groups
	}
	rows := 0
	for _, group := range groups {
		rows += group.end
	}
	target := max(rows/(threads*splitsPerThread), leastRows)
	splits := make([]split, 0, len(groups))
	for _, group := range groups {
		// A worker with two parts would decode the dictionaries twice, and some writers' one huge page too.
		parts := min(max(group.end/target, 1), threads)
		for part := range parts {
			splits = append(splits, split{group.file, group.group, group.end * part / parts, group.end * (part + 1) / parts})
		}
	}
	return splits
}

func (s *scan) Splits() int { return len(s.splits) }

func (s *scan) Origin(split int) (path string, start, length int64) {
	file := s.splits[split].file
	return file.Path, 0, file.Size
}
