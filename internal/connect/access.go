package connect

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"net/netip"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"
)

// shortestToken keeps out tokens that can be guessed.
const shortestToken = 16

// Access says who may use a server. The zero value lets in whoever can connect.
type Access struct {
	// Token, if set, must come with every request.
	Token string
	// Certificate, if set, makes every connection use TLS.
	Certificate *tls.Certificate
}

// Check fails unless a server may listen on an address with this access. A
// client can run Python and read files as the server's user, so whatever other
// machines can reach needs both a token and TLS.
func (a Access) Check(address netip.Addr) error {
	switch {
	case a.Token != "" && len(a.Token) < shortestToken:
		return fmt.Errorf("the token must have at least %d characters", shortestToken)
	case !address.IsLoopback() && (a.Token == "" || a.Certificate == nil):
		return fmt.Errorf("%s is no loopback address, so it needs both a token and TLS: a client can run Python and read files as this user", address)
	default:
		return nil
	}
}

func (a Access) options() []grpc.ServerOption {
	var options []grpc.ServerOption
	if a.Certificate != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{*a.Certificate}, MinVersion: tls.VersionTLS12})))
	}
	if a.Token != "" {
		// A tap sees only the headers, so nothing that a stranger sends is read or parsed.
		wanted := sha256.Sum256([]byte("Bearer " + a.Token))
		options = append(options, grpc.InTapHandle(func(ctx context.Context, info *tap.Info) (context.Context, error) {
			for _, value := range info.Header.Get("authorization") {
				if given := sha256.Sum256([]byte(value)); subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 {
					return ctx, nil
				}
			}
			return ctx, status.Error(codes.Unauthenticated, "The server needs its token, as in sc://HOST:PORT/;token=TOKEN.")
		}))
	}
	return options
}
