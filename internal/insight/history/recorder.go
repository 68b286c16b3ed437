package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"uuid"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/insight/alerts"
	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/insight/findings"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	mostWaiting = 256
	// These bound one record.
	mostTitleBytes, mostLineBytes, mostTextBytes = 160, 16 << 10, 1 << 20
)

// Running is a query that has not ended.
type Running struct {
	ID, App, Title string
	Started        time.Time
	Progress       *metrics.Progress
	Cancel         func()

	text     string
	settings map[string]string
}

// Finished is what a query leaves to be recorded. Its plan is nil if it failed before it had one.
type Finished struct {
	*Running
	findings.Subject
	Queued           time.Duration
	Rows, PeakMemory int64
	Err              error
}

// Recorder stores queries in the background, so that they do not wait for it. It is safe for concurrent use.
type Recorder struct {
	*Store
	// Process holds what the process was started with, to be recorded among each query's settings.
	Process map[string]string

	mutex    sync.Mutex
	running  map[string]*Running
	waiting  chan func()
	pending  atomic.Int64
	webhooks sync.WaitGroup
	warned   atomic.Bool
}

// NewRecorder returns one that adds to a store.
func NewRecorder(store *Store) *Recorder {
	r := &Recorder{Store: store, running: map[string]*Running{}, waiting: make(chan func(), mostWaiting)}
	return r
}

// later queues work, and sees to it that one goroutine is doing the queue.
func (r *Recorder) later(work func()) {
	if r.pending.Add(1) == 1 {
		go func() {
			for more := true; more; more = r.pending.Add(-1) > 0 {
				(<-r.waiting)()
			}
		}()
	}
	r.waiting <- work
}

// Flush waits until every query that has ended is stored.
func (r *Recorder) Flush() {
	done := make(chan struct{})
	r.later(func() { close(done) })
	<-done
}

// Close stores what is left, and delivers its alerts.
func (r *Recorder) Close() {
	r.Flush()
	r.webhooks.Wait()
}

// Begin lists a query as running, and returns the context to run it in.
func (r *Recorder) Begin(ctx context.Context, text string, started time.Time, settings map[string]string) (context.Context, *Running) {
	run := &Running{ID: uuid.New().String(), App: settings[conf.AppNameKey], Started: started, Progress: metrics.ProgressOf(ctx), text: text, settings: settings}
	ctx, run.Cancel = context.WithCancel(metrics.WithProgress(ctx, run.Progress))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.running[run.ID] = run
	return ctx, run
}

// Running returns the queries that have begun and not ended, oldest first.
func (r *Recorder) Running() (all []Running) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, run := range r.running {
		shown := *run
		redact, _ := newRedactor(run.settings)
		shown.Title = titleOf(redact.text(clip(run.text, mostTextBytes)))
		all = append(all, shown)
	}
	slices.SortFunc(all, func(a, b Running) int { return a.Started.Compare(b.Started) })
	return all
}

// End records a query. A failure to do so is logged once, and fails nothing.
func (r *Recorder) End(run *Finished) {
	run.Cancel()
	r.mutex.Lock()
	delete(r.running, run.ID)
	r.mutex.Unlock()
	r.later(func() {
		if err := r.record(run); err != nil && !r.warned.Swap(true) {
			slog.Warn("Queries are not being recorded: " + err.Error())
		}
	})
}

func titleOf(text string) string {
	return clip(strings.Join(strings.Fields(clip(text, 8*mostTitleBytes)), " "), mostTitleBytes)
}

func (r *Recorder) record(run *Finished) (err error) {
	defer sqlerr.Recover(&err)
	redact, settings := newRedactor(run.settings)
	maps.Copy(settings, r.Process)
	details := &Details{Text: redact.text(clip(run.text, mostTextBytes)), Settings: settings}
	summary := &Summary{
		ID: run.ID, App: redact.text(clip(run.App, mostTitleBytes)), Title: titleOf(details.Text), Started: run.Started, Status: Succeeded,
		Seconds: run.Elapsed.Seconds(), Rows: run.Rows, PeakMemory: run.PeakMemory,
	}
	if run.Err != nil {
		if summary.Status, details.Error = Failed, redact.text(clip(run.Err.Error(), mostLineBytes)); errors.Is(run.Err, sqlerr.Canceled) {
			summary.Status = Cancelled
		}
	}
	if run.Plan != nil {
		describe(run, redact, summary, details)
	} else if run.Err == nil {
		summary.Job = digest(run.App, withoutLiterals(run.text))
	}
	var watch func(*alerts.Watch)
	if run.Err == nil && (summary.BytesRead > 0 || run.Elapsed >= 10*time.Millisecond) {
		watch = func(w *alerts.Watch) {
			sla, _ := conf.ParseDuration(run.settings[conf.SLAKey]) // it was checked when it was set
			summary.Baseline = w.Baseline()
			summary.Alerts = w.Observe(alerts.Run{Seconds: summary.Seconds, Stages: details.Stages, Settings: settings}, sla)
		}
	}
	err = r.add(summary, details, watch)
	for _, incident := range Incidents(summary) {
		slog.Warn("Alert for " + cmp.Or(summary.App, "a query") + ": " + incident.Message)
		if address := run.settings[conf.WebhookKey]; address != "" {
			r.webhooks.Go(func() { deliver(address, incident) })
		}
	}
	return err
}

func withoutLiterals(text string) string {
	return numbers.ReplaceAllString(literals.ReplaceAllString(text, "?"), "0")
}

func describe(run *Finished, redact redactor, summary *Summary, details *Details) {
	printer := explain.Printer{Zone: run.Zone}
	initial := printer.Simple(run.Plan)
	details.FinalPlan = redact.lines(clip(initial, mostTextBytes))
	if printer.Replaced = run.Replaced; len(run.Replaced) > 0 {
		details.InitialPlan, details.FinalPlan = details.FinalPlan, redact.lines(clip(printer.Simple(run.Plan), mostTextBytes))
	}
	var whole piece
	details.Stages, details.Graph, whole = stagesOf(run, printer)
	redact.graph(details.Graph)
	// Without a name to go by, only queries that read the same are one job.
	if summary.Job = digest(run.App, whole.shape); run.App == "" {
		summary.Job = digest(whole.shape, withoutLiterals(cmp.Or(run.text, initial)))
	}
	summary.BytesRead = whole.scanned.BytesRead
	var names []string
	for i, stage := range details.Stages {
		details.Stages[i].Name, summary.Spilled = redact.text(stage.Name), summary.Spilled+stage.Spilled
		if stage.ID != stage.Name {
			names = append(names, details.Stages[i].Name)
		}
	}
	summary.Title = cmp.Or(summary.Title, titleOf(strings.Join(names, " → ")))
	for _, finding := range findings.Of(context.Background(), run.Subject) {
		finding.Operator, finding.Message = redact.text(finding.Operator), redact.text(clip(finding.Message, mostLineBytes))
		if details.Findings = append(details.Findings, finding); finding.Severity == findings.Warning {
			summary.Warnings++
		}
	}
}
