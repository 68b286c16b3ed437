package chunk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Rows are Len rows of a row group, at least one. They follow each other from
// First on, unless there is a List of their distances from it, which ascend.
type Rows struct {
	First, Len int
	List       []uint32
}

func (r Rows) at(i int) int {
	if r.List == nil {
		return r.First + i
	}
	return r.First + int(r.List[i])
}

// Binding says how a file holds a field of its table.
type Binding struct {
	// Conversion is set for a primitive field.
	Conversion *Conversion

	node     *footer.Node
	children []*Binding // nil where the file lacks a struct's field
}

// MismatchError says that a file's column cannot be read as the table's type.
type MismatchError struct {
	Path          string
	Stored, Asked types.Type
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("column %s holds %s, which cannot be read as %s", e.Path, e.Stored.SQL(), e.Asked.SQL())
}

// Bind finds a field by name in a struct of a file. It returns nil if the file lacks it.
func Bind(parent *footer.Node, field types.Field, caseSensitive bool) (*Binding, error) {
	var found *footer.Node
	for _, child := range parent.Children {
		if child.Name == field.Name || !caseSensitive && strings.EqualFold(child.Name, field.Name) {
			if found != nil {
				return nil, fmt.Errorf("both `%s` and `%s` answer to the name `%s`", found.Name, child.Name, field.Name)
			}
			found = child
		}
	}
	if found == nil || field.Type.Kind == types.NullKind {
		return nil, nil
	}
	return bindNode(found, field.Type, caseSensitive)
}

func bindNode(node *footer.Node, t types.Type, caseSensitive bool) (*Binding, error) {
	b := &Binding{node: node}
	if !t.Nested() && !node.Type.Nested() {
		if b.Conversion = NewConversion(node.Leaf, t); b.Conversion != nil {
			return b, nil
		}
	}
	if t.Kind == types.VariantKind && len(node.Children) > len(t.Fields) {
		return nil, sqlerr.Unsupported.New("The variant `%s` is shredded, which is not supported.", node.Name)
	}
	if !t.Nested() || t.Layout() != node.Type.Layout() || t.Layout() == types.SpanLayout && t.Kind != node.Type.Kind {
		return nil, &MismatchError{node.Leaf.Path, node.Type, t}
	}
	b.children = make([]*Binding, len(t.Fields))
	for i, field := range t.Fields {
		var err error
		if t.Layout() == types.StructLayout {
			b.children[i], err = Bind(node, field, caseSensitive)
		} else if field.Type.Kind != types.NullKind {
			b.children[i], err = bindNode(node.Children[i], field.Type, caseSensitive)
		}
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

// EachChunk visits the chunks of a row group that reading the field takes. The binding may be nil.
func (b *Binding) EachChunk(group *footer.RowGroup, visit func(*footer.Chunk)) {
	if b == nil {
		return
	}
	if !slices.ContainsFunc(b.children, func(child *Binding) bool { return child != nil }) {
		visit(&group.Chunks[b.node.Leaf.Index])
	}
	for _, child := range b.children {
		child.EachChunk(group, visit)
	}
}

// Size returns the uncompressed bytes that the field takes in a row group.
func (b *Binding) Size(group *footer.RowGroup) (size int64) {
	if b == nil {
		return 0
	}
	if b.Conversion != nil {
		return group.Chunks[b.node.Leaf.Index].Meta.UncompressedSize
	}
	for _, child := range b.children {
		size += child.Size(group)
	}
	return size
}

// Column reads one field of a table, from one row group after another.
type Column struct {
	name   string
	flat   *flat
	nested *nested
}

// NewColumn returns a reader whose buffers come from the source's account.
func NewColumn(source *Source, field types.Field) *Column {
	if field.Type.Nested() {
		return &Column{name: field.Name, nested: &nested{source: source, out: vector.New(source.Account, field.Type)}}
	}
	return &Column{name: field.Name, flat: newFlat(source, field.Type)}
}

// Start moves to the beginning of a row group of the source's file.
func (c *Column) Start(binding *Binding, group *footer.RowGroup) {
	if c.nested != nil {
		c.nested.start(binding, group)
		return
	}
	c.flat.bind(binding.Conversion)
	c.flat.start(group)
}

// AllCoded reports whether the dictionary in use has every value of the row
// group, and an entry for NULL if there is one.
func (c *Column) AllCoded() bool {
	coded, all := c.flat.chunk.DataPages()
	return all > 0 && coded == all
}

// PagesLeft returns how many data pages lie after the last one that was read,
// as far as the footer tells.
func (c *Column) PagesLeft() (pages int64) {
	if c.nested == nil {
		return c.flat.pagesLeft()
	}
	for _, leaf := range c.nested.leaves {
		pages += leaf.pagesLeft()
	}
	return pages
}

// Read returns rows that come after those of the previous call. The vector
// lasts until the next call. It is coded if all rows lie in pages of codes, and
// then its dictionary lasts until the next Start.
func (c *Column) Read(rows Rows) (values *vector.Vector, err error) {
	if c.nested != nil {
		values, err = c.nested.read(rows)
	} else {
		values, err = c.flat.read(rows)
	}
	if err != nil {
		return nil, fmt.Errorf("in column %s, %w", c.name, err)
	}
	return values, nil
}
