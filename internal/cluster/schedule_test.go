package cluster

import (
	"context"
	"fmt"
	"testing"

	"github.com/carbidesql/carbide/internal/cluster/shuffle"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/exec/python"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// simulated is a thousand workers whose tasks find no rows, at once.
type simulated struct{ reply []byte }

func (simulated) Capacity() (slots, threads int) { return 1000, 1 }

func (s simulated) Open([]byte) (func(context.Context, []byte) ([]byte, error), func()) {
	return func(context.Context, []byte) ([]byte, error) { return s.reply, nil }, func() {}
}

func BenchmarkScheduling(b *testing.B) {
	reply := must(codec().Encode(result{Receipt: shuffle.Written{Partitions: []int64{0}}, Counters: []map[metrics.Counter]int64{{}, {metrics.OutputRows: 1}}}))
	for _, tasks := range []int64{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			b.ReportAllocs()
			c := &Cluster{Executor: simulated{reply}, Folder: b.TempDir()}
			defer c.Wait()
			plan := &physical.Range{Node: nodeOf([]*expr.Column{expr.NewColumn("id", types.Long, false)}), End: tasks * threadBytes / 8, Step: 1}
			for b.Loop() {
				profile, err := c.Run(b.Context(), plan, conf.Default(), exec.Resources{Memory: memorytest.Arbiter(b), Threads: 1, Python: &python.Pool{}}, nil)
				if ran := profile.Metrics[plan].Get(metrics.Tasks); err != nil || ran != tasks {
					b.Fatal(ran, err)
				}
			}
		})
	}
}
