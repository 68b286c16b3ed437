package connect

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// maxUnsent responses may wait for a slow client before the query does.
	maxUnsent = 2
	// maxRetainedBytes of sent results are kept for a client that reattaches
	// without having received or released them.
	maxRetainedBytes = 32 << 20
	// maxChunkBytes is well under the 128 MiB that clients take in one message.
	maxChunkBytes = 32 << 20
)

// operation is one ExecutePlan. It runs apart from the streams that carry its
// responses, so that a client that loses one can attach another and go on.
//
// Responses are numbered from 0. Those from first on are held, and those below
// sent have been given to a stream.
type operation struct {
	client       *client
	id           string
	tags         []string
	reattachable bool
	fromPython   bool
	chunkBytes   int // 0 if the client cannot join chunks
	ctx          context.Context
	cancel       context.CancelFunc
	progress     metrics.Progress

	mutex       sync.Mutex
	changed     sync.Cond
	held        []*pb.ExecutePlanResponse
	heldBytes   int
	first, sent int
	done        bool
	err         error
	observed    []*pb.ExecutePlanResponse_ObservedMetrics
	reporter    *time.Timer
	// attachment counts streams; only the latest may send.
	attachment int
	detachedAt time.Time // zero while a stream is attached
}

func newOperation(c *client, id string, r *pb.ExecutePlanRequest) *operation {
	o := &operation{client: c, id: id, tags: r.GetTags(), fromPython: strings.HasPrefix(r.GetClientType(), "_SPARK_CONNECT_PYTHON")}
	o.changed.L = &o.mutex
	o.ctx, o.cancel = context.WithCancel(source.WithReport(metrics.WithProgress(session.NewRequest(c.ctx, ""), &o.progress), o.observe))
	for _, option := range r.GetRequestOptions() {
		o.reattachable = o.reattachable || option.GetReattachOptions().GetReattachable()
		if chunking := option.GetResultChunkingOptions(); chunking.GetAllowArrowBatchChunking() {
			o.chunkBytes = maxChunkBytes
			if preferred := chunking.GetPreferredArrowChunkSize(); preferred > 0 {
				o.chunkBytes = int(min(max(preferred, 1<<10), maxChunkBytes))
			}
		}
	}
	return o
}

// run produces the responses, and ends them with ResultComplete or an error.
func (o *operation) run(produce func() error) {
	defer context.AfterFunc(o.ctx, o.wake)()
	o.mutex.Lock()
	o.reporter = time.AfterFunc(progressInterval, o.reportProgress)
	o.mutex.Unlock()
	defer o.reporter.Stop()
	err := func() (err error) {
		defer sqlerr.Recover(&err)
		return produce()
	}()
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if err == nil && o.observed != nil {
		o.hold(&pb.ExecutePlanResponse{ObservedMetrics: o.observed})
	}
	if err == nil && o.reattachable {
		o.hold(&pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_ResultComplete_{
			ResultComplete: &pb.ExecutePlanResponse_ResultComplete{},
		}})
	}
	o.done, o.err = true, err
	o.changed.Broadcast()
}

func (o *operation) wake() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.changed.Broadcast()
}

// push adds a response, once the client has taken enough of the earlier ones.
func (o *operation) push(response *pb.ExecutePlanResponse) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for o.ctx.Err() == nil && o.first+len(o.held)-o.sent >= maxUnsent {
		o.changed.Wait()
	}
	if o.ctx.Err() != nil {
		return sqlerr.Canceled.New("The operation was cancelled.")
	}
	o.hold(response)
	o.changed.Broadcast()
	return nil
}

func (o *operation) hold(response *pb.ExecutePlanResponse) {
	response.SessionId, response.ServerSideSessionId, response.OperationId = o.client.id, o.client.serverSideID, o.id
	response.ResponseId = o.id + "/" + strconv.Itoa(o.first+len(o.held))
	o.held = append(o.held, response)
	o.heldBytes += len(response.GetArrowBatch().GetData())
}

func (o *operation) dropFirst() {
	o.heldBytes -= len(o.held[0].GetArrowBatch().GetData())
	o.held[0] = nil
	o.held, o.first = o.held[1:], o.first+1
}

// after returns the number of the response that follows a sent one.
func (o *operation) after(responseID string) (int, error) {
	if responseID == "" {
		return 0, nil
	}
	digits, ours := strings.CutPrefix(responseID, o.id+"/")
	number, err := strconv.Atoi(digits)
	if !ours || err != nil || number < 0 || number >= o.sent {
		return 0, sqlerr.CursorPositionNotFound.New("The operation %s has sent no response %q.", o.id, responseID)
	}
	return number + 1, nil
}

// releaseUntil forgets a response and those before it.
func (o *operation) releaseUntil(responseID string) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	end, err := o.after(responseID)
	for o.first < end {
		o.dropFirst()
	}
	return err
}

// stream sends the responses after one that the client has, taking over from any earlier stream.
func (o *operation) stream(ctx context.Context, lastReceived string, send func(*pb.ExecutePlanResponse) error) error {
	defer context.AfterFunc(ctx, o.wake)()
	o.mutex.Lock()
	defer o.mutex.Unlock()
	next, err := o.after(lastReceived)
	if err != nil {
		return err
	}
	o.attachment, o.detachedAt = o.attachment+1, time.Time{}
	attachment := o.attachment
	o.changed.Broadcast()
	defer func() {
		if o.attachment == attachment {
			o.detachedAt = time.Now()
		}
	}()
	for {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case o.attachment != attachment:
			return sqlerr.CursorDisconnected.New("Another stream has attached to the operation %s.", o.id)
		case next < o.first:
			return sqlerr.CursorPositionNotAvailable.New("The responses of operation %s from number %d on are no longer held.", o.id, next)
		case next < o.first+len(o.held):
			response := o.held[next-o.first]
			next++
			o.markSent(next)
			o.mutex.Unlock()
			err := send(response)
			o.mutex.Lock()
			if err != nil {
				return err
			}
		case o.done:
			return o.err
		default:
			o.changed.Wait()
		}
	}
}

func (o *operation) markSent(count int) {
	o.sent = max(o.sent, count)
	for o.first < count-1 && (!o.reattachable || o.heldBytes > maxRetainedBytes) {
		o.dropFirst()
	}
	o.changed.Broadcast()
}

// interrupt reports whether the operation was still running.
func (o *operation) interrupt() bool {
	o.mutex.Lock()
	running := !o.done && o.ctx.Err() == nil
	o.mutex.Unlock()
	o.cancel()
	return running
}

func (o *operation) abandoned(now time.Time) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return !o.detachedAt.IsZero() && now.Sub(o.detachedAt) > detachedTime
}
