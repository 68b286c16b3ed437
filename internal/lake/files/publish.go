package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

const successMarker = "_SUCCESS"

// publish shows the staged files, whose names are given, at the target. A new
// table appears, and an overwritten one changes, in one rename; see commit for the rest.
func (w *write) publish(names []string) error {
	var folders []string
	for _, name := range names {
		folders = append(folders, filepath.Dir(name))
	}
	slices.Sort(folders)
	if folders = slices.Compact(folders); w.keys != nil && w.Announce != nil {
		if err := w.Announce(folders); err != nil {
			return err
		}
	}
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
	}
	release, err := holdTable(w.target, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer release()
	var moved []string
	switch {
	case w.mode == appendTo:
		moved = names
	case w.dynamic:
		moved = folders
	default:
		moved = slices.DeleteFunc(folders, func(folder string) bool { return w.Elsewhere[folder] == "" })
		if w.Within == "" {
			return w.replace(w.stepsFor(moved))
		}
		if err := os.MkdirAll(filepath.Join(w.staging, w.Within), 0o777); err != nil {
			return err
		}
		if !slices.Contains(moved, w.Within) {
			moved = append(moved, w.Within)
		}
	}
	return commit(w.target, w.staging, w.stepsFor(append(moved, successMarker)))
}

// stepsFor moves staged files or partitions to their places.
func (w *write) stepsFor(names []string) []step {
	steps := make([]step, len(names))
	for i, name := range names {
		steps[i] = step{From: filepath.Join(w.staging, name), To: filepath.Join(w.target, name)}
		if place := w.Elsewhere[name]; place != "" {
			steps[i].To = place
		} else if place := w.Elsewhere[filepath.Dir(name)]; place != "" {
			steps[i].To = filepath.Join(place, filepath.Base(name))
		}
	}
	return steps
}

// replace swaps the staged table for the old one, which Abort then removes.
func (w *write) replace(first []step) error {
	beside := stagingIn(filepath.Dir(w.target), w.id)
	if len(first) == 0 && (w.staging == beside || os.Rename(w.staging, beside) == nil) {
		if info, err := os.Stat(w.target); err == nil && info.IsDir() {
			_ = os.Chmod(beside, info.Mode()) // the folder is ours, and its mode no part of the data
		}
		if exchange(beside, w.target) == nil {
			w.staging = beside
			return nil
		}
		inside := stagingIn(w.target, w.id)
		if w.staging = beside; os.Rename(beside, inside) == nil {
			w.staging = inside
		}
	}
	return w.replaceEntries(first)
}

// replaceEntries serves where folders cannot be swapped, as at a mount point.
func (w *write) replaceEntries(steps []step) error {
	old, err := os.ReadDir(w.target)
	if err != nil {
		return err
	}
	staged, err := os.ReadDir(w.staging)
	if err != nil {
		return err
	}
	for _, entry := range old {
		if path := filepath.Join(w.target, entry.Name()); path != w.staging {
			steps = append(steps, step{From: path, To: filepath.Join(w.staging, ".old", entry.Name())})
		}
	}
	for _, entry := range staged {
		if w.Elsewhere[entry.Name()] == "" {
			steps = append(steps, w.stepsFor([]string{entry.Name()})...)
		}
	}
	return commit(w.target, w.staging, steps)
}
