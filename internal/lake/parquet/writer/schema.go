package writer

import (
	"encoding/json/v2"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// mostLevels is the highest definition level, which is kept in a byte.
const mostLevels = 255

// schema is a file's columns. Everything but a map's key is optional: Spark
// reads it so in any case, and a run of present values costs a few bytes.
type schema struct {
	fields   []*node
	leaves   []*leaf
	elements []format.SchemaElement
	metadata []format.KeyValue
	// needsSpark means that some type is known only from Spark's own schema.
	needsSpark bool
}

// node is a field at any depth.
type node struct {
	optional bool
	// definition is the level of a value that is not NULL, and repetition that
	// of an array's or map's further elements.
	definition, repetition uint8
	children               []*node
	leaf                   int
}

// leaf is a stored column.
type leaf struct {
	path                   []string
	logical                types.Type
	physical               format.Type
	definition, repetition uint8
}

func newSchema(fields []types.Field) (*schema, error) {
	if len(fields) == 0 {
		return nil, emptySchema()
	}
	s := &schema{elements: []format.SchemaElement{{Name: "spark_schema", NumChildren: thrift.New(int32(len(fields)))}}}
	for _, field := range fields {
		added, err := s.add(field, []string{field.Name}, format.Optional, 0, 0)
		if err != nil {
			return nil, err
		}
		s.fields = append(s.fields, added)
	}
	if !s.needsSpark {
		return s, nil
	}
	described, err := json.Marshal(sparkType(types.Struct(fields...)), json.Deterministic(true))
	s.metadata = []format.KeyValue{{Key: "org.apache.spark.sql.parquet.row.metadata", Value: string(described)}}
	return s, err
}

func emptySchema() error {
	return sqlerr.EmptySchema.New("Parquet cannot hold a table or a struct without columns.")
}

func (s *schema) add(of types.Field, path []string, repeats format.FieldRepetitionType, definition, repetition uint8) (*node, error) {
	t := of.Type
	if definition > mostLevels-2 {
		return nil, sqlerr.Unsupported.New("The column `%s` is nested too deeply to be written to Parquet.", path[0])
	}
	n := &node{optional: repeats == format.Optional, definition: definition, repetition: repetition}
	if n.optional {
		n.definition++
	}
	element := format.SchemaElement{Name: path[len(path)-1], RepetitionType: thrift.New(repeats)}
	element.FieldID, _ = of.MetaAs[int32](types.FieldIDKey)
	switch {
	case t.Kind == types.CalendarKind, t.Kind == types.TimeKind:
		return nil, sqlerr.UnsupportedSourceType.New("Parquet cannot hold the column `%s`, which has values of the type %s.", path[0], t.SQL())
	case !t.Nested():
		describe(&element, t)
		n.leaf = len(s.leaves)
		s.elements, s.leaves = append(s.elements, element), append(s.leaves, &leaf{path, t, element.Type.V, n.definition, repetition})
		s.needsSpark = s.needsSpark || t.Kind == types.YearMonthKind || t.Kind == types.DayTimeKind || t.Kind == types.NullKind
		return n, nil
	case len(t.Fields) == 0:
		return nil, emptySchema()
	}
	definition = n.definition
	if t.Kind == types.VariantKind {
		element.LogicalType.Value, s.needsSpark = &format.VariantType{SpecificationVersion: 1}, true
	} else if t.Kind != types.StructKind {
		repeated := "list"
		if annotate(&element, &format.ListType{}, deprecated.List); t.Kind == types.MapKind {
			repeated = "key_value"
			annotate(&element, &format.MapType{}, deprecated.Map)
		}
		element.NumChildren.Set(1)
		s.elements = append(s.elements, element)
		element = format.SchemaElement{Name: repeated, RepetitionType: thrift.New(format.Repeated)}
		path = append(slices.Clip(path), repeated)
		definition++
		n.repetition++
	}
	element.NumChildren.Set(int32(len(t.Fields)))
	s.elements = append(s.elements, element)
	for i, field := range t.Fields {
		if repeats = format.Optional; t.Kind == types.MapKind && i == 0 || t.Kind == types.VariantKind {
			repeats = format.Required
		}
		child, err := s.add(field, append(slices.Clip(path), field.Name), repeats, definition, n.repetition)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	return n, nil
}

func annotate(e *format.SchemaElement, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
}

var physicalTypes = [...]format.Type{
	types.BoolLayout: format.Boolean, types.Int8Layout: format.Int32, types.Int16Layout: format.Int32,
	types.Int32Layout: format.Int32, types.Int64Layout: format.Int64, types.Int128Layout: format.FixedLenByteArray,
	types.Float32Layout: format.Float, types.Float64Layout: format.Double, types.ViewLayout: format.ByteArray,
}

// mostInt32Precision is the most digits of a decimal that is stored as INT32.
const mostInt32Precision = 9

func describe(e *format.SchemaElement, t types.Type) {
	e.Type.Set(physicalTypes[t.Layout()])
	micros := format.TimeUnit{Value: &format.MicroSeconds{}}
	switch t.Kind {
	case types.NullKind:
		e.LogicalType.Value = &format.NullType{}
	case types.ByteKind:
		annotate(e, &format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case types.ShortKind:
		annotate(e, &format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case types.StringKind:
		annotate(e, &format.StringType{}, deprecated.UTF8)
	case types.DateKind:
		annotate(e, &format.DateType{}, deprecated.Date)
	case types.TimestampKind:
		annotate(e, &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}, deprecated.TimestampMicros)
	case types.TimestampNTZKind:
		e.LogicalType.Value = &format.TimestampType{Unit: micros}
	case types.DecimalKind:
		e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
		annotate(e, &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}, deprecated.Decimal)
		if t.Precision <= mostInt32Precision {
			e.Type.Set(format.Int32)
		} else if t.Layout() == types.Int128Layout {
			e.TypeLength.Set(int32(types.Int128Layout.Width()))
		}
	default:
	}
}

var sparkNames = map[types.Kind]string{types.ByteKind: "byte", types.ShortKind: "short", types.IntKind: "integer", types.LongKind: "long"}

// sparkType returns a type in the shape of Spark's JSON.
func sparkType(t types.Type) any {
	type object = map[string]any
	switch t.Kind {
	case types.ArrayKind:
		return object{"type": "array", "elementType": sparkType(t.Element()), "containsNull": true}
	case types.MapKind:
		return object{"type": "map", "keyType": sparkType(t.Fields[0].Type), "valueType": sparkType(t.Fields[1].Type), "valueContainsNull": true}
	case types.StructKind:
		fields := make([]object, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = object{"name": field.Name, "type": sparkType(field.Type), "nullable": true, "metadata": object{}}
		}
		return object{"type": "struct", "fields": fields}
	default:
		if name, ok := sparkNames[t.Kind]; ok {
			return name
		}
		return t.String()
	}
}
