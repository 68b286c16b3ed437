package join

import (
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// assembler makes batches of some columns from rows of both sides. A column of
// neither, which only an existence join has, is left to the caller.
type assembler struct {
	table                *Table
	fromProbe, fromTable []int
	out                  *vector.Batch
}

func (t *Table) newAssembler(columns []*expr.Column) *assembler {
	return &assembler{
		table: t, fromProbe: expr.Places(t.probeColumns, columns), fromTable: expr.Places(t.payload, columns),
		out: vector.NewBatch(t.op.Memory, expr.Types(columns)),
	}
}

// pairs takes the probe side as NULL when in is nil.
func (a *assembler) pairs(in *vector.Batch, p pairs) *vector.Batch {
	a.out.Len = max(len(p.probe), len(p.build))
	whole := in != nil && isWhole(p.probe, in.Len)
	for i, column := range a.out.Columns {
		switch probe := a.fromProbe[i]; {
		case a.fromTable[i] >= 0:
			a.table.columns[a.fromTable[i]].gather(column, p.build)
		case probe < 0:
		case in == nil:
			column.SetConstant(nil, a.out.Len)
		case whole:
			column.Refer(in.Columns[probe])
		default:
			column.Gather(in.Columns[probe], p.probe)
		}
	}
	return a.out
}

// isWhole reports whether rows lists each of a batch's rows once.
func isWhole(rows []uint32, length int) bool {
	if len(rows) != length {
		return false
	}
	for i, row := range rows {
		if row != uint32(i) {
			return false
		}
	}
	return true
}
