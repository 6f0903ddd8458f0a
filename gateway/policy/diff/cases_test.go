package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/gateway/input"
	"remit/gateway/policy/diff"
	"remit/gateway/policy/diff/outlook"
	"remit/gateway/roster"
)

const teamWithCases = `people: [{id: lead}]
connections:
  - id: code
    command: [server]
    scope: ["{repo}"]
    forbid: [{arguments: [url], matching: .+, why: it overrides repo}]
    tools:
      find: {policy: read, scope: [], search: [query]}
      merge: {policy: approve, act: merge, pin: {argument: sha}}
      land: {policy: read, act: merge}
      pull:
        policy: block
        when:
          - {if: {method: get|list}, policy: read}
          - {if: {method: create}, policy: approve, branch: [head]}
agents: [{id: coder, connections: [code]}]
engagements: [{agent: coder, project: PU, supervisor: lead, connections: {code: {scope: [acme/app]}}}]
`

func TestAChangeToTermsByValueIsJudged(t *testing.T) {
	stock := bundle(t, nil)
	for _, c := range []struct{ from, to, want string }{
		{"get|list", "get|list|delete", "tool code__pull: refuse → allow connection.block"},
		{", branch: [head]", "", "tool code__pull: refuse → hold branch.outside"},
		{", search: [query]", "", "tool code__find: refuse → allow search.unconfined"},
		{", pin: {argument: sha}", "", "tool code__merge: refuse → hold terms.unpinned"},
		{"approve, act: merge", "read", "tool code__merge: hold → allow connection.approve,terms.every_time"},
		{"arguments: [url]", "arguments: [link]", "connection code: refuse → allow terms.forbidden"},
	} {
		before, after := snapshot(t, 1, teamWithCases), snapshot(t, 2, strings.Replace(teamWithCases, c.from, c.to, 1))
		if r := must(diff.Rosters(t.Context(), stock, before, after)); !slices.Contains(headings(r.Widenings), c.want) {
			t.Errorf("%q for %q: want the widening %q in %q", c.to, c.from, c.want, headings(r.Widenings))
		}
	}
}

func TestLosingWhatAPinReadsWidens(t *testing.T) {
	const pin = ", pin: {tool: get, pass: [number], paths: [head, base]}"
	const team = `connections: [{id: code, command: [server], tools: {get: read, pull: {policy: approve, when: [
  {if: {method: merge}, policy: approve, act: merge` + pin + `}]}}}]`
	stock := bundle(t, nil)
	for _, c := range []struct{ from, to, want string }{
		{"head, base", "base", "head"},
		{"[number]", "[other]", "base head"},
		{"merge}, policy: approve, act: merge" + pin, "merge|land}, policy: approve, act: merge", "base head"},
		{"head, base", "base, head, title", ""},
		{"approve, act: merge" + pin, "block", ""},
	} {
		var lost []string
		for _, g := range must(diff.Rosters(t.Context(), stock, snapshot(t, 1, team), snapshot(t, 2, strings.Replace(team, c.from, c.to, 1)))).Grants {
			lost = append(lost, g.Value)
		}
		if got := strings.Join(lost, " "); got != c.want {
			t.Errorf("%q for %q: got %q, want %q", c.to, c.from, got, c.want)
		}
	}
}

func TestAToolsMarkTakesInEachCase(t *testing.T) {
	r := snapshot(t, 1, teamWithCases).Roster.Clone()
	accepted := roster.Review{Status: roster.Accepted}
	r.Reviews["code"] = map[string]roster.Review{"find": accepted, "merge": accepted, "land": accepted, "pull": accepted}
	o := must(outlook.New(bundle(t, nil), roster.NewSnapshot(1, r), "coder", "PU", "work", time.Date(2030, time.March, 4, 9, 0, 0, 0, time.UTC)))
	for tool, want := range map[string]string{
		"find":  "runs; : allow",
		"merge": "held; : hold",
		"land":  "held; : hold",
		"pull":  "depends; method get|list: allow; method create: hold; any other call: refuse",
	} {
		p := o.For(t.Context(), input.Facts{Origin: input.FromConnection, Connection: "code", Tool: tool})
		got := []byte(p.Mark)
		for _, c := range p.Cases {
			got = fmt.Appendf(got, "; %s: %s", c.Target, c.Effect)
		}
		if string(got) != want {
			t.Errorf("%s: got %q, want %q", tool, got, want)
		}
	}
}
