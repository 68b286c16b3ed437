package logical

// Inputs implements Plan.
func (p *Scan) Inputs() []Plan { return nil }

// WithInputs implements Plan.
func (p *Scan) WithInputs([]Plan) Plan { return p }

// Inputs implements Plan.
func (p *Values) Inputs() []Plan { return nil }

// WithInputs implements Plan.
func (p *Values) WithInputs([]Plan) Plan { return p }

// Inputs implements Plan.
func (p *Range) Inputs() []Plan { return nil }

// WithInputs implements Plan.
func (p *Range) WithInputs([]Plan) Plan { return p }

// Inputs implements Plan.
func (p *Filter) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Filter) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Inputs implements Plan.
func (p *Project) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Project) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Inputs implements Plan.
func (p *Aggregate) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Aggregate) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Inputs implements Plan.
func (p *Expand) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Expand) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Inputs implements Plan.
func (p *Sort) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Sort) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Inputs implements Plan.
func (p *Limit) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Limit) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Inputs implements Plan.
func (p *Window) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Window) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Inputs implements Plan.
func (p *Generate) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Generate) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Inputs implements Plan.
func (p *Write) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Write) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// Inputs implements Plan.
func (p *Join) Inputs() []Plan { return []Plan{p.Left, p.Right} }

// WithInputs implements Plan.
func (p Join) WithInputs(inputs []Plan) Plan { p.Left, p.Right = inputs[0], inputs[1]; return &p }

// Inputs implements Plan.
func (p *Union) Inputs() []Plan { return p.Branches }

// WithInputs implements Plan.
func (p *Union) WithInputs(inputs []Plan) Plan { return &Union{inputs, p.Columns} }
