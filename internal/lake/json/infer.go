package json

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// maxFields limits the distinct keys, at all depths, that one worker may infer.
const maxFields = 100_000

func (f *format) Infer(ctx context.Context, all []*files.File, _ *conf.Settings) ([]types.Field, error) {
	surveyors, err := f.Survey(ctx, all, func(*memory.Account) *surveyor {
		return &surveyor{format: f, root: shape{of: types.Struct()}}
	})
	if err != nil {
		return nil, err
	}
	root := shape{of: types.Struct()}
	for _, s := range surveyors {
		root.merge(&s.root)
		if s.sawMalformed && f.Mode == lines.Permissive {
			root.field(f.CorruptColumn).of = types.String
		}
	}
	t, _ := root.resolve()
	return t.Fields, nil
}

// shape is the type that holds the values seen in one position so far.
type shape struct {
	of      types.Type // without its fields
	element *shape
	fields  map[string]*shape

	// name is a field's. It expects first and next to be the same as last time.
	name        string
	first, next *shape
}

func (s *shape) field(name string) *shape {
	if s.fields == nil {
		s.fields = map[string]*shape{}
	}
	if s.fields[name] == nil {
		s.fields[name] = &shape{name: name}
	}
	return s.fields[name]
}

func (s *shape) merge(other *shape) {
	s.of = lines.Widen(s.of, other.of)
	if s.element == nil {
		s.element = other.element
	} else if other.element != nil {
		s.element.merge(other.element)
	}
	for name, field := range other.fields {
		s.field(name).merge(field)
	}
}

// resolve returns the type, and false for one that Spark drops because it has
// nothing but empty objects. Fields are in the order of their names.
func (s *shape) resolve() (t types.Type, kept bool) {
	switch s.of.Kind {
	case types.NullKind:
		return types.String, true
	case types.ArrayKind:
		element, kept := s.element.resolve()
		return types.Array(element, true), kept
	case types.StructKind:
		fields := []types.Field{}
		for _, name := range slices.Sorted(maps.Keys(s.fields)) {
			if t, kept := s.fields[name].resolve(); kept {
				fields = append(fields, types.Field{Name: name, Type: t, Nullable: true})
			}
		}
		return types.Struct(fields...), len(fields) > 0
	default:
		return s.of, true
	}
}

type surveyor struct {
	*format
	file         *files.File
	root         shape
	fields       int
	sawMalformed bool
	// learning lets shapes change. A malformed record must teach nothing, so each
	// is first only checked against them, and few need more.
	learning bool
}

func (s *surveyor) Begin(split lines.Split) { s.file = split.File }

func (s *surveyor) Survey(chunk []byte) error {
	start := memory.AddressOf(&chunk[0])
	for p, end := start, start+place(len(chunk)); p < end; p = lineEnd(p) + 1 {
		if p = skipSpace(p); isBreak(byteAt(p)) {
			continue
		}
		after := s.line(p)
		if s.fields > maxFields {
			return sqlerr.Unsupported.New("%s has more than %d different keys. Give a schema, with a MAP for keys that are data.", s.file.Path, maxFields)
		}
		if after != invalid && (!s.strict || isBreak(byteAt(skipSpace(after)))) {
			p = after
			continue
		}
		excerpt := lines.Excerpt(between(p, lineEnd(p), false).bytes())
		switch s.sawMalformed = true; {
		case s.strict:
			return s.file.Failed(fmt.Errorf("the line `%s` is not one whole JSON object in UTF-8. "+
				"Each record must be on a line of its own. To keep going past bad lines, use spark.read.json", excerpt))
		case s.Mode == lines.FailFast:
			return sqlerr.MalformedRecord.New("The mode is FAILFAST, and this record of %s is not a JSON object: %s", s.file.Path, excerpt)
		}
	}
	return nil
}

// line takes in the record, or array of records, at p and returns its end.
func (s *surveyor) line(p place) place {
	into := &s.root
	switch {
	case byteAt(p) == '[' && isRecordArray(p):
		into = &shape{of: types.Type{Kind: types.ArrayKind}, element: into}
	case byteAt(p) != '{':
		return invalid
	}
	s.learning = false
	if end := s.value(into, p, 0); end != invalid {
		return end
	}
	if end, _ := valueEnd(p, 0); end == invalid {
		return invalid
	}
	s.learning = true
	return s.value(into, p, 0)
}

// value returns the end of the value at p. Unless learning, one that the shape
// does not hold yet is invalid.
func (s *surveyor) value(into *shape, p place, depth int) place {
	c := byteAt(p)
	switch {
	case into.of.Kind == types.StringKind:
		end, _ := valueEnd(p, depth)
		return end
	case c != '{' && c != '[':
		end, kind := scalarAt(p)
		if kind == into.of.Kind && kind != types.DecimalKind || kind == types.NullKind || end == invalid {
			return end
		}
		t := types.Type{Kind: kind}
		if kind == types.DecimalKind {
			t.Precision = int(end-p) - vector.Bit(c == '-')
		}
		if !s.widen(into, t) {
			return invalid
		}
		return end
	case depth >= maxDepth:
		return invalid
	case c == '{' && into.of.Kind == types.StructKind:
		return s.object(into, p, depth+1)
	case c == '[' && into.of.Kind == types.ArrayKind:
		return s.array(into, p, depth+1)
	case c == '{' && s.widen(into, types.Struct()), c == '[' && s.widen(into, types.Type{Kind: types.ArrayKind}):
		into.element = &shape{}
		return s.value(into, p, depth)
	default:
		return invalid
	}
}

// widen reports whether the shape now holds the type.
func (s *surveyor) widen(into *shape, t types.Type) bool {
	wider := lines.Widen(into.of, t)
	if s.learning {
		into.of = wider
	}
	return wider.Kind == into.of.Kind && wider.Precision == into.of.Precision
}

func (s *surveyor) object(into *shape, p place, depth int) place {
	expected := &into.first
	for key, p := nextMember(p, true); ; key, p = nextMember(p, false) {
		if key.size == 0 {
			return p
		}
		field, name := *expected, key.name()
		if field == nil || field.name != string(name) {
			if field = into.fields[string(name)]; field == nil {
				if !s.learning || s.fields > maxFields {
					return invalid
				}
				field = into.field(string(name))
				s.fields++
			}
			*expected = field
		}
		if p, expected = s.value(field, p, depth), &field.next; p == invalid {
			return invalid
		}
	}
}

func (s *surveyor) array(into *shape, p place, depth int) place {
	for p, more := nextElement(p, true); ; p, more = nextElement(p, false) {
		if !more {
			return p
		}
		if p = s.value(into.element, p, depth); p == invalid {
			return invalid
		}
	}
}

// scalarAt returns the end and kind of a value. As in Spark, "" says as little as null.
func scalarAt(p place) (place, types.Kind) {
	c := byteAt(p)
	if isQuote(c) {
		end, _ := stringEnd(p)
		if end == p+2 {
			return end, types.NullKind
		}
		return end, types.StringKind
	}
	end, whole := numberEnd(p)
	switch {
	case c == 'n':
		return end, types.NullKind
	case c == 't' || c == 'f':
		return end, types.BooleanKind
	case !whole || int(end-p)-vector.Bit(c == '-') > decimal.MaxPrecision:
		return end, types.DoubleKind
	case end-p < 19:
		return end, types.LongKind
	}
	if _, fits := text.ParseInt(between(p, end, false).bytes()); fits {
		return end, types.LongKind
	}
	return end, types.DecimalKind
}
