package catalog

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Files is the catalog of tables that are named by their paths.
type Files struct{}

// Open implements source.Catalog.
func (Files) Open(_ context.Context, format string, _ []string, _ []types.Field, _ map[string]string, _ *conf.Settings) (source.Table, error) {
	return nil, sqlerr.Unsupported.New("Reading %s files is not supported.", format)
}

// NewSink returns the folder at path as a place to write to.
func NewSink(format, path, mode string, partitionBy []string, options map[string]string) (source.Sink, error) {
	return nil, sqlerr.Unsupported.New("Writing %s files is not supported.", format)
}
