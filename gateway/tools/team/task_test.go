package team_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

func TestAnOutsideClientTakesATaskToApproval(t *testing.T) {
	c, ctx := open(t), t.Context()
	id := c.Assign("manager", "Specify the alarm")
	j := job{c.Worker(id), id}
	brief := j.news()
	st.Mentions(t, brief, "You are manager (Project manager)", "Be thorough.", "- analyst (Requirements engineer)", "tracker: acme/app",
		"Your task, from the person lead:\n  Specify the alarm")
	lacks(t, brief, "Cut corners.")
	c.Stands(id, wire.TaskRunning)

	j.do("ask_human", `{"questions":[{"question":"How long?","options":["2 minutes","5 minutes"]},"How loud?"]}`)
	asked := c.Stands(id, wire.TaskWaitingInput).Questions
	st.Same(t, "the options", strings.Join(asked[0].Options, ", "), "2 minutes, 5 minutes")
	c.needsPerson(id, true)
	c.answer(id, asked[1].ID, "Quite")
	c.Stands(id, wire.TaskWaitingInput)
	st.Same(t, "answering it again", st.Answer(c.Lead.Answer(ctx, id, wire.Answer{Question: asked[1].ID, Text: "Very"})), "409")
	c.Restart()
	c.answer(id, asked[0].ID, "3 minutes")
	st.Mentions(t, j.news(), "is running", "An answer, from the person lead:\n  Question: How long?\n  Answer: 3 minutes", "Answer: Quite")
	st.Mentions(t, j.news(), "nothing new")

	j.do("submit_for_approval", `{"headline":"First","summary":"A draft.","questions":["Keep the old one?"]}`)
	c.answer(id, c.Stands(id, wire.TaskAwaitingApproval).Questions[0].ID, "No")
	st.Mentions(t, j.news(), "is running", "submit again")
	j.do("submit_for_approval", result)
	st.Must(c.Lead.SendBack(ctx, id, wire.TaskReview{Submission: 2, Feedback: "Give units.", Teach: true}))(t)
	st.Mentions(t, j.news(), "Give units.", "propose_memory")
	j.do("submit_for_approval", `{"headline":"Third","summary":"With units.","questions":["Anything else?"]}`)

	st.Same(t, "approving an earlier submission", st.Answer(c.Lead.ApproveTask(ctx, id, 2)), "409")
	st.Same(t, "approving as it is", st.Must(c.Lead.ApproveTask(ctx, id, 3))(t).Status, wire.TaskDone)
	c.needsPerson(id, false)
	st.Mentions(t, j.news(), "is done")
	st.Mentions(t, j.do("check_task", `{"all":true}`), "Specify the alarm", "Give units.")
	st.Same(t, "cancelling it now", st.Answer(c.Lead.CancelTask(ctx, id, "")), "409")
}

func TestCheckTaskWaitsForNews(t *testing.T) {
	c := open(t)
	j := c.start("analyst")
	heard := make(chan string)
	go func() {
		reply, _ := j.Send(t.Context(), st.CallMessage("check_task", `{"wait":50}`))
		heard <- reply.Text()
	}()
	st.Must(c.Person("member").Comment(t.Context(), j.id, "Mind the units."))(t)
	st.Mentions(t, <-heard, "from the person member:\n  Mind the units.")
}

func TestOnlyADecidersCommentAnswers(t *testing.T) {
	c := open(t)
	j := c.start("analyst")
	j.do("ask_human", `{"questions":["May I?"]}`)
	st.Same(t, "after a member's", st.Must(c.Person("member").Comment(t.Context(), j.id, "Surely."))(t).Status, wire.TaskWaitingInput)
	st.Same(t, "after the supervisor's", st.Must(c.Lead.Comment(t.Context(), j.id, "Yes."))(t).Status, wire.TaskRunning)
	st.Mentions(t, j.news(), "A message, from the person member", "An answer, from the person lead")
}

