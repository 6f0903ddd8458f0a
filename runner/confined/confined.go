// Package confined runs another maker's agent program in a sandbox, as a harness.
//
// The program is not trusted, since the agent's shell can do whatever it can. So
// it gets no token, and nothing that it prints is believed. The conversation is
// read at the sandbox's one way out: a model's turn is reported before the
// program sees it, and the results of its calls before the model does.
//
// There too the program is stopped, by turning down its next request to the
// model. It then exits with its session saved, and is started again when there
// is something to tell the agent.
package confined

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"remit/gateway/wire"
	"remit/runner/builtin"
	"remit/runner/webproxy"
	"remit/sandbox"
)

// Options configures a harness. It needs URL and Pool.
type Options struct {
	URL     string // the gateway's
	Pool    *sandbox.Pool
	Logger  *slog.Logger
	Backoff time.Duration // the first wait after a failure; the default is a second
}

// A Program is all that differs from one maker's to another's.
type Program struct {
	Name   string // of its executable
	Format string // that its model must have
	Path   string // at which it asks its model

	// Of Settings, its folder in the sandbox's home, only Sessions is kept from one start to the next.
	Settings, Sessions string

	SessionHeader string // of its requests to the model, which names their session
	CallKey       string // in the _meta of its MCP calls, which has the model's id for the call

	// Command returns the Args, Env and Files that start it. It reads its prompt from standard input.
	Command func(Start) sandbox.Command
	// ToolName returns what the model calls a tool that the program was offered under that name.
	ToolName func(string) string
	// Read reads one of its requests to the model.
	Read func(body []byte) (Request, error)
}

// A Start is what a program is started with.
type Start struct {
	Model        wire.LeasedModel
	Instructions string
	Session      string // to resume, if any; a UUID
}

// Where a program finds the gateway, and how long it is to wait for it.
const (
	Server    = "remit" // the MCP server's name
	MCPURL    = "http://" + sandbox.Gateway + "/mcp"
	ModelsURL = "http://" + sandbox.Gateway + "/models"
	Patience  = 24 * time.Hour // the gateway has its own limits
)

// Harness is safe for concurrent use.
type Harness struct {
	opts      Options
	program   Program
	builtin   *builtin.Harness
	git       *http.Transport
	authority func() (*webproxy.Authority, error)
}

// New returns the harness that runs a program.
func New(program Program, opts Options) *Harness {
	opts.URL = strings.TrimRight(opts.URL, "/")
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Harness{
		opts: opts, program: program, git: newGitTransport(), authority: sync.OnceValues(webproxy.NewAuthority),
		builtin: builtin.New(builtin.Options{URL: opts.URL, Logger: opts.Logger, Backoff: opts.Backoff}),
	}
}

// Close closes the connections that no run is using.
func (h *Harness) Close() {
	h.builtin.Close()
	h.git.CloseIdleConnections()
}

// Run works until the agent has to wait, or ctx ends.
func (h *Harness) Run(ctx context.Context, lease wire.Lease, report builtin.Report) wire.RunEnd {
	r := h.newRun(lease, report)
	err := r.loop(ctx)
	return builtin.End(r.record.lastWords(), err)
}
