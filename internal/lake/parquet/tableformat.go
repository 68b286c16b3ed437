package parquet

// What table formats need of a scan: masks, row addresses, field ids, and the statistics of a whole file.

import (
	"context"
	"errors"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/parquet/chunk"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
)

// placeRows prepares for masking and numbering the rows, if the scan does either.
func (f *boundFile) placeRows(ctx context.Context, meta *metadata, subset *files.Subset, fields []int) (err error) {
	if f.address = -1; subset.AddressField > 0 {
		f.address = slices.Index(fields, subset.AddressField)
	}
	if f.Mask != nil {
		f.mask, err = f.Mask(ctx)
	} else if f.address < 0 {
		return nil
	}
	f.firstRows = make(map[*footer.RowGroup]int64, len(meta.Groups))
	var rows int64
	for g := range meta.Groups {
		f.firstRows[&meta.Groups[g]] = rows
		rows += meta.Groups[g].Rows
	}
	return err
}

// firstAddress is -1 unless the column is the one that numbers the rows.
func (f *boundFile) firstAddress(column int, group *footer.RowGroup) int64 {
	if column != f.address {
		return -1
	}
	return f.FirstAddress + f.firstRows[group]
}

func (s *slot) number(rows chunk.Rows) {
	s.values = s.constant
	s.values.Reset(rows.Len)
	addresses, first := s.values.Values[int64](), s.firstAddress+int64(rows.First)
	if rows.List == nil {
		for i := range addresses {
			addresses[i] = first + int64(i)
		}
	}
	for i, distance := range rows.List {
		addresses[i] = first + int64(distance)
	}
}

// masked returns the rows of a window that count, which may be none.
func (r *reader) masked(window chunk.Rows) chunk.Rows {
	file := r.split.file
	if file.mask == nil {
		return window
	}
	r.counted = r.scan.Memory.Reuse(r.counted, window.Len)
	if left := file.mask.Select(file.firstRows[r.split.group]+int64(window.First), r.counted); len(left) < window.Len {
		window.List, window.Len = left, len(left)
	}
	return window
}

// bindStored finds a field of the subset in a file.
func bindStored(meta *metadata, subset *files.Subset, field int, caseSensitive bool) (*chunk.Binding, error) {
	if !subset.ByFieldID || subset.Stored[field].Metadata == "" {
		return chunk.Bind(meta.Root, subset.Stored[field], caseSensitive)
	}
	var mapping files.NameMapping
	if !slices.ContainsFunc(meta.Root.Children, func(child *footer.Node) bool { return child.ID != 0 }) {
		if mapping = subset.Mapping; mapping == nil {
			return nil, errors.New("its table finds columns by field id, and it has none")
		}
	}
	return chunk.Bind(meta.Root, namedAsIn(meta.Root, subset.Stored[field], mapping), true)
}

// mapped returns what a mapping has for an id. Only a nil mapping gives nil Fields.
func mapped(mapping files.NameMapping, field types.Field) (found files.MappedField) {
	found.ID, _ = field.MetaAs[int32](types.FieldIDKey)
	if at := slices.IndexFunc(mapping, func(m files.MappedField) bool { return m.ID == found.ID }); at >= 0 {
		found = mapping[at]
	}
	if mapping != nil && found.Fields == nil {
		found.Fields = files.NameMapping{}
	}
	return found
}

// namedAsIn gives a field of a struct, and those inside it, the names that their ids have in a file, or else by a mapping.
func namedAsIn(parent *footer.Node, field types.Field, mapping files.NameMapping) types.Field {
	wanted := mapped(mapping, field)
	at := slices.IndexFunc(parent.Children, func(child *footer.Node) bool {
		return child.ID == wanted.ID || slices.Contains(wanted.Names, child.Name)
	})
	if at < 0 {
		return types.Field{Type: types.Null} // which binds to nothing
	}
	field.Name, field.Type = parent.Children[at].Name, typeAsIn(parent.Children[at], field.Type, wanted.Fields)
	return field
}

func typeAsIn(node *footer.Node, t types.Type, mapping files.NameMapping) types.Type {
	if t.Kind != node.Type.Kind || t.Kind == types.VariantKind {
		return t
	}
	t.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		if t.Kind == types.StructKind {
			t.Fields[i] = namedAsIn(node, field, mapping)
		} else {
			t.Fields[i].Type = typeAsIn(node.Children[i], field.Type, mapped(mapping, field).Fields)
		}
	}
	return t
}

// Extent is what a footer says of a primitive column in a whole file.
type Extent struct {
	// Min and Max enclose the values, though perhaps not NaN. Both are nil if unknown.
	Min, Max vector.Value
	// Nulls is -1 if unknown.
	Nulls int64
}

// Contents is a file's footer.
type Contents struct{ meta *metadata }

// Inspect reads a file's footer.
func Inspect(ctx context.Context, file *files.File) (Contents, error) {
	meta, err := load(ctx, file)
	return Contents{meta}, err
}

// Rows returns the number of rows.
func (c Contents) Rows() int64 { return c.meta.Rows }

// Extent describes the primitive field at a path through structs.
func (c Contents) Extent(path []string, t types.Type) Extent {
	parent := c.meta.Root
	for _, name := range path[:len(path)-1] {
		at := slices.IndexFunc(parent.Children, func(child *footer.Node) bool { return child.Name == name })
		if at < 0 {
			return Extent{Nulls: -1}
		}
		parent = parent.Children[at]
	}
	binding, _ := chunk.Bind(parent, types.Field{Name: path[len(path)-1], Type: t}, false) // nil after an error
	if binding == nil || binding.Conversion == nil {
		return Extent{Nulls: -1}
	}
	var extent Extent
	bounded, counted := true, true
	for g := range c.meta.Groups {
		group := &c.meta.Groups[g]
		bounds, nulls := chunkBounds(binding.Conversion, group), group.Chunks[binding.Conversion.Leaf().Index].Meta.Statistics.Nulls
		extent.Nulls, counted = extent.Nulls+nulls.V, counted && (nulls.Valid || bounds.NoNulls)
		if bounds.AllNull || group.Rows == 0 {
			continue
		}
		if bounded = bounded && bounds.Min != nil; extent.Min == nil || vector.CompareValues(bounds.Min, extent.Min) < 0 {
			extent.Min = bounds.Min
		}
		if vector.CompareValues(bounds.Max, extent.Max) > 0 {
			extent.Max = bounds.Max
		}
	}
	if !bounded {
		extent.Min, extent.Max = nil, nil
	}
	if !counted {
		extent.Nulls = -1
	}
	return extent
}
