package json

import (
	"unsafe"

	"github.com/carbidesql/carbide/internal/text/jsontext"
)

const (
	stepBytes  = 32
	tokenBytes = uint64(unsafe.Sizeof(token{}))
)

// step is some text that must come next, and then a value unless it has no slot.
// Assembly knows its layout.
type step struct {
	text [stepBytes]byte
	// mask has a bit for each byte of the text.
	mask, size uint32
	// slot is in bytes from the row's start; lineSlot stands for none.
	slot uint64
}

// template is the leads of a flat record and its line break, as steps for the
// matcher. That takes only plain ASCII strings, numbers without an exponent,
// true, false and null, and leaves any other record to decoder.object.
type template struct {
	steps []step
	// current says that no prediction has changed since the steps were made.
	current bool
}

// follow makes the steps for a record that went as predicted and ended at end.
func (t *template) follow(opening *lead, end place) {
	if t.current {
		return
	}
	t.steps, t.current = t.steps[:0], true
	l := opening.next
	for ; !l.closes; l = l.next {
		t.add(l.text, l.slot)
	}
	lineBreak := "\n"
	if jsontext.ByteAt(end) == '\r' {
		lineBreak = "\r\n"
	}
	t.add(l.text+lineBreak, lineSlot)
}

func (t *template) add(text string, slot int) {
	for text != "" {
		var s step
		size := copy(s.text[:], text)
		s.mask, s.size = uint32(uint64(1)<<size-1), uint32(size)
		if text = text[size:]; text == "" {
			s.slot = uint64(slot) * tokenBytes
		}
		t.steps = append(t.steps, s)
	}
}
