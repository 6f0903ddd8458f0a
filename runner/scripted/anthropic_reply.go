package scripted

import (
	"cmp"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

const statusOverloaded = 529

type anthropicReply struct {
	ID           string            `json:"id"`
	Type         string            `json:"type"`
	Role         string            `json:"role"`
	Model        string            `json:"model"`
	Content      []anthropicOutput `json:"content"`
	StopReason   *string           `json:"stop_reason"`
	StopSequence *string           `json:"stop_sequence"`
	Usage        *anthropicUsage   `json:"usage,omitzero"`
}

// An anthropicOutput is a content block, or a delta in a stream.
type anthropicOutput struct {
	Type        string         `json:"type,omitzero"`
	Text        *string        `json:"text,omitzero"`
	Thinking    *string        `json:"thinking,omitzero"`
	Signature   *string        `json:"signature,omitzero"`
	ID          string         `json:"id,omitzero"`
	Name        string         `json:"name,omitzero"`
	Input       jsontext.Value `json:"input,omitzero"`
	PartialJSON *string        `json:"partial_json,omitzero"`
	StopReason  *string        `json:"stop_reason,omitzero"`
}

type anthropicUsage struct {
	Input      int             `json:"input_tokens"`
	CacheWrite int             `json:"cache_creation_input_tokens"`
	CacheRead  int             `json:"cache_read_input_tokens"`
	Writes     *anthropicTTLs  `json:"cache_creation,omitzero"`
	Output     int             `json:"output_tokens"`
	Details    *anthropicSpent `json:"output_tokens_details,omitzero"`
}

type anthropicTTLs struct {
	Minutes int `json:"ephemeral_5m_input_tokens"`
	Hour    int `json:"ephemeral_1h_input_tokens"`
}

type anthropicSpent struct {
	Thinking int `json:"thinking_tokens"`
}

type anthropicEvent struct {
	Type    string          `json:"type"`
	Message *anthropicReply `json:"message,omitzero"`
	Index   *int            `json:"index,omitzero"`
	Block   anthropicOutput `json:"content_block,omitzero"`
	Delta   anthropicOutput `json:"delta,omitzero"`
	Usage   *anthropicUsage `json:"usage,omitzero"`
	Error   *anthropicError `json:"error,omitzero"`
}

type anthropicError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (e anthropicEvent) event() event {
	return event{name: e.Type, data: encode(e), token: e.Delta.Text != nil || e.Delta.PartialJSON != nil}
}

func (f anthropic) whole(a *answer) any { return f.reply(a) }

func (anthropic) reply(a *answer) anthropicReply {
	reply := anthropicReply{
		ID: "msg_" + a.id, Type: "message", Role: "assistant", Model: a.model,
		StopReason: new(a.stop("end_turn", "tool_use", "max_tokens")),
	}
	if a.thoughts > 0 {
		reply.Content = append(reply.Content, anthropicOutput{Type: "thinking", Thinking: new(thought), Signature: new(sign(thought))})
	}
	if a.Text != "" {
		reply.Content = append(reply.Content, anthropicOutput{Type: "text", Text: &a.Text})
	}
	for _, call := range a.Calls {
		if !isObject(call.Arguments) {
			call.Arguments = "{}"
		}
		reply.Content = append(reply.Content, anthropicOutput{Type: "tool_use", ID: call.ID, Name: call.Tool, Input: []byte(call.Arguments)})
	}
	if u := a.usage; !a.NoUsage {
		reply.Usage = &anthropicUsage{
			Input: u.Input, CacheWrite: u.CacheWrite, CacheRead: u.CacheRead, Output: u.Output,
			Writes: &anthropicTTLs{u.CacheWrite - a.hourWrite, a.hourWrite}, Details: &anthropicSpent{a.thoughts},
		}
	}
	return reply
}

func (f anthropic) events(a *answer) []event {
	reply := f.reply(a)
	start := reply
	start.Content, start.StopReason = nil, nil
	if reply.Usage != nil { // the start has the split by lifetime, and only the end has the real output
		start.Usage = new(*reply.Usage)
		start.Usage.Output, start.Usage.Details, reply.Usage.Writes = min(1, a.usage.Output), nil, nil
	}
	events := []event{anthropicEvent{Type: "message_start", Message: &start}.event(), anthropicEvent{Type: "ping"}.event()}
	calls := a.Calls
	for i, block := range reply.Content {
		var pieces []anthropicOutput
		switch block.Type {
		case "thinking":
			pieces = []anthropicOutput{{Type: "thinking_delta", Thinking: block.Thinking}, {Type: "signature_delta", Signature: block.Signature}}
			block.Thinking, block.Signature = new(""), new("")
		case "text":
			for _, piece := range deltas(a.Text) {
				pieces = append(pieces, anthropicOutput{Type: "text_delta", Text: &piece})
			}
			block.Text = new("")
		default:
			if calls[0].Arguments == "{}" { // a call without arguments streams no JSON at all
				pieces = []anthropicOutput{{Type: "input_json_delta", PartialJSON: new("")}}
			} else {
				for _, piece := range deltas(calls[0].Arguments) {
					pieces = append(pieces, anthropicOutput{Type: "input_json_delta", PartialJSON: &piece})
				}
			}
			block.Input, calls = []byte("{}"), calls[1:]
		}
		events = append(events, anthropicEvent{Type: "content_block_start", Index: &i, Block: block}.event())
		for _, piece := range pieces {
			events = append(events, anthropicEvent{Type: "content_block_delta", Index: &i, Delta: piece}.event())
		}
		events = append(events, anthropicEvent{Type: "content_block_stop", Index: &i}.event())
	}
	return append(events,
		anthropicEvent{Type: "message_delta", Delta: anthropicOutput{StopReason: reply.StopReason}, Usage: reply.Usage}.event(),
		anthropicEvent{Type: "message_stop"}.event())
}

var anthropicErrorTypes = map[int]string{
	http.StatusBadRequest:            "invalid_request_error",
	http.StatusUnauthorized:          "authentication_error",
	http.StatusPaymentRequired:       "billing_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusGatewayTimeout:        "timeout_error",
	statusOverloaded:                 "overloaded_error",
}

func (anthropic) overloaded() *refusal { return refuse(statusOverloaded, "Overloaded") }

func (anthropic) errorBody(no *refusal) any {
	return anthropicEvent{Type: "error", Error: &anthropicError{cmp.Or(anthropicErrorTypes[no.status], "api_error"), no.message}}
}

func (f anthropic) errorEvents(*answer, int) []event {
	return []event{{name: "error", data: encode(f.errorBody(f.overloaded()))}}
}
