package secrecy_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"remit/gateway/console/signin"
	"remit/gateway/door/git/gittest"
	"remit/gateway/door/web"
	"remit/gateway/oauth/oauthtest"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/tracing"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/runner"
	"remit/runner/scripted"
)

// These are no secrets. That they are found shows that a place was really read.
const (
	agent       = "conspicuous-agent"
	tracker     = "unmistakable-tracker"
	description = "kept-only-in-gzipped-payloads"
	greeting    = "printed-on-stderr"
)

const team = `
polarion: {url: $polarion/polarion, secret: service, pool: POOL, transcripts: LOG}
providers: [{id: maker, format: anthropic, url: $provider, secret: provider, models: {small: {input_usd: 1, output_usd: 4}}}]
notifications:
  mail: {host: 127.0.0.1, port: $mail, tls: none, from: remit@example.com, user: remit, secret: mail}
  webhooks: [{id: chat, url: $webhook, secret: webhook}]
people:
  - {id: admin, email: admin@example.com, roles: [admin, security, auditor], projects: [PU]}
  - {id: lead, email: lead@example.com, polarion_user: lead, projects: [PU]}
skills: [{id: working, approved: true, tools: [create_work_item, submit_for_approval]}]
connections:
  - {id: $tracker, url: $mcp, secret: bearer, header_secrets: {X-Tenant-Key: header}, tools: {echo: read, fail: read, write: approve}}
  - {id: child, command: $command, env: $env, secret: variable, secret_env: KEY, tools: {env: read, exit: read}}
  - {id: person, url: $person, ca: $ca, oauth: {grant: authorization_code}, tools: {echo: read}}
  - {id: machine, url: $machine, ca: $ca, tools: {echo: read},
     oauth: {grant: client_credentials, issuer: $issuer, client_id: remit, client_secret: client, scopes: ["issues:read"]}}
  - {id: code, git: $git, secret: git}
agents:
  - {id: $agent, model: "maker:small", skills: [working], connections: [$tracker, child, person, machine, code], polarion: {user: bot, secret: bot}}
engagements:
  - {agent: $agent, project: PU, supervisor: lead, budget_usd: 10, websites: [example.test],
     connections: {$tracker: {}, child: {}, person: {}, machine: {}, code: {scope: [acme/app]}}}
`

// A rig is a gateway with a marker in each of its secrets, and all the systems that those are for.
type rig struct {
	*st.Office
	*systems
	t      *testing.T
	log    *slog.Logger
	spans  *tracetest.InMemoryExporter
	issuer *oauthtest.Issuer

	given   string            // the file in which the command notes its secret
	values  map[string]string // for the team file
	secrets map[string]string // by name
}

func start(t *testing.T, script scripted.Script) *rig {
	r := &rig{
		t: t, systems: &systems{t: t, search: &search{places: map[string][]byte{}}}, spans: tracetest.NewInMemoryExporter(),
		values: map[string]string{"agent": agent, "tracker": tracker}, secrets: map[string]string{},
	}
	r.log = slog.New(slog.NewTextHandler(r.writer("the log"), &slog.HandlerOptions{Level: slog.LevelDebug}))
	r.addServers()
	r.addChild()
	r.addOAuth()
	r.addPolarion()
	r.addProvider(script)
	r.addGitHost()
	r.addReceivers()
	r.open()
	for name, value := range r.secrets {
		st.Must(r.Admin.SetSecret(t.Context(), name, value))(t)
	}
	return r
}

// open starts the gateway twice, since a policy source that fails may not be the first.
func (r *rig) open() {
	oidc := signin.OIDC{Issuer: r.serveOIDC(), ClientID: "remit", Secret: r.mark("the OIDC client secret", newSecret(), "sent to the OIDC provider")}
	source := r.serve("the policy's source", http.NotFoundHandler())
	r.Office = &st.Office{Gateway: st.Start(r.t, server.Options{Logger: r.log, AllowCommands: true, Lease: 100 * time.Hour, Web: r.internet(), SignIn: signin.Options{OIDC: oidc}})}
	r.Options.Policy, r.Options.PolicySource.Poll = "git+"+source+"/policy.git", 20*time.Millisecond
	r.Options.PolicySource.Token = r.mark("the policy source's token", newSecret(), "sent to the policy's source")
	r.Restart()
	r.Handler = tracing.Handler(r.tap(r.Handler), tracing.Options{Provider: sdktrace.NewTracerProvider(sdktrace.WithSyncer(r.spans))})
}

