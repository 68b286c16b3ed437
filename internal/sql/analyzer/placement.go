package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (a *analyzer) repartition(r *ast.Repartition, s surroundings) *relation {
	input := a.relation(r.Input, s)
	b := a.binder(input, s, distributeClause)
	result := &logical.Repartition{Input: input.plan, Method: logical.RoundRobin, Keys: expr.Ascending(b.bindAll(r.Keys))}
	for _, key := range r.Order {
		result.Keys = append(result.Keys, sortKey(key, b.bind(key.Value)))
	}
	switch {
	case r.Coalesce:
		result.Method = logical.Coalesce
	case len(r.Order) > 0:
		result.Method = logical.ByRange
	case len(r.Keys) > 0:
		result.Method = logical.ByHash
		a.call(r, "hash", mapSlice(result.Keys, func(key expr.SortKey) expr.Expr { return key.Expr })...) // refuses maps
	}
	if r.Count != nil {
		if result.Count = *r.Count; result.Count < 1 || result.Count > conf.MostPartitions && !r.Coalesce {
			fail(r, sqlerr.ValueOutOfRange, "The number of partitions must be from 1 to %d, not %d.", conf.MostPartitions, result.Count)
		}
		result.Count = min(result.Count, conf.MostPartitions)
	}
	if s.outer != nil {
		return input // nothing outside a subquery sees its partitions
	}
	return input.over(result)
}

var joinStrategies = map[string]logical.JoinStrategy{
	"BROADCAST": logical.Broadcast, "BROADCASTJOIN": logical.Broadcast, "MAPJOIN": logical.Broadcast,
	"MERGE": logical.SortMerge, "SHUFFLE_MERGE": logical.SortMerge, "MERGEJOIN": logical.SortMerge,
	"SHUFFLE_HASH": logical.ShuffleHash, "SHUFFLE_REPLICATE_NL": logical.ReplicateNestedLoop,
}

// namedHint is a join hint on its way down to the relation that it names.
type namedHint struct {
	name     []string
	strategy logical.JoinStrategy
	found    bool
}

func (a *analyzer) hint(r *ast.Hint, s surroundings) *relation {
	name := strings.ToUpper(r.Name)
	switch name {
	case "COALESCE", "REPARTITION", "REPARTITION_BY_RANGE", "REBALANCE":
		return a.repartition(partitioningHint(r, name), s)
	}
	strategy, inherited := joinStrategies[name], len(s.hints)
	for _, arg := range r.Args {
		if strategy != logical.NoStrategy {
			s.hints = append(slices.Clip(s.hints), &namedHint{name: hintedName(arg, name), strategy: strategy})
		}
	}
	result := a.relation(r.Input, s)
	add := func(hint logical.Hint) {
		if hint.Input = result.plan; s.outer == nil {
			result = result.over(&hint)
		}
	}
	if strategy == logical.NoStrategy {
		add(logical.Hint{Ignored: fmt.Sprintf("%s: there is no such hint.", r.Name)})
	} else if len(r.Args) == 0 {
		add(logical.Hint{Strategy: strategy})
	}
	for _, hint := range s.hints[inherited:] {
		if !hint.found {
			add(logical.Hint{Ignored: fmt.Sprintf("%s: no relation under it is named %s.", strategy, quoteName(hint.name...))})
		}
	}
	return result
}

func hintedName(arg ast.Expr, hint string) []string {
	switch x := arg.(type) {
	case *ast.Name:
		return x.Parts
	case *ast.Literal:
		if text, ok := x.Value.(string); ok {
			return strings.Split(text, ".")
		}
	}
	fail(arg, sqlerr.InvalidHint, "The hint %s takes the names of relations.", hint)
	return nil
}

func partitioningHint(r *ast.Hint, name string) *ast.Repartition {
	result, args := &ast.Repartition{Node: r.Node, Input: r.Input, Coalesce: name == "COALESCE"}, r.Args
	if len(args) > 0 {
		if count, ok := ordinal(args[0]); ok {
			result.Count, args = &count, args[1:]
		}
	}
	if result.Coalesce && (result.Count == nil || len(args) > 0) {
		fail(r, sqlerr.InvalidHint, "The hint COALESCE takes a number of partitions.")
	}
	for _, arg := range args {
		column := &ast.Name{Node: r.Node, Parts: hintedName(arg, name)}
		if name == "REPARTITION_BY_RANGE" {
			result.Order = append(result.Order, ast.SortKey{Value: column, NullsFirst: true})
		} else {
			result.Keys = append(result.Keys, column)
		}
	}
	return result
}

// dispatchHinted gives a relation the hints that name it. They reach no further into one that has a name.
func (a *analyzer) dispatchHinted(node ast.Relation, s surroundings) *relation {
	var name []string
	switch r := node.(type) {
	case *ast.Table:
		name = r.Name
	case *ast.Aliased:
		name = []string{r.Name}
	default:
		return a.dispatch(node, s)
	}
	hints := s.hints
	s.hints = nil
	result := a.dispatch(node, s)
	for _, hint := range hints {
		common := min(len(name), len(hint.name))
		if slices.EqualFunc(name[len(name)-common:], hint.name[len(hint.name)-common:], a.sameName) {
			if _, isTable := node.(*ast.Table); isTable || s.outer == nil {
				hint.found, result = true, result.over(&logical.Hint{Input: result.plan, Strategy: hint.strategy})
			}
		}
	}
	return result
}
