package python

import (
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// idleTime is how long a worker waits for its session's next query.
	idleTime = 5 * time.Minute
	// patience is how long a worker whose rows are no longer wanted gets to finish its batch.
	patience = 2 * time.Second
)

// Pool keeps workers for the next query of their session. Sessions share none,
// since a worker remembers the modules that it has imported. The zero value is ready for use.
type Pool struct {
	// Interpreter is the Python to run. Without one it is PYSPARK_PYTHON, or that of the client's version on the PATH.
	Interpreter string
	// Environment is added to the server's own.
	Environment []string

	mutex sync.Mutex
	// owners has every living worker, and idle those that nobody is using, newest last.
	owners map[*process]string
	idle   []idler
}

type idler struct {
	*process
	expiry *time.Timer
}

var versionForm = regexp.MustCompile(`^\d+\.\d+$`)

func (p *Pool) interpreter(version string) string {
	if chosen := cmp.Or(p.Interpreter, os.Getenv("PYSPARK_PYTHON")); chosen != "" {
		return chosen
	}
	if versionForm.MatchString(version) {
		if found, err := exec.LookPath("python" + version); err == nil {
			return found
		}
	}
	return "python3"
}

// take returns a worker for the caller alone, who must put it back or discard it.
func (p *Pool) take(f *function.Python) (*process, error) {
	for {
		worker := p.takeIdle(func(worker *process) bool { return p.owners[worker] == f.Owner })
		if worker == nil {
			break
		}
		if worker.alive() {
			return worker, nil
		}
		p.discard(worker)
	}
	// A worker is one thread's, and as in Spark its hashes of strings are those of every other.
	defaults := []string{"OMP_NUM_THREADS=1", "PYTHONHASHSEED=0", "PYTHONUNBUFFERED=1"}
	interpreter := p.interpreter(f.Version)
	worker, err := start(interpreter, slices.Concat(defaults, os.Environ(), p.Environment))
	if err != nil {
		return nil, sqlerr.PythonWorkerDied.New("The Python function %s needs %s, which cannot be started: %w. Choose an interpreter with --python.", f.Name, interpreter, err)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.owners == nil {
		p.owners = map[*process]string{}
	}
	p.owners[worker] = f.Owner
	return worker, nil
}

func (p *Pool) takeIdle(wanted func(*process) bool) *process {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, worker := range slices.Backward(p.idle) {
		if wanted(worker.process) {
			worker.expiry.Stop()
			p.idle = slices.Delete(p.idle, i, i+1)
			return worker.process
		}
	}
	return nil
}

func (p *Pool) putBack(worker *process) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if _, living := p.owners[worker]; !living {
		return
	}
	p.idle = append(p.idle, idler{worker, time.AfterFunc(idleTime, func() {
		if p.takeIdle(func(other *process) bool { return other == worker }) != nil {
			p.discard(worker)
		}
	})})
}

func (p *Pool) discard(worker *process) {
	p.takeIdle(func(other *process) bool { return other == worker })
	p.mutex.Lock()
	delete(p.owners, worker)
	p.mutex.Unlock()
	worker.kill()
}

// Retire ends the workers of a session.
func (p *Pool) Retire(owner string) {
	p.mutex.Lock()
	var retired []*process
	for worker, other := range p.owners {
		if other == owner {
			retired = append(retired, worker)
			delete(p.owners, worker)
		}
	}
	p.mutex.Unlock()
	for _, worker := range retired {
		p.discard(worker)
	}
}
