package analyzer

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/text"
)

// columnName returns the name that Spark gives a select item without an alias.
// The item has been bound.
func (a *analyzer) columnName(node ast.Expr) string {
	inner := node
	if cast, ok := inner.(*ast.Cast); ok {
		inner = cast.Value
	}
	if path, ok := inner.(*ast.Call); ok && path.Name == ast.VariantPath && a.spell(path.Args[2]) != "" {
		return a.spell(path.Args[2])
	}
	name, ok := inner.(*ast.Name)
	if !ok {
		if field, ok := node.(*ast.Extract); ok && field.Dotted {
			if _, ofName := field.Value.(*ast.Name); ofName {
				return a.spell(field.Key)
			}
		}
		return a.spell(node)
	}
	spelled := a.spell(name)
	if inner != node && strings.ContainsAny(spelled, ".[") && !strings.HasSuffix(spelled, ")") { // a cast of a field, not of a column
		return a.spell(node)
	}
	if len(name.Parts) > 1 || strings.HasPrefix(spelled, "lateralAliasReference(") || strings.HasPrefix(spelled, "outer(") ||
		strings.HasPrefix(spelled, "variablereference(") {
		return name.Parts[len(name.Parts)-1]
	}
	return spelled
}

// spell writes an expression as Spark does in the names of columns.
func (a *analyzer) spell(node ast.Expr) string {
	if spelled, ok := a.spelled[node]; ok {
		return spelled
	}
	switch e := node.(type) {
	case *ast.Literal:
		return a.spellLiteral(&expr.Literal{Value: e.Value, DataType: e.Type})
	case *ast.TypedLiteral:
		return a.spellLiteral(a.typedLiteral(e))
	case *ast.Name:
		return strings.Join(e.Parts, ".")
	case *ast.Call:
		return a.spellCall(e, e.Over)
	case *ast.Cast:
		if e.Type.Nested() && e.Type.Kind != types.VariantKind {
			return a.spell(e.Value)
		}
		if e.Try {
			return "TRY_CAST(" + a.spell(e.Value) + " AS " + e.Type.SQL() + ")"
		}
		return "CAST(" + a.spell(e.Value) + " AS " + e.Type.SQL() + ")"
	case *ast.Case:
		return a.spellCase(e)
	case *ast.Alias:
		return a.spell(e.Value) + " AS " + e.Names[0]
	case *ast.Extract:
		if key, ok := e.Key.(*ast.Literal); ok && key.Type.Kind == types.StringKind {
			return a.spell(e.Value) + "." + a.spell(key)
		}
		return a.spell(e.Value) + "[" + a.spell(e.Key) + "]"
	case *ast.Row:
		parts := make([]string, len(e.Fields))
		for i, f := range e.Fields {
			label := fmt.Sprintf("col%d", i+1)
			if name, ok := f.(*ast.Name); ok {
				label = name.Parts[len(name.Parts)-1]
			} else if _, names := withoutAlias(f); names != nil {
				label = names[0]
			}
			parts[i] = label + ", " + a.spell(f)
		}
		return "named_struct(" + strings.Join(parts, ", ") + ")"
	default:
		return "*"
	}
}

func spellExtract(value, key string, t types.Type) string {
	if t.Kind == types.MapKind {
		return value + "[" + key + "]"
	}
	return value + "." + key
}

// spellOuter notes the spelling of a column of the query around a subquery.
func (b *binder) spellOuter(name *ast.Name) {
	if found, used := b.matches(b.outer.binder.input, name.Parts); len(found) == 1 && used == len(name.Parts) {
		b.spelled[name] = "outer(" + found[0].name() + ")"
	}
}

func (a *analyzer) spellAll(nodes []ast.Expr) string {
	return strings.Join(mapSlice(nodes, a.spell), ", ")
}

func (a *analyzer) spellLiteral(e expr.Expr) string {
	t := e.Type()
	if literal, ok := e.(*expr.Literal); ok {
		switch value := literal.Value.(type) {
		case nil:
			return "NULL"
		case string:
			if t.Kind == types.BinaryKind {
				return fmt.Sprintf("X'%X'", value)
			}
			return value
		case decimal.Int128:
			return string(text.AppendDecimalScientific(nil, value, t.Scale))
		case int32:
			if t.Kind == types.IntKind {
				return strconv.Itoa(int(value))
			}
		}
	}
	var text string
	if literal, ok := fold(a.cast(ast.Node{}, e, types.String)).(*expr.Literal); ok {
		text, _ = literal.Value.(string)
	}
	if t.Kind == types.TimeKind {
		return "TIME '" + text + "'"
	}
	if t.Kind >= types.DateKind && t.Kind <= types.TimestampNTZKind || t.Kind == types.CalendarKind {
		return t.SQL() + " '" + text + "'"
	}
	return text
}

