package analyzer

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// field is a column as names reach it.
type field struct {
	column    *expr.Column
	qualifier string
	database  string // of the table that is the qualifier
	// hidden marks a key that a USING join merged away. A bare * leaves it out,
	// and a name finds it only where it finds nothing else.
	hidden bool
}

func (f field) name() string {
	if f.qualifier == "" {
		return f.column.Name
	}
	return f.qualifier + "." + f.column.Name
}

// relation is a resolved plan with its names. The plan may have further columns.
type relation struct {
	plan   logical.Plan
	fields []field
	byName map[string][]int // made on first use
	// beneath is the input of the select list that the rows come from, if each stems from one row of it.
	beneath *relation
}

func newRelation(plan logical.Plan, qualifier string) *relation {
	return &relation{plan: plan, fields: qualified(plan.Output(), qualifier)}
}

func qualified(columns []*expr.Column, qualifier string) []field {
	return mapSlice(columns, func(c *expr.Column) field { return field{column: c, qualifier: qualifier} })
}

// over returns the same names over another plan.
func (r *relation) over(plan logical.Plan) *relation {
	return &relation{plan, r.fields, r.byName, r.beneath}
}

func (r *relation) visibleFields() []field {
	return slices.DeleteFunc(slices.Clone(r.fields), func(f field) bool { return f.hidden })
}

func (r *relation) visibleColumns() []*expr.Column {
	return mapSlice(r.visibleFields(), func(f field) *expr.Column { return f.column })
}

// visiblePlan returns a plan of exactly the columns that * stands for.
func (r *relation) visiblePlan() logical.Plan {
	columns := r.visibleColumns()
	if slices.EqualFunc(columns, r.plan.Output(), func(x, y *expr.Column) bool { return x.ID == y.ID && x.Name == y.Name }) {
		return r.plan
	}
	return &logical.Project{Input: r.plan, Items: expr.PassOn(columns)}
}

// candidates returns the distinct columns of a name, under any qualifier if that is empty.
func (a *analyzer) candidates(r *relation, qualifier, name string, hidden bool) []field {
	if r.byName == nil {
		r.byName = make(map[string][]int, len(r.fields))
		for i, f := range r.fields {
			key := a.key(f.column.Name)
			r.byName[key] = append(r.byName[key], i)
		}
	}
	var found []field
	for _, i := range r.byName[a.key(name)] {
		f := r.fields[i]
		if f.hidden == hidden && (qualifier == "" || a.sameName(qualifier, f.qualifier)) &&
			!slices.ContainsFunc(found, func(other field) bool { return other.column.ID == f.column.ID }) {
			found = append(found, f)
		}
	}
	return found
}

// matches returns the columns that a name may start with, and how many of its parts they take.
func (a *analyzer) matches(r *relation, parts []string) ([]field, int) {
	if found, used := a.matchesInDatabase(r, parts); found != nil {
		return found, used
	}
	for _, hidden := range []bool{false, true} {
		if len(parts) > 1 {
			if found := a.candidates(r, parts[0], parts[1], hidden); found != nil {
				return found, 2
			}
		}
		if found := a.candidates(r, "", parts[0], hidden); found != nil {
			return found, 1
		}
	}
	return nil, 0
}

// find returns the one column that a name starts with, and how many parts that takes, or 0.
func (a *analyzer) find(r *relation, name *ast.Name) (field, int) {
	if name.Origin != nil {
		return a.findByOrigin(r, name)
	}
	found, used := a.matches(r, name.Parts)
	if len(found) > 1 {
		fail(name, sqlerr.AmbiguousReference, "%s could be any of %s.", quoteName(name.Parts...), quoteList(mapSlice(found, field.name)))
	}
	if found == nil {
		return field{}, 0
	}
	return found[0], used
}

func failUnresolved(name *ast.Name, fields []field) {
	if len(fields) == 0 {
		fail(name, sqlerr.UnresolvedLoneColumn, "No column is named %s.", quoteName(name.Parts...))
	}
	spell := field.name
	if len(name.Parts) == 1 {
		spell = func(f field) string { return f.column.Name }
	}
	fail(name, sqlerr.UnresolvedColumn, "No column is named %s.%s", quoteName(name.Parts...),
		suggest(strings.Join(name.Parts, "."), mapSlice(fields, spell)))
}

func quoteName(parts ...string) string { return "`" + strings.Join(parts, "`.`") + "`" }

func quoteList(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

// suggest returns a sentence that offers the known names nearest to a wrong one:
// those that could be it with a slip of the keys or with more to it, or else all of a few.
func suggest(wrong string, known []string) string {
	const mostOffered, mostListed = 3, 12
	wrong = strings.ToLower(wrong)
	distances := map[string]int{}
	var distinct, near []string
	for _, name := range known {
		if _, seen := distances[name]; seen {
			continue
		}
		lower := strings.ToLower(name)
		distances[name], distinct = editDistance(wrong, lower), append(distinct, name)
		if distances[name] <= min(len(wrong)/2, 2+len(wrong)/8) || min(len(wrong), len(name)) > 2 && (strings.Contains(lower, wrong) || strings.Contains(wrong, lower)) {
			near = append(near, name)
		}
	}
	if near == nil {
		if len(distinct) == 0 || len(distinct) > mostListed {
			return ""
		}
		return " In scope: " + quoteList(distinct) + "."
	}
	slices.SortStableFunc(near, func(x, y string) int { return distances[x] - distances[y] })
	least := distances[near[0]]
	near = slices.DeleteFunc(near[:min(len(near), mostOffered)], func(name string) bool { return distances[name] > least })
	return " Did you mean `" + strings.Join(near, "` or `") + "`?"
}

// editDistance compares the starts of two names, which bounds its cost.
func editDistance(x, y string) int {
	const compared = 64
	x, y = x[:min(len(x), compared)], y[:min(len(y), compared)]
	var row [compared + 1]int
	for j := range row {
		row[j] = j
	}
	for i := range len(x) {
		diagonal := row[0]
		row[0]++
		for j := range len(y) {
			if x[i] != y[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(y)]
}
