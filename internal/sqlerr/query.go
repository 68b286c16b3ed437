package sqlerr

const subqueryCategory = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY."

// Classes of query syntax that is well-formed but not allowed.
var (
	NotAllowed             = &Class{"_LEGACY_ERROR_TEMP_0035", "42601", Parse}
	InvalidClause          = &Class{"_LEGACY_ERROR_TEMP_0064", "42601", Parse}
	EmptySample            = &Class{"_LEGACY_ERROR_TEMP_0014", "42601", Parse}
	UnsupportedSample      = &Class{"_LEGACY_ERROR_TEMP_0015", "42601", Parse}
	SampleWithoutUnit      = &Class{"_LEGACY_ERROR_TEMP_0016", "42601", Parse}
	BangForNot             = &Class{"SYNTAX_DISCONTINUED.BANG_EQUALS_NOT", "42601", Parse}
	TooManyNameParts       = &Class{"IDENTIFIER_TOO_MANY_NAME_PARTS", "42601", Parse}
	NameNotConstant        = &Class{"NOT_A_CONSTANT_STRING.NOT_CONSTANT", "42601", Analysis}
	NameIsNull             = &Class{"NOT_A_CONSTANT_STRING.NULL", "42601", Analysis}
	NameNotAString         = &Class{"NOT_A_CONSTANT_STRING.WRONG_TYPE", "42601", Analysis}
	LateralJoinUsing       = &Class{"UNSUPPORTED_FEATURE.LATERAL_JOIN_USING", "0A000", Parse}
	PivotWithUnpivot       = &Class{"NOT_ALLOWED_IN_FROM.UNPIVOT_WITH_PIVOT", "42601", Parse}
	LateralViewWithPivot   = &Class{"NOT_ALLOWED_IN_FROM.LATERAL_WITH_PIVOT", "42601", Parse}
	LateralViewWithUnpivot = &Class{"NOT_ALLOWED_IN_FROM.LATERAL_WITH_UNPIVOT", "42601", Parse}
	PipeWhereWithWindow    = &Class{"NOT_ALLOWED_IN_PIPE_OPERATOR_WHERE.WINDOW_CLAUSE", "42601", Parse}
	PipeWithManyClauses    = &Class{"MULTIPLE_QUERY_RESULT_CLAUSES_WITH_PIPE_OPERATORS", "42000", Parse}
	PipeWindowClause       = &Class{"UNSUPPORTED_FEATURE.CLAUSE_WITH_PIPE_OPERATORS", "0A000", Parse}
	PipeAggregateForm      = &Class{"UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE", "0A000", Parse}
)

// Classes of queries that break a rule of CTEs, subqueries, pipes or arguments.
var (
	PipeWithAggregate    = &Class{"PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION", "0A000", Analysis}
	PipeWithoutAggregate = &Class{"PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION", "0A000", Analysis}

	AmbiguousCommonTable    = &Class{"AMBIGUOUS_ALIAS_IN_NESTED_CTE", "42KD0", Analysis}
	InvalidRecursion        = &Class{"INVALID_RECURSIVE_CTE", "42836", Analysis}
	MisplacedRecursion      = &Class{"INVALID_RECURSIVE_REFERENCE.PLACE", "42836", Analysis}
	RecursionWithUnion      = &Class{"UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "42836", Analysis}
	RecursionWithLegacyCTEs = &Class{"RECURSIVE_CTE_IN_LEGACY_MODE", "42836", Analysis}
	RecursionChangesType    = &Class{"CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", "42825", Runtime}
	RecursionTooDeep        = &Class{"RECURSION_LEVEL_LIMIT_EXCEEDED", "42836", Runtime}
	RecursionTooLong        = &Class{"RECURSION_ROW_LIMIT_EXCEEDED", "42836", Runtime}

	UnreachableCorrelation       = &Class{subqueryCategory + "ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED", "0A000", Analysis}
	UnselectedSubqueryKey        = &Class{subqueryCategory + "MUST_AGGREGATE_CORRELATED_SCALAR_SUBQUERY", "0A000", Analysis}
	SubqueryInValues             = &Class{subqueryCategory + "SCALAR_SUBQUERY_IN_VALUES", "0A000", Analysis}
	CorrelationOnMap             = &Class{subqueryCategory + "UNSUPPORTED_CORRELATED_REFERENCE_DATA_TYPE", "0A000", Analysis}
	NondeterministicLateral      = &Class{subqueryCategory + "NON_DETERMINISTIC_LATERAL_SUBQUERIES", "0A000", Analysis}
	NondeterministicLateralMatch = &Class{subqueryCategory + "LATERAL_JOIN_CONDITION_NON_DETERMINISTIC", "0A000", Analysis}

	CountWithoutArguments   = &Class{"WRONG_NUM_ARGS.WITH_SUGGESTION", "42605", Analysis}
	PivotValueTypeMismatch  = &Class{"PIVOT_VALUE_DATA_TYPE_MISMATCH", "42K09", Analysis}
	UnpivotOfFields         = &Class{"UNPIVOT_REQUIRES_ATTRIBUTES", "42K0A", Analysis}
	LimitAndOffsetTooLarge  = &Class{"SUM_OF_LIMIT_AND_OFFSET_EXCEEDS_MAX_INT", "22003", Analysis}
	ArgumentsAreNotStrings  = &Class{"DATATYPE_MISMATCH.NON_STRING_TYPE", "42K09", Analysis}
	InvalidWindowDuration   = &Class{"CANNOT_PARSE_INTERVAL", "22006", Analysis}
	InvalidWindowParameters = &Class{"DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION", "42K09", Analysis}
	SeveralTimeWindows      = &Class{"_LEGACY_ERROR_TEMP_1039", "42000", Analysis}
)
