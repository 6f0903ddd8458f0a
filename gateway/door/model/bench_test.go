package model_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/gateway/server"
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

// replaying answers every request as a scripted model answered the first, since its checks
// cost more than the gateway's. In a stream, the event with the first word comes that many times.
func replaying(words int) http.HandlerFunc {
	var first sync.Once
	var reply []byte
	answer := httptest.NewRecorder()
	return func(w http.ResponseWriter, req *http.Request) {
		first.Do(func() {
			scripting(nil).ServeHTTP(answer, req)
			word := regexp.MustCompile(`(event: .*\n)?data: .*Hello.*\n\r?\n`).Find(answer.Body.Bytes())
			reply = bytes.Replace(answer.Body.Bytes(), word, bytes.Repeat(word, words), 1)
		})
		_, _ = io.Copy(io.Discard, req.Body)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(reply)
	}
}

// toolsFor returns the members of a request that offer a model many tools.
func toolsFor(a api, count int) string {
	const rest = `"name":"tool%d","description":"Lists issues.","parameters":{"type":"object","properties":{"value":%s}}`
	shape := map[api]string{
		anthropic: "{" + strings.Replace(rest, "parameters", "input_schema", 1) + "}", chat: `{"type":"function","function":{` + rest + "}}",
		responses: `{"type":"function",` + rest + "}", google: `{"functionDeclarations":[{` + rest + "}]}",
	}[a]
	tools := make([]string, count)
	for n := range tools {
		tools[n] = fmt.Sprintf(shape, n, st.Shapes[0].Schema)
	}
	return `,"tools":[` + strings.Join(tools, ",") + "]"
}

// BenchmarkModel calls a model in each format. A long prompt is a text of 600 KB, or 1,000 turns of 600 bytes,
// of which a third is escapes and a third not ASCII. Many tools are 128, which is all that OpenAI's
// chat format takes. A long reply has 10,000 events.
func BenchmarkModel(b *testing.B) {
	part := func(shape int) string { return strings.Trim(st.Texts[shape].Of(200), `"`) }
	text := part(0) + part(1) + part(2)
	g := st.Start(b, server.Options{})
	for _, a := range apis {
		turn := regexp.MustCompile(`(\{"role".*?)%s(.*)\]`).FindStringSubmatch(a.body)
		next := turn[2] + "," + turn[1] // ends a turn and opens another
		for _, c := range []struct {
			name  string
			words int
			ask
		}{
			{"short", 1, ask{}},
			{"short streamed", 1, ask{stream: true}},
			{"long text", 1, ask{stream: true, prompt: `"` + strings.Repeat(text, 1000) + `"`}},
			{"many turns", 1, ask{stream: true, prompt: strings.Repeat(`"`+text+`"`+next, 999) + `"Go on."`}},
			{"many tools", 1, ask{stream: true, more: toolsFor(a, 128)}},
			{"long reply streamed", 10_000, ask{stream: true}},
		} {
			b.Run(a.format+"/"+c.name, func(b *testing.B) {
				r := newRig(b, g, a, replaying(c.words))
				r.setBudget(1e12)
				g.Cost(b, func() {
					st.Same(b, "every word came", strings.Count(r.expect(c.ask, http.StatusOK).body, "Hello") >= c.words, true)
				})
			})
		}
	}
}
