package analyzer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// step is the analysis of one ast.DataFrame. Its inputs are the steps that
// have been completed inside it, in which df.column looks for its DataFrame.
type step struct {
	*ast.DataFrame
	parent *step
	inputs []*step
	result *relation
	// successors maps a column of the first input to the new one that stands for it.
	successors map[expr.ColumnID]expr.ColumnID
}

// frameOperation resolves the relations that only DataFrames build.
func (a *analyzer) frameOperation(node ast.Relation, s surroundings) *relation {
	switch r := node.(type) {
	case *ast.DataFrame:
		return a.dataFrame(r, s)
	case *ast.WithColumns:
		return a.withColumns(r, s)
	case *ast.RenameColumns:
		return a.renameColumns(r, s)
	case *ast.DropColumns:
		return a.dropColumns(r, s)
	case *ast.Deduplicate:
		return a.deduplicate(r, s)
	case *ast.UnionByName:
		return a.unionByName(r, s)
	case *ast.ToSchema:
		return a.toSchema(r, s)
	case *ast.FillMissing:
		return a.fillMissing(r, s)
	case *ast.DropMissing:
		return a.dropMissing(r, s)
	case *ast.ReplaceValues:
		return a.replaceValues(r, s)
	case *ast.GroupedPivot:
		return a.groupedPivot(r, s)
	case *ast.Melt:
		return a.melt(r, s)
	case *ast.Observe:
		return a.observe(r, s)
	case *ast.MapPartitions:
		return a.mapPartitions(r, s)
	case *ast.MapGroups:
		return a.mapGroups(r, s)
	case *ast.Parameterized:
		outer, inner := a.env, *a.env
		defer func() { a.env = outer }()
		inner.Named, inner.Positional, a.env = r.Named, r.Positional, &inner
		return a.relation(r.Query, s)
	default:
		panic(fmt.Sprintf("analyzer: %T is not a relation", node))
	}
}

func (a *analyzer) dataFrame(r *ast.DataFrame, s surroundings) *relation {
	current := &step{DataFrame: r, parent: a.step}
	a.step = current
	defer func() { a.step = current.parent }()
	if merged := overAggregate(r.Input); merged != nil {
		current.result = a.eitherOf(r.Input, merged, s)
	} else {
		current.result = a.dispatch(r.Input, s)
	}
	current.result = a.delimit(current.result)
	if keepsPlaces(r.Input) && len(current.inputs) > 0 {
		current.successors = map[expr.ColumnID]expr.ColumnID{}
		after := current.result.visibleColumns()
		for i, column := range current.inputs[0].result.visibleColumns() {
			current.successors[column.ID] = after[i].ID
		}
	}
	if current.parent != nil && !r.Detached {
		current.parent.inputs = append(current.parent.inputs, current)
	}
	return current.result
}

// delimit gives a step a plan of exactly its columns. A DataFrame is then the
// same plan on its own and inside another, which is how the cache finds it.
func (a *analyzer) delimit(r *relation) *relation {
	columns := r.visibleColumns()
	if len(columns) == len(r.fields) {
		return r.over(r.visiblePlan())
	}
	if a.hidden == nil {
		a.hidden = logical.ColumnSet{}
	}
	for _, f := range r.fields {
		if f.hidden {
			columns, a.hidden[f.column.ID] = append(columns, f.column), true
		}
	}
	return r.over(&logical.Project{Input: r.plan, Items: expr.PassOn(columns)})
}

// withoutUnusedHidden stops passing on the hidden columns that nothing further up has asked for.
func (a *analyzer) withoutUnusedHidden(root logical.Plan) logical.Plan {
	if a.hidden == nil {
		return root
	}
	needed := logical.SetOf(root.Output())
	need := func(column *expr.Column) bool { needed[column.ID] = true; return false }
	var narrow func(logical.Plan) logical.Plan
	narrow = func(plan logical.Plan) logical.Plan {
		if project, ok := plan.(*logical.Project); ok {
			plan = &logical.Project{Input: project.Input, Items: slices.DeleteFunc(slices.Clone(project.Items), func(item expr.Named) bool {
				return a.hidden[item.Column.ID] && !needed[item.Column.ID]
			})}
		} else if _, byID := plan.(*logical.Join); !byID && len(plan.Inputs()) > 1 {
			for _, input := range plan.Inputs() {
				maps.Copy(needed, logical.SetOf(input.Output()))
			}
		}
		for _, e := range logical.Expressions(plan) {
			a.reads(e, need)
		}
		if join, ok := plan.(*logical.Join); ok && join.Lateral { // its right side may read any column of the left
			maps.Copy(needed, logical.SetOf(join.Left.Output()))
		}
		return logical.MapInputs(plan, narrow)
	}
	return narrow(root)
}

