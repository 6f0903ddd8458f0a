package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/gateway/console/signin"
	"remit/gateway/policy/source"
	"remit/gateway/reload"
	"remit/gateway/roster"
	"remit/gateway/server"
	"remit/runner"
)

func serveCommand() *cobra.Command {
	var h host
	cmd := local("serve", "Run the gateway", func(in invocation) error {
		if h.PolicySource.Key != nil && cmp.Or(h.Policy, reload.Stock) == reload.Stock {
			return errors.New("--policy-key needs a --policy to check")
		}
		h.PolicySource.Token = os.Getenv("REMIT_POLICY_TOKEN")
		return h.run(in, func(ctx context.Context, listener net.Listener) error {
			_, noToken := os.Stat(filepath.Join(h.Store.Dir, server.AdminTokenFile))
			s, err := server.Open(ctx, h.Options)
			if err != nil {
				return err
			}
			if noToken != nil { // the first start, or an admin who is locked out
				err = h.printLink(in, s)
			}
			if err == nil {
				err = h.serve(ctx, listener, s)
			}
			return errors.Join(err, s.Close())
		})
	})
	f := cmd.Flags()
	h.addFlags(f, "")
	f.StringVar(&h.Policy, "policy", "", "the bundle's `source`: stock, a folder, a .tar.gz, a URL or git+URL#REF[:SUBDIR]")
	f.Func("policy-key", "accept only bundles signed with the public key in this `file`", keyFile(&h.PolicySource.Key, source.ParsePublicKey))
	f.DurationVar(&h.PolicySource.Poll, "policy-poll", 30*time.Second, "how often to ask a URL or git source for changes")
	_ = cmd.MarkFlagRequired("data")
	return cmd
}

func (h *host) printLink(in invocation, s *server.Server) error {
	path, err := signin.NewLink(s.Gateway, roster.Admin, time.Hour)
	if err != nil {
		return err
	}
	link := struct {
		URL    string `json:"id"`
		SignIn string `json:"sign_in"`
	}{h.PublicURL, h.PublicURL + path}
	return in.show(link, func() {
		in.write("\nOpen this link within an hour. It signs you in as admin, once:\n\n  " + link.SignIn + "\n\n")
	})
}

// A host runs a gateway in this process, for serve and for demo.
type host struct {
	server.Options
	address  string
	noRunner bool
	runner   runner.Options
}

func (h *host) addFlags(f *pflag.FlagSet, defaultData string) {
	f.StringVar(&h.Store.Dir, "data", defaultData, "the data `folder`")
	f.StringVar(&h.address, "listen", defaultListen, "the `address` to listen on")
	f.Func("public-url", "the gateway's `URL` as people reach it, for links (default: from --listen)", func(text string) error {
		if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return errors.New("give a URL such as https://remit.example.com")
		}
		h.PublicURL = strings.TrimRight(text, "/")
		return nil
	})
	h.addSignInFlags(f)
	f.BoolVar(&h.noRunner, "no-runner", false, "leave agents' tasks to other processes of remit runner")
	addSandboxFlags(f, &h.runner)
	f.BoolVar(&h.AllowCommands, "allow-commands", false, "let connections run programs on this host")
	f.Func("eval-timeout", "refuse a call that takes longer than this `duration` to judge (default 250ms)", func(text string) (err error) {
		h.EvalTimeout, err = parseSpan(text)
		return err
	})
	f.StringVar(&h.Store.KeyFile, "secrets-key", "", "the `file` with the key that seals secrets (default: secrets.key in the data folder)")
	f.Func("min-free", "refuse agents' calls below this `size` of free disk (default: 1GiB, or a tenth of a small disk)", func(text string) error {
		size, err := humanize.ParseBytes(text)
		if h.Store.MinFree = int64(min(max(size, 1), 1<<62)); err != nil {
			return errors.New("give a size, such as 500MB or 2GiB")
		}
		return nil
	})
}

func (h *host) addSignInFlags(f *pflag.FlagSet) {
	oidc := &h.SignIn.OIDC
	f.StringVar(&oidc.Issuer, "oidc-issuer", "", "let people on the roster sign in with the OIDC provider at this `URL`")
	f.StringVar(&oidc.ClientID, "oidc-client-id", "", "the gateway's `id` at that provider; its secret is read from REMIT_OIDC_SECRET")
	f.StringVar(&oidc.Name, "oidc-name", "", "the provider's `name` on the sign-in page (default: its host)")
	f.Func("trusted-proxy", "believe X-Forwarded-For from this `address` or network; may be repeated", func(text string) error {
		network, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if h.SignIn.Proxies = append(h.SignIn.Proxies, network); err != nil {
			return errors.New("give an address or a network, such as 127.0.0.1 or 10.0.0.0/24")
		}
		return nil
	})
}

// run takes the address and completes the options, before use touches the data
// folder. A request waits until use serves it. A signal ends the context.
func (h *host) run(in invocation, use func(context.Context, net.Listener) error) error {
	h.SignIn.OIDC.Secret = strings.TrimSpace(os.Getenv("REMIT_OIDC_SECRET"))
	// Either is likely a variable that was not set, and would mean this folder, or every interface.
	if h.Store.Dir == "" || h.address == "" {
		return errors.New("neither --data nor --listen may be empty")
	} else if err := cmp.Or(h.runner.Sandbox.Validate(), h.SignIn.OIDC.Validate()); err != nil {
		return err
	}
	// The live heap is a few megabytes, so under load the collector would run
	// hundreds of times a second. This spaces it out, and being untouched, is not resident.
	ballast := make([]byte, 40<<20)
	defer runtime.KeepAlive(ballast)

	listener, err := net.Listen("tcp", h.address)
	if err != nil {
		return fmt.Errorf("%w; --listen takes a free address, as HOST:PORT", err)
	}
	defer listener.Close()
	h.PublicURL = cmp.Or(h.PublicURL, "http://"+reachable(listener.Addr()))
	h.Version, h.Logger = version(), slog.New(slog.NewTextHandler(in.notes, nil))
	return use(in.untilInterrupted(), listener)
}

// serve answers requests until ctx ends, and leaves s open.
func (h *host) serve(ctx context.Context, listener net.Listener, s *server.Server) error {
	web := &http.Server{
		Handler: s, ErrorLog: slog.NewLogLogger(h.Logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	web.RegisterOnShutdown(s.EndStreams)
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	h.Logger.Info("serving", "url", h.PublicURL, "listen", listener.Addr().String(), "bundle", short(s.Gateway.Bundle().Revision))
	stopRunner, err := h.startRunner(ctx, web, s.RunnerToken())
	if err != nil {
		return err
	}
	defer stopRunner()

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		h.Logger.Info("stopping, once the calls in flight have ended")
		stopRunner() // first, since it gives its leases back over HTTP
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		defer cancel()
		if web.Shutdown(grace) != nil {
			h.Logger.Warn("some calls were cut off, and their outcome is unknown")
		}
		return nil
	}
}

// reachable returns an address that can be put in a link.
func reachable(listening net.Addr) string {
	if tcp, ok := listening.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		host, _ := os.Hostname()
		return fmt.Sprintf("%s:%d", cmp.Or(host, "localhost"), tcp.Port)
	}
	return listening.String()
}
