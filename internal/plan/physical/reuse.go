package physical

import "github.com/carbidesql/carbide/internal/plan/logical"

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

// SharedResult is logical.Shared.
type SharedResult struct {
	Node
	Input Plan
	ID    logical.ResultID
}

// Inputs implements Plan.
func (p *UnionLoop) Inputs() []Plan { return []Plan{p.Anchor, p.Step} }

// Inputs implements Plan.
func (p *UnionLoopRef) Inputs() []Plan { return nil }

// Inputs implements Plan.
func (p *SharedResult) Inputs() []Plan { return []Plan{p.Input} }
