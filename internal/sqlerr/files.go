package sqlerr

// Classes of listing, reading and writing files.
var (
	PathNotFound          = &Class{"PATH_NOT_FOUND", "42K03", Analysis}
	PathAlreadyExists     = &Class{"PATH_ALREADY_EXISTS", "42K04", Analysis}
	DataSourceNotFound    = &Class{"DATA_SOURCE_NOT_FOUND", "42K02", Runtime}
	UnableToInferSchema   = &Class{"UNABLE_TO_INFER_SCHEMA", "42KD9", Analysis}
	InvalidOption         = &Class{"INVALID_OPTIONS.VALUE", "42K06", IllegalArgument}
	FileNotExist          = &Class{"FAILED_READ_FILE.FILE_NOT_EXIST", "KD001", Runtime}
	TaskWriteFailed       = &Class{"TASK_WRITE_FAILED", "58030", Runtime}
	UnsupportedSourceType = &Class{"UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "0A000", Analysis}

	ConflictingDirectories    = &Class{"CONFLICTING_DIRECTORY_STRUCTURES", "KD009", Runtime}
	ConflictingPartitionNames = &Class{"CONFLICTING_PARTITION_COLUMN_NAMES", "KD009", Runtime}
	InvalidPartitionValue     = &Class{"INVALID_PARTITION_VALUE", "42846", Runtime}
	InvalidPartitionType      = &Class{"INVALID_PARTITION_COLUMN_DATA_TYPE", "0A000", Analysis}
	PartitionColumnNotFound   = &Class{"PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA", "42000", Analysis}
	AllPartitionColumns       = &Class{"ALL_PARTITION_COLUMNS_NOT_ALLOWED", "KD005", Analysis}
	InvalidSaveMode           = &Class{"INVALID_SAVE_MODE", "42000", Analysis}
	ColumnAlreadyExists       = &Class{"COLUMN_ALREADY_EXISTS", "42711", Analysis}
	TextColumnCount           = &Class{"_LEGACY_ERROR_TEMP_1290", "42000", Analysis}
	EmptySchema               = &Class{"EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "0A000", Analysis}

	MalformedRecord      = &Class{"MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", "22023", Runtime}
	OnlyCorruptColumn    = &Class{"UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN", "0A000", Analysis}
	InvalidCorruptColumn = &Class{"INVALID_CORRUPT_RECORD_TYPE", "42804", Analysis}
)
