package function

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// PythonMode says what a Python function is applied to. The worker has a method of each name.
type PythonMode string

// The modes.
const (
	EachRow       PythonMode = "each_row"
	EachBatch     PythonMode = "each_batch"
	BatchIterator PythonMode = "batch_iterator"
	// OverGroup takes one argument: an array with a struct of the user's arguments for each row of the group.
	OverGroup PythonMode = "aggregate"
	// MapPartition turns the rows of a partition into other rows.
	MapPartition PythonMode = "partition"
	// MapGroups takes a group's keys, and then an array of its rows for each input.
	MapGroups PythonMode = "groups"
	// TableFunction takes the keys at whose change a new instance starts, and then the user's arguments.
	TableFunction PythonMode = "table_function"
)

// PythonKind is one of PySpark's evaluation types.
type PythonKind struct {
	Mode PythonMode
	// Operator is Spark's name for what runs it.
	Operator string
	// Pandas means pandas' objects and not Arrow's, Iterates that a group comes
	// as an iterator, and Vectorised that a table function takes arrays.
	Pandas, Iterates, Vectorised bool
	// Coerces means that a Python value of another type than the declared one is converted, not NULL.
	Coerces bool
}

// PythonKinds holds the kinds for batch queries, by PySpark's numbers.
var PythonKinds = map[int]PythonKind{
	100: {Mode: EachRow, Operator: "BatchEvalPython"},
	101: {Mode: EachRow, Operator: "ArrowEvalPython", Coerces: true},
	200: {Mode: EachBatch, Operator: "ArrowEvalPython", Pandas: true},
	201: {Mode: MapGroups, Operator: "FlatMapGroupsInPandas", Pandas: true},
	202: {Mode: OverGroup, Operator: "ArrowAggregatePython", Pandas: true},
	204: {Mode: BatchIterator, Operator: "ArrowEvalPython", Pandas: true},
	205: {Mode: MapPartition, Operator: "MapInPandas", Pandas: true},
	206: {Mode: MapGroups, Operator: "FlatMapCoGroupsInPandas", Pandas: true},
	207: {Mode: MapPartition, Operator: "MapInArrow"},
	209: {Mode: MapGroups, Operator: "FlatMapGroupsInArrow"},
	210: {Mode: MapGroups, Operator: "FlatMapCoGroupsInArrow"},
	215: {Mode: MapGroups, Operator: "FlatMapGroupsInArrow", Iterates: true},
	216: {Mode: MapGroups, Operator: "FlatMapGroupsInPandas", Pandas: true, Iterates: true},
	217: {Mode: OverGroup, Operator: "ArrowAggregatePython", Pandas: true, Iterates: true},
	250: {Mode: EachBatch, Operator: "ArrowEvalPython"},
	251: {Mode: BatchIterator, Operator: "ArrowEvalPython"},
	252: {Mode: OverGroup, Operator: "ArrowAggregatePython"},
	254: {Mode: OverGroup, Operator: "ArrowAggregatePython", Iterates: true},
	300: {Mode: TableFunction, Operator: "BatchEvalPythonUDTF"},
	301: {Mode: TableFunction, Operator: "ArrowEvalPythonUDTF", Coerces: true},
	302: {Mode: TableFunction, Operator: "ArrowEvalPythonUDTF", Vectorised: true},
}

// Python is a function that a user wrote in Python.
type Python struct {
	PythonKind
	Name     string
	EvalType int
	// Command is the function as the client pickled it, under the Python of Version, such as "3.12".
	Command []byte
	Version string
	// Result is a struct for a function that returns rows, or NULL for a table function that works it out.
	Result        types.Type
	Deterministic bool
	// Owner names the session, whose workers run no other's functions.
	Owner string
	// Folder, if it exists, has the files that the session has added.
	Folder string
}

// Scalar reports whether the function gives one value for a row or a group.
func (p *Python) Scalar() bool {
	return p.Mode == EachRow || p.Mode == EachBatch || p.Mode == BatchIterator || p.Mode == OverGroup
}

// PythonCall is a Python function bound to one call.
type PythonCall struct {
	*Python
	// Keywords name the last of the user's arguments.
	Keywords []string
	// Keys is the number of keys before the other arguments.
	Keys int
	// Table is the place, among the user's arguments, of the row of a table, or -1.
	Table int
	// Outer gives a row of NULLs where a table function gives none.
	Outer bool
	// Analysis is what a table function's analyze returned, pickled.
	Analysis []byte
}

// Bind returns a scalar call as the optimizer sees it. The planner gives it an operator of its own.
func (c *PythonCall) Bind(args []types.Type) *Scalar {
	identity := fmt.Sprintf("python %s %d %x %q", c.Name, c.EvalType, xxh3.Hash128(c.Command), c.Keywords)
	return &Scalar{
		Bound: Bound{Name: identity, Args: args, Result: c.Result, Nullable: true}, MayFail: true, Nondeterministic: !c.Deterministic, Python: c,
		NewKernel: func(*memory.Account) Kernel {
			return func(*Call) error {
				return sqlerr.Unsupported.New("The Python function %s cannot be used where a constant is needed.", c.Name)
			}
		},
	}
}

// PythonAnalysis is what a table function's analyze asks for.
type PythonAnalysis struct {
	Schema []types.Field `json:"-"`
	// Single wants the whole table in one instance.
	Single      bool     `json:"single"`
	PartitionBy []string `json:"partitionBy"`
	OrderBy     []struct {
		SQL        string `json:"sql"`
		Descending bool   `json:"descending"`
		NullsFirst bool   `json:"nullsFirst"`
	} `json:"orderBy"`
	Select []struct {
		SQL   string `json:"sql"`
		Alias string `json:"alias"`
	} `json:"select"`
	Pickled []byte `json:"pickled"`
}
