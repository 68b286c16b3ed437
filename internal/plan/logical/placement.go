package logical

import "github.com/carbidesql/carbide/internal/plan/expr"

// Method is how a Repartition deals rows out.
type Method uint8

// The methods.
const (
	ByHash     Method = iota // Spark's Murmur3 of the keys
	ByRange                  // ascending ranges of the keys
	RoundRobin               // evenly
	Coalesce                 // in stretches of the input, which keeps its order
)

// Repartition changes where rows are and not which there are. Partitions show
// in the files of a write, in a local Sort and in functions that name them.
type Repartition struct {
	Input  Plan
	Method Method
	Keys   []expr.SortKey
	Count  int // 0 leaves it to the planner
}

// JoinStrategy is a way to run a join that a user can ask for.
type JoinStrategy uint8

// The strategies, from the weakest claim to the strongest.
const (
	NoStrategy JoinStrategy = iota
	ReplicateNestedLoop
	ShuffleHash
	SortMerge
	Broadcast
)

func (s JoinStrategy) String() string {
	return [...]string{"", "shuffle_replicate_nl", "shuffle_hash", "merge", "broadcast"}[s]
}

// Hint advises the join above it, and changes no row.
type Hint struct {
	Input    Plan
	Strategy JoinStrategy
	// Ignored, in place of a strategy, says which hint means nothing and why.
	Ignored string
}

// Output implements Plan.
func (p *Repartition) Output() []*expr.Column { return p.Input.Output() }

// Inputs implements Plan.
func (p *Repartition) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Repartition) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Output implements Plan.
func (p *Hint) Output() []*expr.Column { return p.Input.Output() }

// Inputs implements Plan.
func (p *Hint) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Hint) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }
