package memory

const (
	firstChunk   = 16 << 10
	largestChunk = 4 << 20
)

// Arena carves small pieces out of buffers that are freed together. Pieces
// never move, and Padding bytes after any of them may be read. It belongs to
// one goroutine at a time.
type Arena struct {
	account *Account
	chunks  [][]byte
	current []byte // its length is the part in use
}

// NewArena returns an empty arena that draws on the account.
func (a *Account) NewArena() Arena { return Arena{account: a} }

// Bytes returns n bytes with arbitrary contents.
func (a *Arena) Bytes(n int) []byte {
	if n > cap(a.current)-len(a.current) {
		a.grow(n)
	}
	used := len(a.current)
	a.current = a.current[:used+n]
	return a.current[used : used+n : used+n]
}

// Words returns n bytes on an 8-byte boundary.
func (a *Arena) Words(n int) Address {
	a.current = a.current[:min((len(a.current)+7)&^7, cap(a.current))]
	return AddressOf(&a.Bytes(n)[0])
}

// Shrink takes back the last n bytes of the newest piece.
func (a *Arena) Shrink(n int) { a.current = a.current[:len(a.current)-n] }

func (a *Arena) grow(n int) {
	size := min(max(2*(cap(a.current)+Padding), firstChunk), largestChunk) - Padding
	a.current = a.account.Make[byte](max(size, n))[:0]
	a.chunks = append(a.chunks, a.current)
}

// Reset forgets every piece, and keeps the newest buffer to fill again.
func (a *Arena) Reset() {
	if last := len(a.chunks) - 1; last > 0 {
		for _, chunk := range a.chunks[:last] {
			a.account.Free(chunk)
		}
		a.chunks = append(a.chunks[:0], a.chunks[last])
	}
	a.current = a.current[:0]
}

// Free gives all buffers back. The arena can be used again.
func (a *Arena) Free() {
	for _, chunk := range a.chunks {
		a.account.Free(chunk)
	}
	a.chunks, a.current = nil, nil
}
