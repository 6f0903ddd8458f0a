// Command tracker is a make-believe issue tracker, served over MCP, on which to
// try the gateway. It keeps nothing, and answers each call with what it was asked.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type tool struct {
	name, description, did string
	args                   []string // all text; the first is required
}

var tools = []tool{
	{"get_issue", "Read an issue", "read an issue", []string{"repo", "issue"}},
	{"create_issue", "Open an issue", "opened an issue", []string{"repo", "title"}},
	{"push_files", "Commit to a branch", "pushed", []string{"repo", "branch", "message"}},
	{"merge", "Merge a branch", "merged", []string{"repo", "branch"}},
	{"delete_repo", "Delete a repository", "deleted the repository", []string{"repo"}},
	{"whoami", "Name the account in use", "signed in as the service account", nil},
}

func (t tool) addTo(server *mcp.Server) {
	properties := map[string]any{}
	for _, name := range t.args {
		properties[name] = map[string]any{"type": "string"}
	}
	schema := map[string]any{"type": "object", "properties": properties}
	if len(t.args) > 0 {
		schema["required"] = t.args[:1]
	}
	mcp.AddTool(server, &mcp.Tool{Name: t.name, Description: t.description, InputSchema: schema}, t.call)
}

func (t tool) call(_ context.Context, _ *mcp.CallToolRequest, args map[string]any) (*mcp.CallToolResult, any, error) {
	text := t.did
	if repo, ok := args["repo"]; ok {
		text = fmt.Sprintf("%s: %s", repo, t.did)
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}

func main() {
	listen := flag.String("listen", "127.0.0.1:9000", "the address to listen on")
	flag.Parse()
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1"}, nil)
	for _, t := range tools {
		t.addTo(server)
	}
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("serving url=http://%s/mcp listen=%[1]s\n", listener.Addr())
	log.Fatal(http.Serve(listener, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)))
}
