// Package ray hands a cluster's tasks to Ray, through the shim in python/carbide/ray_shim.py.
// Only descriptions of tasks and their results pass through it, and never rows.
package ray

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/carbidesql/carbide/python"
)

// partingTime is how long the shim gets to leave the cluster by itself.
const partingTime = 5 * time.Second

// Executor is a cluster.Executor. If its shim ends, the next task starts another.
type Executor struct {
	interpreter, address string
	slots, threads       atomic.Int64
	numbers              atomic.Uint64

	mutex sync.Mutex
	shim  *shim
}

// shim is one process, with the tasks that it has been given.
type shim struct {
	command *exec.Cmd
	in      io.WriteCloser
	// gone is closed once the process has ended.
	gone chan struct{}

	sending sync.Mutex
	stages  map[uint64]bool
	waiting sync.Map // of chan reply, by task
}

type reply struct {
	kind    byte
	payload []byte
}

// Connect joins the Ray cluster at an address, with a Python that has Ray.
func Connect(interpreter, address string) (*Executor, error) {
	e := &Executor{interpreter: interpreter, address: address}
	_, err := e.living()
	return e, err
}

func (e *Executor) living() (*shim, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.shim != nil {
		select {
		case <-e.shim.gone:
		default:
			return e.shim, nil
		}
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	s := &shim{command: exec.Command(e.interpreter, "-c", python.Source("ray_shim"), e.address, program, Build()), gone: make(chan struct{}), stages: map[uint64]bool{}}
	s.command.Stderr, s.command.Env = os.Stderr, append([]string{"RAY_USAGE_STATS_ENABLED=0"}, os.Environ()...)
	s.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C in a shell is for the query
	s.in, _ = s.command.StdinPipe()                             // Start reports what is wrong with either
	out, _ := s.command.StdoutPipe()
	if err := s.command.Start(); err != nil {
		return nil, fmt.Errorf("%w. Choose a Python that has Ray with --python", err)
	}
	h, payload, err := readFrame(out)
	if err != nil || h.Kind != capacityFrame {
		_, _ = s.command.Process.Kill(), s.command.Wait() // it has said why
		return nil, fmt.Errorf("cannot join the cluster at %s: %s", e.address, cmp.Or(string(payload), "its client ended"))
	}
	e.resize(h)
	go e.listen(s, out)
	e.shim = s
	return s, nil
}

func (e *Executor) resize(h header) {
	e.slots.Store(int64(h.First))
	e.threads.Store(int64(h.Second))
}

func (e *Executor) listen(s *shim, out io.Reader) {
	defer close(s.gone)
	for h, payload, err := readFrame(out); err == nil; h, payload, err = readFrame(out) {
		if h.Kind == capacityFrame {
			e.resize(h)
		} else if waiting, ok := s.waiting.LoadAndDelete(h.First); ok {
			waiting.(chan reply) <- reply{h.Kind, payload}
		}
	}
	_ = s.command.Wait() // its tasks report the loss
}

// Capacity implements cluster.Executor.
func (e *Executor) Capacity() (slots, threads int) { return int(e.slots.Load()), int(e.threads.Load()) }

// send ignores an error, which means that the shim is about to be gone.
func (s *shim) send(h header, payload, stage []byte) {
	s.sending.Lock()
	defer s.sending.Unlock()
	if h.Kind == taskFrame && !s.stages[h.Second] {
		s.stages[h.Second] = true
		_ = writeFrame(s.in, header{Kind: stageFrame, Second: h.Second}, stage)
	} else if h.Kind == forgetFrame {
		delete(s.stages, h.Second)
	}
	_ = writeFrame(s.in, h, payload)
}

// Open implements cluster.Executor.
func (e *Executor) Open(stage []byte) (run func(context.Context, []byte) ([]byte, error), release func()) {
	number := e.numbers.Add(1)
	run = func(ctx context.Context, task []byte) ([]byte, error) {
		s, err := e.living()
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		h, answered := header{Kind: taskFrame, First: e.numbers.Add(1), Second: number}, make(chan reply, 1)
		s.waiting.Store(h.First, answered)
		defer s.waiting.Delete(h.First)
		s.send(h, task, stage)
		for cancelled, patience := ctx.Done(), (<-chan time.Time)(nil); ; {
			select {
			case r := <-answered:
				if r.kind != resultFrame {
					return nil, errors.New(string(r.payload))
				}
				return r.payload, nil
			case <-s.gone:
				return nil, errors.New("the connection to Ray has ended")
			case <-cancelled:
				s.send(header{Kind: cancelFrame, First: h.First}, nil, nil)
				cancelled, patience = nil, time.After(partingTime)
			case <-patience:
				return nil, ctx.Err()
			}
		}
	}
	return run, func() {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		e.shim.send(header{Kind: forgetFrame, Second: number}, nil, nil)
	}
}

// Close leaves the cluster, which ends this process's workers.
func (e *Executor) Close() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	_ = e.shim.in.Close() // which tells it to end
	select {
	case <-e.shim.gone:
	case <-time.After(partingTime):
		_ = e.shim.command.Process.Kill()
	}
}
