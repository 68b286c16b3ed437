//go:build !purego

package csv

import "github.com/klauspost/cpuid/v2"

//go:generate go run ./_gen -out index_amd64.s -pkg csv

var hasAVX2 = cpuid.CPU.Supports(cpuid.AVX2, cpuid.BMI1, cpuid.POPCNT)

// indexBlocks indexes the chunk's whole blocks, and returns their bytes.
func indexBlocks(c *cursor, chunk []byte, marks, breaks []uint32) int {
	size := len(chunk) &^ (blockBytes - 1)
	if !hasAVX2 || size == 0 {
		return 0
	}
	indexAVX2(c, &chunk[0], size, &marks[0], &breaks[0])
	return size
}

//go:noescape
func indexAVX2(c *cursor, chunk *byte, size int, marks, breaks *uint32)
