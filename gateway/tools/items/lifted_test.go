package items_test

import (
	"testing"

	"remit/gateway/server/servertest"
	"remit/polarion/standin"
)

func TestEveryRefusalLivesInTheBundle(t *testing.T) {
	s := open(t, standin.Options{})
	own, persons, record := s.make(s.Analyst, "requirement"), s.Write("testcase", "Alarm", ""), s.Write("aiMemory", "Rule", "")
	others, reviewed := s.make(s.Tester, "requirement"), s.make(s.Analyst, "design")
	s.run("workflow_action", `{"id":%s,"action":"send_to_review"}`, reviewed)
	reader := s.Agent("reader", "PU")
	calls := []struct {
		agent             *servertest.Agent
		rules, tool, with string
	}{
		{reader, "grant.missing", "create_work_item", `{"type":"risk","title":"New"}`},
		{s.Analyst, "polarion.remit_item", "comment", args(`{"id":%s,"text":"Noted"}`, record)},
		{s.Analyst, "polarion.remit_link", "link_work_items", args(`{"from":%s,"role":"ai_produced_by","to":%s}`, own, persons)},
		{s.Analyst, "polarion.names_bot", "update_fields", args(`{"id":%s,"fields":{"owner":"bot-tester"}}`, own)},
		{s.Analyst, "write.persons_refused", "set_test_steps", args(`{"id":%s,"steps":[{"step":"Press"}]}`, persons)},
		{s.Analyst, "write.agents_refused", "workflow_action", args(`{"id":%s,"action":"send_to_review"}`, others)},
		{s.Analyst, "workflow.closes workflow.signed workflow.terminal", "workflow_action", args(`{"id":%s,"action":"approve"}`, reviewed)},
		{s.Analyst, "workflow.not_open", "workflow_action", args(`{"id":%s,"action":"freeze"}`, own)},
		{s.Analyst, "polarion.reserved_field", "update_fields", args(`{"id":%s,"fields":{"status":"approved"}}`, own)},
	}
	covered := []string{
		"polarion.incomplete", "write.unknown", // the tools give these facts
		"polarion.no_bot_user", "polarion.other_project", // there is no account or project to run it with
	}
	for _, c := range calls {
		c.agent.Expect("refuse "+c.rules, c.tool, c.with)
		covered = append(covered, c.rules)
	}
	s.Enforce(servertest.AllowEverything)
	for _, c := range calls {
		before := len(s.writes())
		c.agent.Expect("ran", c.tool, c.with)
		servertest.Same(t, c.rules+" is lifted", len(s.writes()) > before, true)
	}
	servertest.CoversRefusals(t, "items", covered...)
}
