package connect

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/netip"
	"testing"
	"time"
	"uuid"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
)

const testToken = "0123456789abcdef"

// The addresses are only judged; nothing is bound.
func TestOtherAddressesNeedATokenAndTLS(t *testing.T) {
	certificate := &tls.Certificate{}
	for _, c := range []struct {
		address string
		access  Access
		allowed bool
	}{
		{"127.0.0.1", Access{}, true}, {"::1", Access{Token: testToken}, true}, {"127.0.0.1", Access{Token: "short"}, false},
		{"0.0.0.0", Access{}, false}, {"::", Access{Token: testToken}, false}, {"192.0.2.1", Access{Certificate: certificate}, false},
		{"192.0.2.1", Access{Token: testToken, Certificate: certificate}, true},
	} {
		if err := c.access.Check(netip.MustParseAddr(c.address)); (err == nil) != c.allowed {
			t.Errorf("%s with %+v: got %v", c.address, c.access, err)
		}
	}
}

func selfSigned(t *testing.T) (*tls.Certificate, *x509.CertPool) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: []string{"memory"}, NotAfter: time.Now().Add(time.Hour)}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := x509.ParseCertificate(encoded)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(parsed)
	return &tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: private}, roots
}

func TestOnlyTheTokenOverTLSGetsIn(t *testing.T) {
	certificate, roots := selfSigned(t)
	listener, served := bufconn.Listen(1<<16), make(chan error)
	go func() {
		served <- Serve(t.Context(), listener, sessiontest.New(t).Session, Access{testToken, certificate})
	}()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	secure := credentials.NewTLS(&tls.Config{RootCAs: roots})
	for _, c := range []struct {
		transport credentials.TransportCredentials
		header    string
		want      codes.Code
	}{
		{secure, "Bearer " + testToken, codes.OK}, {secure, "Bearer " + testToken + "0", codes.Unauthenticated},
		{secure, "", codes.Unauthenticated}, {insecure.NewCredentials(), "Bearer " + testToken, codes.Unavailable},
	} {
		connection, err := grpc.NewClient("passthrough:///memory", grpc.WithTransportCredentials(c.transport),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
		if err != nil {
			t.Fatal(err)
		}
		client, ctx := pb.NewSparkConnectServiceClient(connection), metadata.AppendToOutgoingContext(t.Context(), "authorization", c.header)
		_, unaryErr := client.ReleaseSession(ctx, &pb.ReleaseSessionRequest{})
		stream, streamErr := client.ExecutePlan(ctx, &pb.ExecutePlanRequest{SessionId: uuid.New().String(), Plan: queryPlan("SELECT 1")})
		if streamErr == nil {
			_, streamErr = stream.Recv()
		}
		if status.Code(unaryErr) != c.want || status.Code(streamErr) != c.want {
			t.Errorf("%q: got %v and %v, want %v", c.header, unaryErr, streamErr, c.want)
		}
		if err := connection.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestAnArtifactStaysInItsFolder(t *testing.T) {
	t.Setenv("CARBIDE_HOME", t.TempDir())
	c, err := newClient(t.Context(), "", sessiontest.New(t).Session)
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	for name, allowed := range map[string]bool{"files/a.txt": true, "files/../a": false, "files/a#../b": false, "pyfiles/": false, "jars/a.jar": false} {
		if err := c.store(name, nil); (err == nil) != allowed {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
