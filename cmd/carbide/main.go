// Command carbide runs Spark SQL over files, from the command line or as a Spark Connect server.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/insight/check"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// exitInterrupted is what shells report for a program that Ctrl-C ended.
const exitInterrupted = 130

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	command, err := newCommand().ExecuteContextC(ctx)
	if err == nil {
		return
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	fmt.Fprintln(os.Stderr, "carbide:", err)
	if errors.Is(err, sqlerr.Canceled) || errors.Is(err, context.Canceled) {
		os.Exit(exitInterrupted)
	}
	if command.Name() == "check" {
		os.Exit(check.Broken)
	}
	os.Exit(1)
}

func newCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "carbide",
		Short:         "Spark SQL over Parquet, Delta, Iceberg, CSV and JSON, without a JVM",
		SilenceErrors: true,
		SilenceUsage:  true,
		Version:       version(),
	}
	options := &engineOptions{}
	options.declare(root)
	root.AddCommand(newSQLCommand(options), newServeCommand(options), newSubmitCommand(options), newCheckCommand(options),
		newHistoryCommand(), newUICommand(options), newDemoCommand(options), newWorkerCommand(options))
	return root
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "(unknown)"
}
