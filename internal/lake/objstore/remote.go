package objstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"uuid"

	"golang.org/x/sync/errgroup"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Concurrency is how many requests are worth having under way at once, to hide their latency.
const Concurrency = 64

// mostReadBytes limits what Read and ReadRange put on the heap.
const mostReadBytes = 2 << 30

// bucket is one provider's requests, each tried once. The store's refusals are *refusal.
type bucket interface {
	stat(ctx context.Context, key string) (Object, error)
	// get returns all of an object if size is negative. A tag must be the object's.
	get(ctx context.Context, key, tag string, offset, size int64) (io.ReadCloser, error)
	// list returns keys as paths, and what continues the listing. It may ignore after.
	list(ctx context.Context, prefix, after, token string, shallow bool) (page Page, next string, err error)
	put(ctx context.Context, key string, contents []byte, ifAbsent bool) error
	delete(ctx context.Context, key string) error

	beginParts(ctx context.Context, key string) (id string, err error)
	putPart(ctx context.Context, key, id string, number int, contents []byte) (receipt string, err error)
	joinParts(ctx context.Context, key, id string, receipts []string) error
	dropParts(ctx context.Context, key, id string) error
}

// Remote is a bucket of an object store. It repeats the requests that fail by chance.
type Remote struct {
	origin   string
	settings settings
	connect  func() (bucket, error)
	// conditional is set once the store has been seen to refuse a second creation.
	conditional atomic.Bool
}

func (r *Remote) key(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, r.origin), "/")
}

// Stat implements Store.
func (r *Remote) Stat(ctx context.Context, path string) (object Object, err error) {
	if r.key(path) == "" {
		return object, fs.ErrNotExist
	}
	err = r.retry(ctx, func(b bucket) (err error) {
		object, err = b.stat(ctx, r.key(path))
		return err
	})
	object.Path = path
	return object, err
}

func (r *Remote) get(ctx context.Context, path, tag string, offset, size int64, read func(io.Reader) error) error {
	return r.retry(ctx, func(b bucket) error {
		body, err := b.get(ctx, r.key(path), tag, offset, size)
		if err != nil {
			return err
		}
		defer func() { _ = body.Close() }() // it was only read
		return read(body)
	})
}

// Read implements Store.
func (r *Remote) Read(ctx context.Context, path string) (contents []byte, err error) {
	err = r.get(ctx, path, "", 0, -1, func(body io.Reader) (err error) {
		if contents, err = io.ReadAll(io.LimitReader(body, mostReadBytes)); len(contents) == mostReadBytes {
			return final{fmt.Errorf("it has more than %d bytes", mostReadBytes)}
		}
		return err
	})
	return contents, err
}

var errShort = errors.New("the file is shorter than it should be")

// ReadRange implements Store.
func (r *Remote) ReadRange(ctx context.Context, path string, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > mostReadBytes {
		return nil, errShort
	}
	contents := make([]byte, size)
	return contents, r.Fill(ctx, path, "", contents, offset)
}

// Fill reads a range of an object, which must still have the tag unless that is empty.
func (r *Remote) Fill(ctx context.Context, path, tag string, buffer []byte, offset int64) error {
	if len(buffer) == 0 {
		return nil
	}
	err := r.get(ctx, path, tag, offset, int64(len(buffer)), func(body io.Reader) error {
		_, err := io.ReadFull(body, buffer)
		return err
	})
	switch statusOf(err) {
	case http.StatusPreconditionFailed:
		return errors.New("it has been replaced since its table was listed")
	case http.StatusRequestedRangeNotSatisfiable:
		return errShort
	}
	return err
}

// Scope says how much of a folder to list.
type Scope uint8

// The scopes.
const (
	Children  Scope = iota // its own objects and folders
	Below                  // the objects at any depth
	FirstPage              // as many of those as one request gives
)

// List lists a folder, in order.
func (r *Remote) List(ctx context.Context, folder string, scope Scope) (Page, error) {
	return r.list(ctx, folder, "", scope)
}

