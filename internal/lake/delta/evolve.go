package delta

import (
	"errors"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// merger adds to a table's schema what rows on their way in have beyond it.
type merger struct {
	widen bool
	// casts means that a type which does not fit is left for a cast.
	casts bool
	// changes names what was added or widened.
	changes []string
}

func (m *merger) fields(table, rows []types.Field, path string) (_ []types.Field, err error) {
	merged := slices.Clone(table)
	for _, field := range rows {
		at := fieldNamed(merged, field.Name)
		if at < 0 {
			merged = append(merged, files.AsNullable([]types.Field{declare(source.Column{Field: field})})...)
			m.changes = append(m.changes, path+field.Name)
		} else if merged[at].Type, err = m.types(&merged[at], merged[at].Type, field.Type, path+field.Name, ""); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// types notes a widening in the nearest field, from which inner leads to the type.
func (m *merger) types(nearest *types.Field, table, rows types.Type, path, inner string) (_ types.Type, err error) {
	switch {
	case rows.Kind == types.NullKind:
	case table.Kind == types.StructKind && rows.Kind == table.Kind:
		table.Fields, err = m.fields(table.Fields, rows.Fields, path+".")
	case table.Nested() && rows.Kind == table.Kind:
		table.Fields = slices.Clone(table.Fields)
		for i := 0; i < len(table.Fields) && err == nil; i++ {
			part := &table.Fields[i]
			part.Type, err = m.types(nearest, part.Type, rows.Fields[i].Type, path+"."+part.Name, strings.TrimPrefix(inner+"."+part.Name, "."))
		}
	case table.Equal(rows), widens(rows, table):
	case table.Kind == types.NullKind: // which no file holds
		m.changes = append(m.changes, path)
		return files.AsNullable([]types.Field{declare(source.Column{Field: types.Field{Type: rows}})})[0].Type, nil
	// An integer's turning into another kind of number is too surprising to happen unasked.
	case m.widen && widens(table, rows) && (!table.Integral() || rows.Integral()):
		*nearest, m.changes = noteWidening(*nearest, table, rows, inner), append(m.changes, path)
		return rows, nil
	case !m.casts:
		err = sqlerr.DeltaCannotMergeFields.New("`%s` is %s in the table and %s in the rows. Cast it, or overwrite the table with the option overwriteSchema.",
			path, table.SQL(), rows.SQL())
	}
	return table, err
}

func noteWidening(field types.Field, from, to types.Type, inner string) types.Field {
	changes, _ := field.MetaAs[[]typeChange](typeChangesKey)
	return field.WithMeta(typeChangesKey, append(changes, typeChange{nameOf(from), nameOf(to), inner}))
}

func (t *Transaction) merge(schema []types.Field, m *merger) error {
	merged, err := m.fields(t.layout.declared, schema, "")
	if err != nil || m.changes == nil {
		return err
	}
	return t.redefine(func(d *draft) error {
		d.schema = merged
		return nil
	})
}

// Evolve implements source.Transaction.
func (t *Transaction) Evolve(schema []types.Field) error {
	return t.merge(schema, &merger{widen: t.layout.Flag(deltalog.WidenTypes), casts: true})
}

// Evolves reports whether the write's options or the session ask for Evolve.
func (t *Transaction) Evolves() (bool, error) {
	return t.options.Bool("mergeSchema", t.settings.DeltaFlag(conf.DeltaAutoMerge, false))
}

// Admit makes ready for a DataFrame's rows, whose columns go by name and are not cast
// where that could lose anything. It creates a table that is missing.
func (t *Transaction) Admit(schema []types.Field, partitionBy []string, clusterBy [][]string, mode string) error {
	definition := Definition{PartitionBy: partitionBy, ClusterBy: clusterBy}
	for _, field := range files.AsNullable(schema) {
		definition.Columns = append(definition.Columns, source.Column{Field: field})
	}
	if t.layout == nil {
		definition.Properties = t.options.WithPrefix("delta.")
		t.joinsCreation = mode == "append"
		return t.Define(definition)
	}
	replace, err := t.options.Bool("overwriteSchema", false)
	if err != nil {
		return err
	}
	if replace && mode == "overwrite" {
		t.DeleteAll()
		err := t.redefine(func(d *draft) error {
			d.schema, d.partitionBy, d.fresh = nil, slices.Clone(partitionBy), true
			for _, column := range definition.Columns {
				d.schema = append(d.schema, declare(column))
			}
			return nil
		})
		if err == nil && (clusterBy != nil || t.protocol.Supports(deltalog.Clustering)) {
			err = t.SetClustering(clusterBy)
		}
		return err
	}
	if err := t.agreeOnPartitions(partitionBy, sqlerr.DeltaMetadataMismatch); err != nil {
		return err
	}
	if err := checkFields(schema, false, true); errors.Is(err, sqlerr.DeltaDuplicateColumns) {
		return err
	}
	evolves, err := t.Evolves()
	if err != nil {
		return err
	}
	m := &merger{widen: evolves && t.layout.Flag(deltalog.WidenTypes)}
	if evolves {
		return t.merge(schema, m)
	}
	if _, err = m.fields(t.layout.declared, schema, ""); err == nil && m.changes != nil {
		err = sqlerr.DeltaMetadataMismatch.New("A schema mismatch: the table at %s has no `%s`. Set the option mergeSchema to add to its columns, or overwriteSchema to replace them.",
			t.base.Root, strings.Join(m.changes, "`, `"))
	}
	return err
}
