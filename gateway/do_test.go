package gateway_test

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/policy"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// noPermits is the stock bundle with its permits taken out.
func noPermits(t *testing.T) policy.Files {
	files := maps.Clone(st.Must(policy.Stock())(t).Files)
	main := string(files["main.rego"])
	st.Mentions(t, main, "stock.permit")
	files["main.rego"] = []byte(strings.ReplaceAll(main, "stock.permit", `{p | some p in stock.permit; input.operation == "policy.rollback"}`))
	return files
}

// crowd has an agent for each way of being stopped.
const crowd = `providers: [{id: company, format: google, models: {small: {input_usd: 1, output_usd: 1}}}]
people: [{id: lead}, {id: member, projects: [PU]}, {id: auditor, roles: [auditor]}]
connections:
  - {id: off, url: URL, tools: {get_issue: read}}
  - id: tracker
    url: URL
    scope: ["{repo}"]
    tools:
      {get_issue: read, create_issue: approve, delete_repo: block, merge: {policy: approve, always: false},
       push: {policy: read, branch: [branch]}, new: read, changed: read, vanished: read, narrow: read}
agents:
  - {id: analyst, connections: [tracker, "off"]}
  - {id: retired, connections: [tracker]}
  - {id: unfunded, connections: [tracker], model: "company:small"}
  - {id: stranger}
engagements:
  - {agent: analyst, project: PU, supervisor: lead, connections: {"off": {}, tracker: {scope: ["acme/**"]}}}
  - {agent: analyst, project: PAUSED, supervisor: lead, connections: {tracker: {scope: [acme/app]}}}
  - {agent: analyst, project: ENDED, supervisor: lead, connections: {tracker: {scope: [acme/app]}}}
  - {agent: analyst, project: PRUNED, supervisor: lead, connections: {tracker: {scope: [acme/app]}}}
  - {agent: analyst, project: HASTY, supervisor: lead, calls_per_minute: 1, connections: {tracker: {scope: [acme/app]}}}
  - {agent: analyst, project: LOCKED, supervisor: lead, connections: {tracker: {}}}
  - {agent: analyst, project: UNGRANTED, supervisor: lead}
  - {agent: retired, project: PU, supervisor: lead, connections: {tracker: {scope: [acme/app]}}}
  - {agent: unfunded, project: PU, supervisor: lead, connections: {tracker: {scope: [acme/app]}}}
  - {agent: stranger, project: PU, supervisor: lead, connections: {tracker: {scope: [acme/app]}}}
`

// A stopped call is one that the stock bundle does not let through.
type stopped struct{ stock, agent, tool, args string }

var stoppedCalls = []stopped{
	{"refuse agent.inactive", "retired/PU", get, ""},
	{"refuse engagement.inactive", "analyst/PAUSED", get, ""},
	{"refuse engagement.inactive", "analyst/ENDED", get, ""},
	{"refuse connection.not_granted engagement.inactive", "analyst/PRUNED", get, ""},
	{"refuse budget.none", "unfunded/PU", get, ""},
	{"refuse rate.exceeded", "analyst/HASTY", get, ""},
	{"refuse connection.inactive", "", "off__get_issue", ""},
	{"refuse connection.not_agents", "stranger/PU", get, ""},
	{"refuse connection.not_granted", "analyst/UNGRANTED", get, ""},
	{"refuse connection.block", "", "tracker__delete_repo", ""},
	{"refuse connection.no_policy", "", "tracker__unlisted", ""},
	{"refuse connection.unreviewed", "", "tracker__new", ""},
	{"refuse connection.unreviewed", "", "tracker__changed", ""},
	{"refuse connection.unreviewed", "", "tracker__vanished", ""},
	{"refuse scope.locked", "analyst/LOCKED", get, ""},
	{"refuse scope.undeclared", "", "tracker__narrow", ""},
	{"refuse scope.outside", "", get, `{"repo":"rival/app"}`},
	{"refuse scope.unfilled", "", get, `{}`},
	{"refuse scope.climbs", "", get, `{"repo":"acme/../rival"}`},
	{"refuse branch.missing", "", "tracker__push", ""},
	{"refuse branch.outside", "", "tracker__push", `{"repo":"acme/app","branch":"main"}`},
	{"refuse call.denied", "", create, titled("denied")},
	{"hold connection.approve", "", create, ""},
}

