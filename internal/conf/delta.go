package conf

import "strings"

// DeltaPrefix begins the keys of Delta Lake's settings.
const DeltaPrefix = "spark.databricks.delta."

// Delta Lake's settings, without their prefix.
const (
	DeltaAutoMerge      = "schema.autoMerge.enabled"
	DeltaRetentionCheck = "retentionDurationCheck.enabled"
	DeltaOptimizeWrite  = "optimizeWrite.enabled"
	DeltaAutoCompact    = "autoCompact.enabled"
	DeltaCompactFiles   = "autoCompact.minNumFiles"
	DeltaMaxFileSize    = "optimize.maxFileSize"
	DeltaUserMetadata   = "commitInfo.userMetadata"
	DeltaTxnAppID       = "write.txnAppId"
	DeltaTxnVersion     = "write.txnVersion"
	// DeltaDefaults is followed by a table property without its "delta.".
	DeltaDefaults = "properties.defaults."
)

func forDelta() []Setting {
	anything := func(*Settings, string, string) error { return nil }
	unsetOr := func(check func(*Settings, string, string) error) func(*Settings, string, string) error {
		return func(s *Settings, key, value string) error {
			if value == "" {
				return nil
			}
			return check(s, key, value)
		}
	}
	flag := boolean(func(*Settings, bool) {})
	return []Setting{
		{DeltaPrefix + DeltaAutoMerge, "false", "Let writes and MERGE add the columns that a Delta table lacks.", flag},
		{DeltaPrefix + DeltaRetentionCheck, "true", "Refuse a VACUUM that keeps files for less time than the table asks.", flag},
		{DeltaPrefix + DeltaOptimizeWrite, "", "Join the small files of a write before it commits. Unset leaves that to the table.", unsetOr(flag)},
		{DeltaPrefix + DeltaAutoCompact, "", "Compact partitions with many small files after a write. Unset leaves that to the table.", anything},
		{DeltaPrefix + DeltaCompactFiles, "50", "The number of small files from which auto compaction takes a partition.", integer},
		{DeltaPrefix + DeltaMaxFileSize, "", "The bytes that OPTIMIZE puts in a file. Unset leaves that to the table.", unsetOr(integer)},
		{DeltaPrefix + DeltaUserMetadata, "", "A note for the history of Delta tables.", anything},
		{DeltaPrefix + DeltaTxnAppID, "", "With write.txnVersion, makes a change to a Delta table happen only once.", anything},
		{DeltaPrefix + DeltaTxnVersion, "", "The number of the change that write.txnAppId makes.", unsetOr(integer)},
	}
}

func deltaSettings(values map[string]string) (found map[string]string) {
	for key, value := range values {
		if rest, ok := strings.CutPrefix(key, DeltaPrefix); ok {
			if found == nil {
				found = map[string]string{}
			}
			found[rest] = value
		}
	}
	return found
}

// DeltaFlag returns one of Delta's settings that is true or false.
func (s *Settings) DeltaFlag(key string, otherwise bool) bool {
	if value := strings.TrimSpace(s.Delta[key]); value != "" {
		return !strings.EqualFold(value, "false")
	}
	return otherwise
}
