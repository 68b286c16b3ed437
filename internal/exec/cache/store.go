// Package cache holds the rows that a user has asked to keep, as compressed
// pages. They stay in memory while that is spare, and move to disk as queries need it.
package cache

import (
	"errors"
	"slices"
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Store is the cached data of a process. It is safe for concurrent use.
type Store struct {
	account  *memory.Account
	capacity int64
	mutex    sync.Mutex
	files    []*file // those with pages in memory, the least recently used first
}

// NewStore returns the store that takes its share of a budget.
func NewStore(budget *memory.Arbiter, settings *conf.Settings) *Store {
	s := &Store{account: budget.Open("the cache"), capacity: int64(settings.MemoryFraction * float64(budget.Limit()))}
	budget.SetStorage(&memory.Storage{Account: s.account, Protected: int64(settings.StorageFraction * float64(s.capacity)), Evict: s.evict})
	return s
}

// Used returns the bytes that are cached in memory.
func (s *Store) Used() int64 { return s.account.Used() }

func (s *Store) evict() bool {
	s.mutex.Lock()
	if len(s.files) == 0 {
		s.mutex.Unlock()
		return false
	}
	oldest := s.files[0]
	s.files = s.files[1:]
	s.mutex.Unlock()
	oldest.mutex.Lock()
	defer oldest.mutex.Unlock()
	oldest.moveToDisk()
	return true
}

// place makes a file the most recently used, or else takes it off the list.
func (s *Store) place(f *file, inMemory bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if last := len(s.files) - 1; inMemory && last >= 0 && s.files[last] == f {
		return
	}
	if s.files = slices.DeleteFunc(s.files, func(other *file) bool { return other == f }); inMemory {
		s.files = append(s.files, f)
	}
}

// allocate returns nil if there is no room. Cached data never pushes out other cached data.
func (s *Store) allocate(size int) (page []byte) {
	var err error
	defer sqlerr.Recover(&err)
	if s.account.Used()+int64(size) > s.capacity {
		return nil
	}
	return s.account.Make[byte](size)
}

// file is a spill file that stays in memory for as long as it may. Each read is of what one write wrote.
type file struct {
	store  *Store
	create func() (spill.File, error)
	mutex  sync.RWMutex
	pages  map[int64][]byte // nil once it has left memory
	disk   spill.File
	lost   error // why the disk did not take the pages
}

func (f *file) WriteAt(page []byte, offset int64) (int, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.pages != nil {
		if kept := f.store.allocate(len(page)); kept != nil {
			f.pages[offset] = kept
			f.store.place(f, true)
			return copy(kept, page), nil
		}
		f.moveToDisk()
	}
	if f.lost != nil {
		return 0, f.lost
	}
	return f.disk.WriteAt(page, offset)
}

func (f *file) ReadAt(page []byte, offset int64) (int, error) {
	f.mutex.RLock()
	defer f.mutex.RUnlock()
	switch {
	case f.pages != nil:
		if offset == 0 {
			f.store.place(f, true)
		}
		return copy(page, f.pages[offset]), nil
	case f.lost != nil:
		return 0, f.lost
	default:
		return f.disk.ReadAt(page, offset)
	}
}

func (f *file) moveToDisk() {
	if f.pages == nil {
		return
	}
	f.disk, f.lost = f.create()
	for offset, page := range f.pages {
		if f.lost == nil {
			_, f.lost = f.disk.WriteAt(page, offset)
		}
	}
	f.dropPages()
}

func (f *file) dropPages() {
	for _, page := range f.pages {
		f.store.account.Free(page)
	}
	f.pages = nil
	f.store.place(f, false)
}

func (f *file) isLost() bool {
	f.mutex.RLock()
	defer f.mutex.RUnlock()
	return f.lost != nil
}

func (f *file) Close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.dropPages()
	if f.lost = errors.New("the rows are no longer cached"); f.disk == nil {
		return nil
	}
	return f.disk.Close()
}
