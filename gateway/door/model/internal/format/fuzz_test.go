package format

import (
	"slices"
	"strings"
	"testing"
)

func FuzzAReplysUsageIsNeverNegativeNorMadeUp(f *testing.F) {
	var requests []*Request
	for _, path := range []string{messages, chat, responses, generate} {
		r, err := read(path, "")
		if err != nil {
			f.Fatal(err)
		}
		requests = append(requests, r)
	}
	f.Add(`{"type":"message_start","message":{"usage":{"input_tokens":5,"cache_creation_input_tokens":30,"cache_creation":{"ephemeral_1h_input_tokens":20}}}}
{"type":"message_delta","usage":{"output_tokens":9}}
{"type":"message_stop"}`)
	f.Add(`{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":9,"total_tokens":4294967295,"prompt_tokens_details":{"cached_tokens":70}}}`)
	f.Add(`{"type":"response.completed","response":{"usage":{"input_tokens":75,"input_tokens_details":{"cached_tokens":70},"output_tokens":9}}}`)
	f.Add(`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":75,"cachedContentTokenCount":70,"thoughtsTokenCount":5}}`)
	f.Fuzz(func(t *testing.T, reply string) {
		for _, r := range requests {
			streamed, whole := r.Meter(), r.Meter()
			for event := range strings.Lines(reply) {
				streamed.Event([]byte(event))
			}
			whole.Whole([]byte(reply))
			for _, m := range []*Meter{streamed, whole} {
				u, known := m.Used()
				counts := []int64{u.Input, u.CacheRead, u.CacheWrite, u.CacheWriteHour, u.Output}
				if known && (slices.Min(counts) < 0 || slices.Max(counts) >= 1<<35 || !strings.ContainsAny(reply, "123456789")) {
					t.Fatalf("it used %+v", u)
				}
			}
		}
	})
}
