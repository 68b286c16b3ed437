package connect

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"
	"uuid"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"github.com/carbidesql/carbide/internal/column/arrowipc"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// caller is one session of a server that lasts for the test, and must then have freed all memory.
type caller struct {
	pb.SparkConnectServiceClient
	tb      testing.TB
	session string
}

func newCaller(tb testing.TB) *caller {
	listener, template, served := bufconn.Listen(1<<20), sessiontest.New(tb).Session, make(chan error)
	ctx := tb.Context()
	go func() { served <- Serve(ctx, listener, template, Access{}) }()
	connection, err := grpc.NewClient("passthrough:///memory", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxRequestBytes)))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := errors.Join(connection.Close(), <-served); err != nil {
			tb.Error(err)
		}
	})
	return &caller{pb.NewSparkConnectServiceClient(connection), tb, uuid.New().String()}
}

func sqlRelation(sql string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: sql}}}
}

func queryPlan(sql string) *pb.Plan { return &pb.Plan{OpType: &pb.Plan_Root{Root: sqlRelation(sql)}} }

func commandPlan(sql string) *pb.Plan {
	command := &pb.Command_SqlCommand{SqlCommand: &pb.SqlCommand{Input: sqlRelation(sql)}}
	return &pb.Plan{OpType: &pb.Plan_Command{Command: &pb.Command{CommandType: command}}}
}

func (c *caller) request(plan *pb.Plan) *pb.ExecutePlanRequest {
	option := &pb.ExecutePlanRequest_RequestOption_ReattachOptions{ReattachOptions: &pb.ReattachOptions{Reattachable: true}}
	return &pb.ExecutePlanRequest{
		SessionId: c.session, OperationId: new(uuid.New().String()), Plan: plan,
		RequestOptions: []*pb.ExecutePlanRequest_RequestOption{{RequestOption: option}},
	}
}

type responses = []*pb.ExecutePlanResponse

const all = -1

// receive takes some responses from a new stream, and then drops it.
func (c *caller) receive(count int, open func(context.Context) (pb.SparkConnectService_ExecutePlanClient, error)) (got responses, err error) {
	ctx, cancel := context.WithCancel(c.tb.Context())
	defer cancel()
	stream, err := open(ctx)
	for err == nil && len(got) != count {
		var response *pb.ExecutePlanResponse
		if response, err = stream.Recv(); err == nil {
			got = append(got, response)
		}
	}
	if errors.Is(err, io.EOF) {
		return got, nil
	}
	return got, err
}

func (c *caller) execute(r *pb.ExecutePlanRequest, count int) (responses, error) {
	return c.receive(count, func(ctx context.Context) (pb.SparkConnectService_ExecutePlanClient, error) {
		return c.ExecutePlan(ctx, r)
	})
}

func (c *caller) reattach(r *pb.ExecutePlanRequest, after string, count int) (responses, error) {
	return c.receive(count, func(ctx context.Context) (pb.SparkConnectService_ExecutePlanClient, error) {
		return c.ReattachExecute(ctx, &pb.ReattachExecuteRequest{SessionId: c.session, OperationId: r.GetOperationId(), LastResponseId: &after})
	})
}

// release releases up to a response, or with "" everything.
func (c *caller) release(r *pb.ExecutePlanRequest, until string) {
	request := &pb.ReleaseExecuteRequest{SessionId: c.session, OperationId: r.GetOperationId()}
	request.Release = &pb.ReleaseExecuteRequest_ReleaseAll_{ReleaseAll: &pb.ReleaseExecuteRequest_ReleaseAll{}}
	if until != "" {
		request.Release = &pb.ReleaseExecuteRequest_ReleaseUntil_{ReleaseUntil: &pb.ReleaseExecuteRequest_ReleaseUntil{ResponseId: until}}
	}
	_, err := c.ReleaseExecute(c.tb.Context(), request)
	c.expect(err, nil)
}

func (c *caller) expect(err error, class *sqlerr.Class) {
	c.tb.Helper()
	if class == nil && err != nil || class != nil && (err == nil || !strings.Contains(err.Error(), "["+class.Name+"]")) {
		c.tb.Fatalf("got the error %v, want %v", err, class)
	}
}

