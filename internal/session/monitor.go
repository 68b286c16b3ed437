package session

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/insight/alerts"
	"github.com/carbidesql/carbide/internal/insight/findings"
	"github.com/carbidesql/carbide/internal/insight/history"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// Record has the engine's queries recorded under CARBIDE_HOME, until its result is called.
// It takes the budget as the user gave it, and must be called before any query runs.
func (e *Engine) Record(budget int64) (stop func(), _ error) {
	home, err := conf.Home()
	if err != nil {
		return nil, err
	}
	e.recorder = history.NewRecorder(history.Open(home))
	e.recorder.Process = map[string]string{
		alerts.MemoryKey: metrics.Bytes.Format(cmp.Or(budget, DefaultBudget())), "--threads": strconv.Itoa(e.resources.Threads),
	}
	return e.recorder.Close, nil
}

// History returns the engine's recorder, or nil.
func (s *Session) History() *history.Recorder { return s.engine.recorder }

type requestKey struct{}

// NewRequest returns a context in which queries are recorded under a text or,
// if that is empty, under the first SQL that is parsed in it.
func NewRequest(ctx context.Context, text string) context.Context {
	ctx = context.WithValue(ctx, requestKey{}, new(atomic.Pointer[string]))
	requestText(ctx, text)
	return ctx
}

// requestText offers a text for the request, and returns the one that it has.
func requestText(ctx context.Context, offered string) string {
	text, ok := ctx.Value(requestKey{}).(*atomic.Pointer[string])
	if !ok {
		return offered
	}
	if offered != "" {
		text.CompareAndSwap(nil, &offered)
	}
	if first := text.Load(); first != nil {
		return *first
	}
	return ""
}

// origin is where a query came from, and the time that its analysis took.
type origin struct {
	text              string
	store             *conf.Store
	analysis, listing time.Duration
}

// watched is a run whose times are being taken.
type watched struct {
	history.Finished
	started  time.Time
	recorder *history.Recorder // nil unless the run is recorded
}

// watch counts the query's analysis as if it had just happened.
func (q *Query) watch(ctx context.Context) (context.Context, *watched) {
	w := &watched{started: time.Now().Add(-q.origin.analysis)}
	w.Zone, w.Listing = q.settings.TimeZone, q.origin.listing
	if settings := q.origin.store.All(); q.engine.recorder != nil && ctx.Value(pieceKey{}) == nil && !strings.EqualFold(strings.TrimSpace(settings[conf.HistoryKey]), "false") {
		w.recorder = q.engine.recorder
		ctx, w.Running = w.recorder.Begin(ctx, q.origin.text, w.started, settings)
	}
	return ctx, w
}

type pieceKey struct{}

// asOne records some queries as one run, without a plan. Each for itself, the pieces
// of a statement would flood the history and be taken for runs of one job.
func (q *Query) asOne(ctx context.Context, pieces func(context.Context) error) error {
	ctx, w := q.watch(ctx)
	err := pieces(context.WithValue(ctx, pieceKey{}, true))
	w.end(exec.Profile{}, err)
	return err
}

func (w *watched) planned(plan physical.Plan) {
	w.Plan, w.Planning = plan, time.Since(w.started)-w.Listing
}

func (w *watched) delivering(emit func(*vector.Batch) error) func(*vector.Batch) error {
	return func(batch *vector.Batch) error {
		start := time.Now()
		defer func() { w.Rows, w.Delivery = w.Rows+int64(batch.Len), w.Delivery+time.Since(start) }()
		return emit(batch)
	}
}

func (w *watched) end(profile exec.Profile, err error) findings.Subject {
	w.Metrics, w.Replaced, w.Queued, w.PeakMemory = profile.Metrics, profile.Replaced, profile.Queued, profile.PeakMemory
	if w.Err, w.Elapsed = err, time.Since(w.started); w.recorder != nil {
		w.recorder.End(&w.Finished)
	}
	return w.Subject
}
