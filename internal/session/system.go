package session

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/insight/alerts"
	"github.com/carbidesql/carbide/internal/insight/history"
	"github.com/carbidesql/carbide/internal/lake/computed"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// systemDatabase has the history as tables.
const systemDatabase = "system"

// systemRow is a run, and one of its stages or alerts.
type systemRow struct {
	*history.Summary
	details func() *history.Details
	stage   alerts.Stage
	alert   alerts.Alert
}

type systemColumn = computed.Column[systemRow]

func column[T any](name string, t types.Type, value func(systemRow) T) systemColumn {
	return systemColumn{Field: types.Field{Name: name, Type: t}, Value: func(row systemRow) vector.Value { return value(row) }}
}

var runColumns = []systemColumn{
	column("query_id", types.String, func(r systemRow) string { return r.ID }),
	column("app", types.String, func(r systemRow) string { return r.App }),
	column("job", types.String, func(r systemRow) string { return r.Job }),
	column("started", types.Timestamp, func(r systemRow) int64 { return r.Started.UnixMicro() }),
}

var systemTables = map[string]struct {
	columns []systemColumn
	rows    func(run systemRow) []systemRow
}{
	"queries": {[]systemColumn{
		column("status", types.String, func(r systemRow) string { return r.Status }),
		column("seconds", types.Double, func(r systemRow) float64 { return r.Seconds }),
		column("rows", types.Long, func(r systemRow) int64 { return r.Rows }),
		column("bytes_read", types.Long, func(r systemRow) int64 { return r.BytesRead }),
		column("bytes_spilled", types.Long, func(r systemRow) int64 { return r.Spilled }),
		column("peak_memory", types.Long, func(r systemRow) int64 { return r.PeakMemory }),
		column("warnings", types.Long, func(r systemRow) int64 { return int64(r.Warnings) }),
		column("text", types.String, func(r systemRow) string { return r.details().Text }),
		column("error", types.String, func(r systemRow) string { return r.details().Error }),
		column("plan", types.String, func(r systemRow) string { return r.details().FinalPlan }),
		column("settings", types.Map(types.String, types.String, false), func(r systemRow) []vector.Entry {
			entries := []vector.Entry{}
			for key, value := range r.details().Settings {
				entries = append(entries, vector.Entry{Key: key, Value: value})
			}
			slices.SortFunc(entries, func(a, b vector.Entry) int { return vector.CompareValues(a.Key, b.Key) })
			return entries
		}),
	}, func(run systemRow) []systemRow { return []systemRow{run} }},
	"stages": {[]systemColumn{
		column("stage_id", types.String, func(r systemRow) string { return r.stage.ID }),
		column("name", types.String, func(r systemRow) string { return r.stage.Name }),
		column("seconds", types.Double, func(r systemRow) float64 { return r.stage.Seconds }),
		column("rows", types.Long, func(r systemRow) int64 { return r.stage.Rows }),
		column("rows_read", types.Long, func(r systemRow) int64 { return r.stage.RowsRead }),
		column("bytes_read", types.Long, func(r systemRow) int64 { return r.stage.BytesRead }),
		column("bytes_spilled", types.Long, func(r systemRow) int64 { return r.stage.Spilled }),
		column("peak_memory", types.Long, func(r systemRow) int64 { return r.stage.Peak }),
		column("tasks", types.Long, func(r systemRow) int64 { return r.stage.Tasks }),
		column("bytes_shuffled", types.Long, func(r systemRow) int64 { return r.stage.Shuffled }),
		column("skew", types.Double, func(r systemRow) float64 { return r.stage.Skew }),
	}, func(run systemRow) (rows []systemRow) {
		for _, run.stage = range run.details().Stages {
			rows = append(rows, run)
		}
		return rows
	}},
	"alerts": {[]systemColumn{
		column("kind", types.String, func(r systemRow) string { return r.alert.Kind }),
		column("stage", types.String, func(r systemRow) string { return r.alert.Stage }),
		column("seconds", types.Double, func(r systemRow) float64 { return r.alert.Seconds }),
		column("baseline_seconds", types.Double, func(r systemRow) float64 { return r.alert.BaselineSeconds }),
		column("message", types.String, func(r systemRow) string { return r.alert.Message }),
	}, func(run systemRow) (rows []systemRow) {
		for _, run.alert = range run.Alerts {
			rows = append(rows, run)
		}
		return rows
	}},
}

// systemTable returns the history as it is now, or nil for a name that is not one of its tables.
func (r *resolver) systemTable(name []string) source.Table {
	recorder := r.session.engine.recorder
	if len(name) != 2 || !strings.EqualFold(name[0], systemDatabase) || recorder == nil {
		return nil
	}
	table, ok := systemTables[strings.ToLower(name[1])]
	if !ok {
		return nil
	}
	recorder.Flush()
	runs := must(recorder.Runs())
	return computed.NewTable(slices.Concat(runColumns, table.columns), len(runs), func(i int) []systemRow {
		var details *history.Details
		return table.rows(systemRow{Summary: runs[i], details: func() *history.Details {
			if details == nil {
				if details, _ = recorder.Details(runs[i]); details == nil { // they have just made room for newer ones
					details = &history.Details{}
				}
			}
			return details
		}})
	})
}
