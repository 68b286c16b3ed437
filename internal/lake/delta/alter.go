package delta

import (
	"encoding/json/v2"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The methods here change the definition only. Whether constraints and generated
// columns still make sense, and hold of the rows, is for the caller to check.

// Place is FIRST, or AFTER a field. The zero value is the end, or where a field is already.
type Place struct {
	First bool
	After string
}

// ColumnChange changes what it has a value for. An empty Default drops it.
type ColumnChange struct {
	Type             *types.Type
	Comment, Default *string
	Nullable         *bool
	Place            Place
}

const mostClusteringColumns = 4

func notFound(fields []types.Field, name string) error {
	return sqlerr.DeltaColumnNotFound.New("There is no column `%s` in %s.", name, types.Struct(fields...).SQL())
}

// fieldAt follows a path, in which element, key and value lead into arrays and maps.
func fieldAt(fields []types.Field, path []string) (field types.Field, _ error) {
	for _, name := range path {
		at := fieldNamed(fields, name)
		if at < 0 {
			return field, notFound(fields, name)
		}
		field, fields = fields[at], fields[at].Type.Fields
	}
	return field, nil
}

// within returns a copy of t in which change has had its way with the type at a path.
func within(t types.Type, path []string, change func(*types.Type) error) (_ types.Type, err error) {
	if t.Fields = slices.Clone(t.Fields); len(path) == 0 {
		err = change(&t)
		return t, err
	}
	at := fieldNamed(t.Fields, path[0])
	if at < 0 || t.Kind == types.VariantKind {
		return t, notFound(t.Fields, path[0])
	}
	t.Fields[at].Type, err = within(t.Fields[at].Type, path[1:], change)
	return t, err
}

// changeStruct changes the fields of the struct at a path, which is empty for the table itself.
func (d *draft) changeStruct(path []string, change func([]types.Field) ([]types.Field, error)) error {
	changed, err := within(types.Struct(d.schema...), path, func(t *types.Type) (err error) {
		if t.Kind != types.StructKind {
			return sqlerr.DeltaCannotChangeColumn.New("`%s` is %s, not a struct.", strings.Join(path, "."), t.SQL())
		}
		t.Fields, err = change(t.Fields)
		return err
	})
	d.schema = changed.Fields
	return err
}

// changeField is changeStruct for the struct that a field is in.
func (d *draft) changeField(path []string, change func(fields []types.Field, at int) ([]types.Field, error)) error {
	return d.changeStruct(path[:len(path)-1], func(fields []types.Field) ([]types.Field, error) {
		at := fieldNamed(fields, path[len(path)-1])
		if at < 0 {
			return nil, notFound(fields, path[len(path)-1])
		}
		return change(fields, at)
	})
}

func (p Place) insert(fields []types.Field, field types.Field, otherwise int) ([]types.Field, error) {
	if p.First {
		otherwise = 0
	} else if p.After != "" {
		if otherwise = fieldNamed(fields, p.After) + 1; otherwise == 0 {
			return nil, notFound(fields, p.After)
		}
	}
	return slices.Insert(fields, otherwise, field), nil
}

// AddColumn adds a column, or a field to the struct at parent. The rows so far have NULL in it.
func (t *Transaction) AddColumn(parent []string, column source.Column, place Place) error {
	if !column.Nullable || column.Default != "" || column.Generated != "" || column.Identity != nil {
		return sqlerr.DeltaCannotChangeColumn.New("`%s` would be NULL in the rows so far, so it cannot be added as NOT NULL, generated or with a default.", column.Name)
	}
	return t.redefine(func(d *draft) error {
		return d.changeStruct(parent, func(fields []types.Field) ([]types.Field, error) {
			return place.insert(fields, declare(column), len(fields))
		})
	})
}

// HasColumn reports whether there is a column or field at a path.
func (t *Transaction) HasColumn(path []string) bool {
	_, err := fieldAt(t.layout.declared, path)
	return err == nil
}

func (t *Transaction) needMapping(class *sqlerr.Class, what string) error {
	if t.layout.mapping == "" {
		return class.New("%s a column needs column mapping. Set the table property %s to 'name' first.", what, deltalog.MappingMode.Key)
	}
	return nil
}

// DropColumn removes a column or field.
func (t *Transaction) DropColumn(path []string) error {
	if err := t.needMapping(sqlerr.DeltaCannotDropColumn, "Dropping"); err != nil {
		return err
	}
	if len(path) == 1 && slices.Contains(t.layout.partitions, fieldNamed(t.layout.declared, path[0])) ||
		slices.ContainsFunc(t.layout.namesOf(t.clustering()), func(name []string) bool { return startsWith(name, path) }) {
		return sqlerr.DeltaCannotDropColumn.New("The table is partitioned or clustered by `%s`, so that cannot be dropped.", strings.Join(path, "."))
	}
	return t.redefine(func(d *draft) error {
		d.renameInStatistics(path, "")
		return d.changeField(path, func(fields []types.Field, at int) ([]types.Field, error) { return slices.Delete(fields, at, at+1), nil })
	})
}

// RenameColumn renames a column or field.
func (t *Transaction) RenameColumn(path []string, to string) error {
	if err := t.needMapping(sqlerr.DeltaNeedsColumnMapping, "Renaming"); err != nil {
		return err
	}
	return t.redefine(func(d *draft) error {
		d.renameInStatistics(path, to)
		if at := slices.IndexFunc(d.partitionBy, func(name string) bool { return strings.EqualFold(name, path[0]) }); at >= 0 {
			d.partitionBy[at] = to
		}
		return d.changeField(path, func(fields []types.Field, at int) ([]types.Field, error) {
			fields[at].Name = to
			return fields, nil
		})
	})
}

// renameInStatistics keeps the list of indexed columns in step. An empty name drops.
func (d *draft) renameInStatistics(path []string, to string) {
	var kept []string
	for _, name := range splitNames(d.properties[deltalog.StatsColumns.Key]) {
		if startsWith(name, path) {
			if name[len(path)-1] = to; to == "" {
				continue
			}
		}
		kept = append(kept, joinName(name))
	}
	if d.properties[deltalog.StatsColumns.Key] = strings.Join(kept, ","); kept == nil {
		delete(d.properties, deltalog.StatsColumns.Key)
	}
}

// ChangeColumn changes a column or field, or the type of an array's elements or a map's keys or values.
func (t *Transaction) ChangeColumn(path []string, change ColumnChange) error {
	owner := len(path)
	for ; owner > 1; owner-- {
		if outer, err := fieldAt(t.layout.declared, path[:owner-1]); err != nil || outer.Type.Kind == types.StructKind {
			break
		}
	}
	if owner < len(path) && (change.Type == nil || change != ColumnChange{Type: change.Type}) {
		return sqlerr.DeltaCannotChangeColumn.New("`%s` is inside an array or a map, so only its type can change.", strings.Join(path, "."))
	}
	return t.redefine(func(d *draft) error {
		return d.changeField(path[:owner], func(fields []types.Field, at int) (_ []types.Field, err error) {
			field := fields[at]
			if change.Type != nil {
				if field, err = t.changeType(field, path[owner:], *change.Type); err != nil {
					return nil, err
				}
			}
			if change.Comment != nil {
				field = field.WithMeta(types.CommentKey, *change.Comment)
			}
			if change.Default != nil {
				if field = field.WithoutMeta(types.DefaultKey); *change.Default != "" {
					field = field.WithMeta(types.DefaultKey, *change.Default)
				}
			}
			if change.Nullable != nil {
				field.Nullable = *change.Nullable
			}
			return change.Place.insert(slices.Delete(fields, at, at+1), field, at)
		})
	})
}

func (t *Transaction) changeType(field types.Field, inner []string, to types.Type) (types.Field, error) {
	if to.HasLengths() {
		return field, sqlerr.DeltaCannotChangeColumn.New("The rows so far may not fit %s, so `%s` cannot be given that type.", to.SQL(), field.Name)
	}
	changed, err := within(field.Type, inner, func(from *types.Type) error {
		switch {
		case from.Equal(to):
			if len(inner) == 0 {
				field = field.WithoutMeta(types.DeclaredTypeKey)
			}
			return nil
		case from.Kind == types.NullKind:
		case !widens(*from, to) || hasMeta(generatedKey)(field) || hasMeta(identityStepKey)(field):
			return sqlerr.DeltaCannotChangeColumn.New("`%s` cannot change from %s to %s. Overwrite the table with the option overwriteSchema.", field.Name, from.SQL(), to.SQL())
		case !t.layout.Flag(deltalog.WidenTypes):
			return sqlerr.DeltaCannotChangeColumn.New("Changing `%s` from %s to %s needs the table property %s.", field.Name, from.SQL(), to.SQL(), deltalog.WidenTypes.Key)
		default:
			field = noteWidening(field, *from, to, strings.ToLower(strings.Join(inner, ".")))
		}
		*from = to
		return nil
	})
	field.Type = changed
	return field, err
}

// SetProperties sets some properties and unsets others, if the table has them.
func (t *Transaction) SetProperties(set map[string]string, unset []string) error {
	return t.redefine(func(d *draft) error {
		for _, key := range unset {
			if key = deltalog.Spelling(key); key != deltalog.MaxColumnID.Key {
				delete(d.properties, key)
			}
		}
		return d.set(set)
	})
}

// SetComment describes the table.
func (t *Transaction) SetComment(comment string) error {
	return t.redefine(func(d *draft) error {
		d.comment = comment
		return nil
	})
}

// AddCheck adds a constraint.
func (t *Transaction) AddCheck(check source.Check) error {
	return t.redefine(func(d *draft) error { return d.addCheck(check) })
}

func (d *draft) addCheck(check source.Check) error {
	key := deltalog.ConstraintPrefix + strings.ToLower(check.Name)
	if sql, exists := d.properties[key]; exists {
		return sqlerr.DeltaConstraintExists.New("The constraint `%s` exists already, as %s. Drop it first.", check.Name, sql)
	}
	d.properties[key] = check.SQL
	return nil
}

// DropCheck removes a constraint.
func (t *Transaction) DropCheck(name string, ifExists bool) error {
	key := deltalog.ConstraintPrefix + strings.ToLower(name)
	if _, exists := t.layout.Configuration[key]; !exists && !ifExists {
		return sqlerr.DeltaConstraintMissing.New("The table has no constraint `%s`.", name)
	}
	return t.SetProperties(nil, []string{key})
}

// SetClustering chooses the columns that OPTIMIZE orders the rows by.
func (t *Transaction) SetClustering(names [][]string) error {
	if len(names) > 0 && len(t.layout.partitions) > 0 || len(names) > mostClusteringColumns {
		return sqlerr.Unsupported.New("Only a table without partitions can be clustered, and by at most %d columns.", mostClusteringColumns)
	}
	var configuration clusteringConfiguration
	leaves := t.layout.leaves()
	for _, name := range names {
		at := slices.IndexFunc(leaves, func(l leaf) bool {
			return slices.EqualFunc(l.name, name, strings.EqualFold) && !l.declared.Type.Nested()
		})
		if at < 0 {
			return sqlerr.DeltaColumnNotFound.New("The table has no primitive column `%s` to be clustered by.", strings.Join(name, "."))
		}
		configuration.Columns = append(configuration.Columns, leaves[at].path)
	}
	described, err := json.Marshal(configuration)
	if err != nil {
		return err
	}
	t.domains[clusteringDomain] = &deltalog.Domain{Name: clusteringDomain, Configuration: string(described)}
	t.protocol, err = t.protocol.Raised(0, 0, deltalog.Clustering)
	return err
}

func (t *Transaction) clustering() [][]string {
	if domain := t.domains[clusteringDomain]; domain != nil {
		return clusteringOf(domain)
	}
	return clusteringOf(t.base.Domains[clusteringDomain])
}
