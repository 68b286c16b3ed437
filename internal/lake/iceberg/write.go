package iceberg

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/twmb/avro"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	defaultFileBytes = 512 << 20
	// defaultDescribed is how many columns have bounds, unless properties say otherwise.
	defaultDescribed = 100
)

func (t *Transaction) fileBytes() int64 {
	given, _ := t.options.Integer("target-file-size-bytes", 0) // Begin of a sink reports it
	return max(cmp.Or(int64(given), t.draft.Number("write.target-file-size-bytes", defaultFileBytes)), 1)
}

// folderFor returns the URI and the path of where a kind of file goes: "data" or "metadata".
func (t *Transaction) folderFor(kind string) (uri, path string) {
	uri = strings.TrimSuffix(cmp.Or(t.draft.Properties["write."+kind+".path"], strings.TrimSuffix(t.draft.Location, "/")+"/"+kind), "/")
	path, err := objstore.Resolve(uri)
	if err != nil {
		panic(err)
	}
	return uri, path
}

// newFile returns the URI and the path of a file that is removed unless the transaction commits.
func (t *Transaction) newFile(kind, name string) (uri, path string) {
	uri, path = t.folderFor(kind)
	t.note(path + "/" + name)
	return uri + "/" + name, path + "/" + name
}

func (t *Transaction) note(created string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.created = append(t.created, created)
}

// Rows implements source.Transaction.
func (t *Transaction) Rows(ordered bool) source.Sink {
	s := &sink{Transaction: t, mostBytes: t.fileBytes()}
	if !ordered {
		s.parts = func(threads int) int { return 2 * threads }
	}
	return s
}

// SortBy implements source.Ordered. It follows the table's order for as long as that is by whole columns, or functions that keep their order.
func (t *Transaction) SortBy() (keys []source.SortColumn) {
	for _, key := range cmp.Or(t.draft.Order(t.draft.OrderID), &spec.Order{}).Fields {
		field := slices.IndexFunc(t.target.schema.Fields, func(f spec.Field) bool { return f.ID == key.Source })
		if name, _ := key.Transform.Split(); field < 0 || name == spec.Bucket || !t.target.visible[field].Type.Orderable() {
			break
		}
		keys = append(keys, source.SortColumn{Field: field, Descending: key.Direction == "desc", NullsFirst: key.Nulls == "nulls-first"})
	}
	return keys
}

// sink takes rows for new files.
type sink struct {
	*Transaction
	parts     func(threads int) int
	mostBytes int64
}

func (s *sink) Format() string   { return Format }
func (s *sink) Location() string { return s.draft.Location }

func (s *sink) Begin(ctx context.Context, request source.WriteRequest) (source.Write, error) {
	if err := s.checkWritable(); err != nil {
		return nil, err
	}
	codec, _ := s.options.Get("compression-codec")
	w := &write{account: request.Memory, parts: s.parts, Partitioning: Partitioning{Columns: s.draft.Columns(s.draft.Spec(s.draft.SpecID))}}
	_, folder := s.folderFor("data")
	request.Schema = slices.Clone(s.target.all.Stored)
	output := logged.Output[*entry]{
		Place: logged.Place{
			Stores: s.draft.Stores, Folder: folder, Prefix: "part", Spelling: &w.Partitioning,
			Codec: cmp.Or(codec, s.draft.Properties["write.parquet.compression-codec"]), MostBytes: s.mostBytes,
		},
		Created: s.note, Done: s.add,
		Describe: func(file *files.File, folder files.Folder, contents parquet.Contents) (*entry, error) {
			return s.describe(w.Columns, file, folder, contents)
		},
	}
	for _, column := range w.Columns {
		place := s.target.place(column.Source)
		if column.Transform != spec.Void && (place == nil || column.To.Kind == types.NullKind) {
			return nil, sqlerr.Unsupported.New("%s is partitioned by `%s`, %s, which cannot be computed.", s.draft.Location, column.Name, column.Transform)
		}
		w.Places, output.Keys = append(w.Places, place), append(output.Keys, len(request.Schema))
		request.Schema = append(request.Schema, types.Field{Name: column.Name, Type: column.To, Nullable: true})
	}
	output.WriteRequest, output.KeepsEmpty = request, true
	var err error
	if w.Write, err = output.Begin(ctx); s.parts != nil {
		return limitedWrite{w}, err
	}
	return w, err
}

func (t *Transaction) checkWritable() (err error) {
	spec.Walk(t.target.schema.Fields, func(path []*spec.Field) {
		if field := path[len(path)-1]; !field.Type.Writable() {
			err = sqlerr.Unsupported.New("Writing to %s is not supported, since `%s` has the type %s.", t.draft.Location, field.Name, field.Type.Name)
		}
	})
	if _, invalid := t.options.Integer("target-file-size-bytes", 0); invalid != nil {
		return invalid
	}
	return err
}

// place returns the place of a column, and then of each field on the way to an id, or nil.
func (t *Table) place(id int32) (places []int) {
	fields := t.schema.Fields
	for i, field := range t.schema.Path(id) {
		if i > 0 && t.schema.Path(id)[i-1].Type.Name != spec.Struct {
			return nil
		}
		places, fields = append(places, slices.IndexFunc(fields, func(f spec.Field) bool { return f.ID == field.ID })), field.Type.Fields
	}
	return places
}

func (t *Transaction) add(made []*entry) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.added = append(t.added, made...)
}

func (t *Transaction) describe(columns []spec.Column, file *files.File, folder files.Folder, contents parquet.Contents) (*entry, error) {
	uri, path := t.folderFor("data")
	described := spec.File{Path: uri + file.Path[len(path):], Format: "PARQUET", Rows: contents.Rows(), Size: file.Size, Partition: avro.ArrayRecord{}}
	for i, column := range columns {
		described.Partition = append(described.Partition, column.Raw(folder.Keys[i]))
	}
	draft, leaves := t.draft, int64(0)
	spec.Walk(t.target.schema.Fields, func(path []*spec.Field) {
		field, names := path[len(path)-1], make([]string, len(path))
		for i, step := range path {
			if names[i] = step.Name; (step == field) != (step.Type.Name != spec.Struct) || step.Type.Name == spec.List || step.Type.Name == spec.Map {
				return
			}
		}
		mode := cmp.Or(draft.Properties["write.metadata.metrics.column."+strings.Join(names, ".")], draft.Properties["write.metadata.metrics.default"])
		if leaves++; mode == "none" || mode == "" && leaves > draft.Number("write.metadata.metrics.max-inferred-column-defaults", defaultDescribed) {
			return
		}
		of, _ := field.Type.Engine(false) // the table has been read
		extent := contents.Extent(names, of)
		if extent.Nulls >= 0 {
			described.Values = append(described.Values, spec.Pair[int64]{ID: field.ID, Value: described.Rows})
			described.Nulls = append(described.Nulls, spec.Pair[int64]{ID: field.ID, Value: extent.Nulls})
		}
		isText := func(value vector.Value) bool { return of.Kind != types.StringKind || utf8.ValidString(value.(string)) }
		if extent.Min != nil && mode != "counts" && isText(extent.Min) && isText(extent.Max) {
			described.Lower = append(described.Lower, spec.Pair[[]byte]{ID: field.ID, Value: spec.Encode(extent.Min)})
			described.Upper = append(described.Upper, spec.Pair[[]byte]{ID: field.ID, Value: spec.Encode(extent.Max)})
		}
	})
	return newEntry(&spec.Entry{Status: spec.Added, File: described}, draft.SpecID, columns)
}