// A scene is an office in which all of stoppedCalls are stopped.
type scene struct {
	*st.Office
	agents map[string]*st.Agent
}

func setScene(t *testing.T) scene {
	s, ctx := scene{open(t), map[string]*st.Agent{}}, t.Context()
	const narrow = `{"name":"narrow","inputSchema":{"type":"object","properties":{"path":{"type":"string"}}}}`
	unlisted, team := st.OfficeTool("unlisted", ""), strings.ReplaceAll(crowd, "URL", s.Tracker.URL)
	s.Tracker.SetToolsQuietly(st.OfficeTools(narrow, unlisted, st.OfficeTool("changed", "Before."), st.OfficeTool("vanished", ""))...)
	s.Prune(team)
	s.Accept("tracker")
	s.Accept("off")
	for _, c := range stoppedCalls {
		agent, project, _ := strings.Cut(cmp.Or(c.agent, "analyst/PU"), "/")
		if s.agents[c.agent] == nil {
			s.agents[c.agent] = s.Agent(agent, project)
		}
	}
	s.Prune(without(team, "PRUNED"))
	st.Must(s.Admin.MoveAgent(ctx, "retired", "retire"))(t)
	st.Must(s.Admin.MoveEngagement(ctx, "analyst", "PAUSED", "pause"))(t)
	st.Must(s.Admin.MoveEngagement(ctx, "analyst", "ENDED", "end"))(t)
	st.Must(s.Admin.MoveConnection(ctx, "off", "disable"))(t)
	st.Must(s.Lead.Deny(ctx, s.Analyst.Hold(create, titled("denied")), "no"))(t)
	s.agents["analyst/HASTY"].Hold(create, st.InScope)
	s.Tracker.SetToolsQuietly(st.OfficeTools(narrow, unlisted, st.OfficeTool("changed", "After."), st.OfficeTool("new", ""))...)
	st.Must(s.Admin.Review(ctx, "tracker"))(t)
	return s
}

func (s scene) call(c stopped) *st.Reply {
	return s.agents[c.agent].Call(c.tool, cmp.Or(c.args, st.InScope))
}

// A stoppedOperation is a person's that the stock bundle refuses.
type stoppedOperation struct {
	stock string
	try   func() string
}

func (s scene) operations(t *testing.T) []stoppedOperation {
	ctx, member, auditor := t.Context(), s.Person("member"), s.Person("auditor")
	approve := func(person *client.Client, tool string, always bool) func() string {
		id := s.Analyst.Hold(tool, titled(tool+" to approve"))
		approval := wire.Approve{Digest: s.Show(id).Digest, Always: always}
		return func() string { return st.Answer(person.Approve(ctx, id, approval)) }
	}
	toDeny := s.Analyst.Hold(create, titled("to deny"))
	return []stoppedOperation{
		{"403 held.not_decider", approve(s.Admin, create, false)},
		{"403 held.no_standing", approve(s.Lead, merge, true)},
		{"403 held.not_decider", func() string { return st.Answer(member.Deny(ctx, toDeny, "no")) }},
		{"403 no_permit", func() string { return st.Answer(auditor.SetSecret(ctx, "key", "value")) }},
		{"403 no_permit", func() string { return st.Answer(member.HeldCalls(ctx, wire.HeldFilter{Project: "HASTY"})) }},
		{"403 no_permit", func() string { return st.Answer(s.Lead.MoveEngagement(ctx, "analyst", "ENDED", "rehire")) }},
	}
}

func TestNoRuleLivesInGo(t *testing.T) {
	s := setScene(t)
	operations, anothers := s.operations(t), about(s.Analyst.Hold(create, titled("to check")))
	other := s.agents["analyst/LOCKED"]

	for _, c := range stoppedCalls {
		st.Same(t, fmt.Sprint("stock: ", c), s.call(c).Verdict(), c.stock)
	}
	other.Expect("refuse held.not_yours", check, anothers)
	for i, op := range operations {
		st.Same(t, fmt.Sprint("stock: operation ", i), op.try(), op.stock)
	}
	s.Ran(0)

	s.Enforce(noPermits(t))
	for _, c := range stoppedCalls {
		st.Same(t, fmt.Sprint("no permits: ", c), s.call(c).Verdict(), c.stock)
	}
	s.Analyst.Expect("refuse no_permit", get, st.InScope)
	s.Analyst.Expect("refuse no_permit", check, anothers)
	st.Same(t, "no permits: tools", len(s.Analyst.Tools()), 0)
	st.Same(t, "no permits: the admin", st.Answer(s.Admin.Apply(t.Context(), wire.Apply{}, []byte("people: []"))), "403 no_permit")
	for i, op := range operations {
		st.Same(t, fmt.Sprint("no permits: operation ", i), op.try()[:3], "403")
	}
	s.Ran(0)

	s.Enforce(st.AllowEverything)
	for i, c := range stoppedCalls {
		st.Same(t, fmt.Sprint("everything: ", c), s.call(c).Verdict(), "ran")
		s.Ran(i + 1)
	}
	st.Mentions(t, other.Call(check, anothers).Text(), "still pending")
	for i, op := range operations {
		st.Same(t, fmt.Sprint("everything: operation ", i), op.try(), "ok")
	}
	s.Ran(len(stoppedCalls) + 2)
}

