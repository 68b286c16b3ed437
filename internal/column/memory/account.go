package memory

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Account owns the buffers of a query or of one of its operators. It is safe
// for concurrent use.
type Account struct {
	arbiter      *Arbiter
	parent, root *Account
	admission    *admission // of the root account of a query
	name         string
	used, peak   atomic.Int64

	mutex    sync.Mutex
	blocks   map[Address][]byte
	children map[*Account]struct{}
	closers  []func()
}

// Open returns a new account; name appears in the error when memory runs out.
func (a *Arbiter) Open(name string) *Account {
	account := &Account{arbiter: a, name: name}
	account.root = account
	return account
}

// Open returns an account that counts towards this one and is closed with it.
func (a *Account) Open(name string) *Account {
	child := &Account{arbiter: a.arbiter, parent: a, root: a.root, name: name}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.children == nil {
		a.children = map[*Account]struct{}{}
	}
	a.children[child] = struct{}{}
	return child
}

// Name returns what the account is called in errors.
func (a *Account) Name() string { return a.name }

// Arbiter returns the budget that the account draws on.
func (a *Account) Arbiter() *Arbiter { return a.arbiter }

// Used returns the bytes that the account and its children hold.
func (a *Account) Used() int64 { return a.used.Load() }

// Peak returns the most that Used has been.
func (a *Account) Peak() int64 { return a.peak.Load() }

// Make returns n values with arbitrary contents. When the budget is spent it
// panics with sqlerr.OutOfMemory, which sqlerr.Recover turns into the query's
// error: no kernel could do more about it than pass it up.
func (a *Account) Make[T any](n int) []T {
	if n == 0 {
		return nil
	}
	size := int(unsafe.Sizeof(*new(T)))
	if n < 0 || int64(n) > a.arbiter.limit/int64(size) {
		panic(a.exhausted(int64(n) * int64(size)))
	}
	block := a.allocate(n * size)
	return unsafe.Slice((*T)(unsafe.Pointer(&block[0])), len(block)/size)[:n]
}

// Zeroed is Make with every value zero.
func (a *Account) Zeroed[T any](n int) []T {
	values := a.Make[T](n)
	clear(values)
	return values
}

// Resize returns values with length n, moved to a larger buffer if need be.
// It keeps the old values; the new ones are arbitrary.
func (a *Account) Resize[T any](values []T, n int) []T {
	if n <= cap(values) {
		return values[:n]
	}
	larger := a.Make[T](max(n, 2*cap(values)))[:n]
	copy(larger, values)
	a.Free(values)
	return larger
}

// Reuse is Resize for a buffer whose contents no longer matter.
func (a *Account) Reuse[T any](values []T, n int) []T {
	if n <= cap(values) {
		return values[:n]
	}
	return a.Resize(values[:0], n)
}

// Free gives back a buffer that this account made. It must start where it did.
func (a *Account) Free[T any](values []T) {
	if cap(values) == 0 {
		return
	}
	start := AddressOf(unsafe.SliceData(values))
	a.mutex.Lock()
	block, ok := a.blocks[start]
	delete(a.blocks, start)
	a.mutex.Unlock()
	if !ok {
		panic("memory: freeing a buffer that " + a.name + " does not hold")
	}
	a.giveBack(block)
}

// Close frees all that the account and its children hold.
func (a *Account) Close() {
	a.mutex.Lock()
	closers := a.closers
	a.closers = nil
	a.mutex.Unlock()
	for _, stop := range closers {
		stop()
	}
	a.mutex.Lock()
	blocks, children := a.blocks, a.children
	a.blocks, a.children = nil, nil
	a.mutex.Unlock()
	for child := range children {
		child.Close()
	}
	for _, block := range blocks {
		a.giveBack(block)
	}
	if a.parent != nil {
		a.parent.mutex.Lock()
		delete(a.parent.children, a)
		a.parent.mutex.Unlock()
	} else if a.admission != nil {
		a.admission = nil
		a.arbiter.dismiss()
	}
}

// BeforeClose has Close first stop whatever writes to the account's buffers in the background.
func (a *Account) BeforeClose(stop func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.closers = append(a.closers, stop)
}

func (a *Account) allocate(size int) []byte {
	size = blockSize(size + Padding)
	if granted, err := a.arbiter.reserve(int64(size), a.root); err != nil {
		panic(sqlerr.Canceled.New("The query was cancelled while it waited for memory: %w.", err))
	} else if !granted {
		panic(a.exhausted(int64(size)))
	}
	block, err := takeBlock(size, a.arbiter.limit)
	if err != nil {
		a.arbiter.release(int64(size))
		panic(sqlerr.OutOfMemory.New("The system refused %d bytes for %s: %w.", size, a.name, err))
	}
	a.count(int64(size))
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.blocks == nil {
		a.blocks = map[Address][]byte{}
	}
	a.blocks[AddressOf(&block[0])] = block
	return block[:size-Padding]
}

func (a *Account) giveBack(block []byte) {
	returnBlock(block)
	a.count(-int64(len(block)))
	a.arbiter.release(int64(len(block)))
}

func (a *Account) count(change int64) {
	for ; a != nil; a = a.parent {
		used := a.used.Add(change)
		for peak := a.peak.Load(); used > peak && !a.peak.CompareAndSwap(peak, used); {
			peak = a.peak.Load()
		}
	}
}

func (a *Account) exhausted(size int64) *sqlerr.Error {
	return sqlerr.OutOfMemory.New("%s needs %d more bytes, but %d of the budget of %d are in use. Raise it with --memory.",
		a.name, size, a.arbiter.Used(), a.arbiter.limit)
}
