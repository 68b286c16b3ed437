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

// Classes of VARIANT, and of the JSON and CSV functions.
var (
	VariantTooLarge       = &Class{"VARIANT_SIZE_LIMIT", "22023", Runtime}
	VariantKeyTwice       = &Class{"VARIANT_DUPLICATE_KEY", "22023", Runtime}
	MalformedVariant      = &Class{"MALFORMED_VARIANT", "22023", Runtime}
	InvalidVariantCast    = &Class{"INVALID_VARIANT_CAST", "22023", Runtime}
	InvalidVariantPath    = &Class{"INVALID_VARIANT_GET_PATH", "22023", Runtime}
	PathIntoOtherType     = &Class{"COLUMN_IS_NOT_VARIANT_TYPE", "42704", Analysis}
	UngroupableType       = &Class{"GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", "42822", Analysis}
	SetOperationOnVariant = &Class{"UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE", "0A000", Analysis}
	HashOfVariant         = &Class{"DATATYPE_MISMATCH.HASH_VARIANT_TYPE", "42K09", Analysis}
	SchemaNotLiteral      = &Class{"INVALID_SCHEMA.NON_STRING_LITERAL", "42K07", Analysis}
	SchemaNotStruct       = &Class{"INVALID_SCHEMA.NON_STRUCT_TYPE", "42K07", Analysis}
	InvalidJSONMapKey     = &Class{"DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE", "42K09", Analysis}
	ParseModeUnsupported  = &Class{"PARSE_MODE_UNSUPPORTED", "42601", Analysis}
	UnreadableType        = &Class{"UNSUPPORTED_DATATYPE", "0A000", UnsupportedOperation}
	NullArgument          = &Class{"DATATYPE_MISMATCH.UNEXPECTED_NULL", "42K09", Analysis}
	SingleVariantSchema   = &Class{"INVALID_SINGLE_VARIANT_COLUMN", "42613", Analysis}
	ConcatenatedMapsTypes = &Class{"DATATYPE_MISMATCH.MAP_CONCAT_DIFF_TYPES", "42K09", Analysis}
	MapSidesDiffer        = &Class{"_LEGACY_ERROR_TEMP_2128", "22023", Runtime}
	TooManyRepeats        = &Class{"COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", "54000", Runtime}
)
