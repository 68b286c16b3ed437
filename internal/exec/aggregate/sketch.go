package aggregate

import (
	"math"
	"math/bits"
)

const sketchBits = 8

// sketch is a HyperLogLog estimate of the distinct keys among many thousands,
// good to about 7%.
type sketch [1 << sketchBits]uint8

func (s *sketch) add(hash uint64) {
	register := &s[hash>>(64-sketchBits)]
	*register = max(*register, uint8(bits.LeadingZeros64(hash<<sketchBits|1))+1)
}

func (s *sketch) estimate() int {
	var sum float64
	for _, rank := range s {
		sum += math.Ldexp(1, -int(rank))
	}
	return int(0.718 * float64(len(s)*len(s)) / sum)
}
