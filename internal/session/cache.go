package session

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/cache"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/decorrelate"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// StorageLevel is how a user asked for rows to be cached. Only DISK_ONLY makes
// a difference: at every other level they stay in memory while there is room.
type StorageLevel struct {
	Disk, Memory, OffHeap, Deserialized bool
	Replication                         int
}

// DefaultStorageLevel is Spark's MEMORY_AND_DISK.
var DefaultStorageLevel = StorageLevel{Disk: true, Memory: true, Deserialized: true, Replication: 1}

// cached is the plans of one session whose rows are kept. A query uses those
// rows wherever it has such a plan inside it, and computes them first if need be.
type cached struct {
	mutex   sync.Mutex
	entries map[cacheKey]*cacheEntry
	// changes counts the calls that may have changed them.
	changes atomic.Int64
}

// cacheKey includes the settings that functions take in when they are bound.
type cacheKey struct {
	plan logical.Fingerprint
	zone string
	ansi bool
}

type cacheEntry struct {
	level StorageLevel
	// plan keeps alive the tables that the key knows only by their address.
	plan logical.Plan
	// turn is held by whoever fills or drops the rows.
	turn chan struct{}
	rows *cache.Table
	// version is that of the tables that the rows came from. Once one changes, they are computed again.
	version string
	dropped bool
}

// essence looks through the projections that only rename columns.
func essence(plan logical.Plan) logical.Plan {
	project, ok := plan.(*logical.Project)
	if ok && slices.EqualFunc(project.Items, project.Input.Output(), func(item expr.Named, column *expr.Column) bool { return expr.Equal(item.Expr, column) }) {
		return essence(project.Input)
	}
	return plan
}

func (q *Query) cacheKey() (_ cacheKey, err error) {
	defer sqlerr.Recover(&err)
	plan, err := decorrelate.Rewrite(q.analyzed, q.settings)
	if err != nil {
		return cacheKey{}, err
	}
	return q.keyOf(logical.Fingerprints{}, essence(plan)), nil
}

func (q *Query) keyOf(prints logical.Fingerprints, plan logical.Plan) cacheKey {
	return cacheKey{prints.Of(plan), q.settings.TimeZone.String(), q.settings.ANSI}
}

// unnamed returns the query without the names that its last projection gives.
func (q *Query) unnamed() *Query {
	project, ok := essence(q.analyzed).(*logical.Project)
	if !ok {
		return q
	}
	items := slices.Clone(project.Items)
	for i, item := range items {
		items[i].Column = expr.NewColumn("", item.Column.Type(), item.Column.Nullable())
	}
	return q.over(&logical.Project{Input: project.Input, Items: items})
}

// SameSemantics reports whether two queries compute the same rows in the same way.
func (q *Query) SameSemantics(other *Query) (bool, error) {
	a, err := q.unnamed().cacheKey()
	if err != nil {
		return false, err
	}
	b, err := other.unnamed().cacheKey()
	return a == b, err
}

// SemanticHash is equal for queries with the same semantics.
func (q *Query) SemanticHash() (int32, error) {
	key, err := q.unnamed().cacheKey()
	return int32(key.plan.Lo), err
}

// Cache keeps a query's rows from now on if eager, and otherwise from when they are first read.
func (s *Session) Cache(ctx context.Context, query *Query, level StorageLevel, eager bool) error {
	key, err := query.cacheKey()
	if err != nil {
		return err
	}
	s.cached.mutex.Lock()
	if s.cached.entries == nil {
		s.cached.entries = map[cacheKey]*cacheEntry{}
		runtime.AddCleanup(s, (*cached).clear, &s.cached)
	}
	if s.cached.entries[key] == nil {
		s.cached.entries[key] = &cacheEntry{level: level, plan: query.analyzed, turn: make(chan struct{}, 1)}
	}
	s.cached.mutex.Unlock()
	if s.cached.changes.Add(1); eager {
		_, err = query.Limit(0).Run(ctx, discard)
	}
	return err
}

// IsCached returns the level that a query is cached at, if it is.
func (s *Session) IsCached(query *Query) (level StorageLevel, ok bool, err error) {
	key, err := query.cacheKey()
	if entry := s.cached.snapshot()[key]; entry != nil {
		return entry.level, true, err
	}
	return level, false, err
}

// Uncache frees a query's rows, once the queries that are reading them have ended.
func (s *Session) Uncache(query *Query) error {
	key, err := query.cacheKey()
	s.cached.drop(key)
	return err
}

// ClearCache is Uncache for every query.
func (s *Session) ClearCache() { s.cached.clear() }

func (c *cached) clear() {
	for key := range c.snapshot() {
		c.drop(key)
	}
}

