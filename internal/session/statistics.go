package session

import (
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/lake/catalog"
)

// columnFigures are what ANALYZE TABLE finds out about a column, by their names in DESCRIBE.
var columnFigures = []string{"min", "max", "num_nulls", "distinct_count", "avg_col_len", "max_col_len"}

// measure returns the size and the digest of the files of a table, or of some of its partitions.
func (c *command) measure(table *object, partitions []catalog.Partition) *catalog.Statistics {
	statistics, digest := &catalog.Statistics{}, xxh3.New()
	for _, file := range must(table.List(c.ctx, partitions)).Files {
		_, _ = fmt.Fprintln(digest, filepath.Base(file.Path), file.Size, file.Modified.UnixNano()) // a hash takes anything
		statistics.Bytes += file.Size
	}
	statistics.Files = strconv.FormatUint(digest.Sum64(), 16)
	return statistics
}

// current returns statistics if they were taken of the files that are there now, and otherwise nil.
func (c *command) current(table *object, partitions []catalog.Partition, statistics *catalog.Statistics) *catalog.Statistics {
	if statistics == nil || c.measure(table, partitions).Files != statistics.Files {
		return nil
	}
	return statistics
}
