package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const successMarker = "_SUCCESS"

// publish shows the staged files, whose names are given, at the target.
//
// A new table appears, and an overwritten one changes, in one rename. An append
// cannot without losing those that race with it: its files arrive one by one,
// each complete, and leave again if one cannot.
func (w *write) publish(names []string) error {
	if _, err := os.Lstat(w.target); errors.Is(err, fs.ErrNotExist) {
		// A rename does not replace a folder that another write has just filled.
		if err := os.Rename(w.staging, w.target); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	switch w.mode {
	case errorIfExists:
		return w.exists()
	case ignore:
		return nil
	case appendTo:
		return moveAll(moves(w.staging, w.target, append(names, successMarker)))
	default:
		return w.replace()
	}
}

// replace swaps the staged table for the old one, which Abort then removes.
func (w *write) replace() error {
	beside := w.hiddenIn(filepath.Dir(w.target), "new")
	if w.staging == beside || os.Rename(w.staging, beside) == nil {
		w.staging = beside
		if info, err := os.Stat(w.target); err == nil && info.IsDir() {
			if err := os.Chmod(w.staging, info.Mode()); err != nil {
				return err
			}
		}
		if exchange(w.staging, w.target) == nil {
			return nil
		}
	}
	return w.replaceEntries()
}

// replaceEntries serves where folders cannot be swapped, as at a mount point.
// If the process dies among these renames, the old data is in a hidden folder.
func (w *write) replaceEntries() error {
	old, err := entryNames(w.target)
	if err != nil {
		return err
	}
	staged, err := entryNames(w.staging)
	if err != nil {
		return err
	}
	old = slices.DeleteFunc(old, func(name string) bool { return filepath.Join(w.target, name) == w.staging })
	trash := w.hiddenIn(w.target, "old")
	if err := moveAll(append(moves(w.target, trash, old), moves(w.staging, w.target, staged)...)); err != nil {
		return err
	}
	_ = os.RemoveAll(trash) // the write has happened, and what stays behind is hidden
	return nil
}

func entryNames(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

type move struct{ from, to string }

func moves(from, to string, names []string) []move {
	result := make([]move, len(names))
	for i, name := range names {
		result[i] = move{filepath.Join(from, name), filepath.Join(to, name)}
	}
	return result
}

// moveAll makes every move, or undoes those it made.
func moveAll(all []move) error {
	for i, m := range all {
		err := os.MkdirAll(filepath.Dir(m.to), 0o777)
		if err == nil {
			err = os.Rename(m.from, m.to)
		}
		if err != nil {
			for _, made := range slices.Backward(all[:i]) {
				err = errors.Join(err, os.Rename(made.to, made.from))
			}
			return err
		}
	}
	return nil
}
