package format

import (
	"cmp"
	"net/http"
	"strings"

	"remit/gateway/roster"
)

var anthropic = &Format{
	Name: roster.FormatAnthropic, origin: "https://api.anthropic.com", version: "/v1", resource: "/messages",
	keyHeader: "X-Api-Key", headers: []string{"Anthropic-Version", "Anthropic-Beta"}, imageTokens: anthropicImageTokens,
	read: (*reader).anthropic, event: (*Meter).anthropicEvent, whole: (*Meter).anthropicWhole, problem: anthropicProblem,
}

var anthropicFields = fields{
	plain: `model messages system max_tokens stream tools tool_choice thinking temperature top_k top_p stop_sequences metadata
		cache_control context_management output_config output_format diagnostics service_tier speed inference_geo`,
	tools:     "mcp_servers container",
	unbounded: "thread fallbacks compaction",
}

// leastThinking is the smallest thinking budget, which must also be below the cap.
const leastThinking = 1024

func (r *reader) anthropic() {
	r.sort(r.root, anthropicFields)
	r.Model, r.Stream = r.text(r.root, "model"), r.flag(r.root, "stream")
	r.anthropicHeaders()
	r.capAt("max_tokens")
	if thinking := r.number(r.get(r.root, "thinking", "budget_tokens")); thinking > 0 {
		r.LeastOutput = leastThinking + 1
		r.set(func(output int64) string { return decimal(min(thinking, output-1)) }, "thinking", "budget_tokens")
	}
	r.usual(r.root, "service_tier", "auto standard_only")
	r.usual(r.root, "speed", "standard")
	r.usual(r.root, "inference_geo", "global")
	for edit := range r.list(r.root, "context_management", "edits") {
		if kind := r.text(edit, "type"); !strings.HasPrefix(kind, "clear_") { // compacting is a second call
			note(&r.Unbounded, "context_management="+kind)
		}
	}
	r.cacheControl(r.root)
	for tool := range r.list(r.root, "tools") {
		r.anthropicTool(tool)
	}
	r.blocks(r.root, "system")
	for message := range r.list(r.root, "messages") {
		r.blocks(message, "content")
	}
}

func (r *reader) anthropicHeaders() {
	r.header.Set("Anthropic-Version", cmp.Or(r.header.Get("Anthropic-Version"), "2023-06-01"))
	if r.params.Get("beta") == "true" {
		r.query = "beta=true"
	}
	for _, beta := range strings.FieldsFunc(strings.Join(r.header.Values("Anthropic-Beta"), ","), func(c rune) bool { return c == ',' || c == ' ' }) {
		if note(&r.Betas, beta); strings.HasPrefix(beta, "context-1m") {
			r.leastWindow = 1_000_000
		}
	}
	if r.Betas != nil { // only those that the policy sees
		r.header.Set("Anthropic-Beta", strings.Join(r.Betas, ","))
	}
}

func (r *reader) cacheControl(n *node) {
	if ttl := r.text(n, "cache_control", "ttl"); ttl == "1h" {
		r.HourCache = true
	} else {
		r.usual(r.get(n, "cache_control"), "ttl", "5m")
	}
}

func (r *reader) anthropicTool(tool *node) {
	r.cacheControl(tool)
	kind := r.text(tool, "type")
	switch family := strings.TrimRight(kind, "0123456789"); {
	case kind == "", kind == "custom":
	case r.among("bash_ text_editor_ memory_ computer_", family):
		r.tokens += builtinToolTokens
		r.largestTool = max(r.largestTool, builtinToolTokens)
	default:
		note(&r.ProviderTools, kind)
	}
	if tool != nil {
		r.largestTool = max(r.largestTool, int64(len(tool.raw)))
	}
}

func (r *reader) blocks(n *node, name string) {
	for block := range r.list(n, name) {
		r.block(block)
	}
}

