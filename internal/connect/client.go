package connect

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"uuid"

	"github.com/carbidesql/carbide/internal/conf"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/connect/translate"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// client is the server's side of one SparkSession.
type client struct {
	id, serverSideID string
	session          *session.Session
	state            *translate.State
	ctx              context.Context
	cancel           context.CancelFunc
	lastUsed         time.Time // guarded by the server's mutex

	mutex      sync.Mutex
	operations map[string]*operation
	// released keeps a request that is sent again from running again.
	released recent[string, operationState]
}

func newClient(ctx context.Context, id string, s *session.Session) (*client, error) {
	home, err := conf.Home()
	if err != nil {
		home = os.TempDir()
	}
	c := &client{id: id, serverSideID: uuid.New().String(), session: s, operations: map[string]*operation{}}
	folder, err := filepath.Abs(filepath.Join(home, "artifacts", uuid.New().String()))
	if err != nil {
		return nil, err
	}
	c.state = translate.NewState(c.serverSideID, folder)
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c, nil
}

// close frees what the session holds, once its queries have been cancelled.
func (c *client) close() {
	c.session.Python().Retire(c.state.Owner)
	c.session.ClearCache()
	_ = os.RemoveAll(c.state.Folder) // nobody is left to tell
}

func (c *client) translator(ctx context.Context) *translate.Translator {
	return translate.New(ctx, c.session, c.state)
}

// operationFor returns the operation of a request, and whether it is new.
func (c *client) operationFor(r *pb.ExecutePlanRequest) (o *operation, isNew bool, err error) {
	id := r.GetOperationId()
	if id == "" {
		id = uuid.New().String()
	} else if _, err := uuid.Parse(id); err != nil {
		return nil, false, sqlerr.InvalidHandle.New("An operation id must be a UUID, not %q.", id)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if o, err := c.find(id); o != nil || err != nil {
		return o, false, err
	}
	o = newOperation(c, id, r)
	c.operations[id] = o
	return o, true, nil
}

// operation returns nil, and no error, for an id that was never seen.
func (c *client) operation(id string) (*operation, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.find(id)
}

func (c *client) find(id string) (*operation, error) {
	if _, ok := c.released.get(id); ok {
		return nil, sqlerr.OperationAbandoned.New("The operation %s has been released, and its results are gone.", id)
	}
	return c.operations[id], nil
}

// release cancels an operation and forgets its results.
func (c *client) release(o *operation) {
	o.cancel()
	state := o.state()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.operations, o.id)
	c.released.put(o.id, state)
}

func (c *client) operationsWhere(match func(*operation) bool) []*operation {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var found []*operation
	for _, o := range c.operations {
		if match(o) {
			found = append(found, o)
		}
	}
	return found
}

// sweep releases the operations that nobody came back for, and reports whether
// the whole session has been left.
func (c *client) sweep(now time.Time) bool {
	for _, o := range c.operationsWhere(func(*operation) bool { return true }) {
		if o.abandoned(now) {
			c.release(o)
		} else {
			c.lastUsed = now
		}
	}
	return now.Sub(c.lastUsed) > sessionIdleTime
}

// Interrupt cancels running operations, whose streams then end with an error.
func (s *server) Interrupt(_ context.Context, r *pb.InterruptRequest) (*pb.InterruptResponse, error) {
	c, err := s.client(r)
	if err != nil {
		return nil, err
	}
	response := &pb.InterruptResponse{SessionId: c.id, ServerSideSessionId: c.serverSideID}
	for _, o := range c.operationsWhere(func(o *operation) bool {
		switch r.GetInterruptType() {
		case pb.InterruptRequest_INTERRUPT_TYPE_TAG:
			return slices.Contains(o.tags, r.GetOperationTag())
		case pb.InterruptRequest_INTERRUPT_TYPE_OPERATION_ID:
			return o.id == r.GetOperationId()
		default:
			return r.GetInterruptType() == pb.InterruptRequest_INTERRUPT_TYPE_ALL
		}
	}) {
		if o.interrupt() {
			response.InterruptedIds = append(response.InterruptedIds, o.id)
		}
	}
	return response, nil
}
