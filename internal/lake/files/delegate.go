package files

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"uuid"

	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Assignment is a write's share for a task, whose files show only if the coordinator adopts them.
type Assignment struct {
	Name        string
	Path        string
	PartitionBy []string
	Options     map[string]string
	// Staging, for a local Path, holds a folder for each attempt.
	Staging string
}

// Staged is a file that a task has written.
type Staged struct {
	Folder         string
	Part, Sequence int
	// Path is where a local file is, and Upload what completes any other.
	Path   string
	Upload objstore.Parked
}

// tasksSuffix ends the name of the folder of a write's attempts. It is swept like any other that is left.
const tasksSuffix = "-tasks" + stagingSuffix

// Delegate implements source.Delegator.
func (w *write) Delegate() source.Sink {
	a := &Assignment{Name: w.format, Path: w.Path, PartitionBy: w.PartitionBy, Options: w.Options.All()}
	if !objstore.IsRemote(w.Path) {
		a.Staging = filepath.Join(w.staging, hiddenPrefix+w.id+tasksSuffix)
		if w.attempts = a.Staging; os.Mkdir(a.Staging, 0o777) != nil {
			return nil // and writing here says why
		}
	}
	return a
}

// Adopt implements source.Delegator.
func (w *write) Adopt(receipts []any) error {
	parts := 0
	for _, receipt := range receipts {
		first := parts
		for _, staged := range receipt.([]Staged) {
			file := &stagedFile{write: w, folder: staged.Folder, part: first + staged.Part, sequence: staged.Sequence, name: strings.TrimPrefix(staged.Upload.Path, w.Path+"/")}
			if w.files, parts = append(w.files, file), max(parts, file.part+1); staged.Path == "" {
				file.upload = w.stores.Resume(w.ctx, staged.Upload)
			} else if err := cmp.Or(os.MkdirAll(filepath.Dir(file.path()), 0o777), os.Rename(staged.Path, file.path())); err != nil {
				return w.failed(fmt.Errorf("%w; on a cluster, a local path must be the same storage on every node", err))
			}
		}
	}
	if w.attempts == "" {
		return nil
	}
	// What the other attempts have written must not be published with the rest.
	trash := stagingIn(filepath.Dir(w.staging), uuid.New().String())
	if err := os.Rename(w.attempts, trash); err != nil {
		return w.failed(err)
	}
	_ = os.RemoveAll(trash) // what stays behind is hidden, and swept later
	return nil
}

// Format implements source.Sink.
func (a *Assignment) Format() string { return a.Name }

// Location implements source.Sink.
func (a *Assignment) Location() string { return a.Path }

// Begin implements source.Sink.
func (a *Assignment) Begin(ctx context.Context, request source.WriteRequest) (source.Write, error) {
	to := Destination{Path: a.Path, PartitionBy: a.PartitionBy, Options: NewOptions(a.Options)}
	encoder, err := Formats.Encoder(a.Name, to.Options)
	if err != nil {
		return nil, err
	}
	s, err := NewSink(a.Name, encoder, to)
	if err != nil {
		return nil, err
	}
	w, err := s.(*sink).newWrite(ctx, request)
	if err != nil || a.Staging == "" {
		return &attempt{write: w}, err
	}
	w.staging = filepath.Join(a.Staging, w.id)
	if err := os.Mkdir(w.staging, 0o777); err != nil {
		return nil, w.failed(fmt.Errorf("%w; on a cluster, a local path must be the same storage on every node", err))
	}
	return &attempt{write: w}, nil
}

// attempt is a write that stops short of publishing.
type attempt struct {
	*write
	staged []Staged
}

func (a *attempt) Commit() error {
	if err := a.uploading.Wait(); err != nil {
		return a.failed(err)
	}
	for _, file := range a.files {
		staged := Staged{Folder: file.folder, Part: file.part, Sequence: file.sequence}
		if file.upload == nil {
			staged.Path = file.path()
		} else {
			staged.Upload = objstore.Park(file.upload)
		}
		a.staged = append(a.staged, staged)
	}
	return nil
}

// Receipt implements source.Receipted.
func (a *attempt) Receipt() any { return a.staged }
