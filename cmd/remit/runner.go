package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"remit/gateway/wire"
	"remit/runner"
)

func runnerCommand() *cobra.Command {
	const advice = "set REMIT_RUNNER_TOKEN to a token from remit token create --runner NAME"
	var opts runner.Options
	cmd := local("runner", "Do agents' work for the gateway at REMIT_URL, with the token in REMIT_RUNNER_TOKEN", func(in invocation) (err error) {
		if opts.URL, err = gatewayURL(); err != nil {
			return err
		}
		if opts.Token = strings.TrimSpace(os.Getenv("REMIT_RUNNER_TOKEN")); opts.Token == "" {
			return errors.New(advice)
		}
		if opts.Parallel < 1 {
			return errors.New("--parallel must be at least 1")
		} else if err := opts.Sandbox.Validate(); err != nil {
			return err
		}
		opts.Sandbox.Dir = cmp.Or(opts.Sandbox.Dir, stateDir())
		opts.Logger = slog.New(slog.NewTextHandler(in.notes, nil))
		opts.Logger.Info("asking for work", "gateway", opts.URL, "parallel", opts.Parallel)
		err = runner.Run(in.untilInterrupted(), opts)
		if p, ok := errors.AsType[*wire.Problem](err); ok && (p.Status == http.StatusUnauthorized || p.Status == http.StatusForbidden) {
			return fmt.Errorf("%w; %s", err, advice)
		}
		return err
	})
	cmd.Flags().IntVar(&opts.Parallel, "parallel", runner.DefaultParallel, "take at most this `number` of runs of the built-in harness at once")
	addSandboxFlags(cmd.Flags(), &opts)
	return cmd
}

// startRunner starts the gateway's own runner, unless that is switched off. Stop waits for it to end.
func (h *host) startRunner(ctx context.Context, web *http.Server, token string) (stop func(), _ error) {
	if h.noRunner {
		return func() {}, nil
	}
	// A port on loopback keeps its tokens from a company's proxy, whatever address the gateway has.
	local, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("a port for the gateway's own runner: %w", err)
	}
	go web.Serve(local) //nolint:errcheck // the runner says so if it cannot connect
	opts := h.runner
	opts.URL, opts.Token, opts.Logger = "http://"+local.Addr().String(), token, h.Logger
	opts.Sandbox.Dir, opts.Sandbox.Hide = cmp.Or(opts.Sandbox.Dir, filepath.Join(h.Store.Dir, "sandboxes")), []string{h.Store.Dir}
	if h.Store.KeyFile != "" {
		opts.Sandbox.Hide = append(opts.Sandbox.Hide, h.Store.KeyFile)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if err := runner.Run(ctx, opts); err != nil {
			h.Logger.Error("the gateway's own runner has stopped", "error", err)
		}
	})
	return func() {
		cancel()
		running.Wait()
		http.DefaultClient.CloseIdleConnections() // a server that shuts down waits for one that was never used
	}, nil
}
