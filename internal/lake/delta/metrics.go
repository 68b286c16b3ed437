package delta

import (
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/plan/source"
)

var jsonReplacingInvalid = jsontext.AllowInvalidUTF8(true)

func metricPairs(values map[string]int64) (pairs deltalog.Pairs) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = pairs.With(name, strconv.FormatInt(values[name], 10))
	}
	return pairs
}

// metrics describes a commit under the names that Delta Lake uses for its operation.
func (t *Transaction) metrics(s source.Summary) deltalog.Pairs {
	// A file that only gets another deletion vector does not count as removed.
	added, removed := int64(len(t.added)), int64(len(t.removed))-t.counts.vectorsAdded
	addedBytes, removedBytes := sizeOf(t.added), sizeOf(t.removed)-sizeOf(t.readded)
	var rows, vectorsRemoved int64
	for _, add := range t.added {
		rows += rowsIn(add.Stats)
	}
	for _, add := range t.removed {
		if add.DeletionVector != nil {
			vectorsRemoved++
		}
	}
	elapsed := time.Since(t.started)
	values := map[string]int64{}
	changed := func(vectors string) {
		values[vectors+"Added"], values[vectors+"Removed"], values[vectors+"Updated"] = t.counts.vectorsAdded, vectorsRemoved, t.counts.vectorsUpdated
		values["executionTimeMs"], values["scanTimeMs"], values["rewriteTimeMs"] = elapsed.Milliseconds(), s.Searching.Milliseconds(), (elapsed - s.Searching).Milliseconds()
	}
	switch s.Operation {
	case source.Merge:
		values = map[string]int64{
			"numSourceRows": s.Source, "numOutputRows": rows, "numTargetRowsCopied": t.counts.copied, "numTargetRowsInserted": s.Inserted,
			"numTargetRowsUpdated": s.MatchedUpdated + s.UnmatchedUpdated, "numTargetRowsDeleted": s.MatchedDeleted + s.UnmatchedDeleted,
			"numTargetRowsMatchedUpdated": s.MatchedUpdated, "numTargetRowsNotMatchedBySourceUpdated": s.UnmatchedUpdated,
			"numTargetRowsMatchedDeleted": s.MatchedDeleted, "numTargetRowsNotMatchedBySourceDeleted": s.UnmatchedDeleted,
			"numTargetFilesAdded": added, "numTargetFilesRemoved": removed, "numTargetChangeFilesAdded": int64(len(t.feed)),
			"numTargetBytesAdded": addedBytes, "numTargetBytesRemoved": removedBytes,
		}
		changed("numTargetDeletionVectors")
	case source.Update, source.Delete:
		values = map[string]int64{
			"numAddedFiles": added, "numRemovedFiles": removed, "numAddedBytes": addedBytes, "numRemovedBytes": removedBytes,
			"numCopiedRows": t.counts.copied, "numAddedChangeFiles": int64(len(t.feed)),
		}
		if changed("numDeletionVectors"); s.Operation == source.Update {
			values["numUpdatedRows"] = s.MatchedUpdated
		} else {
			values["numDeletedRows"] = s.MatchedDeleted
		}
	case source.Optimize:
		values = map[string]int64{
			"numAddedFiles": added, "numRemovedFiles": removed, "numAddedBytes": addedBytes, "numRemovedBytes": removedBytes,
			"numDeletionVectorsRemoved": vectorsRemoved,
		}
		sizes := slices.Sorted(slices.Values(sizesOf(t.added)))
		for quarter, name := range []string{"min", "p25", "p50", "p75", "max"} {
			if len(sizes) > 0 {
				values[name+"FileSize"] = sizes[min(len(sizes)*quarter/4, len(sizes)-1)]
			}
		}
	default:
		if added+removed > 0 {
			values = map[string]int64{"numFiles": added, "numOutputRows": rows, "numOutputBytes": addedBytes}
		}
		if len(t.removed) > 0 {
			values["numRemovedFiles"], values["numRemovedBytes"] = removed, removedBytes
		}
		if s.MatchedDeleted > 0 {
			values["numDeletedRows"], values["numCopiedRows"] = s.MatchedDeleted, t.counts.copied
		}
	}
	return metricPairs(values)
}