func (a *analyzer) spellCase(e *ast.Case) string {
	var b strings.Builder
	b.WriteString("CASE")
	for i, when := range e.When {
		condition := a.spell(when)
		if e.Operand != nil {
			condition = "(" + a.spell(e.Operand) + " = " + condition + ")"
		}
		fmt.Fprintf(&b, " WHEN %s THEN %s", condition, a.spell(e.Then[i]))
	}
	if e.Else != nil {
		b.WriteString(" ELSE " + a.spell(e.Else))
	}
	return b.String() + " END"
}

// infixOperators maps the binary operators to their spelling.
var infixOperators = map[string]string{
	"+": "+", "-": "-", "*": "*", "/": "/", "%": "%", "div": "div", "&": "&", "|": "|", "^": "^",
	"=": "=", "==": "=", "<=>": "<=>", "<": "<", "<=": "<=", ">": ">", ">=": ">=",
	"<<": "<<", ">>": ">>", ">>>": ">>>", "and": "AND", "or": "OR",
}

// callForms spell the calls that do not look as they were written, by name and number of arguments.
var callForms = map[string]string{
	"not/1": "(NOT %s)", "unary -/1": "(- %s)", "positive/1": "(+ %s)", "~/1": "~%s", "!=/2": "(NOT (%s = %s))", "<>/2": "(NOT (%s = %s))",
	"isnull/1": "(%s IS NULL)", "is unknown/1": "(%s IS UNKNOWN)", "isnotnull/1": "(%s IS NOT NULL)", "if/3": "(IF(%s, %s, %s))",
	"like/2": "%s LIKE %s", "like/3": "%s LIKE %s ESCAPE '%s'", "extract/2": "extract(%s FROM %s)",
	"trim/2": "TRIM(BOTH %s FROM %s)", "ltrim/2": "TRIM(LEADING %s FROM %s)", "rtrim/2": "TRIM(TRAILING %s FROM %s)",
	":/3": "variant_get(%s, %s) AS %s", "variant_get/3": "variant_get(%[1]s, %[2]s)", "try_variant_get/3": "try_variant_get(%[1]s, %[2]s)",
	"from_json/2": "from_json(%[1]s)", "from_json/3": "from_json(%[1]s)", "to_json/2": "to_json(%[1]s)", "schema_of_json/2": "schema_of_json(%[1]s)",
	"from_csv/2": "from_csv(%[1]s)", "from_csv/3": "from_csv(%[1]s)", "to_csv/2": "to_csv(%[1]s)", "schema_of_csv/2": "schema_of_csv(%[1]s)",
	"approx_count_distinct/2": "approx_count_distinct(%[1]s)", "mode/2": "mode(%[1]s)",
	"with_field/3": "update_fields(%[1]s, WithField(%[3]s))", "drop_field/2": "update_fields(%[1]s, dropfield())",
	"datepart/2": "datepart(%s FROM %s)", "ilike/3": "ilike(%s, %s%.0s)", "convert_timezone/2": "convert_timezone(current_timezone(), %s, %s)",
	"assert_true/1": "assert_true(%s, '%[1]s' is not true!)", "dateadd/2": "date_add(%s, %s)", "user/0": "current_user()", "session_user/0": "current_user()",
	"make_timestamp_ltz/2": "make_timestamp(%s, %s)", "make_timestamp_ltz/3": "make_timestamp(%s, %s, %s)", "to_varchar/2": "to_char(%s, %s)",
	"try_make_timestamp_ltz/2": "make_timestamp(%s, %s)", "try_make_timestamp_ltz/3": "make_timestamp(%s, %s, %s)",
	"try_make_timestamp/7": "try_make_timestamp(%s, %s, %s, %s, %s, %s%.0s)", "try_make_timestamp_ntz/2": "try_make_timestamp_ntz(make_timestamp_ntz(%s, %s))",
	"curdate/0": "current_date()", "current_time/0": "current_time(6)", "unix_timestamp/0": "unix_timestamp(current_timestamp(), yyyy-MM-dd HH:mm:ss)",
	"log/1": "LOG(E(), %s)", "array_agg/1": "collect_list(%s)",
	"first/2": "first(%[1]s)", "last/2": "last(%[1]s)", "any_value/2": "any_value(%[1]s)",
	"first_value/2": "first_value(%[1]s)", "last_value/2": "last_value(%[1]s)",
}

