package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// deleteIndex finds the delete files that apply to a data file.
type deleteIndex struct {
	byPath, byPartition map[string][]*entry
	// global are equality deletes under a spec without partitions.
	global []*entry
}

// target returns the one data file that position deletes are for, if there is just one.
func (e *entry) target() (path string, ok bool) {
	if e.File.Content != spec.PositionDeletes {
		return "", false
	} else if e.File.Referenced != nil {
		return *e.File.Referenced, true
	}
	lower, hasLower := e.File.Lower.Get(spec.PathID)
	upper, _ := e.File.Upper.Get(spec.PathID)
	return string(lower), hasLower && bytes.Equal(lower, upper)
}

func (x *deleteIndex) add(e *entry) {
	divides := func(c spec.Column) bool { return c.Transform != spec.Void }
	if path, ok := e.target(); ok {
		x.byPath[path] = append(x.byPath[path], e)
	} else if e.File.Content == spec.EqualityDeletes && !slices.ContainsFunc(e.columns, divides) {
		x.global = append(x.global, e)
	} else {
		x.byPartition[e.partition] = append(x.byPartition[e.partition], e)
	}
}

func (x *deleteIndex) of(data *entry) []*entry {
	found := slices.DeleteFunc(slices.Concat(x.byPath[data.File.Path], x.byPartition[data.partition], x.global), func(e *entry) bool {
		if e.File.Content == spec.EqualityDeletes {
			return *e.Sequence <= *data.Sequence
		}
		return *e.Sequence < *data.Sequence
	})
	// A deletion vector holds all earlier position deletes.
	if slices.ContainsFunc(found, (*entry).isVector) {
		return slices.DeleteFunc(found, func(e *entry) bool { return e.File.Content == spec.PositionDeletes && !e.isVector() })
	}
	return found
}

// mostKeyBytes limits the keys of one file of equality deletes, which are kept on the heap.
const mostKeyBytes = 1 << 30

// deletions are the contents of a delete file: rows by their files' paths, or keys.
type deletions struct {
	rows map[string]*roaring.Bitmap
	keys map[string]struct{}
}

