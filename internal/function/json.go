package function

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

func init() {
	define("to_json", "Returns a struct, array, map or variant as JSON. A second argument is a map of options.", bindToJSON,
		Example{`to_json(named_struct('a', 1, 'b', 'x"y', 'c', NULL, 'd', array(1.5, NULL)))`, `{"a":1,"b":"x\"y","d":[1.5,null]}`},
		Example{"to_json(map('at', TIMESTAMP '2015-08-26 01:02:03'))", `{"at":"2015-08-26T01:02:03.000Z"}`})
	define("get_json_object", "Returns what a path finds in a JSON document, or NULL if nothing or the JSON is not valid.",
		returns(types.String, StringParam, StringParam).orNull().binary(getJSONObject),
		Example{`get_json_object('{"a":[{"b":"x"},{"b":2.50}]}', '$.a[*].b')`, `["x",2.5]`}, Example{`get_json_object('{"a":"b"}', '$.a')`, "b"})
	define("json_array_length", "Returns the number of elements of a JSON array, and NULL for anything else.",
		returns(types.Int, StringParam).orNull().resolving(takesString).unary(func(r *runner, s string) (count int32) {
			if !text.JSONMembers(bytesOf(s), '[', func([]byte) { count++ }) {
				return r.null[int32]()
			}
			return count
		}), Example{"json_array_length('[1, [2, 3]]')", "2"})
	define("json_object_keys", "Returns the names in a JSON object, and NULL for anything else.",
		returns(types.Array(types.String, true), StringParam).orNull().resolving(takesString).appending(func(r *runner, row int, names *vector.Vector) {
			if !text.JSONMembers(bytesOf(r.stringAt(0, row)), '{', func(name []byte) { names.AppendValue(text.Borrow(name)) }) {
				r.null[bool]()
			}
		}), Example{`json_object_keys('{"a": 1, "b": {"c": 2}}')`, "[a, b]"})
}

func getJSONObject(r *runner, document, source string) string {
	path, err := r.state[memo[text.JSONPath]]().get(source, func(source string) (text.JSONPath, error) {
		if path, ok := text.ParseJSONPath(source); ok {
			return path, nil
		}
		return nil, sqlerr.InvalidParameter
	})
	if err == nil {
		if found, ok := path.Append(r.scratch(), bytesOf(document)); ok {
			return r.built(found)
		}
	}
	return r.null[string]()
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
	if !t.Nested() && t.Kind != types.NullKind {
		return nil, sqlerr.InvalidJSONSchema.New("`to_json` takes a struct, array, map or variant, not %s.", t.SQL())
	}
	format, err := text.NewJSONFormat(r.Settings, options)
	if err != nil {
		return nil, err
	}
	return returns(types.String, AnyParam, AnyParam).optional(nil).batch(func(r *runner) {
		state := r.state[jsonOutput]()
		if state.writer == nil {
			state.writer = format.NewWriter(t)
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