// omittedArguments are the defaults that Spark shows, by name and number of arguments before them.
var omittedArguments = map[string]string{
	"aes_encrypt/2": "GCM", "aes_encrypt/3": "DEFAULT", "aes_encrypt/4": "", "aes_encrypt/5": "", "aes_decrypt/2": "GCM", "aes_decrypt/3": "DEFAULT", "aes_decrypt/4": "",
	"make_interval/0": "0", "make_interval/1": "0", "make_interval/2": "0", "make_interval/3": "0", "make_interval/4": "0", "make_interval/5": "0", "make_interval/6": "0.000000",
	"make_dt_interval/0": "0", "make_dt_interval/1": "0", "make_dt_interval/2": "0", "make_dt_interval/3": "0.000000", "make_ym_interval/0": "0", "make_ym_interval/1": "0",
	"mask/1": "X", "mask/2": "x", "mask/3": "n", "mask/4": "NULL", "sentences/1": "", "sentences/2": "", "regexp_instr/2": "0", "str_to_map/1": ",", "str_to_map/2": ":",
	"substr/2": "2147483647", "substring/2": "2147483647", "locate/2": "1", "position/2": "1", "overlay/3": "-1",
	"round/1": "0", "bround/1": "0", "percentile/2": "1", "listagg/1": "NULL", "string_agg/1": "NULL", "approx_top_k/1": "5", "approx_top_k/2": "10000", "lag/1": "1", "lag/2": "NULL", "lead/1": "1", "lead/2": "NULL",
	"split/2": "-1", "lpad/2": " ", "rpad/2": " ", "replace/2": "", "regexp_extract/2": "1", "regexp_extract_all/2": "1",
	"regexp_replace/3": "1", "sort_array/1": "true", "from_unixtime/1": "yyyy-MM-dd HH:mm:ss", "unix_timestamp/1": "yyyy-MM-dd HH:mm:ss",
	"to_unix_timestamp/1": "yyyy-MM-dd HH:mm:ss", "months_between/2": "true", "percentile_approx/2": "10000", "approx_percentile/2": "10000",
}

// capitalFunctions are those whose names Spark shows in upper case.
var capitalFunctions = func() map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(`acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh cot csc degrees e exp expm1 floor
		hypot log log10 log1p log2 pi power radians sec signum sin sinh sqrt tan tanh rlike regexp regexp_like spark_partition_id rank dense_rank percent_rank`) {
		set[name] = true
	}
	return set
}()

// spellCall writes a call, over a window that has been looked up.
func (a *analyzer) spellCall(call *ast.Call, over *ast.Window) string {
	name := strings.ToLower(call.Name)
	args := mapSlice(call.Args, a.spell)
	if star := countedStar(call); star != nil && star.Qualifier == nil {
		args = []string{"1"}
	} else if kind := windowFunctions[name]; kind >= expr.Rank && kind <= expr.PercentRank {
		args = nil
	}
	signature := name + "/" + strconv.Itoa(len(args))
	if call.Distinct && len(args) > 0 {
		args[0] = "DISTINCT " + args[0]
	}
	var text string
	switch operator, form := infixOperators[name], callForms[signature]; {
	case operator != "" && len(args) > 1:
		text = strings.Repeat("(", len(args)-1) + args[0] + " " + operator + " " + strings.Join(args[1:], ") "+operator+" ") + ")"
	case name == "||":
		text = strings.Repeat("concat(", len(args)-1) + args[0] + ", " + strings.Join(args[1:], "), ") + ")"
	case form != "":
		text = fmt.Sprintf(form, mapSlice(args, func(arg string) any { return arg })...)
	case name == "in" && len(args) > 0:
		text = "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
	default:
		args = withOmitted(strings.TrimPrefix(name, "try_"), args)
		if capitalFunctions[name] && signature != "ceil/2" && signature != "floor/2" {
			name = strings.ToUpper(name)
		}
		text = name + "(" + strings.Join(args, ", ") + ")"
	}
	if call.Nulls == ast.IgnoreNulls && name == "nth_value" {
		text += " ignore nulls"
	}
	text = a.spellWithinGroup(call, text)
	if call.Filter != nil {
		text += " FILTER (WHERE " + a.spell(call.Filter) + ")"
	}
	if over != nil {
		text += " OVER (" + a.spellWindow(call, over) + ")"
	}
	return text
}

func withOmitted(name string, args []string) []string {
	for {
		omitted, ok := omittedArguments[name+"/"+strconv.Itoa(len(args))]
		if !ok {
			return args
		}
		args = append(args, omitted)
	}
}

// spellWithinGroup adds a call's WITHIN GROUP to its text. Spark shows that of mode reversed.
func (a *analyzer) spellWithinGroup(call *ast.Call, text string) string {
	name, keys := functionName(call), call.WithinGroup
	if name == "mode" && len(call.Args) == 2 && a.spell(call.Args[1]) == "true" {
		text, keys = "mode()", []ast.SortKey{{Value: call.Args[0]}}
	}
	if keys == nil {
		return text
	}
	order := a.spellSortKeys(keys)
	if name != "listagg" && name != "string_agg" {
		order = a.spell(keys[0].Value) + pick(keys[0].Descending != (name == "mode"), " DESC", "")
	}
	return text + " WITHIN GROUP (ORDER BY " + order + ")"
}

