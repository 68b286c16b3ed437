package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	formatVersionKey     = "format-version"
	defaultFormatVersion = 2
)

// Term is a column, or a transform of one, in a partition spec or a sort order.
type Term struct {
	// Function is as SQL spells it, such as days, and empty for the column itself.
	Function string
	// Number is that of the buckets, or the width.
	Number int
	Column []string
}

// SortTerm is one key of a sort order.
type SortTerm struct {
	Term
	Descending, NullsFirst bool
}

// Definition is what CREATE TABLE says.
type Definition struct {
	Columns     []types.Field
	PartitionBy []Term
	Location    string
	Properties  map[string]string
}

var transformNames = map[string]string{
	"": spec.Identity, "identity": spec.Identity, "bucket": spec.Bucket, "truncate": spec.Truncate, "years": spec.Year, "year": spec.Year,
	"months": spec.Month, "month": spec.Month, "days": spec.Day, "day": spec.Day, "date": spec.Day, "hours": spec.Hour, "hour": spec.Hour, "date_hour": spec.Hour,
}

// resolve returns the field that a term reads, and its transform.
func (term Term) resolve(m *spec.Metadata) (*spec.Field, spec.Transform, error) {
	column, schema := strings.Join(term.Column, "."), m.Schema(m.SchemaID)
	field, transform := schema.Find(term.Column), spec.Transform(transformNames[strings.ToLower(term.Function)])
	if field == nil || slices.ContainsFunc(schema.Path(field.ID), func(f *spec.Field) bool { return f.Type.Name == spec.List || f.Type.Name == spec.Map }) {
		return nil, "", sqlerr.IcebergValidation.New("The table has no column `%s` that rows could be divided or ordered by.", column)
	}
	if transform == spec.Bucket || transform == spec.Truncate || term.Number != 0 {
		transform += spec.Transform(fmt.Sprintf("[%d]", term.Number))
	}
	from, _ := field.Type.Engine(false) // VOID has no result
	if name, _ := transform.Split(); transform.Result(from).Kind == types.NullKind || term.Number != 0 && name != spec.Bucket && name != spec.Truncate {
		return nil, "", sqlerr.IcebergValidation.New("%s does not apply to `%s`, which is %s. There are years, months, days, hours, bucket(n, column) and truncate(n, column).",
			cmp.Or(term.Function, "Partitioning"), column, from.SQL())
	}
	return field, transform, nil
}

// Define gives a new table its definition, or replaces that of an old one along with its rows.
func (t *Transaction) Define(ctx context.Context, d Definition) error {
	redefine := func(m *spec.Metadata) error {
		fields, err := numbered(m, d.Columns)
		if err != nil {
			return err
		}
		setSchema(m, &spec.Schema{Fields: fields})
		partitioning := withoutFields(m, func(spec.PartitionField) bool { return true })
		for _, term := range d.PartitionBy {
			if partitioning, err = withField(m, partitioning, term, ""); err != nil {
				return err
			}
		}
		setSpec(m, partitioning)
		setOrder(m, nil)
		return setProperties(m, d.Properties, nil)
	}
	if t.Exists() {
		t.DeleteAll()
		return t.edit(redefine)
	}
	draft := spec.Metadata{
		FormatVersion: 1, UUID: uuid.New().String(), Location: d.Location, LastPartitionID: spec.FirstPartitionID - 1, Specs: []*spec.Partitioning{}, SpecID: -1,
	}.Clone()
	if _, chosen := d.Properties[formatVersionKey]; !chosen {
		draft.FormatVersion = defaultFormatVersion
	}
	if err := redefine(draft); err != nil {
		return err
	}
	staged, err := t.home.Stage(ctx, draft)
	if err != nil {
		return err
	}
	return t.setDraft(staged)
}

// edit changes the definition.
func (t *Transaction) edit(change func(*spec.Metadata) error) error {
	draft := *t.draft
	draft.Metadata = draft.Clone()
	if err := change(draft.Metadata); err != nil {
		return err
	}
	t.edits = append(t.edits, change)
	return t.setDraft(&draft)
}

// numbered gives new ids to columns, and then to the fields inside them.
func numbered(m *spec.Metadata, columns []types.Field) ([]spec.Field, error) {
	whole, err := spec.FieldOf(types.Field{Type: types.Struct(columns...)})
	var number func(fields []spec.Field)
	number = func(fields []spec.Field) {
		for i, field := range fields {
			m.LastColumnID++
			if fields[i].ID = m.LastColumnID; spec.Index(fields[:i], field.Name) >= 0 {
				err = sqlerr.ColumnAlreadyExists.New("There are two columns named `%s`.", field.Name)
			}
		}
		for _, field := range fields {
			number(field.Type.Fields)
		}
	}
	number(whole.Type.Fields)
	return whole.Type.Fields, err
}

func setSchema(m *spec.Metadata, schema *spec.Schema) {
	schema.Type, schema.ID = spec.Struct, 0
	for _, other := range m.Schemas {
		if reflect.DeepEqual(other.Fields, schema.Fields) && slices.Equal(other.Identifiers, schema.Identifiers) {
			m.SchemaID = other.ID
			return
		}
		schema.ID = max(schema.ID, other.ID+1)
	}
	m.Schemas, m.SchemaID = append(m.Schemas, schema), schema.ID
}

