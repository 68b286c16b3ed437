package physical

import (
	"reflect"
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// Name returns Spark's name for an operator.
func Name(plan Plan) string {
	switch node := plan.(type) {
	case *Values:
		return "LocalTableScan"
	case *Python:
		return node.Call.Operator
	case *TopN:
		return "TakeOrderedAndProject"
	case *Aggregate:
		if node.Sorted {
			return "SortAggregate"
		}
		if slices.ContainsFunc(node.Calls, func(call expr.Aggregate) bool { return call.Function.Growing }) {
			return "ObjectHashAggregate"
		}
		return "HashAggregate"
	case *Exchange:
		if node.Distribution == Broadcast {
			return "BroadcastExchange"
		}
	case *Join:
		return joinName(node)
	case *Repartition:
		if node.Method == logical.Coalesce {
			return "Coalesce"
		}
		return "Exchange"
	case *Shared:
		return "SharedExchange"
	case *Reuse:
		return "ReusedExchange"
	case *GroupLimit:
		return "WindowGroupLimit"
	case *ShuffleRead:
		return "AQEShuffleRead"
	}
	return reflect.TypeOf(plan).Elem().Name()
}

func joinName(join *Join) string {
	switch {
	case len(join.Keys) > 0:
		return [...]string{SharedTable: "BroadcastHashJoin", Partitioned: "ShuffledHashJoin", SortMerge: "SortMergeJoin"}[join.Algorithm]
	case join.Algorithm != SharedTable && join.Type == logical.Inner:
		return "CartesianProduct"
	case join.Algorithm != SharedTable:
		return "BlockNestedLoopJoin"
	case join.Upper != nil && join.Lower != nil:
		return "BroadcastRangeJoin"
	default:
		return "BroadcastNestedLoopJoin"
	}
}
