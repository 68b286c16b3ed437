//go:build !purego

package simd

import (
	"golang.org/x/sys/cpu"
)

//go:generate go run ./_gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg simd

func init() {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasPOPCNT {
		return
	}
	fast = avx2()
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL {
		fast.selectRows = selectAVX512
	}
}

func avx2() kernels {
	// For each pattern of eight flags, where the set ones are.
	positions := new([256][8]uint8)
	for pattern := range positions {
		found := 0
		for position := range uint8(8) {
			if pattern>>position&1 != 0 {
				positions[pattern][found] = position
				found++
			}
		}
	}
	return kernels{
		and: andAVX2, or: orAVX2, andNot: andNotAVX2, not: notAVX2, count: countAVX2,
		selectRows: func(selected, flags *byte, rows int) int {
			return selectAVX2(selected, flags, rows, positions)
		},
		lookUp: lookUpAVX2, blend32: blend32AVX2, blend64: blend64AVX2,
		inRange32: inRange32AVX2, inRange64: inRange64AVX2, inRangeFloat: inRangeFloatAVX2,
		less32: less32AVX2, less64: less64AVX2, lessFloat: lessFloatAVX2,
		equal32: equal32AVX2, equal64: equal64AVX2, equalFloat: equalFloatAVX2,
		addFloat: addFloatAVX2, subtractFloat: subtractFloatAVX2, multiplyFloat: multiplyFloatAVX2, divideFloat: divideFloatAVX2,
		add32: add32AVX2, subtract32: subtract32AVX2, multiply32: multiply32AVX2,
		add64: add64AVX2, subtract64: subtract64AVX2, multiply64: multiply64AVX2,
		multiplyToWide: multiplyToWideAVX2, multiplyOneWide: multiplyOneWideAVX2, multiplyBothWide: multiplyBothWideAVX2,
		index: indexAVX2,
	}
}
