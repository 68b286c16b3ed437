package objstore

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"maps"
	"strings"
	"sync"
	"unique"
)

// Stores is the Store of every path, under some settings. Values are equal if their
// settings are, and print none of them. The zero value has only the standard credentials.
type Stores struct{ encoded unique.Handle[string] }

// settings are Hadoop's, such as fs.s3a.endpoint, in lower case.
type settings map[string]string

// With returns the stores under further settings. It takes those that begin with fs. or spark.hadoop.fs.
func (s Stores) With(given map[string]string) Stores {
	all := settings{}
	for key, value := range given {
		if key = strings.TrimPrefix(strings.ToLower(key), "spark.hadoop."); strings.HasPrefix(key, "fs.") {
			all[key] = strings.TrimSpace(value)
		}
	}
	if len(all) == 0 {
		return s
	}
	merged := s.settings()
	maps.Copy(merged, all)
	encoded, _ := json.Marshal(merged, json.Deterministic(true)) // settings arrive as valid text
	return Stores{unique.Make(string(encoded))}
}

func (s Stores) settings() settings {
	all := settings{}
	if s != (Stores{}) {
		_ = json.Unmarshal([]byte(s.encoded.Value()), &all) // With wrote it
	}
	return all
}

// MarshalBinary lets another process reach the same stores. The result holds their credentials.
func (s Stores) MarshalBinary() ([]byte, error) {
	return json.Marshal(s.settings(), json.Deterministic(true))
}

// UnmarshalBinary undoes MarshalBinary.
func (s *Stores) UnmarshalBinary(encoded []byte) error {
	var all map[string]string
	err := json.Unmarshal(encoded, &all)
	*s = Stores{}.With(all)
	return err
}

// providers open a bucket, by the schemes of its paths.
var providers = map[string]func(scheme, name string, given settings) (bucket, error){
	"s3": openS3, "s3a": openS3, "s3n": openS3, "gs": openGoogle, "abfs": openAzure, "abfss": openAzure,
}

// mostClients bounds the clients that are kept, since vended credentials make ever new ones.
const mostClients = 256

type clientKey struct {
	stores Stores
	origin string
}

var clients struct {
	sync.Mutex
	open map[clientKey]*Remote
}

// Remote returns the object store of a path.
func (s Stores) Remote(path string) *Remote {
	origin, _ := split(path)
	clients.Lock()
	defer clients.Unlock()
	key := clientKey{s, origin}
	if clients.open[key] == nil {
		if clients.open == nil || len(clients.open) == mostClients {
			clients.open = map[clientKey]*Remote{}
		}
		given := s.settings()
		clients.open[key] = &Remote{origin: origin, settings: given, connect: sync.OnceValues(func() (bucket, error) {
			scheme, name, _ := strings.Cut(origin, "://")
			if providers[scheme] == nil {
				return nil, fmt.Errorf("the file system `%s` is not supported", scheme)
			}
			return providers[scheme](scheme, name, given)
		})}
	}
	return clients.open[key]
}

func (s Stores) of(path string) Store {
	if IsRemote(path) {
		return s.Remote(path)
	}
	return local{}
}

// Stat implements Store.
func (s Stores) Stat(ctx context.Context, path string) (Object, error) {
	return s.of(path).Stat(ctx, path)
}

// Read implements Store.
func (s Stores) Read(ctx context.Context, path string) ([]byte, error) {
	return s.of(path).Read(ctx, path)
}

// ReadRange implements Store.
func (s Stores) ReadRange(ctx context.Context, path string, offset, size int64) ([]byte, error) {
	return s.of(path).ReadRange(ctx, path, offset, size)
}

// Names implements Store.
func (s Stores) Names(ctx context.Context, folder, from string) ([]string, error) {
	return s.of(folder).Names(ctx, folder, from)
}

// Walk implements Store.
func (s Stores) Walk(ctx context.Context, folder string, hidden func(string) bool) ([]Object, error) {
	return s.of(folder).Walk(ctx, folder, hidden)
}

// Create implements Store.
func (s Stores) Create(ctx context.Context, path string) (Upload, error) {
	return s.of(path).Create(ctx, path)
}

// Put implements Store.
func (s Stores) Put(ctx context.Context, path string, contents []byte) error {
	return s.of(path).Put(ctx, path, contents)
}

// PutIfAbsent implements Store.
func (s Stores) PutIfAbsent(ctx context.Context, path string, contents []byte) error {
	return s.of(path).PutIfAbsent(ctx, path, contents)
}

// Delete implements Store.
func (s Stores) Delete(ctx context.Context, path string) error { return s.of(path).Delete(ctx, path) }
