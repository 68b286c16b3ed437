package translate

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// statistic translates describe, summary, transpose and the functions of df.stat, and returns nil for others.
func (t *Translator) statistic(r *pb.Relation) ast.Relation {
	switch kind := r.GetRelType().(type) {
	case *pb.Relation_Describe:
		input := t.relation(kind.Describe.GetInput())
		if names := columnNames(kind.Describe.GetCols()); names != nil {
			input = project(input, each(names, func(name *ast.Name) ast.Expr { return name })...)
		}
		return t.summary(input, []string{"count", "mean", "stddev", "min", "max"})
	case *pb.Relation_Summary:
		statistics := kind.Summary.GetStatistics()
		if len(statistics) == 0 {
			statistics = []string{"count", "mean", "stddev", "min", "25%", "50%", "75%", "max"}
		}
		return t.summary(t.relation(kind.Summary.GetInput()), statistics)
	case *pb.Relation_Cov:
		return t.pairwise(kind.Cov, "cov", "covar_samp", 0)
	case *pb.Relation_Corr:
		if method := kind.Corr.GetMethod(); method != "" && method != "pearson" {
			panic(sqlerr.InvalidFrameArgument.New("The only method of correlation is pearson, not %q.", method))
		}
		return t.pairwise(kind.Corr, "corr", "corr", math.NaN())
	case *pb.Relation_ApproxQuantile:
		return t.quantiles(kind.ApproxQuantile)
	case *pb.Relation_Crosstab:
		return t.crosstab(kind.Crosstab)
	case *pb.Relation_FreqItems:
		return t.frequentItems(kind.FreqItems)
	case *pb.Relation_Transpose:
		return t.transpose(kind.Transpose)
	default:
		return nil
	}
}

// summary computes all statistics in one pass, as one row, and then stacks that up.
func (t *Translator) summary(input ast.Relation, statistics []string) ast.Relation {
	schema := t.analyze(input).Schema()
	input, columns := byPlace(input, len(schema))
	names, described := []string{"summary"}, []int(nil)
	for i, field := range schema {
		if field.Type.Numeric() || field.Type.Kind == types.StringKind {
			names, described = append(names, field.Name), append(described, i)
		}
	}
	var cells []ast.Expr
	for _, statistic := range statistics {
		cells = append(cells, nullable(stringConstant(statistic)))
		for _, i := range described {
			cells = append(cells, castTo(summarize(statistic, columns[i], schema[i].Type), types.String))
		}
	}
	row, references := byPlace(&ast.Aggregate{Input: input, Items: cells}, len(cells))
	stacked := apply("stack", append([]ast.Expr{constant(int32(len(statistics)), types.Int)}, references...)...)
	return project(row, &ast.Alias{Value: stacked, Names: names})
}

func summarize(statistic string, value ast.Expr, t types.Type) ast.Expr {
	number := value
	if t.Kind == types.StringKind {
		number = &ast.Cast{Value: value, Type: types.Double, Try: true}
	}
	switch name := strings.ToLower(statistic); name {
	case "count", "approx_count_distinct", "min", "max":
		return apply(name, value)
	case "count_distinct":
		return &ast.Call{Name: "count", Args: []ast.Expr{value}, Distinct: true}
	case "mean", "stddev":
		return apply(name, number)
	}
	digits, isShare := strings.CutSuffix(statistic, "%")
	percent, err := strconv.ParseFloat(digits, 64)
	if !isShare || err != nil || !(percent >= 0 && percent <= 100) {
		panic(sqlerr.UnknownStatistic.New(
			"There is no statistic %q. There are count, count_distinct, approx_count_distinct, mean, stddev, min, max and percentiles such as 75%%.", statistic))
	}
	return apply("percentile_approx", number, constant(percent/100, types.Double))
}

// numbers returns the named columns as doubles.
func (t *Translator) numbers(input ast.Relation, operation string, names []string) []ast.Expr {
	columns := each(names, func(name string) ast.Expr { return parseColumn(name) })
	for _, field := range t.analyze(project(input, columns...)).Schema() {
		if !field.Type.Numeric() {
			panic(sqlerr.InvalidFrameArgument.New("%s takes columns of numbers, and `%s` is of type %s.", operation, field.Name, field.Type.SQL()))
		}
	}
	return each(columns, func(c ast.Expr) ast.Expr { return castTo(c, types.Double) })
}

type columnPair interface {
	GetInput() *pb.Relation
	GetCol1() string
	GetCol2() string
}

// pairwise takes NULL for zero, as Spark does here.
func (t *Translator) pairwise(pair columnPair, name, aggregate string, undefined float64) ast.Relation {
	input := t.relation(pair.GetInput())
	args := each(t.numbers(input, name, []string{pair.GetCol1(), pair.GetCol2()}), func(number ast.Expr) ast.Expr {
		return apply("coalesce", number, constant(0.0, types.Double))
	})
	return project(input, named(apply("coalesce", apply(aggregate, args...), constant(undefined, types.Double)), name))
}

func (t *Translator) quantiles(q *pb.StatApproxQuantile) ast.Relation {
	input, list := t.relation(q.GetInput()), types.Array(types.Double, false)
	shares := constant(each(q.GetProbabilities(), func(p float64) vector.Value { return p }), list)
	accuracy := constant(int32(min(max(math.Ceil(1/q.GetRelativeError()), 1), math.MaxInt32)), types.Int)
	lists := each(t.numbers(input, "approxQuantile", q.GetCols()), func(number ast.Expr) ast.Expr {
		found := apply("percentile_approx", apply("nanvl", number, constant(nil, types.Double)), shares, accuracy)
		return apply("coalesce", found, constant([]vector.Value{}, list))
	})
	return project(input, named(apply("array", lists...), "approx_quantile"))
}

