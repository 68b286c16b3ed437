package sqlerr

// Classes of Iceberg tables and catalogs.
var (
	IcebergMetadata   = &Class{"ICEBERG_INVALID_METADATA", "XX001", Runtime}
	IcebergValidation = &Class{"ICEBERG_VALIDATION", "42000", IllegalArgument}
	IcebergConflict   = &Class{"ICEBERG_COMMIT_CONFLICT", "2D521", Runtime}
	IcebergCatalog    = &Class{"ICEBERG_CATALOG_FAILED", "58030", Runtime}
)
