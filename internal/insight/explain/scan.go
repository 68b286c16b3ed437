package explain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/local"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

func (d *physicalDescriber) scan(op *operator, p *physical.Scan) {
	selection, schema := p.Selection, p.Table.Schema()
	if p.Table.Format() == source.MemoryFormat {
		op.name = "InMemoryTableScan"
		op.line = op.name + " " + bracket(d.all(p.Columns)) + ", " + bracket(d.all(selection.Filters))
		op.listField("Output", d.all(p.Columns))
		op.listField("Filters", d.all(selection.Filters))
		return
	}
	var read []types.Field
	for i, field := range selection.Fields {
		if !p.Table.IsPartition(field) {
			read = append(read, types.Field{Name: schema[field].Name, Type: selection.Columns[i].Type()})
		}
	}
	readSchema, locations := types.Struct(read...).String(), each(p.Table.Locations(), uri)
	dataFilters := bracket(d.all(selection.Filters))
	pushed := bracket(slices.DeleteFunc(each(selection.Filters, d.sourceFilter), func(text string) bool { return text == "" }))
	var onFolders, onRows []string
	for _, use := range p.RuntimeFilters {
		test := d.Format(use.Key) + " " + d.learnt[use.ID]
		if p.Table.IsPartition(selection.Fields[expr.IndexOf(selection.Columns, use.Column.ID)]) {
			onFolders = append(onFolders, "dynamicpruningexpression("+test+")")
		} else {
			onRows = append(onRows, test)
		}
	}
	partitionFilters, runtime := bracket(append(d.all(selection.PartitionFilters), onFolders...)), bracket(onRows)

	op.name = "Scan " + p.Table.Format() + " " + p.Name
	op.line = fmt.Sprintf("File%s%s Batched: true, DataFilters: %s, Format: %s, Location: InMemoryFileIndex(%d paths)%s, "+
		"PartitionFilters: %s, PushedFilters: %s, ReadSchema: %s", op.name, tight(d.all(p.Columns)), dataFilters,
		formatTitle(p.Table.Format()), len(locations), bracket(locations), partitionFilters, pushed, readSchema)
	if p.Table.Format() == local.Format {
		op.name, op.line = "LocalTableScan", "LocalTableScan "+bracket(d.all(p.Columns))+", DataFilters: "+dataFilters
	}
	if len(onRows) > 0 {
		op.line += ", RuntimeFilters: " + runtime
	}
	op.listField("Output", d.all(p.Columns))
	op.field("Batched", "true")
	for _, field := range [][2]string{
		{"DataFilters", dataFilters}, {"Location", "InMemoryFileIndex " + bracket(locations)}, {"PartitionFilters", partitionFilters},
		{"PushedFilters", pushed}, {"ReadSchema", readSchema}, {"RuntimeFilters", runtime},
	} {
		if field[1] != "[]" {
			op.field(field[0], field[1])
		}
	}
}

func uri(location string) string {
	if strings.Contains(location, ":/") {
		return location
	}
	if absolute, err := filepath.Abs(location); err == nil {
		location = absolute
	}
	return "file:" + location
}

func formatTitle(format string) string {
	if format == "csv" || format == "json" || format == "" {
		return strings.ToUpper(format)
	}
	return strings.ToUpper(format[:1]) + format[1:]
}

var sourceFilterNames = map[string]string{
	function.Equal: "EqualTo", function.EqualNullSafe: "EqualNullSafe",
	function.Less: "LessThan", function.LessOrEqual: "LessThanOrEqual",
	function.Greater: "GreaterThan", function.GreaterOrEqual: "GreaterThanOrEqual",
	function.IsNull: "IsNull", function.IsNotNull: "IsNotNull", function.In: "In",
	function.StartsWith: "StringStartsWith", function.EndsWith: "StringEndsWith", function.Contains: "StringContains",
}

// Pushed reports whether a scan's filter shows under PushedFilters.
func Pushed(filter expr.Expr) bool { return speller{}.sourceFilter(filter) != "" }

// sourceFilter spells a filter as Spark's data sources do. It returns "" for
// one that they have no words for, which then shows under DataFilters alone.
func (s speller) sourceFilter(e expr.Expr) string {
	switch x := e.(type) {
	case *expr.Column:
		return "EqualTo(" + x.Name + ",true)"
	case *expr.And:
		return s.sourceConnective("And", x.Terms)
	case *expr.Or:
		return s.sourceConnective("Or", x.Terms)
	case *expr.Call:
		if x.Function.Name != function.Not {
			return s.sourceTest(x.Function.Name, x.Args)
		}
		if inner := s.sourceFilter(x.Args[0]); inner != "" {
			return "Not(" + inner + ")"
		}
	}
	return ""
}

func (s speller) sourceConnective(name string, terms []expr.Expr) string {
	texts := each(terms, s.sourceFilter)
	if slices.Contains(texts, "") {
		return ""
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return strings.Repeat(name+"(", len(texts)-1) + texts[0] + "," + strings.Join(texts[1:], "),") + ")"
}

func (s speller) sourceTest(name string, args []expr.Expr) string {
	if len(args) == 0 {
		return ""
	}
	if mirror, ok := function.Mirror(name); ok {
		if _, literalFirst := args[0].(*expr.Literal); literalFirst {
			name, args = mirror, []expr.Expr{args[1], args[0]}
		}
	}
	column, ok := args[0].(*expr.Column)
	if !ok {
		return ""
	}
	var values []string
	for _, arg := range args[1:] {
		literal, ok := arg.(*expr.Literal)
		if !ok {
			return ""
		}
		value := s.Format(literal)
		if literal.DataType.Kind == types.TimestampKind && literal.Value != nil && !strings.Contains(value, ".") {
			value += ".0"
		}
		values = append(values, value)
	}
	if name == function.Like && len(values) == 1 {
		name, values[0] = simplifyLike(values[0])
	}
	switch title := sourceFilterNames[name]; {
	case title == "":
		return ""
	case name == function.In:
		return fmt.Sprintf("In(%s, %s)", column.Name, tight(values))
	default:
		return title + "(" + strings.Join(append([]string{column.Name}, values...), ",") + ")"
	}
}

// simplifyLike returns the function that a pattern amounts to, or "", and its argument.
func simplifyLike(pattern string) (name, argument string) {
	argument, anyBefore := strings.CutPrefix(pattern, "%")
	argument, anyAfter := strings.CutSuffix(argument, "%")
	switch {
	case strings.ContainsAny(argument, `%_\`):
		return "", ""
	case anyBefore && anyAfter:
		return function.Contains, argument
	case anyBefore:
		return function.EndsWith, argument
	case anyAfter:
		return function.StartsWith, argument
	}
	return function.Equal, argument
}
