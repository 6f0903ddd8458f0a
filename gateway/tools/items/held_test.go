package items_test

import (
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/richtext"
	"remit/polarion/standin"
)

func TestAHeldChangeIsAppliedAsShown(t *testing.T) {
	s := open(t, standin.Options{})
	const old = `<p style="color:red">Within <b>5</b> s.</p>`
	id := s.Write("requirement", "Alarm", old)
	held := s.Show(s.Analyst.Hold("update_fields", args(`{"id":%s,"fields":{"description":"Within **2** s.","severity":"must_have"},"remit_reason":"Too slow"}`, id)))
	servertest.Same(t, "changes", len(held.Changes), 2)
	description, severity := held.Changes[0], held.Changes[1]
	servertest.Same(t, "the description", description.Old+" → "+description.New, "Within **5** s. → Within **2** s.")
	servertest.Same(t, "the old value", description.OldExact, old)
	servertest.Same(t, "the severity", severity.Old+" → "+severity.New, "should_have → must_have")

	s.edit(id, "title", polarion.ValueOf("Another field has changed"))
	s.decide(held.ID, "done")
	servertest.Same(t, "what was written", s.html(id, "description"), description.NewExact)
	mentions(t, s.run("check_held_call", `{"id":%s}`, held.ID), "Set description, severity of "+id)

	history := servertest.Must(s.Lead.ItemChanges(t.Context(), wire.ItemRef{ID: id}))(t)
	servertest.Same(t, "entries", len(history), 1)
	servertest.Same(t, "the approver", history[0].Approvals[0].Person, "lead")
	servertest.Same(t, "the old value on record", history[0].Changes[0].OldExact, old)
}

func TestAHeldChangeGoesStaleWithWhatItTouches(t *testing.T) {
	s := open(t, standin.Options{})
	stale := func(held string) {
		t.Helper()
		before := len(s.writes())
		s.decide(held, "stale")
		servertest.Same(t, "writes", len(s.writes()), before)
	}
	id := s.Write("requirement", "Alarm", "<p>Old</p>")
	const update = `{"id":%s,"field":"description","value":"New"}`
	held := s.Analyst.Hold("update_field", args(update, id))
	s.edit(id, "description", polarion.ValueOf(polarion.HTML(`<p style="color:red">Old</p>`)))
	stale(held)
	s.decide(s.Analyst.Hold("update_field", args(update, id)), "done")

	document := s.writeDocument("_default", plainBody+`<p id="polarion_2">Second</p>`)
	edit := func(part string) string {
		return s.Analyst.Hold("edit_document_text", args(`{"document":%s,"part":%s,"text":"New"}`, document, part))
	}
	first, second := edit("polarion_1"), edit("polarion_2")
	s.must(s.PU.SetBody(t.Context(), nameOf(document), strings.Replace(s.body(document), "As made", "A person's", 1)))
	stale(first)
	s.decide(second, "done")
	servertest.Same(t, "the document", s.outline(document), "h1 Specification | A person's | h2 Scope | New")

	// The supervisor was shown the item's text, so the agent cannot swap it.
	own := s.make(s.Analyst, "requirement")
	held = s.Analyst.Hold("move_to_document", args(`{"ids":[%s],"document":%s}`, own, document))
	s.run("update_field", update, own)
	stale(held)
}

func TestAHeldChangeOutlastsAnOutage(t *testing.T) {
	s := open(t, standin.Options{})
	id := s.Write("requirement", "Alarm", "")
	held := s.Analyst.Hold("update_field", args(`{"id":%s,"field":"title","value":"New"}`, id))
	s.Polarion.SetOutage(standin.RESTOff)
	_, err := s.Approve(s.Lead, held)
	if err == nil {
		t.Fatal("it was approved")
	}
	mentions(t, err.Error(), "REST API is switched off")
	s.Polarion.SetOutage(standin.NoOutage)
	s.Restart()
	s.decide(held, "done")
	servertest.Same(t, "the title", s.Item(id).Title, "New")
}

func TestAnItemForAPersonsDocumentIsMadeAtOnce(t *testing.T) {
	s := open(t, standin.Options{})
	requirement, document := s.Write("requirement", "Alarm", ""), s.writeDocument("_default", plainBody+"<h2>Annex</h2>")
	var ids, holds []string
	for _, title := range []string{"First", "Second"} {
		reply := s.Analyst.Expect("hold write.persons_held", "create_work_item", args(`{"type":"testcase","title":%s,"document":%s,"chapter":"Scope"}`, title, document))
		servertest.Same(t, "an error, which would have the agent make it again", reply.Result.IsError, false)
		ids, holds = append(ids, created.FindStringSubmatch(reply.Text())[1]), append(holds, reply.Result.Meta.Decision.HeldID)
		s.run("link_work_items", `{"from":%s,"role":"verifies","to":%s}`, ids[len(ids)-1], requirement)
	}
	reply := s.Analyst.Expect("hold write.persons_held", "extend_document",
		args(`{"document":%s,"chapters":[{"heading":"More","text":"Words","items":[{"type":"requirement","title":"Third","description":"Loud"}]}]}`, document))
	third := created.FindStringSubmatch(reply.Text())[1]
	holds = append(holds, reply.Result.Meta.Decision.HeldID)
	servertest.Same(t, "while they wait", s.outline(document), "h1 Specification | As made | h2 Scope | h2 Annex")
	changes := s.Show(holds[2]).Changes
	servertest.Same(t, "what is shown", changes[len(changes)-1].New, "## More\n\nWords\n\n"+third+" (requirement)")
	servertest.Same(t, "how the item reads", contextIn(changes), third+" title: Third, "+third+" description: Loud")

	for _, held := range holds {
		s.decide(held, "done")
	}
	servertest.Same(t, "the document", richtext.WithoutCommentAnchors(s.outline(document)),
		"h1 Specification | As made | h2 Scope | "+ids[0]+" | "+ids[1]+" | h2 Annex | h2 More | Words | "+third)
	history := servertest.Must(s.Lead.ItemChanges(t.Context(), wire.ItemRef{ID: third}))(t)
	servertest.Same(t, "its history", len(history), 2)
	servertest.Same(t, "what its placement only showed", contextIn(history[1].Changes), "")
	servertest.Same(t, "its title at birth", history[0].Changes[2].New, "Third")
}

