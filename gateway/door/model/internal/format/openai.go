package format

import (
	"bytes"
	"net/http"

	"remit/gateway/budget"
)

// This file has what OpenAI's two APIs share.

const openAIOrigin = "https://api.openai.com"

const openAIFields = ` model stream stream_options store tools tool_choice parallel_tool_calls temperature top_p top_logprobs
	metadata user safety_identifier service_tier prompt_cache_key prompt_cache_retention prompt_cache_options`

func (r *reader) openAI(f fields) {
	r.sort(r.root, f)
	r.Model, r.Stream = r.text(r.root, "model"), r.flag(r.root, "stream")
	r.usual(r.root, "service_tier", "auto default flex")
	r.usual(r.get(r.root, "prompt_cache_options"), "ttl", "30m")
	r.openAITools(r.root)
}

func (r *reader) openAITools(n *node) {
	for tool := range r.list(n, "tools") {
		switch kind := r.text(tool, "type"); {
		case kind == "function", kind == "custom":
			r.cacheControl(tool)
		case kind == "namespace":
			r.openAITools(tool)
		case kind == "local_shell", kind == "apply_patch",
			kind == "tool_search" && r.text(tool, "execution") == "client",
			kind == "shell" && r.text(tool, "environment", "type") == "local":
			r.tokens += builtinToolTokens
		default:
			note(&r.ProviderTools, kind)
		}
	}
}

// parts reads the content of a message or of a tool's result. It looks for
// media in a part of any type, since some servers go by the members alone.
func (r *reader) parts(n *node, name string) {
	for part := range r.list(n, name) {
		if part.is('"') {
			continue
		}
		switch kind := r.text(part, "type"); {
		case kind == "input_audio":
			note(&r.Unbounded, "audio input")
		case !r.among("text input_text output_text refusal image_url input_image file input_file", kind):
			note(&r.Unknown, "type="+kind)
		}
		image := r.get(part, "image_url")
		if image.is('{') {
			image = r.get(image, "url")
		}
		r.link("image_url", image)
		r.file(part)
		r.file(r.get(part, "file"))
		r.usual(r.get(part, "prompt_cache_breakpoint"), "ttl", "30m")
		r.cacheControl(part) // a company gateway passes it on to Anthropic
	}
}

func (r *reader) file(n *node) {
	for _, name := range []string{"file_id", "file_url"} {
		if r.get(n, name) != nil {
			note(&r.Fetches, name)
		}
	}
	if data := r.get(n, "file_data"); data != nil {
		r.fillsWindow = true
		if bytes.ContainsAny(data.raw, `:\`) { // it is not bare base64
			r.link("file_data", data)
		}
	}
}

// openAIUsage has the members of both APIs. The cached tokens are part of the input.
type openAIUsage struct {
	Prompt        count         `json:"prompt_tokens"`
	PromptDetails openAIDetails `json:"prompt_tokens_details"`
	Completion    *count        `json:"completion_tokens"`
	Input         count         `json:"input_tokens"`
	InputDetails  openAIDetails `json:"input_tokens_details"`
	Output        *count        `json:"output_tokens"`
	Total         count         `json:"total_tokens"`
}

type openAIDetails struct {
	Read    count `json:"cached_tokens"`
	Written count `json:"cache_write_tokens"`
}

// openAICount takes in a usage, and reports whether there is one that counts the output.
func (m *Meter) openAICount(u *openAIUsage) bool {
	if u == nil {
		return false
	}
	input, cached, output := int64(u.Input), u.InputDetails, u.Output
	if u.Completion != nil {
		input, cached, output = int64(u.Prompt), u.PromptDetails, u.Completion
	}
	if output == nil {
		return false
	}
	m.used = budget.Tokens{
		Input: input - int64(cached.Read) - int64(cached.Written), CacheRead: int64(cached.Read), CacheWrite: int64(cached.Written),
		Output: max(int64(*output), int64(u.Total)-input), // some servers count thinking only in the total
	}
	if m.request.HourCache {
		m.used.CacheWrite, m.used.CacheWriteHour = 0, m.used.CacheWrite
	}
	return true
}

func (m *Meter) openAIWhole(body []byte) {
	var reply struct {
		Usage *openAIUsage `json:"usage"`
	}
	m.final = decode(body, &reply) && m.openAICount(reply.Usage)
}

func openAIProblem(status int, message string) any {
	problem := object{"message": message, "type": "invalid_request_error", "param": nil, "code": nil}
	switch {
	case status == http.StatusUnauthorized:
		problem["code"] = "invalid_api_key"
	case status == http.StatusPaymentRequired:
		problem["type"], problem["code"] = "insufficient_quota", "insufficient_quota"
	case status >= http.StatusInternalServerError:
		problem["type"] = "server_error"
	}
	return object{"error": problem}
}
