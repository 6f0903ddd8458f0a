package main

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/runner/scripted"
)

// observedTeam takes the URLs of a model, an MCP server and a git host.
const observedTeam = `
providers: [{id: maker, format: anthropic, url: %q, models: {small: {input_usd: 1, output_usd: 4, context: 200000}}}]
skills: [{id: work, approved: true, tools: [submit_for_approval]}]
connections: [{id: tracker, url: %q, tools: {echo: read}}, {id: code, git: %q, secret: code}]
agents: [{id: analyst, model: "maker:small", skills: [work], connections: [tracker, code]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, budget_usd: 1000, connections: {tracker: {}, code: {scope: [acme/app]}}}]`

// startModel starts an MCP server, and a model that submits its task at once.
func startModel(t *testing.T) (tracker *upstreamtest.Server, modelURL string) {
	model := httptest.NewServer(scripted.New(scripted.Options{Script: func(scripted.Conversation) scripted.Reply {
		return scripted.Reply{Calls: []scripted.Call{{Tool: "submit_for_approval", Arguments: `{"headline":"Done","summary":"All of it."}`}}}
	}}))
	t.Cleanup(model.Close)
	return upstreamtest.New(t, upstreamtest.Options{}), model.URL
}

func TestTracesReachACollectorByTheTimeTheGatewayHasStopped(t *testing.T) {
	t.Parallel()
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	var mu sync.Mutex
	var names []string
	var all string
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collector.ExportTraceServiceRequest
		if body, _ := io.ReadAll(r.Body); proto.Unmarshal(body, &export) != nil || r.URL.Path != "/v1/traces" || r.Header.Get("Key") != "sesame" {
			t.Errorf("not an export: %s %v", r.URL, r.Header)
		}
		mu.Lock()
		defer mu.Unlock()
		all += export.String()
		for _, span := range export.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
			if hex.EncodeToString(span.GetTraceId()) == traceID {
				names = append(names, span.GetName())
			}
		}
	}))
	defer receiver.Close()
	g := &served{t: t, data: t.TempDir()}
	g.startWith("OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.URL, "OTEL_EXPORTER_OTLP_HEADERS=key=sesame,malformed-sesame", "OTEL_SERVICE_NAME=ours", "REMIT_ALLOW_COMMANDS=true")
	reach, _ := st.RigCommand(t, upstreamtest.Options{})
	heard := filepath.Join(t.TempDir(), "stdin")
	agent := st.NewAgent(t, g.url, g.apply(fmt.Sprintf(`
connections: [{id: tracker, %s, tools: {echo: read}}]
agents: [{id: analyst, connections: [tracker]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, connections: {tracker: {}}}]`,
		strings.Replace(reach, "[", fmt.Sprintf(`[/bin/sh, -c, 'env > "$0"; tee -a "$0" | "$@"', %q, `, heard), 1)), "tracker"))
	agent.Header.Set("Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
	agent.Expect("ran", "tracker__echo", `{"word":"sesame"}`)
	g.signal(syscall.SIGTERM)
	<-g.ended
	wantIn(t, readFile(t, heard), `"traceparent":"00-`+traceID)
	st.Same(t, "the server inherited", regexp.MustCompile(`OTEL_\w+|REMIT_TOKEN`).FindString(readFile(t, heard)), "")

	mu.Lock()
	defer mu.Unlock()
	slices.Sort(names)
	st.Same(t, "the spans", strings.Join(names, ", "), "POST /mcp, decide, mcp tracker, record")
	wantIn(t, all, `"ours"`)
	wantIn(t, readFile(t, g.logFile), "parse headers")
	if text := all + readFile(t, g.logFile); strings.Contains(text, "sesame") {
		t.Errorf("an argument or a key is in the spans or the log: %s", text)
	}
}

func TestTracesAreOffUnlessTheyHaveSomewhereToGo(t *testing.T) {
	for variables, want := range map[string]string{
		"": "false <nil>", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=https://collector.example/traces": "true <nil>",
		"OTEL_EXPORTER_OTLP_ENDPOINT=https://collector.example OTEL_SDK_DISABLED=TRUE":           "false <nil>",
		"OTEL_EXPORTER_OTLP_ENDPOINT=https://collector.example OTEL_TRACES_EXPORTER=none":        "false <nil>",
		"OTEL_EXPORTER_OTLP_ENDPOINT=https://collector.example OTEL_EXPORTER_OTLP_PROTOCOL=grpc": "false traces go over HTTP",
		"OTEL_EXPORTER_OTLP_ENDPOINT=collector.example:4318":                                     "false the OTLP endpoint must be a URL",
	} {
		t.Run(variables, func(t *testing.T) {
			for _, variable := range append([]string{"OTEL_EXPORTER_OTLP_ENDPOINT="}, strings.Fields(variables)...) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			_, on, err := new(traceFlags).exporting() // which sends nothing
			wantIn(t, fmt.Sprint(on, " ", err), want)
		})
	}
}
