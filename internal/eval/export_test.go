package eval

// Tests have short batches, and want generated code from the first.
func init() { warmRows = 0 }

// Generated reports whether generated code computed the nth expression for the last batch.
func (p *Projection) Generated(n int) bool {
	loop := p.nodes[n].loop
	if loop == nil {
		return false
	}
	for _, result := range loop.results {
		if result == p.nodes[n].result {
			return true
		}
	}
	return false
}