func (r *Remote) list(ctx context.Context, folder, after string, scope Scope) (all Page, _ error) {
	prefix := strings.TrimPrefix(r.key(folder)+"/", "/")
	if after != "" {
		after = prefix + after
	}
	for token, more := "", true; more; more = token != "" && scope != FirstPage {
		var page Page
		err := r.retry(ctx, func(b bucket) error {
			got, next, err := b.list(ctx, prefix, after, token, scope == Children)
			if err == nil {
				page, token = got, next
			}
			return err
		})
		if errors.Is(err, fs.ErrNotExist) {
			return all, fmt.Errorf("there is no bucket %s", r.origin)
		} else if err != nil {
			return all, err
		}
		for _, object := range page.Objects {
			// Hadoop and consoles stand an empty object in for a folder.
			if object.Path = r.origin + "/" + object.Path; !strings.HasSuffix(object.Path, "/") && !strings.HasSuffix(object.Path, "_$folder$") {
				all.Objects = append(all.Objects, object)
			}
		}
		for _, key := range page.Folders {
			all.Folders = append(all.Folders, r.origin+"/"+strings.TrimSuffix(key, "/"))
		}
		all.Partial = token != ""
	}
	slices.SortFunc(all.Objects, func(a, b Object) int { return strings.Compare(a.Path, b.Path) })
	slices.Sort(all.Folders)
	all.Folders = slices.Compact(all.Folders)
	return all, nil
}

// Names implements Store.
func (r *Remote) Names(ctx context.Context, folder, from string) (names []string, _ error) {
	// Stores differ on whether the key that they start after is listed, so start a little early.
	page, err := r.list(ctx, folder, from[:max(len(from)-1, 0)], Children)
	for _, object := range page.Objects {
		if name := object.Path[len(folder)+1:]; name >= from {
			names = append(names, name)
		}
	}
	return names, err
}

// Walk implements Store.
func (r *Remote) Walk(ctx context.Context, folder string, hidden func(string) bool) ([]Object, error) {
	page, err := r.List(ctx, folder, Below)
	return slices.DeleteFunc(page.Objects, func(object Object) bool {
		return slices.ContainsFunc(strings.Split(object.Path[len(folder)+1:], "/"), func(name string) bool { return name == "" || hidden(name) })
	}), err
}

// Put implements Store.
func (r *Remote) Put(ctx context.Context, path string, contents []byte) error {
	return r.retry(ctx, func(b bucket) error { return b.put(ctx, r.key(path), contents, false) })
}

// PutIfAbsent implements Store.
func (r *Remote) PutIfAbsent(ctx context.Context, path string, contents []byte) error {
	if err := r.checkConditional(ctx, Dir(path)); err != nil {
		return err
	}
	return r.putIfAbsent(ctx, path, contents)
}

func (r *Remote) putIfAbsent(ctx context.Context, path string, contents []byte) error {
	tries := 0
	err := r.retry(ctx, func(b bucket) error {
		tries++
		return b.put(ctx, r.key(path), contents, true)
	})
	if statusOf(err) != http.StatusPreconditionFailed {
		return err
	}
	if tries > 1 { // an earlier try may have succeeded and lost its reply
		if found, err := r.Read(ctx, path); err != nil || bytes.Equal(found, contents) {
			return err
		}
	}
	return fs.ErrExist
}

// checkConditional keeps commits from a store on which two writers would both win.
func (r *Remote) checkConditional(ctx context.Context, folder string) error {
	if r.conditional.Load() {
		return nil
	}
	probe := folder + "/.carbide-probe-" + uuid.New().String()
	if err := r.putIfAbsent(ctx, probe, []byte("first")); err != nil {
		return err
	}
	defer func() { _ = r.Delete(ctx, probe) }() // it is hidden
	switch err := r.putIfAbsent(ctx, probe, []byte("second")); {
	case err == nil:
		return fmt.Errorf("%s ignores conditional writes, so concurrent commits to it could be lost", r.origin)
	case !errors.Is(err, fs.ErrExist):
		return err
	}
	r.conditional.Store(true)
	return nil
}

// Delete implements Store.
func (r *Remote) Delete(ctx context.Context, path string) error {
	if err := r.retry(ctx, func(b bucket) error { return b.delete(ctx, r.key(path)) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Each runs so many requests side by side. The first error stops the rest.
func Each(ctx context.Context, requests int, run func(ctx context.Context, i int) error) error {
	if requests == 1 {
		return run(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency)
	for i := range requests {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			if err := ctx.Err(); err != nil {
				return err
			}
			return run(ctx, i)
		})
	}
	return group.Wait()
}

// DeleteAll deletes files side by side.
func DeleteAll(ctx context.Context, store Store, paths []string) error {
	return Each(ctx, len(paths), func(ctx context.Context, i int) error { return store.Delete(ctx, paths[i]) })
}
