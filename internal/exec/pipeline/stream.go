package pipeline

import "slices"

// Source is where a pipeline's rows come from.
type Source struct {
	// Start runs once, after the stream's earlier pipelines have ended, and
	// returns the number of morsels.
	Start func() (morsels int, err error)
	// Open returns one worker's reader.
	Open func(w *Worker, next Push) (Read, error)
}

// Step returns one worker's state of a streaming operator.
type Step func(w *Worker, next Push) (Push, error)

// PassOn is the step of an operator that only has its rows counted.
func PassOn(_ *Worker, next Push) (Push, error) { return next, nil }

// Stream is pipelines that run one after another. It can be drained once.
type Stream struct{ pipelines []pipeline }

type pipeline struct {
	owner  *Operator
	source Source
	steps  []ownedStep
	// later, if set, gives the pipelines that stand in the source's place.
	later func() (Stream, error)
	// partitions, if positive, is the number of morsels that the user asked for.
	partitions int
	// mostMorsels, if positive, has neighbouring morsels joined.
	mostMorsels int
	// joined then has their number, once the source has started.
	joined *int
}

type ownedStep struct {
	owner *Operator
	step  Step
}

// Stream returns the stream of a source whose rows and time are the operator's.
func (o *Operator) Stream(source Source) Stream {
	return Stream{[]pipeline{{owner: o, source: source}}}
}

// Morsels is Stream for a source whose number of morsels is known.
func (o *Operator) Morsels(n int, open func(w *Worker, next Push) (Read, error)) Stream {
	return o.Stream(Source{Start: func() (int, error) { return n, nil }, Open: open})
}

// Partitions is Morsels for partitions that the user asked for, which are never joined.
func (o *Operator) Partitions(n int, open func(w *Worker, next Push) (Read, error)) Stream {
	return o.Morsels(n, open).InPartitions(n)
}

// InPartitions says of a source's stream that its so many morsels are such partitions. Zero says that they are not.
func (s Stream) InPartitions(n int) Stream {
	s.pipelines[0].partitions = n
	return s
}

// Partitions returns the number of partitions that the user asked for, or 0.
func (s Stream) Partitions() int {
	if len(s.pipelines) != 1 {
		return 0
	}
	return s.pipelines[0].partitions
}

// Later returns a stream that is made only when all before it has been drained.
func Later(stream func() (Stream, error)) Stream { return Stream{[]pipeline{{later: stream}}} }

// Finally returns the stream with a function to run once it has been drained.
func (s Stream) Finally(release func()) Stream {
	return Concat(s, Later(func() (Stream, error) {
		release()
		return Stream{}, nil
	}))
}

// each runs the pipelines in order.
func (s Stream) each(run func(pipeline) error) error {
	for _, p := range s.pipelines {
		if p.later == nil {
			if err := run(p.coalesced()); err != nil {
				return err
			}
			continue
		}
		made, err := p.later()
		if err != nil {
			return err
		}
		for _, step := range p.steps {
			made = step.owner.Extend(made, step.step)
		}
		if err := made.Coalesce(p.mostMorsels).each(run); err != nil {
			return err
		}
	}
	return nil
}

// PerPartition is Extend for a stream of Partitions and a step that is told when each ends.
func (o *Operator) PerPartition(input Stream, newSink func(w *Worker, next Push) (MorselSink, error)) Stream {
	p := input.pipelines[0]
	return o.Partitions(p.partitions, func(w *Worker, next Push) (Read, error) {
		sink, err := newSink(w, next)
		if err != nil {
			return nil, err
		}
		return p.open(w, o, sink)
	})
}

// Extend returns the input with a step whose rows and time are the operator's.
func (o *Operator) Extend(input Stream, step Step) Stream {
	extended := slices.Clone(input.pipelines)
	for i := range extended {
		extended[i].steps = append(slices.Clip(extended[i].steps), ownedStep{o, step})
	}
	return Stream{extended}
}

// Concat returns the rows of each stream in turn.
func Concat(streams ...Stream) Stream {
	var all Stream
	for _, s := range streams {
		all.pipelines = append(all.pipelines, s.pipelines...)
	}
	return all
}

// Coalesce returns the same rows with neighbouring morsels joined, so that no
// pipeline has more than limit. Zero is no limit.
func (s Stream) Coalesce(limit int) Stream {
	if limit == 0 {
		return s
	}
	coalesced := slices.Clone(s.pipelines)
	for i := range coalesced {
		coalesced[i].mostMorsels = limit
	}
	return Stream{coalesced}
}

func (p pipeline) coalesced() pipeline {
	if p.mostMorsels == 0 || p.partitions > 0 {
		return p
	}
	var fine, coarse int
	source := p.source
	p.joined = &fine
	p.source = Source{
		Start: func() (_ int, err error) {
			fine, err = source.Start()
			coarse = min(fine, p.mostMorsels)
			return coarse, err
		},
		Open: func(w *Worker, next Push) (Read, error) {
			read, err := source.Open(w, next)
			return func(morsel int) error {
				for part := morsel * fine / coarse; part < (morsel+1)*fine/coarse; part++ {
					w.enterPartition(part)
					if err := read(part); err != nil {
						return err
					}
				}
				return nil
			}, err
		},
	}
	return p
}
