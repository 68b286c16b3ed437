//go:build !purego

package simd

func init() {
	if fast.index != nil {
		variants["avx2"] = avx2()
	}
}
