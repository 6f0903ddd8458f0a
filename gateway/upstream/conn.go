// Package upstream keeps one long-lived connection to one MCP server, over
// HTTP or a child's standard streams, and shares it among all callers. It asks
// no policy and knows no roster or store.
//
// The MCP SDK negotiates the revision. Everything else travels as raw JSON,
// because the SDK rounds large numbers, drops members that it does not know
// and can send a call twice. The package promises that:
//
//   - a call that may have run is never sent again, and an error matches
//     [ErrNotSent] only if the call certainly did not run;
//   - arguments and results pass byte for byte, masked secrets aside;
//   - no call proceeds on a listing that [Config.OnTools] has not accepted, or
//     that the server has since declared out of date.
//
// A [Conn] outlives its sessions: one goroutine (watch.go) opens a session,
// lists its tools, and does either again when needed. A session speaks
// JSON-RPC over a link, which is all that differs between the transports.
package upstream

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"remit/gateway/mask"
)

// DefaultTimeout is a call's limit unless [Config.Timeout] sets another.
const DefaultTimeout = 120 * time.Second

const (
	defaultRecheck = 5 * time.Minute

	// grace bounds each step that is only a courtesy to the server, such as
	// telling it of a cancellation or letting a child exit by itself.
	grace = 2 * time.Second
)

// Config describes a server. Set either URL or Command.
type Config struct {
	Name string // for errors and logs

	URL    string      // a Streamable HTTP endpoint; redirects are never followed
	Header http.Header // sent with every request; carries the credential

	PlainHeader http.Header // likewise sent, but nothing in it is masked
	Bearer      Bearer      // if set, it provides the Authorization header
	CA          string      // PEM certificates to trust beside the system's

	Command []string // a program and its arguments; it gets a process group of its own
	Env     []string // the program's whole environment; nil means an empty one

	Secrets []string      // masked in everything that comes back
	Timeout time.Duration // a call's limit, and a listing's; 0 means DefaultTimeout
	Recheck time.Duration // how often to list the tools unprompted; 0 means 5 minutes
	Version string        // Remit's version, which the server is told

	// OnTools, if set, is given every listing before any call proceeds on it.
	// If it fails, the listing fails. Calls wait for it, so it must not use
	// the Conn's Call, Tools or Close.
	OnTools func(context.Context, []Tool) error

	Logger *slog.Logger // nil discards
}

// A Conn is a connection to one server. It is safe for concurrent use.
type Conn struct {
	cfg        Config
	log        *slog.Logger
	secrets    masking // for the server's messages
	private    masking // for errors and logs: also the headers and the URL's query
	errTimeout error

	ctx        context.Context // ends when Close stops waiting for calls
	cancel     context.CancelCauseFunc
	start      sync.Once
	calls      gate
	background sync.WaitGroup // the watcher, and each session until it is shut down

	listing atomic.Pointer[listing] // what calls proceed on; nil makes them wait
	session *session                // owned by the watcher

	mu   sync.Mutex
	last *round // guarded by mu: the latest round to have begun, if any
	next *round // guarded by mu: the round that has yet to begin
	done *round // guarded by mu: the latest round to have ended, if any
}

// New returns a connection that has done no I/O yet.
func New(cfg Config) *Conn {
	cfg.Timeout = cmp.Or(cfg.Timeout, DefaultTimeout)
	cfg.Recheck = cmp.Or(cfg.Recheck, defaultRecheck)
	cfg.Version = cmp.Or(cfg.Version, "unknown")
	c := &Conn{
		cfg:        cfg,
		log:        cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)).With("connection", cfg.Name),
		secrets:    masking{mask.New(cfg.Secrets...), cfg.Bearer},
		private:    masking{mask.New(slices.Concat(cfg.Secrets, credentials(cfg))...), cfg.Bearer},
		errTimeout: fmt.Errorf("no answer within %v", cfg.Timeout),
		next:       newRound(),
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	return c
}

// Start connects in the background, and from then on follows the server's
// notices, lists its tools on a timer and reconnects. Call and Tools imply it.
func (c *Conn) Start() {
	c.start.Do(func() { c.background.Go(c.watch) })
}

// Tools lists the server's tools now, sorted by name. The definitions are
// shared and must not be modified.
func (c *Conn) Tools(ctx context.Context) ([]Tool, error) {
	c.Start()
	r, _ := c.join(false)
	l, err := c.await(ctx, r)
	if err != nil {
		return nil, c.report(err)
	}
	return slices.Clone(l.tools), nil
}

// Health returns nil, or why calls cannot reach the server right now. That
// includes the time before the first listing. It never waits for the server.
func (c *Conn) Health() error {
	if err := c.trouble(); err != nil {
		return c.report(err)
	}
	return nil
}

func (c *Conn) trouble() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.ctx.Err() != nil:
		return errClosed
	case c.done == nil:
		return ErrConnecting
	case c.done.err != nil:
		return c.done.err
	}
	return context.Cause(c.done.listing.session.ctx)
}

// Close refuses new calls and lets those in flight finish. If ctx ends first,
// it cancels them and returns an error. Either way it then ends the session or
// stops the child, which takes a few seconds if the server does not cooperate.
func (c *Conn) Close(ctx context.Context) error {
	c.start.Do(func() {})
	select {
	case <-c.calls.close():
	case <-ctx.Done():
	}
	cut := c.calls.inside()
	c.cancel(errClosed)
	c.background.Wait()
	if cut > 0 {
		return c.report(fmt.Errorf("closed with %d calls in flight: %w", cut, ctx.Err()))
	}
	return nil
}
