package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/wire"
	"remit/runner"
)

func runnerCommand() *cobra.Command {
	const advice = "set REMIT_RUNNER_TOKEN to a token from remit token create --runner NAME"
	var opts runner.Options
	var gateway address
	var token *secretSetting
	var logs logFlags
	cmd := local("runner", "Do agents' work for the gateway at REMIT_URL, with the token in REMIT_RUNNER_TOKEN", func(in invocation) (err error) {
		if opts.URL, err = gateway.use(); err != nil {
			return err
		}
		if opts.Token, err = token.read(in); err != nil {
			return err
		} else if opts.Token == "" {
			return errors.New(advice)
		}
		if opts.Parallel < 1 {
			return errors.New("--parallel must be at least 1")
		} else if err := opts.Sandbox.Validate(); err != nil {
			return err
		}
		opts.Sandbox.Dir = cmp.Or(opts.Sandbox.Dir, stateDir())
		opts.Logger = logs.open(in.notes)
		limitMemory(opts.Logger)
		opts.Logger.Info("asking for work", "gateway", opts.URL, "parallel", opts.Parallel)
		err = runner.Run(in.untilInterrupted(), opts)
		if p, ok := errors.AsType[*wire.Problem](err); ok && (p.Status == http.StatusUnauthorized || p.Status == http.StatusForbidden) {
			return fmt.Errorf("%w; %s", err, advice)
		}
		return err
	})
	f := cmd.Flags()
	f.StringVar(&gateway.url, "url", defaultURL, "the gateway's `URL`")
	f.StringVar(&gateway.caFile, "ca-file", "", "the `file` with the private authority of the gateway's certificate")
	f.BoolVar(&gateway.allowPlain, "allow-plain-http", false, "send tokens to an http:// address beyond loopback")
	token = addSecretFlag(f, "runner-token", "the runner's token")
	logs.add(f)
	f.IntVar(&opts.Parallel, "parallel", runner.DefaultParallel, "take at most this `number` of runs of the built-in harness at once")
	addSandboxFlags(f, &opts)
	return configurable(cmd)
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
		client.CloseIdleConnections()
	}, nil
}
