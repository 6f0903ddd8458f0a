package model_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/input"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

func TestMain(m *testing.M) { st.RunLeasing(m) }

const key = "sk-the/real+key"

// An api says how a client speaks one format.
type api struct {
	format, path, keyHeader string
	body                    string // with %s for the prompt, and for more members
	webSearch, imageByURL   string // members and a prompt that ask for those
	budgetError             string // part of its error for the budget
}

var (
	anthropic = api{
		format: "anthropic", path: "/v1/messages?beta=true", keyHeader: "X-Api-Key",
		body:      `{"model":"small","max_tokens":128000,"cache_control":{"type":"ephemeral"},"messages":[{"role":"user","content":%s}]%s}`,
		webSearch: `,"tools":[{"type":"web_search_20250305","name":"web_search"}]`, imageByURL: `[{"type":"image","source":{"type":"url","url":"https://example.com/a"}}]`,
		budgetError: `"type":"billing_error"},"type":"error"}`,
	}
	chat = api{
		format: "openai-chat", path: "/v1/chat/completions", keyHeader: "Authorization",
		body:      `{"model":"small","messages":[{"role":"user","content":%s}]%s}`,
		webSearch: `,"web_search_options":{}`, imageByURL: `[{"type":"image_url","image_url":{"url":"https://example.com/a"}}]`,
		budgetError: `{"error":{"code":"insufficient_quota"`,
	}
	responses = api{
		format: "openai-responses", path: "/v1/responses", keyHeader: "Authorization",
		body:      `{"model":"small","input":[{"role":"user","content":%s}]%s}`,
		webSearch: `,"tools":[{"type":"web_search"}]`, imageByURL: `[{"type":"input_image","image_url":"https://example.com/a"}]`,
		budgetError: `{"error":{"code":"insufficient_quota"`,
	}
	google = api{
		format: "google", path: "/v1beta/models/small:generateContent", keyHeader: "X-Goog-Api-Key",
		body:      `{"contents":[{"role":"user","parts":[{"text":%s}]}]%s}`,
		webSearch: `,"tools":[{"googleSearch":{}}]`, imageByURL: `"a"},{"fileData":{"fileUri":"https://example.com/a"}`,
		budgetError: `{"error":{"code":402`,
	}
	apis = []api{anthropic, chat, responses, google}
)

// An ask is one request. Its strings are JSON, and may be empty.
type ask struct {
	stream        bool
	prompt, more  string
	model         string
	token         string
	header        http.Header
	path, rawBody string
}

// A rig is an agent whose model is behind a gateway. A token costs as many millionths of a dollar as the table says.
type rig struct {
	api
	t        testing.TB
	g        *st.Gateway
	base     string // of the door
	id       string // the agent's, its provider's and its task's
	token    string
	provider *httptest.Server
	model    *scripted.Server // nil if the provider is something else
}

const (
	prices    = `{input_usd: 2, output_usd: 10, cache_read_usd: 1, cache_write_usd: 3, context: 200000, max_output: 1000}`
	maxOutput = 1000
)

func costOf(u scripted.Usage) int64 {
	return int64(2*u.Input + 10*u.Output + u.CacheRead + 3*u.CacheWrite)
}

var rigs atomic.Int64

func newRig(t testing.TB, g *st.Gateway, a api, provider http.Handler) *rig {
	r := &rig{api: a, t: t, g: g, base: g.URL, id: fmt.Sprint("agent-", rigs.Add(1)), provider: httptest.NewServer(provider)}
	t.Cleanup(r.provider.Close)
	r.model, _ = provider.(*scripted.Server)
	st.Must(g.Admin.SetSecret(t.Context(), r.id, key))(t)
	g.Apply(fmt.Sprintf(`
providers: [{id: %[1]s, format: %[2]s, url: %[3]q, secret: %[1]s, models: {small: %[4]s, large: %[4]s}}]
agents: [{id: %[1]s, model: "%[1]s:small"}]
engagements: [{agent: %[1]s, project: P, supervisor: admin, budget_usd: 1000}]
`, r.id, a.format, r.provider.URL, prices))
	r.token = g.Token(wire.Holder{Agent: r.id, Project: "P", Task: r.id})
	return r
}

