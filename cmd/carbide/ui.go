package main

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/ui"
)

const (
	defaultUI = "127.0.0.1:4040"
	// portsTried is how many are tried from the default one on, as Spark does.
	portsTried = 16
)

func newUICommand(options *engineOptions) *cobra.Command {
	var o serveOptions
	command := &cobra.Command{
		Use:   "ui",
		Short: "Show the recorded queries and alerts in a browser",
		Args:  cobra.NoArgs,
		RunE: options.withSession(func(command *cobra.Command, s *session.Session) error {
			access, err := o.access()
			if err != nil {
				return err
			}
			listener, err := listenForBrowsers(o.ui)
			if err != nil {
				return err
			}
			command.PrintErrf("The UI is at http://%s\n", listener.Addr())
			return (&ui.Server{History: s.History(), Token: access.Token}).Serve(command.Context(), listener)
		}),
	}
	command.Flags().StringVar(&o.ui, "ui", defaultUI, "the loopback `ADDRESS` to listen on")
	command.Flags().StringVar(&o.ui, "listen", defaultUI, "the same as --ui")
	command.Flags().StringVar(&o.tokenFile, "token-file", "", "ask for the token in `FILE` as a password (default $"+tokenVariable+")")
	return command
}

func listenForBrowsers(given string) (net.Listener, error) {
	address, err := parseAddress(given)
	if err != nil || !address.Addr().IsLoopback() {
		return nil, fmt.Errorf("--ui takes a loopback address such as %s, not %q; reach it from elsewhere through a tunnel", defaultUI, given)
	}
	for tried := 1; ; tried++ {
		listener, err := net.Listen("tcp", address.String())
		if err == nil {
			return listener, nil
		}
		if given != defaultUI || tried == portsTried || !errors.Is(err, syscall.EADDRINUSE) {
			return nil, fmt.Errorf("--ui: %w", err)
		}
		address = netip.AddrPortFrom(address.Addr(), address.Port()+1)
	}
}
