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
)
