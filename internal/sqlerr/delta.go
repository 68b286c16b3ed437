package sqlerr

// Classes of reading Delta tables.
var (
	DeltaMissingTable          = &Class{"DELTA_MISSING_DELTA_TABLE", "42P01", Analysis}
	DeltaCorruptLog            = &Class{"DELTA_STATE_RECOVER_ERROR", "XXKDS", Runtime}
	DeltaVersionsNotContiguous = &Class{"DELTA_VERSIONS_NOT_CONTIGUOUS", "KD00C", Runtime}
	DeltaTruncatedLog          = &Class{"DELTA_TRUNCATED_TRANSACTION_LOG", "42K03", Analysis}
	DeltaVersionNotFound       = &Class{"DELTA_VERSION_NOT_FOUND", "22003", Analysis}
	DeltaTimestampTooEarly     = &Class{"DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", "42816", Analysis}
	DeltaTimestampTooLate      = &Class{"DELTA_TIMESTAMP_GREATER_THAN_COMMIT", "42816", Analysis}
	DeltaInvalidTimeTravel     = &Class{"DELTA_TIME_TRAVEL_INVALID_BEGIN_VALUE", "42604", Analysis}
	DeltaInvalidProtocol       = &Class{"DELTA_INVALID_PROTOCOL_VERSION", "KD004", UnsupportedOperation}
	DeltaFeaturesForRead       = &Class{"DELTA_UNSUPPORTED_FEATURES_FOR_READ", "56038", UnsupportedOperation}
	DeltaFeaturesForWrite      = &Class{"DELTA_UNSUPPORTED_FEATURES_FOR_WRITE", "56038", UnsupportedOperation}
	DeltaFeaturesInConfig      = &Class{"DELTA_UNSUPPORTED_FEATURES_IN_CONFIG", "56038", UnsupportedOperation}
	DeltaBadDeletionVector     = &Class{"DELTA_DELETION_VECTOR_CHECKSUM_MISMATCH", "XXKDS", Runtime}
	DeltaMissingChangeData     = &Class{"DELTA_MISSING_CHANGE_DATA", "KD002", Analysis}
	DeltaInvalidChangeRange    = &Class{"DELTA_INVALID_CDC_RANGE", "22003", IllegalArgument}
	DeltaNoChangeStart         = &Class{"DELTA_NO_START_FOR_CDC_READ", "42601", Analysis}
	DeltaChangeFeedSchema      = &Class{"DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA", "0AKDC", UnsupportedOperation}
	DeltaSchemaGiven           = &Class{"DELTA_UNSUPPORTED_SCHEMA_DURING_READ", "0AKDC", Analysis}
	UnsupportedTimeTravel      = &Class{"UNSUPPORTED_FEATURE.TIME_TRAVEL", "0A000", Analysis}
	InvalidTimeTravel          = &Class{"INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT", "42K0E", Analysis}
)

