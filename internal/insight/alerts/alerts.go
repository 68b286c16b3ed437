// Package alerts notices that a job has become slower than it was, and says what changed.
package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	// leastRuns make a baseline, which is the median of the last keptRuns healthy ones.
	leastRuns, keptRuns = 5, 30
	// settledRuns at a new level make that the baseline.
	settledRuns = 5
	// A stage must lose leastSeconds, and leastShare of its job's time.
	leastSeconds, leastShare = 0.2, 0.05
	// jumpRatio is the least for one run to alert. Where something is known to have changed, or it lasts, it is evidentRatio.
	jumpRatio, evidentRatio = 1.5, 1.35
	driftRatio              = 1.5
)

// Stage is one part of one run.
type Stage struct {
	// ID is the same in every run of a job.
	ID      string  `json:"id"`
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	// Start and End are the seconds since the query began.
	Start float64 `json:"start,omitzero"`
	End   float64 `json:"end,omitzero"`

	Rows    int64 `json:"rows,omitzero"`
	Spilled int64 `json:"spilled,omitzero"`
	Peak    int64 `json:"peak,omitzero"`
	Columns int   `json:"columns,omitzero"`
	// These are of the scans below the stage. Filters counts those that can skip data.
	RowsRead   int64 `json:"rowsRead,omitzero"`
	BytesRead  int64 `json:"bytesRead,omitzero"`
	TableBytes int64 `json:"tableBytes,omitzero"`
	Filters    int   `json:"filters,omitzero"`
	// These are of a cluster. Skew is the most times that a partition of the stage's shuffles exceeded their mean.
	Tasks    int64   `json:"tasks,omitzero"`
	Shuffled int64   `json:"shuffled,omitzero"`
	Skew     float64 `json:"skew,omitzero"`
}

// Run is a query that succeeded.
type Run struct {
	Seconds  float64           `json:"seconds"`
	Stages   []Stage           `json:"stages"`
	Settings map[string]string `json:"settings"`
}

// Alert is one incident.
type Alert struct {
	// Kind is "jump", "drift" or "sla".
	Kind            string  `json:"kind"`
	Stage           string  `json:"stage"`
	Seconds         float64 `json:"seconds"`
	BaselineSeconds float64 `json:"baselineSeconds"`
	Causes          []Cause `json:"causes"`
	Message         string  `json:"message"`
}

// Watch is what is remembered of one job. The zero value has seen no run.
type Watch struct {
	// Healthy holds each stage's times, and Origin its baseline when drift was last judged from.
	Healthy map[string][]float64 `json:"healthy"`
	Origin  map[string]float64   `json:"origin"`
	// First and Last are the healthy runs that changes are told against.
	First *Run `json:"first"`
	Last  *Run `json:"last"`
	// Incident, while one is open, has its runs' times and what has been reported.
	Incident *incident `json:"incident"`
	Totals   []float64 `json:"totals"`
	// Overdue says that the SLA has been alerted on.
	Overdue bool `json:"overdue"`
}

type incident struct {
	Times  map[string][]float64 `json:"times"`
	Runs   int                  `json:"runs"`
	Causes []string             `json:"causes"`
	Worst  float64              `json:"worst"`
}

// slowdown is a stage beside its baseline.
type slowdown struct {
	Stage
	baseline float64
}

func (s slowdown) lost() float64 { return s.Seconds - s.baseline }

// Baseline returns the usual time of a whole run, or 0 while there are too few.
func (w *Watch) Baseline() (seconds float64) {
	for _, times := range w.Healthy {
		if len(times) >= leastRuns {
			seconds += median(times)
		}
	}
	return seconds
}

// Observe takes the job's next run. An SLA of zero is none.
func (w *Watch) Observe(run Run, sla time.Duration) (raised []Alert) {
	if w.Healthy == nil || w.Origin == nil {
		w.Healthy, w.Origin = map[string][]float64{}, map[string]float64{}
	}
	if slow := w.jumped(run); slow != nil {
		raised = w.noteIncident(run, slow)
	} else {
		w.Incident, w.Last, w.First = nil, &run, cmp.Or(w.First, &run)
		for _, stage := range run.Stages {
			w.Healthy[stage.ID] = last(append(w.Healthy[stage.ID], stage.Seconds), keptRuns)
		}
		raised = w.drifted(run)
	}
	w.Totals = last(append(w.Totals, run.Seconds), keptRuns)
	if late := w.late(sla.Seconds()); late != nil && raised == nil {
		raised = append(raised, *late)
	} else if late != nil {
		raised[0].Message += " " + late.Message
	}
	return raised
}

func (w *Watch) matters(s slowdown) bool {
	return s.lost() >= max(leastSeconds, leastShare*w.Baseline())
}

// jumped returns the stages that are slower than noise explains.
func (w *Watch) jumped(run Run) (slow []slowdown) {
	for _, stage := range run.Stages {
		times := w.Healthy[stage.ID]
		if len(times) < leastRuns {
			continue
		}
		s := slowdown{stage, median(times)}
		if !w.matters(s) {
			continue
		}
		// How far, in logarithms, the last few runs must be above those before them.
		beyond := func(count int, ratio, deviations float64) bool {
			before, recent := times[:len(times)-count+1], append(slices.Clone(times[len(times)-count+1:]), stage.Seconds)
			if len(before) < leastRuns {
				return false
			}
			uncertainty := noise(before) * math.Sqrt(1/float64(count)+1.5/float64(len(before)))
			return meanLog(recent)-logOf(median(before)) >= max(math.Log(ratio), deviations*uncertainty) && slices.Min(recent) > median(before)
		}
		evidence := w.Incident != nil || len(changes(w.Last, &run, stage.ID)) > 0
		if beyond(1, jumpRatio, 3.3) || beyond(2, evidentRatio, 3.45) || beyond(3, evidentRatio, 3.45) || evidence && beyond(1, evidentRatio, 2) {
			slow = append(slow, s)
		}
	}
	return slow
}

