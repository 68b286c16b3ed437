package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/connect"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/ui"
)

// tokenVariable holds the token, which as a flag would show in the list of processes.
const tokenVariable = "CARBIDE_TOKEN"

// serveOptions are the flags of serve.
type serveOptions struct {
	listen, ui, tokenFile, certificate, key string
	untilEOF                                bool
}

func newServeCommand(options *engineOptions) *cobra.Command {
	var o serveOptions
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve PySpark and other Spark Connect clients",
		Args:  cobra.NoArgs,
		RunE: options.withSession(func(command *cobra.Command, s *session.Session) error {
			address, access, err := o.check()
			if err != nil {
				return err
			}
			listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
			if err != nil {
				return fmt.Errorf("--listen: %w", err)
			}
			var browsers net.Listener
			if o.ui != "off" {
				if browsers, err = listenForBrowsers(o.ui); err != nil {
					return err
				}
			}
			command.PrintErrf("Carbide is listening at sc://%s\n", listener.Addr())
			if browsers != nil {
				defer o.serveUI(command, s, browsers, access.Token)()
			}
			ctx, stop := context.WithCancel(command.Context())
			defer stop()
			go releaseHeapWhenIdle(ctx)
			if o.untilEOF {
				go func() {
					_, _ = io.Copy(io.Discard, command.InOrStdin()) // a failure ends it too
					stop()
				}()
			}
			return connect.Serve(ctx, listener, s, access)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&o.listen, "listen", "127.0.0.1:15002", "`ADDRESS` to listen on; port 0 picks a free one; all but loopback need a token and TLS")
	flags.StringVar(&o.tokenFile, "token-file", "", "admit only clients with the token in `FILE` (default $"+tokenVariable+")")
	flags.StringVar(&o.certificate, "tls-cert", "", "serve TLS with the PEM certificate chain in `FILE`")
	flags.StringVar(&o.key, "tls-key", "", "the PEM `FILE` with the certificate's private key")
	flags.StringVar(&o.ui, "ui", defaultUI, "the loopback `ADDRESS` of the web UI and /metrics, or off")
	flags.BoolVar(&o.untilEOF, "until-eof", false, "stop when standard input ends, as it does when the parent process dies")
	return command
}

// serveUI serves pages until its result is called.
func (o serveOptions) serveUI(command *cobra.Command, s *session.Session, listener net.Listener, token string) (stop func()) {
	command.PrintErrf("The UI is at http://%s\n", listener.Addr())
	ctx, cancel := context.WithCancel(command.Context())
	var served sync.WaitGroup
	served.Go(func() {
		pages := &ui.Server{History: s.History(), Settings: s.Conf.All(), Memory: s.Memory(), Token: token}
		if err := pages.Serve(ctx, listener); err != nil {
			slog.Error("The UI has stopped.", "cause", err)
		}
	})
	return func() {
		cancel()
		served.Wait()
	}
}

// parseAddress looks up no name, so what is checked is what is bound.
func parseAddress(given string) (netip.AddrPort, error) {
	host, port, _ := net.SplitHostPort(given)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	return netip.ParseAddrPort(net.JoinHostPort(host, port))
}

// check returns where to listen and whom to admit.
func (o serveOptions) check() (netip.AddrPort, connect.Access, error) {
	address, err := parseAddress(o.listen)
	if err != nil {
		return address, connect.Access{}, fmt.Errorf("--listen takes an IP address and a port, such as the loopback address 127.0.0.1:15002, not %q", o.listen)
	}
	access, err := o.access()
	if err == nil {
		if err = access.Check(address.Addr()); err != nil {
			err = fmt.Errorf("%w (see --token-file, --tls-cert and --tls-key)", err)
		}
	}
	return address, access, err
}

func (o serveOptions) access() (connect.Access, error) {
	token, wanted := os.LookupEnv(tokenVariable)
	// Python functions inherit the environment, and may print it.
	if err := os.Unsetenv(tokenVariable); err != nil {
		return connect.Access{}, err
	}
	if o.tokenFile != "" {
		content, err := os.ReadFile(o.tokenFile)
		if err != nil {
			return connect.Access{}, fmt.Errorf("--token-file: %w", err)
		}
		token, wanted = string(content), true
	}
	access := connect.Access{Token: strings.TrimSpace(token)}
	switch {
	case wanted && access.Token == "":
		return access, errors.New("the token is empty, and would admit anyone")
	case (o.certificate == "") != (o.key == ""):
		return access, errors.New("--tls-cert and --tls-key go together")
	case o.certificate != "":
		certificate, err := tls.LoadX509KeyPair(o.certificate, o.key)
		if err != nil {
			return access, fmt.Errorf("--tls-cert: %w", err)
		}
		access.Certificate = &certificate
	}
	return access, nil
}
