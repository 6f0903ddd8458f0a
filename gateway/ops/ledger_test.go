package ops_test

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/client"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// busyInBoth gives PU and HR a held call and a standing approval each, and returns HR's hold.
func busyInBoth(t *testing.T, o *st.Office) wire.Held {
	st.Must(o.Always(o.Lead, o.Analyst.Hold(create, st.InScope)))(t)
	return st.Must(o.Always(o.Person("outsider"), o.Agent("clerk", "HR").Hold(create, st.InScope)))(t)
}

// projectsSeen returns the projects that turn up in each of a person's lists.
func projectsSeen(t *testing.T, person *client.Client) string {
	ctx, lists := t.Context(), [4]map[string]bool{{}, {}, {}, {}}
	for _, h := range st.Must(person.HeldCalls(ctx, wire.HeldFilter{}))(t) {
		lists[0][h.Project] = true
	}
	for _, e := range st.Must(person.Engagements(ctx, ""))(t) {
		lists[1][e.Project] = true
	}
	for _, a := range st.Must(person.Standing(ctx, ""))(t) {
		lists[2][a.Project] = true
	}
	for _, e := range st.Must(person.Entries(ctx, wire.LedgerFilter{}, 1000))(t) {
		lists[3][e.Project] = true
	}
	var seen []string
	for _, list := range lists {
		seen = append(seen, strings.Join(slices.Sorted(maps.Keys(list)), ","))
	}
	return strings.Join(seen, " ")
}

func refusedInHR(t *testing.T, person *client.Client, held wire.Held, want string) {
	ctx := t.Context()
	st.Same(t, "its hold", st.Answer(person.Held(ctx, held.ID)), want)
	st.Same(t, "its decision", st.Answer(person.Entry(ctx, held.Decision)), want)
	st.Same(t, "its holds", st.Answer(person.HeldCalls(ctx, wire.HeldFilter{Project: "HR"})), want)
	st.Same(t, "its ledger", st.Answer(person.Entries(ctx, wire.LedgerFilter{Project: "HR"}, 1)), want)
	st.Same(t, "its export", st.Answer(person.Export(ctx, wire.LedgerFilter{Project: "HR"}, false)), want)
	st.Same(t, "its engagements", st.Answer(person.Engagements(ctx, "HR")), want)
	st.Same(t, "by the hold's id", len(st.Must(person.Entries(ctx, wire.LedgerFilter{HeldID: held.ID}, 1))(t)), 0)
	st.Same(t, "by the agent", len(st.Must(person.HeldCalls(ctx, wire.HeldFilter{Agent: "clerk"}))(t)), 0)
}

func TestNobodySeesIntoAnotherProject(t *testing.T) {
	o := open(t)
	held := busyInBoth(t, o)
	for _, id := range []string{"lead", "deputy", "member"} {
		person := o.Person(id)
		st.Same(t, id, projectsSeen(t, person), "PU PU PU PU")
		refusedInHR(t, person, held, "403 no_permit")
	}
	st.Same(t, "an auditor", projectsSeen(t, o.Person("auditor")), "HR,PU HR,PU HR,PU ,HR,PU")
}

func TestLeavingOutTheFilterDoesNotOpenAClosedProject(t *testing.T) {
	o := open(t)
	held, auditor := busyInBoth(t, o), o.Person("auditor")
	o.Site(`refuse contains {"rule": "site.closed", "reason": "HR is closed to auditors"} if {
		input.project == "HR"
		"auditor" in input.person.roles
	}`)
	refusedInHR(t, auditor, held, "403 site.closed")
	st.Same(t, "lists", projectsSeen(t, auditor), "PU PU PU ,PU")
	export := st.Must(auditor.Export(t.Context(), wire.LedgerFilter{Kind: "tool"}, false))(t)
	defer export.Close()
	var actors []string
	for entry, err := range client.ReadEntries(export) {
		actors = append(actors, st.Must(entry, err)(t).Actor)
	}
	st.Same(t, "the export", fmt.Sprint(actors), "[analyst analyst]")
}

