package history

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/minio/minlz"
)

// index holds the summaries that have been read so far.
type index struct {
	mutex sync.Mutex
	runs  []*Summary
	// segment and offset are where reading goes on.
	segment int
	offset  int64
}

// Runs returns every stored run, in the order in which they ended. Callers must change nothing.
func (s *Store) Runs() ([]*Summary, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	segments, err := s.segments()
	if err != nil || len(segments) == 0 {
		return nil, err
	}
	kept, _ := slices.BinarySearchFunc(s.runs, segments[0], func(run *Summary, oldest int) int { return run.place.segment - oldest })
	s.runs = s.runs[kept:]
	for _, segment := range segments {
		if segment > s.segment {
			s.segment, s.offset = segment, 0
		}
		if segment == s.segment {
			if err := s.readOn(); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return slices.Clip(s.runs), nil
}

func (s *Store) readOn() error {
	text, err := readPart(s.path(s.segment, summariesSuffix), s.offset, s.size(s.segment, summariesSuffix)-s.offset)
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	s.offset += int64(len(text))
	for entry := range bytes.Lines(text) {
		if stored := (line{Summary: &Summary{}}); len(entry) > 1 && json.Unmarshal(entry, &stored) == nil {
			stored.place, stored.place.segment = stored.Place, s.segment
			s.runs = append(s.runs, stored.Summary)
		}
	}
	return err
}

func readPart(path string, offset, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return io.ReadAll(io.NewSectionReader(file, offset, max(size, 0)))
}

// Details returns the rest of a run's record.
func (s *Store) Details(run *Summary) (*Details, error) {
	details := &Details{}
	data, err := readPart(s.path(run.place.segment, detailsSuffix), run.place.Offset, int64(run.place.Length))
	if err == nil {
		data, err = minlz.Decode(nil, data)
	}
	if err == nil {
		err = json.Unmarshal(data, details)
	}
	if err != nil {
		return nil, fmt.Errorf("the record of the query %s cannot be read: %w", run.ID, err)
	}
	return details, nil
}