// secret marks a new value for the secret of that name.
func (r *rig) secret(name, kind string, places ...string) string {
	r.secrets[name] = r.mark(kind, newSecret(), places...)
	return r.secrets[name]
}

func (r *rig) addServers() {
	mcp := upstreamtest.New(r.t, upstreamtest.Options{Token: r.secret("bearer", "a connection's token", "sent to the MCP server")})
	r.secret("header", "a connection's header", "sent to the MCP server")
	mcp.SetToolsQuietly(st.OfficeTool("echo", description), st.OfficeTool("fail", ""), st.OfficeTool("write", ""))
	for _, tool := range []string{"echo", "write"} {
		mcp.Handle(tool, func(call *upstreamtest.Request) string { return upstreamtest.Text(echo(call.Header, nil)) })
	}
	mcp.Handle("fail", func(call *upstreamtest.Request) string { return call.Fail(-32603, echo(call.Header, nil)) })
	r.values["mcp"] = r.serve("the MCP server", mcp)
	r.t.Cleanup(mcp.Close) // first, to end its streams
}

// addChild adds a command that starts by printing its secret to stderr.
func (r *rig) addChild() {
	r.secret("variable", "a command's variable", "given to the command")
	command, env, _ := upstreamtest.Command(r.t, upstreamtest.Options{})
	env["PATH"], env["GIVEN"] = "/usr/bin:/bin", r.t.TempDir()+"/given"
	const script = `echo "$KEY" >"$GIVEN"; echo "` + greeting + ` $KEY $(printf %s "$KEY" | base64)" >&2; exec "$0" "$1"`
	r.values["command"], r.values["env"] = asJSON(r.t, append([]string{"/bin/sh", "-c", script}, command...)), asJSON(r.t, env)
	r.given = env["GIVEN"]
}

func (r *rig) addOAuth() {
	r.issuer = oauthtest.StartIssuer(r.t, time.Now)
	r.issuer.Set(oauthtest.IssuerOptions{Before: r.before("the OAuth issuer")})
	r.values["issuer"], r.values["ca"], r.secrets["client"] = r.issuer.URL, asJSON(r.t, oauthtest.CA()), oauthtest.ClientSecret
	for _, connection := range []string{"person", "machine"} {
		s := oauthtest.StartServer(r.t, r.issuer, true)
		s.Before.Store(new(func(_ http.ResponseWriter, request *http.Request) bool {
			r.keep("sent to a server behind OAuth", fmt.Append(nil, request.Header))
			return false // so that it goes on asking for new tokens, while the issuer fails
		}))
		r.values[connection] = s.URL
	}
}

// markOAuth marks what the issuer has handed out. Only the random end of each is unlike other text.
func (r *rig) markOAuth() {
	places := map[string][]string{
		"code":       {"sent to the OAuth issuer", toGateway},
		"registered": {"sent to the OAuth issuer"},
		"refresh":    {"sent to the OAuth issuer"},
		"access":     {"sent to a server behind OAuth"},
	}
	r.mark("an OAuth client's secret", strings.Fields(oauthtest.ClientSecret)[0], "sent to the OAuth issuer")
	seen := map[string]bool{}
	for _, secret := range r.issuer.Secrets() {
		if parts := strings.Split(secret, "-"); secret != oauthtest.ClientSecret {
			r.mark("an OAuth secret of the kind "+parts[1], parts[2], places[parts[1]]...)
			seen[parts[1]] = true
		}
	}
	st.Same(r.t, "the kinds of OAuth secret", len(seen), len(places))
}

