package physical

import (
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// UnionLoop is logical.Recursion.
type UnionLoop struct {
	Node
	Anchor, Step Plan
	logical.RecursionRules
}

// UnionLoopRef is logical.PreviousLevel.
type UnionLoopRef struct {
	Node
	ID logical.ResultID
}

// Reuse reads rows that are computed once for several places in a plan.
type Reuse struct {
	Node
	Of *Shared
	// Sources are the columns of Of that it returns.
	Sources []*expr.Column
	// First marks the one use that has Of as its input.
	First bool
}

// Shared keeps its input's rows for each Reuse.
type Shared struct {
	Node
	Input Plan
}

// Inputs implements Plan.
func (p *UnionLoop) Inputs() []Plan { return []Plan{p.Anchor, p.Step} }

// Inputs implements Plan.
func (p *UnionLoopRef) Inputs() []Plan { return nil }
