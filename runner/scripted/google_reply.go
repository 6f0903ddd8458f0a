package scripted

import (
	"cmp"
	"fmt"
	"net/http"
)

type googleReply struct {
	Candidates []googleCandidate `json:"candidates"`
	Usage      *googleUsage      `json:"usageMetadata,omitzero"`
	Model      string            `json:"modelVersion"`
	ID         string            `json:"responseId"`
}

type googleCandidate struct {
	Content      googleContent `json:"content"`
	FinishReason string        `json:"finishReason,omitzero"`
	Index        int           `json:"index"`
}

type googleUsage struct {
	Prompt     int `json:"promptTokenCount"`
	Cached     int `json:"cachedContentTokenCount,omitzero"`
	Candidates int `json:"candidatesTokenCount,omitzero"` // without the thoughts
	Thoughts   int `json:"thoughtsTokenCount,omitzero"`
	Total      int `json:"totalTokenCount"`
}

// reply returns a whole reply or a chunk of a stream. Each chunk has a usage,
// but only the one with a finish reason has all of it.
func (google) reply(a *answer, parts []googlePart, finish string) googleReply {
	reply := googleReply{Model: a.model, ID: a.id, Candidates: []googleCandidate{{Content: googleContent{model, parts}, FinishReason: finish}}}
	switch prompt := a.promptTokens(); {
	case a.NoUsage:
	case finish == "":
		reply.Usage = &googleUsage{Prompt: prompt, Total: prompt}
	default:
		reply.Usage = &googleUsage{prompt, a.usage.CacheRead, a.usage.Output - a.thoughts, a.thoughts, prompt + a.usage.Output}
	}
	return reply
}

// output returns what comes before the text and after it. The format cannot
// hold a call with broken arguments, so only the finish reason tells of one.
func (google) output(a *answer) (thoughts, calls []googlePart, finish string) {
	finish = "STOP"
	if a.showThoughts && a.thoughts > 0 {
		thoughts = []googlePart{{Text: new(thought), Thought: true}}
	}
	for _, call := range a.Calls {
		if !isObject(call.Arguments) {
			finish = "MALFORMED_FUNCTION_CALL"
			break
		}
		calls = append(calls, googlePart{Call: &googleCall{call.ID, call.Tool, []byte(call.Arguments)}})
	}
	if len(calls) > 0 {
		calls[0].Signature = sign(calls[0].Call.Name)
	}
	return thoughts, calls, a.stop(finish, finish, "MAX_TOKENS")
}

func (f google) whole(a *answer) any {
	parts, calls, finish := f.output(a)
	if a.Text != "" {
		parts = append(parts, googlePart{Text: &a.Text, Signature: textSignature(calls)})
	}
	return f.reply(a, append(parts, calls...), finish)
}

// textSignature signs a reply's last text, unless a call carries the signature.
func textSignature(calls []googlePart) string {
	if len(calls) > 0 {
		return ""
	}
	return sign("")
}

func (f google) events(a *answer) []event {
	parts, calls, finish := f.output(a)
	for _, piece := range deltas(a.Text) {
		parts = append(parts, googlePart{Text: &piece})
	}
	parts = append(parts, calls...)
	if len(parts) == 0 { // a stream that is to break or wait needs a chunk before its last
		parts = []googlePart{{Text: new("")}}
	}
	var events []event
	for _, part := range parts {
		events = append(events, event{data: encode(f.reply(a, []googlePart{part}, "")), token: !part.Thought})
	}
	last := googlePart{Text: new(""), Signature: textSignature(calls)}
	return append(events, event{data: encode(f.reply(a, []googlePart{last}, finish))})
}

var googleStatuses = map[int]string{
	http.StatusBadRequest:            "INVALID_ARGUMENT",
	http.StatusUnauthorized:          "UNAUTHENTICATED",
	http.StatusForbidden:             "PERMISSION_DENIED",
	http.StatusNotFound:              "NOT_FOUND",
	http.StatusRequestEntityTooLarge: "INVALID_ARGUMENT",
	http.StatusTooManyRequests:       "RESOURCE_EXHAUSTED",
	http.StatusInternalServerError:   "INTERNAL",
	http.StatusServiceUnavailable:    "UNAVAILABLE",
	http.StatusGatewayTimeout:        "DEADLINE_EXCEEDED",
}

type googleError struct {
	Code    int           `json:"code"`
	Message string        `json:"message"`
	Status  string        `json:"status"`
	Details []googleRetry `json:"details,omitzero"`
}

type googleRetry struct {
	Type  string `json:"@type"`
	Delay string `json:"retryDelay"`
}

func (google) overloaded() *refusal {
	return refuse(http.StatusServiceUnavailable, "The model is overloaded. Please try again later.")
}

func (google) errorBody(no *refusal) any {
	body := googleError{Code: no.status, Message: no.message, Status: cmp.Or(googleStatuses[no.status], "UNKNOWN")}
	if no.retryAfter > 0 {
		body.Details = []googleRetry{{"type.googleapis.com/google.rpc.RetryInfo", fmt.Sprintf("%.3fs", no.retryAfter.Seconds())}}
	}
	return struct {
		Error googleError `json:"error"`
	}{body}
}

func (f google) errorEvents(*answer, int) []event {
	return []event{{data: encode(f.errorBody(f.overloaded()))}}
}
