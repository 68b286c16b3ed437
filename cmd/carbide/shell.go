package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/reeflective/readline"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/insight/history"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/sql/keywords"
	"github.com/carbidesql/carbide/internal/sql/parser"
)

const (
	// shellRows is the most rows that the shell shows of one result.
	shellRows = 1000
	// progressAfter is how long a query runs before it gets a bar.
	progressAfter = 500 * time.Millisecond
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// runShell reads statements from the terminal until Ctrl-D. Ctrl-C ends only the statement.
func runShell(ctx context.Context, p printer) error {
	ctx, p.mostRows = context.WithoutCancel(ctx), shellRows
	signal.Reset(syscall.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // between statements it does nothing
	shell := readline.NewShell()
	shell.Prompt.Primary(func() string { return "carbide> " })
	shell.AcceptMultiline = func(line []rune) bool { return isExit(string(line)) || parser.Complete(string(line)) }
	shell.Completer = func(line []rune, cursor int) readline.Completions { return p.complete(ctx, line, cursor) }
	if home, err := conf.Home(); err == nil && os.MkdirAll(home, 0o700) == nil {
		typed, _ := readline.NewHistoryFromFile(filepath.Join(home, "shell_history")) // it fails if there is none yet
		shell.History.Add("statements", discreet{typed})
	}
	fmt.Fprintln(os.Stderr, "End a statement with a semicolon. Tab completes, Ctrl-C cancels and Ctrl-D leaves.")
	for {
		text, err := shell.Readline()
		switch {
		case errors.Is(err, readline.ErrInterrupt):
		case errors.Is(err, io.EOF) || isExit(text):
			return nil
		case err != nil:
			return err
		case len(parser.Split(text)) > 0:
			p.runInteractively(ctx, text)
		}
	}
}

func isExit(text string) bool {
	return slices.Contains([]string{"exit", "quit", `\q`}, strings.ToLower(strings.Trim(text, "; \t\n")))
}

// discreet is a history that keeps no secrets.
type discreet struct{ readline.History }

func (d discreet) Write(text string) (int, error) { return d.History.Write(history.Redact(text)) }

func (p printer) runInteractively(ctx context.Context, text string) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	var progress metrics.Progress
	start, hide := time.Now(), showProgress(&progress)
	p.out = afterHiding{p.out, hide}
	err := p.runScript(metrics.WithProgress(ctx, &progress), text)
	if hide(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		fmt.Fprintf(os.Stderr, "Took %s\n", spellSeconds(time.Since(start).Seconds()))
	}
}

// afterHiding takes the bar away before anything is printed.
type afterHiding struct {
	io.Writer
	hide func()
}

func (w afterHiding) Write(text []byte) (int, error) {
	w.hide()
	return w.Writer.Write(text)
}

// showProgress draws a bar until its result is first called.
func showProgress(progress *metrics.Progress) (hide func()) {
	ctx, stop := context.WithCancel(context.Background())
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		var bar *progressbar.ProgressBar
		for wait := progressAfter; ; wait = 100 * time.Millisecond {
			select {
			case <-ctx.Done():
				if bar != nil {
					_ = bar.Clear() // a bar that cannot be drawn fails no query
				}
				return
			case <-time.After(wait):
			}
			if bar == nil {
				bar = progressbar.NewOptions(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false))
			}
			bar.ChangeMax64(progress.Known.Load() + 1) // it stays drawn while it is not full
			_ = bar.Set64(progress.Done.Load())
		}
	}()
	return func() {
		stop()
		<-gone
	}
}

// complete offers the tables, the columns of those that the statement names, and then keywords and functions.
func (p printer) complete(ctx context.Context, line []rune, cursor int) readline.Completions {
	separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	start := cursor
	for start > 0 && !separates(line[start-1]) {
		start--
	}
	typed, words := string(line[start:cursor]), strings.FieldsFunc(strings.ToLower(string(line)), separates)
	matching := func(names []string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(strings.ToLower(name), strings.ToLower(typed)) })
	}
	var names []string
	for _, table := range p.session.TableNames() {
		if names = append(names, table); slices.Contains(words, strings.ToLower(table)) {
			names = append(names, p.session.ColumnNames(ctx, table)...)
		}
	}
	if names = matching(names); len(names) == 0 && typed != "" {
		names = matching(slices.Concat(keywords.All(), function.Names()))
	}
	for i, name := range names { // names ignore case, so what was typed can stay
		names[i] = typed + string([]rune(name)[cursor-start:])
	}
	completions := readline.CompleteValues(slices.Compact(slices.Sorted(slices.Values(names)))...)
	completions.PREFIX = typed
	return completions
}
