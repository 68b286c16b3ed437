package objstore

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	partBytes = 8 << 20
	// Parts double in size after every so many, since a store takes at most 10,000.
	partsPerSize = 1000
	abortTime    = 30 * time.Second
)

// sending bounds the parts that all uploads together have under way, and so their memory.
var sending = make(chan struct{}, 8)

// remoteUpload sends a small file in one request, and a large one in parts while it is being written.
type remoteUpload struct {
	*Remote
	ctx      context.Context
	path, id string
	held     []byte
	size     int64
	receipts []*string
	parts    *errgroup.Group
	// healthy ends when a part fails.
	healthy context.Context
}

// Create implements Store.
func (r *Remote) Create(ctx context.Context, path string) (Upload, error) {
	u := &remoteUpload{Remote: r, ctx: ctx, path: path}
	u.parts, u.healthy = errgroup.WithContext(ctx)
	return u, nil
}

func (u *remoteUpload) Write(contents []byte) (int, error) {
	if u.held, u.size = append(u.held, contents...), u.size+int64(len(contents)); len(u.held) < partBytes<<(len(u.receipts)/partsPerSize) {
		return len(contents), nil
	}
	return len(contents), u.send()
}

func (u *remoteUpload) send() error {
	key := u.key(u.path)
	if u.id == "" {
		err := u.retry(u.ctx, func(b bucket) (err error) {
			u.id, err = b.beginParts(u.ctx, key)
			return err
		})
		if err != nil {
			return err
		}
	}
	select {
	case sending <- struct{}{}:
	case <-u.healthy.Done():
		return context.Cause(u.healthy)
	}
	part, receipt, number := u.held, new(string), len(u.receipts)+1
	u.held, u.receipts = nil, append(u.receipts, receipt)
	u.parts.Go(func() error {
		defer func() { <-sending }()
		return u.retry(u.healthy, func(b bucket) (err error) {
			*receipt, err = b.putPart(u.healthy, key, u.id, number, part)
			return err
		})
	})
	return nil
}

func (u *remoteUpload) Stage() error {
	if len(u.held) > 0 {
		if err := u.send(); err != nil {
			return err
		}
	}
	return u.parts.Wait()
}

func (u *remoteUpload) Finish() (Object, error) {
	if u.id == "" {
		return Object{Path: u.path, Size: u.size, Modified: time.Now()}, u.Put(u.ctx, u.path, u.held)
	}
	err := u.Stage()
	if err == nil {
		receipts := make([]string, len(u.receipts))
		for i, receipt := range u.receipts {
			receipts[i] = *receipt
		}
		err = u.retry(u.ctx, func(b bucket) error { return b.joinParts(u.ctx, u.key(u.path), u.id, receipts) })
	}
	if errors.Is(err, fs.ErrNotExist) { // an earlier try may have joined them and lost its reply
		if found, _ := u.Stat(u.ctx, u.path); found.Size == u.size {
			err = nil
		}
	}
	if err != nil {
		u.Abort()
	}
	return Object{Path: u.path, Size: u.size, Modified: time.Now()}, err
}

func (u *remoteUpload) Abort() {
	if _ = u.parts.Wait(); u.id == "" { // the parts are being thrown away
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortTime)
	defer cancel()
	_ = u.retry(ctx, func(b bucket) error { return b.dropParts(ctx, u.key(u.path), u.id) }) // parts that stay never show
	u.id = ""
}

// Parked is a staged upload to an object store, which another process can finish.
type Parked struct {
	Path, ID string
	Size     int64
	Receipts []*string
}

// Park describes an upload to an object store that has been staged.
func Park(upload Upload) Parked {
	u := upload.(*remoteUpload)
	return Parked{u.path, u.id, u.size, u.receipts}
}

// Resume undoes Park.
func (s Stores) Resume(ctx context.Context, p Parked) Upload {
	u := &remoteUpload{Remote: s.Remote(p.Path), ctx: ctx, path: p.Path, id: p.ID, size: p.Size, receipts: p.Receipts}
	u.parts, u.healthy = errgroup.WithContext(ctx)
	return u
}
