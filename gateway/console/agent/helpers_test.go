//go:build !race

package agent_test

import (
	"context"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/runner"
	"remit/runner/scripted"
)

func TestMain(m *testing.M) { ct.Main(m) }

const (
	writer  = "/agents/PU/writer"
	hostile = `<img src=x onerror=alert(1)>`
)

// A studio is an office with agents that a scripted model runs. Its Polarion is only named, so that the tools for it exist.
type studio struct {
	*st.Office
	asked atomic.Pointer[scripted.Conversation] // the last that the model saw
}

const studioTeam = `
polarion: {url: "MODEL/polarion", secret: service}
providers: [{id: maker, format: anthropic, url: "MODEL", models: {small: {input_usd: 1, output_usd: 4, max_output: 2000}}}]
skills:
  - {id: requirements, approved: true, instructions: "Write one requirement an item. ` + hostile + `", tools: [create_work_item, ask_human, submit_for_approval, delegate]}
  - {id: drafted, instructions: Cut corners., tools: [comment]}
agents:
  - {id: writer, role: Requirements engineer, model: "maker:small", skills: [requirements, drafted], connections: [tracker], polarion: {user: bot-writer, secret: bot-writer}}
  - {id: tester, role: Test engineer, model: "maker:small", skills: [requirements], connections: [tracker], polarion: {user: bot-tester, secret: bot-tester}}
engagements:
  - {agent: writer, project: PU, supervisor: lead, deputies: [member, deputy], budget_usd: 50, websites: [go.dev], delegates_to: [analyst],
     connections: {tracker: {scope: [acme/app, "acme/docs-*"]}}}
`

func startStudio(t testing.TB) *studio {
	t.Helper()
	s := &studio{Office: st.StartOffice(t, server.Options{})}
	model := httptest.NewServer(scripted.New(scripted.Options{Context: 200_000, Script: s.reply}))
	t.Cleanup(model.Close)
	s.Apply(strings.ReplaceAll(studioTeam, "MODEL", model.URL))
	st.Must(s.Admin.SetSecret(t.Context(), "bot-writer", "unused"))(t)
	return s
}

func (s *studio) reply(c scripted.Conversation) scripted.Reply {
	s.asked.Store(&c)
	switch last := c.Turns[len(c.Turns)-1]; {
	case !strings.Contains(c.System, "This is a chat"):
		return scripted.Reply{Calls: []scripted.Call{{Tool: "submit_for_approval", Arguments: `{"headline": "Done", "summary": "As asked."}`}}}
	case strings.Contains(last.Text, "Propose"):
		return scripted.Reply{Calls: []scripted.Call{{
			Tool: "propose_task", Arguments: `{"title": "Write tests for the alarms", "description": "Cover PU-7 and PU-9. ` + hostile + `"}`,
		}}}
	case len(last.Results) > 0:
		return scripted.Reply{Text: "I have proposed a task for both."}
	default:
		return scripted.Reply{Text: "Two of them:\n\n- **PU-7**, occlusion\n- **PU-9**, air in line " + hostile}
	}
}

func (s *studio) startRunner(t *testing.T) {
	options, ended := runner.Options{URL: s.URL, Token: s.Token(wire.Holder{Runner: "one"})}, make(chan error)
	ctx, stop := context.WithCancel(t.Context())
	go func() { ended <- runner.Run(ctx, options) }()
	t.Cleanup(func() { stop(); st.Must(0, <-ended)(t) })
}

// allowAlways gives the writer a standing approval for create_issue, and returns its id.
func (s *studio) allowAlways(t *testing.T) string {
	t.Helper()
	st.Must(s.Always(s.Lead, s.Agent("writer", "PU").Hold("tracker__create_issue", st.InScope)))(t)
	return s.Core().Roster().Roster.Standing[0].ID
}
