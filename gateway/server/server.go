// Package server wires a gateway together: options in, an http.Handler out.
package server

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"remit/gateway"
	"remit/gateway/alm"
	"remit/gateway/api"
	"remit/gateway/backup"
	"remit/gateway/budget"
	"remit/gateway/console"
	"remit/gateway/console/frame"
	"remit/gateway/console/signin"
	"remit/gateway/dispatch"
	"remit/gateway/doctor"
	"remit/gateway/door/git"
	"remit/gateway/door/mcp"
	"remit/gateway/door/model"
	"remit/gateway/door/runner"
	"remit/gateway/door/web"
	"remit/gateway/intake"
	"remit/gateway/mirror"
	"remit/gateway/notify"
	"remit/gateway/ops"
	"remit/gateway/policy/source"
	"remit/gateway/reload"
	"remit/gateway/retention"
	"remit/gateway/sandboxes"
	"remit/gateway/store"
	"remit/gateway/tools/items"
	"remit/gateway/tools/remote"
	"remit/gateway/tools/team"
	"remit/gateway/tools/workspace"
)

// Options configures a server. Only Store.Dir and PublicURL are required.
type Options struct {
	Store     store.Options
	PublicURL string // the gateway's address as people reach it, without a final slash
	Version   string
	Logger    *slog.Logger

	Certificate func() *x509.Certificate // see [doctor.Options]

	Policy       string // see [reload.Options]
	PolicySource source.Options

	AllowCommands bool
	Recheck       time.Duration // how often each server's tools are listed unprompted

	Git    git.Options
	Web    web.Options
	Demo   frame.Demo
	SignIn signin.Options

	Now         func() time.Time
	EvalTimeout time.Duration
	SyncTimeout time.Duration
	Lease       time.Duration // how long a run lasts without a heartbeat
	Backoff     time.Duration // the first wait before a request to Polarion is tried again
	Poll        time.Duration // between looks at Polarion, in place of the team file's poll_seconds
}

// Server is a running gateway.
type Server struct {
	http.Handler
	monitoring
	Gateway  *gateway.Gateway
	Budget   *budget.Budget
	Intake   *intake.Intake
	Notifier *notify.Notifier
	Doctor   *doctor.Doctor

	remote     *remote.Toolbox
	endStreams context.CancelFunc
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open opens the data folder, puts a bundle in force and starts the work that
// goes on in the background. Ctx limits only the opening.
func Open(ctx context.Context, opts Options) (*Server, error) {
	st, err := store.Open(opts.Store)
	if err != nil {
		return nil, err
	}
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	g, err := gateway.Open(st, gateway.Options{
		Now: opts.Now, Logger: opts.Logger, Metrics: metrics, EvalTimeout: opts.EvalTimeout, SyncTimeout: opts.SyncTimeout,
	})
	if err != nil {
		return nil, errors.Join(err, st.Close())
	}
	s := &Server{Gateway: g}
	if err := s.start(ctx, opts, metrics); err != nil {
		return nil, errors.Join(err, g.Close(), st.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, opts Options, metrics *prometheus.Registry) (err error) {
	g := s.Gateway
	if s.Budget, err = budget.Open(g.Store, g.Now); err != nil {
		return err
	}
	accounts := alm.NewAccounts(g.Store, opts.Backoff)
	boxes := sandboxes.New(g, opts.Lease)
	workbench := items.New(g, accounts, boxes, opts.PublicURL)
	builtins := slices.Concat(team.New(g, opts.PublicURL), workbench.Tools(), workspace.New(g, boxes))
	s.remote = remote.New(g, remote.Options{
		AllowCommands: opts.AllowCommands, Recheck: opts.Recheck, Version: opts.Version, Builtins: builtins, Annotate: workbench.NameImages,
		PublicURL: opts.PublicURL,
	})
	g.AddToolbox(builtins)
	g.AddToolbox(s.remote)
	reloader, err := reload.Start(ctx, g, reload.Options{Spec: opts.Policy, Source: opts.PolicySource, Metrics: metrics})
	if err != nil {
		return err
	}
	if err := ensureAdminToken(g); err != nil {
		return fmt.Errorf("writing the admin's token: %w", err)
	}

	dispatcher, err := dispatch.New(g, s.Budget, boxes, opts.Lease)
	if err != nil {
		return err
	}

	running, stop := context.WithCancel(context.Background())
	streaming, endStreams := context.WithCancel(running)
	s.stop, s.endStreams = stop, endStreams
	s.background.Go(func() { g.Keep(running) })
	s.background.Go(func() { g.Ledger.KeepIndex(running, g.Log) })
	s.background.Go(func() { reloader.Keep(running) })
	s.background.Go(func() { s.remote.Keep(running) })
	s.background.Go(func() { dispatcher.Keep(running) })
	follower := mirror.New(g, accounts, s.Budget, opts.PublicURL, opts.Backoff)
	s.background.Go(func() { retention.Keep(running, g) })
	s.background.Go(func() { backup.OnceThawed(running, g, func() { follower.Keep(running) }) })
	operations := &ops.Ops{Gateway: g, Budget: s.Budget, Remote: s.remote, Mirror: follower, Reloader: reloader, Sandboxes: boxes}
	s.Notifier, s.Doctor = addWatchers(operations, opts)
	s.background.Go(func() { s.Notifier.Keep(running) })
	s.background.Go(func() { s.Doctor.Keep(running) })
	s.Intake = intake.New(operations, accounts)
	s.background.Go(func() { backup.OnceThawed(running, g, func() { s.Intake.Keep(running, opts.Poll) }) })

	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.New(g, mcp.Options{PublicURL: opts.PublicURL, Version: opts.Version, Library: s.remote, Closing: streaming}))
	mux.Handle(model.Prefix+"/", model.New(g, s.Budget, model.Options{}))
	mux.Handle(git.Prefix+"/", git.New(g, opts.Git))
	mux.Handle(web.Path, web.New(g, opts.Web))
	runner.Register(streaming, mux, g, dispatcher, boxes)
	api.Register(mux, operations, api.Options{Version: opts.Version, PublicURL: opts.PublicURL, Closing: streaming})
	s.monitoring = s.monitor(mux, metrics, opts)
	s.Handler = console.Register(mux, operations, frame.Options{PublicURL: opts.PublicURL, Version: opts.Version, Closing: streaming, Demo: opts.Demo}, opts.SignIn)
	return nil
}

// RunnerToken returns the token for the gateway's own runner.
func (s *Server) RunnerToken() string { return s.Gateway.RunnerToken }

// EndStreams ends the responses that only wait for news, so that an
// http.Server can shut down.
func (s *Server) EndStreams() { s.endStreams() }

// Close stops the gateway, once its handler is no longer in use.
func (s *Server) Close() error {
	s.stop()
	s.background.Wait()
	s.remote.Close()
	return errors.Join(s.Gateway.Close(), s.Gateway.Store.Close())
}
