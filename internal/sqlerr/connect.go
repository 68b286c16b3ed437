package sqlerr

// Classes of DataFrames and of the Spark Connect protocol.
var (
	InvalidPlan                = &Class{"CONNECT_INVALID_PLAN", "56K00", IllegalArgument}
	UnresolvedFrameColumn      = &Class{"CANNOT_RESOLVE_DATAFRAME_COLUMN", "42704", Analysis}
	AmbiguousFrameColumn       = &Class{"AMBIGUOUS_COLUMN_REFERENCE", "42702", Analysis}
	UnresolvedAmongFields      = &Class{"UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", "42703", Analysis}
	InvalidColumnName          = &Class{"INVALID_ATTRIBUTE_NAME_SYNTAX", "42601", Analysis}
	NullableField              = &Class{"NULLABLE_COLUMN_OR_FIELD", "42000", Analysis}
	InconvertibleField         = &Class{"INVALID_COLUMN_OR_FIELD_DATA_TYPE", "42000", Analysis}
	UnpivotWithoutValues       = &Class{"UNPIVOT_REQUIRES_VALUE_COLUMNS", "42K0A", Analysis}
	TooManyPivotValues         = &Class{"_LEGACY_ERROR_TEMP_1324", "54000", Analysis}
	InvalidTransposeIndex      = &Class{"TRANSPOSE_INVALID_INDEX_COLUMN", "42804", Analysis}
	TooManyTransposedRows      = &Class{"TRANSPOSE_EXCEED_ROW_LIMIT", "54006", Analysis}
	NoTransposedType           = &Class{"TRANSPOSE_NO_LEAST_COMMON_TYPE", "42K09", Analysis}
	UnknownStatistic           = &Class{"UNRECOGNIZED_STATISTIC", "42704", IllegalArgument}
	InvalidFrameArgument       = &Class{"INVALID_PARAMETER_VALUE", "22023", IllegalArgument}
	ObservedColumn             = &Class{"INVALID_OBSERVED_METRICS.NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE", "42K0E", Analysis}
	ObservedDistinct           = &Class{"INVALID_OBSERVED_METRICS.AGGREGATE_EXPRESSION_WITH_DISTINCT_UNSUPPORTED", "42K0E", Analysis}
	InvalidHandle              = &Class{"INVALID_HANDLE.FORMAT", "HY000", Runtime}
	SessionChanged             = &Class{"INVALID_HANDLE.SESSION_CHANGED", "HY000", Runtime}
	SessionClosed              = &Class{"INVALID_HANDLE.SESSION_CLOSED", "HY000", Runtime}
	OperationNotFound          = &Class{"INVALID_HANDLE.OPERATION_NOT_FOUND", "HY000", Runtime}
	OperationAbandoned         = &Class{"INVALID_HANDLE.OPERATION_ABANDONED", "HY000", Runtime}
	CursorDisconnected         = &Class{"INVALID_CURSOR.DISCONNECTED", "HY109", Runtime}
	CursorNotReattachable      = &Class{"INVALID_CURSOR.NOT_REATTACHABLE", "HY109", Runtime}
	CursorPositionNotFound     = &Class{"INVALID_CURSOR.POSITION_NOT_FOUND", "HY109", Runtime}
	CursorPositionNotAvailable = &Class{"INVALID_CURSOR.POSITION_NOT_AVAILABLE", "HY109", Runtime}
	InvalidViewName            = &Class{"TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "428EK", Analysis}
)
