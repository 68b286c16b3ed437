package simd

import "bytes"

// Index is bytes.Index for a text that lies in a memory buffer, whose padding
// may be read. That spares the short-text and end-of-text cases their own loops.
func Index(text, needle []byte) int {
	if fast.index == nil || len(needle) < 2 || len(needle) > len(text) || len(needle) > longestNeedle {
		return bytes.Index(text, needle)
	}
	return fast.index(start(text), len(text), start(needle), len(needle))
}

// longestNeedle bounds what a false candidate can cost.
const longestNeedle = 64