func TestEveryStockRefusalIsInTheTable(t *testing.T) {
	t.Parallel()
	covered := []string{
		"held.not_yours", "held.not_decider", "held.no_standing", // beside the table
		"tool.unknown",     // there is nothing to run
		"call.incomplete",  // the gateway gives these facts
		"person.unknown",   // a prune revokes the person's tokens
		"task.not_engaged", // with the tasks' own tests
	}
	for _, c := range stoppedCalls {
		covered = append(covered, c.stock)
	}
	st.CoversRefusals(t, "gateway", covered...)
}

func TestABundleThatGivesNoVerdictRefuses(t *testing.T) {
	o := open(t)
	id := o.Analyst.Hold(create, st.InScope)
	approval := wire.Approve{Digest: o.Show(id).Digest}
	const findings = `"findings": {{"rule": "r", "reason": "r"}}`
	for name, decision := range map[string]string{
		"an error":        `{"effect": "allow", ` + findings + `} if to_number(input.now) > 0`,
		"undefined":       `{"effect": "allow", ` + findings + `} if input.version == 0`,
		"true":            `true`,
		"an odd effect":   `{"effect": "ALLOW", ` + findings + `}`,
		"no findings":     `{"effect": "allow", "findings": set()}`,
		"an odd finding":  `{"effect": "allow", "findings": {"fine"}}`,
		"an endless hold": `{"effect": "hold", ` + findings + `}`,
	} {
		o.Enforce(st.Deciding(decision))
		st.Same(t, name, o.Analyst.Call(get, st.InScope).Verdict(), "refuse policy.error")
		st.Same(t, name, st.Answer(o.Lead.Approve(t.Context(), id, approval)), "403 policy.error")
		st.Same(t, name+": tools", len(o.Analyst.Tools()), 0)
	}
	o.Enforce(st.Deciding(`{"effect": "hold", "hold_hours": 1, ` + findings + `}`))
	st.Same(t, "holding a person", st.Answer(o.Lead.Approve(t.Context(), id, approval)), "403 policy.error")
	o.Ran(0)
}

func TestABundleThatTakesTooLongRefuses(t *testing.T) {
	o := open(t)
	o.Options.EvalTimeout = time.Nanosecond // from the restart on
	o.Site(`refuse contains {"rule": "site.slow", "reason": "never"} if {
		input.kind == "tool"
		some a in numbers.range(1, 9999)
		some b in numbers.range(1, 9999)
		a * b < 0
	}`)
	o.Restart()
	o.Analyst.Expect("refuse policy.timeout", get, st.InScope)
	o.Ran(0)
}

func TestShortOfSpaceOnlyPeopleCanAct(t *testing.T) {
	o := open(t)
	id := o.Analyst.Hold(create, st.InScope)
	o.Options.Store.MinFree = 1 << 62
	o.Restart()
	before := o.Core().Ledger.Head()
	st.Mentions(t, o.Analyst.Expect("error", get, st.InScope).Text(), "short of disk space")
	o.Analyst.Expect("error", create, titled("another"))
	st.Same(t, "the ledger's end", o.Core().Ledger.Head(), before)
	o.Ran(0)

	st.Same(t, "approving", st.Must(o.Approve(o.Lead, id))(t).Status, "done")
	st.Same(t, "pausing", st.Answer(o.Lead.MoveEngagement(t.Context(), "analyst", "PU", "pause")), "ok")
	st.Same(t, "reading", st.Must(o.Lead.Entries(t.Context(), wire.LedgerFilter{}, 1))(t)[0].Name, "engagement.pause")
}
