// Proxy stands before an object store or a catalog on this machine, and makes it slow or unreliable.
// It prints its address, and answers GET /.requests with those that it has passed on since it was last asked.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

type buffers struct{ sync.Pool }

func (b *buffers) Get() []byte  { return *b.Pool.Get().(*[]byte) }
func (b *buffers) Put(p []byte) { b.Pool.Put(&p) }

func main() {
	port := flag.Int("to", 8333, "the port of the server on 127.0.0.1")
	latency := flag.Duration("latency", 0, "the time to add to each request")
	faults := flag.Float64("faults", 0, "the share of requests that fail, hang or lose their reply")
	flag.Parse()

	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", *port)})
	forward.Transport = &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	forward.BufferPool, forward.ErrorLog = &buffers{sync.Pool{New: func() any { return new(make([]byte, 256<<10)) }}}, log.New(io.Discard, "", 0)
	var mutex sync.Mutex
	var seen []string
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		if r.URL.Path == "/.requests" {
			defer mutex.Unlock()
			_, _ = io.WriteString(w, strings.Join(seen, "\n"))
			seen = nil
			return
		}
		query, _ := url.QueryUnescape(r.URL.RawQuery)
		seen = append(seen, r.Method+" "+r.URL.Path+"?"+query)
		mutex.Unlock()
		if time.Sleep(*latency); rand.Float64() >= *faults {
			forward.ServeHTTP(w, r)
			return
		}
		misbehave(forward, w, r)
	})))
}

func misbehave(forward http.Handler, w http.ResponseWriter, r *http.Request) {
	switch rand.N(4) {
	case 0:
		http.Error(w, "", http.StatusServiceUnavailable)
		return
	case 1: // until the client gives up, or for a second
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-r.Context().Done():
		case <-time.After(time.Second):
		}
	case 2: // the request takes effect unseen
		forward.ServeHTTP(httptest.NewRecorder(), r)
	default: // and half of its reply arrives
		reply := httptest.NewRecorder()
		forward.ServeHTTP(reply, r)
		for name, values := range reply.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}
