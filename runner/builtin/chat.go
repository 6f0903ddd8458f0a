package builtin

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/wire"
)

// askChat speaks OpenAI's Chat Completions API. A turn is the assistant's
// message, with whatever a compatible gateway added, such as extra_content.
func askChat(ctx context.Context, l link, r request) (turn, error) {
	stream, err := l.post(ctx, "/models/v1/chat/completions", chatRequest(r), "Authorization", "Bearer "+l.token)
	if err != nil {
		return turn{}, err
	}
	var reply chatReply
	if err := readStream(stream, reply.add); err != nil {
		return turn{}, err
	}
	if reply.finish == "" {
		return turn{}, errBroken
	}
	return reply.turn(), nil
}

func chatRequest(r request) object {
	messages := []any{object{"role": "system", "content": r.instructions}}
	for _, e := range r.exchanges {
		if e.turn != nil {
			messages = append(messages, e.turn)
		}
		var images []object // a tool's message cannot hold them
		for _, result := range e.results {
			messages = append(messages, object{"role": "tool", "tool_call_id": result.id, "content": result.shown()})
			for _, i := range result.images {
				images = append(images, object{"type": "image_url", "image_url": object{"url": i.url()}})
			}
		}
		if images != nil {
			messages = append(messages, object{"role": "user", "content": images})
		}
		if e.texts != nil {
			messages = append(messages, object{"role": "user", "content": strings.Join(e.texts, "\n\n")})
		}
	}
	body := object{
		"model": r.model, "max_completion_tokens": r.maxOutput, "messages": messages,
		"stream": true, "stream_options": object{"include_usage": true},
	}
	var tools []object
	for _, t := range r.tools {
		tools = append(tools, object{"type": "function", "function": object{"name": t.alias, "description": t.Description, "parameters": t.Schema}})
		body["tools"] = tools
	}
	return body
}

type chatChunk struct {
	Choices []struct {
		Delta  jsontext.Value `json:"delta"`
		Finish string         `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
	} `json:"usage"`
}

type chatReply struct {
	message members
	calls   []*chatCall
	finish  string
	tokens  int
}

type chatCall struct {
	index          string
	call, function members
}

func (c *chatReply) add(chunk chatChunk) {
	c.tokens = max(c.tokens, chunk.Usage.Prompt+chunk.Usage.Completion)
	for _, choice := range chunk.Choices {
		c.finish = cmp.Or(choice.Finish, c.finish)
		for _, m := range membersOf(choice.Delta) {
			if m.name != "tool_calls" {
				c.message.extend(m.name, m.value)
				continue
			}
			for _, piece := range elements(m.value) {
				c.addToCall(membersOf(piece))
			}
		}
	}
}

func (c *chatReply) addToCall(piece members) {
	// Some gateways give every call the same index or none, so a new id starts a call too.
	var to *chatCall
	index, id := string(piece.get("index")), piece.text("id")
	for _, call := range c.calls {
		if call.index == index && (id == "" || id == call.call.text("id")) {
			to = call
		}
	}
	if to == nil {
		to = &chatCall{index: index, call: members{{"id", quote(cmp.Or(id, "call_"+rand.Text()))}, {"type", quote("function")}}}
		c.calls = append(c.calls, to)
	}
	for _, m := range piece {
		if m.name != "index" && m.name != "id" && m.name != "type" && m.name != "function" {
			to.call.extend(m.name, m.value)
		}
	}
	for _, m := range membersOf(piece.get("function")) {
		if m.name != "name" || to.function.text("name") == "" { // some repeat it
			to.function.extend(m.name, m.value)
		}
	}
}

var chatFlaws = map[string]flaw{"length": cutOff, "content_filter": declined}

func (c *chatReply) turn() turn {
	t := turn{text: c.message.text("content"), tokens: c.tokens, flaw: chatFlaws[c.finish]}
	if refusal := c.message.text("refusal"); refusal != "" {
		t.text, t.flaw = refusal, declined
	}
	var calls []jsontext.Value
	for _, c := range c.calls {
		c.call.set("function", c.function.json())
		calls = append(calls, c.call.json())
		t.calls = append(t.calls, wire.ToolCall{ID: c.call.text("id"), Tool: c.function.text("name"), Arguments: c.function.text("arguments")})
	}
	if c.message.set("role", quote("assistant")); calls != nil {
		c.message.set("tool_calls", array(calls))
	}
	t.raw = c.message.json()
	return t
}
