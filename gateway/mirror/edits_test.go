package mirror_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"remit/gateway/alm"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

// redefine has someone edit an item's definition in Polarion.
func (s shop) redefine(project string, item *polarion.Item, from, to string) {
	s.t.Helper()
	text := textIn(item, alm.FieldDefinition)
	st.Mentions(s.t, text, from)
	values := polarion.Values{alm.FieldDefinition: polarion.ValueOf(polarion.Text{Type: polarion.TypePlain, Value: strings.Replace(text, from, to, 1)})}
	if err := s.As("service").Project(project).Update(s.t.Context(), item.ID, values); err != nil {
		s.t.Fatal(err)
	}
}

func (s shop) takeIn(how wire.FromPolarion) wire.TakenIn {
	s.t.Helper()
	return st.Must(s.Admin.ApplyFromPolarion(s.t.Context(), how))(s.t)
}

func (s shop) engagement(agent string) *polarion.Item {
	s.t.Helper()
	return s.only("PU", alm.TypeEngagement, agent+"/PU")
}

func TestEditsInPolarion(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	live := func(agent string) *roster.Engagement {
		e, _ := w.Core().Roster().Engagement(agent, "PU")
		return e
	}
	const supervisor = "supervisor: lead"

	run(t, w, "are none at first", func(t *testing.T, s shop) {
		st.Same(t, "edited items", lines(s.takeIn(wire.FromPolarion{}).Items), "")
		st.Same(t, "for a supervisor", st.Answer(s.Lead.ApplyFromPolarion(t.Context(), wire.FromPolarion{DryRun: true})), "403 no_permit")
	})

	run(t, w, "do nothing until an admin applies them, and are not overwritten", func(t *testing.T, s shop) {
		s.redefine("PU", s.engagement("tester"), supervisor, supervisor+"\n    websites: [example.com]")
		s.move("tester", "pause")
		item := s.engagement("tester")
		st.Mentions(t, stateOf(item)+textIn(item, alm.FieldDefinition), "paused", "example.com")
		dry := s.takeIn(wire.FromPolarion{DryRun: true})
		st.Mentions(t, lines(dry.Widenings), "example.com")
		st.Same(t, "websites", len(live("tester").Websites), 0)

		s.redefine("PU", item, "example.com", "example.org")
		st.Same(t, "after a further edit", st.Answer(s.Admin.ApplyFromPolarion(t.Context(), wire.FromPolarion{Expect: dry.Digest})), "409")
		s.takeIn(wire.FromPolarion{Expect: s.takeIn(wire.FromPolarion{DryRun: true}).Digest})
		st.Same(t, "websites", lines(live("tester").Websites), "example.org")
		st.Mentions(t, s.lastNote(wire.LedgerFilter{Name: "roster.apply"}), "done: roster revision")
		s.Apply(s.Team())
		st.Same(t, "the item keeps what a file took away", strings.Contains(textIn(s.engagement("tester"), alm.FieldDefinition), "example"), false)
	})

	run(t, w, "conflict with a change in the gateway", func(t *testing.T, s shop) {
		s.redefine("PU", s.engagement("analyst"), "100000", "7")
		s.Apply(s.Team("100000", "9"))
		st.Mentions(t, textIn(s.engagement("analyst"), alm.FieldDefinition), "calls_per_minute: 7")
		st.Same(t, "unforced", st.Answer(s.Admin.ApplyFromPolarion(t.Context(), wire.FromPolarion{})), "409")
		s.takeIn(wire.FromPolarion{Force: true})
		st.Same(t, "the rate", *live("analyst").CallsPerMinute, 7)
	})

	run(t, w, "cannot bring more than the item stands for", func(t *testing.T, s shop) {
		const more = "people: [{id: lead, roles: [admin]}]\n"
		s.redefine("PU", s.engagement("reader"), "engagements:", more+"engagements:")
		st.Same(t, "with a person in it", st.Answer(s.Admin.ApplyFromPolarion(t.Context(), wire.FromPolarion{})), "422")
		s.redefine("PU", s.engagement("reader"), more, "")
	})

	run(t, w, "are not made up by a lost answer", func(t *testing.T, s shop) {
		s.settle()
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/POOL/workitems", Drop: true, AfterApplying: true, Before: func() {
			s.Polarion.Inject(standin.Fault{Method: http.MethodGet, Path: "/POOL/workitems", Status: http.StatusBadRequest, Times: -1})
		}})
		s.Apply("agents: [{id: writer, role: First}]")
		s.stuck()
		s.Apply("agents: [{id: writer, role: Second}]")
		s.Polarion.ClearFaults()
		st.Mentions(t, textIn(s.only("POOL", alm.TypeAgent, "writer"), alm.FieldDefinition), "Second")
	})

	run(t, w, "do not bring back what was pruned", func(t *testing.T, s shop) {
		s.Prune(s.Team("  - {agent: reader", "#"))
		st.Same(t, "the state", stateOf(s.engagement("reader")), "removed")
		st.Same(t, "edited items", lines(s.takeIn(wire.FromPolarion{}).Items), "")
	})
}

