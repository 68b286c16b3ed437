package sqlerr

// Classes that any layer may raise.
var (
	Internal    = &Class{"INTERNAL_ERROR", "XX000", Runtime}
	Unsupported = &Class{"UNSUPPORTED_FEATURE", "0A000", UnsupportedOperation}
	OutOfMemory = &Class{"UNABLE_TO_ACQUIRE_MEMORY", "53200", Runtime}
	Canceled    = &Class{"OPERATION_CANCELED", "HY008", Runtime}

	InvalidSetting = &Class{"INVALID_CONF_VALUE", "22022", IllegalArgument}

	ArithmeticOverflow     = &Class{"ARITHMETIC_OVERFLOW", "22003", Arithmetic}
	DivideByZero           = &Class{"DIVIDE_BY_ZERO", "22012", Arithmetic}
	NumericValueOutOfRange = &Class{"NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", "22003", Arithmetic}
	ScalarSubqueryTooMany  = &Class{"SCALAR_SUBQUERY_TOO_MANY_ROWS", "21000", Runtime}

	WrongNumberOfArguments = &Class{"WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "42605", Analysis}
	UnexpectedInputType    = &Class{"DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "42K09", Analysis}
	NonFoldableInput       = &Class{"DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "42K09", Analysis}
	ValueOutOfRange        = &Class{"DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "42K09", Analysis}
	InvalidOrderingType    = &Class{"DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", "42K09", Analysis}

	FailedReadFile = &Class{"FAILED_READ_FILE.NO_HINT", "KD001", Runtime}
)
