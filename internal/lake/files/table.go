package files

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

type table struct {
	*partitioning
	listing        *Listing // nil for a Listed table
	all            *Subset  // of a Listed table
	name           string
	format         Format
	locations      []string
	schema, stored []types.Field
	partitions     []int // the place of each partition column in schema
	rowIndex       int   // the place of _metadata.row_index, or 0
	tolerance      tolerance
	analyzed       *Analyzed
}

// Table returns the listed files as a table of the named format. A nil schema is inferred.
func (l *Listing) Table(ctx context.Context, name string, format Format, schema []types.Field, settings *conf.Settings) (source.Table, error) {
	settings, err := inZone(settings, l.options)
	if err != nil {
		return nil, err
	}
	// Only a columnar format takes its schema from one file.
	if _, columnar := format.(Columnar); schema == nil && !columnar {
		if err := l.Complete(ctx); err != nil {
			return nil, err
		}
	}
	p, err := l.discover(schema, settings)
	if err == nil {
		err = l.narrow(ctx, p, format, settings)
	}
	if err != nil {
		return nil, err
	}
	t := &table{partitioning: p, tolerance: l.tolerance, listing: l, name: name, format: format, locations: l.locations}
	if schema == nil {
		if schema, err = t.infer(ctx, len(l.Files), settings); err != nil {
			return nil, err
		}
	} else {
		schema = slices.DeleteFunc(slices.Clone(schema), func(f types.Field) bool { return fieldNamed(p.columns, f.Name, settings) >= 0 })
	}
	if err := checkNames(schema, settings); err != nil {
		return nil, err
	}
	t.stored = AsNullable(schema)
	t.schema = slices.Clone(t.stored)
	for _, column := range p.columns {
		place := fieldNamed(t.stored, column.Name, settings)
		if place < 0 {
			place, t.schema = len(t.schema), append(t.schema, column)
		}
		t.schema[place], t.partitions = column, append(t.partitions, place)
	}
	return t, nil
}

// narrow leaves out the files that the options exclude by their times or for being unreadable.
func (l *Listing) narrow(ctx context.Context, p *partitioning, format Format, settings *conf.Settings) error {
	kept, err := l.tolerance.readable(ctx, format, p.files)
	if err != nil {
		return err
	}
	for name, side := range map[string]int{"modifiedBefore": -1, "modifiedAfter": 1} {
		if value, ok := l.options.Get(name); ok {
			limit, ok := text.ParseTimestamp([]byte(value), civil.NewZone(settings.TimeZone))
			if !ok {
				return sqlerr.InvalidOption.New("The option `%s` must be a time such as 2024-01-31T13:00:00, not '%s'.", name, value)
			}
			kept = slices.DeleteFunc(slices.Clone(kept), func(file *File) bool { return cmp.Compare(file.Modified.UnixMilli()*1000, limit) != side })
		}
	}
	if len(kept) < len(p.files) && p.folderOf != nil {
		n := 0
		for i, file := range p.files {
			if n < len(kept) && kept[n] == file {
				p.folderOf[n], n = p.folderOf[i], n+1
			}
		}
	}
	p.files = kept
	return nil
}

// Advice implements source.Adviser.
func (t *table) Advice(ctx context.Context) string {
	if adviser, ok := t.format.(Adviser); ok && len(t.files) > 0 {
		return adviser.Advice(ctx, t.files[0])
	}
	return ""
}

// Settled returns the options that were worked out with a table's schema.
func Settled(of source.Table) map[string]string {
	if t, ok := of.(*table); ok {
		if settler, ok := t.format.(Settler); ok {
			return settler.Settled()
		}
	}
	return nil
}

func (t *table) infer(ctx context.Context, listed int, settings *conf.Settings) ([]types.Field, error) {
	if len(t.files) == 0 {
		hint := "Give a schema to read it as an empty table."
		if listed > 0 {
			hint = "Set the option `recursiveFileLookup` to read those in its subfolders."
		}
		return nil, sqlerr.UnableToInferSchema.New("Unable to infer a schema for %s: there are no data files in %s. %s",
			t.name, strings.Join(t.locations, ", "), hint)
	}
	filled := slices.DeleteFunc(slices.Clone(t.files), func(f *File) bool { return f.Size == 0 })
	if len(filled) == 0 {
		filled = t.files
	}
	return t.format.Infer(ctx, filled, settings)
}

// AsNullable lets NULL in everywhere but in a map's keys, since no file is
// trusted to keep a promise that a schema makes.
func AsNullable(fields []types.Field) []types.Field {
	result := slices.Clone(fields)
	for i := range result {
		field := &result[i]
		field.Nullable, field.Type.Fields = true, AsNullable(field.Type.Fields)
		if field.Type.Kind == types.MapKind {
			field.Type.Fields[0].Nullable = false
		}
	}
	return result
}

