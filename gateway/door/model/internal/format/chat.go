package format

import "remit/gateway/roster"

var openAIChat = &Format{
	Name: roster.FormatOpenAIChat, origin: openAIOrigin, version: "/v1", resource: "/chat/completions", imageTokens: imageTokens,
	read: (*reader).chat, event: (*Meter).chatEvent, whole: (*Meter).openAIWhole, problem: openAIProblem,
}

var chatFields = fields{
	plain: `messages max_tokens max_completion_tokens n modalities stop seed frequency_penalty presence_penalty logit_bias logprobs
		response_format reasoning_effort verbosity functions function_call` + openAIFields,
	tools:     "web_search_options",
	unbounded: "audio prediction",
}

func (r *reader) chat() {
	r.openAI(chatFields)
	r.single(r.root, "n")
	r.textOnly(r.root, "modalities")
	r.unstore()
	// The caller knows which of the two its server takes.
	older := r.get(r.root, "max_tokens") != nil
	if older {
		r.capAt("max_tokens")
	}
	if !older || r.get(r.root, "max_completion_tokens") != nil {
		r.capAt("max_completion_tokens")
	}
	if r.Stream && !r.flag(r.root, "stream_options", "include_usage") {
		r.hidesUsage = true
		r.set(fixed("true"), "stream_options", "include_usage")
	}
	for message := range r.list(r.root, "messages") {
		if r.parts(message, "content"); r.get(message, "audio") != nil {
			note(&r.Unbounded, "audio input")
		}
	}
}

func (m *Meter) chatEvent(data []byte) Step {
	if string(data) == "[DONE]" {
		return Last
	}
	var chunk struct {
		Choices []struct {
			Finish string `json:"finish_reason"`
		} `json:"choices"`
		Usage *openAIUsage `json:"usage"`
		Error any          `json:"error"`
	}
	if !decode(data, &chunk) {
		return Pass
	}
	if chunk.Error != nil {
		m.final = false
		return Last
	}
	for _, choice := range chunk.Choices {
		m.finished = m.finished || choice.Finish != ""
	}
	if m.openAICount(chunk.Usage) {
		m.final = m.finished // some servers give a running count
		if m.request.hidesUsage && len(chunk.Choices) == 0 {
			return Hide
		}
	}
	if m.finished {
		return Hold
	}
	return Pass
}
