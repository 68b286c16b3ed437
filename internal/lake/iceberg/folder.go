package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	metadataFolder = "/metadata"
	metadataSuffix = ".metadata.json"
	hintName       = "version-hint.text"
)

// ErrUnlisted marks a failure that leaves open whether there is a table.
var ErrUnlisted = errors.New("it cannot be listed")

// folder is a table that is its own catalog: its version N is the file metadata/vN.metadata.json.
type folder struct {
	stores objstore.Stores
	root   string
	// chosen, if set, is the metadata file that the user named.
	chosen string
}

// At returns the home of the table at a folder, or of the version in a metadata file.
func At(stores objstore.Stores, location string) (Home, error) {
	path, err := objstore.Resolve(location)
	if strings.HasSuffix(strings.TrimSuffix(path, ".gz"), metadataSuffix) {
		return folder{stores, objstore.Dir(objstore.Dir(path)), path}, err
	}
	return folder{stores: stores, root: path}, err
}

func (f folder) path(name string) string { return f.root + metadataFolder + "/" + name }

func versionName(number int) string { return "v" + strconv.Itoa(number) + metadataSuffix }

// metadataName matches the files of a folder's own versions, and those that a catalog has numbered.
var metadataName = regexp.MustCompile(`^(?:v(\d{1,9})|(\d{1,9})-[-0-9a-f]{36})(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

func (f folder) Load(ctx context.Context) (*Version, error) {
	if f.chosen != "" {
		return f.read(ctx, f.chosen, -1)
	}
	// A hint may lag, but saves listing a folder that holds every manifest too.
	if hint, err := f.stores.Read(ctx, f.path(hintName)); err == nil {
		if number, err := strconv.Atoi(strings.TrimSpace(string(hint))); err == nil {
			if version := f.ifNewest(ctx, number); version != nil {
				return version, nil
			}
		}
	}
	names, err := f.stores.Names(ctx, f.root+metadataFolder, "")
	if err != nil {
		return nil, invalid(f.root+metadataFolder, fmt.Errorf("%w: %w", ErrUnlisted, err))
	}
	var newest []string
	greatest, own := -1, false
	for _, name := range names {
		if match := metadataName.FindStringSubmatch(name); match != nil {
			if number, _ := strconv.Atoi(match[1] + match[2]); number > greatest {
				greatest, newest, own = number, []string{name}, match[1] != ""
			} else if number == greatest {
				newest = append(newest, name)
			}
		}
	}
	switch {
	case len(newest) == 0:
		return nil, nil
	case len(newest) > 1:
		return nil, sqlerr.IcebergMetadata.New("Only its catalog knows whether %s or %s is the current version of %s. Read it through that, or name the file.", newest[0], newest[1], f.root)
	case !own:
		greatest = -1
	}
	return f.read(ctx, f.path(newest[0]), greatest)
}

// ifNewest returns nil unless a version can be read and has none after it.
func (f folder) ifNewest(ctx context.Context, number int) (version *Version) {
	later := []string{versionName(number + 1), "v" + strconv.Itoa(number+1) + ".gz" + metadataSuffix}
	err := files.EachAt(ctx, f.root, 1+len(later), func(i int) (err error) {
		if i == len(later) {
			version, err = f.read(ctx, f.path(versionName(number)), number)
		} else if _, err := f.stores.Stat(ctx, f.path(later[i])); !errors.Is(err, fs.ErrNotExist) {
			return errTaken
		}
		return err
	})
	if err != nil {
		return nil
	}
	return version
}

// read gives a version that the folder does not govern a negative number.
func (f folder) read(ctx context.Context, path string, number int) (*Version, error) {
	contents, err := f.stores.Read(ctx, path)
	if errors.Is(err, fs.ErrNotExist) && f.chosen != "" {
		return nil, nil
	}
	version := &Version{Stores: f.stores, file: path, number: number}
	if err == nil {
		version.Metadata, err = spec.Parse(contents)
	}
	if err != nil {
		return nil, invalid(path, err)
	}
	return version, nil
}

func (f folder) Stage(_ context.Context, draft *spec.Metadata) (*Version, error) {
	if given, _ := objstore.Resolve(draft.Location); f.chosen != "" || draft.Location != "" && given != f.root {
		return nil, sqlerr.IcebergValidation.New("A table without a REST catalog is at %s, and cannot have another location.", f.root)
	}
	draft.Location = f.root
	return &Version{Metadata: draft, Stores: f.stores}, nil
}

// checkChangeable refuses a version whose table has a catalog, which would not learn of a commit.
func (v *Version) checkChangeable() error {
	if v.number < 0 {
		return sqlerr.NotChangeable.New("%s was opened by its metadata file, or belongs to a catalog. Change it through that catalog.", v.Location)
	}
	return nil
}

const defaultPreviousFiles = 100

func (f folder) Commit(ctx context.Context, base *Version, next *spec.Metadata) error {
	number := 1
	if base != nil {
		if strings.Contains(path.Base(base.file), ".gz") {
			return sqlerr.Unsupported.New("%s keeps compressed metadata files, which a commit could not race with safely.", f.root)
		}
		number, next = base.number+1, next.Clone()
		next.Previous = append(next.Previous, spec.PreviousFile{Time: base.Updated, Path: base.file})
		next.Previous = next.Previous[max(len(next.Previous)-int(max(next.Number("write.metadata.previous-versions-max", defaultPreviousFiles), 1)), 0):]
	}
	contents, err := next.Format()
	if err != nil {
		return err
	}
	if err := f.stores.PutIfAbsent(ctx, f.path(versionName(number)), contents); errors.Is(err, fs.ErrExist) {
		return errTaken
	} else if err != nil {
		return fmt.Errorf("%w; %w", err, errInDoubt)
	}
	// Readers look past a hint that is old. Hadoop would take its own checksum of the old one for damage.
	_ = f.stores.Put(ctx, f.path(hintName), []byte(strconv.Itoa(number)))
	if !objstore.IsRemote(f.root) {
		_ = f.stores.Delete(ctx, f.path("."+hintName+".crc"))
	}
	return nil
}

// Drop removes all the folder, since nothing else records that there is a table.
func (f folder) Drop(ctx context.Context, _ bool) error {
	return files.RemoveAll(ctx, f.stores, f.root)
}

// warehouse is Hadoop's catalog: a folder for each namespace, and in that one for each table.
type warehouse struct {
	stores objstore.Stores
	root   string
}

func (w warehouse) path(name []string) (string, error) {
	for _, part := range name {
		if part == "" || part[0] == '.' || strings.ContainsAny(part, "/\x00") {
			return "", sqlerr.InvalidObjectName.New("%#q cannot name a folder of a warehouse.", part)
		}
	}
	return objstore.Join(w.root, name...), nil
}

func (w warehouse) Table(name []string) (Home, error) {
	path, err := w.path(name)
	return folder{stores: w.stores, root: path}, err
}

// inside returns the folders in a namespace that are tables, or those that are not.
func (w warehouse) inside(ctx context.Context, namespace []string, tables bool) ([]string, error) {
	path, err := w.path(namespace)
	if err != nil {
		return nil, err
	}
	names, err := files.FoldersIn(ctx, w.stores, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, sqlerr.IcebergCatalog.New("Cannot list %s: %w.", path, err)
	}
	err = files.EachAt(ctx, path, len(names), func(i int) error {
		version, err := folder{stores: w.stores, root: path + "/" + names[i]}.Load(ctx)
		if isTable := version != nil || err != nil; isTable != tables || names[i][0] == '.' {
			names[i] = ""
		}
		return ctx.Err()
	})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}

func (w warehouse) Tables(ctx context.Context, namespace []string) ([]string, error) {
	return w.inside(ctx, namespace, true)
}

func (w warehouse) Namespaces(ctx context.Context, parent []string) ([]string, error) {
	return w.inside(ctx, parent, false)
}

func (w warehouse) HasNamespace(ctx context.Context, name []string) (bool, error) {
	names, err := w.Namespaces(ctx, name[:len(name)-1])
	return slices.Contains(names, name[len(name)-1]), err
}

// namespaceMarker keeps a namespace without tables in being, in a store without folders.
const namespaceMarker = "/.namespace"

func (w warehouse) CreateNamespace(ctx context.Context, name []string, properties map[string]string) error {
	path, err := w.path(name)
	switch {
	case err != nil:
		return err
	case len(properties) > 0:
		return sqlerr.Unsupported.New("A namespace in a warehouse folder cannot have a comment, a location or properties.")
	case objstore.IsRemote(path):
		return w.stores.Put(ctx, path+namespaceMarker, nil)
	}
	return os.MkdirAll(path, 0o777)
}

func (w warehouse) DropNamespace(ctx context.Context, name []string) error {
	path, err := w.path(name)
	if err != nil {
		return err
	} else if objstore.IsRemote(path) {
		return w.stores.Delete(ctx, path+namespaceMarker)
	}
	return os.Remove(path)
}

func (warehouse) Rename(context.Context, []string, []string) error {
	return sqlerr.Unsupported.New("A table in a warehouse folder cannot be renamed, since its name is its location.")
}
