// Package python runs users' Python functions in worker processes.
//
// A worker has one conversation at a time, over a socket. A message is a byte
// for its kind, eight for its length, and its payload; rows are Arrow streams.
//
//	server                  worker
//	load, then
//	call, rows          →   rows..., done or failed
//	converse            →   rows..., want
//	rows                →   rows..., want
//	end or abort        →   rows..., done or failed
//
// A worker may also say done or failed in place of want. Each side writes only
// while the other reads, so neither can block the other.
package python

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/carbidesql/carbide/internal/sqlerr"
	worker "github.com/carbidesql/carbide/python"
)

// The kinds of message.
const (
	load     = 'L'
	call     = 'C'
	converse = 'S'
	rows     = 'R'
	end      = 'E'
	abort    = 'A'
	want     = 'W'
	done     = 'D'
	failed   = 'F'
)

const (
	headerBytes     = 9
	maxMessageBytes = 2 << 30
	// lastWords is how long a worker that has closed its socket gets to exit by itself.
	lastWords = time.Second
)

type message struct {
	kind    byte
	payload []byte
}

// process is one worker. Whoever has taken it from the pool uses it alone.
type process struct {
	command *exec.Cmd
	socket  net.Conn
	// lifeline is the worker's standard input. It exits when that closes, even if the server was killed.
	lifeline io.WriteCloser
	// messages is closed when the worker can no longer be heard.
	messages chan message
	exited   chan struct{}
	killed   chan struct{}
	kill     func()
	// loaded holds the tokens of the functions that the worker has, oldest first.
	loaded []uint64
}

// modules is the line that gives a worker its code.
var modules = sync.OnceValue(func() []byte {
	sources := map[string]string{}
	files, _ := fs.Glob(worker.Sources, "carbide/*.py") // the pattern is valid
	for _, file := range files {
		name := strings.TrimSuffix(path.Base(file), ".py")
		sources[strings.TrimSuffix("carbide."+name, ".__init__")] = worker.Source(name)
	}
	line, _ := json.Marshal(sources) // strings of UTF-8 always can be
	return append(line, '\n')
})

func socketPair() (ours net.Conn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "worker"), os.NewFile(uintptr(pair[1]), "server")
	ours, err = net.FileConn(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

func start(interpreter string, environment []string) (*process, error) {
	socket, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close() //nolint:errcheck // nothing was written to it
	p := &process{
		command: exec.Command(interpreter, "-c", worker.Source("bootstrap")), socket: socket,
		messages: make(chan message), exited: make(chan struct{}), killed: make(chan struct{}),
	}
	// What a function prints goes to the server's log. In a group of its own, it does not get the terminal's Ctrl-C.
	p.command.Stdout, p.command.Stderr, p.command.ExtraFiles = os.Stderr, os.Stderr, []*os.File{theirs}
	p.command.Env, p.command.SysProcAttr = environment, &syscall.SysProcAttr{Setpgid: true}
	if p.lifeline, err = p.command.StdinPipe(); err == nil {
		err = p.command.Start()
	}
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	p.kill = sync.OnceFunc(func() {
		close(p.killed)
		select {
		case <-p.exited:
		default:
			_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL) // it may just have gone
		}
		_ = socket.Close()
		<-p.exited
	})
	go func() {
		_, _ = p.lifeline.Write(modules()) // a worker that cannot read this exits, which is reported
		_ = p.command.Wait()               // ProcessState says how
		close(p.exited)
		_ = socket.SetReadDeadline(time.Now().Add(lastWords)) // a child of the worker may hold the socket open
	}()
	go p.listen()
	return p, nil
}

func (p *process) listen() {
	defer close(p.messages)
	reader := bufio.NewReaderSize(p.socket, 64<<10)
	for {
		var header [headerBytes]byte
		_, err := io.ReadFull(reader, header[:])
		size := binary.LittleEndian.Uint64(header[1:])
		if err != nil || size > maxMessageBytes {
			return
		}
		m := message{header[0], make([]byte, size)}
		if _, err := io.ReadFull(reader, m.payload); err != nil {
			return
		}
		select {
		case p.messages <- m:
		case <-p.killed:
			return
		}
	}
}

// send kills the worker if it fails, since half a message cannot be taken back.
func (p *process) send(ctx context.Context, messages ...message) error {
	var buffers net.Buffers
	for _, m := range messages {
		buffers = append(buffers, binary.LittleEndian.AppendUint64([]byte{m.kind}, uint64(len(m.payload))), m.payload)
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	sent := make(chan struct{})
	defer close(sent)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-sent:
		case <-time.After(patience):
			p.kill()
		}
	})()
	if _, err := buffers.WriteTo(p.socket); err != nil {
		return p.death(ctx)
	}
	return nil
}

func (p *process) receive(ctx context.Context) (message, error) {
	select {
	case m, alive := <-p.messages:
		if !alive {
			return m, p.death(ctx)
		}
		return m, nil
	case <-ctx.Done():
		return message{}, context.Cause(ctx)
	}
}

func (p *process) death(ctx context.Context) error {
	select {
	case <-p.exited:
	case <-time.After(lastWords):
	}
	if p.kill(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return sqlerr.PythonWorkerDied.New("The Python worker %s exited unexpectedly (%s). It may have crashed or run out of memory; the server's log has what it printed.",
		p.command.Path, p.command.ProcessState)
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}
