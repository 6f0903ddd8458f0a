package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/mcpwire"
	"remit/gateway/wire"
)

// revision is the last in which a dropped connection does not cancel a call.
// So a call outlives a runner that dies, and the next run learns its outcome.
const revision = "2025-11-25"

// rpc sends one request to /mcp, and returns its result. The gateway keeps no
// sessions, so there is no handshake. A JSON-RPC error is a fault with status 400.
func (l link) rpc(ctx context.Context, id, method string, params object) (jsontext.Value, error) {
	var answer struct {
		Result jsontext.Value `json:"result"`
		Error  jsontext.Value `json:"error"`
	}
	err := l.retry(ctx, func() error {
		body, err := l.post(ctx, "/mcp", object{"jsonrpc": "2.0", "id": id, "method": method, "params": params},
			"Authorization", "Bearer "+l.token, "Accept", "application/json", mcpwire.HeaderVersion, revision)
		if err != nil {
			return err
		}
		defer body.Close()
		return json.UnmarshalRead(body, &answer, asItCame)
	})
	if err == nil && answer.Error != nil {
		return nil, &fault{status: http.StatusBadRequest, message: string(answer.Error)}
	}
	return answer.Result, err
}

func (l link) listTools(ctx context.Context) ([]tool, error) {
	var list struct {
		Tools []tool `json:"tools"`
	}
	raw, err := l.rpc(ctx, "list", "tools/list", object{})
	if err == nil {
		err = json.Unmarshal(raw, &list, asItCame)
	}
	for i := range list.Tools {
		list.Tools[i].adapt()
	}
	slices.SortFunc(list.Tools, func(a, b tool) int { return cmp.Compare(a.Name, b.Name) }) // a new order would empty the cache
	return list.Tools, err
}

// callTool returns as a result whatever the model could do something about.
// The id makes it safe to send a call again.
func (l link) callTool(ctx context.Context, id string, call wire.ToolCall) (result, error) {
	args := jsontext.Value(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
	if !isObject(args) {
		return result{text: "The call was not made: its arguments must be one JSON object, with no key twice.", isError: true}, nil
	}
	raw, err := l.rpc(ctx, id, "tools/call", object{"name": call.Tool, "arguments": args, "_meta": object{wire.CallIDKey: id}})
	if f, ok := errors.AsType[*fault](err); ok && (f.invalid() || f.tooLong()) {
		return result{text: "The call failed: " + f.message, isError: true}, nil
	} else if err != nil {
		return result{}, err
	}
	return readResult(raw), nil
}

func isObject(v jsontext.Value) bool { return v.Kind() == '{' && v.IsValid() }

// A result is what a model is told of a call.
type result struct {
	id      string // the provider's, for the call
	text    string
	images  []Image
	isError bool
}

// An Image is in base64. Its JSON form is stored.
type Image struct {
	Type string `json:"mimeType"`
	Data string `json:"data"`
}

func (i Image) url() string { return "data:" + i.Type + ";base64," + i.Data }

// What every provider takes.
var imageTypes = []string{"image/png", "image/jpeg", "image/webp"}

const (
	maxImages     = 8
	maxImageBytes = 5_000_000 // in base64, and of all a result's together
)

// content is one part of an MCP result.
type content struct {
	Type     string   `json:"type"`
	Text     string   `json:"text"`
	MIMEType string   `json:"mimeType"`
	Data     string   `json:"data"`
	Blob     string   `json:"blob"`
	Resource *content `json:"resource"`
}

func readResult(raw jsontext.Value) result {
	var from struct {
		Content    []jsontext.Value `json:"content"`
		Structured jsontext.Value   `json:"structuredContent"`
		IsError    bool             `json:"isError"`
	}
	if json.Unmarshal(raw, &from, asItCame) != nil {
		return result{text: strings.ToValidUTF8(string(raw), "\ufffd")}
	}
	r := result{isError: from.IsError}
	var texts []string
	for _, part := range from.Content {
		texts = append(texts, r.read(part))
	}
	// Servers should repeat it as text, and most do.
	repeated := slices.ContainsFunc(texts, func(text string) bool { return sameJSON(jsontext.Value(text), from.Structured) })
	if from.Structured != nil && !repeated {
		texts = append(texts, string(from.Structured))
	}
	if r.text = strings.ToValidUTF8(strings.Join(texts, "\n"), "\ufffd"); strings.TrimSpace(r.text) == "" {
		r.text = "[The tool returned nothing.]"
	}
	return r
}

// read returns the text for one part, and keeps its image if it has one that fits.
func (r *result) read(part jsontext.Value) string {
	var c content
	_ = json.Unmarshal(part, &c, asItCame) // a part that is not understood is shown as it is
	if c.Resource != nil {
		c.MIMEType, c.Data = c.Resource.MIMEType, c.Resource.Blob
	}
	size := len(c.Data)
	for _, kept := range r.images {
		size += len(kept.Data)
	}
	switch {
	case c.Type == "text":
		return c.Text
	case c.Data == "":
		return string(part)
	case !slices.Contains(imageTypes, c.MIMEType) || size > maxImageBytes || len(r.images) == maxImages:
		return fmt.Sprintf("[%d bytes of %q are left out: you cannot be shown that type, or so much.]", len(c.Data)*3/4, c.MIMEType)
	}
	r.images = append(r.images, Image{c.MIMEType, c.Data})
	return fmt.Sprintf("[Image %d is attached.]", len(r.images))
}

func sameJSON(a, b jsontext.Value) bool {
	if a.Kind() != b.Kind() {
		return false
	}
	a, b = a.Clone(), b.Clone()
	sorted := jsontext.ReorderRawObjects(true)
	return a.Format(sorted) == nil && b.Format(sorted) == nil && string(a) == string(b)
}
