//go:build !race

package rules_test

import (
	"fmt"
	"testing"
	"time"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestMain(m *testing.M) { ct.Main(m) }

const (
	firstRules = `# METADATA
# description: Nobody pushes while the release is frozen.
refuse contains {"rule": "site.freeze", "reason": "pushes wait until the release is out"} if {
	input.kind == "tool"
	input.tool == "tracker__push"
}
`
	secondRules = `# METADATA
# description: Issues are read with <b>a person's</b> consent.
hold contains {"rule": "site.reads", "reason": $"{input.agent.id} needs consent to read issues"} if {
	input.kind == "tool"
	_reads
}

_reads if input.tool == "tracker__get_issue"
`
	markup = `<img src=x onerror=alert(1)>`
	pushed = `{"repo":"acme/app","branch":"agent/fix"}`
)

// An office has had two bundles of its own, on 5 and 7 March, and a wider roster since the 7th.
type office struct {
	*st.Office

	first, second string // the bundles, as pages name them
	frozen        string // a push that the first refused
	read          string // a read that the first allowed, and the second would hold
	outside       string // a call outside the agent's scope, with markup in it
}

func openOffice(t testing.TB) *office {
	t.Helper()
	const day = 24 * time.Hour
	o := &office{Office: st.StartOffice(t, server.Options{})}
	o.Apply(o.Team(`    scope: ["{repo}"]`, "    scope: [\"{repo}\"]\n    git: "+o.Tracker.URL))
	o.Advance(day)
	o.first = o.site(firstRules)
	o.frozen = o.call("refuse site.freeze", "tracker__push", pushed)
	o.call("refuse site.freeze", "tracker__push", pushed)
	o.read = o.call("", "tracker__get_issue", st.InScope)
	o.outside = o.call("", "tracker__get_issue", fmt.Sprintf(`{"repo":%q}`, markup))
	o.Advance(2 * day)
	o.Apply(`engagements: [{agent: analyst, project: PU, supervisor: lead, websites: [docs.example.com], connections: {tracker: {scope: [acme/app, acme/billing]}}}]`)
	o.second = o.site(secondRules)
	o.Advance(day)
	return o
}

func (o *office) site(rules string) string {
	o.Site(rules)
	return o.inForce()
}

func (o *office) inForce() string { return o.Core().Bundle().Revision[:12] }

// call returns the id of the call's decision.
func (o *office) call(want, tool, args string) string {
	if want == "" {
		o.Analyst.Call(tool, args)
	} else {
		o.Analyst.Expect(want, tool, args)
	}
	calls := o.Ledger(wire.LedgerFilter{Actor: "analyst"})
	return calls[len(calls)-1].ID
}

// settled waits for the part of a page that comes later, as someone without script does.
func settled(p *ct.Page) *ct.Page {
	if len(p.All("a[data-later]")) > 0 {
		p = p.Follow("Wait for the result")
	}
	return p.Is(200).Lacks("could not be worked out", "Wait for the result")
}
