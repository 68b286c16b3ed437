package ast

import (
	"slices"
	"strings"
)

// Transform is a column, or a function of one such as days(ts) or bucket(16, id).
type Transform struct {
	Function string
	Number   int
	Column   []string
}

// ChangePartitioning is ADD, DROP or REPLACE PARTITION FIELD.
type ChangePartitioning struct {
	change
	Old, New *Transform
	Name     string
}

// WriteKey is one key of WRITE ORDERED BY.
type WriteKey struct {
	Transform
	Descending, NullsFirst bool
}

// SetWriteOrder is WRITE ORDERED BY, or without keys WRITE UNORDERED.
type SetWriteOrder struct {
	change
	Keys []WriteKey
}

// ChangeRef is CREATE, REPLACE or DROP of a branch or tag.
type ChangeRef struct {
	change
	Name string
	Tag  bool
	// Lenient is IF EXISTS or IF NOT EXISTS.
	Create, Replace, Lenient bool
	// Snapshot is 0 for the current one. The ages are in milliseconds, and 0 leaves a limit to the table.
	Snapshot, MostAge, MostSnapshotAge int64
	LeastSnapshots                     int
}

// CallProcedure is CALL.
type CallProcedure struct {
	command
	Name []string
	Args []Expr
}

// Partition sets Transforms if any of the terms is a function, and otherwise PartitionBy.
func (t *CreateTable) Partition(terms []Transform) {
	if slices.ContainsFunc(terms, func(term Transform) bool { return term.Function != "" }) {
		t.Transforms = terms
		return
	}
	for _, term := range terms {
		t.PartitionBy = append(t.PartitionBy, strings.Join(term.Column, "."))
	}
}