// keepsPlaces reports whether an operation gives the columns of its first input new ids, but no new meaning.
func keepsPlaces(node ast.Relation) bool {
	switch node.(type) {
	case *ast.SetOperation, *ast.UnionByName, *ast.Deduplicate:
		return true
	default:
		return false
	}
}

// overAggregate returns a filter or sort of an aggregation as one SELECT, in
// which it can use aggregate functions. It returns nil for anything else.
func overAggregate(node ast.Relation) ast.Relation {
	aggregate := func(input ast.Relation) ast.Relation {
		if frame, ok := input.(*ast.DataFrame); ok {
			if _, ok := frame.Input.(*ast.Aggregate); ok {
				return frame.Input
			}
		}
		return nil
	}
	switch r := node.(type) {
	case *ast.Filter:
		if input := aggregate(r.Input); input != nil {
			return &ast.Having{Input: input, Condition: r.Condition}
		}
	case *ast.Sort:
		if merged := *r; aggregate(r.Input) != nil {
			merged.Input = aggregate(r.Input)
			return &merged
		}
	}
	return nil
}

// eitherOf resolves the present step as first or, if its own expressions fail,
// as second. Where both fail, the first says why.
func (a *analyzer) eitherOf(first, second ast.Relation, s surroundings) (result *relation) {
	attempt := func(node ast.Relation) (cause any) {
		defer func() { cause = recover() }()
		result = a.dispatch(node, s)
		return nil
	}
	cause := attempt(first)
	if _, failed := cause.(failure); failed && len(a.step.inputs) > 0 {
		if a.step.inputs = nil; attempt(second) == nil {
			return result
		}
	}
	if cause != nil {
		panic(cause)
	}
	return result
}

// sighting is a place where a DataFrame is an input, direct or not, of a step.
type sighting struct {
	frame *step
	// changes are the steps on the way up from it that have successors.
	changes []*step
	direct  bool
}

func (s *step) sightings(id int64) []sighting {
	var found []sighting
	for _, input := range s.inputs {
		if input.ID == id {
			found = append(found, sighting{frame: input, direct: true})
			continue
		}
		for _, below := range input.sightings(id) {
			if below.direct = false; input.successors != nil {
				below.changes = append(below.changes, input)
			}
			found = append(found, below)
		}
	}
	return found
}

// in returns what has become of one of the DataFrame's columns in r.
func (s sighting) in(r *relation, column *expr.Column) (field, bool) {
	id := column.ID
	for _, change := range s.changes {
		if next, ok := change.successors[id]; ok {
			id = next
		}
	}
	i := slices.IndexFunc(r.fields, func(f field) bool { return f.column.ID == id })
	if i < 0 {
		return field{}, false
	}
	return r.fields[i], true
}

// fromOrigin returns what pick makes of the one sighting of a DataFrame that it
// accepts. Of several, as in Spark, only a direct input can win. The steps
// further out are those around a correlated subquery.
func fromOrigin[T any](a *analyzer, at placed, origin *ast.Origin, what string, pick func(sighting) (T, bool)) (result T, ok bool) {
	for around := a.step; around != nil; around = around.parent {
		var all, direct []T
		for _, seen := range around.sightings(origin.ID) {
			if picked, ok := pick(seen); ok {
				if all = append(all, picked); seen.direct {
					direct = append(direct, picked)
				}
			}
		}
		switch {
		case len(direct) == 1:
			return direct[0], true
		case len(all) == 1:
			return all[0], true
		case len(all) > 1:
			fail(at, sqlerr.AmbiguousFrameColumn, "%s could come from either side of a join. Give the sides aliases, and use col(\"alias.name\").", what)
		}
	}
	return result, false
}

// findByOrigin is find for df.column.
func (a *analyzer) findByOrigin(r *relation, name *ast.Name) (field, int) {
	type match struct {
		field
		used int
	}
	plain := &ast.Name{Node: name.Node, Parts: name.Parts}
	found, _ := fromOrigin(a, name, name.Origin, quoteName(name.Parts...), func(seen sighting) (match, bool) {
		original, used := a.find(seen.frame.result, plain)
		if used == 0 {
			return match{}, false
		}
		f, ok := seen.in(r, original.column)
		return match{f, used}, ok
	})
	return found.field, found.used
}

// requireOrigin fails if df.column names a DataFrame that is no part of the query around it.
func (a *analyzer) requireOrigin(name *ast.Name) {
	for around := a.step; around != nil; around = around.parent {
		if around.sightings(name.Origin.ID) != nil {
			return
		}
	}
	fail(name, sqlerr.UnresolvedFrameColumn, "The column %s belongs to a DataFrame that this one is not made from.", quoteName(name.Parts...))
}