func (t *table) Format() string             { return t.name }
func (t *table) Locations() []string        { return t.locations }
func (t *table) Schema() []types.Field      { return t.schema }
func (t *table) IsPartition(field int) bool { return slices.Contains(t.partitions, field) }

func (t *table) Size() (files int, bytes int64) {
	if !t.deferred {
		return len(t.files), (&Subset{Files: t.files}).Size()
	}
	// An estimate from what has been listed anyway.
	known, folders := slices.Clone(t.files), len(slices.Compact(slices.Clone(t.folderOf)))
	for _, f := range t.folders {
		if f.contents.Lock(); f.contents.listed {
			known, folders = append(known, f.contents.files...), folders+1
		}
		f.contents.Unlock()
	}
	scale := float64(len(t.folders)) / float64(max(folders, 1))
	return int(float64(len(known)) * scale), int64(float64((&Subset{Files: known}).Size()) * scale)
}

// sample lists some deferred folders, evenly spread, and says how many times as many there are.
func (t *table) sample(ctx context.Context, folders []*folder) (_ []*File, scale float64, _ error) {
	chosen := make([]*folder, min(len(folders), sampledFolders))
	for i := range chosen {
		chosen[i] = folders[i*(len(folders)-1)/max(len(chosen)-1, 1)]
	}
	found, err := t.listing.filesIn(ctx, chosen)
	return found, float64(len(folders)) / float64(max(len(chosen), 1)), err
}

// whole returns all the files. It panics, as running out of memory does, if they cannot be listed.
func (t *table) whole() *partitioning {
	if !t.deferred {
		return t.partitioning
	}
	if _, err := t.listing.filesIn(context.Background(), t.folders); err != nil {
		panic(err)
	}
	return completed(t.folders, t.columns)
}

func (t *table) Statistics(ctx context.Context, selection source.Selection) (statistics source.Statistics, err error) {
	account := PlanningMemory("Partition pruning")
	defer account.Close()
	defer sqlerr.Recover(&err)
	scale := 1.0
	subset, err := t.choose(account, selection, nil, func(folders []*folder) (sample []*File, err error) {
		sample, scale, err = t.sample(ctx, folders)
		return sample, err
	})
	if err != nil {
		return statistics, err
	}
	if len(subset.Files) > 0 {
		if statistics, err = t.format.Statistics(ctx, subset, selection); err != nil && !t.tolerance.forgives(err) {
			return statistics, err
		}
	}
	if statistics.Columns == nil {
		statistics.Columns = make([]source.ColumnStatistics, len(selection.Columns))
	}
	if statistics.Rows, statistics.Bytes = statistics.Rows*scale, int64(float64(subset.Size())*scale); t.analyzed != nil {
		t.analyzed.refine(&statistics, t, selection)
	}
	for i, field := range selection.Fields {
		if place := slices.Index(t.partitions, field); place >= 0 {
			statistics.Columns[i] = subset.describePartition(place)
			statistics.Columns[i].Distinct *= scale
		}
	}
	return statistics, nil
}

func (t *table) Scan(ctx context.Context, request source.Request) (source.Scan, error) {
	var onFolders, onRows []source.RuntimeFilter
	for _, filter := range request.RuntimeFilters {
		if i := expr.IndexOf(request.Columns, filter.Column().ID); i >= 0 && t.IsPartition(request.Fields[i]) {
			onFolders = append(onFolders, filter)
		} else {
			onRows = append(onRows, filter)
		}
	}
	account := request.Memory.Open("Partition pruning")
	defer account.Close()
	subset, err := t.prune(ctx, account, request.Selection, onFolders)
	if err != nil {
		return nil, err
	}
	if len(subset.Files) == 0 {
		return emptyScan{}, nil
	}
	if request.Elsewhere {
		return t.portable(ctx, subset)
	}
	for _, file := range subset.Files {
		request.Metrics.Add(metrics.FilesRead, int64(vector.Bit(file.From == 0)))
	}
	request.Metrics.Add(metrics.BytesOnDisk, subset.Size())
	request.PartitionFilters, request.RuntimeFilters = nil, onRows
	scan, err := t.format.Scan(ctx, subset, request)
	if ofFiles, ok := scan.(source.FileScan); ok && t.tolerance != (tolerance{}) {
		scan = tolerantScan{ofFiles, t.tolerance}
	}
	return scan, err
}

// prune returns the files that have bytes and whose folders pass the filters.
func (t *table) prune(ctx context.Context, account *memory.Account, selection source.Selection, runtime []source.RuntimeFilter) (*Subset, error) {
	return t.choose(account, selection, runtime, func(folders []*folder) ([]*File, error) { return t.listing.filesIn(ctx, folders) })
}

