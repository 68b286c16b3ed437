// Package function defines Spark's built-in functions, operators and casts.
//
// A function is declared once, as a Definition. Binding it to the types of a
// call's arguments gives a Bound, from which each worker makes its own kernel.
package function

import (
	"maps"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
)

// The names of the operators. "a <> b" is Not of Equal.
const (
	Equal          = "="
	EqualNullSafe  = "<=>"
	Less           = "<"
	LessOrEqual    = "<="
	Greater        = ">"
	GreaterOrEqual = ">="
	Not            = "not"
	IsNull         = "isnull"
	IsNotNull      = "isnotnull"
	In             = "in"   // the value, then the list
	Like           = "like" // the string, the pattern and perhaps the escape character
	Add            = "+"
	Subtract       = "-"
	Multiply       = "*"
	Divide         = "/"
	Remainder      = "%"
	Negative       = "negative"
	Cast           = "cast"
	TryCast        = "try_cast"
)

// Definition declares a function. At most one of the Bind fields is set: the
// analyzer knows what to make of a function that has neither.
type Definition struct {
	Name     string
	Aliases  []string
	Doc      string
	Examples []Example
	// Parameters is set if arguments can be passed by name.
	Parameters []NamedParameter

	BindScalar    func(*Request) (*Scalar, error)
	BindAggregate func(*Request) (*Aggregate, error)
	// Lambdas is set for a higher-order function.
	Lambdas *Lambdas
	// TypeArgument, unless zero, is the place of a constant string that names a type.
	// A Request has an empty array of that type there.
	TypeArgument int
	// TakesOrder lets an aggregate function have WITHIN GROUP.
	TakesOrder bool
}

// NamedParameter is a parameter that can be given as name => value.
type NamedParameter struct {
	Name string
	// Default has the type and value of an argument that is left out. It is nil if the argument is required.
	Default *Argument
}

// Example is an expression for the manual, with its value cast to a string. A test runs each.
type Example struct{ SQL, Want string }

// Request is a call as the user wrote it, before any argument is cast.
type Request struct {
	Name     string // in lower case; it may be an alias
	Args     []Argument
	Settings *conf.Settings
	// Order describes the keys of WITHIN GROUP, which are the last of Args.
	Order    []Ordering
	Distinct bool
	// Seed is for random values, unless the call gives one.
	Seed int64
}

// Argument is what is known of an argument before any row is read.
type Argument struct {
	Type     types.Type
	Nullable bool
	// Name is the argument's column name or alias, if it has one.
	Name string
	// Constant says that Value is the argument's value in every row.
	Constant bool
	Value    vector.Value
}

// Bound is what plans need to know of a call.
type Bound struct {
	// Name is the definition's own name, never an alias.
	Name string
	// Args are the types that the caller must cast the arguments to.
	Args     []types.Type
	Result   types.Type
	Nullable bool
}

// Scalar is a scalar function bound to one call.
type Scalar struct {
	Bound
	// Strict means that the result is NULL whenever an argument is.
	Strict bool
	// MayFail means that some input raises an error, so that no rewrite may
	// run the call on rows that the query had excluded.
	MayFail          bool
	Nondeterministic bool
	// FreshInEachRow means that equal arguments should still get results of their own, as they do a random salt.
	FreshInEachRow bool
	// TakesConstants means that the kernel handles Constant arguments, though
	// never all at once. Otherwise it sees Flat ones only.
	TakesConstants bool
	NewKernel      func(*memory.Account) Kernel
	// NewSelector, which a Boolean function may have, is a faster way to filter.
	NewSelector func(*memory.Account) Selector
	// Interpreted keeps the call out of generated code, as the session has asked.
	Interpreted bool
	// Foreign marks a user's Go function, which must not see values that no table holds.
	Foreign bool
	// Python is set for a user's Python function, which no kernel can run.
	Python *PythonCall
	// Recipe is nil for a call that only this process can make.
	Recipe Recipe
}

// Call is one run of a kernel.
type Call struct {
	Args []*vector.Vector
	// Lambdas are the arguments after those, for a higher-order function.
	Lambdas []Lambda
	Rows    int
	// Out has been Reset to Rows rows. For a Strict function, the rows with a
	// NULL argument are NULL in it already, and the kernel must not fail on them.
	// It may refer to the arguments' memory.
	Out *vector.Vector
	// Partition is nil where rows are not computed as part of one.
	Partition *Partition
}

// Kernel computes a function over whole vectors. It belongs to one worker.
type Kernel func(*Call) error

// Selector writes to selected, which has room for all rows and
// memory.Padding more, the rows for which the function is true, and returns
// their number. It takes arguments as the Kernel does, and ignores Out.
type Selector func(call *Call, selected []uint32) (int, error)

// Aggregate is an aggregate function bound to one call.
type Aggregate struct {
	Bound
	// StateSize is the bytes of one group's state, a multiple of 8. A state of
	// zero bytes has seen no row.
	StateSize int
	// Saved are the columns in which states leave memory.
	Saved []types.Type
	// Growing means that a state owns memory that merging hands on, as collect_list's does.
	Growing bool
	// IgnoresDuplicates means that DISTINCT makes no difference.
	IgnoresDuplicates bool
	// Commutative means that the order of the rows makes no difference.
	Commutative bool
	// OverDistinct, if set, gives the same result in less memory when it is
	// fed each distinct input once.
	OverDistinct *Aggregate
	// Request is what it was bound to.
	Request *Request
	// seesNulls means that rows with a NULL argument are not skipped.
	seesNulls      bool
	NewAccumulator func(*memory.Account) Accumulator
}

// Accumulator works on the states of one aggregate call, each of which lies at
// offset in a row. It belongs to one worker. A state may refer to memory from
// the accumulator's account, so it outlives the accumulator and can be merged
// or finished by another. Arguments come in any form.
type Accumulator interface {
	// Update adds row i of args to the state in rows[i].
	Update(rows []memory.Address, offset int, args []*vector.Vector) error
	// UpdateOne adds all count rows of args to one state.
	UpdateOne(state memory.Address, count int, args []*vector.Vector) error
	// Merge adds the state in from[i], whose input came later, to that in
	// rows[i], for each i in turn. A Growing state in from cannot be used again.
	Merge(rows, from []memory.Address, offset int) error
	// Finish resets out to the result of each state, and leaves the states
	// usable. The results may refer to their memory.
	Finish(rows []memory.Address, offset int, out *vector.Vector) error
	// Save is Finish for the Saved columns.
	Save(rows []memory.Address, offset int, saved []*vector.Vector) error
	// Load turns empty states into copies of saved ones, whose columns are flat.
	Load(rows []memory.Address, offset int, saved []*vector.Vector)
}

var registry = map[string]*Definition{}

// Register adds functions, from the init of the file that defines them.
func Register(definitions ...*Definition) {
	for _, definition := range definitions {
		for _, name := range append([]string{definition.Name}, definition.Aliases...) {
			if registry[name] != nil {
				panic("function: " + name + " is defined twice")
			}
			registry[name] = definition
		}
	}
}

// Lookup returns the function of that name or alias, in any case, or nil.
func Lookup(name string) *Definition { return registry[strings.ToLower(name)] }

// Names returns every name and alias, in order.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }
