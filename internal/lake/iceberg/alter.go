package iceberg

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Place is where a column goes among its neighbours. The zero value leaves it, or puts a new one last.
type Place struct {
	First bool
	After string
}

// SetProperties sets some properties and removes others.
func (t *Transaction) SetProperties(set map[string]string, unset []string) error {
	return t.edit(func(m *spec.Metadata) error { return setProperties(m, set, unset) })
}

// ChangePartitioning removes a partition field, adds one, or both. Files stay as they are.
func (t *Transaction) ChangePartitioning(old, added *Term, name string) error {
	return t.edit(func(m *spec.Metadata) (err error) {
		found := old == nil
		fields := withoutFields(m, func(f spec.PartitionField) bool {
			if old == nil {
				return false
			}
			source, transform, err := old.resolve(m)
			goes := err == nil && f.Source == source.ID && f.Transform == transform || old.Function == "" && f.Name == strings.Join(old.Column, ".")
			found = found || goes
			return goes
		})
		if !found {
			return sqlerr.IcebergValidation.New("The table is not partitioned by %s.", old)
		} else if added != nil {
			fields, err = withField(m, fields, *added, name)
		}
		setSpec(m, fields)
		return err
	})
}

// SetOrder has later writes sort their rows.
func (t *Transaction) SetOrder(keys []SortTerm) error {
	return t.edit(func(m *spec.Metadata) error {
		var fields []spec.SortField
		for _, key := range keys {
			source, transform, err := key.resolve(m)
			if err != nil {
				return err
			}
			fields = append(fields, spec.SortField{
				Source: source.ID, Transform: transform,
				Direction: map[bool]string{false: "asc", true: "desc"}[key.Descending], Nulls: map[bool]string{false: "nulls-last", true: "nulls-first"}[key.NullsFirst],
			})
		}
		setOrder(m, fields)
		return nil
	})
}

// editStruct changes the fields of the struct at a path, or the columns.
func (t *Transaction) editStruct(path []string, change func(m *spec.Metadata, fields []spec.Field) ([]spec.Field, error)) error {
	return t.edit(func(m *spec.Metadata) (err error) {
		schema := *m.Schema(m.SchemaID)
		schema.Fields = spec.CloneFields(schema.Fields)
		fields := &schema.Fields
		if len(path) > 0 {
			parent := schema.Find(path)
			if parent == nil || parent.Type.Fields == nil {
				return noColumn(path)
			}
			fields = &parent.Type.Fields
			defer func(before []spec.Field) {
				if parent.Type.Name != spec.Struct && !slices.EqualFunc(before, *fields, func(a, b spec.Field) bool { return a.Name == b.Name }) {
					err = sqlerr.IcebergValidation.New("`%s` is a %s, whose parts cannot be added, dropped, moved or renamed.", parent.Name, parent.Type.Name)
				}
			}(slices.Clone(*fields))
		}
		if *fields, err = change(m, *fields); err != nil {
			return err
		}
		setSchema(m, &schema)
		return setProperties(m, nil, nil)
	})
}

func noColumn(path []string) error {
	return sqlerr.IcebergValidation.New("The table has no column or struct `%s`.", strings.Join(path, "."))
}

// editColumn is editStruct for the struct around a field.
func (t *Transaction) editColumn(path []string, change func(m *spec.Metadata, fields []spec.Field, at int) ([]spec.Field, error)) error {
	return t.editStruct(path[:len(path)-1], func(m *spec.Metadata, fields []spec.Field) ([]spec.Field, error) {
		at := spec.Index(fields, path[len(path)-1])
		if at < 0 {
			return nil, noColumn(path)
		}
		return change(m, fields, at)
	})
}

func moved(fields []spec.Field, from int, to Place) ([]spec.Field, error) {
	if to == (Place{}) {
		return fields, nil
	}
	field := fields[from]
	fields = slices.Delete(fields, from, from+1)
	at := 0
	if !to.First {
		if at = spec.Index(fields, to.After) + 1; at == 0 {
			return nil, noColumn([]string{to.After})
		}
	}
	return slices.Insert(fields, at, field), nil
}

// HasColumn reports whether there is a field at a path.
func (t *Transaction) HasColumn(path []string) bool { return t.target.schema.Find(path) != nil }

// AddColumn adds a field to the struct at a path, or a column.
func (t *Transaction) AddColumn(parent []string, column types.Field, place Place) error {
	return t.editStruct(parent, func(m *spec.Metadata, fields []spec.Field) ([]spec.Field, error) {
		if spec.Index(fields, column.Name) >= 0 {
			return nil, sqlerr.ColumnAlreadyExists.New("There is a column named `%s` already.", column.Name)
		} else if !column.Nullable {
			return nil, sqlerr.IcebergValidation.New("The new column `%s` cannot be NOT NULL, since the rows so far have no value for it.", column.Name)
		}
		added, err := numbered(m, []types.Field{column})
		if err != nil {
			return nil, err
		}
		return moved(append(fields, added...), len(fields), place)
	})
}

// DropColumn removes a field that nothing depends on.
func (t *Transaction) DropColumn(path []string) error {
	return t.editColumn(path, func(m *spec.Metadata, fields []spec.Field, at int) (_ []spec.Field, err error) {
		spec.Walk(fields[at:at+1], func(inner []*spec.Field) {
			id := inner[len(inner)-1].ID
			if slices.ContainsFunc(m.Spec(m.SpecID).Fields, func(f spec.PartitionField) bool { return f.Source == id }) ||
				slices.ContainsFunc(cmp.Or(m.Order(m.OrderID), &spec.Order{}).Fields, func(f spec.SortField) bool { return f.Source == id }) ||
				slices.Contains(m.Schema(m.SchemaID).Identifiers, id) || len(fields) == 1 {
				err = sqlerr.IcebergValidation.New("`%s` cannot be dropped: it is the only field, or rows are partitioned, ordered or identified by it.", strings.Join(path, "."))
			}
		})
		return slices.Delete(fields, at, at+1), err
	})
}

// RenameColumn gives a field another name. Its id, and so its data, stay.
func (t *Transaction) RenameColumn(path []string, name string) error {
	return t.editColumn(path, func(_ *spec.Metadata, fields []spec.Field, at int) ([]spec.Field, error) {
		if other := spec.Index(fields, name); other >= 0 && other != at {
			return nil, sqlerr.ColumnAlreadyExists.New("There is a column named `%s` already.", name)
		}
		fields[at].Name = name
		return fields, nil
	})
}

// ColumnChange is ALTER COLUMN. What is nil stays.
type ColumnChange struct {
	Type     *types.Type
	Comment  *string
	Nullable *bool
	Place    Place
}

// ChangeColumn alters a field in the ways that leave its files valid.
func (t *Transaction) ChangeColumn(path []string, change ColumnChange) error {
	return t.editColumn(path, func(_ *spec.Metadata, fields []spec.Field, at int) ([]spec.Field, error) {
		field := &fields[at]
		if from, _ := field.Type.Engine(false); change.Type != nil && !from.Equal(*change.Type) { // the table has been read
			if !widens(from, *change.Type) {
				return nil, sqlerr.IcebergValidation.New("`%s` cannot go from %s to %s. INT can become BIGINT, FLOAT DOUBLE, and a DECIMAL can gain digits before its point.",
					field.Name, from.SQL(), change.Type.SQL())
			}
			wider, _ := spec.FieldOf(types.Field{Type: *change.Type}) // it is a number
			field.Type = wider.Type
		}
		if change.Nullable != nil && !*change.Nullable && !field.Required {
			return nil, sqlerr.IcebergValidation.New("`%s` cannot become NOT NULL in an Iceberg table.", field.Name)
		}
		field.Required, field.Doc = field.Required && (change.Nullable == nil || !*change.Nullable), *cmp.Or(change.Comment, &field.Doc)
		return moved(fields, at, change.Place)
	})
}

func widens(from, to types.Type) bool {
	return from.Kind == types.IntKind && to.Kind == types.LongKind || from.Kind == types.FloatKind && to.Kind == types.DoubleKind ||
		from.Kind == types.DecimalKind && to.Kind == from.Kind && to.Scale == from.Scale && to.Precision > from.Precision
}

// Evolve implements source.Transaction.
func (t *Transaction) Evolve(schema []types.Field) error { return t.evolve(nil, schema) }

func (t *Transaction) evolve(parent []string, fields []types.Field) (err error) {
	for _, given := range fields {
		path := append(slices.Clip(parent), given.Name)
		if own := t.target.schema.Find(path); own == nil {
			err = t.AddColumn(parent, files.AsNullable([]types.Field{given})[0], Place{})
		} else if from, _ := own.Type.Engine(false); widens(from, given.Type) { // the table has been read
			err = t.ChangeColumn(path, ColumnChange{Type: &given.Type})
		} else if from.Kind == given.Type.Kind && own.Type.Fields != nil {
			err = t.evolve(path, given.Type.Fields)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Ref returns a branch or tag.
func (t *Transaction) Ref(name string) (spec.Ref, bool) {
	ref, ok := t.draft.Refs[name]
	return ref, ok
}

// SetRef makes or moves a branch or tag, or removes it if that is nil. Without a snapshot, it gets the current one.
func (t *Transaction) SetRef(name string, ref *spec.Ref) error {
	if ref != nil && ref.SnapshotID == 0 {
		ref.SnapshotID = t.draft.Refs[spec.MainBranch].SnapshotID
	}
	before := t.draft.Refs[name]
	return t.edit(func(m *spec.Metadata) error {
		switch {
		case m.Refs[name] != before:
			return conflict("moved '"+name+"' of", t.base)
		case name == spec.MainBranch && (ref == nil || ref.Type != spec.Branch):
			return sqlerr.IcebergValidation.New("The main branch cannot be dropped, or become a tag.")
		case ref == nil:
			delete(m.Refs, name)
		case m.Snapshot(ref.SnapshotID) == nil:
			return sqlerr.IcebergValidation.New("%s has no snapshot %d for '%s' to name.", m.Location, ref.SnapshotID, name)
		default:
			m.Point(name, *ref, max(time.Now().UnixMilli(), m.Updated))
		}
		return nil
	})
}

// IsAncestor reports whether the current snapshot is one, or descends from it.
func (t *Transaction) IsAncestor(id int64) bool {
	return slices.ContainsFunc(t.draft.Ancestors(t.target.snapshot), func(s *spec.Snapshot) bool { return s.ID == id })
}
