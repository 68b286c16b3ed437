package catalog

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// isDelta looks for a log if the user has named no format.
func isDelta(ctx context.Context, stores objstore.Stores, format string, paths []string) bool {
	if format != "" || len(paths) != 1 {
		return format == delta.Format
	}
	exists, _ := delta.Exists(ctx, stores, paths[0]) // listing the path says what is wrong with it
	return exists
}

func openDelta(ctx context.Context, paths []string, schema []types.Field, options files.Options, settings *conf.Settings) (source.Table, error) {
	if len(paths) != 1 {
		return nil, sqlerr.DeltaIllegalOption.New("A Delta table is read by one path, that of its folder, and there are %d. Choose partitions with a filter.", len(paths))
	}
	table, err := delta.Open(ctx, paths[0], options, settings)
	if err == nil && schema != nil && !types.Struct(schema...).Equal(types.Struct(table.Schema()...)) {
		return nil, sqlerr.DeltaSchemaGiven.New("A Delta table has its own schema, which for %s is %s. Leave out the one given.", paths[0], types.Struct(table.Schema()...).SQL())
	}
	return table, err
}
