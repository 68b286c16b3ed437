package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/insight/check"
	"github.com/carbidesql/carbide/internal/session"
)

type checkOptions struct {
	script
	check.Assertions
	joins, modules  []string
	maxScan, format string
}

func newCheckCommand(options *engineOptions) *cobra.Command {
	var o checkOptions
	command := &cobra.Command{
		Use:   "check [-e SQL | -f FILE | JOB.py [-- arguments]]",
		Short: "Plan SQL or a PySpark job without running it, and report what would be costly",
		Long: "Plan SQL or a PySpark job on the real tables' metadata, reading no rows and writing nothing.\n" +
			"The exit status is 0 when clean, 1 on a warning or a failed assertion, and 2 on an error.",
		Example: "  carbide check -f report.sql --require-partition-filter --max-scan 20% --format markdown",
		RunE:    options.withSession(o.run),
	}
	o.declare(command)
	flags := command.Flags()
	flags.BoolVar(&o.PartitionFilter, "require-partition-filter", false, "fail if a partitioned table is scanned whole")
	flags.StringSliceVar(&o.Pushed, "require-pushed", nil, "fail unless a scan has a filter on `COLUMN` (repeatable)")
	flags.StringSliceVar(&o.joins, "join", nil, "fail on a join that is not of this `TYPE`, such as broadcast (repeatable)")
	flags.StringVar(&o.maxScan, "max-scan", "", "fail if a query opens more than a `SIZE` such as 40GB, or 20% of its tables")
	flags.BoolVar(&o.NoUDF, "no-udf", false, "fail on a Python function")
	flags.StringVar(&o.format, "format", "text", "text, json or markdown")
	flags.StringSliceVar(&o.modules, "py-files", nil, "`FILES` that the job imports from")
	return command
}

func (o *checkOptions) parse() error {
	if !slices.Contains([]string{"text", "json", "markdown"}, o.format) {
		return fmt.Errorf("--format takes text, json or markdown, not %q", o.format)
	}
	for _, join := range o.joins {
		if err := o.AllowJoin(join); err != nil {
			return fmt.Errorf("--join: %w", err)
		}
	}
	valid := o.maxScan == ""
	if digits, isShare := strings.CutSuffix(o.maxScan, "%"); isShare {
		percent, _ := strconv.ParseFloat(digits, 64)
		o.MostShare, valid = percent/100, percent > 0 && percent <= 100
	} else if !valid {
		o.MostBytes, valid = parseSize(o.maxScan)
	}
	if !valid {
		return fmt.Errorf("--max-scan takes a size such as 40GB or a share such as 20%%, not %q", o.maxScan)
	}
	return nil
}

func (o *checkOptions) run(command *cobra.Command, s *session.Session) error {
	if err := o.parse(); err != nil {
		return err
	}
	rehearsal, report := s.Rehearse(), check.NewReport(o.Assertions)
	var jobFailure error
	if job := command.Flags().Args(); len(job) == 0 {
		text, err := o.read(command)
		if err != nil {
			return err
		}
		for err := range (printer{session: s, out: io.Discard, format: "csv"}).failures(command.Context(), text) {
			if command.Context().Err() != nil {
				return err
			}
			report.AddError(err)
		}
	} else if o.given(command) {
		return errors.New("give either SQL or a job to check")
	} else {
		jobFailure = submit(command, s, o.modules, job, command.ErrOrStderr())
	}
	for _, step := range rehearsal.Steps() {
		if step.Err == nil {
			report.Add(command.Context(), step.Text, step.Subject)
		} else if jobFailure != nil || check.IsUnsupported(step.Err) { // the job has dealt with the others
			report.AddError(step.Err)
		}
	}
	if report.Finish(); jobFailure != nil {
		report.AddError(fmt.Errorf("the job, whose tables all seem empty here, ended early: %w", jobFailure))
	}
	if err := o.write(command.OutOrStdout(), report); err != nil {
		return err
	}
	return exitStatus(report.Status())
}

func (o *checkOptions) write(out io.Writer, report *check.Report) (err error) {
	switch o.format {
	case "json":
		return writeJSON(out, report)
	case "markdown":
		_, err = io.WriteString(out, report.Markdown())
	default:
		_, err = io.WriteString(out, report.Text())
	}
	return err
}

func writeJSON(out io.Writer, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value, json.Deterministic(true))
}
