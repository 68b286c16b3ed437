package function

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

func init() {
	define("to_json", "Returns a struct, array or map as JSON. A second argument is a map of options.", bindToJSON,
		Example{`to_json(named_struct('a', 1, 'b', 'x"y', 'c', NULL, 'd', array(1.5, NULL)))`, `{"a":1,"b":"x\"y","d":[1.5,null]}`},
		Example{"to_json(map('at', TIMESTAMP '2015-08-26 01:02:03'))", `{"at":"2015-08-26T01:02:03.000Z"}`})
}

// options returns a constant map of strings, if the call has that argument.
func (r *Request) options(arg int) (map[string]string, error) {
	if arg >= len(r.Args) {
		return nil, nil
	}
	entries, ok := r.Args[arg].Value.([]vector.Entry)
	if !ok {
		return nil, sqlerr.OptionsNotAMap.New("The options of `%s` must be a constant `map(...)`.", r.Name)
	}
	options := map[string]string{}
	for _, entry := range entries {
		name, isName := entry.Key.(string)
		value, isValue := entry.Value.(string)
		if !isName || !isValue {
			return nil, sqlerr.OptionsNotStrings.New("The options of `%s` must be strings.", r.Name)
		}
		options[name] = value
	}
	return options, nil
}

func bindToJSON(r *Request) (*Scalar, error) {
	if err := r.CheckCount(1, 2); err != nil {
		return nil, err
	}
	options, err := r.options(1)
	if err != nil {
		return nil, err
	}
	t := r.Args[0].Type
	if !t.Nested() {
		return nil, sqlerr.InvalidJSONSchema.New("`to_json` takes a struct, array or map, not %s.", t.SQL())
	}
	format, err := text.NewJSONFormat(r.Settings.TimeZone, options)
	if err != nil {
		return nil, err
	}
	if _, err := format.NewWriter(t); err != nil {
		return nil, err
	}
	return returns(types.String, AnyParam, AnyParam).optional(nil).batch(func(r *runner) {
		state := r.state[jsonOutput]()
		if state.writer == nil {
			state.writer, r.err = format.NewWriter(t)
		}
		state.writer.Load(r.Args[0])
		r.fill(r.Out.Values[vector.View](), func(row int) vector.View { return state.write(r, row) })
	})(r)
}

type jsonOutput struct {
	writer *text.JSONWriter
	room   int // enough for a row like the recent ones
}

// write builds a row in place, at the end of the result's arena.
func (o *jsonOutput) write(r *runner, row int) vector.View {
	arena := r.Out.Arena()
	room := arena.Bytes(o.room + 64)
	written := o.writer.Append(room[:0], row)
	o.room = max(o.room-o.room/16, 2*len(written))
	if cap(written) != cap(room) {
		arena.Shrink(len(room))
		return vector.CopyView(arena, written)
	}
	arena.Shrink(len(room) - len(written))
	return vector.ViewOf(written)
}
