package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/gateway/console/signin"
	"remit/gateway/hangup"
	"remit/gateway/policy/source"
	"remit/gateway/reload"
	"remit/gateway/roster"
	"remit/gateway/server"
	"remit/runner"
)

func serveCommand() *cobra.Command {
	var h host
	var policyToken *secretSetting
	cmd := local("serve", "Run the gateway", func(in invocation) (err error) {
		if h.PolicySource.Key != nil && cmp.Or(h.Policy, reload.Stock) == reload.Stock {
			return errors.New("--policy-key needs a --policy to check")
		}
		if h.PolicySource.Token, err = policyToken.read(in); err != nil {
			return err
		}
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
	policyToken = addSecretFlag(f, "policy-token", "the token for a URL or git source")
	_ = cmd.MarkFlagRequired("data")
	return configurable(cmd)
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
	network    listenFlags
	logs       logFlags
	traces     traceFlags
	oidcSecret *secretSetting
	grace      time.Duration
	noRunner   bool
	runner     runner.Options

	monitoring net.Listener // nil without --metrics-listen
}

func (h *host) addFlags(f *pflag.FlagSet, defaultData string) {
	f.StringVar(&h.Store.Dir, "data", defaultData, "the data `folder`")
	h.network.add(f)
	f.Func("public-url", "the gateway's `URL` as people reach it, for links (default: from --listen)", func(text string) error {
		if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return errors.New("give a URL such as https://remit.example.com")
		}
		h.PublicURL = strings.TrimRight(text, "/")
		return nil
	})
	h.addSignInFlags(f)
	h.logs.add(f)
	h.traces.add(f)
	h.grace = 20 * time.Second
	f.Func("grace", "when told to stop, give calls in flight this `duration` to finish (default 20s)", func(text string) (err error) {
		h.grace, err = parseSpan(text)
		return err
	})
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
	f.StringVar(&oidc.ClientID, "oidc-client-id", "", "the gateway's `id` at that provider")
	h.oidcSecret = addSecretFlag(f, "oidc-secret", "the gateway's secret at that provider")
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
func (h *host) run(in invocation, use func(context.Context, net.Listener) error) (err error) {
	if h.SignIn.OIDC.Secret, err = h.oidcSecret.read(in); err != nil {
		return err
	} else if err := h.validate(); err != nil {
		return err
	}
	h.Version, h.Logger = version(), h.logs.open(in.notes)
	limitMemory(h.Logger)
	paceCollector()
	slackenTimers(h.Logger)

	listener, err := h.network.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	if h.network.metricsAddress != "" {
		if h.monitoring, err = h.network.listenForMetrics(); err != nil {
			return err
		}
		defer h.monitoring.Close()
	}
	h.PublicURL = cmp.Or(h.PublicURL, h.network.url(listener.Addr()))
	return use(in.untilInterrupted(), listener)
}

func (h *host) validate() error {
	switch {
	case h.Store.Dir == "" || h.network.address == "": // likely a variable that was not set, and would mean this folder, or every interface
		return errors.New("neither --data nor --listen may be empty")
	case h.network.secure() && strings.HasPrefix(h.PublicURL, "http://"): // cookies would not be marked secure
		return errors.New("with --tls-cert, --public-url must start with https://")
	}
	_, _, err := h.traces.exporting()
	return cmp.Or(err, h.runner.Sandbox.Validate(), h.SignIn.OIDC.Validate())
}

// serve answers requests until ctx ends, and leaves s open.
func (h *host) serve(ctx context.Context, listener net.Listener, s *server.Server) error {
	handler, stopTracing, err := h.traces.trace(ctx, s, h.Logger)
	if err != nil {
		return err
	}
	defer stopTracing()
	if h.network.secure() {
		handler = sameDeadlines(handler)
		s.Metrics.MustRegister(h.network.certificate.metric())
		go h.network.certificate.keep(ctx, h.Logger)
	}
	web, failed := h.webServer(handler), make(chan error, 2)
	web.RegisterOnShutdown(s.EndStreams)
	go func() { failed <- web.Serve(hangup.Listener(listener)) }()
	if h.monitoring != nil {
		monitor := h.webServer(s.Monitoring)
		defer monitor.Close()
		go func() { failed <- monitor.Serve(h.monitoring) }()
		h.Logger.Info("monitoring", "address", h.monitoring.Addr().String())
	}
	h.Logger.Info("serving", "url", h.PublicURL, "listen", listener.Addr().String(), "bundle", short(s.Gateway.Bundle().Revision), "version", h.Version)
	stopRunner, err := h.startRunner(ctx, web, s.RunnerToken())
	if err != nil {
		return err
	}
	defer stopRunner()
	tellSystemd(h.Logger, "READY=1")

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		h.shutDown(web, stopRunner)
		return nil
	}
}

func (h *host) webServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ConnContext: hangup.ConnContext, ErrorLog: slog.NewLogLogger(h.Logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
}

func (h *host) shutDown(web *http.Server, stopRunner func()) {
	h.Logger.Info("stopping, once the calls in flight have ended", "grace", h.grace.String())
	tellSystemd(h.Logger, "STOPPING=1")
	stopRunner() // first, since it gives its leases back over HTTP
	grace, cancel := context.WithTimeout(context.Background(), h.grace)
	defer cancel()
	if web.Shutdown(grace) != nil {
		h.Logger.Warn("some calls were cut off, and their outcome is unknown")
		_ = web.Close() // its listeners are closed already
	}
}
