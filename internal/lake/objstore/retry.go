package objstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

const (
	defaultAttempts = 10
	// defaultPatience is how long a request may make no progress.
	defaultPatience = 30 * time.Second
	firstBackoff    = 10 * time.Millisecond
	longestBackoff  = 5 * time.Second
)

// refusal is a store's answer other than success. It holds nothing of the request, which has credentials in it.
type refusal struct {
	status int
	code   string
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("the store answered %d %s", r.status, cmp.Or(r.code, http.StatusText(r.status)))
	if r.status == http.StatusUnauthorized || r.status == http.StatusForbidden {
		text += "; check the credentials and what they are allowed"
	}
	return text
}

func (r *refusal) Is(target error) bool {
	return target == fs.ErrNotExist && r.status == http.StatusNotFound
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	return 0
}

// final is an error that another attempt would meet too.
type final struct{ error }

// byChance reports whether a request is worth repeating. A 409 says that another write to the key was under way.
func byChance(err error) bool {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status >= 500 && refused.status != http.StatusNotImplemented || refused.code == "RequestTimeout" ||
			refused.status == http.StatusRequestTimeout || refused.status == http.StatusConflict || refused.status == http.StatusTooManyRequests
	}
	_, isFinal := errors.AsType[final](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !isFinal && !untrusted
}

// Backoff waits before the attempt after the one given, which counts from 0.
func Backoff(ctx context.Context, attempt int) error {
	limit := min(firstBackoff<<min(attempt, 16), longestBackoff)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(limit/2 + rand.N(limit/2)):
		return nil
	}
}

func (r *Remote) retry(ctx context.Context, request func(bucket) error) error {
	b, err := r.connect()
	if err != nil {
		return err
	}
	attempts, err := strconv.Atoi(r.settings["fs.s3a.attempts.maximum"])
	if err != nil {
		attempts = defaultAttempts
	}
	for attempt := 0; ; attempt++ {
		if err = request(b); err == nil || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			return err
		}
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // the URL may have a signature in it
		}
		if !byChance(err) {
			return err
		} else if attempt+1 >= attempts {
			return fmt.Errorf("%w, on each of %d attempts", err, attempt+1)
		}
		if err := Backoff(ctx, attempt); err != nil {
			return err
		}
	}
}

var connections = sync.OnceValue(func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost, t.DisableCompression = 0, 2*Concurrency, true
	// One HTTP/2 connection would carry all ranges at the speed of one.
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	return t
})

// Impatient is a transport that gives up a request when no byte has moved for so long.
type Impatient time.Duration

func (s settings) transport() Impatient {
	text := s["fs.s3a.connection.timeout"]
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	if patience, err := time.ParseDuration(text); err == nil && patience > 0 {
		return Impatient(patience)
	}
	return Impatient(defaultPatience)
}

// RoundTrip implements http.RoundTripper.
func (patience Impatient) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(time.Duration(patience), func() { cancel(fmt.Errorf("there was no answer for %s", time.Duration(patience))) })
	progress, done := func() { timer.Reset(time.Duration(patience)) }, func() { timer.Stop(); cancel(nil) }
	if request = request.WithContext(ctx); request.Body != nil && request.Body != http.NoBody {
		request.Body = watched{request.Body, progress, func() {}}
	}
	response, err := connections().RoundTrip(request)
	if err != nil {
		done()
		return nil, err
	}
	response.Body = watched{response.Body, progress, done}
	return response, nil
}

type watched struct {
	io.ReadCloser
	progress, done func()
}

func (w watched) Read(buffer []byte) (int, error) {
	w.progress()
	return w.ReadCloser.Read(buffer)
}

func (w watched) Close() error {
	defer w.done()
	return w.ReadCloser.Close()
}