// Classes of changing Delta tables.
var (
	DeltaPathExists          = &Class{"DELTA_PATH_EXISTS", "42K04", Analysis}
	DeltaNonEmptyLocation    = &Class{"DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION", "42601", Analysis}
	DeltaDifferentSchema     = &Class{"DELTA_CREATE_TABLE_SCHEME_MISMATCH", "42KD7", Analysis}
	DeltaDifferentPartitions = &Class{"DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING", "42KD7", Analysis}
	DeltaDifferentProperties = &Class{"DELTA_CREATE_TABLE_WITH_DIFFERENT_PROPERTY", "42KD7", Analysis}
	DeltaMetadataMismatch    = &Class{"DELTA_METADATA_MISMATCH", "42KDG", Analysis}
	DeltaCannotMergeFields   = &Class{"DELTA_FAILED_TO_MERGE_FIELDS", "22005", Analysis}
	DeltaInvalidColumnName   = &Class{"DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES", "42K05", Analysis}
	DeltaDuplicateColumns    = &Class{"DELTA_DUPLICATE_COLUMNS_FOUND", "42711", Analysis}
	DeltaUnsupportedType     = &Class{"DELTA_UNSUPPORTED_DATA_TYPES", "0AKDC", Analysis}
	DeltaReservedColumn      = &Class{"RESERVED_CDC_COLUMNS_ON_WRITE", "42939", Analysis}
	DeltaUnknownProperty     = &Class{"DELTA_UNKNOWN_CONFIGURATION", "F0000", Analysis}
	DeltaInvalidProperty     = &Class{"DELTA_VIOLATE_TABLE_PROPERTY_VALIDATION_FAILED", "0A000", IllegalArgument}
	DeltaIllegalOption       = &Class{"DELTA_ILLEGAL_OPTION", "42616", IllegalArgument}
	DeltaAppendOnly          = &Class{"DELTA_CANNOT_MODIFY_APPEND_ONLY", "42809", UnsupportedOperation}
	DeltaNotNull             = &Class{"DELTA_NOT_NULL_CONSTRAINT_VIOLATED", "23502", Runtime}
	DeltaViolatedConstraint  = &Class{"DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "23001", Runtime}
	DeltaNewConstraint       = &Class{"DELTA_NEW_CHECK_CONSTRAINT_VIOLATION", "23512", Analysis}
	DeltaConstraintExists    = &Class{"DELTA_CONSTRAINT_ALREADY_EXISTS", "42710", Analysis}
	DeltaConstraintMissing   = &Class{"DELTA_CONSTRAINT_DOES_NOT_EXIST", "42704", Analysis}
	DeltaInvalidRule         = &Class{"DELTA_UNSUPPORTED_EXPRESSION_CHECK_CONSTRAINT", "42621", Analysis}
	DeltaReplaceWhere        = &Class{"DELTA_REPLACE_WHERE_MISMATCH", "44000", Analysis}
	DeltaExplicitIdentity    = &Class{"DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED", "42808", Analysis}
	DeltaUpdatedIdentity     = &Class{"DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED", "42808", Analysis}
	DeltaNeedsColumnMapping  = &Class{"DELTA_UNSUPPORTED_RENAME_COLUMN", "0AKDC", Analysis}
	DeltaCannotDropColumn    = &Class{"DELTA_UNSUPPORTED_DROP_COLUMN", "0AKDC", Analysis}
	DeltaCannotChangeColumn  = &Class{"DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP", "0AKDC", Analysis}
	DeltaDependentColumn     = &Class{"DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE", "42K09", Analysis}
	DeltaColumnNotFound      = &Class{"DELTA_COLUMN_NOT_FOUND_IN_SCHEMA", "42703", Analysis}
	DeltaMappingChange       = &Class{"DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE", "0AKDC", UnsupportedOperation}
	DeltaRetentionTooShort   = &Class{"DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT", "22023", IllegalArgument}
	DeltaRestoreMissingFiles = &Class{"DELTA_RESTORE_MISSING_FILES", "42K03", IllegalArgument}
	DeltaZOrderOnPartition   = &Class{"DELTA_ZORDERING_ON_PARTITION_COLUMN", "42P10", IllegalArgument}
	DeltaZOrderWithoutStats  = &Class{"DELTA_ZORDERING_ON_COLUMN_WITHOUT_STATS", "KD00D", Analysis}
	DeltaNotPartitionFilter  = &Class{"DELTA_NON_PARTITION_COLUMN_REFERENCE", "42P10", Analysis}
	DeltaConvertPartitions   = &Class{"DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME", "KD009", Analysis}
)

// Classes of MERGE, UPDATE and DELETE.
var (
	NotChangeable           = &Class{"UNSUPPORTED_FEATURE.TABLE_OPERATION", "0A000", Analysis}
	MergeMultipleMatches    = &Class{"DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE", "21506", UnsupportedOperation}
	MergeWithoutWhen        = &Class{"MERGE_WITHOUT_WHEN", "42601", Parse}
	MergeMatchedOrder       = &Class{"NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION", "42613", Parse}
	MergeNotMatchedOrder    = &Class{"NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION", "42613", Parse}
	MergeBySourceOrder      = &Class{"NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION", "42613", Parse}
	MergeUnresolved         = &Class{"DELTA_MERGE_UNRESOLVED_EXPRESSION", "42601", Analysis}
	ConflictingAssignments  = &Class{"DELTA_CONFLICT_SET_COLUMN", "42701", Analysis}
	NondeterministicMerging = &Class{"DELTA_NON_DETERMINISTIC_FUNCTION_NOT_SUPPORTED", "0AKDC", Analysis}
)

// Classes of transactions that lost a race. Nothing of them is in the table.
var (
	ConcurrentAppend       = &Class{"DELTA_CONCURRENT_APPEND", "2D521", Runtime}
	ConcurrentDeleteRead   = &Class{"DELTA_CONCURRENT_DELETE_READ", "2D521", Runtime}
	ConcurrentDeleteDelete = &Class{"DELTA_CONCURRENT_DELETE_DELETE", "2D521", Runtime}
	ConcurrentTransaction  = &Class{"DELTA_CONCURRENT_TRANSACTION", "2D521", Runtime}
	ConcurrentWrite        = &Class{"DELTA_CONCURRENT_WRITE", "2D521", Runtime}
	MetadataChanged        = &Class{"DELTA_METADATA_CHANGED", "2D521", Runtime}
	ProtocolChanged        = &Class{"DELTA_PROTOCOL_CHANGED", "2D521", Runtime}
)
