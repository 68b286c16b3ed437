package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// plan returns the files in which a row may pass the filters, going by the metadata alone.
func (t *Table) plan(ctx context.Context, selection source.Selection, runtime []source.RuntimeFilter) (tasks []*task, _ error) {
	if t.only != nil {
		return t.only, nil
	}
	manifests, err := t.version.manifests(ctx, t.snapshot)
	if err != nil {
		return nil, err
	}
	s := t.newSieve(selection, runtime)
	manifests = slices.DeleteFunc(slices.Clone(manifests), func(m *spec.Manifest) bool { return !s.admitsManifest(m) })
	// Lists have the newest manifest first, and rows read best in the order in which they came.
	slices.SortStableFunc(manifests, func(a, b *spec.Manifest) int { return cmp.Compare(a.LeastSequence, b.LeastSequence) })
	lists, err := t.version.entries(ctx, manifests)
	if err != nil {
		return nil, err
	}
	index := deleteIndex{byPath: map[string][]*entry{}, byPartition: map[string][]*entry{}}
	for _, e := range slices.Concat(lists...) {
		if e.File.Content != spec.Data {
			index.add(e)
		} else if e.File.Rows > 0 && s.admitsFile(e) {
			tasks = append(tasks, &task{entry: e})
		}
	}
	for _, task := range tasks {
		task.deletes = index.of(task.entry)
		for _, e := range append(slices.Clip(task.deletes), task.entry) {
			if !strings.EqualFold(e.File.Format, "parquet") && !e.isVector() {
				return nil, sqlerr.Unsupported.New("%s is %s, and only an Iceberg table's Parquet files can be read.", e.File.Path, e.File.Format)
			}
		}
	}
	return tasks, nil
}

// sieve is a selection's filters in terms of field ids.
type sieve struct {
	version *Version
	terms   []expr.Expr
	runtime []source.RuntimeFilter
	// ids has the primitive columns, and fields of structs, that the filters use.
	ids map[expr.ColumnID]int32
	// buckets holds, by partition field, the buckets that the filters leave, or nil for all.
	buckets map[int32]map[int32]bool
	specs   map[int32][]spec.Column
}

func (t *Table) newSieve(selection source.Selection, runtime []source.RuntimeFilter) *sieve {
	terms, names := logged.Leaves(selection, t.visible)
	s := &sieve{
		version: t.version, terms: slices.Concat(selection.PartitionFilters, terms), runtime: runtime,
		ids: map[expr.ColumnID]int32{}, buckets: map[int32]map[int32]bool{}, specs: map[int32][]spec.Column{},
	}
	used := expr.Columns(s.terms...)
	for _, filter := range runtime {
		used = append(used, filter.Column())
	}
	for _, column := range used {
		// Writers have not agreed on the order of UUIDs.
		if field := t.schema.Find(names[column.ID]); field != nil && !column.Type().Nested() && field.Type.Name != spec.UUID {
			s.ids[column.ID] = field.ID
		}
	}
	// Partition values have the current schema's types, which may be wider than a chosen snapshot's.
	for _, partitioning := range t.version.Specs {
		s.specs[partitioning.ID] = t.version.Columns(partitioning)
		for _, column := range s.specs[partitioning.ID] {
			if name, _ := column.Transform.Split(); name == spec.Bucket && column.To.Kind != types.NullKind {
				s.buckets[column.ID] = s.bucketsOf(&expr.And{Terms: s.terms}, column)
			}
		}
	}
	return s
}

// bucketsOf returns the buckets of the rows that can meet a condition, or nil if it does not say.
func (s *sieve) bucketsOf(condition expr.Expr, column spec.Column) (buckets map[int32]bool) {
	switch x := condition.(type) {
	case *expr.And:
		for _, term := range x.Terms {
			if allowed := s.bucketsOf(term, column); allowed != nil && (buckets == nil || len(allowed) < len(buckets)) {
				buckets = allowed
			}
		}
	case *expr.Or:
		buckets = map[int32]bool{}
		for _, term := range x.Terms {
			allowed := s.bucketsOf(term, column)
			if allowed == nil {
				return nil
			}
			maps.Copy(buckets, allowed)
		}
	case *expr.Call:
		if x.Function.Name != function.Equal && x.Function.Name != function.In {
			return nil
		}
		subject, items := x.Args[0], x.Args[1:]
		if _, reversed := subject.(*expr.Literal); reversed && len(items) == 1 {
			subject, items = items[0], x.Args[:1]
		}
		if read, ok := subject.(*expr.Column); !ok || s.ids[read.ID] != column.Source {
			return nil
		}
		buckets = map[int32]bool{}
		for _, item := range items {
			literal, ok := item.(*expr.Literal)
			if !ok {
				return nil
			} else if literal.Value != nil {
				buckets[column.Apply(literal.Value).(int32)] = true
			}
		}
	}
	return buckets
}

