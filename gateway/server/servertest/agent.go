package servertest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/mcpwire"
	"remit/gateway/tools"
)

// Agent is an MCP client that sends exactly the bytes it is given. It speaks
// revision 2025-11-25 unless Header says otherwise.
type Agent struct {
	URL    string // of /mcp
	Header http.Header

	t      testing.TB
	client *http.Client
}

// NewAgent returns a client of the gateway at url.
func NewAgent(t testing.TB, url, token string) *Agent {
	transport := &http.Transport{MaxIdleConnsPerHost: 128}
	t.Cleanup(transport.CloseIdleConnections)
	return &Agent{URL: url + "/mcp", t: t, client: &http.Client{Transport: transport}, Header: http.Header{
		"Authorization":       {"Bearer " + token},
		"Content-Type":        {"application/json"},
		"Accept":              {"application/json, text/event-stream"},
		mcpwire.HeaderVersion: {"2025-11-25"},
	}}
}

// Reply is the gateway's answer to one message.
type Reply struct {
	Status  int
	Header  http.Header
	Notices []string // the messages that came first, on a stream
	Body    string   // the last message

	ID     jsontext.Value `json:"id"`
	Result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		IsError bool       `json:"isError"`
		Meta    tools.Meta `json:"_meta"`
		Tools   []struct {
			Name string `json:"name"`
		} `json:"tools"`
	} `json:"result"`
	Error *struct {
		Code    int        `json:"code"`
		Message string     `json:"message"`
		Data    tools.Meta `json:"data"`
	} `json:"error"`
}

// Text returns the result's first text, or the error's message.
func (r *Reply) Text() string {
	switch {
	case r.Error != nil:
		return r.Error.Message
	case len(r.Result.Content) > 0:
		return r.Result.Content[0].Text
	default:
		return ""
	}
}

// Verdict sums up a call: "ran", "hold RULES", "refuse RULES", or "error: TEXT".
func (r *Reply) Verdict() string {
	switch d := r.Result.Meta.Decision; {
	case d != nil:
		return fmt.Sprintf("%s %s", d.Effect, strings.Join(d.Rules, " "))
	case r.Status != http.StatusOK || r.Error != nil || r.Result.IsError:
		return "error: " + r.Text()
	default:
		return "ran"
	}
}

// Send posts a message. Unlike the other methods, it may be called from any goroutine.
func (a *Agent) Send(ctx context.Context, message string) (*Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.URL, strings.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header = a.Header.Clone()
	response, err := a.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	r := &Reply{Status: response.StatusCode, Header: response.Header, Body: string(body)}
	if response.Header.Get("Content-Type") == "text/event-stream" {
		for event, err := range mcpwire.Events(bytes.NewReader(body), len(body)) {
			if err != nil {
				return nil, err
			}
			r.Notices, r.Body = append(r.Notices, r.Body), string(event.Data)
		}
		r.Notices = r.Notices[min(1, len(r.Notices)):]
	}
	if strings.HasPrefix(r.Body, "{") {
		err = json.Unmarshal([]byte(r.Body), r)
	}
	return r, err
}

// Post posts a message.
func (a *Agent) Post(message string) *Reply {
	a.t.Helper()
	return Must(a.Send(a.t.Context(), message))(a.t)
}

// CallMessage returns the message that calls a tool with raw arguments.
func CallMessage(tool, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, args)
}

// Call calls a tool with raw arguments.
func (a *Agent) Call(tool, args string) *Reply {
	a.t.Helper()
	return a.Post(CallMessage(tool, args))
}

// Expect calls a tool, and ends the test unless its [Reply.Verdict] is want. Of
// an error, want need give only the start.
func (a *Agent) Expect(want, tool, args string) *Reply {
	a.t.Helper()
	r := a.Call(tool, args)
	if got := r.Verdict(); got != want && (!strings.HasPrefix(want, "error") || !strings.HasPrefix(got, want)) {
		a.t.Fatalf("%s %.200s:\n got %s (%s)\nwant %s", tool, args, got, r.Text(), want)
	}
	return r
}

// Hold calls a tool, and returns the id under which the call is held.
func (a *Agent) Hold(tool, args string) string {
	a.t.Helper()
	r := a.Call(tool, args)
	if d := r.Result.Meta.Decision; d == nil || d.HeldID == "" {
		a.t.Fatalf("%s %.200s was not held: %s", tool, args, r.Body)
	}
	return r.Result.Meta.Decision.HeldID
}

// Tools returns the names of the tools that the agent is offered.
func (a *Agent) Tools() (names []string) {
	a.t.Helper()
	r := a.Post(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	if r.Status != http.StatusOK || r.Error != nil {
		a.t.Fatalf("listing tools: %s", r.Body)
	}
	for _, tool := range r.Result.Tools {
		names = append(names, tool.Name)
	}
	return names
}
