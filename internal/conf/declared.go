package conf

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Keys that other packages name.
const (
	TimeZoneKey = "spark.sql.session.timeZone"
	ANSIKey     = "spark.sql.ansi.enabled"
)

// The docs that whole groups of settings share.
const (
	ReadByClient = "Read by the PySpark client."
	NoEffect     = "Tunes how Spark runs a query. It has no effect here."
	OnlyDefault  = "Only Spark's default is supported."
)

// maxBatchRows keeps a batch's vectors near the size of a processor's cache.
const maxBatchRows = 1 << 16

// Setting declares one key.
type Setting struct {
	Key string
	// Default is empty for a setting that starts without a value.
	Default string
	Doc     string
	// apply checks a value and records its effect, if it has one.
	apply func(s *Settings, key, value string) error
}

// Declared returns the settings that Carbide knows, in the order of their keys.
var Declared = sync.OnceValue(func() []Setting {
	all := slices.Concat(effective(), forDelta(), monitoring(), tuning(), clusterSettings(), querySettings(), expressionSettings(), tableSettings(), fileSettings(), pythonSettings(), readByClients(), withoutEffect(), fixedAtDefault())
	slices.SortFunc(all, func(a, b Setting) int { return strings.Compare(a.Key, b.Key) })
	return all
})

func lookup(key string) (Setting, bool) {
	all := Declared()
	if i, ok := slices.BinarySearchFunc(all, key, func(s Setting, key string) int { return strings.Compare(s.Key, key) }); ok {
		return all[i], true
	}
	return Setting{}, false
}

func effective() []Setting {
	return []Setting{
		{ANSIKey, "true", "Raise an error on overflow, division by zero and invalid casts, instead of wrapping or returning NULL.",
			boolean(func(s *Settings, on bool) { s.ANSI = on })},
		{"spark.sql.caseSensitive", "false", "Tell apart names that differ only in case.",
			boolean(func(s *Settings, on bool) { s.CaseSensitive = on })},
		{TimeZoneKey, MachineZone(), "The zone in which timestamps are read and shown: a region such as Europe/Paris, or an offset such as +01:00.",
			applyTimeZone},
		{"spark.sql.jsonGenerator.ignoreNullFields", "true", "Leave fields that are NULL out of the JSON that is written.",
			boolean(func(s *Settings, on bool) { s.JSONKeepsNulls = !on })},
		{"spark.sql.columnNameOfCorruptRecord", Default().CorruptColumn, "The field of a schema that takes the text of malformed JSON and CSV.",
			func(s *Settings, _, value string) error { s.CorruptColumn = value; return nil }},
		{"spark.sql.legacy.followThreeValuedLogicInArrayExists", "true", "Let exists return NULL when its function does and no element satisfies it.",
			boolean(func(s *Settings, on bool) { s.ExistsIsNeverUnknown = !on })},
		{"spark.sql.legacy.negativeIndexInArrayInsert", "false", "Make array_insert put a value before the element that a negative index names.",
			boolean(func(s *Settings, on bool) { s.InsertsBeforeNegativeIndex = on })},
		{"spark.sql.legacy.percentileDiscCalculation", "false", "Make percentile_disc round the position of a continuous percentile down.",
			boolean(func(s *Settings, on bool) { s.DiscretePercentileRoundsDown = on })},
		{"spark.sql.legacy.statisticalAggregate", "false", "Return NaN instead of NULL from a statistic of too few rows.",
			boolean(func(s *Settings, on bool) { s.StatisticsGiveNaN = on })},
		{"spark.sql.mapKeyDedupPolicy", "EXCEPTION", "What a repeated key does where a map is made: EXCEPTION, or LAST_WIN to keep its last value.",
			func(s *Settings, key, value string) error {
				s.LastMapKeyWins = strings.EqualFold(value, "LAST_WIN")
				return oneOf("EXCEPTION", "LAST_WIN")(s, key, strings.ToUpper(value))
			}},
		{"spark.sql.optimizer.excludedRules", "", "Optimizer rules to leave out, separated by commas; * stands for all.",
			applyExcludedRules},
		{"spark.sql.parquet.filterPushdown", "true", "Let scans apply filters themselves and skip what cannot match.",
			boolean(func(s *Settings, on bool) { s.FilterPushdown = on })},
		{"spark.carbide.batchRows", strconv.Itoa(Default().BatchRows), "The most rows that an operator puts in one batch.",
			applyBatchRows},
		{"spark.local.dir", "", "The folder for spill files. The default is spill under CARBIDE_HOME.",
			func(s *Settings, _, value string) error { s.SpillFolder = value; return nil }},
		{"spark.carbide.operatorMemory", "0", "The most bytes that one operator holds before it spills. Zero leaves that to the memory budget.",
			func(s *Settings, key, value string) error {
				s.OperatorMemory, _ = strconv.ParseInt(strings.TrimSpace(value), 10, 64)
				return integer(s, key, value)
			}},
	}
}

