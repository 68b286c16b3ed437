package physical

// Inputs implements Plan.
func (p *Scan) Inputs() []Plan { return nil }

// Inputs implements Plan.
func (p *Values) Inputs() []Plan { return nil }

// Inputs implements Plan.
func (p *Range) Inputs() []Plan { return nil }

// Inputs implements Plan.
func (p *Filter) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Project) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Expand) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Generate) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Aggregate) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Exchange) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Sort) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *TopN) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Limit) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Window) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Write) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Join) Inputs() []Plan { return []Plan{p.Left, p.Right} }

// Inputs implements Plan.
func (p *Union) Inputs() []Plan { return p.Branches }

// Inputs implements Plan.
func (p *Repartition) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Shared) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *GroupLimit) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *ShuffleRead) Inputs() []Plan { return []Plan{p.Input} }

// Inputs implements Plan.
func (p *Reuse) Inputs() []Plan {
	if p.First {
		return []Plan{p.Of}
	}
	return nil
}
