package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/keywords"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (a *analyzer) table(r *ast.Table, s surroundings) *relation {
	name := r.Name[len(r.Name)-1]
	var known []string
	if len(r.Name) == 1 {
		var table *commonTable
		if table, known = a.findCommonTable(name, s); table != nil {
			return a.commonTable(r, table)
		}
	}
	if result := a.named(r); result != nil {
		return result
	}
	if format := strings.ToLower(r.Name[0]); len(r.Name) == 2 && a.env.Catalog.Knows(format) {
		return rename(r, a.scanOf(r, a.open(&ast.Read{Node: r.Node, Format: format, Paths: []string{name}})), name, nil)
	}
	if a.env.TableNames != nil {
		known = append(known, a.env.TableNames()...)
	}
	fail(r, sqlerr.TableOrViewNotFound, "No table or view is named %s.%s", quoteName(r.Name...), suggest(name, known))
	return nil
}

// open lists a table's files once, however often the query reads it.
func (a *analyzer) open(r *ast.Read) source.Table {
	if a.opened[r] == nil {
		defer metrics.TimeListing(a.ctx)()
		table, err := a.env.Catalog.Open(a.ctx, r.Format, r.Paths, r.Schema, r.Options, a.settings)
		check(r, err)
		a.opened[r] = table
	}
	return a.opened[r]
}

func newColumns(schema []types.Field) []*expr.Column {
	return mapSlice(schema, func(f types.Field) *expr.Column {
		column := expr.NewColumn(f.Name, f.Type, f.Nullable)
		column.Metadata = f.Metadata
		return column
	})
}

func scan(table source.Table) *relation {
	columns := newColumns(table.Schema())
	selection := source.Selection{Columns: columns, Output: columns}
	for i := range columns {
		selection.Fields = append(selection.Fields, i)
	}
	return newRelation(&logical.Scan{Table: table, Selection: selection}, "")
}

func oneRow() *relation { return &relation{plan: &logical.Values{Rows: [][]expr.Expr{nil}}} }

func local(r *ast.Local) *relation {
	values := &logical.Values{Columns: newColumns(r.Schema), Rows: make([][]expr.Expr, len(r.Rows))}
	for i, row := range r.Rows {
		for j, value := range row {
			values.Rows[i] = append(values.Rows[i], &expr.Literal{Value: value, DataType: r.Schema[j].Type})
		}
	}
	return newRelation(values, "")
}

func (a *analyzer) values(r *ast.Values, s surroundings) *relation {
	b := a.binder(oneRow(), s, valuesClause)
	values := &logical.Values{}
	for _, row := range r.Rows {
		if len(row) != len(r.Rows[0]) {
			fail(row[0], sqlerr.InlineTableWidth, "This row has %d values, and the first has %d.", len(row), len(r.Rows[0]))
		}
		values.Rows = append(values.Rows, mapSlice(row, func(node ast.Expr) expr.Expr {
			value, _ := withoutAlias(node)
			e := b.bind(value)
			if _, ok := value.(*ast.Subquery); ok {
				fail(node, sqlerr.SubqueryInValues, "VALUES takes no subquery. Write the row as a SELECT.")
			} else if !foldable(e) {
				fail(node, sqlerr.InlineTableNotConstant, "VALUES takes constants, and %s is not one.", a.spell(value))
			}
			return e
		}))
	}
	for i, first := range r.Rows[0] {
		name := fmt.Sprintf("col%d", i+1)
		cells := mapSlice(values.Rows, func(row []expr.Expr) expr.Expr { return row[i] })
		cells, common := a.unifyStrictly(first, cells, sqlerr.InlineTableTypes, "The values of "+quoteName(name))
		for row, cell := range cells {
			cells[row] = constantCell(r.Rows[row][i], cell)
			values.Rows[row][i] = cells[row]
		}
		values.Columns = append(values.Columns, expr.NewColumn(name, common, slices.ContainsFunc(cells, expr.Expr.Nullable)))
	}
	return newRelation(values, "")
}

// constantCell computes a value of an inline table, which fails even if no query reads it.
func constantCell(at placed, cell expr.Expr) expr.Expr {
	if _, done := cell.(*expr.Literal); done {
		return cell
	}
	value, err := eval.Constant(cell)
	if err != nil {
		fail(at, sqlerr.InlineTableFailed, "This value cannot be computed: %w", err)
	}
	return &expr.Literal{Value: value, DataType: cell.Type()}
}

// tableFunction returns the function's columns alone. A generator's plan also has those of input.
func (a *analyzer) tableFunction(r *ast.TableFunction, input *relation, s surroundings) *relation {
	b := a.binder(input, s, "a table function")
	call := &ast.Call{Node: r.Node, Name: r.Name, Args: r.Args}
	switch python := a.pythonFunction(r.Python, r.Name, false); {
	case python != nil:
		return b.pythonTable(r, python, false)
	case isGenerator(r.Name) || strings.TrimSuffix(functionName(call), "_outer") == "variant_explode":
		return b.generate(call, false, nil)
	case strings.TrimSuffix(functionName(call), "_by_path") == "table_changes":
		return b.tableChanges(call)
	case strings.EqualFold(r.Name, "range"):
		return b.rangeTable(call)
	case strings.EqualFold(r.Name, "sql_keywords"):
		b.arguments(call, 0, 0)
		return a.keywordTable()
	case function.Lookup(r.Name) != nil:
		fail(r, sqlerr.UnresolvedTableFunction, "%s is a function of values, not of tables.", quoteName(r.Name))
	default:
		if result := b.routineTable(call); result != nil {
			return result
		}
		fail(r, sqlerr.UnresolvedTableFunction, "No table function is named %s.", quoteName(r.Name))
	}
	return nil
}

func (a *analyzer) keywordTable() *relation {
	return local(&ast.Local{
		Schema: []types.Field{{Name: "keyword", Type: types.String}, {Name: "reserved", Type: types.Boolean}},
		Rows: mapSlice(keywords.All(), func(word string) []vector.Value {
			return []vector.Value{word, a.settings.ANSI && a.settings.ReservedKeywords && keywords.Reserved(word)}
		}),
	})
}

func (b *binder) rangeTable(call *ast.Call) *relation {
	args := mapSlice(b.arguments(call, 1, 4), func(arg expr.Expr) int64 {
		if !foldable(arg) {
			fail(call, sqlerr.NonFoldableScale, "range takes constants.")
		}
		if arg.Type().Numeric() || arg.Type().Kind == types.StringKind {
			if value, ok := evaluate(call, b.cast(call, arg, types.Long)).(int64); ok {
				return value
			}
		}
		fail(call, sqlerr.TableFunctionInputType, "range takes numbers that are not NULL.")
		return 0
	})
	plan := &logical.Range{Column: expr.NewColumn("id", types.Long, false), End: args[0], Step: 1}
	if len(args) > 1 {
		plan.Start, plan.End = args[0], args[1]
	}
	if len(args) > 2 {
		plan.Step = args[2]
	}
	if plan.Step == 0 || len(args) > 3 && args[3] < 1 {
		fail(call, sqlerr.FailedFunctionCall, "range needs a step other than 0, and at least one partition.")
	}
	return newRelation(plan, "")
}
