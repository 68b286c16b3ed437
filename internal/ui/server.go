// Package ui shows the history, and the queries that are running, as web pages.
// The pages are made on the server, and have no scripts.
package ui

import (
	"bytes"
	"context"
	"crypto/subtle"
	"embed"
	"errors"
	"html/template"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/insight/history"
)

//go:embed assets
var assets embed.FS

// templates are parsed at the first request, which most processes never get.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(spellings).ParseFS(assets, "assets/*.html"))
})

// Server has what the pages show.
type Server struct {
	History *history.Recorder
	// Settings are those that sessions start with, and Memory is their budget. Both are nil if only stored history is shown.
	Settings map[string]string
	Memory   *memory.Arbiter
	// Token, if set, is the password that a browser must give.
	Token string
}

var errNotFound = errors.New("nothing is stored under this address; it may have made room for newer queries")

// Serve answers browsers until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: s.Handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Handler returns all the routes.
func (s *Server) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", s.page("queries.html", s.queries))
	routes.Handle("GET /queries/{id}", s.page("query.html", s.query))
	routes.Handle("GET /jobs", s.page("jobs.html", s.jobs))
	routes.Handle("GET /jobs/{id}", s.page("job.html", s.job))
	routes.Handle("GET /alerts", s.page("alerts.html", s.alerts))
	routes.Handle("GET /compare", s.page("compare.html", s.compare))
	routes.Handle("GET /settings", s.page("settings.html", s.settings))
	routes.HandleFunc("POST /queries/{id}/cancel", s.cancel)
	routes.Handle("GET /metrics", s.prometheus())
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	routes.HandleFunc("GET /style.css", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/style.css") })
	return s.guard(http.NewCrossOriginProtection().Handler(routes))
}

// guard keeps out other sites, also one that has made its name resolve to this machine.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		_, password, _ := r.BasicAuth()
		switch origin := r.Header.Get("Origin"); {
		case !isLoopback(r.Host) || origin != "" && origin != "http://"+r.Host:
			http.Error(w, "Carbide's pages are only for localhost, and not for other sites.", http.StatusForbidden)
		case s.Token != "" && r.URL.Path != "/healthz" && subtle.ConstantTimeCompare([]byte(password), []byte(s.Token)) != 1:
			w.Header().Set("WWW-Authenticate", `Basic realm="Carbide"`)
			http.Error(w, "Give the server's token as the password.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// fields are what a template is given.
type fields map[string]any

func (s *Server) page(name string, fill func(r *http.Request, runs []*history.Summary) (fields, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var data fields
		var text bytes.Buffer
		runs, err := s.runs()
		if err == nil {
			data, err = fill(r, runs)
		}
		if err == nil {
			err = templates().ExecuteTemplate(&text, name, data)
		}
		switch {
		case errors.Is(err, errNotFound):
			http.Error(w, err.Error(), http.StatusNotFound)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = text.WriteTo(w) // the browser has gone
		}
	}
}

func (s *Server) runs() ([]*history.Summary, error) {
	s.History.Flush()
	return s.History.Runs()
}

func (s *Server) cancel(w http.ResponseWriter, r *http.Request) {
	for _, run := range s.History.Running() {
		if run.ID == r.PathValue("id") {
			run.Cancel()
		}
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
