package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/insight/history"
	"github.com/carbidesql/carbide/internal/metrics"
)

type historyOptions struct {
	format, app string
	limit       int
}

func newHistoryCommand() *cobra.Command {
	var o historyOptions
	command := &cobra.Command{
		Use:   "history [alerts | QUERY_ID]",
		Short: "List recorded queries or alerts, newest first, or show one query",
		Args:  cobra.MaximumNArgs(1), ValidArgs: []string{"alerts"},
		RunE: func(command *cobra.Command, args []string) error {
			return o.run(command.OutOrStdout(), strings.Join(args, ""))
		},
	}
	command.Flags().StringVar(&o.format, "format", "table", "table or json")
	command.Flags().StringVar(&o.app, "app", "", "only those whose spark.app.name is `NAME`")
	command.Flags().IntVar(&o.limit, "limit", 100, "the most to list; 0 for all")
	return command
}

func (o *historyOptions) run(out io.Writer, subject string) error {
	if o.format != "table" && o.format != "json" {
		return fmt.Errorf("--format takes table or json, not %q", o.format)
	}
	home, err := conf.Home()
	if err != nil {
		return err
	}
	store := history.Open(home)
	runs, err := store.Runs()
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(slices.Clone(runs), func(run *history.Summary) bool { return o.app != "" && run.App != o.app })
	switch slices.Reverse(runs); subject {
	case "alerts":
		return o.list(out, history.Incidents(runs...), "TIME\tAPP\tKIND\tWHAT", func(i history.Incident) []string {
			return []string{i.Time.Local().Format(time.DateTime), i.App, i.Kind, i.Message}
		})
	case "":
		return o.list(out, runs, "ID\tSTARTED\tAPP\tSTATUS\tTIME\tREAD\tSPILLED\tWARNINGS\tQUERY", func(r *history.Summary) []string {
			return []string{
				r.ID[:min(len(r.ID), 8)], r.Started.Local().Format(time.DateTime), r.App, r.Status, spellSeconds(r.Seconds),
				metrics.Bytes.Format(r.BytesRead), metrics.Bytes.Format(r.Spilled), fmt.Sprint(r.Warnings), r.Title,
			}
		})
	}
	at := slices.IndexFunc(runs, func(run *history.Summary) bool { return strings.HasPrefix(run.ID, subject) })
	if at < 0 {
		return fmt.Errorf("no recorded query has an id that begins with %q", subject)
	}
	details, err := store.Details(runs[at])
	if err != nil {
		return err
	}
	return o.show(out, runs[at], details)
}

func spellSeconds(seconds float64) string { return metrics.Nanoseconds.Format(int64(seconds * 1e9)) }

// printable keeps a recorded text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

func (o *historyOptions) list[T any](out io.Writer, items []T, header string, cells func(T) []string) error {
	if o.limit > 0 {
		items = items[:min(len(items), o.limit)]
	}
	if o.format == "json" {
		return writeJSON(out, items)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, header) // Flush reports a failure
	for _, item := range items {
		row := cells(item)
		for i, cell := range row {
			row[i] = strings.ReplaceAll(printable(cell), "\n", " ")
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

func (o *historyOptions) show(out io.Writer, run *history.Summary, details *history.Details) error {
	if o.format == "json" {
		return writeJSON(out, struct {
			*history.Summary
			*history.Details
		}{run, details})
	}
	lines := []string{details.Text, "", strings.TrimSpace(run.Status + " in " + spellSeconds(run.Seconds) + ". " + details.Error), "", details.FinalPlan}
	for _, stage := range details.Stages {
		lines = append(lines, fmt.Sprintf("%10s  %s", spellSeconds(stage.Seconds), stage.Name))
	}
	for _, finding := range details.Findings {
		lines = append(lines, finding.String())
	}
	for _, alert := range run.Alerts {
		lines = append(lines, "alert: "+alert.Message)
	}
	_, err := fmt.Fprintln(out, printable(strings.Join(lines, "\n")))
	return err
}
