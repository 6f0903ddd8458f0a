//go:build !race

package team_test

import (
	"net/url"
	"testing"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/team"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/tasks"
)

func TestWhoMayDoWhat(t *testing.T) {
	c := open(t)
	const title, rule = "Trace the hazards", "Cite the standard."
	asked, locked := c.start("analyst", title).do("ask_human", twoQuestions), c.locked("Test it")
	approved, sentBack := c.start("analyst", "One").do("submit_for_approval", result), c.start("analyst", "Two").do("submit_for_approval", result)
	memory := "/memories/" + c.memory(asked, rule)
	const readers = ct.Supervisor | ct.Staff
	ct.Roles{Section: team.Section, Private: []string{title, rule}, Rows: []ct.Row{
		{Get: "/", May: ct.SignedIn},
		{Get: board, May: readers, Shows: title},
		{Get: "/tasks", May: ct.SignedIn},
		{Get: "/tasks?project=PU", May: readers, Shows: title},
		{Get: asked.page(), May: readers, Shows: "After how long?"},
		{Get: asked.page() + "/transcript", May: ct.Supervisor | ct.Auditor},
		{Get: locked.page() + "/access/tracker", May: ct.Supervisor, Shows: "acme/site"},
		{Get: "/memories?status=proposed", May: ct.SignedIn},
		{Get: "/memories?status=proposed&project=PU", May: readers, Shows: rule},
		{Post: "/tasks", Form: url.Values{"agent": {"analyst/PU"}, "title": {"More"}}, May: ct.Supervisor | ct.Admin},
		{Post: asked.page() + "/answer", Form: url.Values{"question": {"q1", "q2"}, "words.q1": {"Now"}, "words.q2": {"All"}}, May: ct.Supervisor},
		{Post: locked.page() + "/access", Form: url.Values{"question": {"q1"}, "scope": {"acme/app"}}, May: ct.Supervisor},
		{Post: approved.page() + "/approve", Form: url.Values{"submission": {"1"}}, May: ct.Supervisor},
		{Post: sentBack.page() + "/send-back", Form: url.Values{"submission": {"1"}, "feedback": {"Again"}}, May: ct.Supervisor},
		{Post: asked.page() + "/comment", Form: url.Values{"text": {"Hello"}}, May: ct.Supervisor},
		{Post: asked.page() + "/cancel", May: ct.Supervisor | ct.Admin | ct.Security},
		{Post: memory + "/approve", Form: url.Values{"seen": {"proposed"}, "text": {"Cite it."}}, May: ct.Supervisor},
		{Post: memory + "/reject", Form: url.Values{"seen": {"approved"}}, May: ct.Supervisor | ct.Security},
		{Get: "/runs/" + c.run(title), May: readers, Shows: title},
	}}.Check(t, c.Gateway)
}

// run starts a run at a new task of the writer's, and returns its id.
func (c crew) run(title string) string {
	r := tasks.Run{ID: store.NewID(), Task: c.Assign("writer", title), Agent: "writer", Project: "PU"}
	return st.Must(r.ID, c.Core().Store.Write(func(tx *store.Tx) error { return c.Core().Tasks.StartRun(tx, r, "a-lease") }))(c.t)
}
