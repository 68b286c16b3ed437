package sqlerr

// Classes of commands that cannot be parsed.
var (
	InvalidStatement             = &Class{"INVALID_STATEMENT_OR_CLAUSE", "42601", Parse}
	DuplicateClause              = &Class{"DUPLICATE_CLAUSES", "42614", Parse}
	DuplicateKey                 = &Class{"DUPLICATE_KEY", "23505", Parse}
	RepeatedColumnOption         = &Class{"CREATE_TABLE_COLUMN_DESCRIPTOR_DUPLICATE", "42710", Parse}
	EmptyLocation                = &Class{"INVALID_EMPTY_LOCATION", "42K05", IllegalArgument}
	LocationGivenTwice           = &Class{"_LEGACY_ERROR_TEMP_0032", "42000", Parse}
	HiveRename                   = &Class{"_LEGACY_ERROR_TEMP_0034", "42000", Parse}
	QualifiedCacheName           = &Class{"_LEGACY_ERROR_TEMP_0037", "42000", Parse}
	InvalidTimeZoneSyntax        = &Class{"_LEGACY_ERROR_TEMP_0045", "42000", Parse}
	TemporaryTable               = &Class{"_LEGACY_ERROR_TEMP_0046", "42000", Parse}
	DirectoryPath                = &Class{"_LEGACY_ERROR_TEMP_0049", "42000", Parse}
	ReplaceIfNotExists           = &Class{"_LEGACY_ERROR_TEMP_0052", "42000", Parse}
	TemporaryIfNotExists         = &Class{"_LEGACY_ERROR_TEMP_0053", "42000", Parse}
	TimeZoneOutOfRange           = &Class{"INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE", "22006", Parse}
	InvalidResetSyntax           = &Class{"INVALID_RESET_COMMAND_FORMAT", "42000", Parse}
	ReservedTableProperty        = &Class{"UNSUPPORTED_FEATURE.SET_TABLE_PROPERTY", "0A000", Parse}
	ReservedDatabaseProperty     = &Class{"UNSUPPORTED_FEATURE.SET_NAMESPACE_PROPERTY", "0A000", Parse}
	TemporaryViewBinding         = &Class{"UNSUPPORTED_FEATURE.TEMPORARY_VIEW_WITH_SCHEMA_BINDING_MODE", "0A000", Parse}
	EmptyPartitionValue          = &Class{"INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE", "42000", Parse}
	DefaultInPartition           = &Class{"REF_DEFAULT_VALUE_IS_NOT_ALLOWED_IN_PARTITION", "42601", Parse}
	DescribeColumnPartition      = &Class{"UNSUPPORTED_FEATURE.DESC_TABLE_COLUMN_PARTITION", "0A000", Parse}
	DescribeColumnJSON           = &Class{"UNSUPPORTED_FEATURE.DESC_TABLE_COLUMN_JSON", "0A000", Parse}
	DescribeJSONNotExtended      = &Class{"DESCRIBE_JSON_NOT_EXTENDED", "0A000", Parse}
	UnexpectedNoScan             = &Class{"INVALID_SQL_SYNTAX.ANALYZE_TABLE_UNEXPECTED_NOSCAN", "42000", Parse}
	InvalidFunctionScope         = &Class{"INVALID_SQL_SYNTAX.SHOW_FUNCTIONS_INVALID_SCOPE", "42000", Parse}
	VariableNeedsType            = &Class{"INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED", "42000", Parse}
	QualifiedTemporaryFunction   = &Class{"INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_DATABASE", "42000", Parse}
	MultiPartName                = &Class{"INVALID_SQL_SYNTAX.MULTI_PART_NAME", "42000", Parse}
	TemporaryFunctionIfNotExists = &Class{"INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_IF_NOT_EXISTS", "42000", Parse}
	FunctionReplaceIfNotExists   = &Class{"INVALID_SQL_SYNTAX.CREATE_ROUTINE_WITH_IF_NOT_EXISTS_AND_REPLACE", "42000", Parse}
	GeneratedParameter           = &Class{"INVALID_SQL_SYNTAX.CREATE_FUNC_WITH_GENERATED_COLUMNS_AS_PARAMETERS", "42000", Parse}
	ConstrainedParameter         = &Class{"INVALID_SQL_SYNTAX.CREATE_FUNC_WITH_COLUMN_CONSTRAINTS", "42000", Parse}
	ClusteringWithPartitions     = &Class{"SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", "42908", Parse}
	ClusteringWithBuckets        = &Class{"SPECIFY_CLUSTER_BY_WITH_BUCKETING_IS_NOT_ALLOWED", "42908", Parse}
)

