package cluster_test

import (
	"bytes"
	"context"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/carbidesql/carbide/internal/cluster"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/exec/python"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
)

// pool is an executor whose workers are goroutines.
type pool struct {
	cluster.Worker
	folder   string
	attempts atomic.Int64
	// planned counts the stages that call max.
	planned atomic.Int64
	// around, if set, decides what becomes of each attempt.
	around func(ctx context.Context, a attempt) ([]byte, error)
}

type attempt struct {
	number   int64
	repeated bool
	run      func() ([]byte, error)
}

func (*pool) Capacity() (slots, threads int) { return 3, 2 }

func (p *pool) Open(stage []byte) (func(context.Context, []byte) ([]byte, error), func()) {
	if bytes.Contains(stage, []byte("\x03max")) {
		p.planned.Add(1)
	}
	var seen sync.Map
	return func(ctx context.Context, task []byte) ([]byte, error) {
		a := attempt{number: p.attempts.Add(1), run: func() ([]byte, error) { return p.Run(ctx, stage, task) }}
		if _, a.repeated = seen.LoadOrStore(string(task), true); p.around != nil {
			return p.around(ctx, a)
		}
		return a.run()
	}, func() {}
}

// distributed returns a session that makes tasks of even a few rows.
func distributed(t *testing.T, setup ...string) (*sessiontest.Session, *pool) {
	t.Helper()
	p := &pool{Resources: exec.Resources{Memory: memorytest.Arbiter(t), Threads: 2, Python: &python.Pool{}}, folder: t.TempDir()}
	engine := session.NewEngine(memorytest.Arbiter(t), 2)
	on := &cluster.Cluster{Executor: p, Folder: p.folder}
	engine.Distribute(on)
	t.Cleanup(func() {
		on.Wait()
		if left, _ := os.ReadDir(p.folder); len(left) > 0 {
			t.Errorf("the shuffle folder still has %v", left)
		}
	})
	return sessiontest.On(t, engine, append([]string{"SET carbide.cluster.minInputBytes = 0", "SET carbide.cluster.minTaskBytes = 1"}, setup...)...), p
}
