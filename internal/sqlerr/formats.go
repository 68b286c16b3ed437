package sqlerr

// Classes of the formats that to_number and to_char take.
var (
	NumberFormatEmpty               = &Class{"INVALID_FORMAT.EMPTY", "42601", Analysis}
	NumberFormatNoDigit             = &Class{"INVALID_FORMAT.WRONG_NUM_DIGIT", "42601", Analysis}
	NumberFormatDollarAfterDigit    = &Class{"INVALID_FORMAT.CUR_MUST_BEFORE_DIGIT", "42601", Analysis}
	NumberFormatDollarAfterPoint    = &Class{"INVALID_FORMAT.CUR_MUST_BEFORE_DEC", "42601", Analysis}
	NumberFormatLoneSeparator       = &Class{"INVALID_FORMAT.CONT_THOUSANDS_SEPS", "42601", Analysis}
	NumberFormatSeparatorInFraction = &Class{"INVALID_FORMAT.THOUSANDS_SEPS_MUST_BEFORE_DEC", "42601", Analysis}
	NumberFormatRepeated            = &Class{"INVALID_FORMAT.WRONG_NUM_TOKEN", "42601", Analysis}
	NumberFormatUnexpected          = &Class{"INVALID_FORMAT.UNEXPECTED_TOKEN", "42601", Analysis}
	NumberFormatMismatch            = &Class{"INVALID_FORMAT.MISMATCH_INPUT", "42601", IllegalArgument}
	InvalidBinaryFormat             = &Class{"INVALID_PARAMETER_VALUE.BINARY_FORMAT", "22023", Analysis}
	NullParameter                   = &Class{"INVALID_PARAMETER_VALUE.NULL", "22023", Analysis}
)

// Classes of interval literals.
var (
	IntervalUnitUnknown     = &Class{"INVALID_INTERVAL_FORMAT.INVALID_UNIT", "22006", Parse}
	IntervalUnitsUnordered  = &Class{"INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION", "22006", Parse}
	IntervalWithSeveralTos  = &Class{"_LEGACY_ERROR_TEMP_0024", "22006", Parse}
	IntervalValueNotANumber = &Class{"_LEGACY_ERROR_TEMP_0026", "22006", Parse}
	IntervalValueNotAString = &Class{"_LEGACY_ERROR_TEMP_0027", "22006", Parse}
	IntervalLiteralRange    = &Class{"_LEGACY_ERROR_TEMP_0063", "22006", Parse}
)

// Classes that the AES functions raise.
var (
	AESKeyLength  = &Class{"INVALID_PARAMETER_VALUE.AES_KEY_LENGTH", "22023", Runtime}
	AESIVLength   = &Class{"INVALID_PARAMETER_VALUE.AES_IV_LENGTH", "22023", Runtime}
	AESFailed     = &Class{"INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR", "22023", Runtime}
	AESMode       = &Class{"UNSUPPORTED_FEATURE.AES_MODE", "0A000", Runtime}
	AESModeHasIV  = &Class{"UNSUPPORTED_FEATURE.AES_MODE_IV", "0A000", Runtime}
	AESModeHasAAD = &Class{"UNSUPPORTED_FEATURE.AES_MODE_AAD", "0A000", Runtime}
)
