package format

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/budget"
	"remit/gateway/roster"
)

var google = &Format{
	Name: roster.FormatGoogle, origin: "https://generativelanguage.googleapis.com", version: "/v1beta", resource: "/models",
	keyHeader: "X-Goog-Api-Key", imageTokens: imageTokens,
	read: (*reader).google, event: (*Meter).googleEvent, whole: (*Meter).googleWhole, problem: googleProblem,
}

var (
	googleFields = fields{
		plain:     "contents systemInstruction tools toolConfig generationConfig safetySettings labels serviceTier store",
		unbounded: "cachedContent continuationToken",
	}
	generationFields = fields{
		plain: `maxOutputTokens candidateCount responseModalities thinkingConfig temperature topP topK seed stopSequences
			presencePenalty frequencyPenalty logprobs responseLogprobs responseMimeType responseSchema responseJsonSchema
			mediaResolution enableEnhancedCivicAnswers`,
		unbounded: "speechConfig imageConfig",
	}
	partFields = fields{
		plain:   "text thought thoughtSignature functionCall functionResponse inlineData mediaResolution partMetadata",
		fetches: "fileData",
	}
)

func (r *reader) google() {
	r.snakeCase = true
	r.sort(r.root, googleFields)
	if r.Model = r.model; r.method == "streamGenerateContent" && r.params.Get("alt") == "sse" {
		r.Stream, r.query = true, "alt=sse"
	}
	config := r.get(r.root, "generationConfig")
	r.sort(config, generationFields)
	r.single(config, "candidateCount")
	r.textOnly(config, "responseModalities")
	r.capAt("generationConfig", "maxOutputTokens")
	r.usual(r.root, "serviceTier", "unspecified standard flex")
	r.unstore()
	for tool := range r.list(r.root, "tools") {
		r.googleTool(tool)
	}
	for _, name := range []string{"systemInstruction", "contents"} {
		for content := range r.list(r.root, name) {
			r.googleParts(content)
		}
	}
}

func (r *reader) googleTool(tool *node) {
	if functions := r.get(tool, "functionDeclarations"); tool.is('{') {
		for kind := range tool.children {
			if kind != functions {
				note(&r.ProviderTools, kind.key.name)
			}
		}
	}
}

func (r *reader) googleParts(n *node) {
	for part := range r.list(n, "parts") {
		r.sort(part, partFields)
		if blob := r.get(part, "inlineData"); blob != nil {
			r.inline(strings.ToLower(r.text(blob, "mimeType")), r.get(blob, "data"))
		}
		if result := r.get(part, "functionResponse"); result != nil {
			r.googleParts(result)
		}
	}
}

// googleEvent reads one chunk. A stream has no closing event, and its chunks give a running count.
func (m *Meter) googleEvent(data []byte) Step {
	var chunk struct {
		Candidates []struct {
			Finish string `json:"finishReason"`
		} `json:"candidates"`
		Feedback struct {
			Blocked string `json:"blockReason"`
		} `json:"promptFeedback"`
		Usage *struct {
			Prompt   count `json:"promptTokenCount"` // the cached ones included
			Cached   count `json:"cachedContentTokenCount"`
			Tools    count `json:"toolUsePromptTokenCount"`
			Answer   count `json:"candidatesTokenCount"`
			Thoughts count `json:"thoughtsTokenCount"`
		} `json:"usageMetadata"`
		Error any `json:"error"`
	}
	if !decode(data, &chunk) {
		return Pass
	}
	if chunk.Error != nil {
		m.final = false
		return Last
	}
	m.finished = m.finished || chunk.Feedback.Blocked != ""
	for _, candidate := range chunk.Candidates {
		m.finished = m.finished || candidate.Finish != ""
	}
	if !m.finished {
		return Pass
	}
	if u := chunk.Usage; u != nil {
		m.final, m.used = true, budget.Tokens{
			Input: int64(u.Prompt) - int64(u.Cached) + int64(u.Tools), CacheRead: int64(u.Cached), Output: int64(u.Answer) + int64(u.Thoughts),
		}
	}
	return Hold
}

// googleWhole also takes the list of chunks that a stream is without alt=sse.
func (m *Meter) googleWhole(body []byte) {
	chunks := []jsontext.Value{body}
	if chunks[0].Kind() == '[' && !decode(body, &chunks) {
		return
	}
	for _, chunk := range chunks {
		m.googleEvent(chunk)
	}
}

func googleProblem(status int, message string) any {
	kind := map[int]string{
		http.StatusUnauthorized: "UNAUTHENTICATED", http.StatusPaymentRequired: "FAILED_PRECONDITION", http.StatusForbidden: "PERMISSION_DENIED",
		http.StatusNotFound: "NOT_FOUND", http.StatusTooManyRequests: "RESOURCE_EXHAUSTED",
	}[status]
	if status >= http.StatusInternalServerError {
		kind = "UNAVAILABLE"
	}
	return object{"error": object{"code": status, "message": message, "status": cmp.Or(kind, "INVALID_ARGUMENT")}}
}
