//go:build !race

package team_test

import (
	"fmt"
	"testing"

	ct "remit/gateway/console/consoletest"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestWhileThePageIsOpen(t *testing.T) {
	c := open(t)

	t.Run("a live update never wipes a half-written note", func(t *testing.T) {
		defer c.clear()
		j := c.start("analyst", "Trace the hazards").do("submit_for_approval", result)
		b, note := ct.Open(t, c.Gateway, "lead", board), j.box()+" [name=feedback]"
		b.Press("New task")
		b.Type("[name=title]", "Half a title")
		b.Type(note, "Half a")
		b.Press("Teach the agent")
		for i := range 6 { // more than have a box
			c.start("analyst", fmt.Sprint("Newcomer ", i)).do("ask_human", twoQuestions)
		}
		b.WaitText("Needs you 7")
		b.Type(note, " note")
		st.Same(t, "Teach", b.Eval(`document.querySelector("[name=teach]").checked`), "true")

		st.Must(c.Person("deputy").ApproveTask(t.Context(), j.id, 1))(t)
		b.WaitText("This is no longer open.")
		st.Same(t, "what was typed", b.Value(note)+", "+b.Value("[name=title]"), "Half a note, Half a title")
	})

	t.Run("a task's trace grows beside a half-written comment", func(t *testing.T) {
		defer c.clear()
		j := c.start("analyst", "Read the issues")
		b := ct.Open(t, c.Gateway, "lead", j.page())
		b.Type("#comment textarea", "Half a")
		j.Expect("refuse scope.outside", "tracker__get_issue", `{"repo":"acme/secrets"}`)
		b.WaitText("Refused")
		j.do("ask_human", twoQuestions)
		b.WaitText("analyst has 2 questions")
		st.Same(t, "the comment", b.Value("#comment textarea"), "Half a")
	})

	t.Run("a supervisor steps in, and grants what the system offers", func(t *testing.T) {
		b := ct.Open(t, c.Gateway, "lead", board)
		locked := c.locked("Write tests for the alarms")
		b.Press("acme/app")
		manager := c.start("manager", "Prepare the release")
		sub := c.delegate(manager, "analyst", "Check the dosing limits").do("submit_for_approval", result)
		c.Assign("intern", "Sort the backlog")
		c.Assign("writer", "Draft the release notes")
		c.Agent("analyst", "PU").Hold("tracker__create_issue", `{"repo":"acme/app","title":"The occlusion alarm has no test"}`)
		b.WaitText("Waiting for manager’s review.")
		b.WaitText("The occlusion alarm has no test")
		st.Same(t, "the times that the system was asked", c.recorded("scope.options"), 1)
		b.Screenshot("board")
		b.Press("Grant access")
		b.WaitText("tester goes on")
		locked.do("tracker__get_issue", st.InScope)

		b.Go(manager.page())
		b.Screenshot("parent")
		b.Press("Check the dosing limits")
		b.WaitGone("Send back")
		b.Press("Step in")
		b.Screenshot("step-in")
		b.Press("Approve")
		b.WaitText("Approved result")
		c.Stands(sub.id, wire.TaskDone)
		b.Go("/tasks")
		b.Screenshot("tasks")
	})
}
