package physical

import (
	"reflect"
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Name returns Spark's name for an operator.
func Name(plan Plan) string {
	switch node := plan.(type) {
	case *Values:
		return "LocalTableScan"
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
		if len(node.Keys) == 0 {
			return "BroadcastNestedLoopJoin"
		}
		return "BroadcastHashJoin"
	}
	return reflect.TypeOf(plan).Elem().Name()
}
