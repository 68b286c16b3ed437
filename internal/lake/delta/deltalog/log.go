package deltalog

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Folder is the name of the log's folder inside the table's.
const Folder = "_delta_log"

const (
	versionDigits = 20
	hintName      = "_last_checkpoint"
)

// Log is the log of the table at one place, where there may be no table yet.
type Log struct {
	Store objstore.Stores
	// Root is the table's folder.
	Root string
}

// Open touches no file.
func Open(stores objstore.Stores, location string) (*Log, error) {
	root, err := objstore.Resolve(location)
	return &Log{stores, root}, err
}

func (l *Log) path(name string) string { return l.Root + "/" + Folder + "/" + name }

func commitName(version int64) string { return fmt.Sprintf("%0*d.json", versionDigits, version) }

// Locate returns the path of a file that the log names by a URI.
func (l *Log) Locate(uri string) (string, error) {
	path := uri
	if strings.Contains(uri, "%") {
		// Some writers leave a % of the name as it is.
		if decoded, err := url.PathUnescape(uri); err == nil {
			path = decoded
		}
	}
	if slash := strings.IndexByte(uri, '/'); slash == 0 || slash > 0 && uri[slash-1] == ':' && !strings.Contains(uri[:slash], "=") {
		return objstore.Resolve(path)
	}
	return l.Root + "/" + strings.TrimPrefix(path, "./"), nil
}

// URI spells a path, absolute or relative to the table's folder, as the log does.
func URI(path string) string {
	var uri strings.Builder
	if strings.HasPrefix(path, "/") {
		uri.WriteString("file://")
	} else if objstore.IsRemote(path) {
		return objstore.Escaped(path)
	}
	for _, c := range []byte(path) {
		if c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || strings.IndexByte("/-_.~=", c) >= 0 {
			uri.WriteByte(c)
		} else {
			fmt.Fprintf(&uri, "%%%02X", c)
		}
	}
	return uri.String()
}

// Key is a logical file: what an Add and its Remove have in common, however each spells the path.
type Key struct{ Path, Vector string }

// KeyOf returns the key of an Add or Remove.
func (l *Log) KeyOf(uri string, vector *DeletionVector) Key {
	if strings.ContainsAny(uri, "%:") || strings.HasPrefix(uri, "/") || strings.HasPrefix(uri, ".") {
		if path, err := l.Locate(uri); err == nil {
			uri = strings.TrimPrefix(path, l.Root+"/")
		}
	}
	return Key{uri, vector.ID()}
}

// Read returns the actions of a commit. The error wraps fs.ErrNotExist if there is none.
func (l *Log) Read(ctx context.Context, version int64) ([]Action, error) {
	return l.readJSON(ctx, l.path(commitName(version)))
}

