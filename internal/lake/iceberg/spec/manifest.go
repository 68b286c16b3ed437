package spec

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// What a file holds. A manifest lists either data or both kinds of deletes.
const (
	Data = iota
	PositionDeletes
	EqualityDeletes
)

// The states of an Entry.
const (
	Existing = iota
	Added
	Deleted
)

// The ids of the columns of position deletes.
const (
	PathID     = 2147483546
	PositionID = 2147483545
)

// Manifest is a row of a manifest list.
type Manifest struct {
	Path          string    `avro:"manifest_path"`
	Length        int64     `avro:"manifest_length"`
	SpecID        int32     `avro:"partition_spec_id"`
	Content       int32     `avro:"content"`
	Sequence      int64     `avro:"sequence_number"`
	LeastSequence int64     `avro:"min_sequence_number"`
	SnapshotID    int64     `avro:"added_snapshot_id"`
	AddedFiles    *int32    `avro:"added_files_count"`
	ExistingFiles *int32    `avro:"existing_files_count"`
	DeletedFiles  *int32    `avro:"deleted_files_count"`
	AddedRows     *int64    `avro:"added_rows_count"`
	ExistingRows  *int64    `avro:"existing_rows_count"`
	DeletedRows   *int64    `avro:"deleted_rows_count"`
	Partitions    []Summary `avro:"partitions,omitzero"`
	Key           *[]byte   `avro:"key_metadata"`
	FirstRowID    *int64    `avro:"first_row_id"`
}

// Counted reports whether the list says how many files and rows the manifest has, as early ones do not.
func (m *Manifest) Counted() bool {
	return m.AddedFiles != nil && m.ExistingFiles != nil && m.DeletedFiles != nil && m.AddedRows != nil && m.ExistingRows != nil && m.DeletedRows != nil
}

// Summary describes one partition field's values in a manifest.
type Summary struct {
	HasNull bool    `avro:"contains_null"`
	HasNaN  *bool   `avro:"contains_nan"`
	Lower   *[]byte `avro:"lower_bound"`
	Upper   *[]byte `avro:"upper_bound"`
}

// Entry is a row of a manifest. ReadManifest fills in what it inherits.
type Entry struct {
	Status       int32  `avro:"status"`
	SnapshotID   *int64 `avro:"snapshot_id"`
	Sequence     *int64 `avro:"sequence_number"`
	FileSequence *int64 `avro:"file_sequence_number"`
	File         File   `avro:"data_file"`
}

// File is a file of rows or of deletes.
type File struct {
	Content     int32            `avro:"content"`
	Path        string           `avro:"file_path"`
	Format      string           `avro:"file_format"`
	Partition   avro.ArrayRecord `avro:"partition"`
	Rows        int64            `avro:"record_count"`
	Size        int64            `avro:"file_size_in_bytes"`
	BlockSize   int64            `avro:"block_size_in_bytes"`
	ColumnSizes ByID[int64]      `avro:"column_sizes,omitzero"`
	Values      ByID[int64]      `avro:"value_counts,omitzero"`
	Nulls       ByID[int64]      `avro:"null_value_counts,omitzero"`
	NaNs        ByID[int64]      `avro:"nan_value_counts,omitzero"`
	Lower       ByID[[]byte]     `avro:"lower_bounds,omitzero"`
	Upper       ByID[[]byte]     `avro:"upper_bounds,omitzero"`
	Key         *[]byte          `avro:"key_metadata"`
	Splits      []int64          `avro:"split_offsets,omitzero"`
	EqualityIDs []int32          `avro:"equality_ids,omitzero"`
	OrderID     *int32           `avro:"sort_order_id"`
	FirstRowID  *int64           `avro:"first_row_id"`
	// Referenced is the one data file that deletes are for. A deletion vector is at Offset.
	Referenced *string `avro:"referenced_data_file"`
	Offset     *int64  `avro:"content_offset"`
	Length     *int64  `avro:"content_size_in_bytes"`
}

// ByID has something for some fields.
type ByID[T any] []Pair[T]

// Pair is an item of a ByID.
type Pair[T any] struct {
	ID    int32 `avro:"key"`
	Value T     `avro:"value"`
}