// scripting returns a model that takes only the real key, and gives the reply that its prompt names.
func scripting(replies map[string]scripted.Reply) *scripted.Server {
	return scripted.New(scripted.Options{Key: key, Script: func(c scripted.Conversation) scripted.Reply {
		reply := replies[c.Turns[0].Text]
		reply.Text = "Hello from the model"
		return reply
	}})
}

func (r *rig) request(ctx context.Context, a ask) *http.Request {
	path := cmp.Or(a.path, r.path)
	if a.stream && r.api == google {
		path = strings.Replace(path, "generateContent", "streamGenerateContent?alt=sse", 1)
	} else if a.stream {
		a.more += `,"stream":true`
	}
	body := cmp.Or(a.rawBody, fmt.Sprintf(r.body, cmp.Or(a.prompt, `"hello"`), a.more))
	named := strings.NewReplacer("small", cmp.Or(a.model, "small"))
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.base+"/models"+named.Replace(path), strings.NewReader(named.Replace(body)))
	maps.Copy(req.Header, a.header)
	token := cmp.Or(a.token, r.token)
	if r.keyHeader == "Authorization" {
		token = "Bearer " + token
	}
	req.Header.Set(r.keyHeader, token)
	return req
}

type answer struct {
	status int
	header http.Header
	body   string
	err    error
}

// send may be called from any goroutine.
func (r *rig) send(a ask) answer {
	resp, err := http.DefaultTransport.RoundTrip(r.request(r.t.Context(), a))
	if err != nil {
		return answer{err: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(body), err}
}

// expect sends a request whose answer must have that status and mention those texts.
func (r *rig) expect(a ask, status int, texts ...string) answer {
	r.t.Helper()
	got := r.send(a)
	if got.status != status || got.err != nil {
		r.t.Fatalf("%s: got %d %.500s (%v), want %d", r.format, got.status, got.body, got.err, status)
	}
	st.Mentions(r.t, got.body, texts...)
	return got
}

// open starts a stream, and returns the rest of it once some text has come.
func (r *rig) open(ctx context.Context, a ask, text string) io.Reader {
	r.t.Helper()
	a.stream = true
	resp := st.Must(http.DefaultTransport.RoundTrip(r.request(ctx, a)))(r.t) //nolint:bodyclose // when the test ends
	r.t.Cleanup(func() { resp.Body.Close() })
	readUntil(r.t, resp.Body, text)
	return resp.Body
}

func readUntil(t testing.TB, stream io.Reader, text string) {
	t.Helper()
	for seen, piece := "", make([]byte, 4096); !strings.Contains(seen, text); {
		n, err := stream.Read(piece)
		if seen += string(piece[:n]); err != nil && !strings.Contains(seen, text) {
			t.Fatalf("the stream ended without %q: %s", text, seen)
		}
	}
}

func (r *rig) spend() input.Spend { return r.g.Budget.Spend(r.id, "P") }

func (r *rig) setBudget(micro int64) {
	st.Must(r.g.Admin.EditEngagement(r.t.Context(), r.id, "P", wire.EngagementEdit{Budget: new(roster.USD(micro))}))(r.t)
}

// last returns the last decision on the agent's calls, and what the policy was told of the request.
func (r *rig) last() (*wire.Entry, input.Model) {
	r.t.Helper()
	entries := r.g.Ledger(wire.LedgerFilter{Actor: r.id})
	var in struct {
		Model input.Model `json:"model"`
	}
	entry := entries[len(entries)-1]
	if err := json.Unmarshal(entry.Input, &in); err != nil {
		r.t.Fatal(err)
	}
	return entry, in.Model
}
