package history

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/minlz"

	"github.com/carbidesql/carbide/internal/insight/alerts"
	"github.com/carbidesql/carbide/internal/lake/files"
)

// formatVersion names the folder of the layout in docs/monitoring.md. Every release reads all earlier ones.
const formatVersion = "v1"

const (
	summariesSuffix, detailsSuffix = ".runs", ".details"
	defaultSegmentBytes            = 16 << 20
	keptSegments                   = 24
)

// Store keeps runs in segments that only grow, and drops the oldest segment to
// make room. Writers take the folder's lock, and readers none.
type Store struct {
	folder       string
	segmentBytes int64
	index
}

// place is where a run's details are.
type place struct {
	segment int
	Offset  int64 `json:"detailsAt"`
	Length  int   `json:"detailsBytes"`
}

// line is a summary as it is stored.
type line struct {
	*Summary
	Place place `json:",inline"`
}

// Open returns the history under a home folder. Nothing is made until a run is added.
func Open(home string) *Store {
	return &Store{folder: filepath.Join(home, "history", formatVersion), segmentBytes: defaultSegmentBytes}
}

func (s *Store) path(segment int, suffix string) string {
	return filepath.Join(s.folder, fmt.Sprintf("%08d%s", segment, suffix))
}

func (s *Store) segments() (numbers []int, _ error) {
	entries, err := os.ReadDir(s.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if digits, ok := strings.CutSuffix(entry.Name(), detailsSuffix); ok {
			if number, err := strconv.Atoi(digits); err == nil {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers, err
}

// add stores a run, after letting watch, unless that is nil, change what is remembered of its job.
func (s *Store) add(summary *Summary, details *Details, watch func(*alerts.Watch)) error {
	encoded, err := json.Marshal(details)
	if err == nil && len(encoded) > minlz.MaxBlockSize {
		details.Graph, details.Findings = nil, nil
		encoded, err = json.Marshal(details)
	}
	if err != nil {
		return err
	}
	if encoded, err = minlz.Encode(nil, encoded, minlz.LevelFastest); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(s.folder, "jobs"), 0o700); err != nil {
		return err
	}
	lock, err := files.Lock(s.folder)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }() // nothing was written through it
	if watch != nil {
		err = s.watch(summary.Job, watch)
	}
	return errors.Join(err, s.append(summary, encoded))
}

func (s *Store) append(summary *Summary, details []byte) error {
	segments, err := s.segments()
	if err != nil {
		return err
	}
	at := place{segment: slices.Max(append(segments, 1)), Length: len(details)}
	if s.size(at.segment, detailsSuffix)+s.size(at.segment, summariesSuffix) >= s.segmentBytes {
		at.segment++
		s.drop(segments[:max(len(segments)+1-keptSegments, 0)])
	}
	at.Offset = s.size(at.segment, detailsSuffix)
	text, err := json.Marshal(line{summary, at})
	if err == nil {
		err = appendTo(s.path(at.segment, detailsSuffix), details)
	}
	if err != nil {
		return err
	}
	// The first line break ends whatever a killed writer left unfinished.
	return appendTo(s.path(at.segment, summariesSuffix), slices.Concat([]byte("\n"), text, []byte("\n")))
}

func (s *Store) size(segment int, suffix string) int64 {
	if info, err := os.Stat(s.path(segment, suffix)); err == nil {
		return info.Size()
	}
	return 0
}

func appendTo(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// drop removes segments, and the jobs that have not run since. What it fails to remove it meets again.
func (s *Store) drop(segments []int) {
	for _, segment := range segments {
		ended, err := os.Stat(s.path(segment, detailsSuffix))
		jobs, _ := os.ReadDir(filepath.Join(s.folder, "jobs"))
		for _, job := range jobs {
			if info, failure := job.Info(); err == nil && failure == nil && info.ModTime().Before(ended.ModTime()) {
				_ = os.Remove(filepath.Join(s.folder, "jobs", job.Name()))
			}
		}
		_ = os.Remove(s.path(segment, summariesSuffix))
		_ = os.Remove(s.path(segment, detailsSuffix))
	}
}

func (s *Store) watch(job string, observe func(*alerts.Watch)) error {
	path, draft := filepath.Join(s.folder, "jobs", job+".json"), filepath.Join(s.folder, "draft")
	var w alerts.Watch
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &w) != nil {
		w = alerts.Watch{} // a power cut costs a job its baseline, and no more
	}
	observe(&w)
	text, err := json.Marshal(&w)
	if err == nil {
		err = os.WriteFile(draft, text, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, path)
}
