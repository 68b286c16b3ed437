// Package history records every query, and watches each job's runs for slowdowns.
package history

import (
	"time"

	"github.com/carbidesql/carbide/internal/insight/alerts"
	"github.com/carbidesql/carbide/internal/insight/findings"
)

// The ways a query ends.
const (
	Succeeded = "succeeded"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// Summary is what lists and trends need of a run.
type Summary struct {
	ID  string `json:"id"`
	App string `json:"app"`
	// Job is shared by the runs of one app whose plans have one shape.
	Job     string    `json:"job"`
	Title   string    `json:"title"`
	Started time.Time `json:"started"`
	Status  string    `json:"status"`
	Seconds float64   `json:"seconds"`
	// Baseline is the job's usual time before this run, if it had one.
	Baseline float64 `json:"baselineSeconds,omitzero"`

	Rows       int64 `json:"rows"`
	BytesRead  int64 `json:"bytesRead"`
	Spilled    int64 `json:"bytesSpilled"`
	PeakMemory int64 `json:"peakMemory"`
	Warnings   int   `json:"warnings"`

	Alerts []alerts.Alert `json:"alerts,omitempty"`

	place place
}

// Details is the rest of a run's record.
type Details struct {
	Text        string             `json:"text"`
	Error       string             `json:"error,omitzero"`
	Stages      []alerts.Stage     `json:"stages"`
	Findings    []findings.Finding `json:"findings"`
	Settings    map[string]string  `json:"settings"`
	FinalPlan   string             `json:"finalPlan"`
	InitialPlan string             `json:"initialPlan,omitzero"` // only if it differs
	Graph       *Operator          `json:"graph"`
}

// Operator is a node of the final plan.
type Operator struct {
	Name string `json:"name"`
	Line string `json:"line"`
	// Seconds is its share of the query's elapsed time.
	Seconds  float64          `json:"seconds"`
	Counters map[string]int64 `json:"counters"`
	Inputs   []*Operator      `json:"inputs,omitempty"`
}

// Incident is an alert with the run that raised it.
type Incident struct {
	Time  time.Time `json:"time"`
	App   string    `json:"app"`
	Job   string    `json:"job"`
	Query string    `json:"queryId"`
	alerts.Alert
}

// Incidents returns those of some runs, in their order.
func Incidents(runs ...*Summary) []Incident {
	incidents := []Incident{}
	for _, run := range runs {
		for _, alert := range run.Alerts {
			incidents = append(incidents, Incident{run.Started, run.App, run.Job, run.ID, alert})
		}
	}
	return incidents
}
