package catalog

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// formatVersion is that of the layout in docs/catalog.md. Every release opens all earlier ones.
const formatVersion = 1

const (
	versionFile  = "VERSION"
	databaseFile = "database.json"
	extension    = ".json"
)

// Store keeps definitions in a folder, each in a file that is replaced in one
// step. It remembers nothing, so it sees what other processes do. Reading needs
// no lock, and changing needs Lock.
type Store struct {
	folder  string
	options json.Options
}

// storedField is how a column is written.
type storedField struct {
	Name     string         `json:"name"`
	Type     types.Type     `json:"type"`
	Nullable bool           `json:"nullable"`
	Metadata jsontext.Value `json:"metadata,omitzero"`
}

// OpenStore returns the store in a folder, which is made by the first change. Types are kept as SQL.
func OpenStore(folder string, parseType func(string) (types.Type, error)) (*Store, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	s := &Store{folder: folder, options: encoding(filepath.Dir(folder), parseType)}
	text, err := os.ReadFile(filepath.Join(folder, versionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, s.failed(err)
	}
	if version, err := strconv.Atoi(strings.TrimSpace(string(text))); err != nil || version > formatVersion {
		return nil, sqlerr.Unsupported.New("The catalog in %s has the format %.20q, and this release knows only up to %d. Use a newer Carbide.",
			folder, strings.TrimSpace(string(text)), formatVersion)
	}
	return s, nil
}

func writeAs[T, Stored any](convert func(T) Stored) *json.Marshalers {
	return json.MarshalToFunc(func(e *jsontext.Encoder, value T) error { return json.MarshalEncode(e, convert(value)) })
}

func readAs[T, Stored any](convert func(Stored) (T, error)) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(d *jsontext.Decoder, value *T) (err error) {
		var stored Stored
		if err = json.UnmarshalDecode(d, &stored); err == nil {
			*value, err = convert(stored)
		}
		return err
	})
}

func encoding(home string, parseType func(string) (types.Type, error)) json.Options {
	return json.JoinOptions(json.Deterministic(true), jsontext.Multiline(true),
		json.WithMarshalers(json.JoinMarshalers(
			writeAs(types.Type.DDL),
			writeAs(func(f types.Field) storedField {
				return storedField{f.Name, f.Type, f.Nullable, append(jsontext.Value(nil), f.Metadata...)}
			}),
			writeAs(func(path Path) string {
				if relative, err := filepath.Rel(home, string(path)); err == nil && filepath.IsLocal(relative) {
					return relative
				}
				return string(path)
			}),
		)),
		json.WithUnmarshalers(json.JoinUnmarshalers(
			readAs(parseType),
			readAs(func(f storedField) (types.Field, error) {
				_ = f.Metadata.Compact() // it fails only if there is none
				return types.Field{Name: f.Name, Type: f.Type, Nullable: f.Nullable, Metadata: string(f.Metadata)}, nil
			}),
			readAs(func(path string) (Path, error) {
				if filepath.IsLocal(path) && !objstore.IsRemote(path) {
					path = filepath.Join(home, path)
				}
				return Path(path), nil
			}),
		)))
}

func (s *Store) failed(cause error) error {
	if cause == nil {
		return nil
	}
	return sqlerr.CatalogDamaged.New("The catalog in %s cannot be used: %w.", s.folder, cause)
}

// Lock keeps all others from changing the store until unlock is called.
func (s *Store) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(s.folder, 0o777); err != nil {
		return nil, s.failed(err)
	}
	handle, err := files.Lock(s.folder)
	if err != nil {
		return nil, s.failed(err)
	}
	unlock = func() { _ = handle.Close() }
	if _, err := os.Stat(filepath.Join(s.folder, versionFile)); err != nil {
		if err := s.write(filepath.Join(s.folder, versionFile), formatVersion); err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

// fileName escapes all that a file system could take for a path, or confuse by its case.
func fileName(name string) string {
	var b strings.Builder
	for _, c := range []byte(name) {
		if c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '_' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

func (s *Store) databasePath(database string) string {
	return filepath.Join(s.folder, "databases", fileName(database))
}

func (s *Store) tablePath(database, name string) string {
	return filepath.Join(s.databasePath(database), "tables", fileName(name)+extension)
}

func (s *Store) functionPath(database, name string) string {
	return filepath.Join(s.databasePath(database), "functions", fileName(name)+extension)
}

// read returns nil if there is no such file.
func (s *Store) read[T any](path string, entry *T) (*T, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil, nil
	} else if err != nil {
		return nil, s.failed(err)
	}
	if err := json.Unmarshal(text, entry, s.options); err != nil {
		return nil, s.failed(fmt.Errorf("%s is damaged, so restore or delete it: %w", path, err))
	}
	return entry, nil
}

func (s *Store) write(path string, entry any) error {
	text, err := json.Marshal(entry, s.options)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err != nil {
		return s.failed(err)
	}
	// The lock makes one name enough.
	draft, err := os.Create(filepath.Join(s.folder, ".draft"))
	if err != nil {
		return s.failed(err)
	}
	_, err = draft.Write(append(text, '\n'))
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return s.failed(err)
	}
	return s.rename(draft.Name(), path)
}

func (s *Store) rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return s.failed(err)
	}
	folder, err := os.Open(filepath.Dir(to))
	if err != nil {
		return s.failed(err)
	}
	return s.failed(errors.Join(folder.Sync(), folder.Close()))
}

