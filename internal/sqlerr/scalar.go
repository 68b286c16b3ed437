package sqlerr

// Classes that casts raise.
var (
	CastNotAllowed      = &Class{"DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", "42K09", Analysis}
	CastNeedsANSIOff    = &Class{"DATATYPE_MISMATCH.CAST_WITH_CONF_SUGGESTION", "42K09", Analysis}
	CastNeedsFunction   = &Class{"DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION", "42K09", Analysis}
	CastInvalidNumber   = &Class{"CAST_INVALID_INPUT", "22018", NumberFormat}
	CastInvalidDateTime = &Class{"CAST_INVALID_INPUT", "22018", DateTime}
	CastInvalidBoolean  = &Class{"CAST_INVALID_INPUT", "22018", Runtime}
	CastOverflow        = &Class{"CAST_OVERFLOW", "22003", Arithmetic}
	CastTooManyDigits   = &Class{"NUMERIC_OUT_OF_SUPPORTED_RANGE", "22003", Arithmetic}
	CastInvalidInterval = &Class{"INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING", "22006", IllegalArgument}
	CastIntervalRange   = &Class{"INVALID_INTERVAL_FORMAT.INTERVAL_PARSING", "22006", IllegalArgument}
)
