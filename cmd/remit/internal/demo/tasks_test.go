package demo

import (
	"context"
	"strings"
	"sync"
	"testing"

	"remit/gateway/client"
	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/runner"
)

// A supervisor is lead, at a demo that has a runner.
type supervisor struct {
	*client.Client
	t    *testing.T
	stop func() // the runner
}

func (r *running) supervise() supervisor {
	ctx, cancel := context.WithCancel(r.t.Context())
	var working sync.WaitGroup
	opts := runner.Options{URL: r.web.URL, Token: r.Server.RunnerToken()}
	working.Go(func() {
		if err := runner.Run(ctx, opts); err != nil {
			r.t.Error(err)
		}
	})
	stop := func() { cancel(); working.Wait() }
	r.t.Cleanup(stop)
	return supervisor{client.New(r.web.URL, r.token(wire.Holder{Person: "lead"})), r.t, stop}
}

// then waits until a task that a request has moved needs a person again, which must be with that status.
func (s supervisor) then(want wire.TaskStatus) func(wire.Task, error) wire.Task {
	return func(task wire.Task, err error) wire.Task {
		s.t.Helper()
		id := servertest.Must(task, err)(s.t).ID
		servertest.Eventually(s.t, "the task needs a person", func() bool {
			task = servertest.Must(s.Task(s.t.Context(), id, wire.TaskWait{}))(s.t)
			return task.NeedsPerson
		})
		if task.Status != want {
			s.t.Fatalf("the task is %s, want %s: %+v", task.Status, want, task)
		}
		return task
	}
}

func (s supervisor) assign(agent, title string) (wire.Task, error) {
	return s.CreateTask(s.t.Context(), wire.NewTask{Agent: agent, Project: projectID, Title: title})
}

// decide denies a task's held calls with a note, or approves them without one.
func (s supervisor) decide(task wire.Task, note string) (wire.Task, error) {
	var decisions []wire.HeldDecision
	for _, h := range servertest.Must(s.ChangeSet(s.t.Context(), task.ID))(s.t).Held {
		if note != "" {
			h.Digest = ""
		}
		decisions = append(decisions, wire.HeldDecision{ID: h.ID, Digest: h.Digest, Note: note})
	}
	_, err := s.ReviewChanges(s.t.Context(), task.ID, decisions...)
	return task, err
}

func (r *running) item(id string) *polarion.Item {
	return servertest.Must(r.pu().Item(r.t.Context(), id, polarion.Everything))(r.t)
}

func (r *running) description(id string) string { return string(r.item(id).Values["description"].JSON) }

func TestTheAnalystsSampleFollowsWhatLeadDecidesAcrossARestart(t *testing.T) {
	t.Parallel()
	d, ctx := startDemo(t, t.TempDir()), t.Context()
	lead := d.supervise()
	servertest.Same(t, "the tasks at the start", len(servertest.Must(lead.Tasks(ctx, wire.TaskFilter{}))(t)), 0)

	// Denied, it delegates nothing.
	task := lead.then(wire.TaskWaitingInput)(lead.assign("analyst", "make PU-10 testable."))
	task = lead.then(wire.TaskWaitingChanges)(lead.Comment(ctx, task.ID, "as you like"))
	task = lead.then(wire.TaskAwaitingApproval)(lead.decide(task, "that is no figure"))
	wantIn(t, task.Submission.Summary, "scripted model", "that is no figure", "I asked for no test case")
	wantIn(t, d.description("PU-10"), "a short time")

	task = lead.then(wire.TaskWaitingInput)(lead.assign("analyst", "Make PU-10 testable"))
	lead.then(wire.TaskWaitingInput)(lead.Answer(ctx, task.ID, wire.Answer{Question: "q2", Text: "beep twice"}))
	lead.stop()
	d = d.restartElsewhere()
	lead = d.supervise()
	task = lead.then(wire.TaskWaitingChanges)(lead.Answer(ctx, task.ID, wire.Answer{Question: "q1", Text: "90 s"}))
	task = lead.then(wire.TaskAwaitingApproval)(lead.decide(task, ""))
	wantIn(t, d.description("PU-10"), "for 90 s,")
	own := itemID.FindString(task.Submission.Summary)
	wantIn(t, d.description(own), "shall beep twice.")
	_, made, _ := strings.Cut(task.Submission.Summary, "tester made")
	if test := d.item(itemID.FindString(made)); test.Type != "testcase" || len(test.Steps) != 2 {
		t.Errorf("the tester made %+v", test)
	}

	// Only Teach leads to a memory.
	for i, review := range []wire.TaskReview{{Submission: 1, Feedback: "Too short."}, {Submission: 2, Feedback: "Use seconds.", Teach: true}} {
		lead.then(wire.TaskAwaitingApproval)(lead.SendBack(ctx, task.ID, review))
		servertest.Same(t, "the comments", len(d.item(own).Comments), i+1)
	}
	if memories := servertest.Must(lead.Memories(ctx, wire.MemoryFilter{}))(t); len(memories) != 1 || memories[0].Text != "Use seconds." {
		t.Errorf("the memories are %+v", memories)
	}
	wantIn(t, d.item("PU-1").Title, "Occlusion alarm")
}

func TestTheScriptSubmitsWhateverItIsAskedAndSaysWhatItDid(t *testing.T) {
	t.Parallel()
	lead := startDemo(t, t.TempDir()).supervise()
	for _, c := range []struct{ agent, title, want string }{
		{"analyst", "Improve PU-1", "Occlusion alarm"},
		{"tester", "Review the battery requirements", "Low-battery warning"},
		{"designer", `"(?) AND 警報`, "no word in it"},
		{"triager", strings.Repeat("zzzzz ", 80), "found nothing"},
		{"tester", "Write a test case for PU-999", "I could not read PU-999"},
		{"triager", "Write a test case for PU-9", "create_work_item"}, // which it is not granted
	} {
		task := lead.then(wire.TaskAwaitingApproval)(lead.assign(c.agent, c.title))
		wantIn(t, task.Submission.Headline+task.Submission.Summary, "Scripted: ", "not an AI", c.want)
		if strings.Contains(task.Submission.Summary, "Created") {
			t.Errorf("%s: %s", c.title, task.Submission.Summary)
		}
	}
	task := lead.then(wire.TaskWaitingInput)(lead.assign("triager", "List the open issues"))
	task = lead.then(wire.TaskAwaitingApproval)(lead.Answer(t.Context(), task.ID, wire.Answer{Question: "q1", Text: "none"}))
	wantIn(t, task.Submission.Summary, "I listed nothing")

	task = lead.then(wire.TaskWaitingChanges)(lead.assign("tester", "Make PU-7 measurable"))
	held := servertest.Must(lead.ChangeSet(t.Context(), task.ID))(t).Held[0]
	_, err := lead.EditHeld(t.Context(), held.ID, wire.HeldEdit{Digest: held.Digest, Wording: wire.Wording{"/value": "Within 5 s."}})
	wantIn(t, lead.then(wire.TaskAwaitingApproval)(task, err).Submission.Summary, "lead reworded it")
}
