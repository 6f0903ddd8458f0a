package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"remit/gateway/mcpwire"
	"remit/gateway/server/servertest"
	"remit/gateway/wire"
)

var conformanceServerBuilt = sync.OnceValue(func() error {
	return build("github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
})

const conformanceTeam = `
connections: [{id: suite, url: %q, tools: {%s}}]
agents: [{id: analyst, connections: [suite], unprefixed: suite}]
engagements: [{agent: analyst, project: PU, supervisor: admin, connections: {suite: {}}}]
`

// conformanceEndpoint serves the Go SDK's conformance server through a gateway
// that lets every tool run under its own name.
func conformanceEndpoint(t *testing.T, stateless bool) string {
	if err := conformanceServerBuilt(); err != nil {
		t.Fatal(err)
	}
	upstream := startOnFreePort(t, func(port string) *exec.Cmd {
		cmd := exec.Command(program(t, "everything-server"), "-http=127.0.0.1:"+port, fmt.Sprint("-stateless=", stateless))
		cmd.Env = bareEnv(t)
		return cmd
	})
	g := startGateway(t)
	g.apply(fmt.Sprintf(conformanceTeam, upstream, ""))
	var policies []string
	for _, tool := range decode[wire.Review](t, g.remit("connection", "review", "suite", "--json")).Tools {
		policies = append(policies, tool.Name+": read")
	}
	token := g.apply(fmt.Sprintf(conformanceTeam, upstream, strings.Join(policies, ", ")), "suite")
	return withToken(t, g.url, token) + "/mcp"
}

// withToken returns the URL of a proxy that only adds a token, since the suite cannot send one.
func withToken(t *testing.T, target, token string) string {
	proxy := httputil.NewSingleHostReverseProxy(servertest.Must(url.Parse(target))(t))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The proxy cuts a streamed answer short if it starts before the request has been read.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Set("Authorization", "Bearer "+token)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL
}

// mustPass are the scenarios that apply to a server of tools, by revision.
var mustPass = map[string]string{
	"2025-11-25": everyRevision + " server-initialize server-session-lifecycle ping logging-set-level tools-call-with-logging",
	"2026-07-28": everyRevision + " server-stateless caching http-header-validation http-custom-header-server-validation",
}

const everyRevision = `tools-list tools-call-simple-text tools-call-image tools-call-audio tools-call-embedded-resource
	tools-call-mixed-content tools-call-error tools-call-with-progress json-schema-2020-12
	dns-rebinding-protection server-sse-multiple-streams`

// expectedFailures gives, by the start of a scenario's name, why it may fail.
var expectedFailures = map[string]string{
	"tools-call-sampling":    "a server could have the agent's model answer it, and that answer would not be judged",
	"tools-call-elicitation": "what a user typed for a server would reach it unjudged",
	"elicitation-":           "what a user typed for a server would reach it unjudged",
	"input-required-result-": "it is sampling and elicitation in another form: the second request's answers would not be judged",
}

// notOffered matches the scenarios and checks of features that the gateway does not declare.
var notOffered = regexp.MustCompile(`\b(prompts|resources?|completion)\b`)

type conformanceCheck struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Message string `json:"errorMessage"`
}

func TestConformance(t *testing.T) {
	for revision, required := range mustPass {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			scenarios := runConformance(t, revision)
			for name := range strings.FieldsSeq(required) {
				if !slices.ContainsFunc(scenarios[name], func(c conformanceCheck) bool { return c.Status == "SUCCESS" }) {
					t.Errorf("%s passed no check: %+v", name, scenarios[name])
				}
			}
			for name, checks := range scenarios {
				for _, c := range checks {
					if c.Status == "FAILURE" && !excused(name, c.ID) {
						t.Errorf("%s: %s: %s", name, c.ID, c.Message)
					}
				}
			}
		})
	}
}

func excused(scenario, check string) bool {
	for start := range expectedFailures {
		if strings.HasPrefix(scenario, start) {
			return true
		}
	}
	return !strings.HasPrefix(scenario, "tools-") && notOffered.MatchString(scenario+" "+check)
}

// runConformance runs every scenario of a revision, and returns the checks of each.
func runConformance(t *testing.T, revision string) map[string][]conformanceCheck {
	results := t.TempDir()
	cmd := nodeProgram(t, "conformance", "server", "--suite", "all", "--spec-version", revision, "--output-dir", results)
	cmd.Args = append(cmd.Args, "--url", conformanceEndpoint(t, revision >= mcpwire.Stateless))
	out, err := cmd.CombinedOutput() // it fails, for the scenarios that are excused
	scenarios := map[string][]conformanceCheck{}
	for _, file := range servertest.Must(filepath.Glob(results + "/*/checks.json"))(t) {
		name := regexp.MustCompile(`^server-(.*)-\d{4}-\d\d-\d\dT.*`).ReplaceAllString(filepath.Base(filepath.Dir(file)), "$1")
		scenarios[name] = decode[[]conformanceCheck](t, readFile(t, file))
	}
	if len(scenarios) == 0 {
		t.Fatalf("the suite left no results: %v\n%s", err, out)
	}
	return scenarios
}
