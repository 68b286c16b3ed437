//go:build race

package memory

// Race builds take blocks from the Go heap, where the detector can see them.
// The account's table of blocks keeps them alive.

func blockSize(size int) int { return (size + 63) &^ 63 }

func takeBlock(size int, _ int64) ([]byte, error) {
	block := make([]byte, size+63)
	block = block[-AddressOf(&block[0])%64:][:size:size]
	poison(block)
	return block, nil
}

func returnBlock(block []byte) { poison(block) }
