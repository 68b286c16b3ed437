package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/demo"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/session/render"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

func newDemoCommand(options *engineOptions) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Query a small generated lake, and show the answer, the plan and the bytes read",
		Args:  cobra.NoArgs,
		RunE: options.withSession(func(command *cobra.Command, s *session.Session) error {
			lake, err := os.MkdirTemp("", "carbide-demo-")
			if err != nil {
				return err
			}
			// The lake goes first, since writing to a closed pipe ends the process.
			var report strings.Builder
			if err := errors.Join(runDemo(command.Context(), s, lake, &report), os.RemoveAll(lake)); err != nil {
				return err
			}
			_, err = io.WriteString(command.OutOrStdout(), report.String())
			return err
		}),
	}
}

func runDemo(ctx context.Context, s *session.Session, lake string, out io.Writer) error {
	if err := demo.Generate(ctx, lake); err != nil {
		return err
	}
	for _, name := range []string{"events", "customers"} {
		if err := s.CreateView(ctx, name, &ast.Read{Format: "parquet", Paths: []string{filepath.Join(lake, name)}}, true); err != nil {
			return err
		}
	}
	files, size, err := measure(lake)
	if err != nil {
		return err
	}

	start := time.Now()
	query, err := s.SQL(ctx, demo.Query, session.Parameters{})
	if err != nil {
		return err
	}
	plan, err := query.Explain(ctx, ast.ExplainFormatted)
	if err != nil {
		return err
	}
	table, formatter := render.NewTable(query.Schema()), render.NewFormatter(query.Settings().TimeZone)
	profile, err := query.Run(ctx, func(batch *vector.Batch) error {
		for row := range batch.Len {
			table.Rows = append(table.Rows, formatter.Row(batch, row))
		}
		return nil
	})
	if err != nil {
		return err
	}
	elapsed := time.Since(start)

	var filesRead, bytesRead int64
	for _, counters := range profile.Metrics {
		filesRead += counters.Get(metrics.FilesRead)
		bytesRead += counters.Get(metrics.BytesRead)
	}
	const megabyte = 1e6
	_, err = fmt.Fprintf(out, "%s\n\n%s\n%s\nRead %.2f MB of the %.2f MB on disk (%.1f%%), from %d of %d files, in %v.\n",
		strings.TrimSpace(demo.Query), table, plan, float64(bytesRead)/megabyte, float64(size)/megabyte,
		100*float64(bytesRead)/float64(size), filesRead, files, elapsed.Round(100*time.Microsecond))
	return err
}

// measure returns the number and the size of the Parquet files under a folder.
func measure(folder string) (files int, size int64, err error) {
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".parquet" {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files, size = files+1, size+info.Size()
		}
		return err
	})
	return files, size, err
}
