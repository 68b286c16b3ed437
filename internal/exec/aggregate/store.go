package aggregate

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
)

const (
	partitionBits = 8
	partitions    = 1 << partitionBits
	largestPage   = 32 << 10
)

// store holds one worker's groups, each a row of its key and then its states.
// Rows never move, and lie in the partition that the top of their hash names,
// so that the final phase can merge each partition by itself, in cache.
type store struct {
	format  *keys.Format
	rowSize memory.Address
	arena   memory.Arena
	rows    int
	text    int // bytes of long strings
	open    [partitions]cursors
	pages   [partitions][]page
}

func newStore(account *memory.Account, format *keys.Format, stateSize int) store {
	return store{format: format, rowSize: memory.Address(format.Size + stateSize), arena: account.NewArena()}
}

// cursors are where a partition's next row and next long string go.
type cursors struct{ row, rowsEnd, text, textEnd memory.Address }

type page struct{ start, end memory.Address }

// place returns the address for a new row, without touching it.
func (s *store) place(hash uint64) memory.Address {
	open := &s.open[hash>>(64-partitionBits)]
	if open.row == open.rowsEnd {
		s.addPage(int(hash >> (64 - partitionBits)))
	}
	open.row += s.rowSize
	return open.row - s.rowSize
}

// addPage lets pages grow, so that few groups take little memory.
func (s *store) addPage(partition int) {
	rows := max(min(2<<min(len(s.pages[partition]), 16), largestPage/int(s.rowSize)), 1)
	size := rows * int(s.rowSize)
	start := s.arena.Words(size)
	s.open[partition].row, s.open[partition].rowsEnd = start, start+memory.Address(size)
	s.pages[partition] = append(s.pages[partition], page{start, start + memory.Address(size)})
}

// fill makes a placed row the group of a key, with empty states.
func (s *store) fill(row, key memory.Address) {
	s.format.Copy(row, key)
	for at := row + memory.Address(s.format.Size); at < row+s.rowSize; at += 8 {
		*at.As[uint64]() = 0
	}
	if s.format.HasViews() {
		views := s.format.Views(row)
		for i := range views {
			if !views[i].Inline() {
				s.keep(&views[i], int(keys.Hash(key)>>(64-partitionBits)))
			}
		}
	}
	s.rows++
}

func (s *store) keep(view *vector.View, partition int) {
	open, size := &s.open[partition], view.Len()
	if memory.Address(size) > open.textEnd-open.text {
		room := max(size, min(64<<min(len(s.pages[partition]), 16), largestPage))
		open.text = memory.AddressOf(&s.arena.Bytes(room)[0])
		open.textEnd = open.text + memory.Address(room)
	}
	copy(open.text.Slice[byte](size), memory.Address(view.Tail).Slice[byte](size))
	view.Tail = uint64(open.text)
	open.text += memory.Address(size)
	s.text += size
}

// seal trims each partition's last page to the rows in it.
func (s *store) seal() {
	for partition, pages := range s.pages {
		if len(pages) > 0 {
			pages[len(pages)-1].end = s.open[partition].row
		}
	}
}

// batches lends visit the rows of a partition, as many at a time as buffer holds.
func (s *store) batches(partition int, buffer []memory.Address, visit func([]memory.Address) error) error {
	n := 0
	for _, p := range s.pages[partition] {
		for row := p.start; row < p.end; row += s.rowSize {
			buffer[n] = row
			if n++; n == len(buffer) {
				if err := visit(buffer); err != nil {
					return err
				}
				n = 0
			}
		}
	}
	if n == 0 {
		return nil
	}
	return visit(buffer[:n])
}

func (s *store) rowsIn(partition int) (rows int) {
	for _, p := range s.pages[partition] {
		rows += int((p.end - p.start) / s.rowSize)
	}
	return rows
}
