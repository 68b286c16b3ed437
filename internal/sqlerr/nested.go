package sqlerr

// Classes of higher-order functions, and of updating structs.
var (
	MisplacedLambda       = &Class{"INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", "42K0D", Analysis}
	LambdaInWrongPlace    = &Class{"INVALID_LAMBDA_FUNCTION_CALL.PARAMETER_DOES_NOT_ACCEPT_LAMBDA_FUNCTION", "42K0D", Analysis}
	LambdaArity           = &Class{"INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", "42K0D", Analysis}
	LambdaParameterTwice  = &Class{"INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES", "42K0D", Analysis}
	SubqueryInHigherOrder = &Class{"UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION", "0A000", Analysis}
	LambdaResultType      = &Class{"DATATYPE_MISMATCH.UNEXPECTED_RETURN_TYPE", "42K09", Analysis}
	ZippedKeysDiffer      = &Class{"DATATYPE_MISMATCH.MAP_ZIP_WITH_DIFF_TYPES", "42K09", Analysis}
	CannotDropAllFields   = &Class{"DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS", "42K09", Analysis}
	ComparatorGaveNull    = &Class{"COMPARATOR_RETURNS_NULL", "22004", Runtime}
)
