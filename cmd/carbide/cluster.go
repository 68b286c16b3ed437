package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/cluster"
	"github.com/carbidesql/carbide/internal/cluster/ray"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/exec/python"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/session"
)

// joinCluster has the engine's large queries run on Ray, if the flags say so, until leave is called.
func (o *engineOptions) joinCluster(engine *session.Engine) (leave func(), _ error) {
	if o.ray == "" && o.shuffleFolder == "" {
		return func() {}, nil
	} else if o.ray == "" || o.shuffleFolder == "" {
		return nil, errors.New("--ray and --shuffle-dir go together: one finds the cluster, and the other is where its nodes exchange rows")
	}
	folder, err := objstore.Resolve(o.shuffleFolder)
	if err != nil {
		return nil, fmt.Errorf("--shuffle-dir: %w", err)
	}
	executor, err := ray.Connect(cmp.Or(o.python, os.Getenv("PYSPARK_PYTHON"), "python3"), o.ray)
	if err != nil {
		return nil, fmt.Errorf("--ray: %w", err)
	}
	joined := &cluster.Cluster{Executor: executor, Folder: folder}
	engine.Distribute(joined)
	return func() {
		joined.Wait()
		executor.Close()
	}, nil
}

// newWorkerCommand is what the shim starts on each node.
func newWorkerCommand(options *engineOptions) *cobra.Command {
	share := 1.0
	command := &cobra.Command{
		Use: "worker", Short: "Run the tasks of a cluster, from standard input", Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			results := os.Stdout
			os.Stdout = os.Stderr
			expr.LeaveIDs()
			budget := session.BudgetProcess(int64(min(share, 1) * float64(session.DefaultBudget())))
			resources := exec.Resources{Memory: budget, Threads: options.threads, Python: &python.Pool{Interpreter: options.python}}
			runtime.GOMAXPROCS(max(options.threads, 2))
			return ray.Serve(command.Context(), cluster.Worker{Resources: resources}, os.Stdin, results)
		},
	}
	command.Flags().Float64Var(&share, "share", share, "the part of the machine's memory that is this worker's")
	return command
}
