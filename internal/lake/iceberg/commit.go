package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	engineName = "Carbide"
	// mostAttempts is how often a commit may find that another came first, and mostDoubts how often it may get no answer.
	mostAttempts, mostDoubts = 1000, 8
	longestBackoff           = 3 // as an attempt of objstore.Backoff
)

// Commit implements source.Transaction. A transaction that changes nothing makes no version.
func (t *Transaction) Commit(ctx context.Context, _ source.Summary) (_ source.Receipt, err error) {
	defer t.Abort()
	defer sqlerr.Recover(&err)
	for _, e := range t.added {
		t.receipt.Added = append(t.receipt.Added, e.File.Size)
	}
	for _, file := range t.touched {
		t.receipt.Removed = append(t.receipt.Removed, file.File.Size)
	}
	if t.Exists() && len(t.edits) == 0 && !t.changesRows() {
		return t.receipt, nil
	}
	if err := t.publish(ctx, &snapshotter{Transaction: t, id: rand.Int64N(math.MaxInt64) + 1}); err != nil {
		return t.receipt, logged.Failed(t.draft.Location, err)
	}
	t.ended = true
	t.discard(t.obsolete)
	return t.receipt, nil
}

func (t *Transaction) changesRows() bool {
	return len(t.added)+len(t.dropped) > 0 || t.emptied && t.target.snapshot != nil
}

// publish makes the next version, however many others come first. Every attempt has the
// same snapshot id, by which a later one knows that an earlier has succeeded unseen.
func (t *Transaction) publish(ctx context.Context, s *snapshotter) error {
	var doubted []*spec.Metadata
	for attempt := 0; attempt < mostAttempts; attempt++ {
		latest, err := t.home.Load(ctx)
		if err == nil && latest != nil && slices.ContainsFunc(doubted, func(tried *spec.Metadata) bool { return t.isIn(latest, tried, s.id) }) {
			t.draft = latest
			return nil
		}
		var next *spec.Metadata
		if err == nil {
			next, err = t.rebase(ctx, latest, s)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil && doubted != nil {
			return fmt.Errorf("%v; %w", err, errInDoubt) //nolint:errorlint // the doubt matters more than the class of its cause
		} else if err != nil {
			return err
		}
		// From here on a cancellation could only hide the outcome.
		switch err := t.home.Commit(context.WithoutCancel(ctx), latest, next); {
		case err == nil:
			t.draft = &Version{Metadata: next, Stores: t.draft.Stores}
			return nil
		case errors.Is(err, errInDoubt):
			if t.ended, doubted, ctx = true, append(doubted, next), context.WithoutCancel(ctx); len(doubted) == mostDoubts {
				return err
			}
		case errors.Is(err, errTaken):
			t.discard(s.attempted)
		default:
			return err
		}
		_ = objstore.Backoff(ctx, min(attempt, longestBackoff)) // the next round sees a cancellation
	}
	return sqlerr.IcebergConflict.New("Concurrent writers to %s came first %d times.", t.draft.Location, mostAttempts)
}

// isIn reports whether an attempt has become a table's version, or one before that.
func (t *Transaction) isIn(latest *Version, tried *spec.Metadata, snapshot int64) bool {
	if t.changesRows() {
		return latest.Snapshot(snapshot) != nil
	}
	_, updates := difference(latest.Metadata, tried)
	return latest.UUID == tried.UUID && len(updates) == 0
}

func conflict(what string, version *Version) error {
	return sqlerr.IcebergConflict.New("A concurrent change has %s %s. Nothing was changed, so run the statement again.", what, version.Location)
}

// rebase returns the latest version with the transaction's changes, if that is the same as having begun after it.
func (t *Transaction) rebase(ctx context.Context, latest *Version, s *snapshotter) (*spec.Metadata, error) {
	next := &Version{Stores: t.draft.Stores}
	switch {
	case !t.Exists() && latest != nil:
		return nil, sqlerr.TableAlreadyExists.New("A concurrent statement has created the table at %s.", latest.Location)
	case !t.Exists():
		next.Metadata = t.draft.Clone()
	case latest == nil || latest.UUID != t.base.UUID:
		return nil, conflict("dropped or replaced", t.base)
	case latest.SchemaID != t.base.SchemaID || latest.LastColumnID != t.base.LastColumnID || latest.SpecID != t.base.SpecID ||
		len(latest.Specs) != len(t.base.Specs) || latest.FormatVersion != t.base.FormatVersion:
		return nil, conflict("altered", t.base)
	case t.branch != spec.MainBranch && latest.Refs[t.branch].Type != spec.Branch:
		return nil, conflict("dropped the branch of", t.base)
	default:
		next.Metadata = latest.Clone()
		for _, edit := range t.edits {
			if err := edit(next.Metadata); err != nil {
				return nil, err
			}
		}
		if err := t.validate(ctx, next); err != nil {
			return nil, err
		}
	}
	if next.Updated = max(time.Now().UnixMilli(), next.Updated); !t.changesRows() {
		return next.Metadata, nil
	}
	return next.Metadata, s.addTo(ctx, next)
}

// validate repeats the planning of each scan on the latest snapshot. It must find the same files with the same deletes.
func (t *Transaction) validate(ctx context.Context, latest *Version) error {
	now, err := newTable(t.home, latest, t.branch, t.settings)
	switch {
	case err != nil || !t.changesRows():
		return err
	case slices.ContainsFunc(t.readWhole, func(id int64) bool { return id != now.snapshotID() }):
		return conflict("changed the rows of", t.base)
	case now.snapshotID() == t.target.snapshotID():
		return nil
	}
	now.visible = t.target.visible
	for _, scan := range t.scans {
		found, err := now.plan(ctx, scan.selection, scan.runtime)
		if err != nil {
			return err
		} else if !maps.Equal(signatures(found), signatures(scan.found)) {
			return conflict("added or removed rows that the statement may read in", t.base)
		}
	}
	if t.scans != nil || t.touched == nil {
		return nil
	}
	all, err := now.plan(ctx, source.Selection{}, nil)
	present := signatures(all)
	for path, deletes := range signatures(t.touched) {
		if found, ok := present[path]; err == nil && (!ok || found != deletes) {
			return conflict("deleted rows from the files that are being rewritten in", t.base)
		}
	}
	return err
}

// signatures spells the deletes of each data file.
func signatures(tasks []*task) map[string]string {
	spelled := make(map[string]string, len(tasks))
	for _, task := range tasks {
		keys := make([]string, len(task.deletes))
		for i, e := range task.deletes {
			keys[i] = e.key()
		}
		slices.Sort(keys)
		spelled[task.File.Path] = strings.Join(keys, "\n")
	}
	return spelled
}
