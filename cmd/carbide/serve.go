package main

import (
	"fmt"
	"net"
	"net/netip"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/connect"
	"github.com/carbidesql/carbide/internal/session"
)

func newServeCommand(options *engineOptions) *cobra.Command {
	var listen, ui string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve PySpark and other Spark Connect clients",
		Args:  cobra.NoArgs,
		RunE: options.withSession(func(command *cobra.Command, s *session.Session) error {
			if ui != "off" {
				return fmt.Errorf("--ui %s: the web UI is not supported; the only value is off", ui)
			}
			address, err := loopbackAddress(listen)
			if err != nil {
				return err
			}
			listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
			if err != nil {
				return fmt.Errorf("--listen: %w", err)
			}
			command.PrintErrf("Carbide is listening at sc://%s\n", listener.Addr())
			return connect.Serve(command.Context(), listener, s)
		}),
	}
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:15002", "loopback `ADDRESS` to listen on; port 0 picks a free one")
	command.Flags().StringVar(&ui, "ui", "off", "the web UI; only off is supported")
	return command
}

// loopbackAddress looks up no name, so what is checked is what is bound.
func loopbackAddress(listen string) (netip.AddrPort, error) {
	host, port, _ := net.SplitHostPort(listen)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	address, err := netip.ParseAddrPort(net.JoinHostPort(host, port))
	if err != nil || !address.Addr().IsLoopback() {
		return address, fmt.Errorf("--listen takes a loopback address and port, such as 127.0.0.1:15002, not %q: "+
			"the server has no authentication, and a client can read and write its files", listen)
	}
	return address, nil
}
