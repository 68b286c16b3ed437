package deltalog

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// Property is a key of a table's configuration that has a meaning.
type Property struct {
	Key, Default string
	valid        func(string) bool
	// wants describes the valid values.
	wants string
}

var properties = map[string]*Property{} // by lower-case key

func declare(name, otherwise, wants string, valid func(string) bool) *Property {
	p := &Property{"delta." + name, otherwise, valid, wants}
	properties[strings.ToLower(p.Key)] = p
	return p
}

func choice(name, otherwise string, options ...string) *Property {
	return declare(name, otherwise, strings.Join(options, " or "), func(value string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return strings.EqualFold(option, value) })
	})
}

func flag(name string) *Property { return choice(name, "false", "true", "false") }

func number(name, otherwise string, least int64) *Property {
	return declare(name, otherwise, "a whole number from "+strconv.FormatInt(least, 10)+" up", func(value string) bool {
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && n >= least
	})
}

func duration(name, otherwise string) *Property {
	return declare(name, otherwise, "a duration without months, such as 'interval 7 days'", func(value string) bool {
		_, ok := parseDuration(value)
		return ok
	})
}

func anything(name string) *Property { return declare(name, "", "", func(string) bool { return true }) }

// The properties that take effect.
var (
	AppendOnly             = flag("appendOnly")
	ChangeFeed             = flag("enableChangeDataFeed")
	WriteDeletionVectors   = flag("enableDeletionVectors")
	WidenTypes             = flag("enableTypeWidening")
	TrackRows              = flag("enableRowTracking")
	RowTrackingSuspended   = flag("rowTrackingSuspended")
	RowIDColumn            = anything("rowTracking.materializedRowIdColumnName")
	RowVersionColumn       = anything("rowTracking.materializedRowCommitVersionColumnName")
	InCommitTimestamps     = flag("enableInCommitTimestamps")
	TimestampsSinceVersion = number("inCommitTimestampEnablementVersion", "0", 0)
	TimestampsSince        = number("inCommitTimestampEnablementTimestamp", "0", 0)
	MappingMode            = choice("columnMapping.mode", "none", "none", "name", "id")
	MaxColumnID            = number("columnMapping.maxColumnId", "0", 0)
	IndexedColumns         = number("dataSkippingNumIndexedCols", "32", -1)
	StatsColumns           = anything("dataSkippingStatsColumns")
	CheckpointInterval     = number("checkpointInterval", "10", 1)
	CheckpointPolicy       = choice("checkpointPolicy", "classic", "classic", "v2")
	LogRetention           = duration("logRetentionDuration", "interval 30 days")
	DeletedFileRetention   = duration("deletedFileRetentionDuration", "interval 1 week")
	ExpiredLogCleanup      = choice("enableExpiredLogCleanup", "true", "true", "false")
	OptimizeWrite          = flag("autoOptimize.optimizeWrite")
	AutoCompact            = choice("autoOptimize.autoCompact", "false", "true", "false", "auto", "legacy")
	IsolationLevel         = choice("isolationLevel", "Serializable", "Serializable", "WriteSerializable")
	Compression            = choice("parquet.compression.codec", "snappy", "uncompressed", "none", "snappy", "gzip", "lz4", "lz4_raw", "zstd")
	MinReaderVersion       = number("minReaderVersion", "1", 1)
	MinWriterVersion       = number("minWriterVersion", "1", 1)
	TargetFileSize         = declare("targetFileSize", "", "a size such as 128mb", func(value string) bool { return ParseSize(value) > 0 })
)

// These are kept for other engines, whose work they tune.
var _ = []*Property{
	flag("autoOptimize"), flag("randomizeFilePrefixes"), number("randomPrefixLength", "2", 1), flag("tuneFileSizesForRewrites"),
	flag("checkpoint.writeStatsAsJson"), flag("checkpoint.writeStatsAsStruct"), number("dataSkippingStringPrefixLength", "32", 0),
	duration("setTransactionRetentionDuration", ""), duration("checkpointRetentionDuration", ""), anything("parquet.format.version"),
}

// The beginnings of keys that end in a name.
const (
	ConstraintPrefix = "delta.constraints."
	FeaturePrefix    = "delta.feature."
)

// CheckProperty returns the proper spelling of a key that a user sets, if its value is valid.
func CheckProperty(key, value string) (string, error) {
	lower := strings.ToLower(key)
	switch p := properties[lower]; {
	case p != nil && !p.valid(value):
		return "", sqlerr.DeltaInvalidProperty.New("The table property %s takes %s, not '%s'.", p.Key, p.wants, value)
	case p != nil:
		return p.Key, nil
	case strings.HasPrefix(lower, ConstraintPrefix):
		return "", sqlerr.DeltaInvalidProperty.New("%s is a constraint. Use ALTER TABLE ... ADD CONSTRAINT.", key)
	case strings.HasPrefix(lower, FeaturePrefix):
		if !strings.EqualFold(value, "supported") && !strings.EqualFold(value, "enabled") {
			return "", sqlerr.DeltaInvalidProperty.New("The table property %s takes 'supported', not '%s'.", key, value)
		}
		name, err := FeatureNamed(key[len(FeaturePrefix):])
		return FeaturePrefix + name, err
	case strings.HasPrefix(lower, "delta."):
		return "", sqlerr.DeltaUnknownProperty.New("The table property %s is unknown or not supported.", key)
	default:
		return key, nil
	}
}

// Spelling returns a key as tables have it.
func Spelling(key string) string {
	if p := properties[strings.ToLower(key)]; p != nil {
		return p.Key
	}
	return key
}

// Text returns a property's value, or its default.
func (m *Metadata) Text(p *Property) string {
	if value, ok := m.Configuration[p.Key]; ok {
		return value
	}
	return p.Default
}

// Flag returns a property that is true or false.
func (m *Metadata) Flag(p *Property) bool { return strings.EqualFold(m.Text(p), "true") }

// Number returns the default in place of a value that is invalid.
func (m *Metadata) Number(p *Property) int64 {
	value := m.Text(p)
	if !p.valid(value) {
		value = p.Default
	}
	n, _ := strconv.ParseInt(value, 10, 64)
	return n
}

// forever is a duration that can still be taken from the present time.
const forever = time.Duration(math.MaxInt64)

// Duration returns how long something is kept: for ever, if the value is invalid.
func (m *Metadata) Duration(p *Property) time.Duration {
	if d, ok := parseDuration(m.Text(p)); ok {
		return d
	}
	return forever
}

func parseDuration(value string) (time.Duration, bool) {
	interval, outcome := text.ParseCalendarInterval([]byte(value))
	hours := float64(interval.Days)*24 + float64(interval.Microseconds)/3.6e9
	if outcome != text.Valid || interval.Months != 0 || hours < 0 {
		return 0, false
	}
	return Hours(hours), true
}

// Hours is a number of hours that is not negative as a duration, the longest if it is longer.
func Hours(hours float64) time.Duration {
	if hours >= forever.Hours() {
		return forever
	}
	return time.Duration(hours * float64(time.Hour))
}

// ParseSize reads bytes with a suffix such as mb, and returns 0 for anything else.
func ParseSize(value string) int64 {
	value = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(value)), "b")
	shift := 0
	if digits := strings.TrimRight(value, "kmgt"); len(digits) == len(value)-1 {
		value, shift = digits, 10*(1+strings.IndexByte("kmgt", value[len(digits)]))
	}
	n, err := strconv.ParseUint(value, 10, 62-shift)
	if err != nil {
		return 0
	}
	return int64(n) << shift
}
