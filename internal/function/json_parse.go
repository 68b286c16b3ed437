package function

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/jsontext"
	"github.com/carbidesql/carbide/internal/text/record"
)

func init() {
	define("from_json", "Reads JSON as the struct, array, map or variant that a schema describes. A third argument is a map of options.", bindFromJSON,
		Example{`from_json('{"a": 1, "b": [0.5]}', 'a INT, b ARRAY<DOUBLE>')`, "{1, [0.5]}"},
		Example{`from_json('{day: "26/08/2015"}', 'day DATE', map('dateFormat', 'dd/MM/yyyy', 'allowUnquotedFieldNames', 'true'))`, "{2015-08-26}"})
	takesType("from_json", 1)
	define("schema_of_json", "Returns the type of a constant JSON text. A second argument is a map of options.", bindSchemaOf(inferJSON),
		Example{`schema_of_json('[{"a": 1}, {"a": 2.5, "b": "x"}]')`, "ARRAY<STRUCT<a: DOUBLE, b: STRING>>"})
	define("parse_json", "Reads JSON as a variant.", parsingVariants(false), Example{`parse_json('{"b": 1.50, "a": [null]}')`, `{"a":[null],"b":1.5}`})
	define("try_parse_json", "Reads JSON as a variant, or returns NULL if it is not valid.", parsingVariants(true), Example{"try_parse_json('{')", "NULL"})
}

func inferJSON(r *runner, given text.Options, example []byte) (types.Type, error) {
	options, err := jsontext.NewOptions(given)
	if err != nil {
		return types.Null, err
	}
	loader, learner := jsontext.Loader{Syntax: options.Syntax}, options.NewLearner(options.Times.NewZone(r.settings.TimeZone))
	value, valid := loader.Load(r.Out.Arena(), example)
	if !valid || value.Size > 0 && learner.Learn(value.At, false) == jsontext.Invalid {
		return types.Null, sqlerr.MalformedRecord.New("`schema_of_json` cannot read this as JSON: %s", record.Excerpt(example))
	}
	return learner.Type(), nil
}

// jsonReader is one worker's state for reading documents.
type jsonReader struct {
	loader    jsontext.Loader
	converter *jsontext.Converter
	wrapped   []byte
}

// load makes a token of each row, and returns which rows are not valid JSON.
func (j *jsonReader) load(r *runner, options *jsontext.Options, t types.Type) (malformed []bool) {
	if j.converter == nil {
		j.loader.Syntax, j.converter = options.Syntax, options.NewConverter(r.account, t, options.Times.NewZone(r.settings.TimeZone))
		j.converter.Compact = true
	}
	j.converter.Tokens = r.account.Reuse(j.converter.Tokens, r.Rows)
	tokens, documents, malformed := j.converter.Tokens, r.Args[0].Values[vector.View](), r.flags()
	clear(tokens)
	clear(malformed)
	r.eachRow(func(r *runner, row int) {
		token, valid := j.loader.Load(r.Out.Arena(), documents[row].Bytes())
		tokens[row], malformed[row] = token, !valid
	})
	return malformed
}

func (j *jsonReader) convert(out *vector.Vector, malformed []bool) {
	if j.converter.Convert(out); j.converter.Flawed {
		for row, outcome := range j.converter.Outcomes {
			malformed[row] = malformed[row] || outcome != jsontext.Converted
		}
	}
}

func bindFromJSON(r *Request) (*Scalar, error) {
	p, err := r.recordParser()
	if err != nil {
		return nil, err
	}
	options, err := jsontext.NewOptions(p.options)
	switch {
	case err != nil:
		return nil, err
	case !p.schema.Nested():
		return nil, sqlerr.InvalidJSONSchema.New("The schema of `from_json` must be a struct, array, map or variant, not %s.", p.schema.SQL())
	case !jsontext.Readable(p.schema):
		return nil, sqlerr.InvalidJSONMapKey.New("The keys of JSON are strings, so it cannot be read as %s.", p.schema.SQL())
	}
	if name, ok := p.options.Get("singleVariantColumn"); ok && p.schema.Kind == types.StructKind {
		if len(p.schema.Fields) != 1 || p.schema.Fields[0].Type.Kind != types.VariantKind {
			return nil, sqlerr.SingleVariantSchema.New("With the option `singleVariantColumn`, the schema must be just `%s` VARIANT.", name)
		}
		return p.bind(r, func(r *runner) {
			j := r.state[jsonReader]()
			malformed := j.load(r, options, types.Variant)
			j.convert(r.Out.Children()[0], malformed)
			p.finish(r, malformed)
		})
	}
	return p.bind(r, func(r *runner) { p.readJSON(r, options) })
}

func (p *recordParser) readJSON(r *runner, options *jsontext.Options) {
	j := r.state[jsonReader]()
	malformed := j.load(r, options, p.schema)
	if p.corrupt >= 0 {
		j.converter.Ignore(p.CorruptColumn)
	}
	ofStructs := p.schema.Kind == types.ArrayKind && p.schema.Element().Kind == types.StructKind
	for row, token := range j.converter.Tokens {
		switch first := token.First(); {
		case first == 0 && !malformed[row] || p.schema.Kind == types.VariantKind:
		case first == '{' && ofStructs: // one object stands for an array of it
			j.wrapped = append(append(append(j.wrapped[:0], '['), token.Bytes()...), ']')
			j.converter.Tokens[row], _ = j.loader.Load(r.Out.Arena(), j.wrapped)
		case first != '{' && p.schema.Kind == types.StructKind: // a struct of NULLs, not a NULL struct
			j.converter.Tokens[row], _ = j.loader.Load(r.Out.Arena(), []byte("{}"))
			malformed[row] = true
		case first == 'n':
			malformed[row] = true
		}
	}
	j.convert(r.Out, malformed)
	p.finish(r, malformed)
}

func parsingVariants(try bool) binder {
	s, standard := returns(types.Variant, StringParam).resolving(takesString), &jsontext.Options{}
	s.nullable, s.fails = try, !try
	return s.batch(func(r *runner) {
		j := r.state[jsonReader]()
		j.convert(r.Out, j.load(r, standard, types.Variant))
		for row, null := range r.Out.Nulls() {
			if null && !try && !r.Args[0].IsNull(row) {
				r.err = sqlerr.MalformedRecord.New("This is not valid JSON, or has a key twice: %s. Use `try_parse_json` to get NULL instead.",
					record.Excerpt(bytesOf(r.stringAt(0, row))))
				return
			}
		}
	})
}
