package conf

import (
	"maps"
	"sync"
	"time"

	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Store holds one session's settings as the user spelled them, among them keys
// of the user's own. It is safe for concurrent use.
type Store struct {
	mutex    sync.RWMutex
	initial  map[string]string // what Unset goes back to; never changed
	values   map[string]string
	settings Settings
}

// NewStore returns Spark's defaults, in the machine's time zone.
func NewStore() *Store {
	zone, _ := lookup(TimeZoneKey)
	s := &Store{values: map[string]string{}, settings: *Default()}
	s.settings.TimeZone, _ = civil.LoadLocation(zone.Default)
	s.settings.User = processUser()
	return s
}

// Fork returns a store that starts from this one's values and resets to them.
func (s *Store) Fork() *Store {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return &Store{initial: maps.Clone(s.values), values: maps.Clone(s.values), settings: s.settings}
}

// Settings returns the values for a query that begins now.
func (s *Store) Settings() *Settings {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	settings := s.settings
	settings.Now, settings.Delta, settings.Outside = time.Now(), deltaSettings(s.values), outsideSettings(s.values)
	return &settings
}

// Configure sets a key while a program starts, when Spark also takes the
// settings of its JVM.
func (s *Store) Configure(key, value string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if setting, ok := lookup(key); ok {
		if err := setting.apply(&s.settings, key, value); err != nil {
			return err
		}
	} else if inFamily(key, changingResults) {
		return sqlerr.Unsupported.New("The setting %s is not supported, and ignoring it could change results.", key)
	}
	s.values[key] = value
	return nil
}

// Set sets a key of a running session.
func (s *Store) Set(key, value string) error {
	if inFamily(key, fixedAtStart) {
		return sqlerr.CannotModifySetting.New("%s cannot be changed in a running session.", key)
	}
	return s.Configure(key, value)
}

// Unset gives a key the value that the session started with, if any.
func (s *Store) Unset(key string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	setting, declared := lookup(key)
	value, configured := s.initial[key]
	if configured {
		s.values[key] = value
	} else {
		value = setting.Default
		delete(s.values, key)
	}
	if !declared {
		return nil
	}
	return setting.apply(&s.settings, key, value)
}

// Explicit returns a key's value if it has been set.
func (s *Store) Explicit(key string) (string, bool) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	value, ok := s.values[key]
	return value, ok
}

// Get returns a key's value or else its default, if it has either.
func (s *Store) Get(key string) (string, bool) {
	if value, ok := s.Explicit(key); ok {
		return value, true
	}
	setting, _ := lookup(key)
	return setting.Default, setting.Default != ""
}

// All returns the keys that have been set, with their values.
func (s *Store) All() map[string]string {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return maps.Clone(s.values)
}

// IsDeclared reports whether a key is among Declared.
func IsDeclared(key string) bool {
	_, ok := lookup(key)
	return ok
}