func (l *Log) readJSON(ctx context.Context, path string) ([]Action, error) {
	contents, err := l.Store.Read(ctx, path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	actions, err := ParseActions(contents)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return actions, nil
}

func unreadable(path string, cause error) error {
	return sqlerr.DeltaCorruptLog.New("Cannot read %s of a Delta table's log: %w.", path, cause)
}

// ErrTaken says that another writer has committed the version.
var ErrTaken = errors.New("deltalog: the version is taken")

// ErrInDoubt marks a failure after which the commit may be in the table, so its files must stay.
var ErrInDoubt = errors.New("the commit may or may not have happened")

// Write commits the actions as a version. They must differ from those of any other writer.
func (l *Log) Write(ctx context.Context, version int64, actions []Action) error {
	contents, err := formatActions(actions)
	if err != nil {
		return sqlerr.TaskWriteFailed.New("Cannot describe the commit to %s: %w.", l.Root, err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// From here on a cancellation could only hide the outcome.
	ctx, path := context.WithoutCancel(ctx), l.path(commitName(version))
	failure := l.Store.PutIfAbsent(ctx, path, contents)
	if failure == nil {
		return nil
	}
	// A store can lose the reply to a write that it has made.
	switch found, err := l.Store.Read(ctx, path); {
	case err == nil && bytes.Equal(found, contents):
		return nil
	case err == nil, errors.Is(failure, fs.ErrExist):
		return ErrTaken
	default:
		return sqlerr.TaskWriteFailed.New("Cannot write %s: %w.", path, fmt.Errorf("%w; %w", failure, ErrInDoubt))
	}
}

// checkpoint is the files of a complete checkpoint.
type checkpoint struct {
	version int64
	names   []string
}

// listing is the log's files from some version on, each kind in ascending order.
type listing struct {
	names       []string
	commits     []int64
	checkpoints []checkpoint
}

// splitName returns the version that a file's name begins with, and what follows its dot.
func splitName(name string) (version int64, rest string, ok bool) {
	if len(name) <= versionDigits || name[versionDigits] != '.' {
		return 0, "", false
	}
	number, err := strconv.ParseUint(name[:versionDigits], 10, 63)
	return int64(number), name[versionDigits+1:], err == nil
}

func (l *Log) list(ctx context.Context, from int64) (*listing, error) {
	names, err := l.Store.Names(ctx, l.Root+"/"+Folder, fmt.Sprintf("%0*d", versionDigits, from))
	if err != nil {
		return nil, unreadable(l.path(""), err)
	}
	found := &listing{names: names}
	type parted struct {
		version int64
		of      int
	}
	parts := map[parted][]string{}
	for _, name := range names {
		version, rest, ok := splitName(name)
		if ok && rest == "json" {
			found.commits = append(found.commits, version)
		}
		if !ok || !strings.HasPrefix(rest, "checkpoint.") {
			continue
		}
		switch words := strings.Split(rest, "."); {
		case rest == "checkpoint.parquet", len(words) == 3 && len(words[1]) == 36 && (words[2] == "json" || words[2] == "parquet"):
			found.checkpoints = append(found.checkpoints, checkpoint{version, []string{name}})
		case len(words) == 4 && words[3] == "parquet":
			of, _ := strconv.Atoi(words[2]) // zero is never complete
			key := parted{version, of}
			if parts[key] = append(parts[key], name); len(parts[key]) == of {
				found.checkpoints = append(found.checkpoints, checkpoint{version, parts[key]})
			}
		}
	}
	return found, nil
}

// latest is -1 for a log without versions.
func (s *listing) latest() int64 {
	latest := int64(-1)
	if len(s.commits) > 0 {
		latest = s.commits[len(s.commits)-1]
	}
	if len(s.checkpoints) > 0 {
		latest = max(latest, s.checkpoints[len(s.checkpoints)-1].version)
	}
	return latest
}

// missing returns the first version from first to last that has no commit, or -1.
func (s *listing) missing(first, last int64) int64 {
	at, _ := slices.BinarySearch(s.commits, first)
	for version := first; version <= last; version, at = version+1, at+1 {
		if at >= len(s.commits) || s.commits[at] != version {
			return version
		}
	}
	return -1
}

// earliest returns the first version from which on all can be rebuilt, given a listing of the whole log.
func (s *listing) earliest() int64 {
	if s.missing(0, s.latest()) < 0 {
		return 0
	}
	for _, c := range s.checkpoints {
		if s.missing(c.version+1, s.latest()) < 0 {
			return c.version
		}
	}
	return s.latest()
}

// hint is the contents of the file that names a recent checkpoint.
type hint struct {
	Version int64 `json:"version"`
	Size    int64 `json:"size"`
	Bytes   int64 `json:"sizeInBytes,omitzero"`
	Files   int64 `json:"numOfAddFiles"`
}

// hinted returns 0 if the hint is missing or damaged, which only makes a listing longer.
func (l *Log) hinted(ctx context.Context) int64 {
	var h hint
	if contents, err := l.Store.Read(ctx, l.path(hintName)); err != nil || json.Unmarshal(contents, &h, lenient) != nil {
		return 0
	}
	return max(h.Version, 0)
}

// Exists reports whether there is a table.
func (l *Log) Exists(ctx context.Context) (bool, error) {
	if _, err := l.Store.Stat(ctx, l.path(commitName(0))); err == nil {
		return true, nil
	}
	found, err := l.list(ctx, 0)
	return err == nil && found.latest() >= 0, err
}
