package confined

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"remit/gateway/plain"
	"remit/gateway/wire"
	"remit/runner/builtin"
)

// What one sandbox's MCP requests may take up of the runner's memory.
const (
	maxMessage  = 17 << 20 // the gateway's limit on arguments, and the rest
	maxMessages = 8        // at once; others wait
)

// toolServer offers the gateway's tools as the built-in harness has them. So a
// schema suits every provider, and a call outlives a restart of the gateway.
func (g *gate) toolServer() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: Server, Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	var offered []*mcp.Tool
	for _, t := range g.tools {
		offered = append(offered, &mcp.Tool{Name: t.Alias, Description: t.Description, InputSchema: t.Schema})
		server.AddTool(&mcp.Tool{Name: t.Alias, InputSchema: jsontext.Value(`{"type":"object"}`)}, g.caller(t))
	}
	// AddTool panics at some schemas, and these come from other servers, so they go straight into the list.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil && offered != nil {
				list.Tools, list.NextCursor = offered, ""
			}
			return result, err
		}
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxMessage})
	room := semaphore.NewWeighted(maxMessages)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if room.Acquire(r.Context(), 1) == nil {
			defer room.Release(1)
			handler.ServeHTTP(w, r)
		}
	})
}

func (g *gate) caller(t builtin.Tool) mcp.ToolHandler {
	return func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result, err := g.relay.Call(g.asking, wire.ToolCall{ID: "call_" + rand.Text(), Tool: t.Name, Arguments: string(r.Params.Arguments)})
		if err != nil {
			result = builtin.Result{Text: builtin.Unknown + " " + plain.Shorten(err.Error(), 500), IsError: true}
		}
		if id, ok := r.Params.Meta[g.program.CallKey].(string); ok && result.IsError {
			g.markFailed(id)
		}
		return mcpResult(result), nil
	}
}

func mcpResult(result builtin.Result) *mcp.CallToolResult {
	content := []mcp.Content{&mcp.TextContent{Text: result.Text}}
	for _, image := range result.Images {
		if data, err := base64.StdEncoding.DecodeString(image.Data); err == nil {
			content = append(content, &mcp.ImageContent{MIMEType: image.Type, Data: data})
		}
	}
	return &mcp.CallToolResult{Content: content, IsError: result.IsError}
}

func (g *gate) markFailed(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.shut && g.record.waiting(id) >= 0 {
		g.failed[id] = true
	}
}