func TestAChangeSetIsDecidedTogether(t *testing.T) {
	c, ctx := open(t), t.Context()
	j := c.start("analyst")
	ids := []string{j.Hold(createIssue, issue(1)), j.Hold(createIssue, issue(2)), j.Hold(createIssue, issue(3)), j.Hold(createIssue, issue(4))}
	j.do("check_held_call", `{"id":"`+ids[3]+`","withdraw":true}`)
	c.Stands(j.id, wire.TaskWaitingChanges)
	c.needsPerson(j.id, true)
	c.Advance(1000 * time.Hour) // a task's holds do not expire
	set := st.Must(c.Lead.ChangeSet(ctx, j.id))(t).Held
	st.Same(t, "in order", slices.EqualFunc(set, ids[:3], func(h wire.Held, id string) bool { return h.ID == id }), true)

	approve := func(i int) wire.HeldDecision { return wire.HeldDecision{ID: set[i].ID, Digest: set[i].Digest} }
	for want, wrong := range map[string]wire.HeldDecision{
		"422": {ID: ids[1]}, "409": {ID: ids[1], Digest: set[0].Digest},
	} {
		st.Same(t, "a request that does not fit", st.Answer(c.Lead.ReviewChanges(ctx, j.id, approve(0), wrong)), want)
	}
	c.Ran(0)
	st.Must(c.Lead.ReviewChanges(ctx, j.id, approve(2), wire.HeldDecision{ID: ids[1], Note: "Not that."}, approve(0)))(t)
	st.Same(t, "what ran", c.Tracker.Calls()[0].Args+c.Tracker.Calls()[1].Args, issue(1)+issue(3))
	st.Mentions(t, j.news(), "is running", "Held call "+ids[0], "approved by lead, and done", "denied by lead, so do not repeat it. Their note: Not that.")
	j.Expect("refuse call.denied", createIssue, issue(2))
	j.do("submit_for_approval", result)
}

func TestCancellingEndsAllThatIsOpen(t *testing.T) {
	c, ctx := open(t), t.Context()
	manager := c.start("manager")
	analyst := c.take(manager.delegate("analyst", ""))
	blocked, tester := manager.delegate("tester", analyst.id), analyst.delegate("tester", "")
	held := []string{manager.Hold(createIssue, issue(1)), analyst.Hold(createIssue, issue(2))}
	st.Must(c.Lead.CancelTask(ctx, manager.id, "Not needed."))(t)
	for _, id := range []string{manager.id, analyst.id, blocked, tester} {
		st.Same(t, "what is left open", len(c.Stands(id, wire.TaskCancelled).Held)+len(c.Task(id).Subtasks), 0)
	}
	for _, id := range held {
		st.Same(t, "the held call", c.Show(id).Status, "withdrawn")
	}
	analyst.Expect("refuse task.closed", "tracker__get_issue", st.InScope)
	st.Mentions(t, manager.news(), "is cancelled", "Not needed.")
	c.Ran(0)
}

func TestBadInputNamesItsCause(t *testing.T) {
	c, ctx := open(t), t.Context()
	for cause, n := range map[string]wire.NewTask{
		"the title cannot be empty": {Agent: "analyst", Project: "PU", Title: " "},
		"the limit is 32768":        {Agent: "analyst", Project: "PU", Title: "Work", Description: strings.Repeat("x", tasks.MaxText+1)},
		"does not work in PU":       {Agent: "nobody", Project: "PU", Title: "Work"},
	} {
		_, err := c.Lead.CreateTask(ctx, n)
		st.Mentions(t, st.Answer(0, err)+" "+err.Error(), cause)
	}
	j := c.start("analyst")
	st.Same(t, "a token for another agent's task", st.Answer(c.Admin.CreateToken(ctx, wire.NewToken{Holder: wire.Holder{Agent: "tester", Project: "PU", Task: j.id}})), "422")
	st.Same(t, "approving no result", st.Answer(c.Lead.ApproveTask(ctx, j.id, 0)), "409")
	st.Mentions(t, j.Expect("error", "submit_for_approval", `{"headline":"","summary":"All"}`).Text(), "headline cannot be empty")
	st.Mentions(t, j.Expect("error", "delegate", delegation("tester", j.id)).Text(), "one of your sub-tasks")
	ten := `{"questions":[` + strings.Repeat(`"Why?",`, 9) + `"Why?"]}`
	j.do("ask_human", ten)
	j.do("ask_human", ten)
	st.Mentions(t, j.Expect("error", "ask_human", ten).Text(), "20 questions")
	j.do("submit_for_approval", result)
	st.Same(t, "sending back with no feedback", st.Answer(c.Lead.SendBack(ctx, j.id, wire.TaskReview{Submission: 1})), "422")
}

func TestAChangeThatSyncsTooLateIsNotSaidToHaveFailed(t *testing.T) {
	t.Parallel()
	var g atomic.Pointer[gateway.Gateway]
	var id string
	answered := make(chan struct{})
	c := crew{st.StartCrew(t, server.Options{SyncTimeout: 2 * time.Second, Store: store.Options{Commit: func(commit func() error) error {
		err := commit()
		if g := g.Load(); g != nil {
			if subs, _ := g.Tasks.List(tasks.Filter{TaskFilter: wire.TaskFilter{Parent: id}}); len(subs) > 0 {
				<-answered
			}
		}
		return err
	}}}), t}
	manager := c.start("manager")
	id = manager.id
	g.Store(c.Core())
	text := manager.Call("delegate", delegation("analyst", "")).Text()
	close(answered)
	st.Mentions(t, text, "may or may not have run")
}
