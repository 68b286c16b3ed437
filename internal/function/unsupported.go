package function

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// missingFamilies are Spark's functions that Carbide lacks, under the reason.
var missingFamilies = map[string]string{
	"XML":               "from_xml to_xml schema_of_xml xpath xpath_boolean xpath_double xpath_float xpath_int xpath_long xpath_number xpath_short xpath_string",
	"Avro":              "from_avro to_avro schema_of_avro",
	"Protobuf":          "from_protobuf to_protobuf",
	"Geospatial data":   "st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid",
	"Collation":         "collate collation",
	"Calling Java code": "java_method reflect try_reflect",
}

// timeFunctions are switched off in Spark 4.1 too.
var timeFunctions = strings.Fields("make_time time time_diff time_trunc to_time try_to_time")

// Refusal returns the error for a function that Spark has and Carbide lacks, and nil for any other name.
func Refusal(name string) error {
	name = strings.ToLower(name)
	if slices.Contains(timeFunctions, name) {
		return errTimeType
	}
	for family, names := range missingFamilies {
		if slices.Contains(strings.Fields(names), name) {
			return sqlerr.Unsupported.New("%s is not supported, and with it the function `%s`.", family, name)
		}
	}
	return nil
}

var errTimeType = sqlerr.UnsupportedTimeType.New("As in Spark 4.1, a TIME can only be a literal that is compared, cast to a number or string, or given to make_timestamp.")
