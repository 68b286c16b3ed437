package ui

import (
	"fmt"
	"slices"

	"github.com/carbidesql/carbide/internal/insight/alerts"
	"github.com/carbidesql/carbide/internal/insight/history"
)

// span is a stage's place in its query's time, in percent.
type span struct {
	alerts.Stage
	Left, Width float64
}

func newTimeline(run record) (spans []span) {
	percent := 100 / max(run.Seconds, 1e-9)
	for _, stage := range run.Stages {
		spans = append(spans, span{stage, min(stage.Start*percent, 99.5), max((stage.End-stage.Start)*percent, 0.5)})
	}
	return spans
}

// The plotting area of a trend, inside the view box that job.html gives.
const trendLeft, trendRight, trendTop, trendBottom = 70, 985, 12, 220

type trend struct {
	Points         []point
	Line, Baseline string
	Ticks          []tick
	First, Last    *history.Summary
}

type point struct {
	*history.Summary
	X, Y float64
}

type tick struct {
	Y     float64
	Label string
}

// newTrend takes runs with the newest first.
func newTrend(runs []*history.Summary) *trend {
	t, longest := &trend{First: runs[len(runs)-1], Last: runs[0]}, 1e-3
	for _, run := range runs {
		longest = max(longest, run.Seconds, run.Baseline)
	}
	height := func(seconds float64) float64 { return trendBottom - (trendBottom-trendTop)*seconds/longest }
	for quarter := range 5 {
		t.Ticks = append(t.Ticks, tick{height(longest * float64(quarter) / 4), seconds(longest * float64(quarter) / 4)})
	}
	for i, run := range slices.Backward(runs) {
		x := trendRight - (trendRight-trendLeft-15)*float64(i)/float64(max(len(runs)-1, 1))
		t.Points, t.Line = append(t.Points, point{run, x, height(run.Seconds)}), t.Line+fmt.Sprintf("%.1f,%.1f ", x, height(run.Seconds))
		if run.Baseline > 0 {
			t.Baseline += fmt.Sprintf("%.1f,%.1f ", x, height(run.Baseline))
		}
	}
	return t
}
