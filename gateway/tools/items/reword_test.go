package items_test

import (
	"fmt"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

func TestAPersonsWordingIsWrittenAsTheirs(t *testing.T) {
	s := open(t, standin.Options{})
	reword := func(id, at, text string) (wire.Held, error) {
		return s.Lead.EditHeld(t.Context(), id, wire.HeldEdit{Digest: s.Show(id).Digest, Wording: wire.Wording{at: text}})
	}
	runs := func(id, at, text string) wire.Held {
		t.Helper()
		edit := servertest.Must(reword(id, at, text))(t)
		servertest.Same(t, "the edit, with the note "+edit.Note, edit.Status, "done")
		return edit
	}
	unfit := func(id, at, text, why string) {
		t.Helper()
		before := len(s.writes())
		_, err := reword(id, at, text)
		mentions(t, fmt.Sprint(err), why)
		servertest.Same(t, "the original, and the writes", fmt.Sprint(s.Show(id).Status, len(s.writes())), fmt.Sprint("pending", before))
	}
	const update = `{"id":%s,"field":"description","value":"New"}`

	id := s.Write("requirement", "Alarm", "<p>Old</p>")
	held := s.Analyst.Hold("update_field", args(update, id))
	unfit(held, "/value", "Old", "nothing would change")
	unfit(held, "/field", "title", "something other than what was shown")
	unfit(held, "/id", s.Write("requirement", "Alarm", "<p>Old</p>"), "what the call acts on")
	runs(held, "/value", "**Mine**")
	mentions(t, s.html(id, "description"), "Mine")
	servertest.Same(t, "whose change it was", servertest.Must(s.Lead.ItemChanges(t.Context(), wire.ItemRef{ID: id}))(t)[0].Approvals[0].Person, "lead")

	held = s.Analyst.Hold("update_field", args(update, id))
	s.edit(id, "description", polarion.ValueOf(polarion.HTML("<p>Someone else's</p>")))
	unfit(held, "/value", "Mine again", "may have changed since")

	mentions(t, runs(s.Analyst.Hold("comment", args(`{"id":%s,"text":"Hm"}`, id)), "/text", "Why?").Changes[0].New, "Why?", "worded by lead for analyst")

	document := s.writeDocument("_default", plainBody)
	runs(s.Analyst.Hold("extend_document", args(`{"document":%s,"chapters":[{"heading":"Risks","text":"Few"}]}`, document)), "/chapters/0/heading", "Hazards")
	servertest.Same(t, "the document", s.outline(document), "h1 Specification | As made | h2 Scope | h2 Hazards | Few")

	// Only a site's rule holds what an agent does to its own work.
	own := s.make(s.Analyst, "requirement")
	s.Site(`hold contains {"rule": "site.all", "reason": "ask"} if { input.kind == "tool"; input.tool in {"create_work_item", "update_field"} }`)
	s.decide(s.Analyst.Hold("update_field", args(update, own)), "done")
	servertest.Same(t, "its own after an approval", s.owns(own), true)
	runs(s.Analyst.Hold("update_field", args(`{"id":%s,"field":"title","value":"New"}`, own)), "/value", "Mine")
	servertest.Same(t, "its own after an edit", s.owns(own), false)
	made := runs(s.Analyst.Hold("create_work_item", `{"type":"requirement","title":"New"}`), "/title", "Mine")
	servertest.Same(t, "its own if a person worded it", s.owns(created.FindStringSubmatch(made.Note)[1]), false)
}

func TestAHeldChangeKeepsTheTextAroundIt(t *testing.T) {
	s := open(t, standin.Options{})
	var texts strings.Builder
	for i := 1; i <= 7; i++ {
		fmt.Fprintf(&texts, `<p id="polarion_%d">Text %[1]d</p>`, i)
	}
	document, id := s.writeDocument("_default", "<h1>Specification</h1><h2>Scope</h2>"+texts.String()+"<h2>End</h2>"), s.Write("requirement", "Alarm", "<p>Loud</p>")
	around := func(held string) string {
		e := servertest.Must(s.Lead.HeldDetail(t.Context(), held))(t).Excerpt
		var parts []string
		for _, p := range e.Parts {
			parts = append(parts, map[bool]string{true: "*"}[p.Number == e.At]+p.Title+p.Text)
		}
		return strings.Join(parts, " | ")
	}
	retitle := func(title string) string {
		return s.Analyst.Hold("update_field", args(`{"id":%s,"field":"title","value":%s}`, id, title))
	}
	servertest.Same(t, "an item in no document", around(retitle("One")), "*AlarmLoud")
	servertest.Same(t, "a paragraph", around(s.Analyst.Hold("edit_document_text", args(`{"document":%s,"part":"polarion_4","text":"New"}`, document))),
		"Scope | Text 2 | Text 3 | *Text 4 | Text 5 | Text 6")
	move := s.Analyst.Hold("move_to_document", args(`{"ids":[%s],"document":%s,"chapter":"Scope"}`, id, document))
	servertest.Same(t, "the end of a chapter", around(move), "Scope | Text 5 | Text 6 | *Text 7 | End")
	s.decide(move, "done")
	servertest.Same(t, "an item in a document", around(retitle("Two")), "Scope | Text 6 | Text 7 | *AlarmLoud | End")

	s.Site(`refuse contains {"rule": "site.secret", "reason": "no"} if { some target in input.polarion.targets; target.kind == "document" }`)
	servertest.Same(t, "in a document that the agent may not read", around(retitle("Three")), "*AlarmLoud")
}
