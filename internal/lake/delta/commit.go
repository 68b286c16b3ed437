package delta

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
	"uuid"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	engineName = "Carbide"
	// mostAttempts is how often a commit may find its version taken.
	mostAttempts = 1000
	// longestBackoff spreads writers that keep meeting.
	longestBackoff = 20 * time.Millisecond
)

// Commit implements source.Transaction. A transaction that changes nothing makes no version.
func (t *Transaction) Commit(ctx context.Context, summary source.Summary) (source.Receipt, error) {
	defer t.Abort()
	if t.Done() {
		return source.Receipt{}, nil
	}
	if err := t.prepare(ctx); err != nil {
		return source.Receipt{}, err
	}
	t.receipt.Added, t.receipt.Removed = sizesOf(t.added), sizesOf(t.removed)
	if len(t.added)+len(t.readded)+len(t.removed)+len(t.domains) == 0 && t.progress == nil && !t.redefined() && t.protocol == t.base.Protocol {
		return t.receipt, nil
	}
	committed, err := t.publish(ctx, summary, t.metrics(summary))
	if err == nil && len(t.added) > 0 && !t.rearranges {
		t.receipt.Upkeep = t.autoCompaction(committed)
	}
	return t.receipt, err
}

func sizesOf(adds []*deltalog.Add) []int64 {
	sizes := make([]int64, len(adds))
	for i, add := range adds {
		sizes[i] = add.Size
	}
	return sizes
}

func (t *Transaction) redefined() bool { return t.layout.Metadata != t.base.Metadata }

// partitionKey is the same for the files of one partition, however their writers spelled its values.
func partitionKey(file *files.File) string { return fmt.Sprintf("%#v", file.Partition) }

// prepare adds what follows from the files that have been written.
func (t *Transaction) prepare(ctx context.Context) error {
	if t.replacesPartitions {
		set, err := t.setOf(slices.Concat(t.added, t.base.Files))
		if err != nil {
			return err
		}
		t.reads.partitions = map[string]bool{}
		for i, file := range set.all.Files {
			if key := partitionKey(file); i < len(t.added) {
				t.reads.partitions[key] = true
			} else if t.reads.partitions[key] {
				t.removed = append(t.removed, set.adds[i])
			}
		}
	}
	if len(t.removed) > 0 {
		if err := t.checkAppendOnly(); err != nil {
			return err
		}
	}
	if t.rearranges && (len(t.added) > 0 && len(t.removed) == 0 || t.redefined()) {
		return sqlerr.DeltaIllegalOption.New("With dataChange set to false, a write can only replace rows of %s by the same rows.", t.base.Root)
	}
	if err := t.noteIdentities(); err != nil {
		return err
	}
	return t.numberOldRows(ctx)
}

// noteIdentities records how far the identity columns have come.
func (t *Transaction) noteIdentities() error {
	moved := func(column source.Column) bool { return column.Identity != nil && column.Identity.(*identity).moved }
	if !slices.ContainsFunc(t.columns, moved) {
		return nil
	}
	return t.redefine(func(d *draft) error {
		for i, column := range t.columns {
			if moved(column) {
				d.schema[i] = d.schema[i].WithMeta(identityMarkKey, column.Identity.(*identity).mark)
			}
		}
		return nil
	})
}

// numberOldRows adds again the files that have no row ids when a table begins to promise them.
func (t *Transaction) numberOldRows(ctx context.Context) error {
	if !t.Exists() || !t.layout.Flag(deltalog.TrackRows) || t.base.Metadata.Flag(deltalog.TrackRows) || len(t.removed)+len(t.readded) > 0 {
		return nil
	}
	set, err := t.files()
	if err != nil {
		return err
	}
	t.reads.all, t.rearranges = true, true
	for i, add := range t.base.Files {
		if add.BaseRowID != nil {
			continue
		}
		again := *add
		if rowsIn(add.Stats) < 0 {
			rows, err := physicalRows(ctx, set.all.Files[i], add)
			if err == nil {
				again.Stats, err = loosened(add.Stats, rows)
			}
			if err != nil {
				return err
			}
		}
		t.readded = append(t.readded, &again)
	}
	return nil
}

// publish writes the next version, however many others have come first.
func (t *Transaction) publish(ctx context.Context, summary source.Summary, metrics deltalog.Pairs) (*deltalog.Snapshot, error) {
	for attempt := range mostAttempts {
		latest, err := t.base.Latest(ctx)
		if err != nil {
			return nil, err
		}
		if err := t.catchUp(ctx, latest); err != nil {
			return nil, err
		}
		actions, err := t.actions(ctx, latest, summary, metrics)
		if err != nil {
			return nil, err
		}
		switch err := latest.Write(ctx, latest.Version+1, actions); {
		case errors.Is(err, deltalog.ErrTaken):
			time.Sleep(rand.N(min(time.Duration(attempt+1)*time.Millisecond, longestBackoff)))
		case err != nil:
			t.ended = errors.Is(err, deltalog.ErrInDoubt)
			return nil, err
		default:
			t.ended = true
			t.discard(t.obsolete)
			committed := latest.After(ctx, actions)
			tidy(context.WithoutCancel(ctx), committed)
			return committed, nil
		}
	}
	return nil, sqlerr.ConcurrentWrite.New("Concurrent writers to %s took the next version %d times. Nothing was changed.", t.base.Root, mostAttempts)
}