func readByClients() []Setting {
	const doc = ReadByClient
	flag, number := boolean(func(*Settings, bool) {}), integer
	return []Setting{
		{"spark.connect.session.planCompression.threshold", "-1", doc, only("-1")},
		{"spark.connect.session.planCompression.defaultAlgorithm", "NONE", doc, only("NONE")},
		{"spark.sql.connect.serverStacktrace.enabled", "true", doc, flag},
		{"spark.sql.execution.arrow.pyspark.enabled", "false", doc, flag},
		{"spark.sql.execution.arrow.pyspark.selfDestruct.enabled", "false", doc, flag},
		{"spark.sql.execution.pandas.inferPandasDictAsMap", "false", doc, flag},
		{"spark.sql.execution.pandas.structHandlingMode", "legacy", doc, oneOf("legacy", "row", "dict")},
		{"spark.sql.execution.pythonUDF.arrow.enabled", "false", doc, flag},
		{"spark.sql.execution.pythonUDTF.arrow.enabled", "false", doc, flag},
		{"spark.sql.pyspark.inferNestedDictAsStruct.enabled", "false", doc, flag},
		{"spark.sql.pyspark.jvmStacktrace.enabled", "false", doc, flag},
		{"spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled", "false", doc, flag},
		{"spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled", "false", doc, flag},
		{"spark.sql.pyspark.plotting.max_rows", "1000", doc, number},
		{"spark.sql.repl.eagerEval.enabled", "false", doc, flag},
		{"spark.sql.repl.eagerEval.maxNumRows", "20", doc, number},
		{"spark.sql.repl.eagerEval.truncate", "20", doc, number},
		{"spark.sql.session.localRelationCacheThreshold", "1048576", doc, number},
		{"spark.sql.session.localRelationChunkSizeRows", "1000000", doc, number},
		{"spark.sql.session.localRelationChunkSizeBytes", "16777216", doc, number},
		{"spark.sql.session.localRelationBatchOfChunksSizeBytes", "1073741824", doc, number},
		{"spark.sql.session.localRelationSizeLimit", "3221225472", doc, number},
	}
}

// withoutEffect are the tuning settings that programs commonly read back.
// Undeclared ones are accepted too, but have no default to show.
func withoutEffect() []Setting {
	const doc = NoEffect
	flag, anything := boolean(func(*Settings, bool) {}), func(*Settings, string, string) error { return nil }
	return []Setting{
		{"spark.sql.broadcastTimeout", "300", doc, anything},
		{"spark.sql.cbo.enabled", "false", doc, flag},
		{"spark.sql.files.maxPartitionBytes", "134217728b", doc, anything},
	}
}

