package servertest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/mcpwire"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// A Rig is one scripted server behind a gateway, and an agent that is granted it.
type Rig struct {
	*Agent
	ID       string // the agent's
	Gateway  *Gateway
	Upstream *upstreamtest.Server // nil for a command
	Token    string               // the agent's
}

// RigOptions may be zero. The strings are members of YAML flow mappings.
type RigOptions struct {
	Server     upstreamtest.Options
	Tools      []string // raw definitions; the default is echo
	Reach      string   // how the connection reaches a server other than a new scripted one
	Connection string   // the default is "tools: {echo: read}"
	Agent      string
	Grant      string // what the engagement says of the connection
}

var rigs atomic.Int64

// Rig adds a connection and accepts its tools, and engages a new agent in the project P.
func (g *Gateway) Rig(t testing.TB, connection string, opts RigOptions) *Rig {
	t.Helper()
	r := &Rig{ID: fmt.Sprint("agent-", rigs.Add(1)), Gateway: g}
	if opts.Reach == "" {
		r.Upstream = upstreamtest.New(t, opts.Server)
		if opts.Reach = "url: " + r.Upstream.URL; opts.Tools != nil {
			r.Upstream.SetToolsQuietly(opts.Tools...)
		}
	}
	g.Apply(fmt.Sprintf(`
connections: [{id: %[1]s, %[2]s, %[3]s}]
agents: [{id: %[4]s, connections: [%[1]s], %[5]s}]
engagements: [{agent: %[4]s, project: P, supervisor: admin, connections: {%[1]s: {%[6]s}}}]
`, connection, opts.Reach, cmp.Or(opts.Connection, "tools: {echo: read}"), r.ID, opts.Agent, opts.Grant), connection)
	r.Token = g.Token(wire.Holder{Agent: r.ID, Project: "P"})
	r.Agent = NewAgent(t, g.URL, r.Token)
	return r
}

// RigCommand returns a [RigOptions.Reach] that starts the test binary as a
// server, and what [upstreamtest.Command] returns for its log.
func RigCommand(t testing.TB, opts upstreamtest.Options) (reach string, log func() []string) {
	command, env, log := upstreamtest.Command(t, opts)
	reach = fmt.Sprintf("command: [%q, %q], env: {", command[0], command[1])
	for name, value := range env {
		reach += fmt.Sprintf("%s: %q, ", name, value)
	}
	return reach + "}", log
}

// ToolTaking returns the definition of a tool whose input schema has these raw members.
func ToolTaking(name, members string) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{%s}}`, name, strings.TrimSuffix(`"type":"object",`+members, ","))
}

// Saw ends the test unless the server has had calls with exactly these arguments.
func (r *Rig) Saw(args ...string) {
	r.t.Helper()
	var got []string
	for _, call := range r.Upstream.Calls() {
		got = append(got, call.Args)
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", args) {
		r.t.Fatalf("the server saw %.200q, want %.200q", got, args)
	}
}

// Recorded returns the decisions on the agent's calls, oldest first.
func (r *Rig) Recorded() []*wire.Entry {
	r.t.Helper()
	return r.Gateway.Ledger(wire.LedgerFilter{Actor: r.ID})
}

// Client returns another client with the agent's token. Header alternates names and values.
func (r *Rig) Client(header ...string) *Agent {
	a := NewAgent(r.t, r.Gateway.URL, r.Token)
	for i := 0; i < len(header); i += 2 {
		if a.Header.Set(header[i], header[i+1]); header[i+1] == "" {
			a.Header.Del(header[i])
		}
	}
	return a
}

// Speak returns a client of a revision and a request for it. The id is raw JSON; params
// and meta are raw members. Name is the tool that the params are to name, if any.
func (r *Rig) Speak(revision, id, method, name, params, meta string) (_ *Agent, request string) {
	a := r.Client(mcpwire.HeaderVersion, revision)
	if revision == "2025-03-26" { // which had no such header
		a.Header.Del(mcpwire.HeaderVersion)
	}
	if revision >= mcpwire.Stateless {
		a.Header.Set(mcpwire.HeaderMethod, method)
		a.Header.Set(mcpwire.HeaderName, name)
		meta = fmt.Sprintf(`%q:%q,%q:{},%s`, mcpwire.MetaVersion, revision, mcpwire.MetaCapabilities, meta)
	}
	if name != "" {
		params = fmt.Sprintf(`"name":%q,%s`, name, params)
	}
	params = fmt.Sprintf(`"_meta":{%s},%s`, strings.TrimSuffix(meta, ","), params)
	return a, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":{%s}}`, id, method, strings.TrimSuffix(params, ","))
}

// Transport returns the SDK's transport to the gateway, with the agent's token.
func (r *Rig) Transport() sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: r.URL, MaxRetries: -1, HTTPClient: &http.Client{Transport: bearer{r.client.Transport, r.Token}}}
}

type bearer struct {
	next  http.RoundTripper
	token string
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(r)
}
