package oauthtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// Scope is what a [Server] needs of a token.
const Scope = "issues:read"

// A Server is an MCP server behind the SDK's bearer middleware. Its one tool, echo, answers with
// the headers of its request, and with whatever Leak holds.
type Server struct {
	URL string

	Calls, Sessions, Listings atomic.Int64
	Named                     atomic.Pointer[string] // the issuer that its metadata names
	Leak                      atomic.Value

	// Before runs before each request, and reports whether it has answered.
	Before atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

// StartServer starts a server that takes the tokens that issuer made for it, until the test ends.
func StartServer(t testing.TB, issuer *Issuer, stateless bool) *Server {
	s, mux := new(Server), http.NewServeMux()
	origin := StartTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if before := s.Before.Load(); before == nil || !(*before)(w, r) {
			mux.ServeHTTP(w, r)
		}
	}))
	s.URL = origin + "/mcp"
	s.Named.Store(&issuer.URL)
	mux.HandleFunc("/metadata", func(w http.ResponseWriter, r *http.Request) {
		auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{Resource: s.URL, AuthorizationServers: []string{*s.Named.Load()}}).ServeHTTP(w, r)
	})
	guard := auth.RequireBearerToken(issuer.verifier(s.URL), &auth.RequireBearerTokenOptions{ResourceMetadataURL: origin + "/metadata", Scopes: []string{Scope}})
	server := s.newMCP()
	mux.Handle("/mcp", guard(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless})))
	return s
}

func (i *Issuer) verifier(resource string) auth.TokenVerifier {
	return func(_ context.Context, text string, _ *http.Request) (*auth.TokenInfo, error) {
		i.mu.Lock()
		defer i.mu.Unlock()
		token := i.access[text]
		if !i.works(token) || token.resource != resource {
			return nil, fmt.Errorf("%w: %s", auth.ErrInvalidToken, text)
		}
		// The middleware goes by the real clock.
		return &auth.TokenInfo{Scopes: strings.Fields(token.scope), UserID: token.client, Expiration: time.Now().Add(Life)}, nil
	}
}

func (s *Server) newMCP() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "protected", Version: "1"}, nil)
	echo := &mcp.Tool{Name: "echo", InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(echo, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.Calls.Add(1)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(r.Extra.Header, s.Leak.Load())}}}, nil
	})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, r mcp.Request) (mcp.Result, error) {
			switch method {
			case "initialize", "server/discover":
				s.Sessions.Add(1)
			case "tools/list":
				s.Listings.Add(1)
			}
			return next(ctx, method, r)
		}
	})
	return server
}
