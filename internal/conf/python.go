package conf

import (
	"math"
	"strconv"
	"strings"
)

// Python holds the settings of Python functions.
type Python struct {
	// BatchRows is the most rows that a vectorised function is given at once.
	BatchRows int
	// UnsafeCasts lets pandas results lose digits, and ByteArrays passes binary values as bytearray.
	UnsafeCasts, ByteArrays bool
}

const defaultPythonRows = 10_000

func pythonSettings() []Setting {
	return []Setting{
		{"spark.sql.execution.arrow.maxRecordsPerBatch", strconv.Itoa(defaultPythonRows), "The most rows that a pandas or Arrow function is given at once. Zero is no limit.",
			func(s *Settings, key, value string) error {
				if s.Python.BatchRows, _ = strconv.Atoi(strings.TrimSpace(value)); s.Python.BatchRows <= 0 {
					s.Python.BatchRows = math.MaxInt32
				}
				return integer(s, key, value)
			}},
		{"spark.sql.execution.pandas.convertToArrowArraySafely", "true", "Fail where a value from pandas does not fit its declared type.",
			boolean(func(s *Settings, on bool) { s.Python.UnsafeCasts = !on })},
		{"spark.sql.execution.pyspark.binaryAsBytes", "true", "Give Python binary values as bytes, not as bytearray.",
			boolean(func(s *Settings, on bool) { s.Python.ByteArrays = !on })},
		{"spark.sql.legacy.execution.pandas.groupedMap.assignColumnsByName", "true", "Only Spark's default is supported.", only("true")},
	}
}
