package ast

import "github.com/carbidesql/carbide/internal/column/types"

// TimeTravel is a table as it was at a Version or else at a Timestamp.
type TimeTravel struct {
	Node
	Table              Relation
	Version, Timestamp Expr
}

// ChangeRows runs a RowChange, which Rows is or has under its WITH clause.
type ChangeRows struct {
	command
	Rows Relation
}

// RowChange is MERGE. Without a Source it is UPDATE or DELETE: one Matched
// clause for the rows that meet the Condition, which may then be nil.
type RowChange struct {
	Node
	Target, Source                          Relation
	Condition                               *Written
	Matched, NotMatched, NotMatchedBySource []Clause
	// Evolve is WITH SCHEMA EVOLUTION.
	Evolve bool
}

// Action is what a Clause does to a row.
type Action string

// The actions, as a table's history spells them.
const (
	UpdateRow Action = "update"
	DeleteRow Action = "delete"
	InsertRow Action = "insert"
)

// Clause is a WHEN of MERGE.
type Clause struct {
	Node
	Action    Action
	Condition *Written // may be nil
	// Star sets each column to the source's of the same name.
	Star        bool
	Assignments []Assignment
}

// Assignment sets a column, or a field inside one.
type Assignment struct {
	Column *Name
	Value  Expr
}

// Optimize compacts a table's files, or those of the partitions that pass Where.
type Optimize struct {
	command
	Table  Relation
	Where  *Written
	ZOrder [][]string
}

// Vacuum deletes the files that a table no longer needs.
type Vacuum struct {
	command
	Table  Relation
	Hours  *float64
	DryRun bool
}

// Restore takes a table back to an earlier version.
type Restore struct {
	command
	To *TimeTravel
}

// DescribeHistory lists a table's versions, all if Limit is nil.
type DescribeHistory struct {
	command
	Table Relation
	Limit *int
}

// DescribeDetail sums up a table that has a log.
type DescribeDetail struct {
	command
	Table Relation
}

// Convert makes a Delta table of a Parquet table, or of the files at parquet.`path`.
type Convert struct {
	command
	Name         []string
	Partitions   []types.Field
	NoStatistics bool
}

func (*TimeTravel) isRelation() {}
func (*RowChange) isRelation()  {}
