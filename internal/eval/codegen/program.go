package codegen

import (
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mostMapped is how many loops are kept for other workers and later queries.
const mostMapped = 512

// Program is a compiled loop. It belongs to one worker.
type Program struct {
	code  *mapping
	frame []uint64
}

// mapping is executable memory, which is never writable at the same time.
type mapping struct{ text []byte }

var mapped struct {
	sync.Mutex
	byText map[string]*mapping
}

// Compile returns the loop. It fails where the system forbids executable memory.
func (b *Builder) Compile() (*Program, error) {
	a := b.assemble(nil)
	code, err := mapCode(a.text)
	// A slot that straddled two cache lines would be slow.
	frame := make([]uint64, len(a.frame)+lanes)
	frame = frame[-uintptr(unsafe.Pointer(&frame[0]))%(8*lanes)/8:]
	copy(frame, a.frame)
	return &Program{code, frame}, err
}

func mapCode(text []byte) (*mapping, error) {
	mapped.Lock()
	defer mapped.Unlock()
	if code := mapped.byText[string(text)]; code != nil {
		return code, nil
	}
	pages, err := unix.Mmap(-1, 0, len(text), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	code := &mapping{pages}
	runtime.AddCleanup(code, func(pages []byte) { _ = unix.Munmap(pages) }, pages)
	copy(pages, text)
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return nil, err
	}
	if len(mapped.byText)%mostMapped == 0 {
		mapped.byText = map[string]*mapping{}
	}
	mapped.byText[string(text)] = code
	return code, nil
}

// Bind gives the nth input or output its vector's memory, which must be padded and outlive Run.
func (p *Program) Bind(n int, values []byte, nulls []bool) {
	p.frame[2*n] = uint64(uintptr(unsafe.Pointer(unsafe.SliceData(values))))
	p.frame[2*n+1] = uint64(uintptr(unsafe.Pointer(unsafe.SliceData(nulls))))
}

// Run computes at least one row, and reports whether all outputs are right.
func (p *Program) Run(rows int) bool {
	defer runtime.KeepAlive(p.code)
	return call(&p.code.text[0], &p.frame[0], rows) == 0
}
