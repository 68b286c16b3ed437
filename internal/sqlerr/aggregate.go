package sqlerr

// UnsupportedInputType is a function's refusal of a type that it cannot compare.
var UnsupportedInputType = &Class{"DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE", "42K09", Analysis}

// Classes of aggregate and window calls.
var (
	WithinGroupDistinct    = &Class{"INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED", "42K0K", Analysis}
	WithinGroupKeyCount    = &Class{"INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS", "42K0K", Analysis}
	WithinGroupMismatch    = &Class{"INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT", "42K0K", Analysis}
	NegativeFrequency      = &Class{"NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "22003", IllegalArgument}
	BitmapPosition         = &Class{"INVALID_BITMAP_POSITION", "22003", IndexOutOfBounds}
	ArgumentNotConstant    = &Class{"NON_FOLDABLE_ARGUMENT", "42K08", Analysis}
	TypeCheckFailed        = &Class{"DATATYPE_MISMATCH.TYPE_CHECK_FAILURE_WITH_HINT", "42K09", Analysis}
	TopKNotPositive        = &Class{"APPROX_TOP_K_NON_POSITIVE_ARG", "22023", Runtime}
	TopKTracksTooFew       = &Class{"APPROX_TOP_K_MAX_ITEMS_TRACKED_LESS_THAN_K", "22023", Runtime}
	DeviationNotLiteral    = &Class{"_LEGACY_ERROR_TEMP_1104", "42K09", Analysis}
	FilterNondeterministic = &Class{"INVALID_AGGREGATE_FILTER.NON_DETERMINISTIC", "42903", Analysis}
	FilterHasAggregate     = &Class{"INVALID_AGGREGATE_FILTER.CONTAINS_AGGREGATE", "42903", Analysis}
	FilterHasWindow        = &Class{"INVALID_AGGREGATE_FILTER.CONTAINS_WINDOW_FUNCTION", "42903", Analysis}
	FilterOverWindow       = &Class{"_LEGACY_ERROR_TEMP_1030", "0A000", Analysis}
	WindowInAggregate      = &Class{"_LEGACY_ERROR_TEMP_1031", "42607", Analysis}
	FrameOnShift           = &Class{"_LEGACY_ERROR_TEMP_1035", "42K0E", Analysis}
	FrameNotRequired       = &Class{"_LEGACY_ERROR_TEMP_1036", "42K0E", Analysis}
	FrameBoundNotLiteral   = &Class{"_LEGACY_ERROR_TEMP_0064", "42601", Parse}
	WindowNotWhole         = &Class{"INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", "42601", Analysis}
	PartitionNotOrderable  = &Class{"EXPRESSION_TYPE_IS_NOT_ORDERABLE", "42822", Analysis}
)
