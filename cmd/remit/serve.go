package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"remit/gateway/policy/source"
	"remit/gateway/reload"
	"remit/gateway/server"
)

func serveCommand() *cobra.Command {
	var opts server.Options
	var listen string
	cmd := local("serve", "Run the gateway", func(in invocation) error {
		opts.Version, opts.PolicySource.Token = version(), os.Getenv("REMIT_POLICY_TOKEN")
		opts.Logger = slog.New(slog.NewTextHandler(in.notes, nil))
		return serve(in.untilInterrupted(), listen, opts)
	})
	f := cmd.Flags()
	f.StringVar(&opts.Store.Dir, "data", "", "the data `folder`")
	f.StringVar(&listen, "listen", defaultListen, "the `address` to listen on")
	f.Func("public-url", "the gateway's `URL` as people reach it, for links (default: from --listen)", func(text string) error {
		if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return errors.New("give a URL such as https://remit.example.com")
		}
		opts.PublicURL = strings.TrimRight(text, "/")
		return nil
	})
	f.BoolVar(&opts.AllowCommands, "allow-commands", false, "let connections run programs on this host")
	f.StringVar(&opts.Policy, "policy", "", "the bundle's `source`: stock, a folder, a .tar.gz, a URL or git+URL#REF[:SUBDIR]")
	f.Func("policy-key", "accept only bundles signed with the public key in this `file`", keyFile(&opts.PolicySource.Key, source.ParsePublicKey))
	f.DurationVar(&opts.PolicySource.Poll, "policy-poll", 30*time.Second, "how often to ask a URL or git source for changes")
	f.Func("eval-timeout", "refuse a call that takes longer than this `duration` to judge (default 250ms)", func(text string) (err error) {
		opts.EvalTimeout, err = parseSpan(text)
		return err
	})
	f.StringVar(&opts.Store.KeyFile, "secrets-key", "", "the `file` with the key that seals secrets (default: secrets.key in the data folder)")
	f.Func("min-free", "refuse agents' calls below this `size` of free disk (default: 1GiB, or a tenth of a small disk)", func(text string) error {
		size, err := humanize.ParseBytes(text)
		if opts.Store.MinFree = int64(min(max(size, 1), 1<<62)); err != nil {
			return errors.New("give a size, such as 500MB or 2GiB")
		}
		return nil
	})
	_ = cmd.MarkFlagRequired("data")
	return cmd
}

func serve(ctx context.Context, address string, opts server.Options) error {
	// Either is likely a variable that was not set, and would mean this folder, or every interface.
	if opts.Store.Dir == "" || address == "" {
		return errors.New("neither --data nor --listen may be empty")
	}
	if opts.PolicySource.Key != nil && cmp.Or(opts.Policy, reload.Stock) == reload.Stock {
		return errors.New("--policy-key needs a --policy to check")
	}
	// The live heap is a few megabytes, so under load the collector would run
	// hundreds of times a second. This spaces it out, and being untouched, is not resident.
	ballast := make([]byte, 40<<20)
	defer runtime.KeepAlive(ballast)

	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; --listen takes a free address, as HOST:PORT", err)
	}
	defer listener.Close()
	opts.PublicURL = cmp.Or(opts.PublicURL, "http://"+reachable(listener.Addr()))
	s, err := server.Open(ctx, opts)
	if err != nil {
		return err
	}
	web := &http.Server{
		Handler: s, ErrorLog: slog.NewLogLogger(opts.Logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	web.RegisterOnShutdown(s.EndStreams)
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	opts.Logger.Info("serving", "url", opts.PublicURL, "listen", listener.Addr().String(), "bundle", short(s.Gateway.Bundle().Revision))

	select {
	case err = <-failed:
	case <-ctx.Done():
		opts.Logger.Info("stopping, once the calls in flight have ended")
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		defer cancel()
		if web.Shutdown(grace) != nil {
			opts.Logger.Warn("some calls were cut off, and their outcome is unknown")
		}
	}
	return errors.Join(err, s.Close())
}

// reachable returns an address that can be put in a link.
func reachable(listening net.Addr) string {
	if tcp, ok := listening.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		host, _ := os.Hostname()
		return fmt.Sprintf("%s:%d", cmp.Or(host, "localhost"), tcp.Port)
	}
	return listening.String()
}
