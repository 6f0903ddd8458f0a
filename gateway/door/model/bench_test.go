package model_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	st "remit/gateway/server/servertest"
)

// conversation returns about 200 KB of a tool loop in Anthropic's format, as some 400 messages.
func conversation() string {
	var b strings.Builder
	b.WriteString(`{"model":"small","max_tokens":128000,"stream":true,"messages":[{"role":"user","content":"Begin."}`)
	for i := 0; b.Len() < 200_000; i++ {
		fmt.Fprintf(&b, `,{"role":"assistant","content":[{"type":"text","text":"I will read it."},{"type":"tool_use","id":"t%d","name":"read","input":{"id":"PU-%[1]d"}}]}`+
			`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%[1]d","content":[{"type":"text","text":%[2]q}]}]}`,
			i, strings.Repeat("The pump shall stop within 50 ms of an \"overheat\" signal at 90 °C.\n", 10))
	}
	return b.String() + "]}"
}

// BenchmarkFirstToken sends the same request through the gateway and straight to
// the provider, in turns. The provider only reads it, so that its time hides nothing.
func BenchmarkFirstToken(b *testing.B) {
	r := newRig(b, st.Lease(b), anthropic, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range []string{
			`"message_start","message":{"usage":{"input_tokens":1}}`, `"content_block_delta","delta":{"text":"Hello"}`,
			`"message_delta","usage":{"output_tokens":1}`, `"message_stop"`,
		} {
			fmt.Fprintf(w, "data: {\"type\":%s}\n\n", event)
			_ = http.NewResponseController(w).Flush()
		}
	}))
	request := ask{rawBody: conversation()}
	firstToken := func(base string) time.Duration {
		r.base = base
		req, start := r.request(b.Context(), request), time.Now()
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil {
			b.Fatal(err)
		}
		defer resp.Body.Close()
		readUntil(b, resp.Body, "Hello")
		took := time.Since(start)
		st.Must(io.ReadAll(resp.Body))(b)
		return took
	}
	var added []time.Duration
	for b.Loop() {
		added = append(added, firstToken(r.g.URL)-firstToken(r.provider.URL))
	}
	slices.Sort(added)
	b.ReportMetric(added[len(added)/2].Seconds()*1000, "ms-added-median")
	b.ReportMetric(added[len(added)*9/10].Seconds()*1000, "ms-added-p90")
}
