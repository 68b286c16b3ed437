//go:build !purego

package csv

import "github.com/klauspost/cpuid/v2"

//go:generate go run ./_gen -out index_amd64.s -pkg csv

// kernels are those that this processor can run, the fastest first.
var kernels = func() (usable []kernel) {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.BMI1, cpuid.POPCNT) {
		return nil
	}
	if cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512BW, cpuid.AVX512VBMI2) {
		usable = append(usable, indexAVX512)
	}
	return append(usable, indexAVX2)
}()

//go:noescape
func indexAVX2(c *cursor, chunk *byte, size int, marks, breaks *uint32)

//go:noescape
func indexAVX512(c *cursor, chunk *byte, size int, marks, breaks *uint32)
