// Package session takes statements from text to results.
//
// An Engine holds what a process shares, and a Session what one user has set
// and defined. query.go is the whole path of a query.
package session

import (
	"maps"
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Engine is the memory, threads and catalog that sessions share.
type Engine struct {
	resources exec.Resources
	catalog   source.Catalog
}

// Session is one user's settings and temporary views. It is safe for concurrent use.
type Session struct {
	// Conf holds the settings. A query keeps those it was analysed under.
	Conf *conf.Store

	engine *Engine
	mutex  sync.Mutex
	views  views // replaced and never changed, so that a query sees one state
}

// NewEngine returns an engine whose queries share a budget and each run on up to threads threads.
func NewEngine(budget *memory.Arbiter, threads int) *Engine {
	return &Engine{resources: exec.Resources{Memory: budget, Threads: threads}, catalog: catalog.Files{}}
}

// NewSession returns a session with default settings and no views.
func (e *Engine) NewSession() *Session { return &Session{Conf: conf.NewStore(), engine: e} }

// Fork returns an independent session that starts with this one's settings and views.
func (s *Session) Fork() *Session {
	return &Session{Conf: s.Conf.Fork(), engine: s.engine, views: s.currentViews()}
}

func (s *Session) currentViews() views {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.views
}

func (s *Session) changeViews(change func(views) error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	changed := make(views, len(s.views)+1)
	maps.Copy(changed, s.views)
	if err := change(changed); err != nil {
		return err
	}
	s.views = changed
	return nil
}

// Memory returns the budget that the session's queries draw on.
func (s *Session) Memory() *memory.Arbiter { return s.engine.resources.Memory }
