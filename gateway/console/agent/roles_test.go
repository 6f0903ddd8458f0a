//go:build !race

package agent_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"remit/gateway/console/agent"
	ct "remit/gateway/console/consoletest"
	st "remit/gateway/server/servertest"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

func TestRoles(t *testing.T) {
	s := startStudio(t)
	s.startRunner(t)
	standing := s.allowAlways(t)
	id := st.Must(s.Lead.StartChat(t.Context(), wire.NewChat{Agent: "writer", Project: "PU", Text: "Propose something confidential"}))(t).ID
	s.Reaches(id, wire.TaskWaitingInput)
	const sees, stops = ct.Supervisor | ct.Staff, ct.Supervisor | ct.Admin | ct.Security
	chat, text := "/chats/"+id, url.Values{"text": {"Hello"}}
	terms := func(later int64) url.Values {
		return url.Values{"supervisor": {"lead"}, "budget_usd": {"5"}, "reviewed": {fmt.Sprint(s.Core().Roster().Revision + later)}}
	}
	ct.Roles{Section: agent.Section, Private: []string{"Requirements engineer", "acme/docs-", "create_issue", "confidential"}, Rows: []ct.Row{
		{Get: "/agents", May: ct.SignedIn},
		{Get: "/agents?project=PU", May: sees, Shows: "Requirements engineer"},
		{Get: writer, May: sees, Shows: "tracker__get_issue"},
		{Get: writer + "?view=instructions", May: sees, Shows: "Write one requirement"},
		{Get: writer + "?view=memories", May: sees},
		{Get: writer + "?view=standing", May: sees, Shows: "create_issue"},
		{Get: "/standing", May: ct.SignedIn},
		{Get: "/standing?project=PU", May: sees, Shows: "create_issue"},

		{Get: chat, May: ct.Supervisor, Shows: "confidential"},
		{Post: chat + "/say", Form: text, May: ct.Supervisor},
		{Post: chat + "/take", Form: url.Values{"number": {"1"}}, May: ct.Supervisor},
		{Post: chat + "/end", May: ct.Supervisor},
		{Post: writer + "/chat", Form: text, May: ct.Supervisor | ct.Admin},

		{Get: "/hire", May: ct.Admin, Shows: "Test engineer"},
		{Post: "/hire/choose", Form: url.Values{"agent": {"tester"}, "project": {"PU"}}, May: ct.Admin},
		{Get: "/hire/PU/tester/terms", May: ct.Admin},
		{Post: "/hire/PU/tester/terms", May: ct.Admin},
		{Post: "/hire/PU/tester/review", Form: terms(0), May: ct.Admin, Shows: "What this widens"},
		{Post: "/hire/PU/tester/save", Form: terms(0), May: ct.Admin},
		{Get: "/hire/PU/tester/done", May: ct.Admin},
		{Get: "/agents/PU/analyst/terms", May: ct.Admin},
		{Post: "/agents/PU/analyst/terms", May: ct.Admin},
		{Post: "/agents/PU/analyst/review", Form: terms(1), May: ct.Admin},
		{Post: "/agents/PU/analyst/save", Form: terms(1), May: ct.Admin},

		{Post: writer + "/pause", May: stops},
		{Post: writer + "/resume", May: ct.Supervisor | ct.Admin},
		{Post: writer + "/end", May: ct.Supervisor | ct.Admin},
		{Post: writer + "/rehire", May: ct.Admin},
		{Post: "/agents/PU/tester/end", May: ct.Supervisor | ct.Admin},
		{Post: "/agents/PU/tester/remove", May: ct.Admin},
		{Post: "/standing/" + standing + "/revoke", May: stops, Reset: func(r *ct.Row) { r.Post = "/standing/" + s.allowAlways(t) + "/revoke" }},
	}}.Check(t, s.Gateway)

	// A chat is its starter's alone, and its routes do not act on a task.
	ct.As(t, s.Gateway, "member").Get(writer).Lacks("confidential")
	for _, person := range []string{"outsider", "admin", "security"} {
		ct.As(t, s.Gateway, person).Get("/tasks/" + id + "/transcript").Is(http.StatusForbidden).Lacks("confidential")
	}
	asked := s.Ledger(wire.LedgerFilter{Task: id, Kind: "model"})[0]
	ct.As(t, s.Gateway, "auditor").Get("/ledger/" + asked.ID).Follow("Transcript").Shows("confidential")
	lead := ct.As(t, s.Gateway, "lead")
	lead.Post("/chats/"+s.Assign("analyst", "A task")+"/end", nil).Is(http.StatusNotFound)
	lead.Get("/agents/PU/nobody").Is(http.StatusNotFound)

	long := strings.Repeat("x", tasks.MaxText+1)
	p := ct.As(t, s.Gateway, "member").Get(writer).Submit("Send", "text", long).Is(http.StatusUnprocessableEntity)
	st.Same(t, "the message is kept", p.In("#message").Text() == long, true)
}