func (r *reader) block(block *node) {
	r.cacheControl(block)
	switch kind := r.text(block, "type"); kind {
	case "text", "thinking", "redacted_thinking", "tool_use", "tool_removal":
	case "tool_result":
		r.blocks(block, "content")
	case "image", "document", "search_result":
		if kind != "search_result" { // whose source is only a label
			r.source(kind, r.get(block, "source"))
		}
		r.blocks(block, "content")
		r.fillsWindow = r.flag(block, "citations", "enabled") || r.fillsWindow // each sentence gets markup
	case "tool_reference": // the provider puts the tool's definition in its place
		r.tokens += r.largestTool
	case "tool_addition":
		r.block(r.get(block, "tool"))
	case "tool_definition":
		r.anthropicTool(r.get(block, "definition"))
	default:
		note(&r.Unknown, "type="+kind)
	}
}

func (r *reader) source(of string, source *node) {
	switch kind := r.text(source, "type"); kind {
	case "text":
	case "content":
		r.blocks(source, "content")
	case "base64":
		if mediaType := r.text(source, "media_type"); of == "image" {
			r.inline(mediaType, r.get(source, "data"))
		} else {
			r.fillsWindow = true
		}
	default:
		note(&r.Fetches, of+" by "+kind)
	}
}

// anthropicUsage holds totals so far. A later event leaves out, or gives as null or 0, what has not changed.
type anthropicUsage struct {
	Input      count  `json:"input_tokens"`
	CacheRead  count  `json:"cache_read_input_tokens"`
	CacheWrite count  `json:"cache_creation_input_tokens"`
	Output     *count `json:"output_tokens"`
	ByTime     *struct {
		Hour count `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

// anthropicCount takes in a usage, and reports whether it counts the output.
func (m *Meter) anthropicCount(u anthropicUsage) bool {
	t := &m.used
	if u.Input > 0 {
		t.Input = int64(u.Input)
	}
	t.CacheRead = max(t.CacheRead, int64(u.CacheRead))
	if more := int64(u.CacheWrite) - t.CacheWrite - t.CacheWriteHour; more > 0 {
		hour := int64(0)
		if u.ByTime != nil {
			hour = min(more, max(0, int64(u.ByTime.Hour)-t.CacheWriteHour))
		} else if m.request.HourCache {
			hour = more
		}
		t.CacheWrite, t.CacheWriteHour = t.CacheWrite+more-hour, t.CacheWriteHour+hour
	}
	if u.Output != nil {
		t.Output = max(t.Output, int64(*u.Output))
	}
	return u.Output != nil
}

type anthropicReply struct {
	Type    string         `json:"type"`
	Usage   anthropicUsage `json:"usage"`
	Message struct {
		Usage anthropicUsage `json:"usage"`
	} `json:"message"`
}

func (m *Meter) anthropicWhole(body []byte) {
	var reply anthropicReply
	m.final = decode(body, &reply) && m.anthropicCount(reply.Usage)
}

func (m *Meter) anthropicEvent(data []byte) Step {
	var event anthropicReply
	if !decode(data, &event) {
		return Pass
	}
	switch event.Type {
	case "message_start":
		m.anthropicCount(event.Message.Usage)
	case "message_delta":
		m.finished = m.anthropicCount(event.Usage)
	case "message_stop":
		m.final = m.finished
		return Last
	case "error":
		return Last
	}
	return Pass
}

func anthropicProblem(status int, message string) any {
	kind := map[int]string{
		http.StatusUnauthorized: "authentication_error", http.StatusPaymentRequired: "billing_error", http.StatusForbidden: "permission_error",
		http.StatusNotFound: "not_found_error", http.StatusRequestEntityTooLarge: "request_too_large", http.StatusTooManyRequests: "rate_limit_error",
	}[status]
	if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	return object{"type": "error", "error": object{"type": cmp.Or(kind, "invalid_request_error"), "message": message}}
}