// noteIncident alerts once, and again only for a new cause or a further doubling.
func (w *Watch) noteIncident(run Run, slow []slowdown) (raised []Alert) {
	alert, isNew := describe("jump", slow, w.Last, &run), w.Incident == nil
	if isNew {
		w.Incident = &incident{Times: map[string][]float64{}}
	}
	open := w.Incident
	for _, cause := range alert.Causes {
		if !slices.Contains(open.Causes, cause.Kind) {
			isNew, open.Causes = true, append(open.Causes, cause.Kind)
		}
	}
	if isNew && run.Seconds > evidentRatio*open.Worst || run.Seconds > 2*open.Worst {
		raised, open.Worst = []Alert{alert}, run.Seconds
	}
	for _, stage := range run.Stages {
		open.Times[stage.ID] = append(open.Times[stage.ID], stage.Seconds)
	}
	if open.Runs++; open.Runs == settledRuns {
		w.Healthy, w.Origin, w.First, w.Last, w.Incident = open.Times, map[string]float64{}, &run, &run, nil
	}
	return raised
}

// drifted compares the last runs with the first, which a baseline that moves along would never do.
func (w *Watch) drifted(run Run) []Alert {
	var slow []slowdown
	for _, stage := range run.Stages {
		times := w.Healthy[stage.ID]
		if len(times) < 2*leastRuns {
			continue
		}
		// A job that has become faster is held to that.
		if origin := median(times); w.Origin[stage.ID] == 0 || len(times) == keptRuns && origin < w.Origin[stage.ID]/evidentRatio {
			w.Origin[stage.ID] = origin
		}
		stage.Seconds = median(last(times, 2*leastRuns-1))
		if s := (slowdown{stage, w.Origin[stage.ID]}); s.Seconds >= driftRatio*s.baseline && w.matters(s) {
			slow = append(slow, s)
		}
	}
	if slow == nil {
		return nil
	}
	alert := describe("drift", slow, w.First, &run)
	for id, times := range w.Healthy {
		w.Healthy[id], w.Origin[id] = last(times, leastRuns), median(last(times, leastRuns))
	}
	w.First = &run
	return []Alert{alert}
}

// horizon is how many runs ahead a trend is followed.
const horizon = 10

func (w *Watch) late(sla float64) *Alert {
	if sla == 0 {
		return nil
	}
	now := w.Totals[len(w.Totals)-1]
	level, slope := trend(w.Totals)
	alert := &Alert{Kind: "sla", Stage: "The query", Seconds: now, BaselineSeconds: median(w.Totals), Causes: []Cause{}}
	switch {
	case now > sla:
		alert.Message = fmt.Sprintf("The query took %s, over its SLA of %s.", spell(now), spell(sla))
	case level+slope*horizon > sla && slope > 0:
		alert.Message = fmt.Sprintf("The query took %s and gains %s a run, so it will cross its SLA of %s in about %.0f runs.",
			spell(now), spell(slope), spell(sla), max(math.Ceil((sla-level)/slope), 1))
	default:
		// Well clear of it, so that a job near the line does not alert again and again.
		w.Overdue = w.Overdue && slices.Max(last(w.Totals, leastRuns))+slope*2*horizon > sla
		return nil
	}
	if w.Overdue {
		return nil
	}
	if w.Overdue = true; w.First != nil && w.Last != nil && len(w.Last.Stages) > 0 {
		longest := slices.MaxFunc(w.Last.Stages, func(a, b Stage) int { return cmp.Compare(a.Seconds, b.Seconds) })
		alert.Causes = append(alert.Causes, changes(w.First, w.Last, longest.ID)...)
		alert.Message += " Its longest stage is " + longest.Name + "." + because(alert.Causes)
	}
	return alert
}

// describe blames the stage that spilled, or else the one that lost most.
func describe(kind string, slow []slowdown, before, now *Run) Alert {
	slices.SortStableFunc(slow, func(a, b slowdown) int {
		return cmp.Or(cmp.Compare(min(b.Spilled, 1), min(a.Spilled, 1)), cmp.Compare(b.lost(), a.lost()))
	})
	worst, causes := slow[0], map[string]Cause{}
	for _, s := range slices.Backward(slow) {
		for _, cause := range changes(before, now, s.ID) {
			causes[cause.Kind] = cause
		}
	}
	alert := Alert{Kind: kind, Stage: worst.Name, Seconds: worst.Seconds, BaselineSeconds: worst.baseline}
	alert.Causes = slices.SortedFunc(maps.Values(causes), func(a, b Cause) int {
		return slices.Index(causeOrder, a.Kind) - slices.Index(causeOrder, b.Kind)
	})
	verb := map[string]string{"jump": "took", "drift": "has drifted to"}[kind]
	alert.Message = fmt.Sprintf("%s %s %s, against a usual %s.", worst.Name, verb, spell(worst.Seconds), spell(worst.baseline))
	if len(slow) > 1 {
		var others []string
		for _, s := range slow[1:min(len(slow), 4)] {
			others = append(others, s.Name)
		}
		alert.Message += " Also slower: " + strings.Join(others, ", ") + "."
	}
	if alert.Message += because(alert.Causes); len(alert.Causes) == 0 {
		alert.Message += " Its input, plan and settings are as before, so look at the machine and its storage."
	}
	return alert
}
