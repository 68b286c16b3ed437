package connect

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/connect/translate"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// observe is the source.Report of the operation's queries.
func (o *operation) observe(observer source.Observer, fields []types.Field, values []vector.Value) {
	metrics := &pb.ExecutePlanResponse_ObservedMetrics{Name: observer.Name, PlanId: observer.ID}
	for i, field := range fields {
		metrics.Keys, metrics.Values = append(metrics.Keys, field.Name), append(metrics.Values, translate.Literal(values[i], field.Type))
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.observed = append(o.observed, metrics)
}
