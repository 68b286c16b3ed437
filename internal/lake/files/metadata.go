package files

import (
	"context"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Columnar is a Format that finds nested fields by name, and whose files describe their rows.
type Columnar interface {
	// Summarize describes one file's rows, and the fields given.
	Summarize(context.Context, *File, []types.Field) (source.Digest, error)
}

// Narrow implements source.Narrowable.
func (t *table) Narrow(schema []types.Field) source.Table {
	if _, ok := t.format.(Columnar); !ok || t.listing == nil {
		return nil
	}
	narrowed := *t
	narrowed.schema, narrowed.stored = schema, slices.Clone(t.stored)
	for i := range narrowed.stored {
		if narrowed.stored[i].Type.Nested() {
			narrowed.stored[i].Type = schema[i].Type
		}
	}
	return &narrowed
}

// Summarize implements source.Summarizer. It leaves errors to the scan.
func (t *table) Summarize(ctx context.Context, selection source.Selection) (source.Digest, bool) {
	format, ok := t.format.(Columnar)
	if !ok || t.listing == nil || slices.ContainsFunc(selection.Fields, func(field int) bool { return field >= len(t.stored) && !t.IsPartition(field) }) {
		return source.Digest{}, false
	}
	summary, err := t.summarize(ctx, format, selection)
	return summary, err == nil
}

func (t *table) summarize(ctx context.Context, format Columnar, selection source.Selection) (total source.Digest, err error) {
	account := PlanningMemory("Partition pruning")
	defer account.Close()
	defer sqlerr.Recover(&err)
	subset, err := t.prune(ctx, account, selection, nil)
	if err != nil {
		return total, err
	}
	fields := make([]types.Field, len(selection.Fields))
	for i, field := range selection.Fields {
		fields[i], total.Columns = t.schema[field], append(total.Columns, source.Extent{Exact: true})
	}
	summaries := make([]source.Digest, len(subset.Files))
	err = Each(ctx, subset.Files, func(i int) (err error) {
		summaries[i], err = format.Summarize(ctx, subset.Files[i], fields)
		return err
	})
	for i, summary := range summaries {
		if err != nil || summary.Rows == 0 {
			continue
		}
		total.Rows += summary.Rows
		for c, extent := range summary.Columns {
			if value, isPartition := subset.PartitionValue(subset.Files[i], selection.Fields[c]); isPartition {
				extent = source.Extent{Min: value, Max: value, Exact: true, Nulls: summary.Rows * int64(vector.Bit(value == nil))}
			}
			total.Columns[c].Add(extent)
		}
	}
	return total, err
}
