package mcp

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway"
	"remit/gateway/mcpwire"
	"remit/gateway/tools"
)

// features is what the door declares beside tools. It decides nothing: a client
// that is granted neither is only spared asking, and its model the tools for it.
type features struct{ resources, prompts bool }

func (d *Door) featuresOf(caller gateway.Caller) (has features) {
	if e, _ := d.g.Roster().Engagement(caller.Agent, caller.Project); e != nil {
		for _, grant := range e.Connections {
			has = features{has.resources || len(grant.Resources) > 0, has.prompts || len(grant.Prompts) > 0}
		}
	}
	return has
}

func (f features) capabilities() *sdk.ServerCapabilities {
	c := &sdk.ServerCapabilities{
		Tools:   &sdk.ToolCapabilities{ListChanged: true},
		Logging: &sdk.LoggingCapabilities{}, //nolint:staticcheck // every revision that is served still has it
	}
	if f.resources {
		c.Resources, c.Completions = &sdk.ResourceCapabilities{ListChanged: true, Subscribe: true}, &sdk.CompletionCapabilities{}
	}
	if f.prompts {
		c.Prompts, c.Completions = &sdk.PromptCapabilities{ListChanged: true}, &sdk.CompletionCapabilities{}
	}
	return c
}

func (d *Door) self() *sdk.Implementation {
	return &sdk.Implementation{Name: "remit", Version: d.opts.Version}
}

func (d *Door) newHandshakes() map[features]http.Handler {
	handshakes := map[features]http.Handler{}
	for _, f := range []features{{}, {resources: true}, {prompts: true}, {resources: true, prompts: true}} {
		server := sdk.NewServer(d.self(), &sdk.ServerOptions{Instructions: instructions, Capabilities: f.capabilities()})
		handshakes[f] = sdk.NewStreamableHTTPHandler(
			func(*http.Request) *sdk.Server { return server },
			// A proxy on this host passes on the public host name. The token and the
			// origin check are what stop a rebound name.
			&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true},
		)
	}
	return handshakes
}

// shakeHands has the SDK answer. The request's id is kept from it, since it would round a large one.
func (d *Door) shakeHands(x *exchange, body []byte) *fault {
	body, err := tools.SetMember(body, "id", []byte("1"))
	if err != nil {
		return internal(err)
	}
	r := x.r.Clone(x.r.Context())
	r.Header.Set("Accept", "application/json, text/event-stream")
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	answer := &recorder{header: http.Header{}, status: http.StatusOK}
	d.handshakes[d.featuresOf(x.caller)].ServeHTTP(answer, r)

	message, err := tools.SetMember(answer.Bytes(), "id", x.id)
	if err != nil { // the SDK turns some requests down in plain text
		return invalid(max(answer.status, http.StatusBadRequest), "%.500s", bytes.TrimSpace(answer.Bytes()))
	}
	if x.method == "initialize" {
		// It only tells apart the clients that share a token.
		x.w.Header().Set(mcpwire.HeaderSession, rand.Text())
	}
	x.send(answer.status, message)
	return nil
}

// A recorder is an [http.ResponseWriter] that keeps what it is given.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