// admits reports whether a row may pass, given what its partition fields lie between and what else is known of each field.
func (s *sieve) admits(columns []spec.Column, partition func(i int) eval.Bounds, known func(id int32, t types.Type) eval.Bounds) bool {
	for i, column := range columns {
		if allowed := s.buckets[column.ID]; allowed != nil {
			b := partition(i)
			low, hasLow := b.Min.(int32)
			high, hasHigh := b.Max.(int32)
			if b.AllNull || hasLow && hasHigh && !anyBetween(allowed, low, high) {
				return false
			}
		}
	}
	boundsOf := func(read *expr.Column) eval.Bounds {
		id, ok := s.ids[read.ID]
		if !ok {
			return eval.Bounds{}
		}
		b := known(id, read.Type())
		for i, column := range columns {
			if column.Source == id && column.Transform != spec.Void && column.To.Kind != types.NullKind && column.From.Equal(read.Type()) {
				implied := partition(i)
				implied.Min, implied.Max = column.Enclose(implied.Min, implied.Max)
				b = both(b, implied)
			}
		}
		return b
	}
	return eval.MayMatch(s.terms, boundsOf) &&
		!slices.ContainsFunc(s.runtime, func(filter source.RuntimeFilter) bool { return !logged.MayPass(filter, boundsOf(filter.Column())) })
}

func anyBetween(buckets map[int32]bool, low, high int32) bool {
	for bucket := range buckets {
		if low <= bucket && bucket <= high {
			return true
		}
	}
	return false
}

func both(a, b eval.Bounds) eval.Bounds {
	if a.Min == nil || b.Min != nil && vector.CompareValues(b.Min, a.Min) > 0 {
		a.Min = b.Min
	}
	if a.Max == nil || b.Max != nil && vector.CompareValues(b.Max, a.Max) < 0 {
		a.Max = b.Max
	}
	a.NoNulls, a.AllNull = a.NoNulls || b.NoNulls, a.AllNull || b.AllNull
	return a
}

func (s *sieve) admitsManifest(m *spec.Manifest) bool {
	if m.Counted() && *m.AddedFiles+*m.ExistingFiles == 0 {
		return false
	}
	columns := s.specs[m.SpecID]
	return len(m.Partitions) != len(columns) || s.admits(columns, func(i int) (b eval.Bounds) {
		// A summary without bounds may as well be from a writer that left it empty.
		if summary := m.Partitions[i]; summary.Lower != nil && summary.Upper != nil {
			b = eval.Bounds{Min: spec.Decode(*summary.Lower, columns[i].To), Max: spec.Decode(*summary.Upper, columns[i].To), NoNulls: !summary.HasNull}
		}
		return b
	}, func(int32, types.Type) eval.Bounds { return eval.Bounds{} })
}

func (s *sieve) admitsFile(e *entry) bool {
	return s.admits(e.columns, func(i int) eval.Bounds {
		return eval.Bounds{Min: e.values[i], Max: e.values[i], NoNulls: e.values[i] != nil, AllNull: e.values[i] == nil}
	}, func(id int32, t types.Type) (b eval.Bounds) {
		// Some writers do not count a field as NULL where the struct around it is.
		if nulls, counted := e.File.Nulls.Get(id); counted {
			values, _ := e.File.Values.Get(id)
			b.NoNulls, b.AllNull = nulls == 0 && values == e.File.Rows, nulls == e.File.Rows
		}
		if lower, ok := e.File.Lower.Get(id); ok {
			b.Min = spec.Decode(lower, t)
		}
		if upper, ok := e.File.Upper.Get(id); ok {
			b.Max = spec.Decode(upper, t)
		}
		return b
	})
}
