package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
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

func newSQLCommand(options *engineOptions) *cobra.Command {
	var from script
	var format string
	command := &cobra.Command{
		Use:   "sql [-e SQL | -f FILE]",
		Short: "Run SQL from an argument, a file or standard input, or start a shell",
		Example: "  carbide sql -e 'SELECT count(*) FROM parquet.`lake/events`'\n" +
			"  carbide sql --table orders=orders.csv --format json -f report.sql",
		Args: cobra.NoArgs,
		RunE: options.withSession(func(command *cobra.Command, s *session.Session) (err error) {
			if format != "table" && format != "csv" && format != "json" {
				return fmt.Errorf("--format takes table, csv or json, not %q", format)
			}
			p := printer{session: s, out: command.OutOrStdout(), format: format}
			if !from.given(command) && isTerminal(os.Stdin) && isTerminal(os.Stdout) {
				return runShell(command.Context(), p)
			}
			text, err := from.read(command)
			if err = cmp.Or(err, nameApp(s, from.file)); err != nil {
				return err
			}
			return p.runScript(command.Context(), text)
		}),
	}
	from.declare(command)
	command.Flags().StringVar(&format, "format", "table", "table, csv, or json for one object per line")
	return command
}

// printer runs statements and writes their results.
type printer struct {
	session *session.Session
	out     io.Writer
	format  string
	// mostRows, if positive, cuts a table short.
	mostRows int
}

// runScript stops at the first statement that fails.
func (p printer) runScript(ctx context.Context, script string) error {
	for err := range p.failures(ctx, script) {
		return err
	}
	return nil
}

// failures runs one statement after another, and yields the errors.
func (p printer) failures(ctx context.Context, script string) iter.Seq[error] {
	return func(yield func(error) bool) {
		offset := 0
		for _, statement := range parser.Split(script) {
			offset += max(0, strings.Index(script[offset:], statement))
			if err := p.runStatement(session.NewRequest(ctx, statement), statement); err != nil && !yield(pointAt(err, script, offset)) {
				return
			}
			offset += len(statement)
		}
	}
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
	table, err := query.Table(ctx, cmp.Or(p.mostRows, math.MaxInt32))
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(p.out, table)
	return err
}

// printLines streams. The header waits for the first batch, so that a query
// that fails at once prints nothing.
func (p printer) printLines(ctx context.Context, query *session.Query) error {
	schema := query.Schema()
	var header []byte
	if p.format == "csv" {
		header = render.AppendCSVHeader(nil, schema)
	}
	write := func(lines []byte) error {
		if header != nil {
			lines, header = append(header, lines...), nil
		}
		_, err := p.out.Write(lines)
		return err
	}
	err := query.Spell(ctx, func(batch *vector.Batch) []byte {
		formatter, room := render.NewFormatter(query.Settings().TimeZone), make([]byte, 0, batch.Size())
		if p.format == "csv" {
			return formatter.AppendCSV(room, batch)
		}
		return formatter.AppendJSON(room, schema, batch)
	}, write)
	if err != nil {
		return err
	}
	return write(nil)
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
