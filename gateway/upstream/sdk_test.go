package upstream_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/upstream"
)

// newSDKServer has one tool, which reports progress, adds a second tool and
// returns the revision in use with its arguments.
func newSDKServer() *mcp.Server {
	schema := jsontext.Value(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, nil)
	var grow mcp.ToolHandler
	grow = func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		err := req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: 1})
		server.AddTool(&mcp.Tool{Name: "grown", InputSchema: schema}, grow)
		text := &mcp.TextContent{Text: req.Session.InitializeParams().ProtocolVersion}
		return &mcp.CallToolResult{Content: []mcp.Content{text}, StructuredContent: req.Params.Arguments}, err
	}
	server.AddTool(&mcp.Tool{Name: "grow", InputSchema: schema}, grow)
	return server
}

func TestTheSDKsServerWorks(t *testing.T) {
	overHTTP := func(opts *mcp.StreamableHTTPOptions) upstream.Config {
		server := newSDKServer()
		return upstream.Config{URL: serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, opts)).URL}
	}
	for name, tt := range map[string]struct {
		cfg      upstream.Config
		revision string
	}{
		"stateful":  {overHTTP(nil), "2025-11-25"},
		"resumable": {overHTTP(&mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)}), "2025-11-25"},
		"stateless": {overHTTP(&mcp.StreamableHTTPOptions{Stateless: true}), "2026-07-28"},
		"stdio":     {playing("sdk"), "2026-07-28"},
	} {
		t.Run(name, func(t *testing.T) {
			const args = `{"region":"zürich","n":9007199254740993}`
			onTools, listed := listings()
			tt.cfg.OnTools = onTools
			c := open(t, tt.cfg)
			var notices []upstream.Notice
			got, err := c.Call(t.Context(), upstream.Call{
				Tool: "grow", Digest: mustList(t, c)[0].Digest, Args: []byte(args), Progress: true,
				Notify: func(n upstream.Notice) { notices = append(notices, n) },
			})
			if err != nil || !strings.Contains(string(got.JSON), args) || !strings.Contains(string(got.JSON), tt.revision) {
				t.Fatalf("got %s %s, %v", got.JSON, got.Error, err)
			}
			if len(notices) != 1 || string(notices[0].Params) != `{"progress":1}` {
				t.Errorf("got notices %s", notices)
			}
			eventually(t, "the new tool is listed", func() bool { return names(<-listed) == "grow grown" })
		})
	}
}
