package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

const (
	maxThreads    = 1024
	smallestBytes = 1 << 20
)

// engineOptions are the flags that all commands share.
type engineOptions struct {
	tables, settings   []string
	memory, python     string
	ray, shuffleFolder string
	threads            int
	cpuProfile         string
}

func (o *engineOptions) declare(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringArrayVar(&o.tables, "table", nil, "make a view of a file or folder, as `NAME=PATH` (repeatable)")
	flags.StringArrayVar(&o.settings, "conf", nil, "set a setting, as `KEY=VALUE` (repeatable)")
	flags.StringVar(&o.memory, "memory", "", "most memory to use, as a `SIZE` such as 512m or 2g (default 80% of the machine's)")
	flags.IntVar(&o.threads, "threads", runtime.GOMAXPROCS(0), "threads for each query")
	flags.StringVar(&o.python, "python", "", "the interpreter for Python functions and jobs, as a `PATH` (default $PYSPARK_PYTHON, or python3)")
	flags.StringVar(&o.cpuProfile, "cpuprofile", "", "write a CPU profile to `FILE`")
	flags.Lookup("cpuprofile").Hidden = true
	flags.StringVar(&o.ray, "ray", "", "run large queries on the Ray cluster at `ADDRESS`, or on this machine's with auto")
	flags.StringVar(&o.shuffleFolder, "shuffle-dir", "", "the folder or object store `URI` through which the cluster's nodes exchange rows")
}

// withSession returns a command's body, which runs in a session set up by the flags.
func (o *engineOptions) withSession(body func(*cobra.Command, *session.Session) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) (err error) {
		if o.cpuProfile != "" {
			profile, failure := os.Create(o.cpuProfile)
			if failure != nil {
				return failure
			}
			defer func() { err = errors.Join(err, profile.Close()) }()
			if err := pprof.StartCPUProfile(profile); err != nil {
				return err
			}
			defer pprof.StopCPUProfile()
		}
		engine, budget, err := o.start()
		if err != nil {
			return err
		}
		leave, err := o.joinCluster(engine)
		if err != nil {
			return err
		}
		defer leave()
		stop, err := engine.Record(budget)
		if err != nil {
			return fmt.Errorf("set CARBIDE_HOME: %w", err)
		}
		defer stop()
		s, err := o.open(command, engine)
		if err != nil {
			return err
		}
		return body(command, s)
	}
}

func (o *engineOptions) start() (_ *session.Engine, budget int64, _ error) {
	if o.threads < 1 || o.threads > maxThreads {
		return nil, 0, fmt.Errorf("--threads takes a number from 1 to %d, not %d", maxThreads, o.threads)
	}
	if o.memory != "" {
		var ok bool
		if budget, ok = parseSize(o.memory); !ok {
			return nil, 0, fmt.Errorf("--memory takes a size of at least 1m, such as 512m or 2g, not %q", o.memory)
		}
	}
	return session.NewEngine(session.BudgetProcess(budget), o.threads), budget, nil
}

func (o *engineOptions) open(command *cobra.Command, engine *session.Engine) (*session.Session, error) {
	s := engine.NewSession()
	if o.python != "" {
		var err error
		if s.Python().Interpreter, err = exec.LookPath(o.python); err != nil {
			return nil, fmt.Errorf("--python: %w", err)
		}
	}
	for _, setting := range o.settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("--conf takes KEY=VALUE, not %q", setting)
		}
		if err := s.Conf.Configure(key, value); err != nil {
			return nil, fmt.Errorf("--conf: %w", err)
		}
	}
	for _, table := range o.tables {
		name, path, _ := strings.Cut(table, "=")
		if name == "" || path == "" {
			return nil, fmt.Errorf("--table takes NAME=PATH, not %q", table)
		}
		if err := s.CreateView(command.Context(), name, &ast.Read{Paths: []string{path}}, false); err != nil {
			return nil, fmt.Errorf("--table %s: %w", name, err)
		}
	}
	return s.Fork(), nil // so that RESET goes back to what the flags say
}

// parseSize reads a number of bytes with one of the suffixes k, m, g and t, which are powers of 1024.
func parseSize(size string) (int64, bool) {
	size = strings.ToLower(size)
	digits := strings.TrimRight(size, "kmgtib")
	number, err := strconv.ParseFloat(digits, 64)
	unit := strings.TrimSuffix(strings.TrimSuffix(size[len(digits):], "ib"), "b")
	shift, known := map[string]int{"": 0, "k": 10, "m": 20, "g": 30, "t": 40}[unit]
	bytes := number * float64(int64(1)<<shift)
	return int64(bytes), err == nil && known && bytes >= smallestBytes && bytes < 1<<62
}

// nameApp names a job after its file, unless it has a name.
func nameApp(s *session.Session, file string) error {
	if _, named := s.Conf.Explicit(conf.AppNameKey); named || file == "" || file == "-" {
		return nil
	}
	return s.Conf.Configure(conf.AppNameKey, filepath.Base(file))
}
