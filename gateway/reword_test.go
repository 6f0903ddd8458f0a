package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"remit/gateway/client"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

func reword(t *testing.T, o *st.Office, person *client.Client, id, at, text string) (wire.Held, error) {
	t.Helper()
	return person.EditHeld(t.Context(), id, wire.HeldEdit{Digest: o.Show(id).Digest, Wording: wire.Wording{at: text}})
}

func TestAnEditIsANewCallOfThePersons(t *testing.T) {
	o := open(t)
	task := o.Assign("analyst", "Work")
	agent := o.Worker(task)
	id := agent.Hold(create, `{"repo":"acme/app","n":1.50,"title":"Crash"}`)

	edit := st.Must(reword(t, o, o.Lead, id, "/title", `It "crashes"`))(t)
	st.Same(t, "the edit", edit.Status, "done")
	o.Ran(1)
	const sent = `{"repo":"acme/app","n":1.50,"title":"It \"crashes\""}`
	st.Same(t, "what was sent", o.Tracker.Calls()[0].Args, sent)

	entry := st.Must(o.Admin.Entry(t.Context(), edit.Decision))(t)
	st.Same(t, "its record", fmt.Sprint(entry.Kind, " ", entry.Actor, " ", entry.Issuer, " ", entry.Name, " ", entry.Outcome), "tool lead admin "+create+" done")
	st.Mentions(t, string(entry.Input), `"worded_by":"lead"`, `"id":"analyst"`, sent)

	original := st.Must(o.Lead.HeldDetail(t.Context(), id))(t)
	st.Same(t, "the original", original.Status+" "+original.ReplacedBy, "withdrawn "+edit.ID)
	_, err := o.Approve(o.Person("deputy"), id)
	st.Mentions(t, fmt.Sprint(err), "lead reworded it as held call "+edit.ID)
	o.Ran(1)

	const told = `/title now reads "It \"crashes\""`
	st.Mentions(t, agent.Call(check, about(id)).Text(), "lead reworded it", edit.ID, told)
	shown := o.Task(task)
	st.Same(t, "open calls", len(shown.Held), 0)
	st.Mentions(t, shown.Messages[len(shown.Messages)-1].Text, "approved by lead, and done", id, told)
}

func TestAnEditThatCannotRunLeavesTheOriginal(t *testing.T) {
	o := open(t)
	o.Site(`refuse contains {"rule": "site.deputy", "reason": "no"} if input.worded_by == "deputy"
refuse contains {"rule": "site.no_merges", "reason": "no"} if { input.operation == "held.approve"; input.tool == "tracker__merge" }`)
	o.Apply(o.Team("scope: [acme/app]", "scope: [acme/app, acme/lib]"))
	id, merging := o.Analyst.Hold(create, titled("Crash")), o.Analyst.Hold(merge, titled("Crash"))
	o.Analyst.Hold(create, titled("Other"))
	for _, c := range []struct{ person, id, at, text, want string }{
		{"deputy", id, "/title", "New", "403 site.deputy"},
		{"member", id, "/title", "New", "403 held.not_decider"},
		{"lead", merging, "/title", "New", "403 site.no_merges"},
		{"lead", id, "/repo", "acme/secret", "403 scope.outside"},
		{"lead", id, "/repo", "acme/lib", "422"},
		{"lead", id, "/body", "New", "422"},
		{"lead", id, "/title", "Crash", "422"},
		{"lead", id, "/title", "Other", "422"},
	} {
		st.Same(t, fmt.Sprint(c), st.Answer(reword(t, o, o.Person(c.person), c.id, c.at, c.text)), c.want)
		st.Same(t, "the original", o.Show(c.id).Status, "pending")
	}
	unseen := wire.HeldEdit{Digest: o.Show(merging).Digest, Wording: wire.Wording{"/title": "New"}}
	st.Same(t, "another call's digest", st.Answer(o.Lead.EditHeld(t.Context(), id, unseen)), "409")
	o.Ran(0)
}

