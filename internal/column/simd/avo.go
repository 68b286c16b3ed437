//go:build generate

package simd

// The generators are in folders that go mod tidy does not see.
import _ "github.com/mmcloughlin/avo/build"
