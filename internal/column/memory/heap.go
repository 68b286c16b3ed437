//go:build !race

package memory

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	regionSize = 1 << 30
	hugePage   = 2 << 20
	// Touching a fresh page costs more than most kernels spend on it, so freed
	// pages stay with the process until it has been idle this long.
	idleBeforeTrim = 30 * time.Second
)

// heap is a first-fit allocator over large mapped regions. Taking the lowest
// address that fits keeps reusing the pages that are already resident.
var heap struct {
	sync.Mutex
	regions  []*region
	live     int
	resident int // huge pages
	trim     *time.Timer
}

type region struct {
	bytes []byte
	free  []span // in order, never adjacent
	// first is the offset of the first huge page, and resident says which may have been touched.
	first    int
	resident []bool
}

type span struct{ start, end int }

// blockSize rounds small blocks to cache lines and others to pages.
func blockSize(size int) int {
	if size <= 32<<10 {
		return (size + 255) &^ 255
	}
	return (size + 4095) &^ 4095
}

// takeBlock gives free pages back to the system when the resident ones would exceed the ceiling.
func takeBlock(size int, ceiling int64) ([]byte, error) {
	heap.Lock()
	defer heap.Unlock()
	for i := 0; ; i++ {
		if i == len(heap.regions) {
			fresh, err := mapRegion(max(size, regionSize))
			if err != nil {
				return nil, err
			}
			heap.regions = append(heap.regions, fresh)
		}
		if block := heap.regions[i].take(size); block != nil {
			heap.live++
			if heap.regions[i].touch(block) {
				trimTo(int(ceiling/hugePage) + 1)
			}
			poison(block)
			return block, nil
		}
	}
}

func returnBlock(block []byte) {
	poison(block)
	heap.Lock()
	defer heap.Unlock()
	for _, r := range heap.regions {
		if start := AddressOf(&block[0]) - AddressOf(&r.bytes[0]); start < Address(len(r.bytes)) {
			r.give(span{int(start), int(start) + len(block)})
			break
		}
	}
	if heap.live--; heap.live > 0 {
		return
	}
	if heap.trim == nil {
		heap.trim = time.AfterFunc(idleBeforeTrim, unmapIfIdle)
	}
	heap.trim.Reset(idleBeforeTrim)
}

func unmapIfIdle() {
	heap.Lock()
	defer heap.Unlock()
	if heap.live == 0 {
		heap.regions = slices.DeleteFunc(heap.regions, func(r *region) bool { return unix.Munmap(r.bytes) == nil })
		heap.resident = 0
	}
}

func mapRegion(size int) (*region, error) {
	bytes, err := unix.Mmap(-1, 0, size+2*hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	preferHugePages(bytes)
	start := int(-AddressOf(&bytes[0]) % hugePage)
	return &region{bytes: bytes, free: []span{{start, start + size}}, first: start, resident: make([]bool, size/hugePage+1)}, nil
}

func (r *region) take(size int) []byte {
	for i, s := range r.free {
		if s.end-s.start < size {
			continue
		}
		if r.free[i].start += size; r.free[i].start == s.end {
			r.free = slices.Delete(r.free, i, i+1)
		}
		return r.bytes[s.start : s.start+size : s.start+size]
	}
	return nil
}

// touch counts a block's pages as resident, and reports whether any was not.
func (r *region) touch(block []byte) bool {
	before, start := heap.resident, int(AddressOf(&block[0])-AddressOf(&r.bytes[r.first]))
	for page := start / hugePage; page <= (start+len(block)-1)/hugePage; page++ {
		if !r.resident[page] {
			r.resident[page] = true
			heap.resident++
		}
	}
	return heap.resident > before
}

// trimTo drops free pages, the highest first, which first fit would use last.
func trimTo(pages int) {
	for _, r := range slices.Backward(heap.regions) {
		for _, s := range slices.Backward(r.free) {
			if heap.resident <= pages {
				return
			}
			for page := (s.end-r.first)/hugePage - 1; page*hugePage >= s.start-r.first && heap.resident > pages; page-- {
				if r.resident[page] && unix.Madvise(r.bytes[r.first+page*hugePage:][:hugePage], unix.MADV_DONTNEED) == nil {
					r.resident[page] = false
					heap.resident--
				}
			}
		}
	}
}

func (r *region) give(s span) {
	from, _ := slices.BinarySearchFunc(r.free, s.start, func(f span, start int) int { return f.start - start })
	to := from
	if from > 0 && r.free[from-1].end == s.start {
		from--
		s.start = r.free[from].start
	}
	if to < len(r.free) && r.free[to].start == s.end {
		s.end = r.free[to].end
		to++
	}
	r.free = slices.Replace(r.free, from, to, s)
}
