package sqlerr

// SpillFailed is a spill file that could not be written or read back.
var SpillFailed = &Class{"SPILL_OUT_OF_MEMORY", "82003", Runtime}
