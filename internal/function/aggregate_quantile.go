package function

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/vector"
)

func init() {
	defineAggregate("approx_percentile percentile_approx",
		"Returns a value near the percentile for a fraction, or for each of an array of them. Its rank is off by at most one part in the third argument, by default 10000.",
		bindApproximatePercentile, Example{"approx_percentile(x, array(0.5, 1)) FROM VALUES (0), (1), (2), (10) AS t(x)", "[1, 10]"})
}

// pendingValues is how many values wait before they enter a summary. With Spark's
// number, one thread gives the answers of one of Spark's partitions.
const pendingValues = 50_000

// quantiles is a state with the summary of Greenwald and Khanna, "Space-efficient
// online computation of quantile summaries" (2001), and values that are not in it yet.
type quantiles struct{ samples, pending blob }

// sample is a value, as its ordered bits. Its least rank is the sum of the gaps
// up to its own, and its greatest is spread more.
type sample struct {
	value       uint64
	gap, spread int64
}

// summarizer works on quantiles of one accuracy.
type summarizer struct {
	measure
	arena     *memory.Arena
	tolerance float64 // of a rank, as a share of all values
	work      [3][]sample
}

func weightOf(samples []sample) (count int64) {
	for _, s := range samples {
		count += s.gap
	}
	return count
}

// slack is the uncertainty in rank that a summary of so many values may have.
func (s *summarizer) slack(count int64) float64 { return 2 * s.tolerance * float64(count) }

// summary returns a state's samples with its pending values among them, in one of the work buffers.
func (s *summarizer) summary(state *quantiles, buffer int) []sample {
	old, pending := state.samples.items[sample](), state.pending.items[uint64]()
	if len(pending) == 0 {
		return old
	}
	slices.Sort(pending)
	s.work[buffer] = s.account.Reuse(s.work[buffer], len(old)+len(pending))
	all, count := s.work[buffer][:0], weightOf(old)
	for _, value := range pending {
		for ; len(old) > 0 && old[0].value <= value; old = old[1:] {
			all = append(all, old[0])
		}
		count++
		all = append(all, sample{value, 1, int64(s.slack(count))})
	}
	all = append(all, old...)
	all[0].spread, all[len(all)-1].spread = 0, 0 // the extremes are known exactly
	return s.compress(all, count)
}

// compress folds each sample into the next where the slack allows, but keeps the first.
func (s *summarizer) compress(samples []sample, count int64) []sample {
	kept, slack := len(samples)-1, s.slack(count)
	for i := kept - 1; i >= 0; i-- {
		if next := &samples[kept]; i > 0 && float64(samples[i].gap+next.gap+next.spread) < slack {
			next.gap += samples[i].gap
		} else {
			kept--
			samples[kept] = samples[i]
		}
	}
	return samples[kept:]
}

func (s *summarizer) keep(state *quantiles, samples []sample) {
	state.samples.assign(s.arena, samples)
	state.pending.size = 0
}

func (s *summarizer) update(states states[quantiles], args []*vector.Vector) {
	for i, x := range s.read(args[0]) {
		state := states.at(i)
		last := int(state.pending.size / 8)
		if state.pending.resize[uint64](s.arena, last+1)[last] = packed.OrderedBits(x); last+1 >= pendingValues {
			s.keep(state, s.summary(state, 0))
		}
	}
}

// merge only joins what is pending while it can, so that a small answer does not depend on who saw which rows.
func (s *summarizer) merge(into, from *quantiles) {
	if into.samples.size == 0 && into.pending.size == 0 {
		*into = *from
		return
	}
	if own, other := into.pending.items[uint64](), from.pending.items[uint64](); from.samples.size == 0 && len(own)+len(other) < pendingValues {
		copy(into.pending.resize[uint64](s.arena, len(own)+len(other))[len(own):], other)
		return
	}
	sides := [2][]sample{s.summary(into, 0), s.summary(from, 1)}
	counts := [2]int64{weightOf(sides[0]), weightOf(sides[1])}
	s.work[2] = s.account.Reuse(s.work[2], len(sides[0])+len(sides[1]))
	all, begun := s.work[2][:0], [2]bool{}
	for len(sides[0]) > 0 && len(sides[1]) > 0 {
		side := vector.Bit(sides[0][0].value >= sides[1][0].value)
		next := sides[side][0]
		if begun[1-side] { // it lies among the other side's values, whose ranks are uncertain too
			next.spread += int64(s.slack(counts[1-side]))
		}
		all, sides[side], begun[side] = append(all, next), sides[side][1:], true
	}
	s.keep(into, s.compress(append(append(all, sides[0]...), sides[1]...), counts[0]+counts[1]))
}

// quantile returns the first sample whose ranks are all near enough to that of the fraction.
func (s *summarizer) quantile(samples []sample, fraction float64) uint64 {
	if fraction <= s.tolerance {
		return samples[0].value
	}
	var widest, least int64
	for _, x := range samples {
		widest = max(widest, x.gap+x.spread)
	}
	rank, allowed := int64(math.Ceil(fraction*float64(weightOf(samples)))), widest/2
	for _, x := range samples {
		if least += x.gap; fraction < 1-s.tolerance && least+x.spread-allowed <= rank && rank <= least+allowed {
			return x.value
		}
	}
	return samples[len(samples)-1].value
}

func bindApproximatePercentile(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(2, 3); err != nil {
		return nil, err
	}
	t, err := r.measurable()
	if err != nil {
		return nil, err
	}
	wanted, err := r.fractions(1)
	if err != nil {
		return nil, err
	}
	accuracy, err := r.constantCount(2, 1, 10000)
	bound := Bound{Name: "approx_percentile", Args: r.givenTypes(t), Result: wanted.resultOf(t), Nullable: true}
	return newBlobAggregate(Aggregate{Bound: bound, Commutative: true}, func(account *memory.Account, arena *memory.Arena) fold[quantiles] {
		s := &summarizer{measure: measure{account: account}, arena: arena, tolerance: 1 / float64(accuracy)}
		return fold[quantiles]{update: s.update, merge: s.merge, finish: func(states states[quantiles], out *vector.Vector) error {
			var samples []sample
			wanted.fill(out, func(row int) bool {
				samples = s.summary(states.at(row), 0)
				return len(samples) > 0
			}, func(fraction float64) float64 { return packed.FromOrderedBits(s.quantile(samples, fraction)) })
			return nil
		}}
	}), err
}
