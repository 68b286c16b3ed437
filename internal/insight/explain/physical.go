package explain

import (
	"fmt"
	"strings"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

type physicalDescriber struct {
	speller
	// learnt says what each runtime filter tests. Its operator is above the scans that use it.
	learnt   map[physical.RuntimeFilterID]string
	replaced map[physical.Plan]physical.Plan
}

// shown returns what stands in a planned operator's place.
func shown(plan physical.Plan, replaced map[physical.Plan]physical.Plan) physical.Plan {
	if ran := replaced[plan]; ran != nil {
		plan = ran
	}
	if reuse, ok := plan.(*physical.Reuse); ok && reuse.First {
		return reuse.Of
	}
	return plan
}

func (d *physicalDescriber) describe(plan physical.Plan) *operator {
	plan = shown(plan, d.replaced)
	op := &operator{plan: plan}
	switch p := plan.(type) {
	case *physical.Scan:
		d.scan(op, p)
	case *physical.Values:
		op.name, op.line = "LocalTableScan", valuesLine("LocalTableScan", "Scan OneRowRelation[]", d.all(p.Columns), len(p.Lists))
		if strings.HasPrefix(op.line, "Scan") {
			op.name = "Scan OneRowRelation"
		}
		if op.listField("Output", d.all(p.Columns)); p.Source != nil {
			op.name = "MetadataScan " + p.Source.Format()
			op.field("Location", bracket(each(p.Source.Locations(), uri)))
			op.field("PushedAggregation", bracket(p.Pushed))
			op.line = op.name + " " + bracket(d.all(p.Columns)) + " " + strings.Join(op.fields[1:], ", ")
		}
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
	case *physical.Python:
		return p.Call.Operator, d.python(p.Call, p.Args, p.Results)
	case *physical.CollectMetrics:
		return "CollectMetrics", p.Observer.Name + ", " + bracket(each(p.Calls, d.aggregate))
	case *physical.Generate:
		kept := d.all(p.Columns[:max(len(p.Columns)-len(p.Generated), 0)])
		return "Generate", fmt.Sprintf("%s, %s, %t, %s", d.generator(p.Collection, p.WithPosition), bracket(kept), p.Outer, bracket(d.all(p.Generated)))
	case *physical.Exchange:
		switch p.Distribution {
		case physical.HashPartitioning:
			return "Exchange", "hashpartitioning(" + strings.Join(counted(d.all(p.Keys), p.Partitions), ", ") + "), ENSURE_REQUIREMENTS"
		case physical.RangePartitioning:
			return "Exchange", "rangepartitioning(" + strings.Join(each(p.Order, d.sortKey), ", ") + "), ENSURE_REQUIREMENTS"
		case physical.Broadcast:
			return "BroadcastExchange", ""
		default:
			return "Exchange", "SinglePartition, ENSURE_REQUIREMENTS"
		}
	case *physical.Sort:
		return "Sort", fmt.Sprintf("%s, %t", bracket(each(p.Keys, d.sortKey)), !p.Local)
	case *physical.Repartition:
		return physical.Name(p), d.partitioning(p.Method, p.Keys, p.Count)
	case *physical.Shared:
		return physical.Name(p), bracket(d.all(p.Columns))
	case *physical.Reuse:
		return physical.Name(p), bracket(d.all(p.Columns)) + ", SharedExchange " + bracket(d.all(p.Of.Columns))
	case *physical.GroupLimit:
		ranking := map[expr.WindowKind]string{expr.RowNumber: "row_number", expr.Rank: "rank", expr.DenseRank: "dense_rank"}[p.Ranking]
		return physical.Name(p), fmt.Sprintf("%s, %s, %s(), %d, %s", bracket(d.all(p.PartitionBy)), bracket(each(p.OrderBy, d.sortKey)),
			ranking, p.Count, [...]string{physical.Partial: "Partial", physical.Final: "Final"}[p.Phase])
	case *physical.ShuffleRead:
		return physical.Name(p), shuffleRead(p)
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

// counted adds the number of partitions, if there is one, to their keys.
func counted(keys []string, partitions int) []string {
	if partitions == 0 {
		return keys
	}
	return append(keys, fmt.Sprint(partitions))
}

func (s speller) partitioning(method logical.Method, keys []expr.SortKey, count int) string {
	const origin = "), REPARTITION_BY_NUM"
	switch method {
	case logical.ByHash:
		return "hashpartitioning(" + strings.Join(counted(each(keys, func(key expr.SortKey) string { return s.Format(key.Expr) }), count), ", ") + origin
	case logical.ByRange:
		return "rangepartitioning(" + strings.Join(counted(each(keys, s.sortKey), count), ", ") + origin
	case logical.RoundRobin:
		return "RoundRobinPartitioning(" + strings.Join(counted(nil, count), "") + origin
	default:
		return fmt.Sprint(count)
	}
}

func shuffleRead(p *physical.ShuffleRead) string {
	switch {
	case p.Local:
		return "local"
	case p.Coalesced && p.Skewed:
		return "coalesced and skewed"
	case p.Skewed:
		return "skewed"
	default:
		return "coalesced"
	}
}

func (d *physicalDescriber) aggregatePhase(op *operator, p *physical.Aggregate) {
	op.name = physical.Name(p)
	prefix, keys := "", d.all(expr.Defined(p.Keys))
	if p.Phase == physical.Partial {
		prefix, keys = "partial_", each(p.Keys, d.named)
	}
	functions := each(p.Calls, func(call expr.Aggregate) string { return prefix + d.aggregate(call) })
	op.line = fmt.Sprintf("%s(%s=%s, functions=%s)", op.name, [...]string{"keys", "key"}[vector.Bit(p.Sorted)], bracket(keys), bracket(functions))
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
	for i, limit := range []*physical.JoinLimit{p.Upper, p.Lower} {
		if limit != nil && limit.Filter != 0 {
			d.learnt[limit.Filter] = [...]string{">= min(", "<= max(", "> min(", "< max("}[i+2*vector.Bit(limit.Strict)] + d.Format(limit.Built) + ")"
		}
	}
	if op.name, op.qualifier = physical.Name(p), " "+kind+" "+side; p.Skewed {
		op.name += "(skew=true)"
	}
	arguments := []string{side, kind}
	switch {
	case p.Algorithm == physical.SortMerge:
		op.qualifier, arguments = " "+kind, []string{bracket(left), bracket(right), kind}
	case len(p.Keys) > 0:
		arguments = []string{bracket(left), bracket(right), kind, side}
	case op.name == "CartesianProduct":
		op.qualifier, arguments = " "+kind, nil
	}
	if len(p.Keys) > 0 {
		op.listField("Left keys", left)
		op.listField("Right keys", right)
	}
	if len(p.Terms) > 0 {
		condition = d.condition(p.Terms)
		arguments = append(arguments, condition)
	}
	if len(p.Keys) > 0 && p.Algorithm == physical.SharedTable {
		arguments = append(arguments, fmt.Sprint(p.NullAware))
	}
	op.line = strings.TrimSpace(op.name + " " + strings.Join(arguments, ", "))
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
