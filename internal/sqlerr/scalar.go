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
	CastInvalidDayTime  = &Class{"INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING_WITH_NOTICE", "22006", IllegalArgument}
	CastIntervalRange   = &Class{"INVALID_INTERVAL_FORMAT.INTERVAL_PARSING", "22006", IllegalArgument}
)

// Classes that date and time functions raise.
var (
	PatternInvalid       = &Class{"INVALID_DATETIME_PATTERN.WITH_SUGGESTION", "22007", Runtime}
	PatternIllegalLetter = &Class{"INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER", "22007", IllegalArgument}
	PatternTooLong       = &Class{"INVALID_DATETIME_PATTERN.LENGTH", "22007", IllegalArgument}
	PatternChanged       = &Class{"INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION", "42K0B", Runtime}
	PatternWeekBased     = &Class{"INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN", "42K0B", Runtime}
	OnlyOldParserReads   = &Class{"INCONSISTENT_BEHAVIOR_CROSS_VERSION.PARSE_DATETIME_BY_NEW_PARSER", "42K0B", Runtime}
	CannotParseTimestamp = &Class{"CANNOT_PARSE_TIMESTAMP", "22007", DateTime}
	InvalidExtractField  = &Class{"INVALID_EXTRACT_FIELD", "42601", Analysis}
	InvalidTimeZone      = &Class{"INVALID_TIMEZONE", "22009", DateTime}
	IllegalDayOfWeek     = &Class{"ILLEGAL_DAY_OF_WEEK", "22009", IllegalArgument}
	DatetimeFieldRange   = &Class{"DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION", "22023", DateTime}
	InvalidSecondOfLeap  = &Class{"INVALID_FRACTION_OF_SECOND", "22023", DateTime}
	DatetimeOutOfRange   = &Class{"DATETIME_OVERFLOW", "22008", Arithmetic}
	IntervalOutOfRange   = &Class{"INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "22015", Arithmetic}
)

// Classes that functions of arrays, maps and structs raise.
var (
	InvalidArrayIndex     = &Class{"INVALID_ARRAY_INDEX", "22003", IndexOutOfBounds}
	InvalidElementIndex   = &Class{"INVALID_ARRAY_INDEX_IN_ELEMENT_AT", "22003", IndexOutOfBounds}
	IndexOfZero           = &Class{"INVALID_INDEX_OF_ZERO", "22003", Runtime}
	NullMapKey            = &Class{"NULL_MAP_KEY", "2200E", Runtime}
	DuplicateMapKey       = &Class{"DUPLICATED_MAP_KEY", "23505", Runtime}
	InvalidMapKeyType     = &Class{"DATATYPE_MISMATCH.INVALID_MAP_KEY_TYPE", "42K09", Analysis}
	MapKeysDiffer         = &Class{"DATATYPE_MISMATCH.CREATE_MAP_KEY_DIFF_TYPES", "42K09", Analysis}
	MapValuesDiffer       = &Class{"DATATYPE_MISMATCH.CREATE_MAP_VALUE_DIFF_TYPES", "42K09", Analysis}
	MapArgumentsDiffer    = &Class{"DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES", "42K09", Analysis}
	ArrayArgumentsDiffer  = &Class{"DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES", "42K09", Analysis}
	ArrayElementsDiffer   = &Class{"DATATYPE_MISMATCH.BINARY_ARRAY_DIFF_TYPES", "42K09", Analysis}
	ArgumentTypesDiffer   = &Class{"DATATYPE_MISMATCH.DATA_DIFF_TYPES", "42K09", Analysis}
	UntypedNullArgument   = &Class{"DATATYPE_MISMATCH.NULL_TYPE", "42K09", Analysis}
	FieldNameNotConstant  = &Class{"DATATYPE_MISMATCH.CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", "42K09", Analysis}
	SequenceInputTypes    = &Class{"DATATYPE_MISMATCH.SEQUENCE_WRONG_INPUT_TYPES", "42K09", Analysis}
	CollectionTooLarge    = &Class{"COLLECTION_SIZE_LIMIT_EXCEEDED.FUNCTION", "54000", Runtime}
	InvalidParameterStart = &Class{"INVALID_PARAMETER_VALUE.START", "22023", Runtime}
	InvalidParameterSize  = &Class{"INVALID_PARAMETER_VALUE.LENGTH", "22023", Runtime}
)

// Classes that other scalar functions raise.
var (
	InvalidParameter       = &Class{"INVALID_PARAMETER_VALUE", "22023", IllegalArgument}
	InvalidRegexp          = &Class{"INVALID_PARAMETER_VALUE.PATTERN", "22023", Runtime}
	InvalidRegexpGroup     = &Class{"INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", "22023", Runtime}
	InvalidReplacement     = &Class{"INVALID_REGEXP_REPLACE", "22023", Runtime}
	InvalidCharset         = &Class{"INVALID_PARAMETER_VALUE.CHARSET", "22023", IllegalArgument}
	FormatIndexZero        = &Class{"INVALID_PARAMETER_VALUE.ZERO_INDEX", "22023", Analysis}
	MalformedCharacters    = &Class{"MALFORMED_CHARACTER_CODING", "22000", Runtime}
	InvalidURL             = &Class{"CANNOT_DECODE_URL", "22546", IllegalArgument}
	MalformedURL           = &Class{"INVALID_URL", "22P02", IllegalArgument}
	UserRaisedWithoutClass = &Class{"_LEGACY_ERROR_USER_RAISED_EXCEPTION", "P0001", Runtime}
	InvalidUTF8            = &Class{"INVALID_UTF8_STRING", "22029", IllegalArgument}
	InvalidConversion      = &Class{"CONVERSION_INVALID_INPUT", "22018", IllegalArgument}
	InvalidArgument        = &Class{"DATATYPE_MISMATCH.INVALID_ARG_VALUE", "42K09", Analysis}
	NotOneCharacter        = &Class{"DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE", "42K09", Analysis}
	HashOfMap              = &Class{"DATATYPE_MISMATCH.HASH_MAP_TYPE", "42K09", Analysis}
	InvalidJSONSchema      = &Class{"DATATYPE_MISMATCH.INVALID_JSON_SCHEMA", "42K09", Analysis}
	OptionsNotAMap         = &Class{"INVALID_OPTIONS.NON_MAP_FUNCTION", "42K06", Analysis}
	OptionsNotStrings      = &Class{"INVALID_OPTIONS.NON_STRING_TYPE", "42K06", Analysis}
	UserRaised             = &Class{"USER_RAISED_EXCEPTION", "P0001", Runtime}
)

// Classes of calls that are checked before any row is read.
var (
	UnsupportedTimeType        = &Class{"UNSUPPORTED_TIME_TYPE", "0A000", Analysis}
	DaysNotAnInteger           = &Class{"SECOND_FUNCTION_ARGUMENT_NOT_INTEGER", "22023", Analysis}
	ScaleAbovePrecision        = &Class{"_LEGACY_ERROR_TEMP_1228", "42000", Parse}
	NamedArgumentsNotSupported = &Class{"NAMED_PARAMETERS_NOT_SUPPORTED", "4274K", Analysis}
	MissingNamedArgument       = &Class{"REQUIRED_PARAMETER_NOT_FOUND", "4274K", Analysis}
	PositionalAfterNamed       = &Class{"UNEXPECTED_POSITIONAL_ARGUMENT", "4274K", Analysis}
	ArgumentByPlaceAndName     = &Class{"DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.BOTH_POSITIONAL_AND_NAMED", "4274K", Analysis}
	ArgumentNamedTwice         = &Class{"DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE", "4274K", Analysis}
)
