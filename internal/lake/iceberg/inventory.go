package iceberg

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// entry is a file that a manifest lists, with its partition decoded. It never changes.
type entry struct {
	*spec.Entry
	specID  int32
	columns []spec.Column
	values  []vector.Value
	// partition is equal for the files of one partition of one spec.
	partition string
	// path is the file's as the stores know it.
	path string
}

func newEntry(of *spec.Entry, specID int32, columns []spec.Column) (_ *entry, err error) {
	e := &entry{Entry: of, specID: specID, columns: columns, values: make([]vector.Value, len(columns))}
	if len(of.File.Partition) != len(columns) {
		return nil, fmt.Errorf("%s has %d partition values, and its spec %d", of.File.Path, len(of.File.Partition), len(columns))
	}
	key := binary.AppendVarint(nil, int64(specID))
	for i, column := range columns {
		if e.values[i], err = column.Value(of.File.Partition[i]); err != nil {
			return nil, err
		}
		if key = appendKey(key, e.values[i]); column.To.Kind == types.NullKind {
			key = fmt.Append(key, of.File.Partition[i]) // an unknown transform still divides the files
		}
	}
	e.partition = string(key)
	e.path, err = objstore.Resolve(of.File.Path)
	return e, err
}

// appendKey adds what is equal for equal values of one type.
func appendKey(key []byte, value vector.Value) []byte {
	switch x := value.(type) {
	case nil:
		return append(key, 0)
	case int64:
		return binary.LittleEndian.AppendUint64(append(key, 1), uint64(x))
	case string:
		return append(binary.AppendUvarint(key, uint64(len(x)+1)), x...)
	}
	encoded := spec.Encode(value)
	return append(append(key, byte(len(encoded))), encoded...)
}

// identity returns the value that a column has throughout the file, if the file is partitioned by it.
func (e *entry) identity(id int32) (vector.Value, bool) {
	for i, column := range e.columns {
		if column.Source == id && column.Transform == spec.Identity {
			return e.values[i], true
		}
	}
	return nil, false
}

// key tells a file from the others of a snapshot. Deletion vectors can share a path.
func (e *entry) key() string {
	if e.File.Offset == nil {
		return e.File.Path
	}
	return fmt.Sprint(e.File.Path, "#", *e.File.Offset)
}

func (e *entry) isVector() bool { return strings.EqualFold(e.File.Format, "puffin") }

// task is a data file, and what deletes its rows.
type task struct {
	*entry
	deletes []*entry
	// gone, if set, is all its deleted rows, those of a transaction included.
	gone *roaring.Bitmap
}

func sizeOf(tasks []*task) (bytes int64) {
	for _, task := range tasks {
		bytes += task.File.Size
	}
	return bytes
}

// inventory reads a snapshot's metadata as it is needed, and numbers the data files that are met.
type inventory struct {
	of       *Version
	snapshot *spec.Snapshot

	mutex   sync.Mutex
	tasks   []*task
	numbers map[string]int
	// loaded holds the contents of delete files, by their keys.
	loaded map[string]func() (*deletions, error)
}

func newInventory(of *Version, snapshot *spec.Snapshot) *inventory {
	return &inventory{of: of, snapshot: snapshot, numbers: map[string]int{}, loaded: map[string]func() (*deletions, error){}}
}

func (v *inventory) number(t *task) int {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	number, known := v.numbers[t.path]
	if !known {
		number, v.numbers[t.path], v.tasks = len(v.tasks), len(v.tasks), append(v.tasks, t)
	}
	return number
}

// numbered returns the file of a row's address.
func (v *inventory) numbered(address int64) *task {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.tasks[address>>logged.RowBits]
}

func (v *inventory) file(e *entry) *files.File {
	return &files.File{Path: e.path, Size: e.File.Size, Stores: v.of.Stores}
}

// rememberedBytes bounds the size on disk of the manifests that are kept parsed. They never change.
const rememberedBytes = 16 << 20

type rememberedKey struct {
	stores objstore.Stores
	// table is the table's id, and how is what else decides the result.
	table, path, how string
}

var remembered struct {
	sync.Mutex
	parsed map[rememberedKey]any
	bytes  int
}

func (v *Version) remember[T any](ctx context.Context, uri, how string, parse func([]byte) (T, error)) (result T, _ error) {
	key := rememberedKey{v.Stores, v.UUID, uri, how}
	remembered.Lock()
	result, known := remembered.parsed[key].(T)
	if remembered.Unlock(); known {
		return result, nil
	}
	contents, err := v.read(ctx, uri)
	if err == nil {
		result, err = parse(contents)
	}
	if err != nil {
		return result, invalid(uri, err)
	}
	remembered.Lock()
	defer remembered.Unlock()
	if remembered.bytes += len(contents); remembered.parsed == nil || remembered.bytes > rememberedBytes {
		remembered.parsed, remembered.bytes = map[rememberedKey]any{}, len(contents)
	}
	remembered.parsed[key] = result
	return result, nil
}

func (v *Version) read(ctx context.Context, uri string) ([]byte, error) {
	path, err := objstore.Resolve(uri)
	if err != nil {
		return nil, err
	}
	return v.Stores.Read(ctx, path)
}

// manifests returns those of a snapshot, which may be nil. The caller must not change them.
func (v *Version) manifests(ctx context.Context, of *spec.Snapshot) (list []*spec.Manifest, _ error) {
	if of == nil {
		return nil, nil
	} else if of.ManifestList != "" {
		return v.remember(ctx, of.ManifestList, "", spec.ReadList)
	}
	for _, path := range of.Manifests {
		manifest, err := v.remember(ctx, path, "", func(contents []byte) (*spec.Manifest, error) {
			id, err := spec.SpecOf(contents)
			return &spec.Manifest{Path: path, Length: int64(len(contents)), SpecID: id, SnapshotID: of.ID}, err
		})
		if list = append(list, manifest); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// entries returns the live files of each manifest. The caller must not change them.
func (v *Version) entries(ctx context.Context, manifests []*spec.Manifest) ([][]*entry, error) {
	all := make([][]*entry, len(manifests))
	return all, files.EachAt(ctx, v.Location, len(manifests), func(i int) (err error) {
		m := manifests[i]
		if v.Spec(m.SpecID) == nil {
			return invalid(m.Path, fmt.Errorf("its table has no partition spec %d", m.SpecID))
		} else if m.Key != nil && len(*m.Key) > 0 {
			return sqlerr.Unsupported.New("%s is encrypted, which is not supported.", m.Path)
		}
		how := fmt.Sprint(m.Sequence, v.SchemaID, *cmp.Or(m.FirstRowID, new(int64(-1))))
		all[i], err = v.remember(ctx, m.Path, how, func(contents []byte) ([]*entry, error) {
			read, err := spec.ReadManifest(contents, m)
			entries, columns := make([]*entry, len(read)), v.Columns(v.Spec(m.SpecID))
			for i := 0; err == nil && i < len(read); i++ {
				entries[i], err = newEntry(read[i], m.SpecID, columns)
			}
			return entries, err
		})
		return err
	})
}
