package eval

import (
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval/codegen"
)

// warmRows is how many rows the kernels compute before compiling is worth its few microseconds.
var warmRows = 16 << 10

const (
	// longestRest is the most batches that a loop sits out after it has given some back.
	longestRest = 256
	// mostPrograms bounds the mixes of inputs with and without NULLs that get code of their own.
	mostPrograms = 16
)

// loop computes some nodes of one scope in generated code, for the batches that allow it.
type loop struct {
	scope           *scope
	inputs, outputs []*node
	results         []*vector.Vector
	programs        map[uint64]*program
	longProducts    bool

	epoch         uint64
	rows          int
	rest, penalty int
}

type program struct {
	*codegen.Program
	nullable []bool
}

func newLoop(s *scope, outputs []*term) *loop {
	l := &loop{scope: s, inputs: s.nodesOf(inputsOf(outputs)), outputs: s.nodesOf(outputs), programs: map[uint64]*program{}}
	for _, n := range l.outputs {
		n.loop = l
	}
	return l
}

// try gives every output its value, or none. It runs once for each batch.
func (l *loop) try() {
	if l.epoch == l.scope.epoch {
		return
	}
	if l.epoch, l.rows = l.scope.epoch, l.rows+l.scope.rows; l.rows <= warmRows {
		return
	}
	switch {
	case l.rest > 0:
		l.rest--
	case l.run():
		l.penalty /= 2
	case !l.longProducts:
		l.longProducts = true
		clear(l.programs)
	default:
		l.rest, l.penalty = l.penalty, min(2*l.penalty+1, longestRest)
	}
}

func (l *loop) run() bool {
	var withNulls uint64
	for i, input := range l.inputs {
		if _, err := input.value(); err != nil {
			return false // the evaluator knows whether the row that failed matters
		}
		withNulls |= uint64(vector.Bit(input.flat().Nulls() != nil)) << i
	}
	p := l.program(withNulls)
	if p == nil {
		return false
	}
	for i, input := range l.inputs {
		p.Bind(i, input.flat().Bytes(), input.flat().Nulls())
	}
	for i, n := range l.outputs {
		if i == len(l.results) {
			l.results = append(l.results, vector.New(l.scope.account, n.dataType))
		}
		out := l.results[i]
		if out.Reset(l.scope.rows); p.nullable[i] {
			out.MutableNulls()
		}
		p.Bind(len(l.inputs)+i, out.Bytes(), out.Nulls())
	}
	if !p.Run(l.scope.rows) {
		return false
	}
	for i, n := range l.outputs {
		if !n.computed() {
			n.result, n.epoch = l.results[i], l.scope.epoch
		}
	}
	return true
}

func (l *loop) program(withNulls uint64) *program {
	if p, ok := l.programs[withNulls]; ok || len(l.programs) == mostPrograms {
		return p
	}
	b := codegen.Builder{LongProducts: l.longProducts}
	nullable := build(&b, termsOf(l.inputs), termsOf(l.outputs), withNulls)
	l.programs[withNulls] = nil
	if compiled, err := b.Compile(); err == nil {
		l.programs[withNulls] = &program{compiled, nullable}
	}
	return l.programs[withNulls]
}

func termsOf(nodes []*node) []*term {
	terms := make([]*term, len(nodes))
	for i, n := range nodes {
		terms[i] = n.term
	}
	return terms
}
