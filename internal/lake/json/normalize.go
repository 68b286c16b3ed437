package json

import (
	"bytes"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/text/jsontext"
)

// normalizer rewrites documents that span lines, or whose syntax is not the
// scanner's, as lines that the scanner takes. A nil one leaves chunks as they are.
type normalizer struct {
	*format
	account *memory.Account
	text    []byte
	// starts are the places in text of the lines, and originals what each was made from.
	starts    []int
	originals [][]byte
}

func (f *format) newNormalizer(account *memory.Account) *normalizer {
	if !f.MultiLine && f.options.UsualSyntax() {
		return nil
	}
	return &normalizer{format: f, account: account}
}

func (n *normalizer) rewrite(chunk []byte) []byte {
	if n == nil {
		return chunk
	}
	n.text, n.starts, n.originals = n.text[:0], n.starts[:0], n.originals[:0]
	if n.MultiLine {
		n.add(chunk[:len(chunk)-1]) // without the line break that every chunk is given
		return n.text
	}
	for len(chunk) > 0 {
		end := bytes.IndexAny(chunk, "\r\n")
		n.add(chunk[:end])
		chunk = chunk[end+1:]
	}
	return n.text
}

func (n *normalizer) add(document []byte) {
	start := len(n.text)
	n.starts, n.originals = append(n.starts, start), append(n.originals, document)
	// The line is built in place, unless escaping makes it outgrow the room and move to the Go heap.
	n.text = n.account.Resize(n.text, start+len(document)+2)
	line, rest, valid := n.options.Syntax.Normalize(n.text[start:start:len(n.text)-1], document)
	if !valid || n.strict && !lines.Blank(rest) {
		line = []byte("?")
	}
	n.text = n.account.Resize(n.text, start+len(line)+1)
	n.text[start+copy(n.text[start:], line)] = '\n'
}

// lineAt returns what the file has for the line that starts at a place.
func (n *normalizer) lineAt(start place) []byte {
	if n == nil {
		return jsontext.Between(start, jsontext.LineEnd(start), false).Bytes()
	}
	i, _ := slices.BinarySearch(n.starts, int(start-memory.AddressOf(&n.text[0])))
	return n.originals[i]
}
