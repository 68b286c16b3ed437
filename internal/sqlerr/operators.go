package sqlerr

// Classes that the operators and math functions raise.
var (
	OperandTypesDiffer = &Class{"DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES", "42K09", Analysis}
	OperandTypeWrong   = &Class{"DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE", "42K09", Analysis}
	NonFoldableScale   = &Class{"NON_FOLDABLE_ARGUMENT", "42K08", Analysis}
	SeedNotConstant    = &Class{"SEED_EXPRESSION_IS_UNFOLDABLE", "42K08", Analysis}
	EscapeAtTheEnd     = &Class{"INVALID_FORMAT.ESC_AT_THE_END", "42601", Analysis}
	EscapeInTheMiddle  = &Class{"INVALID_FORMAT.ESC_IN_THE_MIDDLE", "42601", Analysis}
	InvalidEscapeChar  = &Class{"INVALID_ESCAPE_CHAR", "42604", Analysis}

	RemainderByZero          = &Class{"REMAINDER_BY_ZERO", "22012", Arithmetic}
	SmallIntegerOverflow     = &Class{"BINARY_ARITHMETIC_OVERFLOW", "22003", Arithmetic}
	RoundedOutOfRange        = &Class{"NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", "22003", Arithmetic}
	IntervalDividedByZero    = &Class{"INTERVAL_DIVIDED_BY_ZERO", "22012", Arithmetic}
	IntervalResultOverflow   = &Class{"INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION", "22015", Arithmetic}
	IntervalNegationOverflow = &Class{"INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "22015", Arithmetic}
	TimeAddedToDate          = &Class{"INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", "22006", IllegalArgument}
	BitPositionOutOfRange    = &Class{"INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", "22023", IllegalArgument}
)
