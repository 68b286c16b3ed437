package metrics

import (
	"context"
	"time"
)

type listingKey struct{}

// WithListingTime returns a context, for one goroutine, that adds up the time spent finding tables' files.
func WithListingTime(ctx context.Context, total *time.Duration) context.Context {
	return context.WithValue(ctx, listingKey{}, total)
}

// TimeListing counts the time until its result is called.
func TimeListing(ctx context.Context) (stop func()) {
	start := time.Now()
	return func() {
		if total, ok := ctx.Value(listingKey{}).(*time.Duration); ok {
			*total += time.Since(start)
		}
	}
}
