package logical

import (
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Change is a query whose rows say how a table changes, whatever its format. It
// runs once, so a MERGE reads its source once. The columns named here are the query's.
type Change struct {
	Transaction source.Transaction
	Query       Plan
	// Partitions, if set, are deleted whole, and the query is not needed.
	Partitions *source.Selection

	// Values are the row to be stored, if any is.
	Values []*expr.Column
	Rules  []Rule

	// Clause is each row's place in Effects. Without it, every row has the first.
	Clause  *expr.Column
	Effects []Effect
	// Address and Old, which a table without a change feed has no use for, are the target's row.
	Address *expr.Column
	Old     []*expr.Column
	// Repeats says what it means for an address to come twice.
	Repeats Repeats
	// SourceRows counts a MERGE's as they pass.
	SourceRows *atomic.Int64
}

// Effect is what becomes of a row.
type Effect uint8

// The effects. The unmatched rows are the target's, and a kept row only counts as matched.
const (
	Inserted Effect = iota
	MatchedUpdated
	MatchedDeleted
	UnmatchedUpdated
	UnmatchedDeleted
	Kept
)

// Stores reports whether a new row is written.
func (e Effect) Stores() bool { return e == Inserted || e == MatchedUpdated || e == UnmatchedUpdated }

// Removes reports whether the target's row goes.
func (e Effect) Removes() bool { return e != Inserted && e != Kept }

// Repeats is the treatment of a target row that matches several times.
type Repeats uint8

// The treatments.
const (
	RepeatsImpossible Repeats = iota
	RepeatsIgnored
	RepeatsRefused
)

// Rule fails the statement for a stored row in which Holds is not true.
type Rule struct {
	Holds *expr.Column
	Class *sqlerr.Class
	// Breach says what is wrong, and Shown are the values that show it.
	Breach string
	Shown  []*expr.Column
}
