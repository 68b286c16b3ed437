// Package spec reads and writes what the Iceberg specification defines: a table's
// metadata, its manifests, and the values and partition transforms in them.
package spec

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/carbidesql/carbide/internal/column/types"
)

const (
	// MainBranch is the one that holds a table's current snapshot.
	MainBranch = "main"
	// NewestVersion is the last format version that is understood.
	NewestVersion = 3
	// FirstPartitionID is that of a table's first partition field.
	FirstPartitionID = 1000
	mostJSONBytes    = 1 << 30
)

// Metadata is one version of a table. Whoever changes it takes a Clone.
type Metadata struct {
	FormatVersion   int               `json:"format-version"`
	UUID            string            `json:"table-uuid,omitzero"`
	Location        string            `json:"location"`
	LastSequence    int64             `json:"last-sequence-number"`
	Updated         int64             `json:"last-updated-ms"`
	LastColumnID    int32             `json:"last-column-id"`
	Schemas         []*Schema         `json:"schemas"`
	SchemaID        int               `json:"current-schema-id"`
	Specs           []*Partitioning   `json:"partition-specs"`
	SpecID          int32             `json:"default-spec-id"`
	LastPartitionID int32             `json:"last-partition-id"`
	Orders          []*Order          `json:"sort-orders"`
	OrderID         int               `json:"default-sort-order-id"`
	Properties      map[string]string `json:"properties"`
	SnapshotID      *int64            `json:"current-snapshot-id,omitzero"`
	Refs            map[string]Ref    `json:"refs"`
	Snapshots       []*Snapshot       `json:"snapshots"`
	History         []HistoryEntry    `json:"snapshot-log"`
	Previous        []PreviousFile    `json:"metadata-log"`
	NextRowID       *int64            `json:"next-row-id,omitzero"`

	// Version 1 has these instead of, or besides, the lists.
	OnlySchema *Schema          `json:"schema,omitzero"`
	OnlySpec   []PartitionField `json:"partition-spec,omitzero"`

	Others map[string]jsontext.Value `json:",embed"`
}

// Partitioning is a partition spec.
type Partitioning struct {
	ID     int32            `json:"spec-id"`
	Fields []PartitionField `json:"fields"`
}

// PartitionField is a function of a column by which files are divided.
type PartitionField struct {
	Name      string    `json:"name"`
	Transform Transform `json:"transform"`
	Source    int32     `json:"source-id,omitzero"`
	Sources   []int32   `json:"source-ids,omitzero"`
	ID        int32     `json:"field-id"`
}

// Order is a sort order. That with the id 0 has no fields.
type Order struct {
	ID     int         `json:"order-id"`
	Fields []SortField `json:"fields"`
}

// SortField is one key of an Order.
type SortField struct {
	Transform Transform `json:"transform"`
	Source    int32     `json:"source-id"`
	Direction string    `json:"direction"`
	Nulls     string    `json:"null-order"`
}

// Snapshot is the table's rows at one time.
type Snapshot struct {
	ID           int64             `json:"snapshot-id"`
	Parent       *int64            `json:"parent-snapshot-id,omitzero"`
	Sequence     int64             `json:"sequence-number,omitzero"`
	Time         int64             `json:"timestamp-ms"`
	ManifestList string            `json:"manifest-list,omitzero"`
	Manifests    []string          `json:"manifests,omitzero"` // instead of a list, in early tables
	Summary      map[string]string `json:"summary,omitzero"`
	SchemaID     *int              `json:"schema-id,omitzero"`
	FirstRowID   *int64            `json:"first-row-id,omitzero"`
	AddedRows    *int64            `json:"added-rows,omitzero"`

	Others map[string]jsontext.Value `json:",embed"`
}

// The kinds of Ref.
const (
	Branch = "branch"
	Tag    = "tag"
)

// Ref names a snapshot. Its limits, where they are not 0, replace the table's.
type Ref struct {
	SnapshotID      int64  `json:"snapshot-id"`
	Type            string `json:"type"`
	LeastSnapshots  int    `json:"min-snapshots-to-keep,omitzero"`
	MostSnapshotAge int64  `json:"max-snapshot-age-ms,omitzero"`
	MostAge         int64  `json:"max-ref-age-ms,omitzero"`
}

// HistoryEntry says when a snapshot became current.
type HistoryEntry struct {
	Time       int64 `json:"timestamp-ms"`
	SnapshotID int64 `json:"snapshot-id"`
}

// PreviousFile is an earlier version's file.
type PreviousFile struct {
	Time int64  `json:"timestamp-ms"`
	Path string `json:"metadata-file"`
}

// Parse reads a metadata file, which may be compressed.
func Parse(contents []byte) (*Metadata, error) {
	if unzipped, err := gzip.NewReader(bytes.NewReader(contents)); err == nil {
		if contents, err = io.ReadAll(io.LimitReader(unzipped, mostJSONBytes)); err != nil {
			return nil, err
		}
	}
	m := &Metadata{}
	if err := json.Unmarshal(contents, m); err != nil {
		return nil, err
	}
	if m.FormatVersion < 1 || m.FormatVersion > NewestVersion {
		return nil, fmt.Errorf("it has format version %d, and only 1 to %d are supported", m.FormatVersion, NewestVersion)
	}
	if slices.Contains(m.Schemas, nil) || slices.Contains(m.Specs, nil) || slices.Contains(m.Orders, nil) || slices.Contains(m.Snapshots, nil) {
		return nil, errors.New("one of its lists holds a null")
	}
	m.fillIn()
	switch main, ok := m.Refs[MainBranch]; {
	case m.Schema(m.SchemaID) == nil, m.Spec(m.SpecID) == nil:
		return nil, errors.New("it lacks its current schema or partition spec")
	case ok && m.Snapshot(main.SnapshotID) == nil:
		return nil, errors.New("it lacks its current snapshot")
	}
	return m, nil
}