func setSpec(m *spec.Metadata, fields []spec.PartitionField) {
	id := int32(0)
	for _, other := range m.Specs {
		if len(other.Fields)+len(fields) == 0 || reflect.DeepEqual(other.Fields, fields) {
			m.SpecID = other.ID
			return
		}
		id = max(id, other.ID+1)
	}
	m.Specs, m.SpecID = append(m.Specs, &spec.Partitioning{ID: id, Fields: fields}), id
}

func setOrder(m *spec.Metadata, fields []spec.SortField) {
	id := min(len(fields), 1)
	for _, other := range m.Orders {
		if slices.Equal(other.Fields, fields) {
			m.OrderID = other.ID
			return
		} else if id > 0 {
			id = max(id, other.ID+1)
		}
	}
	m.Orders, m.OrderID = append(m.Orders, &spec.Order{ID: id, Fields: fields}), id
}

// withoutFields returns the current partition fields but some. Format version 1 knows them by their places, so there they become void.
func withoutFields(m *spec.Metadata, goes func(spec.PartitionField) bool) (left []spec.PartitionField) {
	for _, field := range cmp.Or(m.Spec(m.SpecID), &spec.Partitioning{}).Fields {
		if !goes(field) {
			left = append(left, field)
		} else if m.FormatVersion == 1 {
			if field.Transform != spec.Void {
				field.Transform, field.Name = spec.Void, fmt.Sprint(field.Name, "_", field.ID)
			}
			left = append(left, field)
		}
	}
	return left
}

func withField(m *spec.Metadata, fields []spec.PartitionField, term Term, name string) ([]spec.PartitionField, error) {
	source, transform, err := term.resolve(m)
	if err != nil {
		return nil, err
	}
	kind, _ := transform.Split()
	suffix := map[string]string{spec.Truncate: "_trunc", spec.Bucket: "_bucket", spec.Year: "_year", spec.Month: "_month", spec.Day: "_day", spec.Hour: "_hour"}[kind]
	var path []string
	for _, step := range m.Path(source.ID) {
		path = append(path, step.Name)
	}
	added := spec.PartitionField{Name: cmp.Or(name, strings.Join(path, ".")+suffix), Transform: transform, Source: source.ID}
	same := func(f spec.PartitionField) bool { return f.Source == added.Source && f.Transform == added.Transform }
	for _, earlier := range m.Specs {
		if at := slices.IndexFunc(earlier.Fields, same); at >= 0 && m.FormatVersion > 1 {
			added.ID, added.Name = earlier.Fields[at].ID, cmp.Or(name, earlier.Fields[at].Name)
		}
	}
	taken := func(f spec.PartitionField) bool { return f.Name == added.Name }
	if name == "" && term.Number > 0 && added.ID == 0 && slices.ContainsFunc(m.Specs, func(s *spec.Partitioning) bool { return slices.ContainsFunc(s.Fields, taken) }) {
		added.Name += fmt.Sprint("_", term.Number)
	}
	if column := m.Schema(m.SchemaID).Find([]string{added.Name}); slices.ContainsFunc(fields, same) || slices.ContainsFunc(fields, taken) || column != nil && (column.ID != source.ID || kind != spec.Identity) {
		return nil, sqlerr.IcebergValidation.New("The table has that partition field already, or something else named `%s`.", added.Name)
	}
	if added.ID == 0 {
		m.LastPartitionID++
		added.ID = m.LastPartitionID
	}
	return append(fields, added), nil
}

// setProperties also checks that the format version can hold the schema.
func setProperties(m *spec.Metadata, set map[string]string, unset []string) (err error) {
	maps.Copy(m.Properties, set)
	for _, key := range append(slices.Clip(unset), formatVersionKey) {
		delete(m.Properties, key)
	}
	if given, ok := set[formatVersionKey]; ok {
		version, _ := strconv.Atoi(given)
		if version < m.FormatVersion || version > spec.NewestVersion {
			return sqlerr.IcebergValidation.New("The format version can be from %d to %d, not '%s'.", m.FormatVersion, spec.NewestVersion, given)
		}
		if m.FormatVersion = version; version > 2 {
			m.NextRowID = cmp.Or(m.NextRowID, new(int64))
		}
	}
	spec.Walk(m.Schema(m.SchemaID).Fields, func(path []*spec.Field) {
		if field := path[len(path)-1]; m.FormatVersion < 3 && (field.Type.Name == "variant" || field.Type.Name == "unknown") {
			err = sqlerr.IcebergValidation.New("`%s` has the type %s, which needs the property 'format-version' = '3'.", field.Name, field.Type.Name)
		}
	})
	return err
}

// Definition returns what CREATE TABLE would say of the table.
func (t *Table) Definition() Definition {
	d := Definition{Columns: t.visible, Location: t.Locations()[0], Properties: t.version.Clone().Properties}
	d.Properties[formatVersionKey] = strconv.Itoa(t.version.FormatVersion)
	for _, field := range t.version.Spec(t.version.SpecID).Fields {
		name, number := field.Transform.Split()
		term := Term{Function: name, Number: int(number)}
		for _, step := range t.version.Path(field.Source) {
			term.Column = append(term.Column, step.Name)
		}
		if name == spec.Identity {
			term.Function = ""
		} else if number == 0 {
			term.Function += "s"
		}
		if name != spec.Void {
			d.PartitionBy = append(d.PartitionBy, term)
		}
	}
	return d
}

// String spells a term as SQL does.
func (term Term) String() string {
	switch column := strings.Join(term.Column, "."); {
	case term.Function == "":
		return column
	case term.Number == 0:
		return term.Function + "(" + column + ")"
	default:
		return fmt.Sprintf("%s(%d, %s)", term.Function, term.Number, column)
	}
}
