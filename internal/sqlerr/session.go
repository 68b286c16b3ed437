package sqlerr

// Classes of settings and commands.
var (
	SettingNotFound     = &Class{"SQL_CONF_NOT_FOUND", "42K0I", NoSuchElement}
	SettingTypeMismatch = &Class{"INVALID_CONF_VALUE.TYPE_MISMATCH", "22022", IllegalArgument}
	SettingTimeZone     = &Class{"INVALID_CONF_VALUE.TIME_ZONE", "22022", IllegalArgument}
	SettingNotAnOption  = &Class{"INVALID_CONF_VALUE.OUT_OF_RANGE_OF_OPTIONS", "22022", IllegalArgument}
	CannotModifySetting = &Class{"CANNOT_MODIFY_CONFIG", "46110", Analysis}
	RecursiveView       = &Class{"RECURSIVE_VIEW", "42K0H", Analysis}
	ViewAlreadyExists   = &Class{"TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "42P07", Analysis}
	TableOrViewNotFound = &Class{"TABLE_OR_VIEW_NOT_FOUND", "42P01", Analysis}
	UnresolvedRoutine   = &Class{"UNRESOLVED_ROUTINE", "42883", Analysis}
)