// Get returns what there is for a field.
func (pairs ByID[T]) Get(id int32) (value T, ok bool) {
	for _, pair := range pairs {
		if pair.ID == id {
			return pair.Value, true
		}
	}
	return value, false
}

// rawValues keeps dates, timestamps and decimals as the numbers and bytes that they are stored as.
var rawValues = func() (options []avro.SchemaOpt) {
	for _, logical := range []string{"date", "time-micros", "timestamp-micros", "timestamp-nanos", "local-timestamp-micros", "decimal", "uuid"} {
		options = append(options, avro.WithCustomType(avro.CustomType{LogicalType: logical}))
	}
	return append(options, avro.WithLaxNames(func(string) error { return nil }))
}()

const mostSchemas = 64

// schemas spares parsing the one that all manifests of a table have.
var schemas struct {
	sync.Mutex
	byText map[string]*avro.Schema
}

func parseSchema(text string, _ ...avro.SchemaOpt) (_ *avro.Schema, err error) {
	schemas.Lock()
	defer schemas.Unlock()
	parsed := schemas.byText[text]
	if parsed == nil {
		if parsed, err = avro.Parse(text, rawValues...); err != nil {
			return nil, err
		}
		if schemas.byText == nil || len(schemas.byText) == mostSchemas {
			schemas.byText = map[string]*avro.Schema{}
		}
		schemas.byText[text] = parsed
	}
	return parsed, nil
}

func readAvro[Row any](contents []byte) (rows []*Row, header map[string][]byte, _ error) {
	reader, err := ocf.NewReader(bytes.NewReader(contents), ocf.WithParseSchema(parseSchema), ocf.WithDecodeOpts(avro.SkipUnknown()))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = reader.Close() }() // it was only read
	for {
		row := new(Row)
		if err := reader.Decode(row); err == io.EOF { //nolint:errorlint // one that is wrapped means that the file is cut short
			return rows, reader.Metadata(), nil
		} else if err != nil {
			return nil, nil, err
		}
		rows = append(rows, row)
	}
}

// ReadList reads a manifest list.
func ReadList(contents []byte) ([]*Manifest, error) {
	type row struct {
		Manifest
		// Early writers named the counts otherwise.
		OldAdded    *int32 `avro:"added_data_files_count"`
		OldExisting *int32 `avro:"existing_data_files_count"`
		OldDeleted  *int32 `avro:"deleted_data_files_count"`
	}
	rows, _, err := readAvro[row](contents)
	list := make([]*Manifest, len(rows))
	for i, r := range rows {
		r.AddedFiles, r.ExistingFiles, r.DeletedFiles = cmp.Or(r.AddedFiles, r.OldAdded), cmp.Or(r.ExistingFiles, r.OldExisting), cmp.Or(r.DeletedFiles, r.OldDeleted)
		list[i] = &r.Manifest
	}
	return list, err
}

// SpecOf returns the id of the partition spec that a manifest says it has.
func SpecOf(contents []byte) (int32, error) {
	_, header, err := readAvro[struct{}](contents)
	id, _ := strconv.ParseInt(string(header["partition-spec-id"]), 10, 32) // the first spec need not be named
	return int32(id), err
}

// ReadManifest returns the entries that are not Deleted.
func ReadManifest(contents []byte, of *Manifest) ([]*Entry, error) {
	entries, _, err := readAvro[Entry](contents)
	if err == nil && of.Counted() && len(entries) < int(*of.AddedFiles)+int(*of.ExistingFiles) {
		return nil, errors.New("it has fewer entries than its manifest list says")
	}
	entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e.Status == Deleted })
	next := of.FirstRowID
	for _, e := range entries {
		e.SnapshotID, e.Sequence = cmp.Or(e.SnapshotID, &of.SnapshotID), cmp.Or(e.Sequence, &of.Sequence)
		if e.Status == Added || of.Sequence == 0 {
			e.FileSequence = cmp.Or(e.FileSequence, &of.Sequence)
		}
		if next != nil && e.File.FirstRowID == nil {
			e.File.FirstRowID, next = next, new(*next+e.File.Rows)
		}
	}
	return entries, err
}