func (a *analyzer) spellSortKeys(keys []ast.SortKey) string {
	return strings.Join(mapSlice(keys, func(key ast.SortKey) string {
		return a.spell(key.Value) + pick(key.Descending, " DESC", " ASC") + pick(key.NullsFirst, " NULLS FIRST", " NULLS LAST")
	}), ", ")
}

// spellByTypes notes the spelling of the calls that Spark names after what they resolve to.
func (a *analyzer) spellByTypes(call *ast.Call, bound *expr.Call, args []expr.Expr) {
	name := functionName(call)
	switch written := func(i int) string { return a.spell(call.Args[i]) }; {
	case len(args) != len(call.Args) || len(args) == 0:
	case bound.Function.Name == function.Cast && !strings.HasPrefix(name, "to_"): // int(x) and the like
		a.spelled[call] = written(0)
	case (name == "lpad" || name == "rpad") && len(args) == 2 && bound.Type().Kind == types.BinaryKind:
		a.spelled[call] = name + "(" + a.spellAll(call.Args) + ", X'00')"
	case name != "to_char" && name != "to_varchar" || bound.Function.Args[0].Numeric():
	case args[0].Type().Kind != types.BinaryKind:
		a.spelled[call] = "date_format(" + a.spellAll(call.Args) + ")"
	default:
		format := strings.ToLower(strings.TrimSpace(written(1)))
		a.spelled[call] = pick(format == "utf-8", "decode("+a.spellAll(call.Args), pick(format == "base64" && name == "to_varchar", name, format)+"("+written(0)) + ")"
	}
	if len(call.Args) != 2 || len(args) != 2 || bound.Type().Numeric() || name != function.Add && name != function.Subtract && name != function.Multiply {
		return
	}
	left, right, step := a.spell(call.Args[0]), a.spell(call.Args[1]), args[1].Type()
	first := args[0].Type()
	isInterval := func(t types.Type) bool { return t.Kind >= types.YearMonthKind }
	if name != function.Subtract && (first.Kind < types.DateKind && (first.Numeric() || isInterval(step) == (name == function.Multiply)) || isInterval(first) && !isInterval(bound.Type())) {
		left, right, step = right, left, first
	}
	switch isDate := bound.Type().Kind == types.DateKind; {
	case isInterval(bound.Type()):
		a.spelled[call] = "(" + left + " " + name + " " + right + ")"
	case isDate && step.Kind == types.DayTimeKind:
		a.spelled[call] = fmt.Sprintf(pick(name == function.Add, "date_add(%s, extractansiintervaldays(%s))", "date_add(%s, (- extractansiintervaldays(%s)))"), left, right)
	case isDate && step.Integral():
		a.spelled[call] = pick(name == function.Add, "date_add(", "date_sub(") + left + ", " + right + ")"
	default:
		a.spelled[call] = left + " " + name + " " + right
	}
}

func (a *analyzer) spellWindow(call *ast.Call, w *ast.Window) string {
	var text string
	if w.PartitionBy != nil {
		text += "PARTITION BY " + a.spellAll(w.PartitionBy) + " "
	}
	if w.OrderBy != nil {
		text += "ORDER BY " + a.spellSortKeys(w.OrderBy) + " "
	}
	frame := &ast.Frame{End: ast.Bound{Kind: ast.UnboundedFollowing}}
	switch kind := windowFunctions[functionName(call)]; {
	case kind == expr.Lag || kind == expr.Lead:
		offset := "1"
		if len(call.Args) > 1 {
			offset = a.spell(call.Args[1])
		}
		if kind == expr.Lag && offset != "0" {
			offset = strings.TrimPrefix("-"+offset, "--")
		}
		return text + "ROWS BETWEEN " + offset + " FOLLOWING AND " + offset + " FOLLOWING"
	case w.OrderBy != nil:
		ranks := kind >= expr.RowNumber && kind <= expr.Ntile && kind != expr.CumeDist
		frame = &ast.Frame{Range: !ranks, End: ast.Bound{Kind: ast.CurrentRow}}
	}
	frame = cmp.Or(w.Frame, frame)
	return text + pick(frame.Range, "RANGE", "ROWS") + " BETWEEN " + a.spellBound(frame.Start) + " AND " + a.spellBound(frame.End)
}

func (a *analyzer) spellBound(bound ast.Bound) string {
	words := [...]string{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING", "UNBOUNDED FOLLOWING"}[bound.Kind]
	if bound.Offset == nil {
		return words
	}
	return a.spell(bound.Offset) + words
}

func pick[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
