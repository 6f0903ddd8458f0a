package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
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
engagements: [{agent: analyst, project: PU, supervisor: admin, calls_per_minute: 100000, connections: {suite: {resources: ["test://**"], prompts: ["*"]}}}]
`

// conformanceEndpoint serves the Go SDK's conformance server through a gateway
// that grants every tool, resource and prompt under its own name.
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

// A shortfall is a way in which a scenario does not pass, on purpose.
type shortfall struct {
	outcome string // as howItEnded words it
	why     string
}

var (
	sampling    = shortfall{"fails", "a server could have the agent's model answer it, and that answer would not be judged"}
	elicitation = shortfall{"fails", "what a user typed for a server would reach it unjudged"}
	moreInput   = shortfall{"fails", "input_required is sampling, elicitation and roots in another form: the answers would not be judged"}
	longCalls   = shortfall{"fails", "the tasks extension is not declared: a call would go on, and take input, past its record"}
	skills      = shortfall{"skips", "the skills extension is not declared: an agent's skills are those that a person approved"}
)

// extensions stands for the scenarios that belong to no revision.
const extensions = "extension"

// baseline has, by revision, each scenario that does not simply pass.
var baseline = map[string]map[string]shortfall{
	"2025-11-25": {
		"tools-call-sampling":          sampling,
		"tools-call-elicitation":       elicitation,
		"elicitation-sep1034-defaults": elicitation,
		"elicitation-sep1330-enums":    elicitation,
		"server-session-lifecycle":     {"skips", "the gateway keeps no sessions, so it answers DELETE with 405, as MCP allows"},
		"server-sse-polling":           {"skips", "the gateway never breaks off a stream for the client to resume"},
	},
	mcpwire.Stateless: {
		"server-stateless": {
			"warns of sep-2575-server-sends-tools-list-changed-on-subscription",
			"a tool that a server adds is not offered until it is reviewed, and is announced then",
		},
		"input-required-result-basic-elicitation":       moreInput,
		"input-required-result-basic-sampling":          moreInput,
		"input-required-result-basic-list-roots":        moreInput,
		"input-required-result-request-state":           moreInput,
		"input-required-result-multiple-input-requests": moreInput,
		"input-required-result-multi-round":             moreInput,
		"input-required-result-non-tool-request":        moreInput,
		"input-required-result-result-type":             moreInput,
		"input-required-result-tampered-state":          moreInput,
		"input-required-result-capability-check":        moreInput,
		"input-required-result-missing-input-response":  {"warns of sep-2322-missing-response-rerequests", moreInput.why},
		"input-required-result-validate-input":          {"warns of sep-2322-error-on-protocol-error, sep-2322-validate-input-responses", moreInput.why},
	},
	extensions: {
		"tasks-lifecycle":              longCalls,
		"tasks-capability-negotiation": longCalls,
		"tasks-wire-fields":            longCalls,
		"tasks-request-state-removal":  longCalls,
		"tasks-mrtr-input":             longCalls,
		"tasks-mrtr-composition":       longCalls,
		"tasks-request-headers":        longCalls,
		"tasks-dispatch-and-envelope":  longCalls,
		"tasks-required-task-error":    longCalls,
		"tasks-status-notifications":   {"skips", "the suite skips it for every server"},
		"sep-2640-skills-directory":    skills,
		"sep-2640-skills-enumeration":  skills,
		"sep-2640-skills-manifest":     skills,
	},
}

type conformanceCheck struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Message string `json:"errorMessage"`
}

// TestConformance runs every scenario that the suite has for a server. Each must end as the baseline says, neither worse nor better.
func TestConformance(t *testing.T) {
	t.Parallel()
	catalogue := string(servertest.Must(nodeProgram(t, "conformance", "list", "--server").Output())(t))
	for revision, parts := range map[string][]string{"2025-11-25": {"2025-11-25"}, mcpwire.Stateless: {mcpwire.Stateless, extensions}} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			endpoint := conformanceEndpoint(t, revision >= mcpwire.Stateless)
			for _, part := range parts {
				compareWithBaseline(t, catalogue, part, runConformance(t, endpoint, part))
			}
		})
	}
}

func compareWithBaseline(t *testing.T, catalogue, revision string, ran map[string][]conformanceCheck) {
	left := maps.Clone(baseline[revision])
	scenarios := regexp.MustCompile(`- (\S+) \[.*`+revision+`.*]`).FindAllStringSubmatch(catalogue, -1)
	for _, scenario := range scenarios {
		name := scenario[1]
		if got, want := howItEnded(ran[name]), cmp.Or(left[name].outcome, "passes"); got != want {
			t.Errorf("%s %s, and the baseline says that it %s (%s): %+v", name, got, want, left[name].why, ran[name])
		}
		delete(left, name)
	}
	if len(left) > 0 {
		t.Errorf("the suite has no %v for %s", slices.Sorted(maps.Keys(left)), revision)
	}
	t.Logf("%s: %d scenarios, of which the baseline has %d", revision, len(scenarios), len(baseline[revision]))
}

func howItEnded(checks []conformanceCheck) string {
	ids := map[string][]string{}
	for _, c := range checks {
		ids[c.Status] = append(ids[c.Status], c.ID)
	}
	switch {
	case len(checks) == 0:
		return "is missing"
	case ids["FAILURE"] != nil:
		return "fails"
	case ids["WARNING"] != nil:
		return "warns of " + strings.Join(slices.Sorted(slices.Values(ids["WARNING"])), ", ")
	case ids["SKIPPED"] != nil || ids["SUCCESS"] == nil:
		return "skips"
	}
	return "passes"
}

// runConformance runs every scenario of a revision, and returns the checks of each.
func runConformance(t *testing.T, endpoint, revision string) map[string][]conformanceCheck {
	results := t.TempDir()
	cmd := nodeProgram(t, "conformance", "server", "--suite", "all", "--url", endpoint, "--output-dir", results)
	if revision != extensions { // which run only when no revision is named
		cmd.Args = append(cmd.Args, "--spec-version", revision)
	}
	out, err := cmd.CombinedOutput() // it fails, for the scenarios that are expected to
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
