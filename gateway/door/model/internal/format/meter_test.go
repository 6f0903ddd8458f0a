package format

import (
	"fmt"
	"testing"
)

func TestAStreamIsCountedOnlyIfItSaysAllThatItUsed(t *testing.T) {
	const (
		start = `{"type":"message_start","message":{"usage":{"input_tokens":5,"cache_read_input_tokens":70,"cache_creation_input_tokens":30,
			"cache_creation":{"ephemeral_1h_input_tokens":20},"output_tokens":1}}}`
		delta   = `{"type":"message_delta","usage":{"input_tokens":null,"cache_creation_input_tokens":30,"output_tokens":9}}`
		stop    = `{"type":"message_stop"}`
		finish  = `{"choices":[{"finish_reason":"stop"}],"usage":null}`
		running = `{"choices":[{"finish_reason":null}],"usage":{"prompt_tokens":5,"completion_tokens":1}}`
		words   = `{"candidates":[{}],"usageMetadata":{"promptTokenCount":75,"candidatesTokenCount":1}}`
	)
	usage := func(members string) string { return `{"choices":[],"usage":{` + members + `}}` }
	for name, c := range map[string]struct {
		path   string
		events []string
		want   string // the steps, and any usage
	}{
		"Anthropic":             {messages, []string{start, `{"type":"ping"}`, delta, stop}, "pass pass pass last {5 70 10 20 9}"},
		"cut before its end":    {messages, []string{start, delta}, "pass pass "},
		"only an opening count": {messages, []string{start, stop}, "pass last "},
		"overloaded":            {messages, []string{start, `{"type":"error"}`}, "pass last "},

		"chat": {chat, []string{finish, usage(`"prompt_tokens":100,"completion_tokens":9,"prompt_tokens_details":{"cached_tokens":70,"cache_write_tokens":25}`), "[DONE]"},
			"hold hide last {5 70 25 0 9}"},
		"thinking only in the total": {chat, []string{finish, usage(`"prompt_tokens":5,"completion_tokens":2,"total_tokens":14`)}, "hold hide {5 0 0 0 9}"},
		"only a running count":       {chat, []string{running}, "pass "},
		"zeros":                      {chat, []string{finish, usage(`"prompt_tokens":0,"completion_tokens":0`)}, "hold hide "},
		"a negative count":           {chat, []string{finish, usage(`"prompt_tokens":5,"completion_tokens":-9`)}, "hold pass "},
		"more cached than sent": {chat, []string{finish, usage(`"prompt_tokens":5,"completion_tokens":9,"prompt_tokens_details":{"cached_tokens":70}`)},
			"hold hide "},

		"responses": {responses, []string{`{"type":"response.created","response":{"usage":null}}`,
			`{"type":"response.incomplete","response":{"usage":{"input_tokens":75,"input_tokens_details":{"cached_tokens":70},"output_tokens":9}}}`},
			"pass last {5 70 0 0 9}"},
		"failed": {responses, []string{`{"type":"response.failed","response":{"usage":null}}`}, "last "},

		"Google": {generate, []string{words, `{"candidates":[{"finishReason":"STOP"}]}`,
			`{"usageMetadata":{"promptTokenCount":75,"cachedContentTokenCount":70,"candidatesTokenCount":4,"thoughtsTokenCount":5}}`}, "pass hold hold {5 70 0 0 9}"},
		"cut before it stops": {generate, []string{words}, "pass "},
		"a blocked prompt":    {generate, []string{`{"promptFeedback":{"blockReason":"SAFETY"},"usageMetadata":{"promptTokenCount":5}}`}, "hold {5 0 0 0 0}"},
	} {
		members := `"stream":true`
		if c.path == generate {
			members = ""
		}
		meter, got := mustRead(t, c.path, members).Meter(), ""
		for _, event := range c.events {
			got += map[Step]string{Pass: "pass ", Hide: "hide ", Hold: "hold ", Last: "last "}[meter.Event([]byte(event))]
		}
		if used, known := meter.Used(); known {
			got += fmt.Sprint(used)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCacheWritesOfUnknownLifetimeCountAsTheRequestAsked(t *testing.T) {
	for ttl, want := range map[string]string{"5m": "{5 0 30 0 9} true", "1h": "{5 0 0 30 9} true"} {
		meter := mustRead(t, messages, `"cache_control":{"ttl":"`+ttl+`"}`).Meter()
		meter.Whole([]byte(`{"usage":{"input_tokens":5,"cache_creation_input_tokens":30,"output_tokens":9}}`))
		if got := fmt.Sprint(meter.Used()); got != want {
			t.Errorf("%s: got %s, want %s", ttl, got, want)
		}
	}
}