func writeAvro[Row any](schema any, header map[string]string, rows []*Row) ([]byte, error) {
	text, err := json.Marshal(schema, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	parsed, err := parseSchema(string(text))
	if err != nil {
		return nil, err
	}
	metadata := map[string][]byte{}
	for key, value := range header {
		metadata[key] = []byte(value)
	}
	var contents bytes.Buffer
	writer, err := ocf.NewWriter(&contents, parsed, ocf.WithMetadata(metadata), ocf.WithCodec(ocf.DeflateCodec(1)))
	for i := 0; err == nil && i < len(rows); i++ {
		err = writer.Encode(rows[i])
	}
	if err == nil {
		err = writer.Close()
	}
	return contents.Bytes(), err
}

// FormatList writes the manifest list of a snapshot.
func (m *Metadata) FormatList(of *Snapshot, list []*Manifest) ([]byte, error) {
	header := map[string]string{
		"format-version": strconv.Itoa(m.FormatVersion), "snapshot-id": fmt.Sprint(of.ID), "sequence-number": fmt.Sprint(of.Sequence), "parent-snapshot-id": "null",
	}
	if of.Parent != nil {
		header["parent-snapshot-id"] = fmt.Sprint(*of.Parent)
	}
	if of.FirstRowID != nil {
		header["first-row-id"] = fmt.Sprint(*of.FirstRowID)
	}
	return writeAvro(listSchema(m.FormatVersion), header, list)
}

// FormatManifest writes entries, and completes the manifest's row but for its path and sequence number.
// Its LeastSequence is that of the entries that have one, or else the greatest number.
func (m *Metadata) FormatManifest(of *Manifest, entries []*Entry) ([]byte, error) {
	spec := m.Spec(of.SpecID)
	columns := m.Columns(spec)
	var files [3]int32
	var rows [3]int64
	extents := make([]extent, len(columns))
	written := make([]*Entry, len(entries))
	of.LeastSequence = math.MaxInt64
	for i, e := range entries {
		if files[e.Status], rows[e.Status] = files[e.Status]+1, rows[e.Status]+e.File.Rows; e.Sequence != nil && e.Status != Deleted {
			of.LeastSequence = min(of.LeastSequence, *e.Sequence)
		}
		written[i] = new(*e)
		written[i].File.Partition = make(avro.ArrayRecord, len(columns))
		for c, column := range columns {
			value, err := column.Value(e.File.Partition[c])
			if err != nil {
				return nil, err
			}
			extents[c].add(value)
			written[i].File.Partition[c] = column.Raw(value)
		}
	}
	of.ExistingFiles, of.AddedFiles, of.DeletedFiles = &files[Existing], &files[Added], &files[Deleted]
	of.ExistingRows, of.AddedRows, of.DeletedRows = &rows[Existing], &rows[Added], &rows[Deleted]
	of.Partitions = make([]Summary, len(extents))
	for c, e := range extents {
		if of.Partitions[c] = (Summary{HasNull: e.null, HasNaN: &e.nan}); e.low != nil {
			of.Partitions[c].Lower, of.Partitions[c].Upper = new(Encode(e.low)), new(Encode(e.high))
		}
	}
	schema, err := json.Marshal(m.Schema(m.SchemaID))
	if err != nil {
		return nil, err
	}
	fields, err := json.Marshal(spec.Fields)
	if err != nil {
		return nil, err
	}
	contents, err := writeAvro(entrySchema(m.FormatVersion, columns), map[string]string{
		"format-version": strconv.Itoa(m.FormatVersion), "content": [...]string{"data", "deletes"}[of.Content],
		"schema": string(schema), "schema-id": strconv.Itoa(m.SchemaID), "partition-spec": string(fields), "partition-spec-id": fmt.Sprint(spec.ID),
	}, written)
	of.Length = int64(len(contents))
	return contents, err
}

type extent struct {
	low, high vector.Value
	null, nan bool
}

func (e *extent) add(value vector.Value) {
	switch {
	case value == nil:
		e.null = true
	case isNaN(value):
		e.nan = true
	case e.low == nil:
		e.low, e.high = value, value
	case vector.CompareValues(value, e.low) < 0:
		e.low = value
	case vector.CompareValues(value, e.high) > 0:
		e.high = value
	}
}

func isNaN(value vector.Value) bool {
	x, ok := widened(value, types.Double).(float64)
	return ok && math.IsNaN(x)
}
