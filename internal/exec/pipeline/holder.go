package pipeline

import "slices"

// Holder is one worker's state of a streaming operator that may hold rows back,
// but not past the end of their morsel.
type Holder interface {
	MorselSink
	// Release follows every morsel, also one that fails or is cut short.
	Release()
}

type ownedHolder struct {
	owner *Operator
	Holder
}

// ExtendHolding is Extend for a Holder.
func (o *Operator) ExtendHolding(input Stream, newHolder func(w *Worker, next Push) (Holder, error)) Stream {
	return o.Extend(input, func(w *Worker, next Push) (Push, error) {
		holder, err := newHolder(w, next)
		if err != nil {
			return nil, err
		}
		w.opened = append(w.opened, ownedHolder{o, holder})
		return holder.Push, nil
	})
}

// withHolders returns a Read that ends each morsel for the holders, which were opened last first.
func (w *Worker) withHolders(holders []ownedHolder, read Read) Read {
	if holders == nil {
		return read
	}
	return func(morsel int) error {
		for _, holder := range holders {
			defer holder.Release()
		}
		if err := read(morsel); err != nil {
			return err
		}
		for _, holder := range slices.Backward(holders) {
			w.switchTo(holder.owner.Metrics)
			if err := holder.EndMorsel(); err != nil {
				return err
			}
		}
		return nil
	}
}
