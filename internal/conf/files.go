package conf

import (
	"maps"
	"strings"
)

// fileSettings are those that stand for an option of every reader or writer that does not give it.
func fileSettings() []Setting {
	option := func(key, name, otherwise, doc string, valid func(*Settings, string, string) error) Setting {
		return Setting{"spark.sql." + key, otherwise, doc, func(s *Settings, key, value string) error {
			if err := valid(s, key, value); err != nil {
				return err
			}
			options := map[string]string{} // earlier queries still read the old map
			maps.Copy(options, s.FileOptions)
			if options[name] = strings.TrimSpace(value); strings.EqualFold(options[name], otherwise) {
				delete(options, name)
			}
			if s.FileOptions = options; len(options) == 0 {
				s.FileOptions = nil
			}
			return nil
		}}
	}
	flag, among := boolean(func(*Settings, bool) {}), func(options ...string) func(*Settings, string, string) error {
		return choice(func(*Settings, int) {}, options...)
	}
	return []Setting{
		option("files.ignoreCorruptFiles", "ignoreCorruptFiles", "false", "Leave out what cannot be read of a damaged file.", flag),
		option("files.ignoreMissingFiles", "ignoreMissingFiles", "false", "Leave out files that vanish while a query runs.", flag),
		option("files.ignoreInvalidPartitionPaths", "ignoreInvalidPartitionPaths", "false", "Leave out folders that are no partitions of a partitioned table.", flag),
		option("files.maxRecordsPerFile", "maxRecordsPerFile", "0", "The most rows to write to one file. Zero sets no limit.", integer),
		option("sources.partitionColumnTypeInference.enabled", "inferPartitionTypes", "true", "Give partition columns the types that their values have, instead of STRING.", flag),
		option("parquet.mergeSchema", "parquet.mergeSchema", "false", "Read the columns of all Parquet files, instead of the first one's.", flag),
		option("parquet.compression.codec", "parquet.compression", "snappy", "How Parquet files are compressed.",
			among("none", "uncompressed", "snappy", "gzip", "lzo", "brotli", "lz4", "lz4_raw", "zstd")),
	}
}
