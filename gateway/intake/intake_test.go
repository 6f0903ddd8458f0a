package intake_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"remit/gateway/alm"
	"remit/gateway/intake"
	"remit/gateway/provenance"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

type shop struct {
	*st.Workshop
	t *testing.T
}

func open(t *testing.T) shop {
	t.Parallel()
	s := shop{st.StartWorkshop(t, standin.Options{Quirks: standin.Quirks{AnyoneSetsAuthor: true}}), t}
	s.Polarion.AddUser("visitor", "Visitor", "PU/project_user")
	s.Apply(s.Team("add_image,", "ask_human, submit_for_approval, add_image,", "{id: auditor,", "{id: auditor, polarion_user: visitor,"))
	return s
}

// poll polls more than once, since that must change nothing.
func (s shop) poll() {
	s.t.Helper()
	for range 3 {
		s.must(s.Intake.Poll(s.t.Context()))
	}
	s.Settle(s.t)
	s.must(s.Intake.Poll(s.t.Context()))
}

func (s shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// assign has a user make a task's item for the analyst.
func (s shop) assign(user string, more polarion.Values) string {
	s.t.Helper()
	values := polarion.Values{
		"type": polarion.ValueOf(alm.TypeTask), "title": polarion.ValueOf("Review the alarms"),
		"description": polarion.ValueOf(polarion.HTML("<p>All <b>three</b></p>")), "assignee": polarion.UsersValue(true, "bot-analyst"),
	}
	maps.Copy(values, more)
	return st.Must(s.As(user).Project("PU").CreateItems(s.t.Context(), values))(s.t)[0]
}

func (s shop) say(user, item, html string) {
	s.t.Helper()
	st.Must(s.As(user).Project("PU").AddComment(s.t.Context(), item, polarion.Comment{Text: polarion.HTML(html)}))(s.t)
}

// heard returns what a task was told through Polarion.
func (s shop) heard(task string) (words string) {
	for _, m := range s.Task(task).Messages {
		if m.Source != "" {
			words += fmt.Sprintf("[%s %s: %s]", m.Kind, m.Person, m.Text)
		}
	}
	return words
}

func (s shop) comments(item string) (all string) {
	for _, c := range s.Item(item).Comments {
		all += c.Text.Value
	}
	return all
}

func TestATaskFromPolarion(t *testing.T) {
	s := open(t)
	item := s.assign("lead", nil)
	s.poll()
	task := s.Task(item)
	st.Same(t, "the task", fmt.Sprint(task.Agent, task.CreatedBy, task.Title, task.Description), "analystleadReview the alarmsAll **three**")
	created := s.Ledger(wire.LedgerFilter{Name: "task.create"})
	st.Same(t, "decisions", len(created), 1)
	st.Same(t, "who vouches", created[0].Issuer, intake.Issuer)
	st.Mentions(t, string(s.Item(item).Values["hyperlinks"].JSON), "/tasks/"+task.ID)

	agent := s.Worker(task.ID)
	agent.Expect("ran", "comment", fmt.Sprintf(`{"id":%q,"text":"On it"}`, item))
	st.Must(s.Lead.Comment(t.Context(), task.ID, "Said in Remit, and posted under my name"))(t)
	s.say("lead", item, "<p>Approved.</p><p>— analyst (AI agent)</p>")
	agent.Expect("ran", "ask_human", `{"questions":[{"question":"Which?"}]}`)
	s.say("lead", item, "<p>The loud one</p>")
	s.say("author", item, "<p>From a stranger</p>")
	s.say("visitor", item, "<p>From outside the project</p>")
	s.poll()
	s.Restart()
	s.poll()
	st.Same(t, "what the agent heard", s.heard(item), "[answer lead: The loud one]")
	st.Same(t, "notes", strings.Count(s.comments(item), "was not passed on"), 2)
	st.Same(t, "the answer on the item", strings.Count(s.comments(item), "The loud one"), 1)
	st.Same(t, "refusals in the ledger", len(s.Ledger(wire.LedgerFilter{Actor: "auditor"})), 1)

	agent.Expect("ran", "submit_for_approval", `{"headline":"Done","summary":"All of it"}`)
	s.must(s.PU.Update(t.Context(), item, polarion.Values{"status": polarion.ValueOf("done")}))
	s.poll()
	st.Same(t, "once its item is closed", s.Task(item).Status, wire.TaskCancelled)
	st.Same(t, "the item's state", s.Item(item).Values[alm.FieldState].String(), "cancelled")

	requests := len(s.Polarion.Requests())
	s.must(s.Intake.Poll(t.Context()))
	st.Same(t, "requests of an idle poll", len(s.Polarion.Requests())-requests, 1)
}

func TestWhatStartsNoTask(t *testing.T) {
	s := open(t)
	const notAPersons = "only an item that a person made"
	forged := s.assign("bot-tester", polarion.Values{"author": polarion.UsersValue(false, "lead")})
	s.must(s.Core().Store.Write(func(tx *store.Tx) error {
		return provenance.Add(tx, provenance.Object{Project: "PU", ID: forged}, provenance.Made{Agent: "tester"})
	}))
	why := map[string]string{forged: notAPersons}
	why[s.assign("bot-tester", nil)] = notAPersons
	why[s.assign("service", nil)] = notAPersons
	why[s.assign("author", nil)] = "does not know the user"
	why[s.assign("visitor", nil)] = "refused"
	why[s.assign("lead", polarion.Values{"status": polarion.ValueOf("closed")})] = "it is closed"
	why[s.assign("lead", polarion.Values{"assignee": polarion.UsersValue(true, "bot-analyst", "bot-tester")})] = "one agent"
	forAPerson := s.assign("lead", polarion.Values{"assignee": polarion.UsersValue(true, "author")})
	s.poll()

	st.Same(t, "tasks", len(st.Must(s.Admin.Tasks(t.Context(), wire.TaskFilter{}))(t)), 0)
	for item, reason := range why {
		st.Same(t, "comments on "+item, len(s.Item(item).Comments), 1)
		st.Mentions(t, s.comments(item), "No task was started", reason)
		st.Same(t, "its state", s.Item(item).Values[alm.FieldState].String(), "refused")
	}
	st.Same(t, "comments on a person's own", s.comments(forAPerson), "")
	st.Same(t, "decisions", len(s.Ledger(wire.LedgerFilter{Name: "task.create"})), 1)
}

func TestPollingGoesOnAfterAnOutage(t *testing.T) {
	s := open(t)
	task := s.Assign("analyst", "Made in Remit")
	s.Settle(s.t)
	s.say("lead", s.Task(task).Item, "<p>Mind the alarm</p>")
	s.Polarion.SetOutage(standin.Down)
	st.Same(t, "a poll fails", s.Intake.Poll(t.Context()) != nil, true)
	s.Options.Poll = 5 * time.Millisecond
	s.Restart()
	s.Polarion.SetOutage(standin.NoOutage)
	st.Eventually(t, "the comment is heard", func() bool { return s.heard(task) == "[comment lead: Mind the alarm]" })
}
