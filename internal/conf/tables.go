package conf

import (
	"path/filepath"
	"slices"
	"strings"
)

// Keys of the folders that hold tables.
const (
	CatalogKey   = "spark.carbide.catalog.dir"
	WarehouseKey = "spark.sql.warehouse.dir"
)

// Keys of other catalogs: the one that names mean by default, and how the settings of each begin.
const (
	DefaultCatalogKey = "spark.sql.defaultCatalog"
	CatalogPrefix     = "spark.sql.catalog."
)

func outsideSettings(values map[string]string) (found map[string]string) {
	for key, value := range values {
		if inFamily(key, []string{"spark.hadoop.fs.", "fs.", CatalogPrefix, DefaultCatalogKey}) {
			if found == nil {
				found = map[string]string{}
			}
			found[key] = value
		}
	}
	return found
}

// AssignmentPolicy says which types may be stored in a column of another type.
type AssignmentPolicy uint8

// The policies of spark.sql.storeAssignmentPolicy.
const (
	ANSIAssignment AssignmentPolicy = iota
	LegacyAssignment
	StrictAssignment
)

// Tables are the settings of tables and views.
type Tables struct {
	Assignment       AssignmentPolicy
	DynamicOverwrite bool
	// DefaultFormat is that of a table or path for which none is named.
	DefaultFormat string
	// NoViewBinding and NoViewCompensation are how views behaved before Spark 4.
	NoViewBinding, NoViewCompensation bool
	// CharAsVarchar and CharAsString change the types that new columns get.
	CharAsVarchar, CharAsString bool
	// FileOptions are what settings add to the options of readers and writers.
	FileOptions   map[string]string
	NoReadPadding bool
}

func tableSettings() []Setting {
	home, _ := Home() // without one, the folders are below the working directory
	text := func(*Settings, string, string) error { return nil }
	return []Setting{
		{CatalogKey, filepath.Join(home, "catalog"), "The folder that holds the definitions of databases, tables, views and functions.", text},
		{WarehouseKey, filepath.Join(home, "warehouse"), "The folder that holds the files of managed tables.", text},
		{DefaultCatalogKey, "spark_catalog", "The catalog that a session starts in.", text},
		{"spark.sql.catalogImplementation", "in-memory", "Has no effect: the catalog is always Carbide's own, and lasts.", oneOf("in-memory", "hive")},
		{"spark.sql.sources.default", "parquet", "The format of a table or path for which none is named.",
			func(s *Settings, _, value string) error { s.DefaultFormat = value; return nil }},
		{"spark.sql.storeAssignmentPolicy", "ANSI", "Which types INSERT converts: ANSI, LEGACY (any that can be cast) or STRICT (only without loss).",
			choice(func(s *Settings, i int) { s.Assignment = AssignmentPolicy(i) }, "ANSI", "LEGACY", "STRICT")},
		{"spark.sql.sources.partitionOverwriteMode", "STATIC", "With DYNAMIC, an overwrite replaces only the partitions that it has rows for.",
			choice(func(s *Settings, i int) { s.DynamicOverwrite = i == 1 }, "STATIC", "DYNAMIC")},
		{"spark.sql.legacy.viewSchemaBindingMode", "true", "Allow WITH SCHEMA on views.",
			boolean(func(s *Settings, on bool) { s.NoViewBinding = !on })},
		{"spark.sql.legacy.viewSchemaCompensation", "true", "Make SCHEMA COMPENSATION the default for views, instead of SCHEMA BINDING.",
			boolean(func(s *Settings, on bool) { s.NoViewCompensation = !on })},
		{"spark.sql.charAsVarchar", "false", "Give new CHAR columns the type VARCHAR.",
			boolean(func(s *Settings, on bool) { s.CharAsVarchar = on })},
		{"spark.sql.legacy.charVarcharAsString", "false", "Treat CHAR and VARCHAR columns as STRING, without checks or padding.",
			boolean(func(s *Settings, on bool) { s.CharAsString = on })},
		{"spark.sql.readSideCharPadding", "true", "Pad the values of CHAR columns when they are read.",
			boolean(func(s *Settings, on bool) { s.NoReadPadding = !on })},
	}
}

// choice takes one of the options, in any case, and passes on its place.
func choice(set func(*Settings, int), options ...string) func(*Settings, string, string) error {
	return func(s *Settings, key, value string) error {
		i := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, strings.TrimSpace(value)) })
		if i < 0 {
			return oneOf(options...)(s, key, value)
		}
		set(s, i)
		return nil
	}
}

// notCaptured are the families of settings that say how a query runs, or where, and not what it means.
var notCaptured = []string{
	"spark.sql.optimizer.", "spark.sql.codegen.", "spark.sql.execution.", "spark.sql.shuffle.", "spark.sql.adaptive.",
	"spark.sql.autoBroadcastJoinThreshold", WarehouseKey, DefaultCatalogKey,
}

// Captured returns the settings that a view or function keeps from the session that defines it.
func (s *Store) Captured() map[string]string {
	captured := map[string]string{}
	for key, value := range s.All() {
		if strings.HasPrefix(key, "spark.sql.") && IsDeclared(key) && !inFamily(key, notCaptured) {
			captured[key] = value
		}
	}
	for _, key := range []string{ANSIKey, TimeZoneKey} {
		captured[key], _ = s.Get(key)
	}
	return captured
}

// Under returns the settings of a view or function that is part of this query.
func (s *Settings) Under(captured map[string]string) (*Settings, error) {
	store := NewStore()
	for key, value := range captured {
		if err := store.Configure(key, value); err != nil {
			return nil, err
		}
	}
	settings := store.Settings()
	settings.Now, settings.Outside = s.Now, s.Outside
	return settings, nil
}
