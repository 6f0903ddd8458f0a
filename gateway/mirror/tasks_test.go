package mirror_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/gateway/alm"
	"remit/gateway/client"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

// itemsOf returns a project's items of a type, whether or not the index lags.
func (s shop) itemsOf(project, itemType string) (items []*polarion.Item) {
	s.t.Helper()
	s.settle()
	s.Polarion.FlushIndex()
	p := s.As("service").Project(project)
	for _, id := range st.Must(p.SearchAll(s.t.Context(), "type:"+itemType))(s.t) {
		items = append(items, st.Must(p.Item(s.t.Context(), id, polarion.Everything))(s.t))
	}
	return items
}

// only returns the one item with that type and title.
func (s shop) only(project, itemType, title string) *polarion.Item {
	s.t.Helper()
	items := slices.DeleteFunc(s.itemsOf(project, itemType), func(item *polarion.Item) bool { return item.Title != title })
	st.Same(s.t, "items called "+title, len(items), 1)
	return items[0]
}

func textIn(item *polarion.Item, field string) string {
	text, _ := polarion.As[polarion.Text](item.Values[field])
	return text.Value
}

func stateOf(item *polarion.Item) string { return item.Values[alm.FieldState].String() }

func TestATaskIsAnItem(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{Quirks: standin.Quirks{IndexLag: true}})
	w.Apply(w.Team("add_image,", "ask_human, submit_for_approval, delegate, add_image,", "calls_per_minute:", "delegates_to: [tester], calls_per_minute:"))

	run(t, w, "with its state and its history", func(t *testing.T, s shop) {
		id := s.Assign("analyst", "History")
		agent := s.Worker(id)
		agent.Expect("ran", "ask_human", `{"questions":[{"question":"Which <b>pump</b>?"}]}`)
		st.Same(t, "the state", stateOf(s.only("PU", alm.TypeTask, "History")), "waiting_input")
		st.Must(s.Lead.Answer(t.Context(), id, wire.Answer{Question: "q1", Text: "The small one"}))(t)
		s.deny(agent.Hold("update_field", fmt.Sprintf(`{"id":%q,"field":"title","value":"New"}`, s.Write("risk", "Old", ""))), "Leave it")
		agent.Expect("ran", "submit_for_approval", `{"headline":"First","summary":"Done"}`)
		st.Must(s.Lead.SendBack(t.Context(), id, wire.TaskReview{Submission: 1, Feedback: "Shorter"}))(t)
		agent.Expect("ran", "submit_for_approval", `{"headline":"Second","summary":"Done"}`)
		st.Must(s.Lead.ApproveTask(t.Context(), id, 2))(t)

		item := s.only("PU", alm.TypeTask, "History")
		st.Same(t, "the task's item", s.Task(id).Item, item.ID)
		st.Same(t, "the state", stateOf(item), "done")
		st.Mentions(t, string(item.Values["hyperlinks"].JSON), s.URL+"/tasks/"+id)
		want := [][2]string{
			{"service", "Which &lt;b&gt;pump&lt;/b&gt;?"},
			{"lead", "The small one"},
			{"lead", "Denied by lead"},
			{"service", "First"},
			{"lead", "Shorter"},
			{"service", "Second"},
			{"lead", "Approved."},
		}
		for i, c := range s.comments(item.ID, len(want)) {
			st.Same(t, "the author of "+c.Text.Value, c.Author, want[i][0])
			st.Mentions(t, c.Text.Value, want[i][1])
		}
	})

	run(t, w, "below its parent's", func(t *testing.T, s shop) {
		s.Polarion.SetOutage(standin.Down)
		agent := s.Worker(s.Assign("analyst", "Parent"))
		agent.Expect("ran", "delegate", `{"agent":"tester","title":"Child","description":"Test it"}`)
		s.stuck()
		s.Polarion.SetOutage(standin.NoOutage)
		links := s.only("PU", alm.TypeTask, "Child").Links
		st.Same(t, "links", len(links), 1)
		st.Same(t, "the link", links[0].Role+" "+links[0].To.ID, "parent "+s.only("PU", alm.TypeTask, "Parent").ID)
	})

	run(t, w, "once, when answers are lost and the index lags", func(t *testing.T, s shop) {
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/PU/workitems", Drop: true, AfterApplying: true})
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/comments", Drop: true, AfterApplying: true})
		id := s.Assign("analyst", "Lost")
		st.Must(s.Lead.CancelTask(t.Context(), id, "Not needed"))(t)
		s.onlyComment(s.only("PU", alm.TypeTask, "Lost").ID, "Not needed")
	})

	run(t, w, "once, across a restart", func(t *testing.T, s shop) {
		s.Polarion.Inject(standin.Fault{Path: "/projects/PU", Status: http.StatusBadRequest, Times: -1})
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/PU/workitems", Drop: true, AfterApplying: true})
		id := s.Assign("analyst", "Restarted")
		st.Must(s.Lead.CancelTask(t.Context(), id, "Not needed"))(t)
		s.stuck()
		s.Restart()
		s.Polarion.ClearFaults()
		item := s.only("PU", alm.TypeTask, "Restarted")
		st.Same(t, "the state", stateOf(item), "cancelled")
		s.onlyComment(item.ID, "Not needed")
	})
}

