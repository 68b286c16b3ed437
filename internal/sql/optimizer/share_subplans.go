package optimizer

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"reflect"
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

const (
	// mostTrials bounds the time spent on weighing.
	mostTrials = 6
	// worthSharing is the part of its cost that a plan must come down to, since
	// the estimates know nothing of the runtime filters that sharing shuts out.
	worthSharing = 0.85
	// valueCost is that of reading or keeping one value, in rows through an operator.
	valueCost = 0.15
)

// shareSubplans applies the rules, and computes once what a plan has several
// times, as it does a CTE that is read twice. That keeps each use's filters out
// of the subplan, so it is done only where the plan comes out cheaper.
func (o *optimizer) shareSubplans(plan logical.Plan) logical.Plan {
	best := o.applyRules(plan)
	if !o.enabled(shareRule) {
		return best
	}
	var chosen [][]logical.Plan
	trials := 0
	for _, twins := range findTwins(plan) {
		if trials == mostTrials || o.err != nil {
			break
		}
		if trial := o.sharing(plan, append(chosen, twins)); trial != nil {
			if trials++; o.cost(trial, map[*logical.Definition]bool{}) < worthSharing*o.cost(best, map[*logical.Definition]bool{}) {
				best, chosen = trial, append(chosen, twins)
			}
		}
	}
	return best
}

// outline is what is known of a subplan without reading its expressions.
type outline struct {
	plan, parent logical.Plan
	shape        uint64
	nodes        int
	// repeatable means that it always gives the same rows, and heavy that it does more than read them.
	repeatable, heavy bool
}

var shapeSeed = maphash.MakeSeed()

func survey(plan, parent logical.Plan, all *[]outline) outline {
	result := outline{plan: plan, parent: parent, nodes: 1, repeatable: true, shape: maphash.Comparable(shapeSeed, reflect.TypeOf(plan))}
	switch x := plan.(type) {
	case *logical.Scan:
		result.shape = maphash.String(shapeSeed, fmt.Sprint(x.Table.Locations()))
	case *logical.Aggregate, *logical.Window:
		result.heavy = true
	case *logical.Join:
		result.heavy = len(x.Terms) > 0
	case *logical.Filter:
		_, result.heavy = x.Input.(*logical.Join)
	case *logical.Values, *logical.Range, *logical.Project, *logical.Expand, *logical.Sort, *logical.Limit, *logical.Union, *logical.Generate:
	default:
		result.repeatable = false
	}
	for _, input := range plan.Inputs() {
		below := survey(input, plan, all)
		result.shape = maphash.Comparable(shapeSeed, [2]uint64{result.shape, below.shape})
		result.nodes, result.repeatable, result.heavy = result.nodes+below.nodes, result.repeatable && below.repeatable, result.heavy || below.heavy
	}
	if result.repeatable && result.heavy {
		*all = append(*all, result)
	}
	return result
}

// findTwins returns the sets of equal subplans that are worth weighing, largest first.
func findTwins(plan logical.Plan) (sets [][]logical.Plan) {
	var outlines []outline
	survey(plan, nil, &outlines)
	shapes := map[uint64]int{}
	for _, o := range outlines {
		shapes[o.shape]++
	}
	outlines = slices.DeleteFunc(outlines, func(o outline) bool { return shapes[o.shape] < 2 })
	slices.SortStableFunc(outlines, func(a, b outline) int { return cmp.Compare(b.nodes, a.nodes) })
	prints, twins := logical.Fingerprints{}, map[logical.Fingerprint][]logical.Plan{}
	for _, o := range outlines {
		twins[prints.Of(o.plan)] = append(twins[prints.Of(o.plan)], o.plan)
	}
	for _, o := range outlines {
		set := twins[prints[o.plan]]
		if set[0] != o.plan || len(set) < 2 || len(twins[prints[o.parent]]) == len(set) {
			continue
		}
		if !logical.Contains(o.plan, func(node logical.Plan) bool { return !deterministic(logical.Expressions(node)) }) {
			sets = append(sets, set)
		}
	}
	return sets
}

// sharing returns the optimized plan with one definition for each set of twins,
// or nil if the earlier sets leave the last with only one use.
func (o *optimizer) sharing(plan logical.Plan, sets [][]logical.Plan) logical.Plan {
	definitions, setOf, uses := make([]*logical.Definition, len(sets)), map[logical.Plan]int{}, make([]int, len(sets))
	for i, set := range sets {
		definitions[i] = &logical.Definition{}
		for _, twin := range set {
			setOf[twin] = i
		}
	}
	var replace func(logical.Plan) logical.Plan
	replace = func(node logical.Plan) logical.Plan {
		i, ok := setOf[node]
		if !ok {
			return logical.MapInputs(node, replace)
		}
		uses[i]++
		return &logical.Reference{Definition: definitions[i], Columns: node.Output(), Sources: sets[i][0].Output()}
	}
	plan = replace(plan)
	for i, set := range sets {
		definitions[i].Plan = logical.MapInputs(set[0], replace)
	}
	if uses[len(sets)-1] < 2 {
		return nil
	}
	// A definition uses only later ones, whose estimates it needs; they in turn keep only the columns that it reads.
	for _, definition := range slices.Backward(definitions) {
		definition.Plan = o.applyRules(definition.Plan)
	}
	plan = o.applyRules(plan)
	read := map[*logical.Definition][]*expr.Column{}
	var note func(logical.Plan)
	note = func(user logical.Plan) {
		logical.Contains(user, func(node logical.Plan) bool {
			if use, ok := node.(*logical.Reference); ok {
				first := read[use.Definition] == nil
				if read[use.Definition] = append(read[use.Definition], use.Sources...); first && !slices.Contains(definitions, use.Definition) {
					note(use.Definition.Plan) // one that a rule has made
				}
			}
			return false
		})
	}
	note(plan)
	for _, definition := range definitions {
		definition.Plan = prune(definition.Plan, logical.SetOf(read[definition]))
		note(definition.Plan)
	}
	return plan
}

// cost estimates the work of a plan, in rows through an operator.
func (o *optimizer) cost(plan logical.Plan, counted map[*logical.Definition]bool) float64 {
	rows := o.estimator.Of(plan).Rows
	switch x := plan.(type) {
	case *logical.Scan:
		return valueCost * o.estimator.Scanned(x) * float64(len(x.Selection.Columns))
	case *logical.Reference:
		if counted[x.Definition] {
			return valueCost * rows
		}
		counted[x.Definition] = true
		return o.cost(x.Definition.Plan, counted) + 3*valueCost*rows*float64(len(x.Definition.Plan.Output()))
	}
	total := 0.0
	for _, input := range plan.Inputs() {
		total += o.cost(input, counted)
		if _, cheap := plan.(*logical.Project); !cheap {
			total += o.estimator.Of(input).Rows
		}
	}
	return total
}
