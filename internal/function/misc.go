package function

import (
	"uuid"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("typeof", "Returns the name of a value's type.",
		returns(types.String, AnyParam).onNulls().batch(func(r *runner) {
			vector.Fill(r.Out.Values[vector.View](), vector.CopyView(r.Out.Arena(), []byte(r.Args[0].Type.String())))
		}), Example{"typeof(array(1))", "array<int>"})
	define("raise_error", "Fails the query with a message.",
		returns(types.Null, StringParam).onNulls().orNull().orError().batch(func(r *runner) {
			if r.Rows > 0 {
				r.raiseForUser(r.operand[string](0).at(0))
			}
		}), Example{"if(1 < 2, 'fine', raise_error('broken'))", "fine"})
	define("assert_true", "Returns NULL if a condition is true, and otherwise fails the query.",
		returns(types.Null, BooleanParam, StringParam).optional("The condition of `assert_true` is not true.").onNulls().orNull().orError().batch(func(r *runner) {
			for row, holds := range r.Args[0].Values[bool]() {
				if r.Args[0].IsNull(row) || !holds {
					r.raiseForUser(r.operand[string](1).at(row))
					return
				}
			}
		}), Example{"assert_true(0 < 1)", "NULL"})
	define("uuid", "Returns a random UUID.", returns(types.String).resolving(nondeterministic).batch(func(r *runner) { r.produce(func(int) string { return uuid.NewV4().String() }) }), Example{"length(uuid())", "36"})
	define("version", "Returns the release of Spark whose answers Carbide gives, and then the word carbide in place of a revision.",
		constantOf(types.String, SparkVersion+" carbide"), Example{"version() LIKE '4.1.%'", "true"})
	define("current_user user session_user", "Returns the name of the user that the engine runs as, or $SPARK_USER.",
		func(r *Request) (*Scalar, error) { return constantOf(types.String, r.Settings.User)(r) }, Example{"current_user() = user", "true"})
}

// SparkVersion is the release of Spark that Carbide follows.
const SparkVersion = "4.1.2"

func (r *runner) raiseForUser(message string) {
	class := sqlerr.UserRaised
	if r.settings.RaiseErrorWithoutClass {
		class = sqlerr.UserRaisedWithoutClass
	}
	r.fail[bool](class, "%s", message)
}

// bindDecodeCases binds decode(value, candidate, result, ..., [otherwise]), in which NULL matches NULL.
func bindDecodeCases(r *Request) (*Scalar, error) {
	isResult := func(i int) bool { return i > 0 && (i%2 == 0 || i == len(r.Args)-1) }
	return signature{params: []Parameter{AnyParam}}.variadic().onNulls().orNull().resolving(func(r *Request, bound *Scalar) error {
		groups := map[bool][]types.Type{}
		for i, t := range bound.Args {
			groups[isResult(i)] = append(groups[isResult(i)], t)
		}
		compared, matching := CommonTypeWithoutStrings(r.Settings, groups[false]...)
		result, ok := CommonType(r.Settings, groups[true]...)
		if !matching || !ok {
			return sqlerr.ArgumentTypesDiffer.New("The candidates of `decode`, and its results, must each have a type in common.")
		}
		for i := range bound.Args {
			if bound.Args[i] = compared; isResult(i) {
				bound.Args[i] = result
			}
		}
		bound.Result = result
		return nil
	}).batch(func(r *runner) {
		r.Out.Reset(0)
		for row := range r.Rows {
			candidate := 1
			for candidate+1 < len(r.Args) && vector.Compare(r.Args[0], row, r.Args[candidate], row) != 0 {
				candidate += 2
			}
			if candidate < len(r.Args) {
				r.Out.AppendRange(r.Args[min(candidate+1, len(r.Args)-1)], row, row+1)
			} else {
				r.Out.AppendValue(nil)
			}
		}
	})(r)
}
