package bridge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/mcpwire"
)

// answer is what the bridge needs to know of the gateway's messages.
type answer struct {
	Error  *gatewayError `json:"error"`
	Result struct {
		Version      string                    `json:"protocolVersion"`
		Capabilities map[string]jsontext.Value `json:"capabilities"`
		Tools        []struct {
			Name        string         `json:"name"`
			InputSchema jsontext.Value `json:"inputSchema"`
		} `json:"tools"`
	} `json:"result"`
}

func (b *bridge) exchange(ctx context.Context, m *message) error {
	response, err := b.send(ctx, http.MethodPost, m)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusAccepted {
		return nil
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return b.copyEvents(response.Body)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMessage))
	if err != nil {
		return err
	}
	if m.Method != "tools/call" || response.StatusCode != http.StatusOK {
		var a answer
		switch err := json.Unmarshal(body, &a, lenient); {
		case a.Error != nil:
			return *a.Error
		case err != nil || response.StatusCode != http.StatusOK:
			return fmt.Errorf("%s answered %s, and not in MCP", b.url, response.Status)
		}
		b.learn(m, response.Header, a)
	}
	b.write(body)
	return nil
}

// relist learns the headers that a call needs, which a client on standard
// streams knows nothing of: it may call a tool that it listed in an earlier run.
func (b *bridge) relist(ctx context.Context, call *message) bool {
	if call.Method != "tools/call" {
		return false
	}
	list := parse(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":0,"method":"tools/list","params":{"_meta":{%q:%q,%q:{}}}}`,
		mcpwire.MetaVersion, call.Params.Meta.Version, mcpwire.MetaCapabilities))
	response, err := b.send(ctx, http.MethodPost, list)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var a answer
	if json.UnmarshalRead(io.LimitReader(response.Body, maxMessage), &a, lenient) != nil || a.Error != nil {
		return false
	}
	b.learn(list, response.Header, a)
	return true
}

// copyEvents passes on a stream's messages, up to and including an answer.
func (b *bridge) copyEvents(stream io.Reader) error {
	for event, err := range mcpwire.Events(stream, maxMessage) {
		if err != nil {
			return err
		}
		var a struct {
			Method string `json:"method"`
		}
		if json.Unmarshal(event.Data, &a, lenient) != nil {
			continue
		}
		if b.write(event.Data); a.Method == "" {
			return nil
		}
	}
	return errors.New("the stream ended")
}

// learn notes what later requests must repeat in their headers, and what a restart of the gateway would lose.
func (b *bridge) learn(m *message, header http.Header, a answer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch m.Method {
	case "initialize":
		b.session, b.version = header.Get(mcpwire.HeaderSession), a.Result.Version
		b.declared = slices.Collect(maps.Keys(a.Result.Capabilities))
	case "resources/subscribe":
		b.subscriptions[m.Params.URI] = m
	case "resources/unsubscribe":
		delete(b.subscriptions, m.Params.URI)
	case "tools/list":
		b.params = map[string][]mcpwire.Param{}
		for _, tool := range a.Result.Tools {
			b.params[tool.Name], _ = mcpwire.Params(tool.InputSchema) // the gateway lists none that fails
		}
	}
}

func (b *bridge) send(ctx context.Context, method string, m *message) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, method, b.url, bytes.NewReader(m.line))
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	session, version, params := b.session, b.version, b.params[m.Params.Name]
	b.mu.Unlock()
	if m.Method != "tools/call" { // a prompt may have a tool's name
		params = nil
	}
	set := func(name, value string) {
		if value != "" {
			r.Header.Set(name, mcpwire.EncodeHeader(value))
		}
	}
	r.Header.Set("Authorization", "Bearer "+b.token)
	set("Content-Type", "application/json")
	set("Accept", "application/json, text/event-stream")
	set(mcpwire.HeaderSession, session)
	set(mcpwire.HeaderVersion, cmp.Or(m.Params.Meta.Version, version))
	if m.Params.Meta.Version != "" {
		set(mcpwire.HeaderMethod, m.Method)
		set(mcpwire.HeaderName, cmp.Or(m.Params.Name, m.Params.URI))
		for _, p := range params {
			value, _ := p.Value(m.Params.Arguments)
			set(p.Header, value)
		}
	}
	return b.client.Do(r)
}

// listen passes on the gateway's notices, through its restarts, until ctx ends
// or the gateway turns the stream down.
func (b *bridge) listen(ctx context.Context) {
	const pause = 2 * time.Second
	for first := true; ctx.Err() == nil; first = false {
		if response, err := b.send(ctx, http.MethodGet, new(message)); err == nil {
			if response.StatusCode == http.StatusOK && !first {
				b.resume(ctx)
			}
			_ = b.copyEvents(response.Body) // however it ended, it is opened again
			if response.Body.Close(); response.StatusCode/100 == 4 && response.StatusCode != http.StatusTooManyRequests {
				return
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// resume subscribes again after a gap in the stream, and gives each notice that may have fallen into it.
func (b *bridge) resume(ctx context.Context) {
	b.mu.Lock()
	declared, subscriptions := b.declared, maps.Clone(b.subscriptions)
	b.mu.Unlock()
	for _, list := range []string{"tools", "resources", "prompts"} {
		if list == "tools" || slices.Contains(declared, list) {
			b.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/%s/list_changed"}`, list))
		}
	}
	for uri, request := range subscriptions {
		if response, err := b.send(ctx, http.MethodPost, request); err == nil {
			_ = response.Body.Close() // if it is refused now, the client's next read says why
		}
		quoted, _ := jsontext.AppendQuote(nil, uri) // the gateway has accepted it
		b.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{"uri":%s}}`, mcpwire.ResourceUpdated, quoted))
	}
}
