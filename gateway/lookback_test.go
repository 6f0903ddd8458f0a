package gateway_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

// readsAll is a rule that reads all of the past, and never fires.
const readsAll = `refuse contains {"rule": "site.never", "reason": "never"} if count(input.past) > 4`

// lastPast returns a part of the past that an actor's last call was judged with.
func lastPast(t *testing.T, o *st.Office, actor, part string) string {
	t.Helper()
	entries := o.Ledger(wire.LedgerFilter{Actor: actor, Kind: "tool"})
	var in struct {
		Past map[string]jsontext.Value `json:"past"`
	}
	if err := json.Unmarshal(entries[len(entries)-1].Input, &in); err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(in.Past[part]), `"`, "")
}

func TestOnlyAllowedCallsCountAndARestartChangesNothing(t *testing.T) {
	o := open(t)
	first, second := inTask(t, o, "T-1"), inTask(t, o, "T-2")
	first.Expect("ran", get, st.InScope)
	st.Same(t, "under the stock bundle", lastPast(t, o, "analyst", "tools"), "")

	o.Site(readsAll)
	second.Expect("ran", get, st.InScope)
	first.Expect("refuse connection.block", "tracker__delete_repo", st.InScope)
	first.Call("no_such_tool", st.InScope)
	approved, reworded := first.Hold(create, titled(1)), first.Hold(create, titled(2))
	first.Hold(create, titled(3))
	first.Expect("ran", get, st.InScope)
	st.Same(t, "while they are held", lastPast(t, o, "analyst", "tools"), "[{name:tracker__get_issue,task:1,hour:2}]")

	st.Must(o.Approve(o.Lead, approved))(t)
	st.Same(t, "what an approved call sees", lastPast(t, o, "analyst", "tools"), "[{name:tracker__get_issue,task:2,hour:3}]")
	st.Must(o.Lead.EditHeld(t.Context(), reworded, wire.HeldEdit{Digest: o.Show(reworded).Digest, Wording: wire.Wording{"/title": "two"}}))(t)
	o.Agent("clerk", "HR").Expect("ran", get, st.InScope)
	for _, when := range []string{"before a restart", "after one"} {
		first.Hold(create, titled(3))
		st.Same(t, when, lastPast(t, o, "analyst", "tools"), "[{name:tracker__create_issue,task:2,hour:2},{name:tracker__get_issue,task:2,hour:3}]")
		st.Same(t, when, lastPast(t, o, "analyst", "same_tool"), "{task:2,hour:2}")
		o.Restart()
		o.Site(readsAll)
	}
	o.Advance(61 * time.Minute)
	first.Hold(create, titled(3))
	st.Same(t, "an hour later", lastPast(t, o, "analyst", "same_tool"), "{task:2,hour:0}")
}

func TestCallsAtOnceNeverPassALimitOnTheirCount(t *testing.T) {
	o := open(t)
	const limit = `refuse contains {"rule": "site.five", "reason": "five an hour"} if { input.kind == "tool"; input.past.same_tool.hour >= 5 }`
	o.Site(limit)
	tokens := []*st.Agent{o.Analyst, inTask(t, o, "T-1")}
	burst := func() string {
		return fmt.Sprint(race(24, func(i int) string { return send(t, tokens[i%2], get, st.InScope).Verdict() }))
	}
	st.Same(t, "at first", burst(), "map[ran:5 refuse site.five:19]")
	st.Same(t, "what the rule does not read", lastPast(t, o, "analyst", "tools")+lastPast(t, o, "analyst", "read"), "")
	o.Advance(60 * time.Minute)
	st.Same(t, "at the hour's end", burst(), "map[refuse site.five:24]")

	o.Advance(time.Minute)
	o.Analyst.Expect("ran", get, st.InScope)
	o.Site("")
	o.Analyst.Expect("ran", get, st.InScope)
	o.Site(limit)
	st.Same(t, "with a call that no rule was counting", burst(), "map[ran:3 refuse site.five:21]")
	o.Ran(10)
}

func TestATaskAndItsSubtasksShareOnePast(t *testing.T) {
	t.Parallel()
	c := st.StartCrew(t, server.Options{})
	c.Apply(c.Team("{tracker: {}}", "{tracker: {scope: [acme/app]}}"))
	c.Site(readsAll)
	top := c.Assign("manager", "Plan")
	delegate := func(parent, agent string) string {
		c.Worker(parent).Expect("ran", "delegate", fmt.Sprintf(`{"agent":%q,"title":"A part","description":"Do it."}`, agent))
		subtasks := c.Task(parent).Subtasks
		return subtasks[len(subtasks)-1]
	}
	child := delegate(top, "analyst")
	grandchild, sibling, stranger := delegate(child, "tester"), delegate(top, "tester"), c.Assign("tester", "Other work")
	c.Worker(grandchild).Expect("ran", "tracker__list_repos", `{}`)
	for _, when := range []string{"before a restart", "after one"} {
		for task, want := range map[string]string{top: "[tracker]", child: "[tracker]", sibling: "[tracker]", stranger: "[]"} {
			c.Worker(task).Expect("ran", "check_task", `{}`)
			st.Same(t, when, lastPast(t, c.Office, c.Task(task).Agent, "read"), "{polarion:false,git:false,web:false,connections:"+want+"}")
		}
		c.Restart()
		c.Site(readsAll)
	}
}