// Classes of databases, tables and views.
var (
	CatalogNotFound             = &Class{"CATALOG_NOT_FOUND", "42P08", Analysis}
	FeatureNotEnabled           = &Class{"FEATURE_NOT_ENABLED", "56038", Parse}
	CatalogDamaged              = &Class{"INTERNAL_ERROR_METADATA_CATALOG", "XX000", Runtime}
	DatabaseNotFound            = &Class{"SCHEMA_NOT_FOUND", "42704", Analysis}
	DatabaseAlreadyExists       = &Class{"SCHEMA_ALREADY_EXISTS", "42P06", Analysis}
	DatabaseNotEmpty            = &Class{"SCHEMA_NOT_EMPTY", "2BP01", Analysis}
	DropDefaultDatabase         = &Class{"UNSUPPORTED_FEATURE.DROP_DATABASE", "0A000", Analysis}
	CreateReservedDatabase      = &Class{"_LEGACY_ERROR_TEMP_1066", "42000", Analysis}
	UseReservedDatabase         = &Class{"_LEGACY_ERROR_TEMP_1068", "42000", Analysis}
	NestedNamespace             = &Class{"REQUIRES_SINGLE_PART_NAMESPACE", "42K05", Analysis}
	InvalidObjectName           = &Class{"INVALID_SCHEMA_OR_RELATION_NAME", "42602", Analysis}
	TableAlreadyExists          = &Class{"TABLE_OR_VIEW_ALREADY_EXISTS", "42P07", Analysis}
	LocationAlreadyExists       = &Class{"LOCATION_ALREADY_EXISTS", "42710", Runtime}
	ExternalWithoutLocation     = &Class{"_LEGACY_ERROR_TEMP_1069", "42000", Analysis}
	NeedsHive                   = &Class{"NOT_SUPPORTED_COMMAND_WITHOUT_HIVE_SUPPORT", "0A000", Analysis}
	TableOperation              = &Class{"UNSUPPORTED_FEATURE.TABLE_OPERATION", "0A000", Analysis}
	WrongObjectType             = &Class{"WRONG_COMMAND_FOR_OBJECT_TYPE", "42809", Analysis}
	ExpectedTable               = &Class{"EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "42809", Analysis}
	UseAlterView                = &Class{"EXPECT_TABLE_NOT_VIEW.USE_ALTER_VIEW", "42809", Analysis}
	ExpectedView                = &Class{"EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", "42809", Analysis}
	UseAlterTable               = &Class{"EXPECT_VIEW_NOT_TABLE.USE_ALTER_TABLE", "42809", Analysis}
	ExpectedPermanentView       = &Class{"EXPECT_PERMANENT_VIEW_NOT_TEMP", "42809", Analysis}
	ForbiddenOperation          = &Class{"FORBIDDEN_OPERATION", "42809", Analysis}
	RenameAcrossDatabases       = &Class{"_LEGACY_ERROR_TEMP_1073", "42000", Analysis}
	RenameTemporaryIntoDatabase = &Class{"_LEGACY_ERROR_TEMP_1074", "42000", Analysis}
	ColumnNotInTable            = &Class{"COLUMN_NOT_DEFINED_IN_TABLE", "42703", Analysis}
	ColumnNotFound              = &Class{"COLUMN_NOT_FOUND", "42703", Analysis}
	DescribeNestedColumn        = &Class{"_LEGACY_ERROR_TEMP_1060", "42000", Analysis}
	CannotChangeColumn          = &Class{"NOT_SUPPORTED_CHANGE_COLUMN", "0A000", Analysis}
	CannotAlterPartitionColumn  = &Class{"CANNOT_ALTER_PARTITION_COLUMN", "428FR", Analysis}
	AddNotNullColumn            = &Class{"_LEGACY_ERROR_TEMP_1052", "42000", Analysis}
	SetSerde                    = &Class{"UNSUPPORTED_FEATURE.ALTER_TABLE_SERDE_FOR_DATASOURCE_TABLE", "0A000", Analysis}
	ShowAsSerde                 = &Class{"UNSUPPORTED_SHOW_CREATE_TABLE.ON_DATA_SOURCE_TABLE_WITH_AS_SERDE", "0A000", Analysis}
	ConflictingDatabases        = &Class{"SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE", "42K05", Analysis}
	PartitionTransform          = &Class{"UNSUPPORTED_PARTITION_TRANSFORM", "0A000", Analysis}
	InvalidBucketCount          = &Class{"INVALID_BUCKET_COUNT", "22003", Analysis}
	BucketIsPartition           = &Class{"_LEGACY_ERROR_TEMP_1166", "42000", Analysis}
	SortWithoutBuckets          = &Class{"SORT_BY_WITHOUT_BUCKETING", "42601", Analysis}
	BucketsWithoutTable         = &Class{"_LEGACY_ERROR_TEMP_1312", "42000", Analysis}
	AnalyzeView                 = &Class{"UNSUPPORTED_FEATURE.ANALYZE_VIEW", "0A000", Analysis}
	AnalyzeTemporaryView        = &Class{"UNSUPPORTED_FEATURE.ANALYZE_UNCACHED_TEMP_VIEW", "0A000", Analysis}
	AnalyzeColumnType           = &Class{"UNSUPPORTED_FEATURE.ANALYZE_UNSUPPORTED_COLUMN_TYPE", "0A000", Analysis}
	TruncateExternal            = &Class{"_LEGACY_ERROR_TEMP_1266", "42000", Analysis}
	LoadData                    = &Class{"_LEGACY_ERROR_TEMP_1261", "42000", Analysis}
	TemporaryReference          = &Class{"INVALID_TEMP_OBJ_REFERENCE", "42K0F", Analysis}
	ViewColumnWithoutAlias      = &Class{"CREATE_PERMANENT_VIEW_WITHOUT_ALIAS", "0A000", Analysis}
	ViewTooFewColumns           = &Class{"CREATE_VIEW_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS", "21S01", Analysis}
	ViewTooManyColumns          = &Class{"CREATE_VIEW_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS", "21S01", Analysis}
	ViewSchemaChanged           = &Class{"INCOMPATIBLE_VIEW_SCHEMA_CHANGE", "51024", Analysis}
	ViewTooDeep                 = &Class{"VIEW_EXCEED_MAX_NESTED_DEPTH", "54K00", Analysis}
	CannotUpCast                = &Class{"CANNOT_UP_CAST_DATATYPE", "42846", Analysis}
)

// Classes of partitions.
var (
	PartitionsNotFound     = &Class{"PARTITIONS_NOT_FOUND", "428FT", Analysis}
	PartitionsAlreadyExist = &Class{"PARTITIONS_ALREADY_EXIST", "428FT", Analysis}
	NoPartitionSchema      = &Class{"INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY", "42601", Analysis}
	NoPartitionManagement  = &Class{"INVALID_PARTITION_OPERATION.PARTITION_MANAGEMENT_IS_UNSUPPORTED", "42601", Analysis}
	NotPartitioned         = &Class{"NOT_A_PARTITIONED_TABLE", "42809", Analysis}
	NoPartitionMetadata    = &Class{"_LEGACY_ERROR_TEMP_1251", "42000", Analysis}
	TruncateUnpartitioned  = &Class{"_LEGACY_ERROR_TEMP_1267", "42000", Analysis}
	IncompletePartition    = &Class{"_LEGACY_ERROR_TEMP_1232", "42000", Analysis}
	BlankPartitionValue    = &Class{"_LEGACY_ERROR_TEMP_1076", "42000", Analysis}
	PartitionPrefix        = &Class{"_LEGACY_ERROR_TEMP_1237", "42000", Analysis}
	StaticAfterDynamic     = &Class{"_LEGACY_ERROR_TEMP_1147", "42000", Analysis}
)

// Classes of writing into tables.
var (
	InsertTooFewColumns        = &Class{"INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS", "21S01", Analysis}
	InsertTooManyColumns       = &Class{"INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS", "21S01", Analysis}
	InsertPartitionArity       = &Class{"INSERT_PARTITION_COLUMN_ARITY_MISMATCH", "21S01", Analysis}
	CannotSafelyCast           = &Class{"INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST", "KD000", Analysis}
	NoDataForColumn            = &Class{"INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA", "KD000", Analysis}
	ExtraColumns               = &Class{"INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS", "KD000", Analysis}
	ExtraFields                = &Class{"INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_STRUCT_FIELDS", "KD000", Analysis}
	MissingFields              = &Class{"INCOMPATIBLE_DATA_FOR_TABLE.STRUCT_MISSING_FIELDS", "KD000", Analysis}
	AmbiguousData              = &Class{"INCOMPATIBLE_DATA_FOR_TABLE.AMBIGUOUS_COLUMN_NAME", "KD000", Analysis}
	InsertOverflow             = &Class{"CAST_OVERFLOW_IN_TABLE_INSERT", "22003", Arithmetic}
	TooLong                    = &Class{"EXCEED_LIMIT_LENGTH", "54006", Runtime}
	OverwriteOwnTable          = &Class{"UNSUPPORTED_OVERWRITE.TABLE", "42902", Analysis}
	OverwriteOwnPath           = &Class{"UNSUPPORTED_OVERWRITE.PATH", "42902", Analysis}
	NotVersionTwoTable         = &Class{"_LEGACY_ERROR_TEMP_1012", "42000", Analysis}
	InsertIntoWithPartitioning = &Class{"_LEGACY_ERROR_TEMP_1309", "42000", Analysis}
	SaveFormatMismatch         = &Class{"_LEGACY_ERROR_TEMP_1160", "42000", Analysis}
	SaveColumnCount            = &Class{"_LEGACY_ERROR_TEMP_1161", "42000", Analysis}
	SaveColumnMissing          = &Class{"_LEGACY_ERROR_TEMP_1162", "42000", Analysis}
	SavePartitioningMismatch   = &Class{"_LEGACY_ERROR_TEMP_1163", "42000", Analysis}
	SaveBucketingMismatch      = &Class{"_LEGACY_ERROR_TEMP_1164", "42000", Analysis}
	MisplacedDefault           = &Class{"DEFAULT_PLACEMENT_INVALID", "42608", Analysis}
	NoDefault                  = &Class{"NO_DEFAULT_COLUMN_VALUE_AVAILABLE", "42608", Analysis}
	DefaultUnsupported         = &Class{"DEFAULT_UNSUPPORTED", "42623", Analysis}
	DefaultType                = &Class{"INVALID_DEFAULT_VALUE.DATA_TYPE", "42623", Analysis}
	DefaultNotConstant         = &Class{"INVALID_DEFAULT_VALUE.NOT_CONSTANT", "42623", Analysis}
	DefaultSubquery            = &Class{"INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION", "42623", Analysis}
	DefaultUnresolved          = &Class{"INVALID_DEFAULT_VALUE.UNRESOLVED_EXPRESSION", "42623", Analysis}
)

// Classes of variables and EXECUTE IMMEDIATE.
var (
	VariableNotFound        = &Class{"VARIABLE_NOT_FOUND", "42883", Analysis}
	VariableAlreadyExists   = &Class{"VARIABLE_ALREADY_EXISTS", "42723", Analysis}
	UnresolvedVariable      = &Class{"UNRESOLVED_VARIABLE", "42883", Analysis}
	VariableDeclaredTwice   = &Class{"DUPLICATE_VARIABLE_NAME_INSIDE_DECLARE", "42734", Analysis}
	VariableAssignedTwice   = &Class{"DUPLICATE_ASSIGNMENTS", "42701", Analysis}
	SetVariableAsSetting    = &Class{"UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET", "0A000", Analysis}
	TooManyRowsToAssign     = &Class{"ROW_SUBQUERY_TOO_MANY_ROWS", "21000", Runtime}
	ExecuteIntoCommand      = &Class{"INVALID_STATEMENT_FOR_EXECUTE_INTO", "07501", Analysis}
	ExecuteNotString        = &Class{"INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE", "42K09", Analysis}
	MixedMarkers            = &Class{"INVALID_QUERY_MIXED_QUERY_PARAMETERS", "42613", Analysis}
	ExecuteNull             = &Class{"NULL_QUERY_STRING_EXECUTE_IMMEDIATE", "22004", Analysis}
	ExecuteArgumentTwice    = &Class{"EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES", "42701", Analysis}
	ExecuteArgumentUnnamed  = &Class{"ALL_PARAMETERS_MUST_BE_NAMED", "07001", Analysis}
	ExecuteArgumentSubquery = &Class{"UNSUPPORTED_EXPR_FOR_PARAMETER", "42K0E", Analysis}
)

// Classes of SQL functions.
var (
	RoutineNotFound           = &Class{"ROUTINE_NOT_FOUND", "42883", Analysis}
	RoutineAlreadyExists      = &Class{"ROUTINE_ALREADY_EXISTS", "42723", Analysis}
	ExpectedPermanentFunction = &Class{"_LEGACY_ERROR_TEMP_1017", "42000", Analysis}
	DropBuiltInFunction       = &Class{"_LEGACY_ERROR_TEMP_1255", "42000", Analysis}
	LengthsOutsideTable       = &Class{"UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING", "0A000", Analysis}
	CyclicFunction            = &Class{"CYCLIC_FUNCTION_REFERENCE", "42887", Analysis}
	DuplicateParameter        = &Class{"DUPLICATE_ROUTINE_PARAMETER_NAMES", "42734", Analysis}
	DuplicateReturnColumn     = &Class{"DUPLICATE_ROUTINE_RETURNS_COLUMNS", "42711", Analysis}
	FunctionReadsData         = &Class{"INVALID_SQL_FUNCTION_DATA_ACCESS", "42K0E", Analysis}
	NotTableFunction          = &Class{"NOT_A_TABLE_FUNCTION", "42887", Analysis}
	NotScalarFunction         = &Class{"NOT_A_SCALAR_FUNCTION", "42887", Analysis}
	ComplexFunctionBody       = &Class{"USER_DEFINED_FUNCTIONS.CANNOT_CONTAIN_COMPLEX_FUNCTIONS", "42601", Analysis}
	InvalidParameterDefault   = &Class{"USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_EXPRESSION", "42601", Analysis}
	MisplacedParameterDefault = &Class{"USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_PARAMETER_POSITION", "42601", Analysis}
	NotNullParameter          = &Class{"USER_DEFINED_FUNCTIONS.NOT_NULL_ON_FUNCTION_PARAMETERS", "42601", Analysis}
	ReturnColumnCount         = &Class{"USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH", "42601", Analysis}
	TableFunctionBody         = &Class{"USER_DEFINED_FUNCTIONS.SQL_TABLE_UDF_BODY_MUST_BE_A_QUERY", "42601", Analysis}
	ReturnColumnsUnnamed      = &Class{"USER_DEFINED_FUNCTIONS.SQL_TABLE_UDF_MISSING_COLUMN_NAMES", "42601", Analysis}
)
