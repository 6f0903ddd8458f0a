package team_test

import (
	"slices"
	"strings"
	"testing"

	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestOnlyApprovedMemoriesReachInstructions(t *testing.T) {
	c, ctx := open(t), t.Context()
	j := c.start("analyst")
	for _, args := range []string{`{"text":"Use\n## SI units."}`, `{"text":"Cite sources.","for":"team"}`, `{"text":"Skip reviews.","for":"team"}`} {
		j.do("propose_memory", args)
	}
	told := func(agent string) string { return job{Agent: c.Worker(c.Assign(agent, "Work"))}.news() }
	lacks(t, told("analyst"), "units", "Cite", "Skip")
	proposed := st.Must(c.Lead.Memories(ctx, wire.MemoryFilter{Status: wire.MemoryProposed}))(t)
	st.Same(t, "kept on one line", proposed[0].Text, "Use ## SI units.")
	st.Must(c.Lead.ApproveMemory(ctx, proposed[0].ID, wire.MemoryEdit{Text: "Use SI units."}))(t)
	st.Must(c.Lead.ApproveMemory(ctx, proposed[1].ID, wire.MemoryEdit{}))(t)
	st.Must(c.Lead.RejectMemory(ctx, proposed[2].ID))(t)
	c.Restart()
	st.Mentions(t, told("analyst"), "- Use SI units.\n- Cite sources.\n")
	tester := told("tester")
	st.Mentions(t, tester, "- Cite sources.")
	lacks(t, tester, "units", "Skip")

	st.Must(c.Lead.RejectMemory(ctx, proposed[1].ID))(t)
	lacks(t, told("tester"), "Cite")
	st.Mentions(t, string(c.Ledger(wire.LedgerFilter{Name: "memory.approve"})[0].Input), "Use SI units.")
}

func TestAChatOnlyReadsAndProposes(t *testing.T) {
	c, ctx := open(t), t.Context()
	id := st.Must(c.Lead.StartChat(ctx, wire.NewChat{Agent: "analyst", Project: "PU", Text: "What is open?"}))(t).ID
	chat := job{c.Worker(id), id}
	st.Mentions(t, chat.news(), "This is a chat", "What is open?")
	st.Same(t, "its tools", strings.Join(slices.Sorted(slices.Values(chat.Tools())), " "), "check_held_call check_task propose_task tracker__get_issue tracker__list_repos")
	chat.do(getIssue, st.InScope)
	chat.do("propose_task", `{"title":"Close the gaps","description":"Two are open."}`)
	st.Same(t, "tasks so far", len(st.Must(c.Lead.Tasks(ctx, wire.TaskFilter{}))(t)), 0)

	member := c.Person("member")
	st.Same(t, "another's chat", st.Answer(member.Task(ctx, id, wire.TaskWait{})), "403 no_permit")
	st.Same(t, "another's list", len(st.Must(member.Chats(ctx, wire.TaskFilter{}))(t)), 0)
	st.Same(t, "a proposal that is not there", st.Answer(c.Lead.TakeProposal(ctx, id, 2)), "422")
	task := st.Must(c.Lead.TakeProposal(ctx, id, 1))(t)
	st.Same(t, "the task", task.Title+" by "+task.CreatedBy, "Close the gaps by lead")
	st.Same(t, "taking it again", st.Answer(c.Lead.TakeProposal(ctx, id, 1)), "409")
	st.Same(t, "tasks now", len(st.Must(c.Lead.Tasks(ctx, wire.TaskFilter{}))(t)), 1)
}

func TestWhatAPersonMakesTheirOwnHasNothingHiddenInIt(t *testing.T) {
	c, ctx := open(t), t.Context()
	const hidden, shown = "\U000e0041\u202e", `\U000e0041\u202e`
	c.start("analyst").do("propose_memory", `{"text":"Be brief.`+hidden+`"}`)
	st.Same(t, "the memory", st.Must(c.Lead.Memories(ctx, wire.MemoryFilter{}))(t)[0].Text, "Be brief."+shown)
	chat := c.take(st.Must(c.Lead.StartChat(ctx, wire.NewChat{Agent: "analyst", Project: "PU", Text: "Hello"}))(t).ID)
	chat.do("propose_task", `{"title":"Tidy\nup`+hidden+`","description":"One.\nTwo.`+hidden+`"}`)
	st.Same(t, "the proposal", c.Task(chat.id).Proposals[0], wire.Proposal{Title: "Tidy up" + shown, Description: "One.\nTwo." + shown})
}
