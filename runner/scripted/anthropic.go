package scripted

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// anthropic is Anthropic's Messages API.
type anthropic struct{}

const maxBreakpoints = 4

var anthropicName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`)

type anthropicRequest struct {
	Model        string                 `json:"model"`
	MaxTokens    *int                   `json:"max_tokens"`
	Stream       bool                   `json:"stream"`
	System       textOr[anthropicBlock] `json:"system"`
	Messages     []anthropicMessage     `json:"messages"`
	Tools        []anthropicTool        `json:"tools"`
	CacheControl *cacheControl          `json:"cache_control"`
	Thinking     struct {
		Type   string `json:"type"`
		Budget int    `json:"budget_tokens"`
		rest
	} `json:"thinking"`
	rest
}

const (
	anthropicFields = `container diagnostics inference_geo metadata output_config service_tier speed stop_sequences
		temperature tool_choice top_k top_p `
	anthropicBetaFields = `billing_policy compaction context_management fallback_credit_token fallbacks mcp_servers
		output_format resumption server_timeout_minutes thread`
)

type anthropicMessage struct {
	Role    string                 `json:"role"`
	Content textOr[anthropicBlock] `json:"content"`
	Output  ignored                `json:"output_config"` // in beta, and of a system message alone
}

type anthropicTool struct {
	Type         string         `json:"type"`
	Name         string         `json:"name"`
	Description  string         `json:"description"`
	InputSchema  jsontext.Value `json:"input_schema"`
	CacheControl *cacheControl  `json:"cache_control"`
	rest
}

type cacheControl struct {
	Type string `json:"type"`
	TTL  string `json:"ttl"`
}

func (anthropic) admit(r *http.Request, key string) *refusal {
	got := r.Header.Get("X-Api-Key")
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok && got == "" {
		got = bearer // as Anthropic's Go SDK sends it
	}
	switch version := r.Header.Get("Anthropic-Version"); {
	case key != "" && got == "":
		return refuse(http.StatusUnauthorized, "x-api-key header is required")
	case key != "" && got != key:
		return refuse(http.StatusUnauthorized, "invalid x-api-key")
	case version == "":
		return invalid("anthropic-version: header is required")
	case version != "2023-06-01" && version != "2026-10-21":
		return invalid("anthropic-version: %q is not a valid version", version)
	}
	return nil
}

func (anthropic) tooLong(tokens, window int) *refusal {
	return invalid("prompt is too long: %d tokens > %d maximum", tokens, window)
}

func (anthropic) read(r *http.Request, body []byte, p *prompt) *refusal {
	var req anthropicRequest
	switch wrong := decode(body, &req); {
	case wrong == nil:
	case wrong.path == "":
		return invalid("The request body is not valid JSON")
	case wrong.unknown:
		return extraInput(wrong.path)
	default:
		return invalid("%s: Input has the wrong type", wrong.path)
	}
	if no := req.check(r.Header.Get("Anthropic-Beta") != ""); no != nil {
		return no
	}
	p.Model, p.MaxOutput, p.explicitCache = req.Model, *req.MaxTokens, true
	p.settings = settings{stream: req.Stream, thoughtless: req.Thinking.Type == "disabled", capped: true, callPrefix: "toolu"}
	for i, tool := range req.Tools {
		if no := tool.read(fmt.Sprint("tools.", i), p); no != nil {
			return no
		}
	}
	if req.System.text == nil || *req.System.text != "" {
		if no := readAnthropicBlocks("system", "system", req.System, p); no != nil {
			return no
		}
	}
	if no := req.readMessages(p); no != nil {
		return no
	}
	if no := req.CacheControl.mark("cache_control", p); no != nil {
		return no
	}
	if n := len(p.breakpoints); n > maxBreakpoints {
		return invalid("A maximum of %d blocks with cache_control may be provided. Found %d.", maxBreakpoints, n)
	}
	return req.checkThinkingKept()
}

func extraInput(path string) *refusal { return invalid("%s: Extra inputs are not permitted", path) }

func (req *anthropicRequest) check(beta bool) *refusal {
	known := anthropicFields
	if beta {
		known += anthropicBetaFields
	}
	if name, found := req.Others.unknown(known); found {
		return extraInput(name)
	}
	for i, m := range req.Messages {
		if m.Output != nil && (!beta || m.Role != "system") {
			return extraInput(fmt.Sprint("messages.", i, ".output_config"))
		}
	}
	switch thinking := req.Thinking; {
	case req.Model == "":
		return invalid("model: Field required")
	case req.MaxTokens == nil:
		return invalid("max_tokens: Field required")
	case *req.MaxTokens < 0: // 0 only fills the cache
		return invalid("max_tokens: Input should be greater than or equal to 0")
	case len(req.Messages) == 0:
		return invalid("messages: at least one message is required")
	case thinking.Type == "enabled" && thinking.Budget < 1024:
		return invalid("thinking.enabled.budget_tokens: Input should be greater than or equal to 1024")
	case thinking.Type == "enabled" && thinking.Budget >= *req.MaxTokens:
		return invalid("`max_tokens` must be greater than `thinking.budget_tokens`.")
	}
	return nil
}

func (t *anthropicTool) read(path string, p *prompt) *refusal {
	if t.Type == "" || t.Type == "custom" { // the provider's own tools are taken as they come
		path += ".custom"
		if name, found := t.Others.unknown("allowed_callers defer_loading eager_input_streaming input_examples strict"); found {
			return extraInput(path + "." + name)
		}
		if !anthropicName.MatchString(t.Name) {
			return invalid("%s.name: String should match pattern '%s'", path, anthropicName)
		}
		if t.InputSchema == nil {
			return invalid("%s.input_schema: Field required", path)
		}
		if problem := schemaProblem(path+".input_schema", t.InputSchema, anthropicRoot, knownTypes); problem != "" {
			return invalid("%s", problem)
		}
	}
	if !p.addTool(t.Name, t.Description, t.InputSchema) {
		return invalid("tools: Tool names must be unique.")
	}
	return t.CacheControl.mark(path+".cache_control", p)
}

// mark sets a breakpoint after the latest block, if c asks for one.
func (c *cacheControl) mark(path string, p *prompt) *refusal {
	if c == nil {
		return nil
	}
	point := breakpoint{prefix: len(p.prefixes) - 1, hour: c.TTL == "1h"}
	switch {
	case c.Type != "ephemeral":
		return invalid("%s.type: Input should be 'ephemeral'", path)
	case c.TTL != "" && c.TTL != "5m" && !point.hour:
		return invalid("%s.ttl: Input should be '5m' or '1h'", path)
	case slices.Contains(p.breakpoints, point):
		return nil
	case point.hour && slices.ContainsFunc(p.breakpoints, func(b breakpoint) bool { return !b.hour }):
		return invalid("%s.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.", path)
	}
	p.breakpoints = append(p.breakpoints, point)
	return nil
}

func (req *anthropicRequest) readMessages(p *prompt) *refusal {
	ids := map[string]bool{}
	for i, m := range req.Messages {
		path := fmt.Sprint("messages.", i)
		switch {
		case m.Role != "user" && m.Role != "assistant" && (m.Role != "system" || i == 0):
			return invalid("%s: Unexpected role %q. The Messages API accepts a top-level `system` parameter.", path, m.Role)
		case m.Output == nil && len(m.Content.list) == 0 && (m.Content.text == nil || *m.Content.text == ""):
			return invalid("%s: all messages must have non-empty content", path)
		case len(p.open) > 0 && m.Role == "assistant" && p.speaker() == user:
			return unansweredToolUse(path, p)
		}
		for j, b := range m.Content.list {
			if b.Type == "tool_use" && ids[b.ID] {
				return invalid("%s.content.%d: `tool_use` ids must be unique", path, j)
			}
			ids[b.ID] = true
		}
		if no := readAnthropicBlocks(path+".content", m.Role, m.Content, p); no != nil {
			return no
		}
	}
	switch {
	case len(p.open) > 0:
		return unansweredToolUse(fmt.Sprint("messages.", len(req.Messages)-1), p)
	case p.speaker() != user:
		return invalid("This model does not support assistant message prefill. The conversation must end with a user message.")
	}
	return nil
}

func unansweredToolUse(path string, p *prompt) *refusal {
	return invalid("%s: `tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
		"Each `tool_use` block must have a corresponding `tool_result` block in the next message.", path, p.openIDs())
}

// checkThinkingKept refuses to go on with a tool loop whose latest calls have
// lost the thinking that came with them.
func (req *anthropicRequest) checkThinkingKept() *refusal {
	for i, m := range slices.Backward(req.Messages) {
		if m.Role != "assistant" {
			continue
		}
		thought := func(b anthropicBlock) bool {
			return b.Type == "tool_use" && (req.Thinking.Type == "enabled" || strings.HasPrefix(b.ID, "toolu_scripted_"))
		}
		if req.Thinking.Type != "disabled" && slices.ContainsFunc(m.Content.list, thought) && m.Content.list[0].Type != "thinking" {
			return invalid("messages.%d.content.0.type: Expected `thinking` or `redacted_thinking`, but found `%s`. When "+
				"`thinking` is enabled, a final `assistant` message must start with a thinking block.", i, m.Content.list[0].Type)
		}
		break
	}
	return nil
}
