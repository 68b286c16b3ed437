package python

import (
	"context"
	"sync"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// memoBytes bounds what a memo holds. Further values are computed once for each dictionary.
	memoBytes = 32 << 20
	// answerBytes is about what an answer costs beside its text.
	answerBytes = 128
)

// memo holds the values of a deterministic function of one dictionary-coded
// column, so that no worker computes what another has, for any dictionary.
// A vectorised function gets none: it may look at a row's neighbours.
type memo struct {
	// argument is the place of the only argument that is not a literal.
	argument int

	mutex   sync.Mutex
	answers map[string]*answer
	bytes   int
}

// answer is the function's value for one argument, once its request is done.
type answer struct {
	value   vector.Value
	request *request
}

type request struct {
	done chan struct{}
	err  error
}

// newMemo returns nil for a call that cannot use one.
func newMemo(node *physical.Python) *memo {
	var varying []int
	for i, arg := range node.Args {
		if _, literal := arg.Expr.(*expr.Literal); !literal {
			varying = append(varying, i)
		}
	}
	if node.Call.Mode != function.EachRow || !node.Call.Deterministic || len(varying) != 1 || len(node.Args[varying[0]].Expr.Type().Fields) > 0 {
		return nil
	}
	return &memo{argument: varying[0], answers: map[string]*answer{}}
}

func (m *memo) serves(args *vector.Batch) bool {
	return m != nil && args.Columns[m.argument].Form() == vector.Coded
}

func appendKey(key []byte, values *vector.Vector, i int) []byte {
	switch width := values.Layout.Width(); {
	case values.IsNull(i):
		return key
	case values.Layout == types.ViewLayout:
		return append(append(key, 0), values.Values[vector.View]()[i].Bytes()...)
	default:
		return append(key, values.Bytes()[i*width:(i+1)*width]...)
	}
}

// claim returns an answer for each entry. Those that nobody had asked for belong to the caller's request.
func (m *memo) claim(values *vector.Vector, entries []uint32, mine *request) []*answer {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	answers, key := make([]*answer, len(entries)), []byte(nil)
	for i, entry := range entries {
		key = appendKey(key[:0], values, int(entry))
		if answers[i] = m.answers[string(key)]; answers[i] != nil {
			continue
		}
		if answers[i] = (&answer{request: mine}); m.bytes < memoBytes {
			m.answers[string(key)], m.bytes = answers[i], m.bytes+len(key)+answerBytes
		}
	}
	return answers
}

func (m *memo) charge(bytes int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.bytes += bytes
}

// entries is what one worker knows of the dictionary that it met last.
type entries struct {
	id      uint64
	known   []bool
	results *vector.Dictionary
}

// eachEntry calls the function for the entries that rows use and nobody has asked for.
func (s *scalar) eachEntry(args *vector.Batch) (*vector.Vector, error) {
	column, e := args.Columns[s.memo.argument], &s.entries
	dictionary := column.Dictionary()
	if e.id != dictionary.ID {
		e.id, e.known = dictionary.ID, s.Memory.Reuse(e.known, dictionary.Values.Len())
		clear(e.known)
		s.result.Reset(0)
		for range e.known {
			s.result.AppendValue(nil)
		}
	}
	var codes []uint32
	s.picks = s.picks[:0]
	for row, code := range column.Codes() {
		if !e.known[code] {
			e.known[code], codes, s.picks = true, append(codes, code), append(s.picks, uint32(row))
		}
	}
	if codes != nil {
		mine := &request{done: make(chan struct{})}
		answers := s.memo.claim(dictionary.Values, codes, mine)
		s.fulfil(mine, answers, args)
		for i, a := range answers {
			select {
			case <-a.request.done:
			case <-s.worker.Context.Done():
				return nil, context.Cause(s.worker.Context)
			}
			if a.request.err != nil {
				return nil, a.request.err
			}
			s.result.Set(int(codes[i]), a.value)
		}
		e.results = vector.NewDictionary(s.result)
	}
	s.piece.BorrowCodes(column.Codes(), e.results)
	return s.piece, nil
}

// fulfil computes the answers that belong to a request. Each has its row in picks.
func (s *scalar) fulfil(mine *request, answers []*answer, args *vector.Batch) {
	defer close(mine.done)
	defer sqlerr.Recover(&mine.err)
	var rows []uint32
	var wanted []*answer
	asked := map[*answer]bool{} // a dictionary may repeat a value
	for i, a := range answers {
		if a.request == mine && !asked[a] {
			rows, wanted, asked[a] = append(rows, s.picks[i]), append(wanted, a), true
		}
	}
	if rows == nil {
		return
	}
	s.args.Gather(args, rows)
	var computed *vector.Vector
	if computed, mine.err = s.compute(s.args); mine.err != nil {
		return
	}
	bytes := 0
	for i, a := range wanted {
		a.value = computed.Get(i)
		bytes += sizeOf(a.value)
	}
	s.memo.charge(bytes)
}

func sizeOf(value vector.Value) (bytes int) {
	switch x := value.(type) {
	case string:
		bytes = len(x)
	case []vector.Value:
		for _, part := range x {
			bytes += sizeOf(part)
		}
	case []vector.Entry:
		for _, entry := range x {
			bytes += sizeOf(entry.Key) + sizeOf(entry.Value)
		}
	}
	return bytes + 16
}
