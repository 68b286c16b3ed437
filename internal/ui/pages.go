package ui

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/insight/alerts"
	"github.com/carbidesql/carbide/internal/insight/history"
	"github.com/carbidesql/carbide/internal/metrics"
)

// pageRows is the length of a list, and trendRuns that of a job's chart.
const pageRows, trendRuns = 100, 200

func seconds(s float64) string { return metrics.Nanoseconds.Format(int64(s * 1e9)) }

var spellings = template.FuncMap{
	"seconds": seconds, "count": metrics.Count.Format,
	"bytes": func(n int64) string {
		if n == 0 {
			return ""
		}
		return metrics.Bytes.Format(n)
	},
	"when":  func(t time.Time) string { return t.Local().Format(time.DateTime) },
	"since": func(t time.Time) string { return seconds(time.Since(t).Seconds()) },
	"ratio": func(now, before float64) string {
		if before < 0.001 {
			return ""
		}
		return fmt.Sprintf("%.2f×", now/before)
	},
}

// paged adds the part of a list that the request asks for.
func paged[T any](r *http.Request, data fields, all []T) fields {
	page, _ := strconv.Atoi(r.FormValue("page"))
	page = min(max(page, 0), len(all)/pageRows)
	data["Rows"], data["Total"], data["Search"] = all[page*pageRows:min((page+1)*pageRows, len(all))], int64(len(all)), r.FormValue("q")
	if (page+1)*pageRows < len(all) {
		data["Older"] = page + 1
	}
	return data
}

// newestFirst returns the runs that pass a test.
func newestFirst(runs []*history.Summary, keep func(*history.Summary) bool) (kept []*history.Summary) {
	for _, run := range slices.Backward(runs) {
		if keep(run) {
			kept = append(kept, run)
		}
	}
	return kept
}

func (s *Server) queries(r *http.Request, runs []*history.Summary) (fields, error) {
	search, running := strings.ToLower(r.FormValue("q")), s.History.Running()
	return paged(r, fields{"Title": "Queries", "Running": running, "Refresh": running != nil}, newestFirst(runs, func(run *history.Summary) bool {
		return search == "" || search == run.Status || strings.Contains(strings.ToLower(run.App+" "+run.Title), search)
	})), nil
}

// record is all that is stored of a run.
type record struct {
	*history.Summary
	*history.Details
}

func (s *Server) find(runs []*history.Summary, id string) (record, error) {
	at := slices.IndexFunc(runs, func(run *history.Summary) bool { return run.ID == id })
	if at < 0 {
		return record{}, errNotFound
	}
	details, err := s.History.Details(runs[at])
	return record{runs[at], details}, err
}

func (s *Server) query(r *http.Request, runs []*history.Summary) (fields, error) {
	run, err := s.find(runs, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	data := fields{"Title": "Query", "Run": run, "Timeline": newTimeline(run), "Graph": newGraph(run.Graph, run.Seconds)}
	data["Distributed"] = slices.ContainsFunc(run.Stages, func(stage alerts.Stage) bool { return stage.Tasks > 0 })
	for _, earlier := range slices.Backward(runs[:slices.Index(runs, run.Summary)]) {
		if earlier.Job == run.Job && run.Job != "" {
			data["Previous"] = earlier.ID
			break
		}
	}
	return data, nil
}

type job struct {
	Last         *history.Summary
	Runs, Alerts int64
}

func (s *Server) jobs(r *http.Request, runs []*history.Summary) (fields, error) {
	var all []*job
	byID := map[string]*job{}
	for _, run := range newestFirst(runs, func(run *history.Summary) bool { return run.Job != "" }) {
		if byID[run.Job] == nil {
			byID[run.Job] = &job{Last: run}
			all = append(all, byID[run.Job])
		}
		byID[run.Job].Runs++
		byID[run.Job].Alerts += int64(len(run.Alerts))
	}
	return paged(r, fields{"Title": "Jobs"}, all), nil
}

func (s *Server) job(r *http.Request, runs []*history.Summary) (fields, error) {
	own := newestFirst(runs, func(run *history.Summary) bool { return run.Job == r.PathValue("id") })
	if own == nil {
		return nil, errNotFound
	}
	recent := own[:min(len(own), trendRuns)]
	return paged(r, fields{"Title": "Job", "Last": own[0], "Trend": newTrend(recent), "Incidents": history.Incidents(recent...), "Compare": true}, own), nil
}

func (s *Server) alerts(r *http.Request, runs []*history.Summary) (fields, error) {
	incidents := history.Incidents(runs...)
	slices.Reverse(incidents)
	return paged(r, fields{"Title": "Alerts"}, incidents), nil
}

// pair is something of two runs.
type pair[T any] struct {
	Name string
	A, B T
}

func (s *Server) compare(r *http.Request, runs []*history.Summary) (fields, error) {
	a, err := s.find(runs, r.FormValue("a"))
	b, other := s.find(runs, r.FormValue("b"))
	if err = cmp.Or(err, other); err != nil {
		return nil, err
	}
	var stages []pair[alerts.Stage]
	for _, stage := range a.Stages {
		stages = append(stages, pair[alerts.Stage]{Name: stage.Name, A: stage})
	}
	for _, stage := range b.Stages {
		at := slices.IndexFunc(stages, func(p pair[alerts.Stage]) bool { return p.A.ID == stage.ID })
		if at < 0 {
			at, stages = len(stages), append(stages, pair[alerts.Stage]{Name: stage.Name})
		}
		if stages[at].B = stage; stages[at].Name != stage.Name {
			stages[at].Name += " → " + stage.Name
		}
	}
	var settings []pair[string]
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a.Settings)), maps.Keys(b.Settings))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if a.Settings[key] != b.Settings[key] {
			settings = append(settings, pair[string]{key, a.Settings[key], b.Settings[key]})
		}
	}
	return fields{"Title": "Two runs", "A": a, "B": b, "Stages": stages, "Settings": settings}, nil
}

func (s *Server) settings(*http.Request, []*history.Summary) (fields, error) {
	given := maps.Clone(s.History.Process)
	for key, value := range s.Settings {
		given[key] = conf.Redact(key, value)
	}
	declared := slices.DeleteFunc(slices.Clone(conf.Declared()), func(setting conf.Setting) bool {
		return setting.Doc == conf.OnlyDefault || setting.Doc == conf.ReadByClient || setting.Doc == conf.NoEffect
	})
	return fields{"Title": "Settings", "Given": given, "Declared": declared}, nil
}
