package function

import (
	"strconv"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// JSONFields takes a document and names, and returns the row of json_tuple as a struct.
const JSONFields = "getjsonfields"

func init() {
	define(JSONFields, "Returns the members of a JSON object that have the given names, as a struct: the row of `json_tuple`.",
		bindJSONFields, Example{`getjsonfields('{"a": [1, 2], "b": "x"}', 'b', 'c', 'a')`, "{x, null, [1,2]}"})
}

func bindJSONFields(r *Request) (*Scalar, error) {
	if err := r.CheckCount(2, Unlimited); err != nil {
		return nil, err
	}
	var fields []types.Field
	for i, arg := range r.Args {
		if arg.Type.Kind != types.StringKind {
			return nil, sqlerr.ArgumentsAreNotStrings.New("`json_tuple` takes strings, and argument %d is of type %s.", i+1, arg.Type.SQL())
		}
		fields = append(fields, types.Field{Name: "c" + strconv.Itoa(i), Type: types.String, Nullable: true})
	}
	return returns(types.Struct(fields[:len(fields)-1]...), StringParam).variadic().onNulls().batch(jsonFields)(r)
}

// jsonFields reads each document once, however many names there are.
func jsonFields(r *runner) {
	reader, results := r.state[text.JSONFields](), r.Out.Children()
	for _, result := range results {
		result.SetAllNull()
	}
	var row int
	var matching []*vector.Vector
	wanted := func(name []byte) bool {
		matching = matching[:0]
		for i, names := range r.Args[1:] {
			if !names.IsNull(row) && r.stringAt(i+1, row) == string(name) {
				matching = append(matching, results[i])
			}
		}
		return len(matching) > 0
	}
	take := func(value []byte) {
		for _, result := range matching {
			result.SetBytes(row, value)
			result.MutableNulls()[row] = false
		}
	}
	for row = range r.Rows {
		if !r.Args[0].IsNull(row) && !reader.Read(bytesOf(r.stringAt(0, row)), wanted, take) {
			for _, result := range results {
				result.SetNull(row)
			}
		}
	}
}
