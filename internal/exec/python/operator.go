package python

import (
	"github.com/carbidesql/carbide/internal/column/arrowipc"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// partitionsPerThread bounds how often a function that sets itself up for each partition has to.
const partitionsPerThread = 4

// operator is what the workers of one plan node share.
type operator struct {
	*pipeline.Operator
	*task
	node *physical.Python
	// kept are the input's columns that are passed on.
	kept []*expr.Column
	memo *memo
}

// Run returns the input with a Python function applied.
func Run(op *pipeline.Operator, pool *Pool, node *physical.Python, input pipeline.Stream) (pipeline.Stream, error) {
	results := expr.Fields(node.Results)
	if node.Call.Mode == function.TableFunction {
		results = append(results, types.Field{Name: "row", Type: types.Int})
	}
	t, err := newTask(pool, op.Memory, op.Settings, node.Call, results)
	o := &operator{Operator: op, task: t, node: node, kept: node.Columns[:len(node.Columns)-len(node.Results)], memo: newMemo(node)}
	if mode := node.Call.Mode; mode == function.BatchIterator || mode == function.MapPartition || mode == function.TableFunction {
		input = input.Coalesce(partitionsPerThread * op.Threads)
	}
	return op.ExtendHolding(input, func(w *pipeline.Worker, next pipeline.Push) (pipeline.Holder, error) {
		projection, err := w.NewProjection(op.Memory, node.Input.Output(), expr.Definitions(node.Args))
		base := &caller{operator: o, worker: w, next: next, arguments: projection, picker: pipeline.NewPicker(op.Memory, node.Input.Output(), o.kept)}
		if node.Call.Scalar() {
			return newScalar(base), err
		}
		return newMapper(base), err
	}), err
}

// caller is what every kind of function needs in one worker of the pipeline.
type caller struct {
	*operator
	worker    *pipeline.Worker
	next      pipeline.Push
	arguments *eval.Projection
	picker    *pipeline.Picker
	encoder   *arrowipc.Encoder
	// talk is the conversation of the present morsel, if one has begun.
	talk *conversation
	out  vector.Batch
}

func (c *caller) newEncoder(emit func(stream []byte, rows int) error) *arrowipc.Encoder {
	return arrowipc.NewEncoder(c.Memory, allowingNull(expr.Fields(expr.Defined(c.node.Args))), c.Settings.TimeZone, emit)
}

func (c *caller) encode(args *vector.Batch) ([]byte, error) {
	c.Metrics.Add(metrics.PythonRows, int64(args.Len))
	return c.encoder.Encode(args)
}

// feed sends rows in the morsel's conversation, which the first rows start.
func (c *caller) feed(stream []byte, take func([]byte) error) (err error) {
	if c.talk == nil {
		if c.talk, err = c.open(c.worker.Context, converse, c.worker.Morsel, take); err != nil {
			return err
		}
	}
	return c.talk.say(rows, stream)
}

func (c *caller) endConversation() error {
	if c.talk == nil {
		return nil
	}
	return c.talk.say(end, nil)
}

// Release implements pipeline.Holder.
func (c *caller) Release() {
	if c.talk != nil {
		c.talk.close()
		c.talk = nil
	}
}

func (c *caller) emit(kept *vector.Batch, results ...*vector.Vector) error {
	c.out.Columns, c.out.Len = append(append(c.out.Columns[:0], kept.Columns...), results...), kept.Len
	return c.next(&c.out)
}
