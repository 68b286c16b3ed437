package metrics

import (
	"context"
	"sync/atomic"
)

// Progress counts the morsels of the pipelines that have started so far.
type Progress struct{ Known, Started, Done atomic.Int64 }

type progressKey struct{}

// WithProgress returns a context whose queries count their work in p.
func WithProgress(ctx context.Context, p *Progress) context.Context {
	return context.WithValue(ctx, progressKey{}, p)
}

// ProgressOf returns the context's counters, or new ones that nobody reads.
func ProgressOf(ctx context.Context) *Progress {
	if p, ok := ctx.Value(progressKey{}).(*Progress); ok {
		return p
	}
	return &Progress{}
}
