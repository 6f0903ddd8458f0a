package builtin

import (
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzATurnThatIsActedOnCanBeSentBack(f *testing.F) {
	f.Add(`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"get","input":{}}}
{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"n\":1}"}}
{"type":"content_block_stop","index":0}
{"type":"message_delta","delta":{"stop_reason":"tool_use"}}
{"type":"message_stop"}`)
	f.Add(`{"choices":[{"delta":{"content":"So","tool_calls":[{"index":0,"id":"a","function":{"name":"get","arguments":"{\"n\""}}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]},"finish_reason":"tool_calls"}]}`)
	f.Add(`{"type":"response.completed","response":{"status":"completed","output":[{"type":"function_call","call_id":"a","name":"get","arguments":"{}"}]}}`)
	f.Add(`{"candidates":[{"content":{"parts":[{"text":"So"},{"functionCall":{"name":"get","args":{"n":1}}}]},"finishReason":"STOP"}]}`)
	f.Fuzz(func(t *testing.T, events string) {
		stream := func() io.ReadCloser {
			return io.NopCloser(strings.NewReader("data: " + strings.ReplaceAll(events, "\n", "\n\ndata: ") + "\n\n"))
		}
		check := func(got turn, err error) {
			if err == nil && got.flaw == "" && len(got.calls) > 0 && !got.raw.IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
				t.Fatalf("the turn with the calls %+v is %q", got.calls, got.raw)
			}
		}
		check(readAnthropic(stream()))
		check(readResponse(eventsOf(stream())))
		var chat chatReply
		if readStream(stream(), chat.add) == nil {
			check(chat.turn(), nil)
		}
		var google googleReply
		if readStream(stream(), google.add) == nil {
			check(googleTurn(google.parts), nil)
		}
	})
}
