package ast

import "github.com/carbidesql/carbide/internal/function"

// MapPartitions gives the rows of each partition to a Python function, and has the rows that it returns.
type MapPartitions struct {
	Node
	Input    Relation
	Function *function.Python
}

// MapGroups is MapPartitions for each group of one input, or each pair of groups of two.
type MapGroups struct {
	Node
	Inputs   []Grouped
	Function *function.Python
}

// Grouped is a relation with the keys that group it.
type Grouped struct {
	Input Relation
	Keys  []Expr
}

// TableArgument is TABLE(...) in the call of a table function, which gets its rows one by one.
type TableArgument struct {
	Node
	Query       Relation
	PartitionBy []Expr
	OrderBy     []SortKey
	// Single is WITH SINGLE PARTITION.
	Single bool
}

func (*MapPartitions) isRelation() {}
func (*MapGroups) isRelation()     {}
func (*TableArgument) isExpr()     {}
