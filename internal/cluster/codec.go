package cluster

import (
	"fmt"
	"os"
	"reflect"
	"sync"
	"time"

	"github.com/carbidesql/carbide/internal/cluster/shuffle"
	"github.com/carbidesql/carbide/internal/cluster/wire"
	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/change"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// codec lists all that can be inside a task or a result. An operator that holds anything else stays on the coordinator.
var codec = sync.OnceValue(func() *wire.Codec {
	c := wire.New(
		false, int8(0), int16(0), int32(0), int64(0), float32(0), float64(0), "", decimal.Int128{}, types.CalendarInterval{}, []vector.Value{}, []vector.Entry{},
		&expr.Column{}, &expr.Literal{}, &expr.Call{}, &expr.And{}, &expr.Or{}, &expr.Case{}, &expr.Coalesce{}, &expr.Lambda{}, &expr.Variable{},
		&function.Request{}, function.Conversion{}, function.Assignment{}, function.Lengths{}, hashing{}, ranges{},
		&physical.Scan{}, &physical.Values{}, &physical.Range{}, &physical.Filter{}, &physical.Project{}, &physical.Expand{}, &physical.Generate{},
		&physical.Aggregate{}, &physical.Exchange{}, &physical.Repartition{}, &physical.Sort{}, &physical.TopN{}, &physical.Limit{},
		&physical.Window{}, &physical.GroupLimit{}, &physical.Join{}, &physical.Python{}, &physical.Write{},
		&files.Portion{}, []files.Piece{}, logged.Mask{}, &shuffle.Table{}, shuffle.Part{}, span{},
		&limitedSink{}, &shuffle.Sink{}, shuffle.Written{}, &files.Assignment{}, []files.Staged{},
		&logged.Assignment{}, []logged.Made{}, &iceberg.Assignment{}, &iceberg.Partitioning{}, &change.Assignment{}, &change.Routed{},
	)
	c.Remake(func(f *function.Scalar) any { return f.Recipe }, func(recipe any) (*function.Scalar, error) { return recipe.(function.Recipe).Bind() })
	c.Remake(func(f *function.Aggregate) any { return logged.IfValid(f.Request, f.Request != nil) },
		func(request any) (*function.Aggregate, error) { return request.(*function.Request).BindAggregate() })
	c.Remake(func(zone *time.Location) any { return zone.String() }, func(name any) (*time.Location, error) {
		if zone, ok := civil.LoadLocation(name.(string)); ok {
			return zone, nil
		}
		return nil, fmt.Errorf("the time zone %s is unknown", name)
	})
	return c
})

// travels reports whether the operators from one down to an input, or for nil just that one, can run in another process.
func travels(node, input physical.Plan) bool {
	if call, ok := node.(*physical.Python); ok && call.Call.Folder != "" {
		if _, err := os.Stat(call.Call.Folder); err == nil { // the session's own files are on the coordinator only
			return false
		}
	}
	alone := reflect.New(reflect.TypeOf(node).Elem())
	alone.Elem().Set(reflect.ValueOf(node).Elem())
	for _, name := range []string{"Input", "Left", "Right"} {
		if field := alone.Elem().FieldByName(name); field.IsValid() {
			field.SetZero()
		}
	}
	if _, err := codec().Encode(alone.Interface()); err != nil {
		return false
	}
	return input == nil || node.Inputs()[0] == input || travels(node.Inputs()[0], input)
}