func TestAnEditNeedsItsOwnApprovals(t *testing.T) {
	o := open(t)
	o.Site(`hold contains {"rule": "site.pair", "reason": "two", "approvers": {"count": 2}} if { input.kind == "tool"; input.tool == "tracker__merge" }
hold contains {"rule": "site.urgent", "reason": "sure?"} if input.args.title == "Urgent"`)
	task, deputy := o.Assign("analyst", "Work"), o.Person("deputy")
	first, second := o.Worker(task).Hold(merge, titled("One")), o.Worker(task).Hold(create, titled("Two"))

	st.Must(o.Approve(deputy, first))(t)
	pair := st.Must(reword(t, o, o.Lead, first, "/title", "Mine"))(t)
	st.Same(t, "after an approval of other words", fmt.Sprint(pair.Status, len(pair.Approvals)), "pending1")
	urgent := st.Must(reword(t, o, o.Lead, second, "/title", "Urgent"))(t)
	st.Same(t, "with a rule that nobody has seen", fmt.Sprint(urgent.Status, len(urgent.Approvals), len(urgent.Findings)), "pending0 2")
	st.Same(t, "the task's order", fmt.Sprint(o.Task(task).Held), fmt.Sprint([]string{pair.ID, urgent.ID}))
	o.Ran(0)

	st.Same(t, "approved by both", st.Must(o.Approve(deputy, pair.ID))(t).Status, "done")
	st.Same(t, "what was sent", o.Tracker.Calls()[0].Args, titled("Mine"))
	st.Same(t, "its records under the editor's name", len(o.Ledger(wire.LedgerFilter{Actor: "lead", Kind: "tool", HeldID: pair.ID})), 2)
}

func TestOfPeopleWhoDecideAtOnceOneWinsAndTheRestAreToldWho(t *testing.T) {
	o := open(t)
	names, people := []string{"lead", "deputy"}, []*client.Client{o.Lead, o.Person("deputy")}
	ran := 0
	for round := range 6 {
		id := o.Analyst.Hold(create, titled(round))
		digest, errs := o.Show(id).Digest, make([]error, 6)
		race(len(errs), func(i int) string {
			switch person := people[i%2]; (i + round) % 3 {
			case 0:
				_, errs[i] = person.Approve(t.Context(), id, wire.Approve{Digest: digest})
			case 1:
				_, errs[i] = person.EditHeld(t.Context(), id, wire.HeldEdit{Digest: digest, Wording: wire.Wording{"/title": fmt.Sprint("Edit ", round)}})
			default:
				_, errs[i] = person.Deny(t.Context(), id, "no")
			}
			return ""
		})
		var winners []string
		for i, err := range errs {
			if err == nil {
				winners = append(winners, names[i%2])
			}
		}
		st.Same(t, "winners", len(winners), 1)
		for _, err := range errs {
			if err != nil {
				st.Same(t, "the answer to the rest", st.Answer(0, err), "409")
				st.Mentions(t, err.Error(), "not pending; "+winners[0]+" ")
			}
		}
		if o.Show(id).Status != "denied" {
			ran++
		}
		o.Ran(ran)
	}
}

func TestAnUnknownOutcomeIsAcknowledgedOnce(t *testing.T) {
	o := open(t)
	o.Tracker.Handle("create_issue", func(*upstreamtest.Request) string { return `{"resultType":"later"}` })
	id := o.Analyst.Hold(create, st.InScope)
	st.Same(t, "while it is pending", st.Answer(o.Lead.Acknowledge(t.Context(), id, "Seen")), "409")
	st.Same(t, "the outcome", st.Must(o.Approve(o.Lead, id))(t).Status, "unknown")

	st.Same(t, "without a note", st.Answer(o.Lead.Acknowledge(t.Context(), id, " ")), "422")
	st.Same(t, "an admin", st.Answer(o.Admin.Acknowledge(t.Context(), id, "Seen")), "403 no_permit")
	st.Same(t, "its status", st.Must(o.Lead.Acknowledge(t.Context(), id, "The issue is there"))(t).Status, "unknown")
	_, err := o.Person("deputy").Acknowledge(t.Context(), id, "It is not")
	st.Mentions(t, fmt.Sprint(err), "lead has already looked into")

	var notes []string
	for _, e := range o.Ledger(wire.LedgerFilter{Actor: "lead", HeldID: id}) {
		notes = append(notes, e.Name+": "+e.Note)
	}
	st.Mentions(t, strings.Join(notes, "\n"), "held.acknowledge: what they found: The issue is there")
	st.Same(t, "the note", st.Must(o.Lead.HeldDetail(t.Context(), id))(t).Acknowledged.Note, "The issue is there")
	o.Ran(1)
}
