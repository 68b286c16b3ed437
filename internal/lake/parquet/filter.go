package parquet

import (
	"cmp"
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/parquet/decode"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

const (
	// A runtime filter is judged after trialRows rows, and rests for up to
	// longestRest batches if it kept more than usefulShare of them.
	trialRows   = 4096
	usefulShare = 0.6
	longestRest = 512
	// rememberedRows is about how far back the measured pass rates reach.
	rememberedRows = 1 << 18
)

// condition is the terms that read the same columns, or one runtime filter.
type condition struct {
	columns   []int // places among the request's columns
	terms     []expr.Expr
	negations []expr.Expr // of the terms, unless they may fail
	mayFail   bool
	runtime   source.RuntimeFilter
}

// planConditions puts the terms that may fail last, in their order.
func (s *scan) planConditions() error {
	var fallible []*condition
	for _, term := range s.Filters {
		c := &condition{terms: []expr.Expr{term}, mayFail: expr.MayFail(term)}
		for _, column := range expr.Columns(term) {
			c.columns = append(c.columns, expr.IndexOf(s.Columns, column.ID))
		}
		if slices.Sort(c.columns); c.mayFail {
			fallible = append(fallible, c)
			continue
		}
		if at := slices.IndexFunc(s.conditions, func(other *condition) bool { return slices.Equal(other.columns, c.columns) }); at >= 0 {
			c = s.conditions[at]
			c.terms = append(c.terms, term)
		} else {
			s.conditions = append(s.conditions, c)
		}
		negation, err := expr.NewCall(s.Settings, function.Not, term)
		if err != nil {
			return err
		}
		c.negations = append(c.negations, negation)
	}
	for _, runtime := range s.RuntimeFilters {
		if at := expr.IndexOf(s.Columns, runtime.Column().ID); at >= 0 {
			s.conditions = append(s.conditions, &condition{columns: []int{at}, runtime: runtime})
		}
	}
	s.conditions = append(s.conditions, fallible...)
	return nil
}

// filter is one worker's state for a condition.
type filter struct {
	*condition
	account   *memory.Account
	predicate *eval.Predicate
	input     vector.Batch
	selected  []uint32

	cost          float64 // of a row in the current row group, in bytes to decode
	seen, kept    float64
	decidedGroups bool
	indexPause    pause

	rest                 pause
	trialSeen, trialKept int

	// For the dictionary of this ID, passing has a bit for each entry, of which
	// passingCount are set. That is negative if rows are tested instead.
	dictionaryID uint64
	passing      []uint32
	passingCount int
}

func newFilter(account *memory.Account, columns []*expr.Column, c *condition) (f *filter, err error) {
	f = &filter{condition: c, account: account, input: vector.Batch{Columns: make([]*vector.Vector, len(columns))}}
	if c.runtime == nil {
		f.predicate, err = eval.NewPredicate(account, columns, c.terms)
	}
	return f, err
}

// rank is the cost of dropping a row. A filter not yet measured is taken to drop half.
func (f *filter) rank() float64 {
	if f.mayFail {
		return math.Inf(1)
	}
	return f.cost * (f.seen + 2) / (f.seen - f.kept + 1)
}

func orderFilters(filters []*filter) {
	slices.SortStableFunc(filters, func(a, b *filter) int { return cmp.Compare(a.rank(), b.rank()) })
}

func (f *filter) measure(seen, kept int) {
	if f.seen, f.kept = f.seen+float64(seen), f.kept+float64(kept); f.seen > rememberedRows {
		f.seen, f.kept = f.seen/2, f.kept/2
	}
	if f.trialSeen, f.trialKept = f.trialSeen+seen, f.trialKept+kept; f.runtime != nil && f.trialSeen >= trialRows {
		f.rest.note(float64(f.trialKept) <= usefulShare*float64(f.trialSeen), longestRest)
		f.trialSeen, f.trialKept = 0, 0
	}
}

// selectRows tests the rows of f.input.
func (f *filter) selectRows() ([]uint32, error) {
	if f.runtime == nil {
		return f.predicate.Select(&f.input)
	}
	f.selected = f.account.Reuse(f.selected, f.input.Len)
	return f.selected[:f.runtime.Select(f.input.Columns[f.columns[0]], f.selected)], nil
}

// learn tests a dictionary's entries, if they are few beside the rows expected,
// and reports whether selectCodes can be used. A term that may fail must not
// see the entries of rows that others have dropped.
func (f *filter) learn(dictionary *vector.Dictionary, expectedRows float64) (bool, error) {
	if f.dictionaryID == dictionary.ID {
		return f.passingCount >= 0, nil
	}
	entries := dictionary.Values.Len()
	if f.dictionaryID, f.passingCount = dictionary.ID, -1; f.mayFail || !fewEntries(entries, expectedRows) {
		return false, nil
	}
	f.input.Columns[f.columns[0]], f.input.Len = dictionary.Values, entries
	passed, err := f.selectRows()
	if err != nil {
		return false, err
	}
	words := (entries + 31) / 32
	f.passing, f.passingCount = f.account.Reuse(f.passing, max(words, decode.PassingWords))[:words], len(passed)
	clear(f.passing)
	for _, entry := range passed {
		f.passing[entry/32] |= 1 << (entry % 32)
	}
	return true, nil
}

// fewEntries reports whether work per dictionary entry beats work per row.
func fewEntries(entries int, rows float64) bool { return entries <= 64 || float64(entries) <= rows/2 }

func (f *filter) selectCodes(codes []uint32) []uint32 {
	if f.passingCount == 0 {
		return nil
	}
	f.selected = f.account.Reuse(f.selected, len(codes))
	return f.selected[:decode.Select(f.selected, codes, f.passing)]
}
