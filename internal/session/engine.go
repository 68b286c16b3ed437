// Package session takes statements from text to results.
//
// An Engine holds what a process shares, and a Session what one user has set
// and defined. query.go is the whole path of a query.
package session

import (
	"maps"
	"sync"

	"github.com/carbidesql/carbide/internal/cluster"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/exec/cache"
	"github.com/carbidesql/carbide/internal/exec/python"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/insight/history"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Engine is the memory, threads and global views that sessions share.
type Engine struct {
	resources exec.Resources
	catalog   source.Catalog
	global    guarded
	storing   sync.Once
	store     *cache.Store
	// cluster, recorder and rehearsal may be nil.
	cluster   *cluster.Cluster
	recorder  *history.Recorder
	rehearsal *Rehearsal
}

// Session is one user's settings and temporary objects. It is safe for concurrent use.
type Session struct {
	// Conf holds the settings. A query keeps those it was analysed under.
	Conf *conf.Store

	engine *Engine
	own    guarded
	*leavings
}

// leavings are what a session's queries leave for later ones.
type leavings struct {
	cached cached
	recent recentRuns
}

// scope is what names mean besides the catalog. Its maps are replaced and never
// changed, so that a query sees one state.
type scope struct {
	database string
	// outside is the current catalog and namespace if that is not Carbide's own. It is nil until a catalog has been chosen.
	outside   []string
	views     map[string]*object
	variables map[string]*variable
	functions map[string]*catalog.Function
	// python and pythonTables are the registered Python functions, by their names in lower case.
	python, pythonTables map[string]*function.Python
	// native are those of a Go program.
	native map[string]*function.Scalar
}

// guarded is a scope that goroutines share.
type guarded struct {
	mutex sync.Mutex
	scope scope
}

func (g *guarded) get() scope {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.scope
}

func (g *guarded) change(edit func(*scope)) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	changed := g.scope
	edit(&changed)
	g.scope = changed
}

// with returns a copy of a map in which a key has a value, or none if that is nil.
func with[T any](entries map[string]*T, key string, value *T) map[string]*T {
	changed := make(map[string]*T, len(entries)+1)
	maps.Copy(changed, entries)
	if changed[key] = value; value == nil {
		delete(changed, key)
	}
	return changed
}

// NewEngine returns an engine whose queries share a budget and each run on up to threads threads.
func NewEngine(budget *memory.Arbiter, threads int) *Engine {
	return &Engine{resources: exec.Resources{Memory: budget, Threads: threads, Python: &python.Pool{}}, catalog: catalog.Files{}}
}

// Distribute has large queries run on a cluster. It must be called before any query runs.
func (e *Engine) Distribute(on *cluster.Cluster) { e.cluster = on }

// NewSession returns a session with default settings, in the default database.
func (e *Engine) NewSession() *Session {
	return &Session{Conf: conf.NewStore(), engine: e, leavings: &leavings{}, own: guarded{scope: scope{database: catalog.DefaultDatabase}}}
}

// Fork returns an independent session that starts with this one's settings and temporary objects.
func (s *Session) Fork() *Session {
	return &Session{Conf: s.Conf.Fork(), engine: s.engine, leavings: &leavings{}, own: guarded{scope: s.own.get()}}
}

// Memory returns the budget that the session's queries draw on.
func (s *Session) Memory() *memory.Arbiter { return s.engine.resources.Memory }
