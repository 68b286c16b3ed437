package connect

import (
	"time"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
)

// progressInterval is Spark's default. A query that ends sooner sends no progress.
const progressInterval = 2 * time.Second

// reportProgress tells the client, as one stage of tasks, how many of the morsels known so far are done.
func (o *operation) reportProgress() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.done {
		return
	}
	if done, known := o.progress.Done.Load(), o.progress.Known.Load(); known > 0 && o.sent == o.first+len(o.held) {
		o.hold(&pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_ExecutionProgress_{ExecutionProgress: &pb.ExecutePlanResponse_ExecutionProgress{
			Stages:           []*pb.ExecutePlanResponse_ExecutionProgress_StageInfo{{NumTasks: known, NumCompletedTasks: done}},
			NumInflightTasks: o.progress.Started.Load() - done,
		}}})
		o.changed.Broadcast()
	}
	o.reporter.Reset(progressInterval)
}