// tidy makes a checkpoint if one is due. The commit stands whether or not that works.
func tidy(ctx context.Context, s *deltalog.Snapshot) {
	if s.Version == 0 || s.Version%s.Metadata.Number(deltalog.CheckpointInterval) != 0 {
		return
	}
	err := s.WriteCheckpoint(ctx, time.Now())
	if err == nil {
		err = s.Prune(ctx, time.Now())
	}
	if err != nil {
		slog.Warn("cannot checkpoint a Delta table", "table", s.Root, "version", s.Version, "error", err)
	}
}

// actions returns the commit as the version after previous.
func (t *Transaction) actions(ctx context.Context, previous *deltalog.Snapshot, summary source.Summary, metrics deltalog.Pairs) ([]deltalog.Action, error) {
	now := time.Now().UnixMilli()
	info := deltalog.CommitInfo{
		Timestamp: now, Operation: summary.Operation, Parameters: deltalog.PairsOf(summary.Parameters), Metrics: metrics,
		IsolationLevel: "Serializable", IsBlindAppend: new(len(t.removed)+len(t.readded) == 0 && (!t.reads.any() || !t.Exists())),
		UserMetadata: t.setting("userMetadata", conf.DeltaUserMetadata), EngineInfo: engineName, TxnID: uuid.New().String(),
	}
	if t.Exists() {
		info.ReadVersion = &t.base.Version
	}
	if t.rearranges {
		info.IsolationLevel = "SnapshotIsolation"
	}
	metadata, err := t.stamp(ctx, previous, &info)
	if err != nil {
		return nil, err
	}
	actions := []deltalog.Action{{}} // commitInfo has to come first
	if metadata != t.base.Metadata {
		actions = append(actions, deltalog.Action{Metadata: metadata})
	}
	if t.protocol != t.base.Protocol {
		actions = append(actions, deltalog.Action{Protocol: t.protocol})
	}
	if t.progress != nil {
		actions = append(actions, deltalog.Action{Txn: t.progress})
	}
	for _, name := range slices.Sorted(maps.Keys(t.domains)) {
		actions = append(actions, deltalog.Action{Domain: t.domains[name]})
	}
	for _, file := range t.removed {
		actions = append(actions, deltalog.Action{Remove: file.Removal(now, !t.rearranges)})
	}
	for _, file := range slices.Concat(t.readded, t.added) {
		add := *file
		add.DataChange = !t.rearranges
		actions = append(actions, deltalog.Action{Add: &add})
	}
	for _, file := range t.feed {
		actions = append(actions, deltalog.Action{Change: file})
	}
	if t.protocol.Supports(deltalog.RowTracking) && !metadata.Flag(deltalog.RowTrackingSuspended) {
		if actions, err = numberRows(actions, previous); err != nil {
			return nil, err
		}
		info.Tags = info.Tags.With("delta.rowTracking.preserved", strconv.FormatBool(len(t.removed) == 0 || len(t.added) == 0))
	}
	actions[0].CommitInfo, err = json.Marshal(info, jsonReplacingInvalid)
	return actions, err
}

// stamp gives the commit a time of its own, if the table keeps those. It returns the metadata, which records since when.
func (t *Transaction) stamp(ctx context.Context, previous *deltalog.Snapshot, info *deltalog.CommitInfo) (*deltalog.Metadata, error) {
	metadata := t.layout.Metadata
	if !t.uses(deltalog.InCommitTimestamps, deltalog.InCommitTimestamp) {
		return metadata, nil
	}
	info.InCommitTimestamp = &info.Timestamp
	if previous.Version < 0 {
		return metadata, nil
	}
	before, err := previous.Time(ctx)
	if info.Timestamp = max(info.Timestamp, before+1); err != nil || previous.Metadata.Flag(deltalog.InCommitTimestamps) {
		return metadata, err
	}
	enabling := *metadata
	enabling.Configuration = maps.Clone(metadata.Configuration)
	enabling.Configuration[deltalog.TimestampsSinceVersion.Key] = strconv.FormatInt(previous.Version+1, 10)
	enabling.Configuration[deltalog.TimestampsSince.Key] = strconv.FormatInt(info.Timestamp, 10)
	return &enabling, nil
}

const rowTrackingDomain = "delta.rowTracking"

// numberRows gives the rows of new files ids above all so far.
func numberRows(actions []deltalog.Action, previous *deltalog.Snapshot) ([]deltalog.Action, error) {
	state := struct {
		Mark int64 `json:"rowIdHighWaterMark"`
	}{-1}
	if domain := previous.Domains[rowTrackingDomain]; domain != nil {
		if err := json.Unmarshal([]byte(domain.Configuration), &state); err != nil {
			return nil, sqlerr.DeltaCorruptLog.New("Cannot read the last row id of %s: %w.", previous.Root, err)
		}
	}
	before := state.Mark
	for _, action := range actions {
		if add := action.Add; add != nil && add.BaseRowID == nil {
			rows := rowsIn(add.Stats)
			if rows < 0 {
				return nil, sqlerr.Unsupported.New("%s tracks its rows, but the log does not say how many %s has.", previous.Root, add.Path)
			}
			add.BaseRowID, add.RowCommitVersion, state.Mark = new(state.Mark+1), new(previous.Version+1), state.Mark+rows
		}
	}
	if state.Mark == before {
		return actions, nil
	}
	described, err := json.Marshal(state)
	return append(actions, deltalog.Action{Domain: &deltalog.Domain{Name: rowTrackingDomain, Configuration: string(described)}}), err
}