func (r *rig) addPolarion() {
	s := st.Must(standin.New(standin.Options{}))(r.t)
	for _, project := range []string{"PU", "POOL", "LOG"} {
		s.AddProject(project, project, project)
	}
	s.AddUser("service", "Remit", "admin")
	s.AddUser("lead", "Lead", "PU/project_user")
	for _, user := range []string{"service", "bot"} {
		token := s.Token(user)
		r.secrets[user] = token
		r.mark("the Polarion token of "+user, token[strings.LastIndex(token, ".")+1:], "sent to Polarion") // two tokens differ surely only in their signatures
	}
	r.values["polarion"] = r.serve("Polarion", s)
}

func (r *rig) addProvider(script scripted.Script) {
	key := r.secret("provider", "a provider's key", "sent to the provider")
	r.values["provider"] = r.serve("the provider", scripted.New(scripted.Options{Key: key, Script: func(c scripted.Conversation) scripted.Reply {
		if len(c.Tools) == 0 { // not a run's. That is streamed in pieces, and a key that is split between events is not masked
			return scripted.Reply{Text: strings.Join(echoes(key), " ")}
		}
		return script(c)
	}}))
}

func (r *rig) addGitHost() {
	host := gittest.New(r.t)
	host.Secret = r.secret("git", "a git host's password", "sent to the git host")
	host.Create("acme/app")
	r.values["git"] = r.serve("the git host", httputil.NewSingleHostReverseProxy(st.Must(url.Parse(host.URL))(r.t)))
}

// addReceivers adds a mail server and a webhook. The webhook's key is sent nowhere, so the receiver notes it for each request that it signed.
func (r *rig) addReceivers() {
	r.secret("mail", "the mail password", "sent to the mail server")
	r.values["mail"] = r.serveMail()
	key := r.mark("a webhook's key", rand.Text(), "verified by the webhook")
	r.secrets["webhook"] = "whsec_" + base64.StdEncoding.EncodeToString([]byte(key))
	verifier := st.Must(webhooks.NewWebhookRaw([]byte(key)))(r.t)
	r.values["webhook"] = r.serve("the webhook", http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if body, err := io.ReadAll(request.Body); err == nil && verifier.Verify(body, request.Header) == nil {
			r.keep("verified by the webhook", []byte(key))
		}
	}))
}

// internet has one site on loopback, whatever address is dialled. The way to proxied.example.test is through a company's proxy.
func (r *rig) internet() web.Options {
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		r.keep("sent to the website", fmt.Appendln(nil, request.URL, request.Header))
		for _, name := range []string{"Traceparent", "Tracestate", "Baggage"} {
			if value := request.Header.Get(name); value != "" {
				r.t.Errorf("a website got %s: %s", name, value)
			}
		}
	}))
	r.t.Cleanup(site.Close)
	proxy := st.Must(url.Parse(r.serve("the company's proxy", http.NotFoundHandler())))(r.t)
	proxy.User = url.UserPassword("remit", r.mark("the proxy's password", newSecret(), "sent to the company's proxy"))
	return web.Options{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address != proxy.Host {
				address = site.Listener.Addr().String()
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
		Proxy: func(to *url.URL) (through *url.URL, _ error) {
			if to.Host == "proxied.example.test" {
				through = proxy
			}
			return through, nil
		},
	}
}

// token makes a token, and marks it.
func (r *rig) token(kind string, holder wire.Holder) string {
	return r.markToken(kind, r.Token(holder), "the answer to POST /api/tokens")
}

// markToken marks a credential of the gateway's own, which is given out in those places alone, and then used.
func (r *rig) markToken(kind, token string, given ...string) string {
	r.mark(kind, token[max(0, len(token)-26):], append(given, toGateway)...)
	return token
}

// startRunner starts a runner, and returns how to stop it.
func (r *rig) startRunner() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	opts := runner.Options{URL: r.URL, Token: r.token("a runner's token", wire.Holder{Runner: "spare"}), Logger: r.log, Backoff: time.Millisecond}
	running.Go(func() { _ = runner.Run(ctx, opts) }) // without it, no task moves
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	return stop
}

func asJSON[T any](t *testing.T, value T) string { return string(st.Must(json.Marshal(value))(t)) }