// fixedAtDefault are the settings that change results in Spark, and of which
// Carbide implements the default only.
func fixedAtDefault() []Setting {
	keysByDefault := map[string][]string{
		"true": {
			"optimizer.decorrelateInnerQuery.enabled", "optimizer.decorrelateJoinPredicate.enabled",
			"optimizer.decorrelateLimit.enabled", "optimizer.decorrelateOffset.enabled",
			"optimizer.decorrelatePredicateSubqueriesInJoinPredicate.enabled", "optimizer.decorrelateSetOps.enabled",
			"optimizer.decorrelateSubqueryPreventConstantHoldingForCountBug.enabled",
			"optimizer.decorrelateUnionOrSetOpUnderLimit.enabled", "optimizer.wrapExistsInAggregateFunction",
			"optimizer.optimizeUncorrelatedInSubqueriesInJoinCondition.enabled", "analyzer.preferColumnOverLcaInArrayIndex",
			"prioritizeOrdinalResolutionInSort.enabled", "operatorPipeSyntaxEnabled", "runSQLOnFiles", "defaultColumn.enabled",
			"defaultColumn.useNullsForMissingDefaultValues", "json.enablePartialResults", "json.enableExactStringParsing",
			"enforceTypeCoercionBeforeUnionDeduplication.enabled", "jsonGenerator.writeNullIfWithDefaultValue",
			"allowNamedFunctionArguments", "crossJoin.enabled",
			"icu.caseMappings.enabled",
			"legacy.sizeOfNull",
			"parquet.inferTimestampNTZ.enabled",
			"parquet.int96AsTimestamp", "retainGroupColumns", "selfJoinAutoResolveAmbiguity",
			"variable.substitute", "optimizer.scalarSubqueryUseSingleJoin",
			"optimizer.pullOutNestedDataOuterRefExpressions.enabled",
		},
		"false": {
			"optimizer.decorrelateSubqueryLegacyIncorrectCountHandling.enabled",
			"analyzer.allowSubqueryExpressionsInLambdasOrHigherOrderFunctions", "stableDerivedColumnAlias.enabled", "timeType.enabled",
			"geospatial.enabled", "variant.allowDuplicateKeys",

			"execution.arrow.useLargeVarTypes",

			"legacy.allowNegativeScaleOfDecimal",

			"legacy.createHiveTableByDefault", "legacy.interval.enabled",
			"legacy.parquet.nanosAsLong",
			"parquet.binaryAsString", "parquet.fieldId.read.enabled", "parquet.int96TimestampConversion",
			"parquet.writeLegacyFormat",
			"preserveCharVarcharTypeInfo",
			"optimizer.decorrelateExistsSubqueryLegacyIncorrectCountHandling.enabled",
		},
		"CORRECTED": {
			"parquet.datetimeRebaseModeInRead",
			"parquet.datetimeRebaseModeInWrite", "parquet.int96RebaseModeInRead", "parquet.int96RebaseModeInWrite",
		},
	}
	var settings []Setting
	for value, keys := range keysByDefault {
		for _, key := range keys {
			settings = append(settings, Setting{"spark.sql." + key, value, OnlyDefault, only(value)})
		}
	}
	return settings
}

// Families of keys that are judged without being declared one by one.
var (
	changingResults = []string{"spark.sql.legacy.", "spark.sql.ansi.", "spark.sql.parser.", "spark.sql.decimalOperations."}
	fixedAtStart    = []string{"spark.driver.", "spark.executor.", "spark.memory.", WarehouseKey, CatalogKey, "spark.sql.extensions"}
)

func inFamily(key string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func boolean(set func(*Settings, bool)) func(*Settings, string, string) error {
	return func(s *Settings, key, value string) error {
		word := strings.ToLower(strings.TrimSpace(value))
		if word != "true" && word != "false" {
			return sqlerr.SettingTypeMismatch.New("%s takes true or false, not '%s'.", key, value)
		}
		set(s, word == "true")
		return nil
	}
}

func integer(_ *Settings, key, value string) error {
	if _, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64); err != nil {
		return sqlerr.SettingTypeMismatch.New("%s takes a whole number, not '%s'.", key, value)
	}
	return nil
}

func oneOf(options ...string) func(*Settings, string, string) error {
	return func(_ *Settings, key, value string) error {
		if !slices.Contains(options, value) {
			return sqlerr.SettingNotAnOption.New("%s takes one of %s, not '%s'.", key, strings.Join(options, ", "), value)
		}
		return nil
	}
}

func only(supported string) func(*Settings, string, string) error {
	return func(_ *Settings, key, value string) error {
		if !strings.EqualFold(strings.TrimSpace(value), supported) {
			return sqlerr.Unsupported.New("Setting %s to '%s' is not supported; only its default, '%s', is.", key, value, supported)
		}
		return nil
	}
}

func applyTimeZone(s *Settings, key, value string) error {
	zone, ok := civil.LoadLocation(value)
	if !ok {
		return sqlerr.SettingTimeZone.New("%s takes a region such as Europe/Paris or an offset such as +01:00, not '%s'.", key, value)
	}
	s.TimeZone = zone
	return nil
}

func applyExcludedRules(s *Settings, _, value string) error {
	s.ExcludedRules = strings.Fields(strings.ReplaceAll(value, ",", " "))
	return nil
}

func applyBatchRows(s *Settings, key, value string) error {
	rows, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || rows < 1 || rows > maxBatchRows {
		return sqlerr.SettingTypeMismatch.New("%s takes a number from 1 to %d, not '%s'.", key, maxBatchRows, value)
	}
	s.BatchRows = rows
	return nil
}
