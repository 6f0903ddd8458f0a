//go:build !race

package agent_test

import (
	"testing"

	ct "remit/gateway/console/consoletest"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestAdminHiresAnAgentInABrowser(t *testing.T) {
	s := startStudio(t)
	b := ct.Open(t, s.Gateway, "admin", "/agents?project=PU")
	b.Screenshot("agents")
	b.Press("Hire an agent")
	st.Same(t, "the project", b.Value("#project"), "PU")
	b.Click("[name=agent][value=tester]")
	b.Screenshot("hire")
	b.Press("Continue")
	b.Select("#supervisor", "lead")
	b.Click("[name=deputies][value=deputy]")
	b.Type("#budget", "25")
	b.Click("[name=connections][value=tracker]")
	b.Type("#scope-tracker", "acme/app")
	b.Type("#websites", "go.dev")
	b.Click("[name=delegates_to][value=writer]")
	b.Screenshot("terms")
	b.Press("Review")
	b.WaitText("What this widens")
	b.Screenshot("review")
	b.Press("Hire tester")
	b.WaitText("Set the Polarion token of the user bot-tester")
	b.Screenshot("hired")
	st.Must(s.Admin.SetSecret(t.Context(), "bot-tester", "unused"))(t)
	b.WaitGone("Set the Polarion token")
	b.Press("See tester")
	b.WaitText("$0.00 of $25.00")

	tester := s.Agent("tester", "PU")
	tester.Expect("ran", "tracker__get_issue", st.InScope)
	tester.Expect("refuse scope.outside", "tracker__get_issue", `{"repo": "acme/other"}`)
	s.Ran(1)

	s.allowAlways(t)
	b.Go("/standing")
	b.Screenshot("standing")
	b.Go(writer + "/terms")
	b.Type("#budget", "0")
	b.Press("Review")
	b.WaitText("500 USD, up from 50")
	b.Screenshot("edit")
}

func TestChatProposesATaskThatOneClickCreates(t *testing.T) {
	s := startStudio(t)
	b := ct.Open(t, s.Gateway, "lead", writer)
	b.Type("#message", "Which alarms have no test?")
	b.Press("Send")
	b.WaitText("Waiting for writer to start")
	st.Same(t, "the focus", b.Eval("document.activeElement.id"), "message")

	b.Type("#message", "Propose a task")
	s.startRunner(t)
	b.WaitText("air in line")
	st.Same(t, "what was being typed", b.Value("#message"), "Propose a task")
	b.Press("Send")
	b.WaitText("I have proposed a task for both.")
	b.WaitText("Cover PU-7 and PU-9. " + hostile)
	st.Same(t, "images", b.Eval("document.images.length"), "0")
	st.Same(t, "tasks before the click", len(st.Must(s.Lead.Tasks(t.Context(), wire.TaskFilter{}))(t)), 0)
	b.Screenshot("brain")

	b.Press("Create task")
	b.WaitText("Open the task")
	made := st.Must(s.Lead.Tasks(t.Context(), wire.TaskFilter{}))(t)
	st.Same(t, "tasks", len(made), 1)
	st.Same(t, "the task", made[0].Title+" by "+made[0].CreatedBy+" for "+made[0].Agent, "Write tests for the alarms by lead for writer")
	st.Same(t, "the link", b.Eval(`document.querySelector(".proposal a").pathname`), "/tasks/"+made[0].ID)

	b.Press("Instructions")
	b.Screenshot("instructions")
	b.Click(`.tabs [href$=memories]`)
	b.Screenshot("memories")
	b.Press("Expand")
	b.Screenshot("chat")
	b.Press("End chat")
	b.WaitText("lead ended the chat")
}
