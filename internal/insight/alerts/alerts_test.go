package alerts

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// job has three stages, of which the second is slowed by a factor.
func job(noise func() float64, factor float64) Run {
	var run Run
	for i, seconds := range []float64{2, 10 * factor, 5} {
		run.Stages = append(run.Stages, Stage{ID: fmt.Sprint(i), Name: fmt.Sprint("stage ", i), Seconds: seconds * noise()})
		run.Seconds += run.Stages[i].Seconds
	}
	return run
}

func TestNoiseSeldomAlertsAndADoublingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, model := range []struct {
		name  string
		noise func() float64
		// within is the number of slow runs that it may take. A doubling is only 3.5 deviations of the second model.
		within int
	}{
		{"within 20%", func() float64 { return 0.8 + 0.4*random.Float64() }, 1},
		{"a deviation of 20%", func() float64 { return math.Exp(0.2 * random.NormFloat64()) }, 3},
	} {
		const jobs, healthyRuns = 500, 40
		spurious, caught := 0, 0
		for range jobs {
			var w Watch
			for range healthyRuns {
				spurious += len(w.Observe(job(model.noise, 1), 0))
			}
			for range model.within {
				if raised := w.Observe(job(model.noise, 2), 0); len(raised) > 0 && raised[0].Stage == "stage 1" {
					caught++
					break
				}
			}
		}
		t.Logf("noise %s: %.2f%% of healthy runs alert, and %.1f%% of doublings", model.name, 100*float64(spurious)/(jobs*healthyRuns), 100*float64(caught)/jobs)
		if spurious*100 >= jobs*healthyRuns || caught*100 < jobs*95 {
			t.Fail()
		}
	}
}

// observe returns the alerts of some runs without noise.
func observe(w *Watch, runs int, sla time.Duration, factor func(run int) float64) (raised []Alert) {
	for run := range runs {
		raised = append(raised, w.Observe(job(func() float64 { return 1 }, factor(run)), sla)...)
	}
	return raised
}

func TestALastingJumpIsOneIncident(t *testing.T) {
	raised := observe(&Watch{}, 60, 0, func(run int) float64 { return map[bool]float64{true: 1, false: 3}[run < 5] })
	if len(raised) != 1 || raised[0].Kind != "jump" || raised[0].BaselineSeconds != 10 || raised[0].Seconds != 30 {
		t.Errorf("%+v", raised)
	}
}

func TestSlowDriftAlerts(t *testing.T) {
	if raised := observe(&Watch{}, 90, 0, func(run int) float64 { return 1 + 0.008*float64(run) }); len(raised) != 1 || raised[0].Kind != "drift" {
		t.Errorf("%+v", raised)
	}
}

func TestATrendAlertsBeforeItCrossesTheSLA(t *testing.T) {
	raised := observe(&Watch{}, 25, 20*time.Second, func(run int) float64 { return 1 + 0.01*float64(run) })
	if len(raised) != 1 || raised[0].Seconds >= 20 || !strings.Contains(raised[0].Message, "will cross its SLA") {
		t.Errorf("%+v", raised)
	}
}

func TestEachChangeIsNamed(t *testing.T) {
	usual := Stage{ID: "Join", Name: "BroadcastHashJoin", Seconds: 0.1, RowsRead: 100, BytesRead: 1000, TableBytes: 9000, Columns: 2, Filters: 1}
	for kind, change := range map[string]func(*Stage, map[string]string){
		"spill":   func(s *Stage, _ map[string]string) { s.Spilled = 1 },
		"input":   func(s *Stage, _ map[string]string) { s.RowsRead, s.BytesRead, s.TableBytes = 500, 5000, 13000 },
		"pruning": func(s *Stage, _ map[string]string) { s.RowsRead, s.BytesRead = 900, 9000 },
		"columns": func(s *Stage, _ map[string]string) { s.Columns = 9 },
		"join":    func(s *Stage, _ map[string]string) { s.Name = "SortMergeJoin" },
		"memory":  func(_ *Stage, settings map[string]string) { settings[MemoryKey] = "1g" },
		"setting": func(_ *Stage, settings map[string]string) { settings["spark.sql.adaptive.enabled"] = "false" },
	} {
		var w Watch
		for range leastRuns {
			w.Observe(Run{Seconds: 0.1, Stages: []Stage{usual}}, 0)
		}
		slow := Run{Seconds: 0.5, Stages: []Stage{usual}, Settings: map[string]string{}}
		slow.Stages[0].Seconds = 0.5
		change(&slow.Stages[0], slow.Settings)
		if raised := w.Observe(slow, 0); len(raised) != 1 || len(raised[0].Causes) != 1 || raised[0].Causes[0].Kind != kind {
			t.Errorf("%s: %+v", kind, raised)
		}
	}
}