func TestNobodyIsAskedToApproveWhatIsSoAlready(t *testing.T) {
	s := open(t, standin.Options{})
	id, other, document := s.Write("requirement", "Alarm", "<p>Loud</p>"), s.Write("risk", "Air", ""), s.writeDocument("_default", plainBody)
	s.must(s.PU.Link(t.Context(), id, "mitigates", other))
	s.run("add_hyperlink", `{"id":%s,"url":"https://example.com"}`, id)
	s.run("request_review", `{"id":%s}`, id)
	for _, c := range [][2]string{
		{"update_fields", `{"id":%[1]s,"fields":{"title":"Alarm","description":"Loud","component":null}}`},
		{"link_work_items", `{"from":%[1]s,"role":"mitigates","to":%[2]s}`},
		{"add_hyperlink", `{"id":%[1]s,"url":"https://example.com"}`},
		{"request_review", `{"id":%[1]s}`},
		{"edit_document_text", `{"document":%[3]s,"part":"polarion_1","text":"As made"}`},
	} {
		mentions(t, s.inert("ran", c[0], c[1], id, other, document).Text(), "Nothing was changed")
	}
}

func TestAnEditKeepsTheCommentsOnItsText(t *testing.T) {
	s := open(t, standin.Options{})
	const anchor = `<span id="polarion-comment:7"></span>`
	anchored := func(document string) {
		s.must(s.PU.SetBody(t.Context(), nameOf(document), strings.Replace(s.body(document), "As made", "As"+anchor+" made", 1)))
	}
	document := s.writeDocument("_default", plainBody)
	held := s.Analyst.Hold("edit_document_text", args(`{"document":%s,"part":"polarion_1","text":"- New\n- Newer"}`, document))
	anchored(document)
	s.decide(held, "done")
	mentions(t, s.body(document), "Newer"+anchor)

	own := s.makeDocument(s.Analyst)
	anchored(own)
	mentions(t, s.fails("remove_document_part", `{"document":%s,"part":%s}`, own, s.parts(own)[1].ID), "a comment is anchored")
}

func TestClearingATextKeepsItsComments(t *testing.T) {
	s := open(t, standin.Options{})
	const anchor = `<span id="polarion-comment:7"></span>`
	id := s.Write("requirement", "Alarm", "<p>Loud"+anchor+"</p>")
	s.decide(s.Analyst.Hold("update_fields", args(`{"id":%s,"fields":{"description":null}}`, id)), "done")
	servertest.Same(t, "the description", s.html(id, "description"), anchor)
}

func TestStepsAndScreensThatAreSoAlreadyAreLeftAlone(t *testing.T) {
	s := open(t, standin.Options{})
	const steps = `{"id":%s,"steps":[{"step":"Press"}]}`
	id, persons := s.make(s.Tester, "testcase"), s.Write("testcase", "Alarm", "")
	s.Tester.Expect("ran", "set_test_steps", args(steps, id))
	mentions(t, s.inert("ran", "set_test_steps", steps, id).Text(), "Nothing was changed")
	s.inert("refuse write.persons_refused", "set_test_steps", `{"id":%s,"steps":[]}`, persons)

	mentions(t, s.inert("ran", "set_images", `{"id":%s,"images":[]}`, persons).Text(), "Nothing was changed")
	s.edit(persons, "screens", polarion.ValueOf(polarion.HTML(`<img src="workitemimg:1-a.png"/>`)))
	mentions(t, s.inert("ran", "set_images", `{"id":%s,"images":[{"image":"workitemimg:1-a.png"}]}`, persons).Text(), "Nothing was changed")
}

func TestAnApprovedEditLeavesAWaitingMoveGood(t *testing.T) {
	s := open(t, standin.Options{})
	id, document := s.Write("requirement", "Alarm", "<p>Old</p>"), s.writeDocument("_default", plainBody)
	edit := s.Analyst.Hold("update_fields", args(`{"id":%s,"fields":{"title":"New","description":"New"}}`, id))
	move := s.Analyst.Hold("move_to_document", args(`{"ids":[%s],"document":%s}`, id, document))
	s.decide(edit, "done")
	s.decide(move, "done")
}
