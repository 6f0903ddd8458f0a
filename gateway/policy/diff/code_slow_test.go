//go:build !race

package diff_test

import (
	"slices"
	"strings"
	"testing"

	"remit/gateway/policy"
	"remit/gateway/policy/diff"
)

func TestEachWideningOfTheRulesOnGitAndWebsitesIsPutInPlainWords(t *testing.T) {
	t.Parallel()
	rules := string(must(policy.Stock()).Files["stock/git.rego"])
	before, after := bundle(t, nil), bundle(t, map[string]string{
		"stock/git.rego": strings.NewReplacer(`"update"}`, `"update", "delete"}`, `"own"}`, `"own", "others"}`).Replace(rules),
		"site/data.yaml": `{branches: ["agent/*", "feature/*", "release/*"], web_private_networks: [10.20.0.0/16], web_ports: [8443]}`,
	})
	r := report(t, before, after, diff.Options{})
	for _, want := range []string{
		"could push to the branch release/x of acme/app",
		"could call connection__tool for the branch release/",
		"could call push_workspace, to push to the branch release/",
		"could delete the branch agent/x of acme/app",
		"could push to the branch agent/x of acme/app, discarding other people's commits",
		"could read https://docs.example.com/ at the address 10.20.0.1",
		"://docs.example.com:8443/",
	} {
		if !slices.ContainsFunc(sentences(r), func(s string) bool { return strings.Contains(s, want) }) {
			t.Errorf("want %q among %q", want, sentences(r))
		}
	}
	checkExamples(t, r, before, after)
}
