package objstore

import (
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// A path is either absolute and local, or scheme://bucket/key with nothing escaped.

var schemePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):/`)

// IsRemote reports whether a path that Resolve has returned is in an object store.
func IsRemote(path string) bool { return path != "" && path[0] != '/' && strings.Contains(path, "://") }

// split returns scheme://bucket, which is empty for a local path, and the rest from its slash on.
func split(whole string) (origin, rest string) {
	if !IsRemote(whole) {
		return "", whole
	}
	start := strings.Index(whole, "://") + len("://")
	if slash := strings.IndexByte(whole[start:], '/'); slash >= 0 {
		return whole[:start+slash], whole[start+slash:]
	}
	return whole, "/"
}

// Join is filepath.Join for any path.
func Join(folder string, names ...string) string {
	origin, rest := split(folder)
	if rest = path.Join(append([]string{rest}, names...)...); origin != "" && rest == "/" {
		return origin
	}
	return origin + rest
}

// Dir is filepath.Dir for any path. That of a bucket is the bucket.
func Dir(path string) string { return Join(path, "..") }

// URI spells a path as Spark shows it.
func URI(path string) string {
	if IsRemote(path) {
		return path
	}
	return "file:" + path
}

// Escaped returns a path as a URL.
func Escaped(path string) string {
	origin, rest := split(path)
	if origin == "" {
		origin = "file://"
	}
	return origin + (&url.URL{Path: rest}).EscapedPath()
}

// Resolve returns the path that a user's path or URI names.
func Resolve(given string) (string, error) {
	if given == "" {
		return "", sqlerr.PathNotFound.New("The path is empty.")
	}
	local := given
	if match := schemePattern.FindStringSubmatch(given); match != nil {
		scheme, rest := strings.ToLower(match[1]), given[len(match[1])+1:]
		below, hasHost := strings.CutPrefix(rest, "//")
		host, key, _ := strings.Cut(below, "/")
		switch {
		case scheme == "file" && !hasHost:
			local = rest
		case scheme == "file" && (host == "" || host == "localhost"):
			local = "/" + key
		case scheme == "file":
			return "", sqlerr.PathNotFound.New("%s names the host `%s`. A local path begins with file:///.", given, host)
		case providers[scheme] == nil:
			return "", sqlerr.Unsupported.New("The file system `%s` is not supported. Use a local path, s3://, s3a://, gs:// or abfss://.", scheme)
		case !hasHost || host == "":
			return "", sqlerr.PathNotFound.New("A path in `%s` has the form %[1]s://bucket/path.", scheme)
		case strings.Contains(host, ":"):
			return "", sqlerr.PathNotFound.New("A path in `%s` cannot hold credentials or a port. Give them as settings.", scheme)
		default:
			return scheme + "://" + host + strings.TrimRight("/"+key, "/"), nil
		}
	}
	absolute, err := filepath.Abs(local)
	if err != nil {
		return "", sqlerr.PathNotFound.New("Cannot find %s: %w.", given, err)
	}
	return absolute, nil
}
