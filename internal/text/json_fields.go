package text

import "bytes"

// JSONFields reads chosen members of documents' outermost objects. It belongs to one goroutine.
type JSONFields struct{ cursor jsonCursor }

// Read hands take the value of each wanted member that is not null: the text of
// a string, or else compact JSON. It reports whether the document is a valid object.
func (f *JSONFields) Read(document []byte, wanted func(name []byte) bool, take func(value []byte)) bool {
	c := &f.cursor
	*c = jsonCursor{JSONSyntax: pathSyntax, scanner: scanner{rest: document}, out: c.out, unescaped: c.unescaped}
	if c.peek() != '{' {
		return false
	}
	c.members(func(name []byte) {
		if !wanted(name) || c.peek() == 'n' {
			c.value(false)
			return
		}
		c.out = c.out[:0]
		c.follow(nil, rawStyle)
		take(bytes.TrimSuffix(c.out, comma))
	})
	return !c.failed
}
