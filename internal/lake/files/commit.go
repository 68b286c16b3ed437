package files

import (
	"encoding/json/v2"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"uuid"
)

// A change to a table that takes several renames is first written down in a
// journal, under the lock of the table's folder. Whoever takes that lock and
// finds a journal knows that its writer died, and completes it. So Carbide sees
// all of a write or none of it.
const (
	hiddenPrefix = ".carbide-"
	journalName  = hiddenPrefix + "commit"
)

// step puts From in the place of To. It has been taken when From is no longer that inode.
type step struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Inode uint64 `json:"inode"`
}

// Lock holds a folder against other goroutines and processes, until the result is closed or the process ends.
func Lock(folder string) (*os.File, error) { return lock(folder, syscall.LOCK_EX) }

func lock(folder string, how int) (*os.File, error) {
	handle, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(handle.Fd()), how)
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}

// holdTable locks a table's folder, for reading or for publishing, once no write to it is half done.
func holdTable(folder string, how int) (release func(), err error) {
	release = func() {}
	if handle, err := lock(folder, how); err == nil { // some file systems have no locks
		release = func() { _ = handle.Close() }
	}
	if _, err := os.Lstat(filepath.Join(folder, journalName)); err != nil {
		return release, nil
	}
	if how != syscall.LOCK_EX {
		release()
		return holdTable(folder, syscall.LOCK_EX)
	}
	if err := completeJournal(folder); err != nil {
		release()
		return nil, errors.Join(errors.New("a write to it was interrupted and cannot be completed"), err)
	}
	return release, nil
}

func completeJournal(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	text, err := root.ReadFile(journalName)
	if err != nil {
		return err
	}
	var steps []step
	if err := json.Unmarshal(text, &steps); err != nil {
		return err
	}
	for _, s := range steps {
		// The journal may have come with someone else's files, so it may move nothing outside them.
		for _, path := range []string{s.From, s.To} {
			if _, err := root.Lstat(path); !filepath.IsLocal(path) || err != nil && !errors.Is(err, fs.ErrNotExist) {
				return errors.Join(errors.New("its journal names a path outside it"), err)
			}
		}
		if from := filepath.Join(folder, s.From); s.Inode != 0 && inode(from) == s.Inode {
			if _, err := put(from, filepath.Join(folder, s.To)); err != nil {
				return err
			}
		}
	}
	return root.Remove(journalName)
}

func inode(path string) uint64 {
	if info, err := os.Lstat(path); err == nil {
		return info.Sys().(*syscall.Stat_t).Ino
	}
	return 0
}

// put moves a file or folder to a path. What was there ends up beside the old place.
func put(from, to string) (undo func() error, err error) {
	if _, err := os.Lstat(to); err != nil {
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return nil, err
		}
		return func() error { return os.Rename(to, from) }, os.Rename(from, to)
	}
	if exchange(from, to) == nil {
		return func() error { return exchange(from, to) }, nil
	}
	aside := from + ".old"
	if err := os.Rename(to, aside); err != nil {
		return nil, err
	}
	if err := os.Rename(from, to); err != nil {
		return nil, errors.Join(err, os.Rename(aside, to))
	}
	return func() error { return errors.Join(os.Rename(to, from), os.Rename(aside, to)) }, nil
}

// commit takes all the steps, whose paths are absolute, or none. The caller holds the folder.
func commit(folder, scratch string, steps []step) (err error) {
	var noted []step
	for _, s := range steps {
		from, _ := filepath.Rel(folder, s.From) // both are absolute
		if to, _ := filepath.Rel(folder, s.To); filepath.IsLocal(to) {
			noted = append(noted, step{from, to, inode(s.From)})
		}
	}
	text, err := json.Marshal(noted)
	if err != nil {
		return err
	}
	journal, draft := filepath.Join(folder, journalName), filepath.Join(scratch, journalName)
	if err := os.WriteFile(draft, text, 0o666); err != nil {
		return err
	}
	if err := os.Rename(draft, journal); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.Remove(journal)) }()
	var undos []func() error
	for _, s := range steps {
		undo, err := put(s.From, s.To)
		if err != nil {
			for _, undo := range slices.Backward(undos) {
				err = errors.Join(err, undo())
			}
			return err
		}
		undos = append(undos, undo)
	}
	return nil
}

// sweep removes the staging folders that dead writers left. A live one holds the lock of its own.
func sweep(folder string) {
	entries, _ := os.ReadDir(folder) // what cannot be swept stays hidden
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), hiddenPrefix) || !strings.HasSuffix(entry.Name(), stagingSuffix) {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if release, err := holdTable(folder, syscall.LOCK_EX); err == nil {
			if handle, err := lock(path, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
				_, _ = os.RemoveAll(path), handle.Close()
			}
			release()
		}
	}
}

const stagingSuffix = "-staging"

func stagingIn(folder, id string) string { return filepath.Join(folder, hiddenPrefix+id+stagingSuffix) }

// Remove deletes a folder, which vanishes in one step. It need not exist.
func Remove(folder string) error {
	trash := stagingIn(filepath.Dir(folder), uuid.New().String())
	switch err := os.Rename(folder, trash); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return os.RemoveAll(folder)
	}
	return os.RemoveAll(trash)
}
