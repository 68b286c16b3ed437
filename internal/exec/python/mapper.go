package python

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// mapper runs a function that returns any number of rows.
type mapper struct {
	*caller
	decoded, repeated *vector.Batch
	// origin holds the kept columns of the rows that a table function is working on. What
	// its terminate yields belongs to the last row, of which last is a copy.
	origin, last *vector.Batch
}

func newMapper(c *caller) *mapper {
	m := &mapper{caller: c, decoded: &vector.Batch{}, repeated: vector.NewBatch(c.Memory, expr.Types(c.kept)), last: vector.NewBatch(c.Memory, expr.Types(c.kept))}
	for _, field := range c.results {
		m.decoded.Columns = append(m.decoded.Columns, vector.New(c.Memory, field.Type))
	}
	m.encoder = c.newEncoder(func(stream []byte, rows int) error {
		m.Metrics.Add(metrics.PythonRows, int64(rows))
		return m.feed(stream, m.take)
	})
	m.encoder.MostRows = c.Settings.Python.BatchRows
	return m
}

func (m *mapper) Push(in *vector.Batch) error {
	args, err := m.arguments.Eval(in)
	if err != nil {
		return err
	}
	if len(m.kept) == 0 {
		return m.encoder.Write(args)
	}
	stream, err := m.encode(args)
	if err != nil {
		return err
	}
	m.origin = m.picker.All(in)
	m.last.Reset(0)
	m.last.Append(m.origin, []uint32{uint32(in.Len - 1)})
	return m.feed(stream, m.take)
}

func (m *mapper) EndMorsel() error {
	if err := m.encoder.Flush(); err != nil {
		return err
	}
	m.origin = m.last
	return m.endConversation()
}

func (m *mapper) take(stream []byte) error {
	records, err := m.decode(stream)
	for _, record := range records {
		for first := 0; first < record.Len(); first += m.decoded.Len {
			m.decoded.Len = min(m.Settings.BatchRows, record.Len()-first)
			for i, column := range m.decoded.Columns {
				if err := m.read(column, record, i, first, first+m.decoded.Len); err != nil {
					return err
				}
			}
			if err := m.emitDecoded(); err != nil {
				return err
			}
		}
	}
	return err
}

func (m *mapper) emitDecoded() error {
	if m.call.Mode != function.TableFunction {
		return m.next(m.decoded)
	}
	count := len(m.node.Results)
	places := m.decoded.Columns[count].Values[uint32]()
	if m.repeated.Len = len(places); len(m.kept) > 0 {
		if int(slices.Max(places)) >= m.origin.Len {
			panic("python: a result belongs to no row")
		}
		m.repeated.Gather(m.origin, places)
	}
	return m.emit(m.repeated, m.decoded.Columns[:count]...)
}