func TestAReadInPolarionDoesNotCountAgainstWhatItFinds(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	w.Site(`refuse contains {"rule": "site.once", "reason": "once"} if { input.past.same_tool.task >= 1; input.past.read.polarion }`)
	id := w.Write("task", "Prime the pump", "")
	st.Mentions(t, w.Analyst.Expect("ran", "query_work_items", `{"query":"type:task"}`).Text(), id)
	w.Analyst.Expect("refuse site.once", "query_work_items", `{"query":"type:task"}`)
}

func TestACallerWithNoTaskHasItsLastDay(t *testing.T) {
	o := open(t)
	o.Site(readsAll)
	o.Analyst.Expect("ran", get, st.InScope)
	inTask(t, o, "T-1").Expect("ran", get, st.InScope)
	o.Advance(24 * time.Hour)
	o.Restart()
	o.Site(readsAll)
	o.Analyst.Hold(create, titled(1))
	st.Same(t, "after a day", lastPast(t, o, "analyst", "tools"), "[{name:tracker__get_issue,task:1,hour:0}]")
	o.Advance(time.Hour)
	o.Analyst.Hold(create, titled(1))
	st.Same(t, "and an hour", lastPast(t, o, "analyst", "read"), "{polarion:false,git:false,web:false,connections:[]}")
}

func TestTheRateSurvivesARestart(t *testing.T) {
	o := open(t)
	o.Apply(o.Team("deputies: [deputy]", "calls_per_minute: 3"))
	st.Must(o.Approve(o.Lead, o.Analyst.Hold(create, st.InScope)))(t)
	o.Advance(30 * time.Second)
	o.Analyst.Expect("ran", get, st.InScope)
	o.Restart()
	o.Analyst.Expect("ran", get, st.InScope)
	o.Analyst.Expect("refuse rate.exceeded", get, st.InScope)
	o.Advance(31 * time.Second)
	o.Restart()
	o.Analyst.Expect("ran", get, st.InScope)
	o.Analyst.Expect("refuse rate.exceeded", get, st.InScope)
	o.Ran(4)
}

func TestTheExampleOfASecondApproverForMerges(t *testing.T) {
	o := open(t)
	o.Apply(o.Team("always: false}", "act: merge}"))
	o.Enforce(st.StockWithExample(t, "second_approver.rego", "merge_approvers: 2"))
	id := o.Analyst.Hold(merge, st.InScope)
	for range 2 {
		st.Same(t, "after the supervisor", st.Must(o.Approve(o.Lead, id))(t).Status, "pending")
	}
	o.Ran(0)
	st.Same(t, "after the deputy", st.Must(o.Approve(o.Person("deputy"), id))(t).Status, "done")
	st.Same(t, "another write", st.Must(o.Approve(o.Lead, o.Analyst.Hold(create, st.InScope)))(t).Status, "done")
	o.Ran(2)
}

func TestTheExampleOfAFreezeStopsCallsThatWereHeldBefore(t *testing.T) {
	o := open(t) // at nine on a Monday
	o.Enforce(st.StockWithExample(t, "freeze.rego", `freezes: [{name: the release, zone: Europe/Berlin, from: "Monday 11:00", until: "Monday 12:00"}]`))
	id := o.Analyst.Hold(create, st.InScope)
	o.Advance(time.Hour)
	st.Mentions(t, o.Analyst.Expect("refuse site.freeze", create, titled(1)).Text(), "the release until Monday 12:00 (Europe/Berlin)")
	st.Same(t, "an approval", st.Must(o.Approve(o.Lead, id))(t).Status, "stale")
	o.Ran(0)
	o.Analyst.Expect("ran", get, st.InScope)
	o.Advance(time.Hour)
	st.Must(o.Approve(o.Lead, o.Analyst.Hold(create, st.InScope)))(t)
	o.Ran(2)
}

func TestAResourceIsAReadOfItsConnection(t *testing.T) {
	o := open(t)
	o.Enforce(st.AllowEverything)
	facts := input.Facts{Kind: input.KindResource, Connection: "tracker", Content: &input.Content{Operation: input.UseRead, Name: "doc://a"}}
	read := func(task string) {
		st.Must(o.Core().Do(t.Context(), gateway.Caller{Agent: "analyst", Project: "PU", Task: task}, idle{facts}))(t)
	}
	read("T-1")
	o.Enforce(st.Deciding(`{"effect": "allow", "findings": {{"rule": "all", "reason": $"{input.past.read}"}}}`))
	read("T-2")
	for _, task := range []string{"T-1", "T-2"} { // from the ledger, and from memory
		inTask(t, o, task).Call(check, about("none"))
		st.Mentions(t, lastPast(t, o, "analyst", "read"), "connections:[tracker]")
	}
}

// idle is an action that does nothing.
type idle struct{ facts input.Facts }

func (a idle) Facts(context.Context, *roster.Snapshot) (gateway.Facts, error) {
	return gateway.Facts{Facts: a.facts}, nil
}

func (idle) Run(context.Context, *gateway.Permit) (gateway.Result, error) {
	return gateway.Result{}, nil
}