const provider = `providers: [{id: company, format: openai-chat, url: "http://127.0.0.1:1/v1", models: {small: {input_usd: 1, output_usd: 4, context: 200000, max_output: 8000}}}]`

// lease starts a run, which the test then plays by hand.
func (s shop) lease() wire.Lease {
	s.t.Helper()
	return st.Must(client.New(s.URL, s.RunnerToken()).Lease(s.t.Context(), wire.LeaseRequest{Harnesses: []string{"builtin"}, Seconds: 50}))(s.t)
}

func TestARunIsAnItem(t *testing.T) {
	t.Parallel()
	s := shop{st.StartWorkshop(t, standin.Options{}), t}
	s.Polarion.AddProject("LOG", "Transcripts", "LOG")
	team := s.Team("{id: analyst,", `{id: analyst, model: "company:small",`, "calls_per_minute:", "budget_usd: 5, calls_per_minute:") + provider
	s.Apply(team)
	theirs := s.Write("requirement", "Alarm", "")
	work := func(calls func(*st.Agent)) {
		lease := s.lease()
		runner := client.New(s.URL, lease.Token)
		st.Must(runner.Report(t.Context(), wire.RunEvent{Number: lease.Next, Kind: wire.EventModel, Text: "Private thoughts", Through: lease.Inbox.Through}))(t)
		calls(st.NewAgent(t, s.URL, lease.Token))
		if err := runner.EndRun(t.Context(), wire.RunEnd{Outcome: wire.RunFailed, Text: "<i>broken</i>"}); err != nil {
			t.Fatal(err)
		}
	}
	st.Must(s.Lead.StartChat(t.Context(), wire.NewChat{Agent: "analyst", Project: "PU", Text: "Hello"}))(t)
	work(func(*st.Agent) {})
	task := st.Must(s.Lead.CreateTask(t.Context(), wire.NewTask{Agent: "analyst", Project: "PU", Title: "Work"}))(t).ID
	work(func(agent *st.Agent) {
		agent.Expect("ran", "read_work_item", fmt.Sprintf(`{"ids":[%q]}`, theirs))
		agent.Expect("ran", "create_work_item", `{"type":"risk","title":"Made"}`)
		agent.Expect("ran", "add_hyperlink", fmt.Sprintf(`{"id":%q,"url":"https://example.com/1","role":"other"}`, theirs))
		agent.Hold("update_field", fmt.Sprintf(`{"id":%q,"field":"title","value":"New"}`, theirs))
		for range 200 {
			agent.Expect("ran", "tracker__get_issue", `{}`)
		}
	})

	st.Same(t, "items of tasks, with none for the chat", len(s.itemsOf("PU", alm.TypeTask)), 1)
	st.Same(t, "items of runs", len(s.itemsOf("PU", alm.TypeRun)), 1)
	item := s.only("PU", alm.TypeRun, "Run of analyst: Work")
	st.Same(t, "its fields", stateOf(item)+" "+item.Values[alm.FieldModel].String(), "failed company:small")
	st.Same(t, "its task", item.Links[0].To.ID, s.Task(task).Item)
	report := textIn(item, "description")
	st.Mentions(t, report, "Read: "+theirs+"<", "Created: "+s.only("PU", "risk", "Made").ID+"<", "Changed: "+theirs+"<",
		"Held or refused: update_field "+theirs, "<td>write.persons_held</td>", "the first 200 of 204 calls", "&lt;i&gt;broken")
	st.Same(t, "rows", strings.Count(report, "<tr>"), 201)
	st.Same(t, "the transcript is in the project", strings.Contains(report, "Private") || len(item.Attachments) > 0, false)
	st.Same(t, "transcripts while no project is named", len(s.itemsOf("LOG", alm.TypeTranscript)), 0)

	s.Apply(strings.Replace(team, "pool: POOL", "pool: POOL, transcripts: LOG", 1))
	st.Same(t, "what is not set up", lines(s.status().NotSetUp), "LOG")
	s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/attachments", Drop: true, AfterApplying: true})
	s.setUp(wire.Setup{})
	transcripts := s.itemsOf("LOG", alm.TypeTranscript)
	st.Same(t, "transcripts", len(transcripts), 1)
	st.Same(t, "attachments", len(transcripts[0].Attachments), 1)
	st.Same(t, "it holds the run's events", transcripts[0].Attachments[0].Length > 100, true)
}
