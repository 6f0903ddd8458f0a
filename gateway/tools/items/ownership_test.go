package items_test

import (
	"net/http"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

func TestWhatEndsOwnershipAndWhatDoesNot(t *testing.T) {
	s := open(t, standin.Options{})
	ctx, other, theirs := t.Context(), s.Write("requirement", "Alarm", ""), s.writeDocument("_default", plainBody)
	verdict := func(verdict string) func(string) {
		return func(id string) {
			s.run("request_review", `{"id":%s,"reviewers":["author"]}`, id)
			s.must(s.PU.SetVerdict(ctx, id, polarion.Approval{User: "author", Verdict: verdict}))
		}
	}
	for name, c := range map[string]struct {
		happens func(id string)
		own     bool
	}{
		"a person's comment": {func(id string) {
			servertest.Must(s.PU.AddComment(ctx, id, polarion.Comment{Text: polarion.HTML("Why?")}))(t)
		}, true},
		"a person's link into it": {func(id string) { s.must(s.PU.Link(ctx, other, "relates_to", id)) }, true},
		"a person's disapproval":  {verdict(polarion.Disapproved), true},
		"another agent's hyperlink": {func(id string) {
			s.Tester.Expect("ran", "add_hyperlink", args(`{"id":%s,"url":"https://example.com"}`, id))
		}, true},
		"a restart": {func(string) { s.Restart() }, true},
		"its maker's own writes": {func(id string) {
			s.run("update_field", `{"id":%s,"field":"description","value":"New"}`, id)
			s.run("link_work_items", `{"from":%s,"role":"verifies","to":%s}`, id, other)
			s.run("set_test_steps", `{"id":%s,"steps":[{"step":"Press"}]}`, id)
			s.run("add_image", `{"id":%s,"image":%s}`, id, s.handle(picture(1)))
			s.run("move_to_document", `{"ids":[%s],"document":%s}`, id, s.makeDocument(s.Analyst))
			s.run("workflow_action", `{"id":%s,"action":"send_to_review"}`, id)
		}, true},

		"a person's edit":           {func(id string) { s.edit(id, "title", polarion.ValueOf("Theirs")) }, false},
		"a person's status":         {func(id string) { s.edit(id, "status", polarion.ValueOf("frozen")) }, false},
		"a person's assignment":     {func(id string) { s.edit(id, "assignee", polarion.UsersValue(true, "lead")) }, false},
		"a person's approval":       {verdict(polarion.Approved), false},
		"a person's link out of it": {func(id string) { s.must(s.PU.Link(ctx, id, "relates_to", other)) }, false},
		"a person's move":           {func(id string) { s.must(s.PU.Move(ctx, id, nameOf(theirs), "")) }, false},
		"a person's test step": {func(id string) {
			cell := polarion.HTML("x")
			s.must(s.PU.AddSteps(ctx, id, []polarion.Step{{Columns: []string{"step", "description", "expectedResult"}, Cells: []polarion.Text{cell, cell, cell}}}))
		}, false},
		"an approved move into a person's document": {func(id string) {
			s.decide(s.Analyst.Hold("move_to_document", args(`{"ids":[%s],"document":%s}`, id, theirs)), "done")
		}, false},
		"another agent's approved edit": {func(id string) {
			s.decide(s.Tester.Hold("update_field", args(`{"id":%s,"field":"title","value":"Mine"}`, id)), "done")
		}, false},
		"a person's edit, and then a hyperlink": {func(id string) {
			s.edit(id, "title", polarion.ValueOf("Theirs"))
			s.run("add_hyperlink", `{"id":%s,"url":"https://example.com"}`, id)
		}, false},
		"a person's edit, and then an approved one": {func(id string) {
			s.edit(id, "title", polarion.ValueOf("Theirs"))
			s.decide(s.Analyst.Hold("update_field", args(`{"id":%s,"field":"title","value":"As made"}`, id)), "done")
		}, false},
		"a person's edit that was seen, and then undone": {func(id string) {
			s.edit(id, "title", polarion.ValueOf("Theirs"))
			mentions(t, s.run("read_work_item", `{"ids":[%s]}`, id), "no longer your own")
			s.edit(id, "title", polarion.ValueOf("As made"))
		}, false},
		"a person's edit in the middle of a write": {func(id string) {
			s.Polarion.Inject(standin.Fault{Method: http.MethodPatch, Path: id, Before: func() { s.edit(id, "title", polarion.ValueOf("Theirs")) }})
			s.run("add_hyperlink", `{"id":%s,"url":"https://example.com"}`, id)
		}, false},
	} {
		id := s.make(s.Analyst, "testcase")
		if c.happens(id); s.owns(id) != c.own {
			t.Errorf("after %s, the item is the agent's own: %t", name, !c.own)
		}
	}
	ended := s.Ledger(wire.LedgerFilter{Kind: "notice", Name: "ownership.end"})
	servertest.Same(t, "ends of ownership in the ledger", len(ended), 13)
}

func TestWhatEndsOwnershipOfADocument(t *testing.T) {
	s := open(t, standin.Options{})
	owned := func(document string) bool {
		return strings.Contains(s.run("read_document", `{"document":%s}`, document), "whose: your own")
	}
	commented := s.makeDocument(s.Analyst)
	id := servertest.Must(s.PU.AddDocumentComment(t.Context(), nameOf(commented), polarion.Comment{Text: polarion.HTML("Why?")}))(t)
	s.must(s.PU.SetBody(t.Context(), nameOf(commented), strings.Replace(s.body(commented), "As made", `As<span id="polarion-comment:`+id+`"></span> made`, 1)))
	s.run("comment_document", `{"document":%s,"text":"Because."}`, commented)
	servertest.Same(t, "own after comments", owned(commented), true)

	retitled := s.makeDocument(s.Analyst)
	s.edit(s.parts(retitled)[2].Item, "title", polarion.ValueOf("A person's heading"))
	servertest.Same(t, "own after a heading was edited", owned(retitled), false)

	extended := s.makeDocument(s.Analyst)
	s.must(s.PU.Move(t.Context(), s.Write("requirement", "Alarm", ""), nameOf(extended), ""))
	servertest.Same(t, "own after a person added an item", owned(extended), false)

	// An item leaves one own document for another.
	from, to, item := s.makeDocument(s.Analyst), s.makeDocument(s.Analyst), s.make(s.Analyst, "requirement")
	s.run("move_to_document", `{"ids":[%s],"document":%s}`, item, from)
	s.run("move_to_document", `{"ids":[%s],"document":%s}`, item, to)
	servertest.Same(t, "all own after moves", owned(from) && owned(to) && s.owns(item), true)
}

func TestPolarionsOwnMarksConferNothing(t *testing.T) {
	s := open(t, standin.Options{Quirks: standin.Quirks{AnyoneSetsAuthor: true}})
	forged := servertest.Must(s.PU.CreateItems(t.Context(), polarion.Values{
		"type": polarion.ValueOf("requirement"), "title": polarion.ValueOf("Alarm"),
		"aiGenerated": polarion.ValueOf(true), "author": polarion.UsersValue(false, "bot-analyst"),
	}))(t)[0]
	s.inert("hold write.persons_held", "update_field", `{"id":%s,"field":"title","value":"New"}`, forged)
}

func TestAHeadingBelongsToItsDocument(t *testing.T) {
	s := open(t, standin.Options{})
	const retitle = `{"id":%s,"field":"title","value":"New"}`
	heading := func(document string) string { return s.parts(document)[2].Item }
	own := s.makeDocument(s.Analyst)
	s.run("update_field", retitle, heading(own))
	mentions(t, s.run("read_document", `{"document":%s}`, own), "whose: your own", "## New")
	// The document's digest has only the title, so a person may have written anything else.
	s.inert("hold write.persons_held", "update_field", `{"id":%s,"field":"description","value":"New"}`, heading(own))

	testers := s.makeDocument(s.Tester)
	s.decide(s.inert("hold write.agents_held", "update_field", retitle, heading(testers)).Result.Meta.Decision.HeldID, "done")
	mentions(t, s.Tester.Expect("ran", "read_document", args(`{"document":%s}`, testers)).Text(), "no longer your own")

	edited := s.makeDocument(s.Analyst)
	s.edit(heading(edited), "title", polarion.ValueOf("Theirs"))
	s.inert("hold write.agents_held", "update_field", retitle, heading(edited))

	persons := s.writeDocument("_default", plainBody)
	s.inert("hold write.persons_held", "update_field", retitle, heading(persons))
	s.Site(`
refuse contains {"rule": "site.frozen", "reason": "documents are frozen"} if {
	some target in input.polarion.targets
	target.access == "body"
}`)
	s.inert("refuse site.frozen", "update_field", retitle, heading(persons))
}
