package memory

// Poisoning fills blocks with a pattern when they are made and when they are
// freed, so that reading either kind shows. Only memorytest sets it.
var Poisoning bool

func poison(block []byte) {
	if !Poisoning {
		return
	}
	block[0] = 0xA5
	for filled := 1; filled < len(block); filled *= 2 {
		copy(block[filled:], block[:filled])
	}
}
