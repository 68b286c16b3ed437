package sqlerr

// Classes of reading Parquet.
var (
	ParquetTypeIllegal  = &Class{"PARQUET_TYPE_ILLEGAL", "42846", Analysis}
	ParquetTypeMismatch = &Class{"FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", "KD001", Runtime}
	CannotMergeSchemas  = &Class{"CANNOT_MERGE_SCHEMAS", "42KD9", Runtime}
)
