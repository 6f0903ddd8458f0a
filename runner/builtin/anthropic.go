package builtin

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/wire"
)

// askAnthropic speaks the Messages API. A turn is its list of content blocks.
func askAnthropic(ctx context.Context, l link, r request) (turn, error) {
	stream, err := l.post(ctx, "/models/v1/messages", anthropicRequest(r), "X-Api-Key", l.token, "Anthropic-Version", "2023-06-01")
	if err != nil {
		return turn{}, err
	}
	return readAnthropic(stream)
}

func readAnthropic(stream io.ReadCloser) (turn, error) {
	var reply anthropicReply
	if err := readStream(stream, reply.add); err != nil {
		return turn{}, err
	}
	if !reply.complete {
		return turn{}, errBroken
	}
	return reply.turn(), nil
}

func anthropicRequest(r request) object {
	mark := func(blocks []object) []object {
		if r.cache && len(blocks) > 0 {
			blocks[len(blocks)-1]["cache_control"] = object{"type": "ephemeral"}
		}
		return blocks
	}
	var messages, tools []object
	for i, e := range r.exchanges {
		if e.turn != nil {
			messages = append(messages, object{"role": "assistant", "content": e.turn})
		}
		blocks := anthropicBlocks(e)
		// The cache is searched only 20 blocks back from a mark, so the last request's stays.
		if i >= len(r.exchanges)-2 {
			mark(blocks)
		}
		if len(blocks) > 0 {
			messages = append(messages, object{"role": "user", "content": blocks})
		}
	}
	body := object{"model": r.model, "max_tokens": r.maxOutput, "stream": true, "messages": messages}
	if r.instructions != "" {
		body["system"] = mark([]object{{"type": "text", "text": r.instructions}}) // which covers the tools too
	}
	for _, t := range r.tools {
		tools = append(tools, object{"name": t.alias, "description": t.Description, "input_schema": t.Schema})
		body["tools"] = tools
	}
	return body
}

func anthropicBlocks(e exchange) (blocks []object) {
	for _, r := range e.results {
		content := []object{{"type": "text", "text": r.text}}
		for _, i := range r.images {
			content = append(content, object{"type": "image", "source": object{"type": "base64", "media_type": i.Type, "data": i.Data}})
		}
		blocks = append(blocks, object{"type": "tool_result", "tool_use_id": r.id, "content": content, "is_error": r.isError})
	}
	for _, text := range e.texts {
		blocks = append(blocks, object{"type": "text", "text": text})
	}
	return blocks
}

type anthropicUsage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

type anthropicEvent struct {
	Type    string         `json:"type"`
	Index   int            `json:"index"`
	Block   jsontext.Value `json:"content_block"`
	Delta   jsontext.Value `json:"delta"`
	Usage   anthropicUsage `json:"usage"`
	Message struct {
		Usage anthropicUsage `json:"usage"`
	} `json:"message"`
}

type anthropicReply struct {
	blocks        []anthropicBlock
	input, output int
	stop          string
	complete      bool
}

type anthropicBlock struct {
	members
	input []byte // of a call, as far as it has come
}

func (a *anthropicReply) add(e anthropicEvent) {
	for _, u := range []anthropicUsage{e.Message.Usage, e.Usage} {
		a.input, a.output = max(a.input, u.Input+u.CacheRead+u.CacheWrite), max(a.output, u.Output)
	}
	delta := membersOf(e.Delta)
	switch {
	case e.Type == "content_block_start":
		a.blocks = append(a.blocks, anthropicBlock{members: membersOf(e.Block)})
	case e.Type == "content_block_delta" && e.Index >= 0 && e.Index < len(a.blocks):
		block := &a.blocks[e.Index]
		block.input = append(block.input, delta.text("partial_json")...)
		for _, name := range []string{"text", "thinking", "signature"} {
			block.extend(name, delta.get(name))
		}
	case e.Type == "message_delta":
		a.stop = cmp.Or(delta.text("stop_reason"), a.stop)
	case e.Type == "message_stop":
		a.complete = true
	}
}

var anthropicFlaws = map[string]flaw{"max_tokens": cutOff, "model_context_window_exceeded": cutOff, "refusal": declined}

func (a *anthropicReply) turn() turn {
	t := turn{tokens: a.input + a.output, flaw: anthropicFlaws[a.stop]}
	var blocks []jsontext.Value
	for _, block := range a.blocks {
		switch block.text("type") {
		case "text":
			if strings.TrimSpace(block.text("text")) == "" {
				continue // the API sends these, and does not take them back
			}
			t.text += block.text("text")
		case "tool_use":
			if isObject(block.input) {
				block.set("input", block.input)
			}
			t.calls = append(t.calls, wire.ToolCall{
				ID: block.text("id"), Tool: block.text("name"), Arguments: cmp.Or(string(block.input), string(block.get("input"))),
			})
		}
		blocks = append(blocks, block.json())
	}
	t.raw = array(blocks)
	return t
}
