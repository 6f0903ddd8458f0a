package items_test

import (
	"slices"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

// A row is what becomes of a write to an agent's own work, to work that an agent made, and to a person's.
type row [3]string

var (
	heldRow    = row{"ran", "hold write.agents_held", "hold write.persons_held"}
	stepsRow   = row{"ran", "hold write.agents_held", "refuse write.persons_refused"}
	refusedRow = row{"ran", "refuse write.agents_refused", "refuse write.persons_refused"}
	freeRow    = row{"ran", "ran", "ran"}
)

// An attempt is a call on one object, and the sign in Polarion that it has taken effect.
type attempt struct {
	tool string
	row  row
	args func(target string) string
	took func(target string) bool
}

// try makes the call on an object in a column of the table, and approves it if it is held.
func (s *shop) try(a attempt, column int, target string) {
	s.t.Helper()
	call := a.args(target)
	before := len(s.writes())
	reply := s.Analyst.Expect(a.row[column], a.tool, call)
	if a.row[column] != "ran" {
		if a.took(target) || len(s.writes()) != before {
			s.t.Fatalf("%s %s (%s) has changed Polarion", a.tool, call, a.row[column])
		}
		if !strings.HasPrefix(a.row[column], "hold") {
			return
		}
		s.decide(reply.Result.Meta.Decision.HeldID, "done")
	}
	if !a.took(target) {
		s.t.Fatalf("%s %s (%s) does not show in Polarion", a.tool, call, a.row[column])
	}
	for _, write := range s.writes()[before:] {
		mentions(s.t, write, "bot-analyst ")
	}
}

func TestEveryWriteToAnItemGoesByWhoseItIs(t *testing.T) {
	s := open(t, standin.Options{})
	requirement, image := s.Write("requirement", "Alarm", ""), s.handle(picture(1))
	with := func(template string, more ...string) func(string) string {
		return func(id string) string { return args(template, append([]string{id}, more...)...) }
	}
	hasScreen := func(id string) bool {
		return strings.Contains(s.html(id, "screens"), "workitemimg:") && len(s.Item(id).Attachments) == 1
	}
	var document, run string
	for _, a := range []attempt{
		{"update_field", heldRow, with(`{"id":%s,"field":"title","value":"New"}`), func(id string) bool { return s.Item(id).Title == "New" }},
		{"update_fields", heldRow, with(`{"id":%s,"fields":{"testType":"manual"}}`), func(id string) bool { return s.Item(id).Values["testType"].String() == "manual" }},
		{"add_image", heldRow, with(`{"id":%s,"image":%s}`, image), hasScreen},
		{"set_images", heldRow, with(`{"id":%s,"images":[{"image":%s}]}`, image), hasScreen},
		{"comment", heldRow, with(`{"id":%s,"text":"Noted"}`), func(id string) bool {
			return slices.ContainsFunc(s.Item(id).Comments, func(c polarion.Comment) bool { return c.Author == "bot-analyst" })
		}},
		{"link_work_items", heldRow, with(`{"from":%s,"role":"verifies","to":%s}`, requirement), func(id string) bool { return len(s.Item(id).Links) == 1 }},
		{"move_to_document", heldRow, func(id string) string {
			document = s.makeDocument(s.Analyst)
			return args(`{"ids":[%s],"document":%s}`, id, document)
		}, func(id string) bool { return s.Item(id).Document == nameOf(document) }},
		{"set_test_steps", stepsRow, with(`{"id":%s,"steps":[{"step":"Press"}]}`), func(id string) bool { return len(s.Item(id).Steps) == 1 }},
		{"workflow_action", refusedRow, with(`{"id":%s,"action":"send_to_review"}`), func(id string) bool { return s.Item(id).Status == "in_review" }},
		{"add_hyperlink", freeRow, with(`{"id":%s,"url":"https://example.com/1"}`), func(id string) bool {
			return strings.Contains(string(s.Item(id).Values["hyperlinks"].JSON), "https://example.com/1")
		}},
		{"request_review", freeRow, with(`{"id":%s}`), func(id string) bool {
			return slices.Equal(s.Item(id).Approvals, []polarion.Approval{{User: "lead", Verdict: polarion.Waiting}})
		}},
		{"record_test_run", freeRow, with(`{"records":[{"test_case":%s,"result":"passed","evidence":"Seen"}]}`), func(id string) bool {
			writes := s.writes()
			run = strings.Split(writes[len(writes)-1], "/")[4]
			records := servertest.Must(s.PU.TestRecords(t.Context(), run))(t)
			return len(records) == 1 && records[0].TestCase == id && records[0].Result == "passed"
		}},
	} {
		edited := s.make(s.Analyst, "testcase")
		s.edit(edited, "component", polarion.ValueOf("Motor"))
		s.try(a, 0, s.make(s.Analyst, "testcase"))
		s.try(a, 1, s.make(s.Tester, "testcase"))
		s.try(a, 1, edited)
		s.try(a, 2, s.Write("testcase", "As made", ""))
	}
	mentions(t, run, "AI-analyst-20")
}

func TestEveryWriteToADocumentGoesByWhoseItIs(t *testing.T) {
	s := open(t, standin.Options{})
	withPart := func(template string, part int) func(string) string {
		return func(document string) string { return args(template, document, s.parts(document)[part].ID) }
	}
	reads := func(text string) func(string) bool {
		return func(document string) bool { return strings.Contains(s.outline(document), text) }
	}
	var item string
	for _, a := range []attempt{
		{"edit_document_text", heldRow, withPart(`{"document":%s,"part":%s,"text":"New"}`, 1), reads("| New |")},
		{"extend_document", heldRow, func(d string) string {
			return args(`{"document":%s,"chapters":[{"heading":"More","text":"Words"}]}`, d)
		}, reads("h2 Scope | h2 More | Words")},
		{"move_to_document", heldRow, func(d string) string {
			item = s.make(s.Analyst, "requirement")
			return args(`{"ids":[%s],"document":%s,"chapter":"Scope"}`, item, d)
		}, func(d string) bool { return strings.HasSuffix(s.outline(d), "h2 Scope | "+item) }},
		{"comment_document", heldRow, func(d string) string { return args(`{"document":%s,"text":"Noted"}`, d) }, func(d string) bool {
			return slices.ContainsFunc(servertest.Must(s.PU.DocumentComments(t.Context(), nameOf(d)))(t), func(c polarion.Comment) bool {
				return c.Author == "bot-analyst" && strings.Contains(s.body(d), `id="polarion-comment:`+c.ID+`"`)
			})
		}},
		{"remove_document_part", refusedRow, withPart(`{"document":%s,"part":%s}`, 1), func(d string) bool { return !reads("As made")(d) }},
		{"remove_document_part", refusedRow, withPart(`{"document":%s,"part":%s}`, 2), func(d string) bool { return !reads("Scope")(d) }},
	} {
		edited := s.makeDocument(s.Analyst)
		s.must(s.PU.SetBody(t.Context(), nameOf(edited), strings.Replace(s.body(edited), "As made", "As made, and checked", 1)))
		s.try(a, 0, s.makeDocument(s.Analyst))
		s.try(a, 1, s.makeDocument(s.Tester))
		s.try(a, 1, edited)
		s.try(a, 2, s.writeDocument("_default", plainBody))
	}
}

func TestTheStrictestTargetDecides(t *testing.T) {
	s := open(t, standin.Options{})
	own := s.makeDocument(s.Analyst)
	mine, persons := s.make(s.Analyst, "requirement"), s.Write("requirement", "Alarm", "")
	s.inert("hold write.persons_held", "move_to_document", `{"ids":[%s,%s],"document":%s}`, mine, persons, own)

	// Taking an item out of a document changes that document.
	s.run("move_to_document", `{"ids":[%s],"document":%s}`, mine, own)
	s.must(s.PU.SetBody(t.Context(), nameOf(own), s.body(own)+`<p id="polarion_90">A person's remark</p>`))
	other := s.makeDocument(s.Analyst)
	held := s.inert("hold write.agents_held", "move_to_document", `{"ids":[%s],"document":%s}`, mine, other)
	mentions(t, held.Text(), own)
	s.decide(held.Result.Meta.Decision.HeldID, "done")
	lacks(t, s.outline(own), mine)
	mentions(t, s.outline(other), mine)

	// A link changes only the item that it starts from.
	s.run("link_work_items", `{"from":%s,"role":"refines","to":%s}`, mine, persons)
	s.inert("refuse write.persons_refused", "workflow_action", `{"id":%s}`, persons)
}

func TestToolsAreGrantedBySkills(t *testing.T) {
	s := open(t, standin.Options{})
	everyones := "add_hyperlink check_held_call describe_type list_documents propose_memory query_work_items read_document read_work_item tracker__get_issue"
	bundle := "comment_document create_document create_work_item edit_document_text extend_document link_work_items move_to_document " +
		"record_test_run remove_document_part request_review set_test_steps update_field update_fields workflow_action"
	offered := func(want ...string) {
		t.Helper()
		servertest.Same(t, "the tools", strings.Join(slices.Sorted(slices.Values(s.Analyst.Tools())), " "),
			strings.Join(slices.Sorted(strings.FieldsSeq(strings.Join(want, " "))), " "))
	}
	const skill = "approved: true, tools: [create_work_item, comment, add_image, set_images]"
	id := s.make(s.Analyst, "requirement")
	offered(everyones, bundle, "comment add_image set_images")

	s.Apply(s.Team(skill, "approved: true, tools: [create_work_item]"))
	offered(everyones, bundle)
	s.inert("refuse grant.missing", "comment", `{"id":%s,"text":"Noted"}`, id)

	s.Apply(s.Team(skill, "approved: true, tools: [create_document]"))
	mentions(t, s.fails("create_document", `{"name":"Half","chapters":[{"heading":"One"}]}`), "extend_document")

	s.Apply(s.Team(skill, "approved: false, tools: [create_work_item]"))
	offered(everyones)
	s.Settle(s.t)
	requests := len(s.Polarion.Requests())
	s.inert("refuse grant.missing", "update_field", `{"id":%s,"field":"title","value":"New"}`, id)
	servertest.Same(t, "requests to Polarion", len(s.Polarion.Requests()), requests)
	s.run("add_hyperlink", `{"id":%s,"url":"https://example.com"}`, id)

	s.Apply(s.Team(", polarion: {user: bot-analyst, secret: bot-analyst}", ""))
	offered("check_held_call propose_memory tracker__get_issue")
	s.inert("refuse polarion.no_bot_user", "read_work_item", `{"ids":[%s]}`, id)
}

func TestThereIsNoAlwaysForPolarion(t *testing.T) {
	s := open(t, standin.Options{})
	id := s.Write("requirement", "Alarm", "")
	held := s.Analyst.Hold("update_field", args(`{"id":%s,"field":"title","value":"New"}`, id))
	if _, err := s.Always(s.Lead, held); err == nil {
		t.Fatal("a standing approval was given")
	}
	servertest.Same(t, "the title", s.Item(id).Title, "Alarm")
	servertest.Same(t, "standing approvals", len(servertest.Must(s.Admin.Standing(t.Context(), "PU"))(t)), 0)
	servertest.Same(t, "allowed calls", len(s.Ledger(wire.LedgerFilter{Actor: "analyst", Effect: "allow"})), 0)
}
