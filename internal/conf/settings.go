// Package conf declares the settings of a session.
package conf

import "time"

// Settings are the values that one query runs under. They never change once
// the query has them, so any goroutine may read them.
type Settings struct {
	ANSI          bool
	CaseSensitive bool
	// JSONKeepsNulls makes JSON writers keep the fields that are NULL, unless an option says otherwise.
	JSONKeepsNulls bool
	// CorruptColumn names the field for the text of malformed records, unless an option does.
	CorruptColumn string
	// These keep what older versions of Spark did.
	ExistsIsNeverUnknown, InsertsBeforeNegativeIndex, StatisticsGiveNaN, DiscretePercentileRoundsDown bool
	// LastMapKeyWins lets a key repeat where a map is made, and keeps its last value.
	LastMapKeyWins bool
	TimeZone       *time.Location
	// Now is when the query began, which current_timestamp returns throughout.
	Now time.Time
	// BatchRows is the most rows that a source or operator puts in one batch.
	BatchRows int
	// ExcludedRules names optimizer rules to leave out; "*" stands for all.
	ExcludedRules []string
	// FilterPushdown lets scans apply filters themselves.
	FilterPushdown bool
	// SpillFolder holds the files of operators that spill. Empty stands for one under Home.
	SpillFolder string
	// OperatorMemory, if positive, is the most that one operator holds before it spills.
	OperatorMemory int64
	// Delta holds the settings whose keys begin with DeltaPrefix, by the rest of their keys.
	Delta map[string]string
	// Outside holds the settings of object stores and of other catalogs, which may be secret.
	Outside map[string]string
	// RecursionLevels and RecursionRows limit a recursive CTE, unless they are negative.
	RecursionLevels, RecursionRows int64
	Tables
	Python  Python
	Cluster Cluster
	Syntax
	Resolution
	Tuning
	Expressions
}

// Default returns the settings of a new session in UTC.
func Default() *Settings {
	return &Settings{Python: Python{BatchRows: defaultPythonRows}, Tuning: defaultTuning, Cluster: defaultCluster, Tables: Tables{DefaultFormat: "parquet"}, ANSI: true, RecursionLevels: defaultRecursionLevels, RecursionRows: defaultRecursionRows, TimeZone: time.UTC, Now: time.Now(), BatchRows: 2048, CorruptColumn: "_corrupt_record", FilterPushdown: true}
}
