//go:build !race

package memory

import "golang.org/x/sys/unix"

// preferHugePages spares hash tables most of their TLB misses. It is only a
// hint, which some kernels refuse.
func preferHugePages(region []byte) { _ = unix.Madvise(region, unix.MADV_HUGEPAGE) }