// deletedRows returns a bitmap of the caller's own.
func (t *Table) deletedRows(ctx context.Context, of *task) (*roaring.Bitmap, error) {
	if of.gone != nil {
		return of.gone, nil
	}
	rows := roaring.New()
	byColumns := map[string][]*entry{}
	for _, e := range of.deletes {
		contents, err := t.deletionsOf(ctx, e)
		if err != nil {
			return nil, err
		} else if e.File.Content == spec.EqualityDeletes {
			columns := fmt.Sprint(e.File.EqualityIDs)
			byColumns[columns] = append(byColumns[columns], e)
		} else if deleted := contents.rows[of.File.Path]; deleted != nil {
			rows.Or(deleted)
		}
	}
	for _, group := range byColumns {
		sets := make([]map[string]struct{}, len(group))
		for i, e := range group {
			contents, _ := t.deletionsOf(ctx, e) // it has been loaded above
			sets[i] = contents.keys
		}
		row := uint32(0)
		err := t.eachKey(ctx, of.entry, group[0].File.EqualityIDs, func(key []byte) {
			for _, set := range sets {
				if _, deleted := set[string(key)]; deleted {
					rows.Add(row)
					break
				}
			}
			row++
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (t *Table) deletionsOf(ctx context.Context, e *entry) (*deletions, error) {
	t.mutex.Lock()
	load := t.loaded[e.key()]
	if load == nil {
		load = sync.OnceValues(func() (*deletions, error) { return t.readDeletions(ctx, e) })
		t.loaded[e.key()] = load
	}
	t.mutex.Unlock()
	contents, err := load()
	if err != nil { // a later query may fare better
		t.mutex.Lock()
		defer t.mutex.Unlock()
		delete(t.loaded, e.key())
		return nil, invalid("the deletes in "+e.path, err)
	}
	return contents, nil
}

var positionColumns = []types.Field{
	types.Field{Name: "file_path", Type: types.String}.WithMeta(types.FieldIDKey, spec.PathID),
	types.Field{Name: "pos", Type: types.Long}.WithMeta(types.FieldIDKey, spec.PositionID),
}

func (t *Table) readDeletions(ctx context.Context, e *entry) (_ *deletions, err error) {
	d := &deletions{rows: map[string]*roaring.Bitmap{}, keys: map[string]struct{}{}}
	switch {
	case e.File.Content == spec.EqualityDeletes:
		held := 0
		return d, t.eachKey(ctx, e, e.File.EqualityIDs, func(key []byte) {
			if d.keys[string(key)], held = struct{}{}, held+len(key)+32; held > mostKeyBytes {
				panic(sqlerr.Unsupported.New("%s has more than %d bytes of equality deletes.", e.path, mostKeyBytes))
			}
		})
	case e.isVector() && (e.File.Referenced == nil || e.File.Offset == nil || e.File.Length == nil):
		return nil, errors.New("its manifest does not say where its deletion vector is")
	case e.isVector():
		data, err := t.version.Stores.ReadRange(ctx, e.path, *e.File.Offset, *e.File.Length)
		if err == nil {
			data, err = logged.Unframe(data)
		}
		if err == nil {
			d.rows[*e.File.Referenced], err = logged.ParseVector(data)
		}
		return d, err
	}
	return d, eachBatch(ctx, &files.Subset{Files: []*files.File{t.file(e)}, Stored: positionColumns}, func(b *vector.Batch) error {
		for row := range b.Len {
			paths, at := b.Columns[0].Locate(row)
			position, ok := b.Columns[1].Get(row).(int64)
			if b.Columns[0].IsNull(row) || !ok || position < 0 || position > math.MaxUint32 {
				return errors.New("it has a row without a path or a position")
			}
			path := paths.Values[vector.View]()[at].Bytes()
			if d.rows[string(path)] == nil {
				d.rows[string(path)] = roaring.New()
			}
			d.rows[string(path)].Add(uint32(position))
		}
		return nil
	})
}

// eachKey visits the values that each row of a file has in some fields, which may since have been dropped.
func (t *Table) eachKey(ctx context.Context, e *entry, ids []int32, visit func(key []byte)) error {
	subset := &files.Subset{Files: []*files.File{t.file(e)}, ByFieldID: true, Mapping: t.all.Mapping}
	var absent []vector.Value
	for _, id := range ids {
		path := t.version.Path(id)
		if path == nil {
			return fmt.Errorf("no schema has the field %d that rows are deleted by", id)
		}
		field := *path[len(path)-1]
		for _, outer := range slices.Backward(path[:len(path)-1]) {
			field = spec.Field{ID: outer.ID, Name: outer.Name, Type: spec.Type{Name: outer.Type.Name, Fields: []spec.Field{field}}}
		}
		stored, err := spec.Type{Name: spec.Struct, Fields: []spec.Field{field}}.Engine(true)
		if err != nil {
			return err
		} else if stored.Holds(types.ArrayKind) || stored.Holds(types.MapKind) || path[len(path)-1].Type.Fields != nil {
			return fmt.Errorf("rows are deleted by `%s`, which is not a primitive field", field.Name)
		}
		value, inPartition := e.identity(id)
		if !inPartition || len(path) > 1 {
			if value, err = spec.Default(field.InitialDefault, stored.Fields[0].Type); err != nil {
				return err
			}
		}
		subset.Stored, absent = append(subset.Stored, files.AsNullable(stored.Fields)...), append(absent, value)
	}
	if len(ids) == 0 {
		return errors.New("its equality deletes name no field")
	}
	subset.Absent = func(_ *files.File, field int) vector.Value { return absent[field] }
	var key []byte
	return eachBatch(ctx, subset, func(b *vector.Batch) error {
		for row := range b.Len {
			key = key[:0]
			for _, column := range b.Columns {
				value := column.Get(row)
				for inner, nested := value.([]vector.Value); nested; inner, nested = value.([]vector.Value) {
					value = inner[0]
				}
				key = appendKey(key, value)
			}
			visit(key)
		}
		return nil
	})
}

// eachBatch reads all stored columns of some Parquet files, in order.
func eachBatch(ctx context.Context, subset *files.Subset, visit func(*vector.Batch) error) (err error) {
	account := files.PlanningMemory("Reading deletes")
	defer account.Close()
	defer sqlerr.Recover(&err)
	request := source.Request{Settings: conf.Default(), Threads: 1, Memory: account}
	for i, field := range subset.Stored {
		request.Columns, request.Fields = append(request.Columns, expr.NewColumn(field.Name, field.Type, true)), append(request.Fields, i)
	}
	request.Output = request.Columns
	scan, err := parquetFormat().Scan(ctx, subset, request)
	if err != nil {
		return err
	}
	reader, err := scan.NewReader()
	for split := 0; err == nil && split < scan.Splits(); split++ {
		err = reader.Read(ctx, split, visit)
	}
	return err
}
