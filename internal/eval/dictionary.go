package eval

import "github.com/carbidesql/carbide/internal/column/vector"

const (
	// entriesAtOnce keeps intermediate results small when a dictionary is large.
	entriesAtOnce = 2048
	// fewEntries cost about as little as one row does.
	fewEntries = 32
)

// perEntry computes a term that reads one column for each entry of that
// column's dictionary, in place of each row.
type perEntry struct {
	term   *term
	column *node

	// What is known of the dictionary that was met last.
	id            uint64
	entries, rows int
	failed        bool
	derived       *vector.Dictionary
	// paidBefore says that the one before served many more rows than it had entries.
	paidBefore bool

	node                 *node // the term in the scope of the entries
	batch                vector.Batch
	chunk, values, coded *vector.Vector
}

// try returns the term as a coded vector, or nil if the rows must be computed.
func (p *perEntry) try() *vector.Vector {
	column, err := p.column.value()
	if err == nil && column.Form() == vector.Flat && p.term.suitsCalendar() && !p.column.scope.ofEntries {
		column = p.column.byDay()
	}
	if err != nil || column.Form() != vector.Coded {
		return nil
	}
	dictionary := column.Dictionary()
	if dictionary.ID != p.id {
		p.paidBefore = p.rows >= 2*p.entries && p.rows >= dictionary.Values.Len()
		p.id, p.entries, p.rows, p.failed, p.derived = dictionary.ID, dictionary.Values.Len(), 0, false, nil
	}
	p.rows += column.Len()
	// Nobody knows how many rows are still to come. Waiting until they have cost
	// half of what the entries would keeps either mistake within a small factor.
	if p.derived == nil && !p.failed && (p.paidBefore || p.entries <= 2*p.rows+fewEntries) {
		p.derive(dictionary.Values)
	}
	if p.derived == nil {
		return nil
	}
	p.coded.BorrowCodes(column.Codes(), p.derived)
	return p.coded
}

func (p *perEntry) derive(entries *vector.Vector) {
	if p.node == nil {
		account := p.column.scope.account
		p.node = newScope(account, nil).nodeOf(p.term)
		p.node.scope.ofEntries = true
		p.chunk = vector.New(account, entries.Type)
		p.values, p.coded = vector.New(account, p.term.dataType), vector.New(account, p.term.dataType)
		p.batch.Columns = make([]*vector.Vector, p.column.input+1)
		p.batch.Columns[p.column.input] = p.chunk
	}
	p.values.Reset(0)
	for first := 0; first < entries.Len(); first += entriesAtOnce {
		p.chunk.Slice(entries, first, min(first+entriesAtOnce, entries.Len()))
		p.batch.Len = p.chunk.Len()
		p.node.scope.enterBatch(&p.batch)
		result, err := p.node.value()
		if err != nil {
			p.failed = true // the entry may belong to no row
			return
		}
		p.values.Append(result, nil)
	}
	p.derived = vector.NewDictionary(p.values)
}