func (t *Translator) crosstab(c *pb.StatCrosstab) ast.Relation {
	label := func(name string) ast.Expr {
		return apply("coalesce", castTo(parseColumn(name), types.String), stringConstant("null"))
	}
	input, key := t.relation(c.GetInput()), label(c.GetCol1())
	subject := apply("replace", label(c.GetCol2()), stringConstant("`"), stringConstant(""))
	items := []ast.Expr{named(nullable(key), c.GetCol1()+"_"+c.GetCol2())}
	for _, value := range t.distinctValues(input, subject) {
		count := &ast.Call{Name: "count", Args: []ast.Expr{&ast.Star{}}, Filter: apply("=", subject, value)}
		items = append(items, named(count, value.(*ast.Literal).Value.(string)))
	}
	return &ast.Aggregate{Input: input, Items: items, Groups: []ast.Group{{Keys: []ast.Expr{key}}}}
}

// frequentItems returns the 1/support commonest values of each column, which include all that have that share.
func (t *Translator) frequentItems(f *pb.StatFreqItems) ast.Relation {
	support := valueOr(f.Support, 0.01)
	if !(support >= 1e-4 && support <= 1) {
		panic(sqlerr.InvalidFrameArgument.New("The support of freqItems must be from 0.0001 to 1, not %v.", support))
	}
	input, result := t.relation(f.GetInput()), &ast.Local{Rows: [][]vector.Value{nil}}
	for _, name := range f.GetCols() {
		key := parseColumn(name)
		counts := &ast.Aggregate{
			Input: input, Items: []ast.Expr{named(key, "value"), named(apply("count", &ast.Star{}), "count")}, Groups: []ast.Group{{Keys: []ast.Expr{key}}},
		}
		query := t.analyze(&ast.Sort{Input: counts, Keys: []ast.SortKey{{Value: column("count"), Descending: true}, ascending(column("value"))}})
		rows, field := must(query.Limit(int64(1/support)).Collect(t.ctx)), query.Schema()[0]
		result.Schema = append(result.Schema, types.Field{Name: name + "_freqItems", Type: types.Array(field.Type, field.Nullable)})
		result.Rows[0] = append(result.Rows[0], each(rows, func(row []vector.Value) vector.Value { return row[0] }))
	}
	return result
}

// mostTransposedRows is Spark's default limit.
const mostTransposedRows = 500

func (t *Translator) transpose(r *pb.Transpose) ast.Relation {
	input := t.relation(r.GetInput())
	schema := t.analyze(input).Schema()
	if len(r.GetIndexColumns()) > 1 || len(schema) == 0 {
		panic(sqlerr.InvalidTransposeIndex.New("transpose takes one index column."))
	}
	place := 0
	for _, chosen := range r.GetIndexColumns() {
		name := t.analyze(project(input, t.expression(chosen))).Schema()[0].Name
		if place = slices.IndexFunc(schema, func(f types.Field) bool { return strings.EqualFold(f.Name, name) }); place < 0 {
			panic(sqlerr.InvalidTransposeIndex.New("The index of transpose must be a column, not %s.", name))
		}
	}
	if schema[place].Type.Nested() {
		panic(sqlerr.InvalidTransposeIndex.New("The index of transpose cannot be of type %s.", schema[place].Type.SQL()))
	}
	input, columns := byPlace(input, len(schema))
	index, others := columns[place], slices.Delete(slices.Clone(schema), place, place+1)
	common := t.transposedType(others)
	items := append([]ast.Expr{castTo(index, types.String)}, each(slices.Delete(columns, place, place+1), func(c ast.Expr) ast.Expr { return castTo(c, common) })...)
	sorted := &ast.Sort{Input: &ast.Filter{Input: input, Condition: apply(function.IsNotNull, index)}, Keys: []ast.SortKey{ascending(index)}}
	rows := must(t.analyze(project(sorted, items...)).Limit(mostTransposedRows + 1).Collect(t.ctx))
	if len(rows) > mostTransposedRows {
		panic(sqlerr.TooManyTransposedRows.New("transpose takes at most %d rows.", mostTransposedRows))
	}
	result := &ast.Local{Schema: []types.Field{{Name: "key", Type: types.String}}}
	result.Rows = each(others, func(f types.Field) []vector.Value { return []vector.Value{f.Name} })
	for _, row := range rows {
		result.Schema = append(result.Schema, types.Field{Name: row[0].(string), Type: common, Nullable: true})
		for i, value := range row[1:] {
			result.Rows[i] = append(result.Rows[i], value)
		}
	}
	return result
}

func (t *Translator) transposedType(fields []types.Field) types.Type {
	all := each(fields, func(f types.Field) types.Type { return f.Type })
	common, ok := function.CommonType(t.settings, all...)
	isString := func(t types.Type) bool { return t.Kind == types.StringKind }
	if !ok || slices.ContainsFunc(all, isString) && !isString(common) {
		panic(sqlerr.NoTransposedType.New("The columns of transpose need a common type. Cast them to one."))
	}
	return common
}
