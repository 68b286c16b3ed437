package connect

import (
	"context"
	"slices"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/connect/translate"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// ExecutePlan starts an operation and streams its responses. A request that is
// sent again attaches to the operation it started the first time.
func (s *server) ExecutePlan(r *pb.ExecutePlanRequest, stream pb.SparkConnectService_ExecutePlanServer) error {
	c, err := s.client(r)
	if err != nil {
		return err
	}
	o, isNew, err := c.operationFor(r)
	if err != nil {
		return err
	}
	if isNew {
		s.running.Go(func() { o.run(func() error { return o.execute(r) }) })
	}
	if !o.reattachable {
		defer c.release(o)
	}
	err = o.stream(stream.Context(), "", stream.Send)
	if o.reattachable && r.GetPlan().GetCommand().GetMlCommand().GetCleanCache() != nil {
		// PySpark sends this as it exits, and waits only for its response. If the stream's end follows at once,
		// Python may stop gRPC's thread while that holds a lock, and then hang on the lock for ever.
		select {
		case <-stream.Context().Done():
		case <-time.After(exitTime):
		}
	}
	return err
}

// exitTime is longer than Python takes to stop its threads.
const exitTime = 3 * time.Second

// ReattachExecute goes on with an operation's responses on a new stream.
func (s *server) ReattachExecute(r *pb.ReattachExecuteRequest, stream pb.SparkConnectService_ReattachExecuteServer) error {
	c, err := s.client(r)
	if err != nil {
		return err
	}
	switch o, err := c.operation(r.GetOperationId()); {
	case err != nil:
		return err
	case o == nil:
		return sqlerr.OperationNotFound.New("The operation %s never reached the server.", r.GetOperationId())
	case !o.reattachable:
		return sqlerr.CursorNotReattachable.New("The operation %s was not started as reattachable.", o.id)
	default:
		return o.stream(stream.Context(), r.GetLastResponseId(), stream.Send)
	}
}

// ReleaseExecute forgets responses that the client has. Clients send these in
// the background and out of order, so one for something gone is no error.
func (s *server) ReleaseExecute(_ context.Context, r *pb.ReleaseExecuteRequest) (*pb.ReleaseExecuteResponse, error) {
	response := &pb.ReleaseExecuteResponse{SessionId: r.GetSessionId()}
	c := s.existing(r)
	if c == nil {
		return response, nil
	}
	response.ServerSideSessionId = c.serverSideID
	o, _ := c.operation(r.GetOperationId())
	if o == nil {
		return response, nil
	}
	response.OperationId = &o.id
	if until := r.GetReleaseUntil(); until != nil {
		return response, o.releaseUntil(until.GetResponseId())
	}
	c.release(o)
	return response, nil
}

func (o *operation) execute(r *pb.ExecutePlanRequest) error {
	if command := r.GetPlan().GetCommand(); command != nil {
		return o.command(command)
	}
	query, err := o.client.query(o.ctx, r.GetPlan())
	if err != nil {
		return err
	}
	// The schema rides on the first batch: each response costs the client a request to release it.
	schema, offset := translate.DataType(types.Struct(query.Schema()...)), int64(0)
	return query.Arrow(o.ctx, func(stream []byte, rows int) error {
		for _, batch := range chunks(stream, o.chunkBytes) {
			batch.RowCount, batch.StartOffset = int64(rows), new(offset)
			if err := o.push(&pb.ExecutePlanResponse{Schema: schema, ResponseType: &pb.ExecutePlanResponse_ArrowBatch_{ArrowBatch: batch}}); err != nil {
				return err
			}
			schema = nil
		}
		offset += int64(rows)
		return nil
	})
}

func (c *client) query(ctx context.Context, plan *pb.Plan) (*session.Query, error) {
	if plan.GetRoot() == nil {
		return nil, translate.Refuse("plan", plan, "op_type")
	}
	return c.translator(ctx).Query(plan.GetRoot())
}

func chunks(stream []byte, size int) []*pb.ExecutePlanResponse_ArrowBatch {
	if size == 0 || len(stream) <= size {
		return []*pb.ExecutePlanResponse_ArrowBatch{{Data: stream}}
	}
	var batches []*pb.ExecutePlanResponse_ArrowBatch
	count := int64((len(stream) + size - 1) / size)
	for chunk := range slices.Chunk(stream, size) {
		batches = append(batches, &pb.ExecutePlanResponse_ArrowBatch{Data: chunk, ChunkIndex: new(int64(len(batches))), NumChunksInBatch: &count})
	}
	return batches
}
