package diff_test

import (
	"context"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/diff"
	"remit/gateway/roster"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// bundle returns the stock bundle without its tests, and with some files added or replaced.
func bundle(t testing.TB, extra map[string]string) *policy.Bundle {
	t.Helper()
	stock := must(policy.Stock())
	files := maps.Clone(stock.Files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasSuffix(name, "_test.rego") })
	for name, text := range extra {
		files[name] = []byte(text)
	}
	b, err := policy.Load(files)
	if err != nil {
		t.Fatal(err)
	}
	return b.WithTimeout(time.Minute)
}

var (
	choice = regexp.MustCompile(`«([^¦]*)¦([^»]*)»`)
	heads  = strings.NewReplacer(
		"REFUSE", `refuse contains {"rule": "site.x", "reason": "not here"}`,
		"HOLD", `hold contains {"rule": "site.x", "reason": "ask first"}`,
	)
)

// sides returns the two bundles that a change stands for. testdata/site.txtar explains the notation.
func sides(t testing.TB, change string) (before, after *policy.Bundle) {
	t.Helper()
	side := func(which string) *policy.Bundle {
		rules, data, hasData := strings.Cut(heads.Replace(choice.ReplaceAllString(change, which)), "---\n")
		files := map[string]string{"site/rules.rego": "package remit.site\n\nimport future.keywords.not\n\n" + rules}
		if hasData {
			files["site/data.yaml"] = data
		}
		return bundle(t, files)
	}
	return side("$1"), side("$2")
}

func siteChanges() []txtar.File { return must(txtar.ParseFile("testdata/site.txtar")).Files }

func report(t testing.TB, before, after *policy.Bundle, opts diff.Options) *diff.Report {
	t.Helper()
	r, err := diff.Bundles(t.Context(), before, after, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func text(r *diff.Report) string {
	var out strings.Builder
	_ = r.WriteText(&out) // a Builder does not fail
	return out.String()
}

// checkExamples judges each example from its JSON, and holds the report to the result.
func checkExamples(t rapid.TB, r *diff.Report, before, after *policy.Bundle) {
	t.Helper()
	for shift, groups := range map[diff.Shift][]diff.Group{diff.Widened: r.Widenings, diff.Narrowed: r.Narrowings, diff.OtherRules: r.OtherRules} {
		for _, g := range groups {
			e := g.Example
			if e.OldInput == nil {
				e.OldInput = e.Input
			}
			v := diff.Verdicts{
				Old: before.DecideValue(context.Background(), must(policy.ParseInput(e.OldInput)), nil),
				New: after.DecideValue(context.Background(), must(policy.ParseInput(e.Input)), nil),
			}
			asSaid := v.Old.Equal(policy.Decision{Effect: g.From, Findings: e.Old.Findings}) && v.New.Equal(policy.Decision{Effect: g.To, Findings: e.New.Findings})
			if !asSaid || v.Shift() != shift || !slices.Equal(v.Rules(), g.Rules) {
				t.Errorf("reported as %s by %v, %v → %v, but judged %v → %v: %s", shift, g.Rules, e.Old, e.New, v.Old, v.New, e.Input)
			}
		}
	}
}

// snapshot returns the roster of a team file.
func snapshot(t testing.TB, revision int64, file string) *roster.Snapshot {
	t.Helper()
	f, err := roster.Parse("team.yaml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	return roster.NewSnapshot(revision, &roster.Roster{Team: f.Team})
}

// stored returns an allowed call as the ledger would have it.
func stored(t testing.TB, id, args string) diff.Sample {
	t.Helper()
	facts := input.Facts{Kind: input.KindTool, Origin: input.FromConnection, Connection: "tracker", Tool: "get_issue", Args: must(input.ParseArgs([]byte(args)))}
	in := input.Build(reviewedTeam(), input.Caller{Agent: "analyst", Project: "PU"}, facts, time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC))
	return diff.Sample{Origin: id, Stored: must(json.Marshal(in))}
}

var reviewedTeam = sync.OnceValue(func() *roster.Snapshot {
	return roster.NewSnapshot(1, &roster.Roster{
		Team:    must(roster.Parse("team.yaml", []byte(team))).Team,
		Reviews: map[string]map[string]roster.Review{"tracker": {"get_issue": {Digest: "d1", Status: roster.Accepted}}},
	})
})

func streamOf(samples ...diff.Sample) iter.Seq2[diff.Sample, error] {
	return func(yield func(diff.Sample, error) bool) {
		for _, s := range samples {
			if !yield(s, nil) {
				return
			}
		}
	}
}

const team = `
people:
  - {id: lead, projects: [PU]}
  - {id: second, projects: [PU]}
skills:
  - {id: requirements, approved: false, tools: [ask_human]}
connections:
  - id: tracker
    url: http://127.0.0.1:9000/mcp
    scope: ["{owner}/{repo}"]
    tools:
      get_issue: read
      create_issue: approve
      delete_repo: block
      whoami: {policy: read, scope: []}
      transfer: {policy: read, scope: ["{owner}/{repo}", "{target.repo}"]}
      push_files: {policy: approve, branch: [branch]}
      merge: {policy: approve, always: false}
  - id: wiki
    url: http://127.0.0.1:9001/mcp
    tools: {search: read}
agents:
  - {id: analyst, connections: [tracker, wiki]}
  - {id: tester, connections: [tracker]}
engagements:
  - {agent: analyst, project: PU, supervisor: lead, deputies: [], budget_usd: 50, calls_per_minute: 60,
     websites: [], delegates_to: [], connections: {tracker: {scope: [acme/app]}}}
`
