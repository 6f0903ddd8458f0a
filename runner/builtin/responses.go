package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sashabaranov/go-openai"

	"remit/gateway/wire"
)

// askResponses speaks OpenAI's Responses API, with nothing stored there. A turn is its list of output items.
func askResponses(ctx context.Context, l link, r request) (turn, error) {
	config := openai.DefaultConfig(l.token)
	config.BaseURL, config.HTTPClient, config.EmptyMessagesLimit = l.opts.URL+"/models/v1", l, math.MaxUint
	client, body := openai.NewClientWithConfig(config), responsesRequest(r)
	stream, err := client.CreateResponseStream(ctx, body)
	if f, ok := errors.AsType[*fault](err); ok && f.invalid() && strings.Contains(f.message, "Encrypted content is not supported") {
		body.Include = nil // the model does not reason
		stream, err = client.CreateResponseStream(ctx, body)
	}
	if err != nil {
		return turn{}, err
	}
	defer stream.Close()
	return readResponse(stream.RecvRaw)
}

func responsesRequest(r request) openai.CreateResponseRequest {
	var input []any
	for _, e := range r.exchanges {
		for _, item := range elements(e.turn) {
			input = append(input, item)
		}
		for _, result := range e.results {
			input = append(input, responsesOutput(result))
		}
		for _, text := range e.texts {
			input = append(input, openai.ResponseInputMessage{Role: openai.ChatMessageRoleUser, Content: text})
		}
	}
	body := openai.CreateResponseRequest{
		Model: r.model, MaxOutputTokens: r.maxOutput, Instructions: r.instructions, Input: input, PromptCacheKey: r.cacheKey,
		Store: new(false), Include: []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent},
	}
	for _, t := range r.tools {
		function := openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: t.alias, Description: t.Description, Parameters: t.Schema})
		function.Parameters["strict"] = false // or every optional argument becomes required
		body.Tools = append(body.Tools, function)
	}
	return body
}

func responsesOutput(r result) openai.ResponseFunctionCallOutput {
	output := openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: r.id, Output: r.shown()}
	parts := []any{openai.ResponseInputText{Type: "input_text", Text: r.shown()}}
	for _, i := range r.images {
		parts = append(parts, openai.ResponseInputImage{Type: "input_image", ImageURL: i.url(), Detail: "auto"})
		output.Output = parts
	}
	return output
}

// responsesEvent keeps items raw, where the library's own type would drop what it does not know.
type responsesEvent struct {
	Type     openai.ResponseStreamEventType `json:"type"`
	Item     jsontext.Value                 `json:"item"`
	Response struct {
		Output     []jsontext.Value                 `json:"output"`
		Error      jsontext.Value                   `json:"error"`
		Incomplete openai.ResponseIncompleteDetails `json:"incomplete_details"`
		Usage      openai.ResponseUsage             `json:"usage"`
	} `json:"response"`
}

// readResponse reads a stream, given what returns the data of its next event.
func readResponse(next func() ([]byte, error)) (t turn, err error) {
	var items []jsontext.Value
	for {
		var e responsesEvent
		data, err := next()
		if err == nil {
			err = json.Unmarshal(data, &e, asItCame)
		}
		switch {
		case err != nil && t.raw != nil:
			return t, nil
		case errors.Is(err, io.EOF):
			return t, errBroken
		case err != nil:
			return t, fmt.Errorf("%w: %w", errBroken, err)
		}
		switch e.Type {
		case openai.ResponseStreamEventError:
			return t, readFault(data)
		case openai.ResponseStreamEventFailed:
			return t, readFault(e.Response.Error)
		case openai.ResponseStreamEventOutputItemDone:
			items = append(items, e.Item)
		case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete:
			if len(e.Response.Output) > 0 {
				items = e.Response.Output
			}
			t = responsesTurn(items)
			t.tokens = e.Response.Usage.InputTokens + e.Response.Usage.OutputTokens
			if e.Response.Incomplete.Reason == "content_filter" {
				t.flaw = declined
			} else if e.Type == openai.ResponseStreamEventIncomplete {
				t.flaw = cmp.Or(t.flaw, cutOff)
			}
		}
	}
}

func responsesTurn(items []jsontext.Value) turn {
	t := turn{raw: array(items)}
	for _, raw := range items {
		switch item := membersOf(raw); item.text("type") {
		case "function_call", "custom_tool_call": // of which one has arguments, and the other input
			t.calls = append(t.calls, wire.ToolCall{ID: item.text("call_id"), Tool: item.text("name"), Arguments: item.text("arguments") + item.text("input")})
		case "message":
			for _, raw := range elements(item.get("content")) {
				part := membersOf(raw)
				if t.text += part.text("text") + part.text("refusal"); part.text("type") == "refusal" {
					t.flaw = declined
				}
			}
		}
	}
	return t
}
