package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/connect"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/python"
)

// exitStatus is the outcome of a job or a check, which has said why itself.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func newSubmitCommand(options *engineOptions) *cobra.Command {
	var modules []string
	command := &cobra.Command{
		Use:   "submit [flags] JOB.py [arguments]",
		Short: "Run a PySpark job on a server of its own",
		Args:  cobra.MinimumNArgs(1),
		RunE: options.withSession(func(command *cobra.Command, s *session.Session) error {
			return submit(command, s, modules, command.Flags().Args(), os.Stdout)
		}),
	}
	command.Flags().SetInterspersed(false) // what follows the job is the job's
	command.Flags().StringSliceVar(&modules, "py-files", nil, "`FILES` (.py, .zip or folders, with commas between) that the job and its functions import from")
	return command
}

func submit(command *cobra.Command, s *session.Session, modules, args []string, out io.Writer) error {
	path, err := importPath(append([]string{args[0]}, modules...))
	if err = cmp.Or(err, nameApp(s, args[0])); err != nil {
		return err
	}
	workers := s.Python()
	workers.Interpreter, workers.Environment = cmp.Or(workers.Interpreter, os.Getenv("PYSPARK_PYTHON"), "python3"), []string{path}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	// The server outlasts a signal, so that the job can clean up. The token keeps out the machine's other users.
	ctx, stop := context.WithCancel(context.WithoutCancel(command.Context()))
	access, served := connect.Access{Token: rand.Text()}, make(chan error)
	go func() { served <- connect.Serve(ctx, listener, s, access) }()

	job := exec.Command(workers.Interpreter, append([]string{"-c", python.Source("submit")}, args...)...)
	job.Stdin, job.Stdout, job.Stderr = os.Stdin, out, os.Stderr
	// Given as token=, it would make PySpark 3.5 insist on TLS. Any other parameter becomes a header.
	job.Env = append(os.Environ(), path, fmt.Sprintf("SPARK_REMOTE=sc://%s/;authorization=Bearer%%20%s", listener.Addr(), access.Token))
	err = runToEnd(job)
	stop()
	return cmp.Or(err, <-served)
}

// importPath returns the PYTHONPATH under which the files can be imported.
func importPath(files []string) (string, error) {
	var folders []string
	for i, file := range files {
		absolute, err := filepath.Abs(file)
		if err != nil {
			return "", err
		}
		if _, err := os.Stat(file); err != nil {
			return "", err
		}
		if strings.HasSuffix(file, ".jar") {
			return "", fmt.Errorf("%s: JVM programs are not supported, only Python ones", file)
		}
		if i == 0 || strings.HasSuffix(file, ".py") {
			absolute = filepath.Dir(absolute)
		}
		folders = append(folders, absolute)
	}
	return "PYTHONPATH=" + strings.Join(append(folders, filepath.SplitList(os.Getenv("PYTHONPATH"))...), string(os.PathListSeparator)), nil
}

// runToEnd passes signals on to a job, and returns its status as a shell would.
func runToEnd(job *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	if err := job.Start(); err != nil {
		return fmt.Errorf("%w; choose an interpreter with --python", err)
	}
	ended := make(chan error)
	go func() { ended <- job.Wait() }()
	for {
		select {
		case received := <-signals:
			_ = job.Process.Signal(received) // it may just have ended
		case err := <-ended:
			failure, exited := errors.AsType[*exec.ExitError](err)
			if !exited {
				return err
			}
			if status := failure.Sys().(syscall.WaitStatus); status.Signaled() {
				return exitStatus(128 + int(status.Signal()))
			}
			return exitStatus(failure.ExitCode())
		}
	}
}
