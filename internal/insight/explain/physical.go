package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

type physicalDescriber struct {
	speller
	// learnt says what each runtime filter tests. Its operator is above the scans that use it.
	learnt map[physical.RuntimeFilterID]string
}

func (d *physicalDescriber) describe(plan physical.Plan) *operator {
	op := &operator{plan: plan}
	switch p := plan.(type) {
	case *physical.Scan:
		d.scan(op, p)
	case *physical.Values:
		op.name, op.line = "LocalTableScan", valuesLine("LocalTableScan", "Scan OneRowRelation[]", d.all(p.Columns), len(p.Lists))
		if strings.HasPrefix(op.line, "Scan") {
			op.name = "Scan OneRowRelation"
		}
		op.listField("Output", d.all(p.Columns))
	case *physical.Filter:
		op.name, op.line = "Filter", "Filter "+d.condition(p.Terms)
		d.inputFields(op)
		op.field("Condition ", d.condition(p.Terms))
	case *physical.Project:
		items := make([]string, len(p.Exprs))
		for i, e := range p.Exprs {
			items[i] = d.named(expr.Named{Column: p.Columns[i], Expr: e})
		}
		op.name, op.line = "Project", "Project "+bracket(items)
		op.listField("Output", items)
		d.inputFields(op)
	case *physical.Aggregate:
		d.aggregatePhase(op, p)
	case *physical.Join:
		d.join(op, p)
	case *physical.TopN:
		d.topN(op, p)
	default:
		var arguments string
		op.name, arguments = d.nameAndArguments(plan)
		op.line = strings.TrimSpace(op.name + " " + arguments)
		if d.inputFields(op); len(op.fields) == 0 {
			op.listField("Output", d.all(plan.Output()))
		}
		if arguments != "" {
			op.field("Arguments", arguments)
		}
	}
	for _, input := range plan.Inputs() {
		op.inputs = append(op.inputs, d.describe(input))
	}
	return op
}

func (d *physicalDescriber) inputFields(op *operator) {
	for _, input := range op.plan.Inputs() {
		op.listField("Input", d.all(input.Output()))
	}
}

func (d *physicalDescriber) nameAndArguments(plan physical.Plan) (name, arguments string) {
	switch p := plan.(type) {
	case *physical.Range:
		return "Range", rangeArguments(p.Start, p.End, p.Step)
	case *physical.Expand:
		return "Expand", d.lists(p.Lists) + ", " + bracket(d.all(p.Columns))
	case *physical.Generate:
		kept := d.all(p.Columns[:max(len(p.Columns)-len(p.Generated), 0)])
		return "Generate", fmt.Sprintf("%s, %s, %t, %s", d.generator(p.Collection, p.WithPosition), bracket(kept), p.Outer, bracket(d.all(p.Generated)))
	case *physical.Exchange:
		switch p.Distribution {
		case physical.HashPartitioning:
			return "Exchange", "hashpartitioning(" + strings.Join(d.all(p.Keys), ", ") + "), ENSURE_REQUIREMENTS"
		case physical.RangePartitioning:
			return "Exchange", "rangepartitioning(" + strings.Join(each(p.Order, d.sortKey), ", ") + "), ENSURE_REQUIREMENTS"
		case physical.Broadcast:
			return "BroadcastExchange", ""
		default:
			return "Exchange", "SinglePartition, ENSURE_REQUIREMENTS"
		}
	case *physical.Sort:
		return "Sort", bracket(each(p.Keys, d.sortKey)) + ", true"
	case *physical.Limit:
		return limitWords(p.Count, p.Offset)
	case *physical.Window:
		return "Window", d.window(p.Calls, p.PartitionBy, p.OrderBy)
	case *physical.Write:
		return "Execute " + writeCommand, writeArguments(p.Sink, p.Names)
	default:
		return typeName(plan), ""
	}
}

func (d *physicalDescriber) aggregatePhase(op *operator, p *physical.Aggregate) {
	op.name = "HashAggregate"
	if slices.ContainsFunc(p.Calls, func(call expr.Aggregate) bool { return call.Function.Growing }) {
		op.name = "ObjectHashAggregate"
	}
	prefix, keys := "", d.all(expr.Defined(p.Keys))
	if p.Phase == physical.Partial {
		prefix, keys = "partial_", each(p.Keys, d.named)
	}
	functions := each(p.Calls, func(call expr.Aggregate) string { return prefix + d.aggregate(call) })
	op.line = fmt.Sprintf("%s(keys=%s, functions=%s)", op.name, bracket(keys), bracket(functions))
	d.inputFields(op)
	op.listField("Keys", keys)
	op.listField("Functions", functions)
	op.listField("Aggregate Attributes", each(p.Calls, func(call expr.Aggregate) string { return d.Format(call.Column) }))
	op.listField("Results", d.all(p.Columns))
}

func (d *physicalDescriber) join(op *operator, p *physical.Join) {
	kind, side, condition := d.joinType(p.Type, p.Exists), "BuildRight", "None"
	if p.BuildLeft {
		side = "BuildLeft"
	}
	var left, right []string
	for _, key := range p.Keys {
		sides := []string{d.Format(key.Left), d.Format(key.Right)}
		if key.Filter != 0 {
			d.learnt[key.Filter] = "IN keys(" + sides[vector.Bit(!p.BuildLeft)] + ")"
		}
		if key.NullSafe {
			sides = each(sides, func(key string) string { return "nullsafe(" + key + ")" })
		}
		left, right = append(left, sides[0]), append(right, sides[1])
	}
	op.name, op.qualifier = "BroadcastNestedLoopJoin", " "+kind+" "+side
	arguments := []string{side, kind}
	if len(p.Keys) > 0 {
		op.name, arguments = "BroadcastHashJoin", []string{bracket(left), bracket(right), kind, side}
		op.listField("Left keys", left)
		op.listField("Right keys", right)
	}
	if len(p.Terms) > 0 {
		condition = d.condition(p.Terms)
		arguments = append(arguments, condition)
	}
	if len(p.Keys) > 0 {
		arguments = append(arguments, fmt.Sprint(p.NullAware))
	}
	op.line = op.name + " " + strings.Join(arguments, ", ")
	op.field("Join type", kind)
	op.field("Join condition", condition)
	if p.NullAware {
		op.field("Null aware", "true")
	}
}

func (d *physicalDescriber) topN(op *operator, p *physical.TopN) {
	if p.Filter != 0 {
		d.learnt[p.Filter] = fmt.Sprintf("IN top(%d)", p.Offset+p.Count)
	}
	limit := fmt.Sprintf("limit=%d", p.Count)
	if p.Offset > 0 {
		limit += fmt.Sprintf(", offset=%d", p.Offset)
	}
	order, output := each(p.Keys, d.sortKey), d.all(p.Columns)
	op.name = "TakeOrderedAndProject"
	op.line = fmt.Sprintf("%s(%s, orderBy=%s, output=%s)", op.name, limit, tight(order), tight(output))
	d.inputFields(op)
	op.field("Arguments", fmt.Sprintf("%s, %s, %s", strings.TrimPrefix(limit, "limit="), bracket(order), bracket(output)))
}
