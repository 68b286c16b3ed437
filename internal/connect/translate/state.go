package translate

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"sync"
	"uuid"

	"github.com/carbidesql/carbide/internal/exec/cache"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// mostUploadedBytes is Spark's default limit on one local relation, and here on a session's.
const mostUploadedBytes = 3 << 30

// State is what a session's plans refer to from one request to the next. It is safe for concurrent use.
type State struct {
	// Owner names the session to the Python workers, and Folder is for the files that it gives them.
	Owner, Folder string

	schemas Schemas

	mutex         sync.Mutex
	uploads       map[string][]byte
	uploadedBytes int
	checkpoints   map[string]*checkpoint
}

// checkpoint is rows that a client can name. Views and running queries may read them
// after the client has let go, so they are freed only when the last of those has.
type checkpoint struct{ *cache.Table }

// NewState returns the state of a new session.
func NewState(owner, folder string) *State {
	return &State{Owner: owner, Folder: folder, uploads: map[string][]byte{}, checkpoints: map[string]*checkpoint{}}
}

// AddUpload keeps a part of a large createDataFrame under its hash.
func (s *State) AddUpload(hash string, data []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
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

// AddCheckpoint takes over a table, and returns the id by which plans read it.
func (s *State) AddCheckpoint(table *cache.Table) string {
	id, kept := uuid.New().String(), &checkpoint{table}
	runtime.AddCleanup(kept, (*cache.Table).Release, table)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.checkpoints[id] = kept
	return id
}

// DropCheckpoint forgets an id.
func (s *State) DropCheckpoint(id string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.checkpoints, id)
}

func (s *State) checkpoint(id string) *checkpoint {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.checkpoints[id] == nil {
		panic(invalid("the session has no checkpoint with the id %s", id))
	}
	return s.checkpoints[id]
}

// Inherit gives the new state of a cloned session the data and files of the original's.
func (s *State) Inherit(original *State) error {
	original.mutex.Lock()
	defer original.mutex.Unlock()
	s.uploads, s.uploadedBytes, s.checkpoints = maps.Clone(original.uploads), original.uploadedBytes, maps.Clone(original.checkpoints)
	if _, err := os.Stat(original.Folder); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.CopyFS(s.Folder, os.DirFS(original.Folder))
}
