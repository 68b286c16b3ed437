// Package connect serves the Spark Connect protocol.
package connect

import (
	"context"
	"errors"
	"net"
	"runtime"
	"sync"
	"time"
	"uuid"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	maxRequestBytes = 128 << 20 // as in Spark
	// A fixed window spares each small request the pings that size a dynamic one.
	windowBytes      = 4 << 20
	writeBufferBytes = 256 << 10

	maxSessions = 10_000
	// sessionIdleTime and detachedTime are Spark's defaults for giving up on a client.
	sessionIdleTime = time.Hour
	detachedTime    = 5 * time.Minute
	sweepInterval   = 30 * time.Second
	shutdownTime    = 3 * time.Second
)

type server struct {
	pb.UnimplementedSparkConnectServiceServer

	ctx      context.Context
	template *session.Session
	running  sync.WaitGroup // operations

	mutex   sync.Mutex
	clients map[clientKey]*client
	closed  recent[clientKey, struct{}]
	// details holds the errors that were too long to send, by a random id.
	details recent[string, *pb.FetchErrorDetailsResponse_Error]
}

type clientKey struct{ user, session string }

// Serve answers clients until ctx ends, and then cancels their queries and
// waits for those to clean up. Each client's session is a fork of template.
func Serve(ctx context.Context, listener net.Listener, template *session.Session, access Access) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{ctx: ctx, template: template, clients: map[clientKey]*client{}}
	transport := grpc.NewServer(append(access.options(),
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.StaticStreamWindowSize(windowBytes), grpc.StaticConnWindowSize(windowBytes),
		grpc.WriteBufferSize(writeBufferBytes),
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))+2), // their stacks stay grown
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.UnaryInterceptor(s.interceptUnary), grpc.StreamInterceptor(s.interceptStream),
		grpc.WaitForHandlers(true),
	)...)
	pb.RegisterSparkConnectServiceServer(transport, s)
	var served sync.WaitGroup
	var err error
	served.Go(func() {
		err = transport.Serve(listener)
		cancel()
	})
	s.sweepUntilDone()
	impatience := time.AfterFunc(shutdownTime, transport.Stop)
	defer impatience.Stop()
	transport.GracefulStop()
	served.Wait()
	s.running.Wait()
	for _, c := range s.clients {
		c.close()
	}
	if errors.Is(err, grpc.ErrServerStopped) {
		return nil
	}
	return err
}

func (s *server) sweepUntilDone() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case now := <-ticker.C:
			s.mutex.Lock()
			for key, c := range s.clients {
				if c.sweep(now) {
					s.remove(key)
					s.closed.put(key, struct{}{})
				}
			}
			s.mutex.Unlock()
		}
	}
}

// request is what every request says of its sender.
type request interface {
	GetSessionId() string
	GetUserContext() *pb.UserContext
}

func keyOf(r request) clientKey { return clientKey{r.GetUserContext().GetUserId(), r.GetSessionId()} }

// client returns the sender's session, which its first request starts.
func (s *server) client(r interface {
	request
	GetClientObservedServerSideSessionId() string
},
) (*client, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key, observed := keyOf(r), r.GetClientObservedServerSideSessionId()
	c := s.clients[key]
	if _, closed := s.closed.get(key); closed {
		return nil, sqlerr.SessionClosed.New("The session %s was stopped, or idle for %v. Start a new one.", key.session, sessionIdleTime)
	}
	if observed != "" && (c == nil || observed != c.serverSideID) {
		return nil, sqlerr.SessionChanged.New("The server no longer has the session %s; it may have restarted. Start a new one.", key.session)
	}
	if c == nil {
		var err error
		if c, err = s.add(key, s.template); err != nil {
			return nil, err
		}
	}
	c.lastUsed = time.Now()
	return c, nil
}

// add starts a session as a fork of another.
func (s *server) add(key clientKey, original *session.Session) (*client, error) {
	if _, err := uuid.Parse(key.session); err != nil {
		return nil, sqlerr.InvalidHandle.New("A session id must be a UUID, not %q.", key.session)
	}
	if len(s.clients) >= maxSessions {
		return nil, sqlerr.Unsupported.New("The server has %d sessions open, which is its limit. Stop some.", maxSessions)
	}
	c, err := newClient(s.ctx, key.session, original.Fork())
	if err == nil {
		s.clients[key] = c
	}
	return c, err
}

// existing returns the sender's session, or nil.
func (s *server) existing(r request) *client {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	c := s.clients[keyOf(r)]
	if c != nil {
		c.lastUsed = time.Now()
	}
	return c
}

func (s *server) remove(key clientKey) {
	s.clients[key].cancel()
	s.running.Go(s.clients[key].close)
	delete(s.clients, key)
}

// ReleaseSession ends a session and whatever it still runs.
func (s *server) ReleaseSession(_ context.Context, r *pb.ReleaseSessionRequest) (*pb.ReleaseSessionResponse, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	response := &pb.ReleaseSessionResponse{SessionId: r.GetSessionId()}
	if c := s.clients[keyOf(r)]; c != nil {
		response.ServerSideSessionId = c.serverSideID
		s.remove(keyOf(r))
		if !r.GetAllowReconnect() {
			s.closed.put(keyOf(r), struct{}{})
		}
	}
	return response, nil
}