func TestLedgerFiltersSelectDecisions(t *testing.T) {
	o := open(t)
	worker, clerk := st.NewAgent(t, o.URL, o.Token(wire.Holder{Agent: "analyst", Project: "PU", Task: "T-1"})), o.Agent("clerk", "HR")
	o.Analyst.Expect("ran", get, st.InScope)
	o.Advance(time.Hour)
	then := o.Core().Now()
	held := worker.Call(create, st.InScope).Result.Meta.Decision
	o.Advance(time.Hour)
	clerk.Expect("refuse scope.outside", get, `{"repo":"rival/app"}`)
	id := st.Must(strconv.ParseInt(held.ID, 10, 64))(t)

	for f, want := range map[wire.LedgerFilter]string{
		{}:                      "refuse hold allow",
		{Actor: "analyst"}:      "hold allow",
		{Project: "HR"}:         "refuse",
		{Task: "T-1"}:           "hold",
		{Name: get}:             "refuse allow",
		{Effect: "allow"}:       "allow",
		{Rule: "scope.outside"}: "refuse",
		{HeldID: held.HeldID}:   "hold",
		{From: then}:            "refuse hold",
		{To: then}:              "allow",
		{After: id}:             "refuse",
		{Before: id}:            "allow",
		{Before: 1}:             "",
	} {
		f.Kind = "tool"
		var listed, exported []string
		for _, e := range st.Must(o.Admin.Entries(t.Context(), f, 10))(t) {
			listed = append(listed, e.Effect)
		}
		for _, e := range slices.Backward(o.Ledger(f)) {
			exported = append(exported, e.Effect)
		}
		st.Same(t, fmt.Sprintf("listing %+v", f), strings.Join(listed, " "), want)
		st.Same(t, fmt.Sprintf("exporting %+v", f), strings.Join(exported, " "), want)
	}
	st.Same(t, "with a limit", len(st.Must(o.Admin.Entries(t.Context(), wire.LedgerFilter{}, 2))(t)), 2)
}

func TestEveryLineOfAnExportHasThePromisedFields(t *testing.T) {
	o := open(t)
	held := busyInBoth(t, o)
	export := st.Must(o.Admin.Export(t.Context(), wire.LedgerFilter{}, false))(t)
	defer export.Close()
	var last string
	for line := range strings.Lines(string(st.Must(io.ReadAll(export))(t))) {
		var e map[string]any
		st.Same(t, "decoding a line", json.Unmarshal([]byte(line), &e), nil)
		for field := range strings.FieldsSeq("id time actor project task targets effect rules bundle roster held_id decided_by outcome input") {
			if e[field] == nil {
				t.Fatalf("%s is missing from %s", field, line)
			}
		}
		if e["name"] == create {
			last = fmt.Sprintln(e["actor"], e["project"], e["targets"], e["effect"], e["rules"], e["held_id"], e["decided_by"], e["outcome"])
		}
	}
	st.Same(t, "the approved call", last, "clerk HR [acme/app] allow [connection.approved] "+held.ID+" outsider done\n")
}

func TestAFollowerIsCutOffWhenItsRightsEnd(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *st.Office, wire.Token){
		"token": func(t *testing.T, o *st.Office, token wire.Token) {
			st.Must(o.Admin.RevokeToken(t.Context(), token.ID))(t)
		},
		"role": func(_ *testing.T, o *st.Office, _ wire.Token) { o.Apply("people: [{id: auditor}]") },
	} {
		t.Run(name, func(t *testing.T) {
			o := open(t)
			token := st.Must(o.Admin.CreateToken(t.Context(), wire.NewToken{Holder: wire.Holder{Person: "auditor"}}))(t)
			export := st.Must(client.New(o.URL, token.Token).Export(t.Context(), wire.LedgerFilter{Kind: "tool"}, true))(t)
			defer export.Close()
			o.Analyst.Hold(create, st.InScope)
			var seen []string
			for entry, err := range client.ReadEntries(export) {
				if err != nil {
					seen = append(seen, "broken off")
					break
				}
				if seen = append(seen, entry.Name); entry.Name == get {
					break
				}
				end(t, o, token)
				o.Analyst.Expect("ran", get, st.InScope)
			}
			st.Same(t, "seen", strings.Join(seen, ", "), create+", broken off")
		})
	}
}
