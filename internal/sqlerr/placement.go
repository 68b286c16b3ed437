package sqlerr

// The classes of errors about hints and the size of results.
var (
	InvalidHint    = &Class{"INVALID_HINT_PARAMETER", "42000", Analysis}
	ResultTooLarge = &Class{"RESULT_TOO_LARGE", "54000", Runtime}
)
