package sqlerr

// UnsupportedInputType is a function's refusal of a type that it cannot compare.
var UnsupportedInputType = &Class{"DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE", "42K09", Analysis}
