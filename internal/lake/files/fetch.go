package files

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// mergedGap is the most unwanted bytes that cost less than another request.
	mergedGap = 256 << 10
	// pieceBytes cuts long ranges, since a store serves several connections faster than one.
	pieceBytes = 8 << 20
	// A scan reads further ahead the longer it runs, so that a LIMIT wastes little.
	firstAhead, mostAhead = 32 << 20, 256 << 20
)

// Range is the bytes of a file from Start up to End.
type Range struct{ Start, End int64 }

// merged sorts ranges, and joins those that are near each other.
func merged(ranges []Range) (joined []Range) {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	for _, next := range ranges {
		if last := len(joined) - 1; last >= 0 && next.Start <= joined[last].End+mergedGap {
			joined[last].End = max(joined[last].End, next.End)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

// Fetcher opens the files of a scan's splits. From an object store it reads the splits that
// come next side by side, as far as the scan's memory allows.
type Fetcher struct {
	splits int
	// wanted returns a split's file and the ranges that its reader will ask for, which may be none.
	wanted  func(split int) (*File, []Range)
	account *memory.Account
	ctx     context.Context
	running sync.WaitGroup

	mutex sync.Mutex
	// next is the first split that has not been started, and started those that have not been opened.
	next        int
	started     map[int]*remoteFile
	held, ahead int64
	requests    chan struct{}
}

// NewFetcher returns a fetcher that lasts as long as the account.
func NewFetcher(ctx context.Context, account *memory.Account, splits int, wanted func(split int) (*File, []Range)) *Fetcher {
	f := &Fetcher{splits: splits, wanted: wanted, account: account, started: map[int]*remoteFile{}, ahead: firstAhead, requests: make(chan struct{}, objstore.Concurrency)}
	var cancel func()
	f.ctx, cancel = context.WithCancel(ctx)
	account.BeforeClose(func() {
		cancel()
		f.running.Wait()
	})
	return f
}

// Open opens a split's file.
func (f *Fetcher) Open(ctx context.Context, split int, file *File) (Handle, error) {
	if !file.Remote() {
		return file.Open(ctx)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	limit := min(f.ahead, f.account.Allowance()/4)
	for ; f.next < f.splits && len(f.started) < 2*objstore.Concurrency; f.next++ {
		if !f.start(f.next, limit) {
			break
		}
	}
	opened := cmp.Or(f.started[split], &remoteFile{File: file})
	delete(f.started, split)
	opened.ctx, f.next = ctx, max(f.next, split+1)
	return opened, nil
}

// Skip says that a split will not be opened.
func (f *Fetcher) Skip(split int) {
	f.mutex.Lock()
	unwanted := f.started[split]
	delete(f.started, split)
	f.mutex.Unlock()
	if unwanted != nil {
		unwanted.release()
	}
}

// start reports false if a split has to wait for room. One that would never have any is read on demand.
func (f *Fetcher) start(split int, limit int64) bool {
	file, ranges := f.wanted(split)
	if !file.Remote() || len(ranges) == 0 {
		return true
	}
	ranges = merged(ranges)
	var size int64
	for _, r := range ranges {
		size += r.End - r.Start
	}
	if size > min(mostAhead, f.account.Allowance()/4) {
		return true
	} else if f.held > 0 && f.held+size > limit {
		return false
	}
	ctx, cancel := context.WithCancel(f.ctx)
	fetched := &remoteFile{File: file}
	for _, r := range ranges {
		for at := r.Start; at < r.End; at += pieceBytes {
			p := &piece{at: at, bytes: f.account.Make[byte](int(min(pieceBytes, r.End-at))), done: make(chan struct{})}
			fetched.pieces = append(fetched.pieces, p)
			f.running.Go(func() { f.fetch(ctx, file, p) })
		}
	}
	fetched.release = func() {
		cancel()
		for _, p := range fetched.pieces {
			<-p.done
			f.account.Free(p.bytes)
		}
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.held, f.ahead = f.held-size, min(f.ahead+size, mostAhead)
	}
	f.started[split], f.held = fetched, f.held+size
	return true
}

func (f *Fetcher) fetch(ctx context.Context, file *File, p *piece) {
	defer close(p.done)
	defer sqlerr.Recover(&p.err)
	f.requests <- struct{}{}
	defer func() { <-f.requests }()
	p.err = file.fill(ctx, p.bytes, p.at)
}

// piece is bytes of a file, once done is closed.
type piece struct {
	at    int64
	bytes []byte
	done  chan struct{}
	err   error
}

// remoteFile is an open object, for one goroutine. What its pieces lack it asks the store for.
type remoteFile struct {
	*File
	ctx     context.Context
	pieces  []*piece
	release func()
	// recent is the last answer. Reads that go on from its end ask for more each time.
	recent   []byte
	recentAt int64
}

func (r *remoteFile) ReadAt(buffer []byte, offset int64) (read int, _ error) {
	for read < len(buffer) {
		if offset >= r.Size {
			return read, io.EOF
		}
		from, err := r.from(offset, int64(len(buffer)-read))
		if err != nil {
			return read, err
		}
		n := copy(buffer[read:], from)
		read, offset = read+n, offset+int64(n)
	}
	return read, nil
}

// from returns some bytes from an offset on.
func (r *remoteFile) from(offset, wanted int64) ([]byte, error) {
	after, _ := slices.BinarySearchFunc(r.pieces, offset+1, func(p *piece, at int64) int { return cmp.Compare(p.at, at) })
	if after > 0 && offset < r.pieces[after-1].at+int64(len(r.pieces[after-1].bytes)) {
		p := r.pieces[after-1]
		select {
		case <-p.done:
			return p.bytes[offset-p.at:], p.err
		case <-r.ctx.Done():
			return nil, r.ctx.Err()
		}
	}
	if end := r.recentAt + int64(len(r.recent)); offset < r.recentAt || offset >= end {
		if offset == end {
			wanted = max(wanted, 4*int64(len(r.recent)))
		}
		wanted = min(wanted, pieceBytes, r.Size-offset)
		r.recent, r.recentAt = slices.Grow(r.recent[:0], int(wanted))[:wanted], offset
		if err := r.fill(r.ctx, r.recent, offset); err != nil {
			r.recent = nil
			return nil, err
		}
	}
	return r.recent[offset-r.recentAt:], nil
}

func (r *remoteFile) Close() error {
	if r.release != nil {
		r.release()
	}
	return nil
}

// OnDemand reports whether each read of a handle waits for an object store.
func OnDemand(handle Handle) bool {
	remote, ok := handle.(*remoteFile)
	return ok && remote.pieces == nil
}
