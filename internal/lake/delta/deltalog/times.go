package deltalog

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Timeline is the commits that the log still has, and when each was made.
type Timeline struct {
	log *Log
	// Versions ascend.
	Versions []int64
	// Earliest is the first version that can be read as a whole.
	Earliest int64
	// fileTimes are those of the first commits, which carry no time of their own. They ascend strictly.
	fileTimes []int64
}

// Timeline returns the commits up to the snapshot's.
func (s *Snapshot) Timeline(ctx context.Context) (*Timeline, error) {
	found, err := s.list(ctx, 0)
	if err != nil {
		return nil, err
	}
	t := &Timeline{log: s.Log, Earliest: found.earliest()}
	t.Versions = slices.DeleteFunc(found.commits, func(version int64) bool { return version > s.Version })
	for i, version := range t.Versions {
		if s.Metadata.Flag(InCommitTimestamps) && version >= s.Metadata.Number(TimestampsSinceVersion) {
			break
		}
		millis, err := s.fileTime(ctx, version)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			millis = max(millis, t.fileTimes[i-1]+1)
		}
		t.fileTimes = append(t.fileTimes, millis)
	}
	return t, nil
}

func (l *Log) fileTime(ctx context.Context, version int64) (int64, error) {
	object, err := l.Store.Stat(ctx, l.path(commitName(version)))
	if err != nil {
		return 0, unreadable(l.path(commitName(version)), err)
	}
	return object.Modified.UnixMilli(), nil
}

// Time returns when the snapshot's commit was made, in milliseconds.
func (s *Snapshot) Time(ctx context.Context) (int64, error) {
	if s.Metadata.Flag(InCommitTimestamps) {
		return s.ownTime(ctx, s.Version)
	}
	return s.fileTime(ctx, s.Version)
}

func (l *Log) ownTime(ctx context.Context, version int64) (int64, error) {
	actions, err := l.Read(ctx, version)
	if err != nil {
		return 0, err
	}
	if own := InfoOf(actions).InCommitTimestamp; own != nil {
		return *own, nil
	}
	return 0, sqlerr.DeltaCorruptLog.New("Version %d of %s lacks the in-commit timestamp that its table requires.", version, l.Root)
}

// Time returns when the i-th of Versions was made, in milliseconds.
func (t *Timeline) Time(ctx context.Context, i int) (int64, error) {
	if i < len(t.fileTimes) {
		return t.fileTimes[i], nil
	}
	return t.log.ownTime(ctx, t.Versions[i])
}

// After returns the place in Versions of the first commit after an instant in microseconds.
func (t *Timeline) After(ctx context.Context, instant int64) (_ int, err error) {
	later := func(i int) bool {
		millis, failure := t.Time(ctx, i)
		if failure != nil {
			err = failure
		}
		return millis*1000 > instant
	}
	// The files of a table that was copied may be younger than the times in its later commits.
	if own := len(t.fileTimes); own < len(t.Versions) && !later(own) {
		return own + sort.Search(len(t.Versions)-own, func(i int) bool { return later(own + i) }), err
	}
	return sort.Search(len(t.fileTimes), later), err
}

// VersionAt returns the version that was the newest at an instant. Unless
// orLatest, it must not lie after the last commit, where the answer could still change.
func (t *Timeline) VersionAt(ctx context.Context, instant int64, orLatest bool, zone *time.Location) (int64, error) {
	spell := func(micros int64) string { return time.UnixMicro(micros).In(zone).Format("2006-01-02 15:04:05.999") }
	first, _ := slices.BinarySearch(t.Versions, t.Earliest)
	if first == len(t.Versions) {
		return 0, sqlerr.DeltaTruncatedLog.New("The log of %s has no commit to take a time from.", t.log.Root)
	}
	after, err := t.After(ctx, instant)
	if err != nil {
		return 0, err
	}
	millis, err := t.Time(ctx, max(after-1, first))
	switch {
	case err != nil:
		return 0, err
	case after <= first:
		return 0, sqlerr.DeltaTimestampTooEarly.New("%s is before the earliest version of %s, which is from %s.", spell(instant), t.log.Root, spell(millis*1000))
	case after == len(t.Versions) && instant/1000 > millis && !orLatest:
		return 0, sqlerr.DeltaTimestampTooLate.New("%s is after the latest version of %s, which is from %s.", spell(instant), t.log.Root, spell(millis*1000))
	}
	return t.Versions[after-1], nil
}