// fillIn gives an early table what later versions require.
func (m *Metadata) fillIn() {
	if m.Schemas == nil && m.OnlySchema != nil {
		m.Schemas, m.SchemaID = []*Schema{m.OnlySchema}, m.OnlySchema.ID
	}
	if m.Specs == nil {
		m.Specs = []*Partitioning{{Fields: m.OnlySpec}}
	}
	m.LastPartitionID = max(m.LastPartitionID, FirstPartitionID-1)
	for _, spec := range m.Specs {
		for i := range spec.Fields {
			field := &spec.Fields[i]
			if field.ID = cmp.Or(field.ID, int32(FirstPartitionID+i)); len(field.Sources) == 1 {
				field.Source = field.Sources[0]
			}
			m.LastPartitionID = max(m.LastPartitionID, field.ID)
		}
	}
	if m.Orders == nil {
		m.Orders = []*Order{{}}
	}
	if m.Refs == nil {
		m.Refs = map[string]Ref{}
	}
	if _, named := m.Refs[MainBranch]; !named && m.SnapshotID != nil && *m.SnapshotID != -1 {
		m.Refs[MainBranch] = Ref{SnapshotID: *m.SnapshotID, Type: Branch}
	}
}

// Format writes a metadata file.
func (m Metadata) Format() ([]byte, error) {
	if m.OnlySchema, m.OnlySpec, m.SnapshotID = nil, nil, nil; m.FormatVersion == 1 {
		m.OnlySchema, m.OnlySpec = m.Schema(m.SchemaID), append([]PartitionField{}, m.Spec(m.SpecID).Fields...)
	}
	if main, ok := m.Refs[MainBranch]; ok {
		m.SnapshotID = &main.SnapshotID
	}
	return json.Marshal(m, json.Deterministic(true))
}

// Clone returns a copy whose lists and maps can be changed, though not the things in them.
func (m Metadata) Clone() *Metadata {
	m.Schemas, m.Specs, m.Orders = slices.Clone(m.Schemas), slices.Clone(m.Specs), slices.Clone(m.Orders)
	m.Snapshots, m.History, m.Previous = slices.Clone(m.Snapshots), slices.Clone(m.History), slices.Clone(m.Previous)
	properties, refs := map[string]string{}, map[string]Ref{}
	maps.Copy(properties, m.Properties)
	maps.Copy(refs, m.Refs)
	m.Properties, m.Refs = properties, refs
	return &m
}

func find[T any](all []*T, is func(*T) bool) *T {
	for _, item := range slices.Backward(all) {
		if is(item) {
			return item
		}
	}
	return nil
}

// Schema returns the one with an id, or nil. So do Spec, Order and Snapshot.
func (m *Metadata) Schema(id int) *Schema {
	return find(m.Schemas, func(s *Schema) bool { return s.ID == id })
}

// Spec finds a partition spec.
func (m *Metadata) Spec(id int32) *Partitioning {
	return find(m.Specs, func(s *Partitioning) bool { return s.ID == id })
}

// Order finds a sort order.
func (m *Metadata) Order(id int) *Order {
	return find(m.Orders, func(o *Order) bool { return o.ID == id })
}

// Snapshot finds a snapshot.
func (m *Metadata) Snapshot(id int64) *Snapshot {
	return find(m.Snapshots, func(s *Snapshot) bool { return s.ID == id })
}

// Head returns the snapshot of a branch or tag, or nil.
func (m *Metadata) Head(name string) *Snapshot {
	if ref, ok := m.Refs[name]; ok {
		return m.Snapshot(ref.SnapshotID)
	}
	return nil
}

// Ancestors returns a snapshot, which may be nil, and those before it that have not expired, newest first.
func (m *Metadata) Ancestors(of *Snapshot) (line []*Snapshot) {
	unseen := make(map[int64]*Snapshot, len(m.Snapshots))
	for _, s := range m.Snapshots {
		unseen[s.ID] = s
	}
	for of != nil {
		delete(unseen, of.ID)
		if line = append(line, of); of.Parent == nil {
			break
		}
		of = unseen[*of.Parent]
	}
	return line
}

// Point moves a branch or tag, and records that if it is the main branch.
func (m *Metadata) Point(name string, ref Ref, now int64) {
	if name == MainBranch && m.Refs[name].SnapshotID != ref.SnapshotID {
		m.History = append(m.History, HistoryEntry{now, ref.SnapshotID})
	}
	m.Refs[name] = ref
}

// Path is Schema.Path in the current schema, or else in the newest that has the id.
func (m *Metadata) Path(id int32) []*Field {
	path := m.Schema(m.SchemaID).Path(id)
	for i := len(m.Schemas) - 1; path == nil && i >= 0; i-- {
		path = m.Schemas[i].Path(id)
	}
	return path
}

// Number returns a property that is a whole number, or else a default.
func (m *Metadata) Number(key string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(strings.TrimSpace(m.Properties[key]), 10, 64); err == nil {
		return n
	}
	return otherwise
}

// Column is a partition field with the types that it takes and gives, which are VOID where they are not known.
type Column struct {
	PartitionField
	Declared Type
	From, To types.Type
}

// Columns returns the fields of a partition spec.
func (m *Metadata) Columns(spec *Partitioning) []Column {
	columns := make([]Column, len(spec.Fields))
	for i, field := range spec.Fields {
		column := &columns[i]
		if path := m.Path(field.Source); path != nil {
			column.Declared = path[len(path)-1].Type
			column.From, _ = column.Declared.Engine(false) // VOID after an error
		}
		column.PartitionField, column.To = field, field.Transform.Result(column.From)
	}
	return columns
}
