package confined

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"slices"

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
	// AddTool would panic at some schemas, and these come from other servers.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok {
				return g.callTool(call.Params)
			}
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				for _, t := range g.tools {
					list.Tools = append(list.Tools, &mcp.Tool{Name: t.Alias, Description: t.Description, InputSchema: t.Schema})
				}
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

func (g *gate) callTool(params *mcp.CallToolParamsRaw) (mcp.Result, error) {
	call := wire.ToolCall{ID: "call_" + rand.Text(), Tool: params.Name, Arguments: string(params.Arguments)}
	if i := slices.IndexFunc(g.tools, func(t builtin.Tool) bool { return t.Alias == params.Name }); i >= 0 {
		call.Tool = g.tools[i].Name
	}
	result, err := g.relay.Call(g.asking, call)
	if err != nil {
		result = builtin.Result{Text: builtin.Unknown + " " + plain.Shorten(err.Error(), 500), IsError: true}
	}
	if id, ok := params.Meta[g.program.CallKey].(string); ok && result.IsError {
		g.markFailed(id)
	}
	content := []mcp.Content{&mcp.TextContent{Text: result.Text}}
	for _, image := range result.Images {
		if data, err := base64.StdEncoding.DecodeString(image.Data); err == nil {
			content = append(content, &mcp.ImageContent{MIMEType: image.Type, Data: data})
		}
	}
	return &mcp.CallToolResult{Content: content, IsError: result.IsError}, nil
}

func (g *gate) markFailed(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.shut && g.record.waiting(id) >= 0 {
		g.failed[id] = true
	}
}
