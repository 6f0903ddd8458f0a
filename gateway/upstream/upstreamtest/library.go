package upstreamtest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Library is the Go SDK's own server, with resources and prompts. Like many such servers, it has no tools/list.
type Library struct {
	*sdk.Server
	URL string

	name string
	mu   sync.Mutex
	raw  map[string]string // guarded by mu
	seen []string          // guarded by mu
}

// NewLibrary serves two entries a page. Each resource's text is the library's name and the URI.
// It completes any argument with the words of what has been typed.
func NewLibrary(t testing.TB, name string, stateless bool, uris ...string) *Library {
	l := &Library{name: name, raw: map[string]string{"tools/list": failure(-32601, "method not found")}}
	l.Server = sdk.NewServer(&sdk.Implementation{Name: name}, &sdk.ServerOptions{
		PageSize:           2,
		SubscribeHandler:   func(context.Context, *sdk.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *sdk.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(_ context.Context, r *sdk.CompleteRequest) (*sdk.CompleteResult, error) {
			values := strings.Fields(r.Params.Argument.Value)
			return &sdk.CompleteResult{Completion: sdk.CompletionResultDetails{Values: values, Total: len(values)}}, nil
		},
	})
	l.Add(uris...)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return l.Server }, &sdk.StreamableHTTPOptions{Stateless: stateless})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !l.intercept(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		_ = server.Listener.Close() // first, or the gateway would open its streams again
		server.CloseClientConnections()
		l.Forget()
	})
	l.URL = server.URL
	return l
}

// Add adds resources, templates and, for names without a colon, prompts.
func (l *Library) Add(names ...string) {
	read := func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: r.Params.URI, Text: l.name + " has " + r.Params.URI}}}, nil
	}
	get := func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		text := &sdk.TextContent{Text: fmt.Sprint(l.name, " has ", r.Params.Name, " ", r.Params.Arguments)}
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: text}}}, nil
	}
	for _, name := range names {
		switch {
		case strings.Contains(name, "{"):
			l.AddResourceTemplate(&sdk.ResourceTemplate{Name: "template", URITemplate: name}, read)
		case strings.Contains(name, ":"):
			l.AddResource(&sdk.Resource{Name: "resource", URI: name}, read)
		default:
			l.AddPrompt(&sdk.Prompt{Name: name}, get)
		}
	}
}

// Forget ends every session, as a restart would.
func (l *Library) Forget() {
	for session := range l.Sessions() {
		_ = session.Close()
	}
}

// Answer has a request, as [Library.Seen] words it, answered with a raw result or error member. With "" it is never answered.
func (l *Library) Answer(request, member string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.raw[request] = member
}

// Seen returns the requests about resources and prompts since it was last called, each as its method and what it names.
func (l *Library) Seen() (seen []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	seen, l.seen = l.seen, nil
	return seen
}

func (l *Library) intercept(w http.ResponseWriter, r *http.Request) bool {
	body, _ := io.ReadAll(r.Body) // the SDK turns down what is cut short
	r.Body = io.NopCloser(bytes.NewReader(body))
	var m struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
		Params struct {
			Name string `json:"name"`
			URI  string `json:"uri"`
		} `json:"params"`
	}
	_ = json.Unmarshal(body, &m) // a GET has none
	request := strings.TrimSpace(m.Method + " " + cmp.Or(m.Params.URI, m.Params.Name))
	l.mu.Lock()
	if noun, _, _ := strings.Cut(m.Method, "/"); noun == "resources" || noun == "prompts" || noun == "completion" {
		l.seen = append(l.seen, request)
	}
	member, scripted := l.raw[request]
	l.mu.Unlock()
	if scripted && member == "" {
		<-r.Context().Done()
	} else if scripted {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, m.ID, member)
	}
	return scripted
}
