package footer

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/types"
)

// maxDepth bounds the nesting of a schema's groups, so that levels fit a byte.
const maxDepth = 250

// Node is a part of the schema as Spark sees it: the groups that Parquet wraps
// lists and maps in are gone.
type Node struct {
	types.Field
	// Children match Type.Fields, except in a variant, whose parts go by name.
	Children []*Node
	// Leaf is the node's column, or the first one below it.
	Leaf *Leaf
	// Defined is the definition level from which the node is not NULL. An array
	// or map has an element from the next level on, and Repeats is the repetition
	// level of its elements after the first.
	Defined, Repeats uint32
	// ID is the field id of a struct's field, or 0.
	ID int32
}

// Leaf is a column of primitive values.
type Leaf struct {
	Index    int
	Path     string
	Physical format.Type
	// Width is the bytes of one value, and 0 for a Boolean or a byte array.
	Width int
	// Type is what Spark reads the column as. If it has no such type, Illegal
	// describes the column, and Type is that of its physical values.
	Type    types.Type
	Illegal string
	// Unsigned, Float16 and Millis say how stored values differ from Type's.
	Unsigned, Float16, Millis bool
	// UUID marks 16 bytes that are spelled out when a table asks for them as a string.
	UUID bool
	// Ordered is set if the bounds of chunks and pages follow Type's order.
	Ordered bool
	// Calendar is that of dates and timestamps.
	Calendar Calendar

	MaxDefinition, MaxRepetition uint32
}

// signed reports whether the order of old statistics is right for the leaf.
func (l *Leaf) signed() bool {
	return !l.Unsigned && l.Physical != format.Int96 && l.Physical != format.ByteArray && l.Physical != format.FixedLenByteArray
}

// element is a schema element with its children and levels.
type element struct {
	*format.SchemaElement
	children               []*element
	leaf                   *Leaf
	definition, repetition uint32
}

func (e *element) is(repetition format.FieldRepetitionType) bool {
	return e.RepetitionType.V == repetition
}

func (e *element) converted(t deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == t
}

func (f *Footer) buildSchema(flat []format.SchemaElement) error {
	if len(flat) == 0 {
		return errors.New("its schema is empty")
	}
	root, rest := &element{SchemaElement: &flat[0]}, flat[1:]
	if err := f.takeChildren(root, "", 0, &rest); err != nil {
		return err
	}
	f.Root = root.structure()
	return nil
}

// takeChildren rebuilds the tree below parent from its depth-first listing.
func (f *Footer) takeChildren(parent *element, prefix string, depth int, rest *[]format.SchemaElement) error {
	if depth > maxDepth {
		return fmt.Errorf("its schema nests deeper than the limit of %d", maxDepth)
	}
	for range parent.NumChildren.V {
		if len(*rest) == 0 {
			return errors.New("its schema is cut short")
		}
		e := &element{SchemaElement: &(*rest)[0], definition: parent.definition, repetition: parent.repetition}
		*rest = (*rest)[1:]
		parent.children = append(parent.children, e)
		if !e.is(format.Required) {
			e.definition++
		}
		if e.is(format.Repeated) {
			e.repetition++
		}
		// Paths only name columns in errors; cut short, they take linear space.
		path := prefix[max(len(prefix)-200, 0):] + e.Name
		var err error
		switch {
		case e.NumChildren.V > 0:
			err = f.takeChildren(e, path+".", depth+1, rest)
		case e.Type.Valid:
			e.leaf, err = newLeaf(e, len(f.Leaves), path)
			f.Leaves = append(f.Leaves, e.leaf)
		default:
			err = fmt.Errorf("column %s has neither a type nor fields", path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// field returns the node of a struct's field. A bare repeated field is an array.
func (e *element) field() *Node {
	if !e.is(format.Repeated) {
		return e.value()
	}
	array := collection(types.ArrayKind, e, e.value())
	array.Name = e.Name
	return array
}

// value returns the node for one occurrence of the element.
func (e *element) value() *Node {
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	wraps := len(e.children) == 1 && e.children[0].is(format.Repeated)
	var node *Node
	switch {
	case e.leaf != nil:
		node = &Node{Field: types.Field{Type: e.leaf.Type}, Leaf: e.leaf}
	case wraps && (isList || e.converted(deprecated.List)):
		node = e.list()
	case wraps && (isMap || e.converted(deprecated.Map) || e.converted(deprecated.MapKeyValue)):
		if entry := e.children[0]; len(entry.children) == 2 {
			node = collection(types.MapKind, entry, entry.children[0].field(), entry.children[1].field())
		} else {
			node = e.list() // a map without values is a list of its keys
		}
	default:
		node = e.structure()
		if _, isVariant := e.LogicalType.Value.(*format.VariantType); isVariant {
			node.Type = types.Variant
		}
	}
	node.Name, node.Nullable, node.Defined = e.Name, e.is(format.Optional), e.definition
	return node
}

// list follows the format's rules for telling two-level lists, whose repeated
// field is the element, from three-level ones, where it wraps the element.
func (e *element) list() *Node {
	repeated := e.children[0]
	if len(repeated.children) != 1 || repeated.children[0].is(format.Repeated) ||
		repeated.Name == "array" || repeated.Name == e.Name+"_tuple" {
		return collection(types.ArrayKind, repeated, repeated.value())
	}
	return collection(types.ArrayKind, repeated, repeated.children[0].value())
}

func collection(kind types.Kind, repeated *element, children ...*Node) *Node {
	node := &Node{Children: children, Leaf: children[0].Leaf, Defined: repeated.definition - 1, Repeats: repeated.repetition}
	if kind == types.MapKind {
		node.Type = types.Map(children[0].Type, children[1].Type, true)
	} else {
		node.Type = types.Array(children[0].Type, true)
	}
	return node
}

// structure makes every field nullable, as Spark does for all that it reads from files.
func (e *element) structure() *Node {
	node := &Node{Field: types.Field{Type: types.Struct()}}
	for _, child := range e.children {
		field := child.field()
		field.ID = child.FieldID
		node.Children = append(node.Children, field)
		node.Type.Fields = append(node.Type.Fields, types.Field{Name: field.Name, Type: field.Type, Nullable: true})
		node.Leaf = node.Children[0].Leaf
	}
	return node
}
