package ui

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/carbidesql/carbide/internal/insight/history"
)

// mostLabelled bounds the series for apps and jobs, of which the most recent are kept.
const mostLabelled = 500

// collector counts each stored run once, whichever process ran it.
type collector struct {
	server *Server
	mutex  sync.Mutex
	last   *history.Summary
	apps   map[string]bool

	queries, seconds, read, spilled, alerts *prometheus.CounterVec
	latest, baseline                        *prometheus.Desc
}

func (s *Server) prometheus() http.Handler {
	registry := prometheus.NewRegistry()
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: "carbide_" + name + "_total", Help: help}, append([]string{"app"}, labels...))
	}
	gauge := func(name, help string, value func() float64) {
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "carbide_" + name, Help: help}, value))
	}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), &collector{
		server: s, apps: map[string]bool{},
		queries: counter("queries", "Queries that have ended.", "status"), seconds: counter("query_seconds", "The time that they took."),
		read: counter("read_bytes", "What they read."), spilled: counter("spilled_bytes", "What they spilled."),
		alerts:   counter("alerts", "Slowdowns that were noticed.", "kind"),
		latest:   prometheus.NewDesc("carbide_job_seconds", "The time of a named job's last run.", []string{"app", "shape"}, nil),
		baseline: prometheus.NewDesc("carbide_job_baseline_seconds", "Its usual time.", []string{"app", "shape"}, nil),
	})
	gauge("running_queries", "Queries that this process is running.", func() float64 { return float64(len(s.History.Running())) })
	if s.Memory != nil {
		gauge("memory_used_bytes", "What queries and cached rows hold of the budget.", func() float64 { return float64(s.Memory.Used()) })
		gauge("memory_limit_bytes", "The budget.", func() float64 { return float64(s.Memory.Limit()) })
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Describe implements prometheus.Collector, as an unchecked one.
func (c *collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c *collector) Collect(out chan<- prometheus.Metric) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	runs, err := c.server.runs()
	if err != nil {
		out <- prometheus.NewInvalidMetric(c.latest, err)
		return
	}
	jobs, isNew := map[string]bool{}, true
	for _, run := range newestFirst(runs, func(*history.Summary) bool { return true }) {
		if isNew = isNew && run != c.last; isNew {
			c.count(run)
		}
		if run.App != "" && run.Baseline > 0 && !jobs[run.Job] && len(jobs) < mostLabelled {
			jobs[run.Job] = true
			out <- prometheus.MustNewConstMetric(c.latest, prometheus.GaugeValue, run.Seconds, run.App, run.Job)
			out <- prometheus.MustNewConstMetric(c.baseline, prometheus.GaugeValue, run.Baseline, run.App, run.Job)
		}
	}
	if len(runs) > 0 {
		c.last = runs[len(runs)-1]
	}
	for _, counters := range []*prometheus.CounterVec{c.queries, c.seconds, c.read, c.spilled, c.alerts} {
		counters.Collect(out)
	}
}

func (c *collector) count(run *history.Summary) {
	app := run.App
	if !c.apps[app] && len(c.apps) >= mostLabelled {
		app = "other"
	}
	c.apps[app] = true
	c.queries.WithLabelValues(app, run.Status).Inc()
	c.seconds.WithLabelValues(app).Add(run.Seconds)
	c.read.WithLabelValues(app).Add(float64(run.BytesRead))
	c.spilled.WithLabelValues(app).Add(float64(run.Spilled))
	c.alerts.WithLabelValues(app, "jump") // so that the first alert shows as an increase
	for _, alert := range run.Alerts {
		c.alerts.WithLabelValues(app, alert.Kind).Inc()
	}
}
