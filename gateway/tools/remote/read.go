package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/tools"
	"remit/gateway/upstream"
)

const maxOtherURIs = 1000 // in the result of one read

// relayed tolerates half an emoji at the end of a truncated text, and no repeated key.
var relayed = jsontext.AllowInvalidUTF8(true)

// Read implements [gateway.Library].
func (t *Toolbox) Read(ctx context.Context, caller gateway.Caller, kind input.Kind, call gateway.Call) (gateway.Verdict, error) {
	read := use{box: t, caller: caller, kind: kind, content: input.Content{Operation: input.UseRead, Name: call.Name}, args: call.Args}
	read.run = func(ctx context.Context, u *use, l *link) (gateway.Result, error) {
		request := upstream.Call{Agent: caller.Agent, Method: kind.Method(input.UseRead), Tool: u.content.Name, Progress: call.Progress, LogLevel: call.LogLevel}
		if call.Notify != nil {
			request.Notify = func(n upstream.Notice) { call.Notify(n.Method, n.Params) }
		}
		if kind == input.KindPrompt {
			return send(ctx, l, request, promptParams{u.content.Name, u.args}, nil)
		}
		return send(ctx, l, request, withURI{u.content.Name}, func(result []byte) ([]byte, string, error) { return u.siftContents(ctx, result) })
	}
	return read.ask(ctx)
}

type promptParams struct {
	Name string      `json:"name"`
	Args *input.Args `json:"arguments,omitzero"`
}

type withURI struct {
	URI string `json:"uri"`
}

type contents[T any] struct {
	List []T `json:"contents"`
}

// siftContents leaves out the contents of other URIs, such as a folder's files, that could not be read by themselves.
func (u *use) siftContents(ctx context.Context, result []byte) (_ []byte, note string, _ error) {
	var named contents[withURI]
	if err := json.Unmarshal(result, &named, relayed); err != nil {
		return nil, "", fmt.Errorf("the server's result cannot be checked: %w", err)
	}
	shown, others := make([]bool, len(named.List)), []string{}
	for i, c := range named.List {
		if shown[i] = c.URI == "" || strings.TrimSuffix(c.URI, "/") == strings.TrimSuffix(u.content.Name, "/"); shown[i] {
			continue
		}
		if others = append(others, c.URI); len(others) > maxOtherURIs {
			return nil, "", fmt.Errorf("the result is over the limit of %d other resources", maxOtherURIs)
		}
		if shown[i] = u.couldRead(ctx, c.URI, "", nil); !shown[i] {
			others[len(others)-1] += " (left out)"
		}
	}
	if len(others) > 0 {
		note = "the server also returned " + strings.Join(others, ", ")
	}
	switch {
	case !slices.Contains(shown, false):
		return result, note, nil
	case !slices.Contains(shown, true):
		return nil, "", errors.New("the server returned only other resources, which you may not read")
	}
	var whole contents[jsontext.Value]
	_ = json.Unmarshal(result, &whole, relayed) // it has just been read
	var kept [][]byte
	for i, c := range whole.List {
		if shown[i] {
			kept = append(kept, c)
		}
	}
	result, err := tools.SetMember(result, "contents", fmt.Appendf(nil, "[%s]", bytes.Join(kept, []byte(","))))
	return result, note, err
}
