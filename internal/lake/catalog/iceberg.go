package catalog

import (
	"context"
	"errors"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// isIceberg looks for metadata if the user has named no format.
func isIceberg(ctx context.Context, stores objstore.Stores, format string, paths []string) bool {
	if format != "" || len(paths) != 1 {
		return format == iceberg.Format
	}
	home, err := iceberg.At(stores, paths[0])
	if err != nil {
		return false
	}
	version, err := home.Load(ctx)
	// Its files must never be read as plain ones, even if its metadata is damaged.
	return version != nil || err != nil && !errors.Is(err, iceberg.ErrUnlisted)
}

// openIceberg takes a table's folder or metadata file. After a # may come the name of a metadata table, branch or tag.
func openIceberg(ctx context.Context, paths []string, schema []types.Field, options files.Options, settings *conf.Settings) (source.Table, error) {
	if len(paths) != 1 || schema != nil {
		return nil, sqlerr.InvalidOption.New("An Iceberg table is read by one path, that of its folder or of a metadata file, and has its own schema.")
	}
	location, part := paths[0], ""
	if at := strings.LastIndexByte(location, '#'); at > strings.LastIndexByte(location, '/') {
		location, part = location[:at], location[at+1:]
	}
	home, err := iceberg.At(files.StoresOf(settings, options), location)
	if err != nil {
		return nil, err
	}
	table, err := iceberg.Load(ctx, home, settings)
	if err != nil {
		return nil, err
	} else if table == nil {
		return nil, sqlerr.TableOrViewNotFound.New("There is no Iceberg table at %s.", location)
	}
	return ReadIceberg(ctx, table, part, options)
}

// ReadIceberg returns the snapshot that a reader's options choose, or a part of that if one is named.
func ReadIceberg(ctx context.Context, table *iceberg.Table, part string, options files.Options) (source.Table, error) {
	chosen, err := table.With(ctx, options)
	if err != nil || part == "" {
		return chosen, err
	}
	if chosen, err = chosen.(*iceberg.Table).Part(ctx, part); chosen == nil && err == nil {
		return nil, sqlerr.TableOrViewNotFound.New("An Iceberg table has no part named `%s`.", part)
	}
	return chosen, err
}
