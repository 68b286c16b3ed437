package objstore_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/carbidesql/carbide/internal/lake/objstore"
)

// standIn is one bucket of the XML protocol that S3 and Google share. It lists two keys at a time.
type standIn struct {
	mutex          sync.Mutex
	objects, parts map[string][]byte
	// isConditional reports whether a request must not replace an object.
	isConditional func(http.Header) bool
	// meddle, if set, may answer a request itself, before or after serve.
	meddle func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc)
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.meddle != nil {
		s.meddle(w, r, s.serve)
	} else {
		s.serve(w, r)
	}
}

func (s *standIn) serve(w http.ResponseWriter, r *http.Request) {
	key, query := strings.TrimPrefix(r.URL.Path, "/lake/"), r.URL.Query()
	body, _ := io.ReadAll(r.Body)
	contents, exists := s.objects[key]
	w.Header().Set("ETag", `"tag"`)
	switch {
	case query.Has("list-type"):
		s.list(w, query.Get("prefix"), cmp.Or(query.Get("continuation-token"), query.Get("start-after")))
	case query.Has("uploads"):
		_, _ = io.WriteString(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case query.Has("partNumber"):
		s.parts[query.Get("partNumber")] = body
	case query.Has("uploadId"):
		for _, number := range slices.Sorted(maps.Keys(s.parts)) {
			s.objects[key] = append(s.objects[key], s.parts[number]...)
		}
		_, _ = io.WriteString(w, "<CompleteMultipartUploadResult><Bucket>b</Bucket></CompleteMultipartUploadResult>")
	case r.Method == http.MethodPut && exists && s.isConditional(r.Header):
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
	case r.Method == http.MethodPut:
		s.objects[key] = body
	case !exists:
		refuse(w, http.StatusNotFound, "NoSuchKey")
	case r.Method == http.MethodDelete:
		delete(s.objects, key)
		w.WriteHeader(http.StatusNoContent)
	default:
		http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(contents))
	}
}

func (s *standIn) list(w io.Writer, prefix, after string) {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(s.objects)), func(key string) bool { return key <= after || !strings.HasPrefix(key, prefix) })
	page := "<ListBucketResult>"
	if len(keys) > 2 {
		keys, page = keys[:2], page+"<IsTruncated>true</IsTruncated><NextContinuationToken>"+keys[1]+"</NextContinuationToken>"
	}
	for _, key := range keys {
		page += fmt.Sprintf("<Contents><Key>%s</Key><Size>%d</Size></Contents>", key, len(s.objects[key]))
	}
	_, _ = io.WriteString(w, page+"</ListBucketResult>")
}

// start gives every store an endpoint and credentials, so that none looks for the machine's.
func start(t *testing.T) (*standIn, objstore.Stores) {
	s := &standIn{objects: map[string][]byte{}, parts: map[string][]byte{}, isConditional: func(h http.Header) bool { return h.Get("If-None-Match") == "*" }}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return s, objstore.Stores{}.With(map[string]string{
		"fs.s3a.endpoint": server.URL, "fs.s3a.access.key": "key", "fs.s3a.secret.key": "hunter2", "fs.s3a.path.style.access": "true",
		"fs.gs.storage.root.url": server.URL, "fs.gs.auth.access.token": "hunter2",
	})
}

func TestEveryRequest(t *testing.T) {
	for _, scheme := range []string{"s3", "gs"} {
		s, stores := start(t)
		if scheme == "gs" {
			s.isConditional = func(h http.Header) bool { return h.Get("X-Goog-If-Generation-Match") == "0" }
			s.meddle = func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
				if serve(w, r); r.Header.Get("Authorization") != "Bearer hunter2" {
					t.Errorf("%s %s has no token", r.Method, r.URL)
				}
			}
		}
		ctx, folder, large := t.Context(), scheme+"://lake/t", bytes.Repeat([]byte("0123456789"), 1<<20)
		upload, err := stores.Create(ctx, folder+"/large")
		for piece := range slices.Chunk(large, 1<<20) {
			_, failure := upload.Write(piece)
			err = errors.Join(err, failure)
		}
		_, failure := upload.Finish()
		for _, name := range []string{"a", "b", "c", "d"} {
			err = errors.Join(err, failure, stores.PutIfAbsent(ctx, folder+"/"+name, []byte(name)))
		}
		if err = errors.Join(err, stores.Delete(ctx, folder+"/c"), stores.Delete(ctx, folder+"/c")); err != nil || len(s.parts) != 2 {
			t.Fatal(scheme, len(s.parts), err)
		}
		if names, err := stores.Names(ctx, folder, ""); !slices.Equal(names, []string{"a", "b", "d", "large"}) {
			t.Error(scheme, names, err)
		}
		if got, err := stores.ReadRange(ctx, folder+"/large", 8<<20-2, 4); string(got) != "6789" {
			t.Error(scheme, got, err)
		}
		if err := stores.PutIfAbsent(ctx, folder+"/a", []byte("other")); !errors.Is(err, fs.ErrExist) {
			t.Error(scheme, "a second creation gave", err)
		}
		if _, err := stores.Stat(ctx, folder+"/c"); !errors.Is(err, fs.ErrNotExist) {
			t.Error(scheme, "a deleted object gave", err)
		}
	}
}

func TestACommitKnowsWhetherItWon(t *testing.T) {
	for name, c := range map[string]struct {
		first func(s *standIn, w http.ResponseWriter)
		want  error
	}{
		"its reply is lost": {func(s *standIn, w http.ResponseWriter) {
			s.objects["t/1"] = []byte("mine")
			refuse(w, http.StatusBadGateway, "")
		}, nil},
		"another write is under way and fails": {func(_ *standIn, w http.ResponseWriter) { refuse(w, http.StatusConflict, "ConditionalRequestConflict") }, nil},
		"another write is under way and wins": {func(s *standIn, w http.ResponseWriter) {
			s.objects["t/1"] = []byte("theirs")
			refuse(w, http.StatusConflict, "ConditionalRequestConflict")
		}, fs.ErrExist},
	} {
		s, stores := start(t)
		met := false
		s.meddle = func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			if met || r.URL.Path != "/lake/t/1" {
				serve(w, r)
				return
			}
			met = true
			c.first(s, w)
		}
		if err := stores.PutIfAbsent(t.Context(), "s3://lake/t/1", []byte("mine")); !errors.Is(err, c.want) || (err == nil) != (string(s.objects["t/1"]) == "mine") {
			t.Errorf("when %s, got %v and the object %q", name, err, s.objects["t/1"])
		}
	}
}

func TestAStoreThatIgnoresConditionsGetsNoCommit(t *testing.T) {
	s, stores := start(t)
	s.isConditional = func(http.Header) bool { return false }
	if err := stores.PutIfAbsent(t.Context(), "s3://lake/t/1", nil); err == nil || !strings.Contains(err.Error(), "ignores conditional writes") || len(s.objects) > 0 {
		t.Errorf("got %v, and the objects %v", err, s.objects)
	}
}