func (s *Store) names(folder, suffix string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, s.failed(err)
	}
	var names []string
	for _, entry := range entries {
		escaped, suffixed := strings.CutSuffix(entry.Name(), suffix)
		if name, err := url.PathUnescape(escaped); suffixed && err == nil && fileName(name) == escaped {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Databases returns their names, in order.
func (s *Store) Databases() ([]string, error) {
	names, err := s.names(filepath.Join(s.folder, "databases"), "")
	names = slices.DeleteFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(s.databasePath(name), databaseFile))
		return err != nil || name == DefaultDatabase
	})
	return slices.Sorted(slices.Values(append(names, DefaultDatabase))), err
}

// Database returns nil if there is none of that name.
func (s *Store) Database(name string) (*Database, error) {
	database, err := s.read(filepath.Join(s.databasePath(name), databaseFile), &Database{Name: name})
	if database == nil && err == nil && name == DefaultDatabase {
		return &Database{Name: name, Comment: "default database"}, nil
	}
	return database, err
}

// PutDatabase adds or replaces a definition.
func (s *Store) PutDatabase(d *Database) error {
	return s.write(filepath.Join(s.databasePath(d.Name), databaseFile), d)
}

// DropDatabase removes a database with all its definitions.
func (s *Store) DropDatabase(name string) error { return s.failed(files.Remove(s.databasePath(name))) }

// Tables returns the names of a database's tables and views, in order.
func (s *Store) Tables(database string) ([]string, error) {
	return s.names(filepath.Dir(s.tablePath(database, "")), extension)
}

// Table returns a table or view, or nil.
func (s *Store) Table(database, name string) (*Table, error) {
	t, err := s.read(s.tablePath(database, name), &Table{Database: database, Name: name})
	if t != nil && t.MovingFrom != "" {
		if _, err := os.Lstat(string(t.Location)); err != nil {
			t.Location = t.MovingFrom
		}
		t.MovingFrom = ""
	}
	return t, err
}

// PutTable adds or replaces a definition.
func (s *Store) PutTable(t *Table) error { return s.write(s.tablePath(t.Database, t.Name), t) }

// DropTable removes a definition, and no files.
func (s *Store) DropTable(t *Table) error {
	return s.failed(os.Remove(s.tablePath(t.Database, t.Name)))
}

// RenameTable gives a table another name, and moves its files to a location,
// which must not exist, unless that is theirs already. Each step leaves the table whole.
func (s *Store) RenameTable(t *Table, name string, location Path) error {
	if err := s.rename(s.tablePath(t.Database, t.Name), s.tablePath(t.Database, name)); err != nil {
		return err
	}
	if t.Name = name; location == t.Location {
		return nil
	}
	t.MovingFrom, t.Location = t.Location, location
	if err := s.PutTable(t); err != nil {
		return err
	}
	if err := os.Rename(string(t.MovingFrom), string(location)); err != nil {
		t.Location = t.MovingFrom // the files can as well stay where they are
	}
	t.MovingFrom = ""
	return s.PutTable(t)
}

// Functions returns the names of a database's functions, in order.
func (s *Store) Functions(database string) ([]string, error) {
	return s.names(filepath.Dir(s.functionPath(database, "")), extension)
}

// Function returns a function, or nil.
func (s *Store) Function(database, name string) (*Function, error) {
	return s.read(s.functionPath(database, name), &Function{Database: database, Name: name})
}

// PutFunction adds or replaces a definition.
func (s *Store) PutFunction(f *Function) error { return s.write(s.functionPath(f.Database, f.Name), f) }

// DropFunction removes a definition.
func (s *Store) DropFunction(f *Function) error {
	return s.failed(os.Remove(s.functionPath(f.Database, f.Name)))
}