func (c *cached) snapshot() map[cacheKey]*cacheEntry {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return maps.Clone(c.entries)
}

func (c *cached) drop(key cacheKey) {
	c.mutex.Lock()
	entry := c.entries[key]
	delete(c.entries, key)
	c.mutex.Unlock()
	if c.changes.Add(1); entry == nil {
		return
	}
	entry.turn <- struct{}{}
	defer func() { <-entry.turn }()
	if entry.dropped = true; entry.rows != nil {
		entry.rows.Release()
		entry.rows = nil
	}
}

// storage returns the store, which the settings of its first user size: they cannot change in a running session.
func (e *Engine) storage(settings *conf.Settings) *cache.Store {
	e.storing.Do(func() { e.store = cache.NewStore(e.resources.Memory, settings) })
	return e.store
}

// Checkpoint runs a query and returns its rows as a table, which the caller releases.
func (q *Query) Checkpoint(ctx context.Context) (*cache.Table, error) {
	return q.store(ctx, q.analyzed, DefaultStorageLevel)
}

func (q *Query) store(ctx context.Context, plan logical.Plan, level StorageLevel) (*cache.Table, error) {
	part := q.over(plan)
	table := q.engine.storage(q.settings).NewTable(part.Schema(), q.settings, level.Disk && !level.Memory)
	if _, err := q.over(&logical.Write{Input: plan, Names: make([]string, len(plan.Output())), Sink: table}).Run(ctx, discard); err != nil {
		table.Release()
		return nil, err
	}
	return table, nil
}

// cacheReader puts scans of cached rows into one plan.
type cacheReader struct {
	*Query
	ctx     context.Context
	entries map[cacheKey]*cacheEntry
	prints  logical.Fingerprints
	// fills is false for a plan that is only to be shown.
	fills bool
	held  []*cache.Table
	err   error
}

func (q *Query) newCacheReader(ctx context.Context, fills bool) *cacheReader {
	r := &cacheReader{Query: q, ctx: ctx, entries: q.cached.snapshot(), prints: logical.Fingerprints{}, fills: fills}
	for _, key := range q.filling {
		delete(r.entries, key)
	}
	return r
}

func (r *cacheReader) release() {
	for _, table := range r.held {
		table.Release()
	}
}

func (r *cacheReader) substitute(plan logical.Plan) logical.Plan {
	if len(r.entries) == 0 || r.err != nil {
		return plan
	}
	key := r.keyOf(r.prints, plan)
	if r.entries[key] == nil {
		return logical.MapInputs(plan, r.substitute)
	}
	table := r.rowsOf(key, plan)
	if table == nil {
		return logical.MapInputs(plan, r.substitute)
	}
	r.held = append(r.held, table)
	scan := &logical.Scan{Table: table}
	scan.Selection.Columns = logical.SetOf(plan.Output()).Keep(plan.Output())
	scan.Selection.Output, scan.Selection.Fields = scan.Selection.Columns, expr.Places(plan.Output(), scan.Selection.Columns)
	var result logical.Plan = &logical.Project{Input: scan, Items: expr.PassOn(plan.Output())}
	if _, partitioned := plan.(*logical.Repartition); partitioned {
		result = plan.WithInputs([]logical.Plan{result})
	}
	return result
}

// rowsOf returns a plan's cached rows, held, or nil if it is not to be read from the cache after all.
func (r *cacheReader) rowsOf(key cacheKey, plan logical.Plan) *cache.Table {
	entry := r.entries[key]
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-r.ctx.Done():
		r.err = context.Cause(r.ctx)
		return nil
	}
	version := versionOf(plan)
	if entry.rows != nil && (entry.version != version || !entry.rows.Whole()) {
		entry.rows.Release()
		entry.rows = nil
	}
	switch {
	case entry.dropped:
		return nil
	case entry.rows == nil && !r.fills:
		return r.engine.storage(r.settings).NewTable(r.over(plan).Schema(), r.settings, true)
	case entry.rows == nil:
		filler := r.over(plan)
		filler.filling = append(slices.Clip(filler.filling), key)
		if entry.rows, r.err = filler.store(r.ctx, plan, entry.level); r.err != nil {
			return nil
		}
		entry.version = version
	}
	entry.rows.Hold()
	return entry.rows
}

func versionOf(plan logical.Plan) string {
	var versions []string
	logical.Contains(plan, func(node logical.Plan) bool {
		if scan, ok := node.(*logical.Scan); ok {
			if table, ok := scan.Table.(source.Identified); ok {
				versions = append(versions, table.Version())
			}
		}
		return false
	})
	return strings.Join(versions, " ")
}