func TestAnEmptyGatewayIsRebuilt(t *testing.T) {
	t.Parallel()
	s := shop{st.StartWorkshop(t, standin.Options{Quirks: standin.Quirks{IndexLag: true}}), t}
	s.Options.AllowCommands = true
	s.Restart()
	s.Apply(s.Team("get_issue: read", "get_issue: approve", "agents:", "  - {id: local, command: [/bin/false], env: {KEY: hunter2}}\nagents:") +
		`providers: [{id: company, format: openai-chat, url: "http://127.0.0.1:1/v1?key=hunter2"}]`)
	st.Must(s.Always(s.Lead, s.Analyst.Hold("tracker__get_issue", `{}`)))(t)
	s.Analyst.Expect("ran", "propose_memory", `{"text":"Say <shall>","for":"team"}`)
	st.Same(t, "items of a proposed memory", len(s.itemsOf("PU", alm.TypeMemory)), 0)
	memory := st.Must(s.Lead.Memories(t.Context(), wire.MemoryFilter{}))(t)[0]
	st.Must(s.Lead.ApproveMemory(t.Context(), memory.ID, wire.MemoryEdit{}))(t)
	s.move("tester", "pause")

	st.Mentions(t, textIn(s.only("PU", alm.TypeMemory, "Say <shall>"), "description"), "Say &lt;shall&gt;")
	st.Mentions(t, textIn(s.engagement("analyst"), "description"), "get_issue of tracker, given by lead")
	local := s.only("POOL", alm.TypeConnection, "local")
	shown := textIn(local, alm.FieldDefinition) + textIn(s.only("POOL", alm.TypeTeam, "team"), alm.FieldDefinition)
	st.Same(t, "a credential is in Polarion", strings.Contains(shown, "hunter2"), false)
	s.redefine("POOL", local, "/bin/false", "/bin/true")
	s.takeIn(wire.FromPolarion{})
	team := s.Core().Roster().Roster.Team
	st.Same(t, "the variable after an edit", team.Connections[1].Env["KEY"], "hunter2")
	s.Apply("agents: [{id: unindexed}]")
	s.settle()
	want := strings.NewReplacer("    env:\n      KEY: hunter2\n", "", "?key=hunter2", "").Replace(string(st.Must(s.Core().Roster().Roster.Team.YAML())(t)))
	if err := s.Stop(); err != nil {
		t.Fatal(err)
	}

	s.Gateway = st.Start(t, server.Options{AllowCommands: true})
	st.Must(s.Admin.SetSecret(t.Context(), "service", s.Polarion.Token("service")))(t)
	s.Apply(strings.SplitAfter(s.Team(), "\n")[0])
	s.setUp(wire.Setup{}) // too early, and yet it erases nothing
	st.Mentions(t, lines(s.takeIn(wire.FromPolarion{}).Warnings), "the variable KEY", "the query of", "a memory takes", "the secret bot-analyst is not set", "until the Polarion setup has been run")
	rebuilt := s.Core().Roster()
	st.Same(t, "the team", string(st.Must(rebuilt.Roster.Team.YAML())(t)), want)
	st.Same(t, "what is stopped", fmt.Sprint(rebuilt.Roster.Engagements), "map[tester/PU:paused]")
	s.setUp(wire.Setup{})
	st.Same(t, "items of agents", len(s.itemsOf("POOL", alm.TypeAgent)), 4)
	st.Same(t, "items of engagements", len(s.itemsOf("PU", alm.TypeEngagement)), 3)
}
