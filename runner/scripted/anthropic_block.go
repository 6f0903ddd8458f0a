package scripted

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type anthropicBlock struct {
	Type         string                 `json:"type"`
	Text         string                 `json:"text"`
	Thinking     *string                `json:"thinking"`
	Signature    string                 `json:"signature"`
	ID           string                 `json:"id"`
	Name         string                 `json:"name"`
	Input        jsontext.Value         `json:"input"`
	ToolUseID    string                 `json:"tool_use_id"`
	Content      textOr[anthropicBlock] `json:"content"`
	IsError      bool                   `json:"is_error"`
	Source       jsontext.Value         `json:"source"`
	CacheControl *cacheControl          `json:"cache_control"`
	rest
}

func anthropicText(text string) anthropicBlock { return anthropicBlock{Type: "text", Text: text} }

// anthropicBlockTypes says what each role's content may hold.
var anthropicBlockTypes = map[string][]string{
	"system":      {"text"},
	"user":        {"text", "image", "document", "tool_result"},
	"assistant":   {"text", "thinking", "tool_use"},
	"tool_result": {"text", "image", "document"},
}

func readAnthropicBlocks(path, role string, content textOr[anthropicBlock], p *prompt) *refusal {
	for i, b := range content.items(anthropicText) {
		path := fmt.Sprint(path, ".", i)
		if no := b.check(path, role); no != nil {
			return no
		}
		if no := b.read(path, role, p); no != nil {
			return no
		}
		if no := b.CacheControl.mark(path+".cache_control", p); no != nil {
			return no
		}
	}
	return nil
}

func (b *anthropicBlock) check(path, role string) *refusal {
	if !slices.Contains(anthropicBlockTypes[role], b.Type) {
		return invalid("%s: Input tag '%s' does not match any of the tags expected in %s content", path, b.Type, role)
	}
	path += "." + b.Type
	if name, found := b.Others.unknown("caller citations context status title toolset_name transformations"); found {
		return extraInput(path + "." + name)
	}
	switch b.Type {
	case "text":
		if strings.TrimSpace(b.Text) == "" {
			return invalid("%s: text content blocks must be non-empty and contain non-whitespace text", path)
		}
	case "image", "document":
		if b.Source.Kind() != '{' {
			return invalid("%s.source: Field required", path)
		}
	case "thinking":
		switch {
		case b.Thinking == nil:
			return invalid("%s.thinking: Field required", path)
		case b.Signature != sign(*b.Thinking):
			return invalid("%s: Invalid `signature` in `thinking` block", path)
		case b.CacheControl != nil:
			return extraInput(path + ".cache_control")
		}
	case "tool_use":
		switch {
		case !anthropicName.MatchString(b.ID):
			return invalid("%s.id: String should match pattern '^[a-zA-Z0-9_-]+$'", path)
		case b.Name == "":
			return invalid("%s.name: Field required", path)
		case b.Input.Kind() != '{':
			return invalid("%s.input: Input should be a valid dictionary", path)
		}
	}
	return nil
}

func (b *anthropicBlock) read(path, role string, p *prompt) *refusal {
	switch {
	case b.Type == "tool_result":
		return b.readResult(path, p)
	case role != "assistant" && len(p.open) > 0:
		return unansweredToolUse(path, p)
	case role == "system":
		p.addSystem(b.Text)
	case b.Type == "thinking":
		p.turn(model)
		p.count("thinking", *b.Thinking)
	case b.Type == "tool_use":
		p.addCall(Call{ID: b.ID, Tool: b.Name, Arguments: string(b.Input)})
	case role == "assistant":
		p.addText(model, b.Text)
	case b.Type == "text":
		p.addText(user, b.Text)
	default:
		p.addImage(string(b.Source))
	}
	return nil
}

func (b *anthropicBlock) readResult(path string, p *prompt) *refusal {
	var text string
	for i, inner := range b.Content.list {
		if no := inner.check(fmt.Sprint(path, ".content.", i), "tool_result"); no != nil {
			return no
		}
		text = joinLines(text, inner.Text)
	}
	if b.Content.text != nil {
		text = *b.Content.text
	}
	if b.IsError && text == "" && len(b.Content.list) == 0 {
		return invalid("%s.tool_result: content cannot be empty if `is_error` is true", path)
	}
	if !p.addResult(b.ToolUseID, text, b.IsError) {
		return invalid("%s: unexpected `tool_use_id` found in `tool_result` blocks: %s. Each `tool_result` block "+
			"must have a corresponding `tool_use` block in the previous message.", path, b.ToolUseID)
	}
	for i, inner := range b.Content.list {
		if inner.Type != "text" {
			p.addImage(string(inner.Source))
		}
		if no := inner.CacheControl.mark(fmt.Sprint(path, ".content.", i, ".cache_control"), p); no != nil {
			return no
		}
	}
	return nil
}
