package ray

import (
	"encoding/binary"
	"io"
	"net"
)

// The kinds of frame. The shim has the same letters.
const (
	stageFrame    = 'S'
	forgetFrame   = 'F'
	taskFrame     = 'T'
	cancelFrame   = 'X'
	resultFrame   = 'R'
	lostFrame     = 'L'
	capacityFrame = 'N'
)

// header begins a frame. A task's has its own number and its stage's, and a capacity's the slots and threads.
type header struct {
	Kind          byte
	First, Second uint64
	Size          uint32
}

func writeFrame(to io.Writer, h header, payload []byte) error {
	h.Size = uint32(len(payload))
	encoded, _ := binary.Append(nil, binary.LittleEndian, h) // it has a fixed size
	_, err := (&net.Buffers{encoded, payload}).WriteTo(to)
	return err
}

func readFrame(from io.Reader) (h header, payload []byte, err error) {
	if err = binary.Read(from, binary.LittleEndian, &h); err == nil {
		payload = make([]byte, h.Size)
		_, err = io.ReadFull(from, payload)
	}
	return h, payload, err
}
