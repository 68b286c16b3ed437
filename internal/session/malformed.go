package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// reportMalformed warns of the records that a query's scans had to drop, or to fill with NULL.
func reportMalformed(ctx context.Context, profile exec.Profile) {
	for node, counted := range profile.Metrics {
		if scan, ok := node.(*physical.Scan); ok && counted.Get(metrics.MalformedRows) > 0 {
			slog.Warn(strings.TrimSpace(fmt.Sprintf("%d of the %d records read from %s did not fit the schema, and were dropped or given NULLs. "+
				"Set the option `mode` to FAILFAST to see one. %s", counted.Get(metrics.MalformedRows), counted.Get(metrics.RowsRead),
				strings.Join(scan.Table.Locations(), ", "), source.AdviceOn(ctx, scan.Table))))
		}
	}
}

// advise adds to an error that bad data may have caused what the query's tables have to say about their files.
func (q *Query) advise(ctx context.Context, err error) error {
	if !errors.Is(err, sqlerr.FailedReadFile) && !errors.Is(err, sqlerr.CastInvalidNumber) && !errors.Is(err, sqlerr.CastInvalidDateTime) {
		return err
	}
	var tables []source.Table
	logical.ContainsAnywhere(q.analyzed, func(node logical.Plan) bool {
		if scan, ok := node.(*logical.Scan); ok {
			tables = append(tables, scan.Table)
		}
		return false
	})
	return sqlerr.Amend(err, source.AdviceOn(ctx, tables...))
}
