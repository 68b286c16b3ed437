// Package optimizer rewrites a logical plan into a faster one with the same rows.
//
// A rule may leave out work that would have raised an error, but never runs an
// expression that may fail on rows that the query as written had excluded.
//
// Columns are found by id, so a rule may reorder a node's columns or add to
// them. The exception is a Project, whose replacement must have exactly its
// columns: one is put wherever columns are taken by their places.
package optimizer

import (
	"cmp"
	"context"
	"slices"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/estimate"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// rule is one pass over a plan. It returns its argument if it changes nothing.
type rule struct {
	name  string
	apply func(*optimizer, logical.Plan) logical.Plan
}

// expressionRule rewrites an expression whose children are done.
type expressionRule struct {
	name  string
	apply func(*optimizer, expr.Expr) expr.Expr
}

var expressionRules = []expressionRule{
	{"foldConstants", (*optimizer).foldConstants},
	{"simplifyConditionals", (*optimizer).simplifyConditionals},
	{"simplifyBooleans", (*optimizer).simplifyBooleans},
	{"putLiteralsLast", (*optimizer).putLiteralsLast},
	{"unwrapCasts", (*optimizer).unwrapCasts},
	{"unwrapMonotone", (*optimizer).unwrapMonotone},
	{"extractCommonConjuncts", (*optimizer).extractCommonConjuncts},
	{"collectEqualities", (*optimizer).collectEqualities},
}

var rules = []rule{
	{"pruneColumns", (*optimizer).pruneColumns},
	{"mergeProjects", eachNode(mergeProjects)},
	{"simplifyExpressions", (*optimizer).simplifyExpressions},
	{"pushFilters", (*optimizer).pushFilters},
	{"hoistProjects", eachNode(hoistProjects)},
	{"mergeProjects", eachNode(mergeProjects)},
	{"deriveFiltersFromOr", eachNode(deriveFiltersFromOr)},
	{"simplifyExpressions", (*optimizer).simplifyExpressions},
	{"pushFilters", (*optimizer).pushFilters},
	{"propagateEmpty", eachNode(propagateEmpty)},
	{"removeRepartitions", eachNode(removeRepartitions)},
	{"removeSorts", eachNode(removeSorts)},
	{"pushLimits", eachNode(pushLimits)},
	{"countInsteadOfCollecting", (*optimizer).countInsteadOfCollecting},
	{"shareAggregateCalls", eachNode(shareAggregateCalls)},
	{"pruneColumns", (*optimizer).pruneColumns},
	{"pruneFields", (*optimizer).pruneFields},
	{"reuseGroups", (*optimizer).reuseGroups},
	{"answerFromMetadata", (*optimizer).answerFromMetadata},
	{"rememberStatistics", eachNode(rememberStatistics)},
	{"orderJoins", (*optimizer).orderJoins},
	{"aggregateBeforeExpand", (*optimizer).aggregateBeforeExpand},
	{"mergeProjects", eachNode(mergeProjects)},
	{"aggregateBeforeJoin", (*optimizer).aggregateBeforeJoin},
	{"splitOrJoins", (*optimizer).splitOrJoins},
	{"mergeProjects", eachNode(mergeProjects)},
}

// The parts of pushFilters that can be excluded on their own.
const (
	strengthenRule = "strengthenOuterJoins"
	transferRule   = "transferFilters"
)

// shareRule runs the others on each plan that it weighs.
const shareRule = "shareSubplans"

// Optimize rewrites a decorrelated plan.
func Optimize(ctx context.Context, plan logical.Plan, settings *conf.Settings) (_ logical.Plan, err error) {
	if slices.Contains(settings.ExcludedRules, "*") {
		return plan, nil
	}
	defer sqlerr.Recover(&err)
	o := &optimizer{ctx: ctx, settings: settings, estimator: estimate.New(ctx)}
	plan = o.shareSubplans(plan)
	return plan, cmp.Or(o.err, o.estimator.Err(), failingConstant(plan))
}

func (o *optimizer) applyRules(plan logical.Plan) logical.Plan {
	plan = logical.Rewrite(plan, fixInputPlaces)
	if _, writes := plan.(*logical.Write); !writes {
		plan = fixPlaces(plan)
	}
	for _, rule := range rules {
		if o.err = cmp.Or(o.err, o.estimator.Err(), o.ctx.Err()); o.err == nil && o.enabled(rule.name) {
			plan = rule.apply(o, plan)
		}
	}
	return plan
}

type optimizer struct {
	ctx       context.Context
	settings  *conf.Settings
	estimator *estimate.Estimator
	// err is the first failure. What is built after it is thrown away.
	err error
}

func (o *optimizer) enabled(name string) bool {
	return !slices.Contains(o.settings.ExcludedRules, name)
}

func (o *optimizer) call(name string, args ...expr.Expr) expr.Expr {
	call, err := expr.NewCall(o.settings, name, args...)
	if err != nil {
		o.err = cmp.Or(o.err, err)
		return expr.False
	}
	return call
}

// eachNode makes a pass of a rule about one node, whose inputs it sees done.
func eachNode(apply func(logical.Plan) logical.Plan) func(*optimizer, logical.Plan) logical.Plan {
	return func(_ *optimizer, plan logical.Plan) logical.Plan { return logical.Rewrite(plan, apply) }
}

func (o *optimizer) simplifyExpressions(plan logical.Plan) logical.Plan {
	return logical.Rewrite(plan, func(node logical.Plan) logical.Plan { return logical.MapExpressions(node, o.simplify) })
}

func (o *optimizer) simplify(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(part expr.Expr) expr.Expr {
		for _, rule := range expressionRules {
			if len(part.Children()) == 0 && !isCall(part) {
				break
			}
			if o.enabled(rule.name) {
				part = rule.apply(o, part)
			}
		}
		return part
	})
}

func isCall(e expr.Expr) bool {
	_, ok := e.(*expr.Call)
	return ok
}

func fixInputPlaces(plan logical.Plan) logical.Plan {
	switch plan.(type) {
	case *logical.Union, *logical.Write, *logical.Recursion, *logical.Shared:
		return logical.MapInputs(plan, fixPlaces)
	default:
		return plan
	}
}

func fixPlaces(plan logical.Plan) logical.Plan {
	if _, ok := plan.(*logical.Project); ok {
		return plan
	}
	return &logical.Project{Input: plan, Items: expr.PassOn(plan.Output())}
}

// rememberStatistics saves later rules and the planner from asking a table twice.
func rememberStatistics(plan logical.Plan) logical.Plan {
	if scan, ok := plan.(*logical.Scan); ok {
		return estimate.Remember(scan)
	}
	return plan
}

func over(plan, input logical.Plan) logical.Plan { return plan.WithInputs([]logical.Plan{input}) }

func columnsOf(plan logical.Plan) logical.ColumnSet { return logical.SetOf(plan.Output()) }

func deterministic(exprs []expr.Expr) bool { return expr.Deterministic(&expr.And{Terms: exprs}) }

func contains(exprs []expr.Expr, e expr.Expr) bool {
	return slices.ContainsFunc(exprs, func(other expr.Expr) bool { return expr.Equal(e, other) })
}

// partition returns the values that satisfy test, and the others.
func partition[T any](values []T, test func(T) bool) (yes, no []T) {
	for _, value := range values {
		if test(value) {
			yes = append(yes, value)
		} else {
			no = append(no, value)
		}
	}
	return yes, no
}
