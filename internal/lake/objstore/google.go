package objstore

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const googleScope = "https://www.googleapis.com/auth/devstorage.read_write"

// openGoogle uses Cloud Storage's XML interface, with Google's own credentials.
func openGoogle(_, name string, given settings) (bucket, error) {
	tokens, err := googleTokens(given)
	if err != nil {
		return nil, fmt.Errorf("there are no Google credentials: %w", err)
	}
	return newS3Bucket(name, cmp.Or(given["fs.gs.storage.root.url"], "storage.googleapis.com"), true, &minio.Options{
		Region: "auto", BucketLookup: minio.BucketLookupPath, Transport: googleTransport{given.transport(), tokens},
	})
}

func googleTokens(given settings) (oauth2.TokenSource, error) {
	switch keyFile := given["fs.gs.auth.service.account.json.keyfile"]; {
	case strings.EqualFold(given["fs.gs.auth.type"], "UNAUTHENTICATED"):
		return nil, nil
	case given["fs.gs.auth.access.token"] != "":
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: given["fs.gs.auth.access.token"]}), nil
	case keyFile != "":
		key, err := os.ReadFile(keyFile)
		if err != nil {
			return nil, err
		}
		account, err := google.JWTConfigFromJSON(key, googleScope)
		if err != nil {
			return nil, fmt.Errorf("%s is not the key of a service account", keyFile)
		}
		return account.TokenSource(context.Background()), nil
	}
	return google.DefaultTokenSource(context.Background(), googleScope)
}

type googleTransport struct {
	http.RoundTripper
	tokens oauth2.TokenSource // nil for a public bucket
}

func (t googleTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("X-Amz-Content-Sha256")
	if request.Method == http.MethodPut && request.Header.Get("If-None-Match") == "*" {
		request.Header.Del("If-None-Match")
		request.Header.Set("X-Goog-If-Generation-Match", "0")
	}
	if t.tokens == nil {
		return t.RoundTripper.RoundTrip(request)
	}
	return (&oauth2.Transport{Source: t.tokens, Base: t.RoundTripper}).RoundTrip(request)
}
