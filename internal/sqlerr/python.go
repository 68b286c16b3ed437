package sqlerr

// Classes of Python functions.
var (
	FailedUDF             = &Class{"FAILED_EXECUTE_UDF", "39000", Runtime}
	PythonException       = &Class{"PYTHON_EXCEPTION", "38000", Runtime}
	PythonWorkerDied      = &Class{"PYTHON_WORKER_FAILED", "38000", Runtime}
	PythonAnalysisFailed  = &Class{"TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON", "38000", Analysis}
	PythonInJoinCondition = &Class{"UNSUPPORTED_FEATURE.PYTHON_UDF_IN_ON_CLAUSE", "0A000", Analysis}
	PythonInLambda        = &Class{"UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF", "0A000", Analysis}
	PythonArgumentOrder   = &Class{"UNEXPECTED_POSITIONAL_ARGUMENT", "4274K", Analysis}
	PythonArgumentTwice   = &Class{"DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE", "4274K", Analysis}
	PythonTableConflict   = &Class{"TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL", "22023", Analysis}
	TooManyTableArguments = &Class{"TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS", "54023", Analysis}
	MisplacedTable        = &Class{"UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_TABLE_ARGUMENT", "0A000", Analysis}
)
