package function

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/record"
)

// This file holds what the functions of JSON and CSV share.

func takesType(name string, arg int) { Lookup(name).TypeArgument = arg }

func (r *Request) namedType(arg int) types.Type { return withAllNullable(r.Args[arg].Type.Element()) }

// options returns a constant map of strings, if the call has that argument.
func (r *Request) options(arg int) (text.Options, error) {
	if arg >= len(r.Args) {
		return text.Options{}, nil
	}
	entries, ok := r.Args[arg].Value.([]vector.Entry)
	if !ok {
		return text.Options{}, sqlerr.OptionsNotAMap.New("The options of `%s` must be a constant `map(...)`.", r.Name)
	}
	if t := r.Args[arg].Type; !t.Equal(types.Map(types.String, types.String, true)) {
		return text.Options{}, sqlerr.OptionsNotStrings.New("The options of `%s` must be strings, but they are %s.", r.Name, t.SQL())
	}
	options := map[string]string{}
	for _, entry := range entries {
		if value, ok := entry.Value.(string); ok {
			options[entry.Key.(string)] = value
		}
	}
	given := text.NewOptions(options)
	given.TimeParser = r.Settings.TimeParser
	return given, nil
}

var takesString = exactly(0, "STRING", isString)

// recordParser is a call of from_json or from_csv.
type recordParser struct {
	record.Policy
	name    string
	schema  types.Type
	options text.Options
	// corrupt is the field for the text of a malformed record, or -1.
	corrupt int
}

func (r *Request) recordParser() (p recordParser, err error) {
	if err := r.CheckCount(2, 3); err != nil {
		return p, err
	}
	if p.options, err = r.options(2); err != nil {
		return p, err
	}
	p.name, p.schema, p.corrupt = r.Name, r.namedType(1), -1
	if p.Policy, _ = record.NewPolicy(p.options, r.Settings.CorruptColumn); p.Mode == record.DropMalformed {
		return p, sqlerr.ParseModeUnsupported.New("`%s` cannot drop a row, so its mode must be PERMISSIVE or FAILFAST.", r.Name)
	}
	if p.schema.Kind == types.StructKind {
		p.corrupt = p.CorruptField(p.schema.Fields)
	}
	if p.corrupt >= 0 && p.schema.Fields[p.corrupt].Type.Kind != types.StringKind {
		return p, sqlerr.InvalidCorruptColumn.New("The field `%s` takes malformed records, so it must be a STRING.", p.CorruptColumn)
	}
	return p, nil
}

func (p *recordParser) bind(r *Request, body func(*runner)) (*Scalar, error) {
	s := returns(p.schema, StringParam, AnyParam, AnyParam).optional(nil).resolving(takesString).orNull()
	s.fails = p.Mode == record.FailFast
	return s.batch(body)(r)
}

// finish deals with the rows that are malformed.
func (p *recordParser) finish(r *runner, malformed []bool) {
	documents := r.Args[0].Values[vector.View]()
	if row := slices.Index(malformed, true); row >= 0 && p.Mode == record.FailFast {
		r.err = sqlerr.MalformedRecord.New("The mode is FAILFAST, and `%s` cannot read this as %s: %s", p.name, p.schema.SQL(), record.Excerpt(documents[row].Bytes()))
	}
	if p.corrupt >= 0 {
		texts := r.Out.Children()[p.corrupt]
		copy(texts.Values[vector.View](), documents)
		for row, nulls := 0, texts.MutableNulls(); row < r.Rows; row++ {
			nulls[row] = !malformed[row]
		}
	}
}

// bindSchemaOf makes a function of a constant string and options, which gives the type that infer finds.
func bindSchemaOf(infer func(r *runner, options text.Options, example []byte) (types.Type, error)) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(1, 2); err != nil {
			return nil, err
		}
		options, err := r.options(1)
		if err != nil {
			return nil, err
		}
		if err := r.CheckConstant(0); err != nil {
			return nil, err
		}
		if r.Args[0].Value == nil {
			return nil, sqlerr.NullArgument.New("`%s` needs an example that is not NULL.", r.Name)
		}
		return returns(types.String, AnyParam, AnyParam).optional(nil).resolving(takesString).orError().unary(func(r *runner, example string) string {
			t, err := infer(r, options, bytesOf(example))
			if err != nil {
				return r.raise[string](err)
			}
			return record.Spell(t, "STRUCT")
		})(r)
	}
}
