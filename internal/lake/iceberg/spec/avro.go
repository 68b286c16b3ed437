package spec

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/types"
)

// The Avro schemas of manifests and their lists, in each format version.

type object = map[string]any

func required(id int, name string, t any) object {
	return object{"name": name, "type": t, "field-id": id}
}

func optional(id int, name string, t any) object {
	return object{"name": name, "type": []any{"null", t}, "field-id": id, "default": nil}
}

// when returns the field if a condition holds, and else nil, which record leaves out.
func when(holds bool, field object) object {
	if holds {
		return field
	}
	return nil
}

func record(name string, fields ...object) object {
	return object{"type": "record", "name": name, "fields": slices.DeleteFunc(fields, func(f object) bool { return f == nil })}
}

func array(elementID int, items any) object {
	return object{"type": "array", "items": items, "element-id": elementID}
}

func byID(id int, name string, keyID int, value string) object {
	pair := record(fmt.Sprintf("k%d_v%d", keyID, keyID+1), required(keyID, "key", "int"), required(keyID+1, "value", value))
	return optional(id, name, object{"type": "array", "logicalType": "map", "items": pair})
}

func listSchema(version int) object {
	count := required
	if version == 1 {
		count = optional
	}
	return record("manifest_file",
		required(500, "manifest_path", "string"), required(501, "manifest_length", "long"), required(502, "partition_spec_id", "int"),
		when(version > 1, required(517, "content", "int")),
		when(version > 1, required(515, "sequence_number", "long")), when(version > 1, required(516, "min_sequence_number", "long")),
		required(503, "added_snapshot_id", "long"),
		count(504, "added_files_count", "int"), count(505, "existing_files_count", "int"), count(506, "deleted_files_count", "int"),
		count(512, "added_rows_count", "long"), count(513, "existing_rows_count", "long"), count(514, "deleted_rows_count", "long"),
		optional(507, "partitions", array(508, record("r508",
			required(509, "contains_null", "boolean"), optional(518, "contains_nan", "boolean"),
			optional(510, "lower_bound", "bytes"), optional(511, "upper_bound", "bytes")))),
		optional(519, "key_metadata", "bytes"), when(version > 2, optional(520, "first_row_id", "long")))
}

func entrySchema(version int, columns []Column) object {
	partition := make([]object, len(columns))
	for i, column := range columns {
		partition[i] = optional(int(column.ID), avroName(column.Name), avroType(column))
	}
	file := record("r2",
		when(version > 1, required(134, "content", "int")), required(100, "file_path", "string"), required(101, "file_format", "string"),
		required(102, "partition", record("r102", partition...)), required(103, "record_count", "long"), required(104, "file_size_in_bytes", "long"),
		when(version == 1, required(105, "block_size_in_bytes", "long")),
		byID(108, "column_sizes", 117, "long"), byID(109, "value_counts", 119, "long"), byID(110, "null_value_counts", 121, "long"),
		byID(137, "nan_value_counts", 138, "long"), byID(125, "lower_bounds", 126, "bytes"), byID(128, "upper_bounds", 129, "bytes"),
		optional(131, "key_metadata", "bytes"), optional(132, "split_offsets", array(133, "long")),
		when(version > 1, optional(135, "equality_ids", array(136, "int"))), optional(140, "sort_order_id", "int"),
		when(version > 2, optional(142, "first_row_id", "long")), when(version > 1, optional(143, "referenced_data_file", "string")),
		when(version > 2, optional(144, "content_offset", "long")), when(version > 2, optional(145, "content_size_in_bytes", "long")))
	return record("manifest_entry", required(0, "status", "int"),
		when(version == 1, required(1, "snapshot_id", "long")), when(version > 1, optional(1, "snapshot_id", "long")),
		when(version > 1, optional(3, "sequence_number", "long")), when(version > 1, optional(4, "file_sequence_number", "long")),
		required(2, "data_file", file))
}

func avroType(column Column) any {
	switch t := column.To; t.Kind {
	case types.DateKind:
		return object{"type": "int", "logicalType": "date"}
	case types.TimestampKind, types.TimestampNTZKind:
		return object{"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": t.Kind == types.TimestampKind}
	case types.DecimalKind:
		return object{
			"type": "fixed", "name": fmt.Sprintf("decimal_%d", column.ID), "size": decimalBytes(t.Precision),
			"logicalType": "decimal", "precision": t.Precision, "scale": t.Scale,
		}
	case types.BinaryKind:
		return "bytes"
	case types.NullKind:
		return "int"
	default:
		field, _ := FieldOf(types.Field{Type: t}) // the others have the same names in both
		return field.Type.Name
	}
}

// avroName escapes what Avro does not allow in a name. Readers go by ids.
func avroName(name string) string {
	var escaped strings.Builder
	for i, r := range name {
		if r == '_' || r < utf8.RuneSelf && unicode.IsLetter(r) || i > 0 && r >= '0' && r <= '9' {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, "_x%X", r)
		}
	}
	return escaped.String()
}
