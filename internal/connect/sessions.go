package connect

import (
	"context"
	"errors"
	"slices"
	"time"
	"uuid"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// CloneSession starts a session with the settings, views and functions that another has now.
func (s *server) CloneSession(_ context.Context, r *pb.CloneSessionRequest) (*pb.CloneSessionResponse, error) {
	c, err := s.client(r)
	if err != nil {
		return nil, err
	}
	key := keyOf(r)
	if key.session = r.GetNewSessionId(); key.session == "" {
		key.session = uuid.New().String()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, closed := s.closed.get(key); closed || s.clients[key] != nil {
		return nil, sqlerr.InvalidHandle.New("The id %s is that of another session.", key.session)
	}
	clone, err := s.add(key, c.session)
	if err != nil {
		return nil, err
	}
	clone.lastUsed = time.Now()
	return &pb.CloneSessionResponse{
		SessionId: c.id, ServerSideSessionId: c.serverSideID, NewSessionId: clone.id, NewServerSideSessionId: clone.serverSideID,
	}, clone.state.Inherit(c.state)
}

// GetStatus says how far the operations are that the session has not released.
func (s *server) GetStatus(_ context.Context, r *pb.GetStatusRequest) (*pb.GetStatusResponse, error) {
	c, err := s.client(r)
	if err != nil {
		return nil, err
	}
	response, wanted := &pb.GetStatusResponse{SessionId: c.id, ServerSideSessionId: c.serverSideID}, r.GetOperationStatus().GetOperationIds()
	if len(wanted) == 0 && r.GetOperationStatus() != nil {
		for _, o := range c.operationsWhere(func(*operation) bool { return true }) {
			wanted = append(wanted, o.id)
		}
		slices.Sort(wanted)
	}
	for _, id := range wanted {
		response.OperationStatuses = append(response.OperationStatuses, &pb.GetStatusResponse_OperationStatus{OperationId: id, State: c.stateOf(id)})
	}
	return response, nil
}

type operationState = pb.GetStatusResponse_OperationStatus_OperationState

func (c *client) stateOf(id string) operationState {
	c.mutex.Lock()
	o := c.operations[id]
	last, released := c.released.get(id)
	c.mutex.Unlock()
	switch {
	case o != nil:
		return o.state()
	case released:
		return last
	default:
		return pb.GetStatusResponse_OperationStatus_OPERATION_STATE_UNKNOWN
	}
}

func (o *operation) state() operationState {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch {
	case o.done && o.err == nil:
		return pb.GetStatusResponse_OperationStatus_OPERATION_STATE_SUCCEEDED
	case o.done && !errors.Is(o.err, sqlerr.Canceled):
		return pb.GetStatusResponse_OperationStatus_OPERATION_STATE_FAILED
	case o.ctx.Err() != nil:
		return pb.GetStatusResponse_OperationStatus_OPERATION_STATE_CANCELLED
	default:
		return pb.GetStatusResponse_OperationStatus_OPERATION_STATE_RUNNING
	}
}
