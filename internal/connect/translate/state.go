package translate

import (
	"maps"
	"sync"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// mostUploadedBytes is Spark's default limit on one local relation, and here on a session's.
const mostUploadedBytes = 3 << 30

// State is what a session's plans refer to from one request to the next. It is safe for concurrent use.
type State struct {
	schemas Schemas

	mutex         sync.Mutex
	uploads       map[string][]byte
	uploadedBytes int
}

// AddUpload keeps a part of a large createDataFrame under its hash.
func (s *State) AddUpload(hash string, data []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.uploads == nil {
		s.uploads = map[string][]byte{}
	}
	size := s.uploadedBytes + len(data) - len(s.uploads[hash])
	if size > mostUploadedBytes {
		return sqlerr.Unsupported.New("A session can hold at most %d GiB of data from createDataFrame. Write more to files.", mostUploadedBytes>>30)
	}
	s.uploads[hash], s.uploadedBytes = data, size
	return nil
}

// Upload returns the data with a hash, or nil.
func (s *State) Upload(hash string) []byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.uploads[hash]
}

// Clone returns the state of a session that goes on from this one.
func (s *State) Clone() *State {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return &State{uploads: maps.Clone(s.uploads), uploadedBytes: s.uploadedBytes}
}
