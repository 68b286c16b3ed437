// Package parquet reads Parquet files.
//
// A scan applies its filters itself, and is built around not doing work. It
// skips row groups and pages by their statistics, runs one filter after another
// on the rows that are left, answers them from dictionary codes where it can,
// and decodes the other columns only for the rows that pass.
package parquet

import (
	"context"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

type fileFormat struct{ mergeSchema bool }

// New returns the reader of one table's files.
func New(options files.Options) (files.Format, error) {
	if err := options.Refuse("Parquet", "datetimeRebaseMode=CORRECTED", "int96RebaseMode=CORRECTED"); err != nil {
		return nil, err
	}
	byDefault, _ := options.Bool("parquet.mergeSchema", false) // the setting has been checked
	mergeSchema, err := options.Bool("mergeSchema", byDefault)
	return &fileFormat{mergeSchema}, err
}

// Infer takes the schema of the first file, as Spark does, unless asked to merge all.
func (f *fileFormat) Infer(ctx context.Context, list []*files.File, settings *conf.Settings) ([]types.Field, error) {
	if !f.mergeSchema {
		list = list[:1]
	}
	all, err := loadAll(ctx, list)
	if err != nil {
		return nil, err
	}
	merged := all[0].Root.Type
	for i, meta := range all {
		if at := slices.IndexFunc(meta.Leaves, func(leaf *footer.Leaf) bool { return leaf.Illegal != "" }); at >= 0 {
			return nil, sqlerr.ParquetTypeIllegal.New("Column %s of %s has the Parquet type %s, which has no counterpart in Spark.",
				meta.Leaves[at].Path, list[i].Path, meta.Leaves[at].Illegal)
		}
		wider, ok := mergeTypes(merged, meta.Root.Type, settings.CaseSensitive)
		if !ok {
			return nil, sqlerr.CannotMergeSchemas.New("The schema of %s, %s, does not go with that of the files before it, %s.",
				list[i].Path, meta.Root.Type.SQL(), merged.SQL())
		}
		merged = wider
	}
	return slices.Clone(merged.Fields), nil
}

// mergeTypes adds to a's structs the fields that only b's have.
func mergeTypes(a, b types.Type, caseSensitive bool) (types.Type, bool) {
	switch {
	case a.Equal(b):
		return a, true
	case a.Kind == types.DecimalKind && b.Kind == a.Kind:
		return types.Decimal(max(a.Precision, b.Precision), a.Scale), a.Scale == b.Scale
	case a.Kind != b.Kind || !a.Nested():
		return a, false
	}
	key := strings.ToLower
	if caseSensitive {
		key = strings.Clone
	}
	places := make(map[string]int, len(a.Fields))
	for i, field := range a.Fields {
		places[key(field.Name)] = i
	}
	a.Fields = slices.Clone(a.Fields)
	for _, field := range b.Fields {
		if at, ok := places[key(field.Name)]; !ok {
			a.Fields = append(a.Fields, field)
		} else if a.Fields[at].Type, ok = mergeTypes(a.Fields[at].Type, field.Type, caseSensitive); !ok {
			return a, false
		}
	}
	return a, true
}

// Probe implements files.Prober.
func (*fileFormat) Probe(ctx context.Context, file *files.File) error {
	_, err := loadAll(ctx, []*files.File{file})
	return err
}