func TestReattachingResumesWithoutGapOrRepeat(t *testing.T) {
	const rows = 1_200_000
	c := newCaller(t)
	r := c.request(queryPlan("SELECT * FROM range(1200000)"))
	got, err := c.execute(r, 1)
	c.expect(err, nil)
	next, streams := int64(0), 1
	for ; got[0].GetResultComplete() == nil; streams++ {
		batch := got[0].GetArrowBatch()
		schema, records, err := arrowipc.Decode(batch.GetData())
		c.expect(err, nil)
		values, err := arrowipc.Rows(memorytest.Account(t), schema, records)
		c.expect(err, nil)
		if batch.GetStartOffset() != next || batch.GetRowCount() != int64(len(values)) || values[0][0] != next {
			t.Fatalf("after %d rows came a batch at %d that starts with %v", next, batch.GetStartOffset(), values[0])
		}
		next += batch.GetRowCount()
		c.release(r, got[0].GetResponseId())
		got, err = c.reattach(r, got[0].GetResponseId(), 1)
		c.expect(err, nil)
	}
	if next != rows || streams < 4 {
		t.Errorf("got %d rows on %d streams", next, streams)
	}
	_, err = c.reattach(r, "", 1)
	c.expect(err, sqlerr.CursorPositionNotAvailable)
	_, err = c.reattach(r, "unheard of", 1)
	c.expect(err, sqlerr.CursorPositionNotFound)
}

func TestACommandSentAgainDoesNotRunAgain(t *testing.T) {
	c := newCaller(t)
	r := c.request(commandPlan("CREATE TEMP VIEW v AS SELECT 1"))
	_, err := c.reattach(r, "", all)
	c.expect(err, sqlerr.OperationNotFound)
	for range 2 {
		got, err := c.execute(r, all)
		if c.expect(err, nil); len(got) != 2 || got[1].GetResultComplete() == nil {
			t.Fatalf("got %v", got)
		}
	}
	c.release(r, "")
	_, err = c.execute(r, all)
	c.expect(err, sqlerr.OperationAbandoned)
	_, err = c.execute(c.request(r.GetPlan()), all)
	c.expect(err, sqlerr.ViewAlreadyExists)
}

func TestAnEmptyResultHasABatchAndASchema(t *testing.T) {
	c := newCaller(t)
	r := c.request(queryPlan("SELECT * FROM range(0)"))
	r.RequestOptions = nil
	got, err := c.execute(r, all)
	if c.expect(err, nil); len(got) != 1 || got[0].GetArrowBatch() == nil || got[0].GetSchema() == nil {
		t.Errorf("got %v", got)
	}
}

func TestSessionsEndWithTheirQueries(t *testing.T) {
	c := newCaller(t)
	_, err := c.execute(c.request(queryPlan("SELECT * FROM range(100000000000000)")), 1)
	c.expect(err, nil)
	stale := c.request(queryPlan("SELECT 1"))
	stale.ClientObservedServerSideSessionId = new(uuid.New().String())
	_, err = c.execute(stale, all)
	c.expect(err, sqlerr.SessionChanged)
	_, err = c.ReleaseSession(t.Context(), &pb.ReleaseSessionRequest{SessionId: c.session})
	c.expect(err, nil)
	_, err = c.execute(c.request(queryPlan("SELECT 1")), all)
	c.expect(err, sqlerr.SessionClosed)
}

func TestAQueryWaitsForItsClientUntilItIsAbandoned(t *testing.T) {
	c, err := newClient(t.Context(), "", sessiontest.New(t).Session)
	if err != nil {
		t.Fatal(err)
	}
	r := (&caller{}).request(queryPlan("SELECT * FROM range(100000000000000)"))
	o, _, err := c.operationFor(r)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		o.run(func() error { return o.execute(r) })
	}()
	if err := o.stream(t.Context(), "", func(*pb.ExecutePlanResponse) error { return io.ErrClosedPipe }); !errors.Is(err, io.ErrClosedPipe) {
		t.Fatal(err)
	}
	o.mutex.Lock()
	for len(o.held) < 1+maxUnsent {
		o.changed.Wait()
	}
	o.mutex.Unlock()
	if c.sweep(time.Now()) || o.ctx.Err() != nil {
		t.Error("the operation was given up at once")
	}
	c.sweep(time.Now().Add(2 * detachedTime))
	if <-ended; len(o.held) != 1+maxUnsent || !errors.Is(o.err, sqlerr.Canceled) {
		t.Errorf("the operation ended with %d responses and %v", len(o.held), o.err)
	}
	if !c.sweep(time.Now().Add(2 * sessionIdleTime)) {
		t.Error("the idle session was kept")
	}
}

func BenchmarkSmallQuery(b *testing.B) {
	c := newCaller(b)
	for b.Loop() {
		r := c.request(queryPlan("SELECT 1"))
		_, err := c.execute(r, all)
		c.expect(err, nil)
		c.release(r, "")
	}
}