// frameName resolves a name that the input of a DataFrame operation lacks, or returns nil.
func (b *binder) frameName(name *ast.Name) expr.Expr {
	if e := b.droppedColumn(name); e != nil || name.Origin == nil {
		return e
	}
	if b.outer != nil {
		if e := b.outer.lookup(name); e != nil {
			return e
		}
	}
	b.requireOrigin(name)
	if _, used := b.matches(b.input, name.Parts); used > 0 {
		fail(name, sqlerr.UnresolvedColumn, "The column %s belongs to an earlier DataFrame, and another column has taken its name since. Use col(...) for that one.",
			quoteName(name.Parts...))
	}
	failUnresolved(name, b.input.fields)
	return nil
}

// droppedColumn brings back a column that an earlier step left out. A filter or
// sort can ask for any; other steps only for hidden ones, such as a join's keys.
func (b *binder) droppedColumn(name *ast.Name) expr.Expr {
	if b.step == nil || len(b.step.inputs) != 1 || b.step.inputs[0].result != b.input {
		return nil
	}
	onlyHidden := b.clause != whereClause && b.clause != orderClause
	for above := b.step.inputs[0]; len(above.inputs) == 1 && passesRows(above.Input); above = above.inputs[0] {
		f, used := b.find(above.inputs[0].result, name)
		if used == 0 {
			continue
		}
		if onlyHidden && !f.hidden {
			return nil
		}
		return b.bringBack(name, f, used)
	}
	return nil
}

// bringBack adds a field from further down to the input, hidden, and returns the name's value, or nil.
func (b *binder) bringBack(name *ast.Name, f field, used int) expr.Expr {
	plan, column := b.widen(name, b.input.plan, f.column)
	if plan == nil {
		return nil
	}
	f.column, f.hidden = column, true
	b.input.plan, b.input.fields, b.input.byName = plan, append(slices.Clip(b.input.fields), f), nil
	return b.fieldsOf(column, name, used)
}

// passesRows reports whether each row of an operation stems from one row of its input, under the same names.
func passesRows(node ast.Relation) bool {
	switch node.(type) {
	case *ast.Project, *ast.WithColumns, *ast.RenameColumns, *ast.DropColumns, *ast.FillMissing, *ast.DropMissing, *ast.ReplaceValues,
		*ast.Filter, *ast.Sort, *ast.Limit, *ast.Offset, *ast.Distinct, *ast.Deduplicate, *ast.Repartition, *ast.Hint, *ast.Observe:
		return true
	default:
		return false
	}
}

// widen returns a plan that also has a column from further down, or nil.
func (a *analyzer) widen(at placed, plan logical.Plan, wanted *expr.Column) (logical.Plan, *expr.Column) {
	if i := expr.IndexOf(plan.Output(), wanted.ID); i >= 0 {
		return plan, plan.Output()[i]
	}
	if len(plan.Inputs()) != 1 {
		return nil, nil
	}
	input, column := a.widen(at, plan.Inputs()[0], wanted)
	if input == nil {
		return nil, nil
	}
	switch widened := plan.WithInputs([]logical.Plan{input}).(type) {
	case *logical.Project:
		widened.Items = append(slices.Clip(widened.Items), expr.Named{Column: column, Expr: column})
		return widened, column
	case *logical.Aggregate:
		if len(widened.Keys) == 0 {
			return nil, nil
		}
		first := a.firstOf(at, column)
		widened.Calls = append(slices.Clip(widened.Calls), first)
		return widened, first.Column
	default:
		if expr.IndexOf(widened.Output(), column.ID) < 0 {
			return nil, nil
		}
		return widened, column
	}
}

// frameStar returns the fields of df["*"].
func (b *binder) frameStar(star *ast.Star) []field {
	fields, ok := fromOrigin(b.analyzer, star, star.Origin, `df["*"]`, func(seen sighting) ([]field, bool) {
		fields := seen.frame.result.visibleFields()
		for i, f := range fields {
			var ok bool
			if fields[i], ok = seen.in(b.input, f.column); !ok {
				return nil, false
			}
		}
		return fields, true
	})
	if !ok {
		fail(star, sqlerr.UnresolvedFrameColumn, `df["*"] stands for the columns of a DataFrame, and this one does not have them all.`)
	}
	return fields
}

// metadataOf returns the metadata of a select item: its alias's, or that of the column that it only renames.
func metadataOf(node ast.Expr, value expr.Expr) string {
	if alias, ok := node.(*ast.Alias); ok {
		if alias.Metadata != nil {
			return pick(*alias.Metadata == "{}", "", *alias.Metadata)
		}
		node = alias.Value
	}
	_, bare := node.(*ast.Name)
	if column, ok := value.(*expr.Column); ok && bare {
		return column.Metadata
	}
	return ""
}
