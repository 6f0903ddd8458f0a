package servertest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/gateway/policy"
)

// Deciding returns a bundle that lets the policy be rolled back, as every bundle
// must, and gives that decision on all else.
func Deciding(decision string) policy.Files {
	return policy.Files{"main.rego": []byte(`package remit

decision := {"effect": "allow", "findings": {{"rule": "way_back", "reason": "it must be"}}} if {
	input.operation == "policy.rollback"
} else := ` + decision + "\n")}
}

// AllowEverything is a bundle under which whatever still does not run is stopped by Go.
var AllowEverything = Deciding(`{"effect": "allow", "findings": {{"rule": "all", "reason": "anything goes"}}}`)

// refusalsTestedIn says which package shows that each stock file's refusals exist only in Rego.
// Those of a file that is not named are the gateway package's to show.
var refusalsTestedIn = map[string]string{
	"grants": "items", "polarion": "items", "workflow": "items", "writes": "items",
	"chat": "team", "delegation": "team", "tasks": "team", "runs": "dispatch", "models": "model",
	"content": "mcp", "terms": "preset", "git": "git", "web": "web", "workspace": "workspace",
}

var refusal = regexp.MustCompile(`(?m)^refuse contains \{\s*"rule": "([^"]+)"`)

// CoversRefusals fails a package's test unless verdicts name each stock refusal that is that package's to test.
func CoversRefusals(t testing.TB, pkg string, verdicts ...string) {
	t.Helper()
	covered, found := strings.Fields(strings.Join(verdicts, " ")), 0
	for name, rules := range Must(policy.Stock())(t).Files {
		if owner := refusalsTestedIn[strings.TrimSuffix(strings.TrimPrefix(name, "stock/"), ".rego")]; owner != pkg && (owner != "" || pkg != "gateway") {
			continue
		}
		for _, rule := range refusal.FindAllStringSubmatch(string(rules), -1) {
			if found++; !slices.Contains(covered, rule[1]) {
				t.Errorf("no call is stopped by %s", rule[1])
			}
		}
	}
	if found == 0 {
		t.Errorf("the stock bundle has no refusals for %s", pkg)
	}
}
