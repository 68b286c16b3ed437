package objstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"uuid"
)

// local is the machine's file system.
type local struct{}

func (local) Stat(_ context.Context, path string) (Object, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Object{}, err
	}
	return Object{Path: path, Size: info.Size(), Modified: info.ModTime()}, nil
}

func (local) Read(_ context.Context, path string) ([]byte, error) { return os.ReadFile(path) }

func (local) ReadRange(_ context.Context, path string, offset, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if info, err := file.Stat(); err != nil {
		return nil, err
	} else if offset < 0 || size < 0 || size > info.Size()-offset {
		return nil, errors.New("the file is shorter than it should be")
	}
	contents := make([]byte, size)
	_, err = file.ReadAt(contents, offset)
	return contents, err
}

func (local) Names(_ context.Context, folder, from string) ([]string, error) {
	opened, err := os.Open(folder)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }() // it was only read
	entries, err := opened.ReadDir(-1)
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && entry.Name() >= from {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return names, err
}

func (local) Walk(ctx context.Context, folder string, hidden func(string) bool) (objects []Object, _ error) {
	root := folder + "/" // which follows a link, if the folder itself is one
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || path == root:
			return err
		case entry.IsDir() && hidden(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || hidden(entry.Name()):
			return ctx.Err()
		}
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			objects = append(objects, Object{Path: path, Size: info.Size(), Modified: info.ModTime()})
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return objects, err
}

type localUpload struct{ *os.File }

func (local) Create(_ context.Context, path string) (Upload, error) {
	create := func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) }
	file, err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeFolder(filepath.Dir(path)); err == nil {
			file, err = create()
		}
	}
	if err != nil {
		return nil, err
	}
	return localUpload{file}, nil
}

// makeFolder makes a folder and those above it, each durably.
func makeFolder(path string) error {
	err := os.Mkdir(path, 0o777)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		if err = makeFolder(filepath.Dir(path)); err == nil {
			err = os.Mkdir(path, 0o777)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some network file systems have no such notion
	}
	return errors.Join(err, folder.Close())
}

func (localUpload) Stage() error { return nil }

func (u localUpload) Finish() (Object, error) {
	info, err := u.Stat()
	if err = errors.Join(err, u.Sync(), u.Close(), syncFolder(filepath.Dir(u.Name()))); err != nil {
		u.Abort()
		return Object{}, err
	}
	return Object{Path: u.Name(), Size: info.Size(), Modified: info.ModTime()}, nil
}

func (u localUpload) Abort() {
	_ = u.Close()           // its contents are being thrown away
	_ = os.Remove(u.Name()) // nothing refers to what stays behind
}

func (l local) Put(ctx context.Context, path string, contents []byte) error {
	return l.publish(ctx, path, contents, os.Rename)
}

// PutIfAbsent links, which unlike renaming never replaces a file.
func (l local) PutIfAbsent(ctx context.Context, path string, contents []byte) error {
	return l.publish(ctx, path, contents, os.Link)
}

// publish completes a hidden file, and then gives it its name.
func (l local) publish(ctx context.Context, path string, contents []byte, name func(from, to string) error) error {
	folder := filepath.Dir(path)
	hidden := filepath.Join(folder, "."+filepath.Base(path)+"."+uuid.New().String()+".tmp")
	upload, err := l.Create(ctx, hidden)
	if err != nil {
		return err
	}
	defer upload.Abort()
	if _, err := upload.Write(contents); err != nil {
		return err
	}
	if err := upload.(localUpload).Sync(); err != nil {
		return err
	}
	if err := name(hidden, path); err != nil {
		return err
	}
	return syncFolder(folder)
}

func (local) Delete(_ context.Context, path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
