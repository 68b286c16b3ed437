package sqlerr

// Classes of SQL text that cannot be parsed.
var (
	Syntax                   = &Class{"PARSE_SYNTAX_ERROR", "42601", Parse}
	EmptyStatement           = &Class{"PARSE_EMPTY_STATEMENT", "42617", Parse}
	TooComplex               = &Class{"FAILED_TO_PARSE_TOO_COMPLEX", "54001", Parse}
	UnclosedComment          = &Class{"UNCLOSED_BRACKETED_COMMENT", "42601", Parse}
	InvalidIdentifier        = &Class{"INVALID_IDENTIFIER", "42602", Parse}
	InvalidTypedLiteral      = &Class{"INVALID_TYPED_LITERAL", "42604", Parse}
	UnsupportedTypedLiteral  = &Class{"UNSUPPORTED_TYPED_LITERAL", "0A000", Parse}
	NumericLiteralRange      = &Class{"INVALID_NUMERIC_LITERAL_RANGE", "22003", Parse}
	DecimalLiteralTooLong    = &Class{"DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "22003", Arithmetic}
	InvalidIntervalLiteral   = &Class{"INVALID_INTERVAL_FORMAT", "22006", Parse}
	UnknownDataType          = &Class{"UNSUPPORTED_DATATYPE", "0A000", Parse}
	MissingTypeSize          = &Class{"DATATYPE_MISSING_SIZE", "42K01", Parse}
	IncompleteArrayType      = &Class{"INCOMPLETE_TYPE_DEFINITION.ARRAY", "42K01", Parse}
	IncompleteMapType        = &Class{"INCOMPLETE_TYPE_DEFINITION.MAP", "42K01", Parse}
	IncompleteStructType     = &Class{"INCOMPLETE_TYPE_DEFINITION.STRUCT", "42K01", Parse}
	InvalidEscape            = &Class{"INVALID_ESC", "42604", Parse}
	InvalidDatetimeUnit      = &Class{"INVALID_PARAMETER_VALUE.DATETIME_UNIT", "22023", Parse}
	DuplicateCommonTable     = &Class{"DUPLICATED_CTE_NAMES", "42602", Parse}
	RepeatedWindow           = &Class{"INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", "42000", Parse}
	IncompatibleJoinTypes    = &Class{"INCOMPATIBLE_JOIN_TYPES", "42613", Parse}
	InvalidLateralJoin       = &Class{"INVALID_LATERAL_JOIN_TYPE", "42613", Parse}
	LateralWithoutSubquery   = &Class{"INVALID_SQL_SYNTAX.LATERAL_WITHOUT_SUBQUERY_OR_TABLE_VALUED_FUNC", "42000", Parse}
	InvalidSetSyntax         = &Class{"INVALID_SET_SYNTAX", "42000", Parse}
	QualifiedTemporaryView   = &Class{"TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "428EK", Parse}
	ConflictingResultClauses = &Class{"UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES", "0A000", Parse}
	MixedIntervalUnits       = &Class{"_LEGACY_ERROR_TEMP_0029", "22006", Parse}
	EmptyGroupingSet         = &Class{"_LEGACY_ERROR_TEMP_0051", "42601", Parse}
)
