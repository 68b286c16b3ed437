package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/session/render"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const maxScriptBytes = 256 << 20

func newSQLCommand(options *engineOptions) *cobra.Command {
	var script, file, format string
	command := &cobra.Command{
		Use:   "sql [-e SQL | -f FILE]",
		Short: "Run SQL statements from an argument, a file or standard input",
		Example: "  carbide sql -e 'SELECT count(*) FROM parquet.`lake/events`'\n" +
			"  carbide sql --table orders=orders.csv --format json -f report.sql",
		Args: cobra.NoArgs,
		RunE: options.withSession(func(command *cobra.Command, s *session.Session) (err error) {
			if format != "table" && format != "csv" && format != "json" {
				return fmt.Errorf("--format takes table, csv or json, not %q", format)
			}
			if !command.Flags().Changed("execute") {
				if script, err = readScript(command, file); err != nil {
					return err
				}
			}
			return printer{s, command.OutOrStdout(), format}.runScript(command.Context(), script)
		}),
	}
	command.Flags().StringVarP(&script, "execute", "e", "", "the `SQL` to run; separate statements with semicolons")
	command.Flags().StringVarP(&file, "file", "f", "", "run the statements in `FILE`")
	command.Flags().StringVar(&format, "format", "table", "table, csv, or json for one object per line")
	command.MarkFlagsMutuallyExclusive("execute", "file")
	return command
}

// readScript reads in the background, because Ctrl-C cannot interrupt a read.
func readScript(command *cobra.Command, file string) (string, error) {
	var script []byte
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		input := command.InOrStdin()
		if file != "" && file != "-" {
			var opened *os.File
			if opened, err = os.Open(file); err != nil {
				return
			}
			defer func() { err = errors.Join(err, opened.Close()) }()
			input = opened
		} else if info, _ := os.Stdin.Stat(); info != nil && info.Mode()&os.ModeCharDevice != 0 {
			command.PrintErrln("Reading SQL from standard input; end it with Ctrl-D.")
		}
		if script, err = io.ReadAll(io.LimitReader(input, maxScriptBytes+1)); len(script) > maxScriptBytes {
			err = fmt.Errorf("a script may have at most %d MiB", maxScriptBytes>>20)
		}
	}()
	select {
	case err := <-done:
		return strings.TrimPrefix(string(script), "\uFEFF"), err
	case <-command.Context().Done():
		return "", command.Context().Err()
	}
}

// printer runs statements and writes their results.
type printer struct {
	session *session.Session
	out     io.Writer
	format  string
}

// runScript stops at the first statement that fails.
func (p printer) runScript(ctx context.Context, script string) error {
	offset := 0
	for _, statement := range parser.Split(script) {
		offset += max(0, strings.Index(script[offset:], statement))
		if err := p.runStatement(ctx, statement); err != nil {
			return pointAt(err, script, offset)
		}
		offset += len(statement)
	}
	return nil
}

func (p printer) runStatement(ctx context.Context, sql string) error {
	statement, err := p.session.Parse(ctx, sql, session.Parameters{})
	if err != nil {
		return err
	}
	relation, err := p.session.Execute(ctx, statement, session.Parameters{})
	if err != nil {
		return err
	}
	if result, ok := relation.(*ast.Local); ok && result.Schema == nil {
		return nil
	}
	switch statement := statement.(type) {
	case *ast.Set:
		if statement.Value != nil {
			return nil // an echo would end up in the middle of the script's data
		}
	case *ast.Explain:
		if p.format == "table" {
			_, err := fmt.Fprint(p.out, relation.(*ast.Local).Rows[0][0])
			return err
		}
	}
	query, err := p.session.Analyze(ctx, relation, session.Parameters{})
	if err != nil {
		return err
	}
	if p.format == "table" {
		return p.printTable(ctx, query)
	}
	return p.printLines(ctx, query)
}

func (p printer) printTable(ctx context.Context, query *session.Query) error {
	table, err := query.Table(ctx, math.MaxInt32)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(p.out, table)
	return err
}

// printLines streams. The header waits for the first batch, so that a query
// that fails at once prints nothing.
func (p printer) printLines(ctx context.Context, query *session.Query) error {
	schema, formatter := query.Schema(), render.NewFormatter(query.Settings().TimeZone)
	var pending []byte
	if p.format == "csv" {
		pending = render.AppendCSVHeader(pending, schema)
	}
	flush := func() error {
		_, err := p.out.Write(pending)
		pending = pending[:0]
		return err
	}
	_, err := query.Run(ctx, func(batch *vector.Batch) error {
		if p.format == "csv" {
			pending = formatter.AppendCSV(pending, batch)
		} else {
			pending = formatter.AppendJSON(pending, schema, batch)
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// pointAt moves an error's position from the statement that starts at offset
// to the script, and adds that line with a mark under the place.
func pointAt(err error, script string, offset int) error {
	classified, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || classified.Position.Line == 0 {
		return err
	}
	moved, before := *classified, script[:offset]
	if moved.Position.Line == 1 {
		moved.Position.Column += int32(len([]rune(before[strings.LastIndexByte(before, '\n')+1:])))
	}
	moved.Position.Line += int32(strings.Count(before, "\n"))
	lines := strings.Split(script, "\n")
	if int(moved.Position.Line) > len(lines) {
		return err
	}
	const margin = 60 // characters shown on each side
	line := []rune(strings.ReplaceAll(strings.TrimRight(lines[moved.Position.Line-1], "\r"), "\t", " "))
	column := min(int(moved.Position.Column), len(line))
	first, end := max(0, column-margin), min(len(line), column+margin)
	return fmt.Errorf("%w\n  %s\n  %s^", &moved, string(line[first:end]), strings.Repeat(" ", column-first))
}
