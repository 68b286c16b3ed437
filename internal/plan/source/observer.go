package source

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Observer names the metrics of df.observe.
type Observer struct {
	Name string
	ID   int64 // of the DataFrame
}

// Report takes the metrics of an Observer when its part of a query has ended.
type Report func(Observer, []types.Field, []vector.Value)

type reportKey struct{}

// WithReport returns a context whose queries give their metrics to report.
func WithReport(ctx context.Context, report Report) context.Context {
	return context.WithValue(ctx, reportKey{}, report)
}

// ReportOf returns nil if nobody wants the metrics.
func ReportOf(ctx context.Context) Report {
	report, _ := ctx.Value(reportKey{}).(Report)
	return report
}
