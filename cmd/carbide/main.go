// Command carbide runs Spark SQL over files, from the command line or as a Spark Connect server.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// exitInterrupted is what shells report for a program that Ctrl-C ended.
const exitInterrupted = 130

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := newCommand().ExecuteContext(ctx)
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
	os.Exit(1)
}

func newCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "carbide",
		Short:             "Spark SQL over Parquet, CSV and JSON files, without a JVM",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	options := &engineOptions{}
	options.declare(root)
	root.AddCommand(newSQLCommand(options), newServeCommand(options), newSubmitCommand(options), newDemoCommand(options))
	return root
}