// choose is prune with a say in how deferred folders are listed.
func (t *table) choose(account *memory.Account, selection source.Selection, runtime []source.RuntimeFilter, list func([]*folder) ([]*File, error)) (_ *Subset, err error) {
	var passed []bool
	if len(selection.PartitionFilters)+len(runtime) > 0 {
		if passed, err = t.filterFolders(account, selection, runtime); err != nil {
			return nil, err
		}
	}
	subset := &Subset{Stored: t.stored, Partitions: t.partitions, AddressField: t.rowIndex}
	if t.all != nil {
		*subset = *t.all
		subset.Files = nil
	}
	if t.deferred {
		var folders []*folder
		for i, f := range t.folders {
			if passed == nil || passed[i] {
				folders = append(folders, f)
			}
		}
		subset.Files, err = list(folders)
		subset.Files = slices.DeleteFunc(subset.Files, func(file *File) bool { return file.Size == 0 })
		return subset, err
	}
	for i, file := range t.files {
		if file.Size > 0 && (passed == nil || t.folders == nil && passed[0] || t.folders != nil && passed[t.folderOf[i]]) {
			subset.Files = append(subset.Files, file)
		}
	}
	return subset, nil
}

// filterFolders runs the filters over one batch that has a row for each folder.
// A table without partitions is one row, for filters that read no column.
func (t *table) filterFolders(account *memory.Account, selection source.Selection, runtime []source.RuntimeFilter) ([]bool, error) {
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(selection.Columns)), Len: max(len(t.folders), 1)}
	for i, field := range selection.Fields {
		if place := slices.Index(t.partitions, field); place >= 0 {
			batch.Columns[i] = vector.New(account, t.schema[field].Type)
			batch.Columns[i].Reset(batch.Len)
			for row, f := range t.folders {
				batch.Columns[i].Set(row, f.values[place])
			}
		}
	}
	votes, needed := make([]int, batch.Len), len(runtime)
	if len(selection.PartitionFilters) > 0 {
		predicate, err := eval.NewPredicate(account, selection.Columns, selection.PartitionFilters)
		if err != nil {
			return nil, err
		}
		rows, err := predicate.Select(batch)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			votes[row]++
		}
		needed++
	}
	selected := account.Make[uint32](batch.Len)
	for _, filter := range runtime {
		values := batch.Columns[expr.IndexOf(selection.Columns, filter.Column().ID)]
		for _, row := range selected[:filter.Select(values, selected)] {
			votes[row]++
		}
	}
	passed := make([]bool, batch.Len)
	for row := range passed {
		passed[row] = votes[row] == needed
	}
	return passed, nil
}

// Size returns the bytes of the files on disk.
func (s *Subset) Size() (bytes int64) {
	for _, file := range s.Files {
		bytes += file.End() - file.From
	}
	return bytes
}

// describePartition takes a file's size for its share of the rows.
func (s *Subset) describePartition(place int) (column source.ColumnStatistics) {
	distinct := map[vector.Value]bool{}
	total := float64(s.Size())
	for _, file := range s.Files {
		value, share := file.Partition[place], float64(file.Size)/total
		if value == nil {
			column.NullFraction += share
			continue
		}
		if text, ok := value.(string); ok {
			column.Width += share * float64(len(text))
		}
		if column.Min == nil || vector.CompareValues(value, column.Min) < 0 {
			column.Min = value
		}
		if vector.CompareValues(value, column.Max) > 0 {
			column.Max = value
		}
		distinct[value] = true
	}
	column.Distinct = float64(len(distinct))
	return column
}

type emptyScan struct{}

func (emptyScan) Splits() int                       { return 0 }
func (emptyScan) NewReader() (source.Reader, error) { return emptyScan{}, nil }

func (emptyScan) Read(context.Context, int, func(*vector.Batch) error) error { return nil }

// Analyzed is what ANALYZE TABLE found in the files that a table has now.
type Analyzed struct {
	Rows, Bytes int64
	// Columns are keyed by name. Of each, only the counts and the width are used.
	Columns map[string]source.ColumnStatistics
}

// WithAnalysis lets a table of files take its estimates from an analysis.
func WithAnalysis(of source.Table, analyzed *Analyzed) source.Table {
	t := *of.(*table)
	t.analyzed = analyzed
	return &t
}

func (a *Analyzed) refine(statistics *source.Statistics, t *table, selection source.Selection) {
	statistics.Rows = float64(a.Rows) * float64(statistics.Bytes) / float64(max(a.Bytes, 1))
	for i, field := range selection.Fields {
		if counted, ok := a.Columns[t.schema[field].Name]; ok {
			column := &statistics.Columns[i]
			column.Distinct, column.NullFraction, column.Width = min(counted.Distinct, statistics.Rows), counted.NullFraction, counted.Width
		}
	}
}
