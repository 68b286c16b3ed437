package exec

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// batchesPerMorsel sizes the morsels of sources that can cut them anywhere.
const batchesPerMorsel = 32

func (r *run) scan(op *pipeline.Operator, node *physical.Scan) pipeline.Stream {
	request := source.Request{Selection: node.Selection, Settings: op.Settings, Threads: op.Threads, Memory: op.Memory, Metrics: op.Metrics}
	request.RuntimeFilters = RuntimeFilters(node, r.filters, op.Memory, op.Settings)
	var scan source.Scan
	rows := op.Stream(pipeline.Source{
		Start: func() (splits int, err error) {
			if scan, err = node.Table.Scan(op.Context, request); err != nil {
				return 0, err
			}
			return scan.Splits(), nil
		},
		Open: func(w *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
			reader, err := scan.NewReader()
			files, inFiles := scan.(source.FileScan)
			return func(split int) error {
				if !inFiles {
					return reader.Read(w.Context, split, next)
				}
				path, start, length := files.Origin(split)
				w.EnterFile(path, start, length)
				return eval.InFile(reader.Read(w.Context, split, next), path, node.Selection.Columns)
			}, err
		},
	})
	if table, ok := node.Table.(source.Partitioned); ok {
		return rows.InPartitions(table.Partitions())
	}
	return rows
}

func values(op *pipeline.Operator, node *physical.Values) pipeline.Stream {
	return op.Morsels(1, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		out := vector.NewBatch(op.Memory, expr.Types(node.Columns))
		return func(int) error {
			for lists := range slices.Chunk(node.Lists, op.Settings.BatchRows) {
				out.Reset(len(lists))
				for row, list := range lists {
					for column, e := range list {
						value, err := eval.Constant(e)
						if err != nil {
							return err
						}
						out.Columns[column].Set(row, value)
					}
				}
				if err := next(out); err != nil {
					return err
				}
			}
			return nil
		}, nil
	})
}

func numbers(op *pipeline.Operator, node *physical.Range) (pipeline.Stream, error) {
	var count uint64
	if node.Step > 0 && node.End > node.Start {
		count = (uint64(node.End-node.Start)-1)/uint64(node.Step) + 1
	} else if node.Step < 0 && node.End < node.Start {
		count = (uint64(node.Start-node.End)-1)/uint64(-node.Step) + 1
	}
	if count > 1<<62 {
		return pipeline.Stream{}, sqlerr.Unsupported.New("A range cannot have more than 2^62 rows.")
	}
	rows, batchRows := int(count), op.Settings.BatchRows
	morselRows := batchRows * batchesPerMorsel
	return op.Morsels((rows+morselRows-1)/morselRows, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		out := vector.NewBatch(op.Memory, expr.Types(node.Columns))
		return func(morsel int) error {
			end := min((morsel+1)*morselRows, rows)
			for first := morsel * morselRows; first < end; first += batchRows {
				out.Reset(min(batchRows, end-first))
				for _, column := range out.Columns {
					ids, id := column.Values[int64](), node.Start+int64(first)*node.Step
					for i := range ids {
						ids[i] = id
						id += node.Step
					}
				}
				if err := next(out); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}), nil
}
