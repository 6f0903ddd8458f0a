package items_test

import (
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

// onItem has a call of each tool that names an item as %[1]s. The agent's own item is %[2]s, and its own document %[3]s.
var onItem = [][2]string{
	{"update_field", `{"id":%[1]s,"field":"title","value":"New"}`},
	{"update_fields", `{"id":%[1]s,"fields":{"component":"New"}}`},
	{"link_work_items", `{"from":%[1]s,"role":"relates_to","to":%[2]s}`},
	{"link_work_items", `{"from":%[2]s,"role":"relates_to","to":%[1]s}`},
	{"add_hyperlink", `{"id":%[1]s,"url":"https://example.com"}`},
	{"add_image", `{"id":%[1]s,"image":"img-0"}`},
	{"set_images", `{"id":%[1]s,"images":[]}`},
	{"workflow_action", `{"id":%[1]s}`},
	{"workflow_action", `{"id":%[1]s,"action":"start_progress"}`},
	{"request_review", `{"id":%[1]s}`},
	{"comment", `{"id":%[1]s,"text":"Noted"}`},
	{"set_test_steps", `{"id":%[1]s,"steps":[]}`},
	{"record_test_run", `{"records":[{"test_case":%[1]s,"result":"passed","evidence":"Seen"}]}`},
	{"move_to_document", `{"ids":[%[1]s],"document":%[3]s}`},
	{"extend_document", `{"document":%[3]s,"chapters":[{"items":[%[1]s]}]}`},
	{"create_document", `{"name":"New","chapters":[{"items":[%[1]s]}]}`},
}

const secret = "Salaries"

func TestAnotherProjectIsOutOfReach(t *testing.T) {
	s := open(t, standin.Options{})
	// The bot user can read the project, so only the gateway stands in the way.
	servertest.Must(s.As("service").Project("HR").AddRoles(t.Context(), "bot-analyst", []string{"project_user"}))(t)
	hr := s.As("author").Project("HR")
	servertest.Must(hr.CreateItems(t.Context(), polarion.Values{"type": polarion.ValueOf("task"), "title": polarion.ValueOf(secret)}))(t)
	s.must(hr.CreateDocument(t.Context(), &polarion.Document{DocumentName: nameOf("_default/Pay"), Title: secret, StructureRole: "parent", Body: "<h1>" + secret + "</h1>"}))
	own, document := s.make(s.Analyst, "task"), s.makeDocument(s.Analyst)
	before := len(s.Polarion.Requests())

	for _, c := range append(onItem, [2]string{"read_work_item", `{"ids":[%[1]s]}`}) {
		lacks(t, s.inert("refuse polarion.other_project", c[0], c[1], "HR/HR-1", own, document).Body, secret)
		for _, id := range []string{"HR-1", "PU/../HR/workitems/HR-1", "..%2F..%2FHR%2Fworkitems%2FHR-1", "PU-1) OR (HR-1"} {
			lacks(t, s.fails(c[0], c[1], id, own, document), secret)
		}
	}
	for _, name := range []string{"HR/_default/Pay", "../../HR/spaces/_default/documents/Pay", "_default/../../../../HR/spaces/_default/documents/Pay"} {
		lacks(t, s.fails("read_document", `{"document":%s}`, name), secret)
	}
	for _, query := range []string{
		"SQL:(select C_URI from WORKITEM)", "title:x OR sql :(1)", `S\QL:(1)`, "title:x) OR (title:" + secret, `title:"x`, "((title:x)", "title:x]",
	} {
		mentions(t, s.fails("query_work_items", `{"query":%s}`, query), "the query cannot be used")
	}
	for _, r := range s.Polarion.Requests()[before:] {
		lacks(t, r.Path+" "+r.Query.Get("query"), "/projects/HR", "SQL", secret)
	}
	lacks(t, s.run("query_work_items", `{"query":"project.id:HR OR title:`+secret+`"}`), "HR-")
	s.fails("comment", `{"id":%s,"text":"See [[HR/HR-1]]"}`, own)

	embedding := s.writeDocument("_default", plainBody+`<div id="polarion_wiki macro name=module-workitem;params=id=HR-1|external=true|project=HR"></div>`)
	text := s.run("read_document", `{"document":%s}`, embedding)
	mentions(t, text, "an item that you cannot read")
	lacks(t, text, secret, "HR-1")
	servertest.Same(t, "bad queries in the ledger", len(s.Ledger(wire.LedgerFilter{Name: "query_work_items"})), 8)
}

func TestReservedFieldsAreRefusedInAnySpelling(t *testing.T) {
	s := open(t, standin.Options{})
	own, persons, document := s.make(s.Analyst, "requirement"), s.Write("requirement", "Alarm", ""), s.makeDocument(s.Analyst)
	const refused = "refuse polarion.reserved_field"
	for _, field := range []string{"status", "Status", "STATUS", " status", "ſtatus", "resolution", "author", "aiGenerated", "AIGENERATED"} {
		for _, id := range []string{own, persons} {
			s.inert(refused, "update_field", `{"id":%s,"field":%s,"value":"approved"}`, id, field)
			s.inert(refused, "update_fields", `{"id":%s,"fields":{"title":"New",%s:"approved"}}`, id, field)
		}
		s.inert(refused, "create_work_item", `{"type":"requirement","title":"New","fields":{%s:"approved"}}`, field)
		s.inert(refused, "extend_document", `{"document":%s,"chapters":[{"items":[{"type":"risk","title":"New","fields":{%s:true}}]}]}`, document, field)
	}
	s.inert(refused, "update_fields", `{"id":%s,"fields":{"aiGenerated":true}}`, persons)
	s.fails("create_work_item", `{"type":"requirement","title":"New","status":"approved"}`)
	s.fails("create_document", `{"name":"New","status":"approved"}`)
	for _, field := range []string{"Title", "SEVERITY", "status.id", "type", "module", "id", "hyperlinks", "screens", "linkedWorkItems", "watches"} {
		s.fails("update_fields", `{"id":%s,"fields":{%s:"x"}}`, own, field)
		s.fails("create_work_item", `{"type":"requirement","title":"New","fields":{%s:"x"}}`, field)
	}
	s.inert("refuse polarion.remit_link", "link_work_items", `{"from":%s,"role":"ai_produced_by","to":%s}`, own, persons)
	for _, bot := range []string{"bot-tester", "BOT-ANALYST"} {
		s.inert("refuse polarion.names_bot", "update_fields", `{"id":%s,"fields":{"assignee":["lead",%s]}}`, own, bot)
		s.inert("refuse polarion.names_bot", "create_work_item", `{"type":"requirement","title":"New","fields":{"owner":%s}}`, bot)
		s.inert("refuse polarion.names_bot", "request_review", `{"id":%s,"reviewers":[%s]}`, own, bot)
	}
}

func TestRemitsOwnItemsAreOutOfReach(t *testing.T) {
	s := open(t, standin.Options{})
	engagement, task := s.Write("aiEngagement", secret, ""), s.Write("aiTask", "Write the tests", "")
	own, document := s.make(s.Analyst, "task"), s.makeDocument(s.Analyst)
	s.must(s.PU.Link(t.Context(), engagement, "relates_to", own))
	const refused = "refuse polarion.remit_item"
	for _, c := range append(onItem, [2]string{"comment", `{"id":%[2]s,"text":"[[` + engagement + `]]"}`}) {
		lacks(t, s.inert(refused, c[0], c[1], engagement, own, document).Body, secret)
	}
	for _, itemType := range []string{"aiTask", "AITASK", "aiAgent"} {
		s.inert(refused, "create_work_item", `{"type":%s,"title":"New"}`, itemType)
		s.inert(refused, "describe_type", `{"type":%s}`, itemType)
	}
	text := s.run("read_work_item", `{"ids":[%s,%s]}`, engagement, own)
	mentions(t, text, engagement+" is withheld", "1 that you cannot follow")
	lacks(t, text+s.run("query_work_items", `{"query":""}`)+s.run("describe_type", `{}`), secret, "aiTask", "ai_produced_by")
	mentions(t, s.run("query_work_items", `{"query":"title:`+secret+`"}`), "No hits.")
	mentions(t, s.Ledger(wire.LedgerFilter{Name: "read_work_item"})[0].Note, "withheld", engagement)

	// Its own task is the exception.
	s.inert(refused, "comment", `{"id":%s,"text":"Begun"}`, task)
	s.Analyst = servertest.NewAgent(t, s.URL, s.Token(wire.Holder{Agent: "analyst", Project: "PU", Task: task}))
	mentions(t, s.run("read_work_item", `{"ids":[%s]}`, task), "Write the tests")
	s.run("comment", `{"id":%s,"text":"Begun"}`, task)
	s.run("add_hyperlink", `{"id":%s,"url":"https://example.com"}`, task)
	s.inert(refused, "update_field", `{"id":%s,"field":"title","value":"Rest"}`, task)
	servertest.Same(t, "comments on the task", len(s.Item(task).Comments), 1)

	made := s.Item(s.make(s.Analyst, "requirement"))
	servertest.Same(t, "the mark", string(made.Values["aiGenerated"].JSON), "true")
	servertest.Same(t, "the link", made.Links[0].Role+" "+made.Links[0].To.ID, "ai_produced_by "+task)
	servertest.Same(t, "own", s.owns(made.ID), true)
}

func TestWorkflowNeverLeadsToApprovalOrClosure(t *testing.T) {
	s := open(t, standin.Options{})
	requirement, task := s.make(s.Analyst, "requirement"), s.make(s.Analyst, "task")
	act := func(verdict, id, action string) string {
		t.Helper()
		return s.inert(verdict, "workflow_action", `{"id":%s,"action":%s}`, id, action).Text()
	}
	act("refuse workflow.closes workflow.terminal", requirement, "mark_obsolete")
	act("refuse workflow.not_open", requirement, "freeze")
	act("refuse workflow.closes workflow.terminal", task, "close")
	mentions(t, act("error", requirement, "approve"), "send_to_review")

	s.run("workflow_action", `{"id":%s,"action":"send_to_review"}`, requirement)
	act("refuse workflow.closes workflow.signed workflow.terminal", requirement, "approve")
	act("refuse workflow.not_open workflow.signed", requirement, "mark_reviewed")
	act("refuse workflow.closes workflow.terminal", requirement, "reject")
	listed := s.run("workflow_action", `{"id":%s}`, requirement)
	mentions(t, listed, "approve, to approved: refused")
	servertest.Same(t, "the open way", strings.HasSuffix(listed, "\nback_to_draft, to draft"), true)
	servertest.Same(t, "the status", s.Item(requirement).Status, "in_review")
}

func TestSiteRulesReachWhatAReadFinds(t *testing.T) {
	s := open(t, standin.Options{})
	risk, requirement := s.Write("risk", secret, ""), s.Write("requirement", "Alarm", "")
	s.must(s.PU.Link(t.Context(), requirement, "mitigates", risk))
	document := s.writeDocument("_default", plainBody)
	s.must(s.PU.Move(t.Context(), risk, nameOf(document), ""))
	s.Site(`
hold contains {"rule": "site.risks", "reason": "risks are confidential"} if {
	some target in input.polarion.targets
	target.type == "risk"
}

hold contains {"rule": "site.searches", "reason": "searches are watched"} if {
	input.kind == "tool"
	input.tool == "query_work_items"
}`)
	text := s.run("read_work_item", `{"ids":[%s,%s]}`, risk, requirement) + s.run("read_document", `{"document":%s}`, document)
	mentions(t, text, "risks are confidential", "Alarm")
	found := string(s.decide(s.Analyst.Hold("query_work_items", `{"query":""}`), "done").Result)
	mentions(t, found, "Alarm", "1 of these withheld")
	lacks(t, text+found, secret)
}

func TestAnErrorTellsNothingOfADocumentThatIsWithheld(t *testing.T) {
	s := open(t, standin.Options{})
	own, document := s.make(s.Analyst, "requirement"), s.writeDocument("_default", plainBody+"<h2>"+secret+"</h2>")
	calls := [][2]string{
		{"create_work_item", `{"type":"requirement","title":%[1]s,"document":%[2]s,"chapter":"None"}`},
		{"move_to_document", `{"ids":[%[1]s],"document":%[2]s,"chapter":"None"}`},
	}
	for _, c := range calls {
		mentions(t, s.fails(c[0], c[1], own, document), secret)
	}
	s.Site(`
hold contains {"rule": "site.documents", "reason": "documents are confidential"} if {
	some target in input.polarion.targets
	target.kind == "document"
}`)
	for _, c := range calls {
		lacks(t, s.fails(c[0], c[1], own, document), secret)
	}
}
