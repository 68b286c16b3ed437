package function

import (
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
		returns(types.Null, BooleanParam, StringParam).optional("The condition of `assert_true` is not true.").
			resolving(exactly(0, "BOOLEAN", func(t types.Type) bool { return t.Kind == types.BooleanKind })).onNulls().orNull().orError().batch(func(r *runner) {
			for row, holds := range r.Args[0].Values[bool]() {
				if r.Args[0].IsNull(row) || !holds {
					r.raiseForUser(r.operand[string](1).at(row))
					return
				}
			}
		}), Example{"assert_true(0 < 1)", "NULL"})
	define("uuid", "Returns a random UUID. A seed may be given.", bindUUID, Example{"length(uuid())", "36"})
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
