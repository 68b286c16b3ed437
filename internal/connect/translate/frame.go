package translate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// frame is a translated DataFrame, with what it takes to bind df.column.
//
// Such a column names the DataFrame it came from by plan id, but the analyzer
// knows only names. So it becomes a name that can mean nothing else: no step
// on the way up may give that name to another column, and where the other side
// of a join has the name too, it is qualified by its own side. A name that no
// longer resolves is an error, never another column.
type frame struct {
	relation ast.Relation
	id       *int64
	// inputs are those whose columns may reach the output.
	inputs []*frame
	// redefines, if set, reports whether an output of that name is not the input's.
	redefines func(name string) bool
	// sameColumns says that the output is the columns of the only input.
	sameColumns bool
	// qualifier, if set, is that of every column.
	qualifier string
	// opaque marks SQL text, whose columns may have any qualifier.
	opaque bool
	names  []string // nil until known
}

// over returns the frame of a relation that only picks or orders f's rows.
func (f *frame) over(relation ast.Relation) *frame {
	return &frame{relation: relation, inputs: []*frame{f}, sameColumns: true, qualifier: f.qualifier}
}

func (t *Translator) columns(f *frame) []string {
	if f.names == nil && f.sameColumns {
		f.names = t.columns(f.inputs[0])
	} else if f.names == nil {
		f.names = fieldNames(t.analyze(f.relation).Schema())
	}
	return f.names
}

func fieldNames(fields []types.Field) []string {
	return each(fields, func(field types.Field) string { return field.Name })
}

func (t *Translator) contains(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return t.sameName(name, other) })
}

func (t *Translator) has(f *frame, name string) bool { return t.contains(t.columns(f), name) }

func (s scope) attribute(a *pb.Expression_UnresolvedAttribute) *ast.Name {
	if a.GetIsMetadataColumn() {
		panic(unsupported("A metadata column"))
	}
	parts := must(parser.ParseName(a.GetUnparsedIdentifier()))
	if a.PlanId == nil {
		return &ast.Name{Parts: parts}
	}
	// The first part may be a column, or the qualifier of one.
	candidates := parts[:min(2, len(parts))]
	path := s.pathTo(s.input, a.GetPlanId(), a.GetUnparsedIdentifier())
	if path == nil {
		panic(sqlerr.UnresolvedFrameColumn.New("The column `%s` belongs to a DataFrame that this one is not made from.", a.GetUnparsedIdentifier()))
	}
	name := candidates[0]
	if len(candidates) == 2 && !s.has(path[0], name) {
		name = candidates[1]
	}
	for _, step := range path[1:] {
		if step.redefines != nil && step.redefines(name) {
			panic(sqlerr.UnresolvedFrameColumn.New(
				"The column `%s` belongs to an earlier DataFrame, and another column has taken its name since. Use col(\"%[1]s\") for that one.", name))
		}
	}
	return &ast.Name{Parts: append(s.qualify(path, func(other *frame) bool { return s.has(other, name) }), parts...)}
}

func (s scope) star(star *pb.Expression_UnresolvedStar) *ast.Star {
	if target := star.GetUnparsedTarget(); target != "" {
		qualifier, ok := strings.CutSuffix(target, ".*")
		if !ok {
			panic(invalid("the target of a star must end in .*"))
		}
		return &ast.Star{Qualifier: must(parser.ParseName(qualifier))}
	}
	if star.PlanId == nil {
		return &ast.Star{}
	}
	path := s.pathTo(s.input, star.GetPlanId(), "*")
	if path == nil {
		panic(sqlerr.UnresolvedFrameColumn.New("The star belongs to a DataFrame that this one is not made from."))
	}
	if slices.ContainsFunc(path[1:], func(step *frame) bool { return !step.sameColumns && len(step.inputs) < 2 }) {
		panic(unsupported(`df["*"] of a DataFrame whose columns have been changed since`))
	}
	return &ast.Star{Qualifier: s.qualify(path, func(*frame) bool { return true })}
}

// pathTo returns the frames from the one with an id up to f, or nil. Of the two
// sides of a join, as in Spark, one that is the DataFrame itself wins over one
// that is only made from it.
func (s scope) pathTo(f *frame, id int64, column string) []*frame {
	if f == nil {
		return nil
	}
	if f.id != nil && *f.id == id {
		return []*frame{f}
	}
	var best []*frame
	for _, input := range f.inputs {
		switch path := s.pathTo(input, id, column); {
		case path == nil, len(best) == 1 && len(path) > 1:
		case best == nil, len(path) == 1 && len(best) > 1:
			best = path
		default:
			panic(sqlerr.AmbiguousFrameColumn.New(
				"The column `%s` could come from either side of a join. Give the sides aliases, and use col(\"alias.%[1]s\").", column))
		}
	}
	if best == nil {
		return nil
	}
	return append(best, f)
}

// qualify returns the qualifier, if one is needed, that tells a path's columns
// from those of the other join sides that rival them. It gives the innermost
// such side an alias unless it has one that no rival shares.
func (s scope) qualify(path []*frame, rivals func(other *frame) bool) []string {
	var innermost *frame
	var sideIndex int
	shared := false
	for i, step := range path[1:] {
		if len(step.inputs) < 2 {
			continue
		}
		index := slices.Index(step.inputs, path[i])
		if other := step.inputs[1-index]; rivals(other) {
			if innermost == nil {
				innermost, sideIndex = step, index
			}
			shared = shared || s.mayShow(other, innermost.inputs[sideIndex].qualifier)
		}
	}
	if innermost == nil {
		return nil
	}
	side := innermost.inputs[sideIndex]
	if side.qualifier == "" || shared {
		s.aliases++
		side.qualifier = generatedAlias + strconv.Itoa(s.aliases)
		join := innermost.relation.(*ast.Join)
		*[...]*ast.Relation{&join.Left, &join.Right}[sideIndex] = &ast.Aliased{Input: side.relation, Name: side.qualifier}
	}
	return []string{side.qualifier}
}

const generatedAlias = "__dataframe_"

func (s scope) mayShow(f *frame, qualifier string) bool {
	switch {
	case strings.HasPrefix(qualifier, generatedAlias):
		return false
	case f.qualifier != "":
		return s.sameName(f.qualifier, qualifier)
	default:
		return f.opaque || slices.ContainsFunc(f.inputs, func(input *frame) bool { return s.mayShow(input, qualifier) })
	}
}

// selection returns the frame of a select list over an input.
func (t *Translator) selection(relation ast.Relation, input *frame, items []ast.Expr) *frame {
	f := &frame{relation: relation, inputs: []*frame{input}}
	f.redefines = func(name string) bool {
		passes := slices.ContainsFunc(items, func(item ast.Expr) bool {
			switch item := item.(type) {
			case *ast.Name:
				return t.sameName(item.Parts[len(item.Parts)-1], name) && t.isColumn(input, item.Parts)
			case *ast.Star:
				return (item.Qualifier == nil || !t.has(input, item.Qualifier[len(item.Qualifier)-1])) && t.has(input, name)
			default:
				return false
			}
		})
		return !passes && t.has(f, name)
	}
	return f
}

// isColumn reports whether a name is that of a whole column, and not of a field in one.
func (t *Translator) isColumn(f *frame, parts []string) bool {
	return len(parts) == 1 || len(parts) == 2 && !t.has(f, parts[0])
}
