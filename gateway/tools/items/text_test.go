package items_test

import (
	"html"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/polarion"
	"remit/polarion/richtext"
	"remit/polarion/standin"
)

func TestTextArrivesAsText(t *testing.T) {
	s := open(t, standin.Options{})
	const text = `"Débit" <script>alert('x')</script> & 輸液ポンプ 100%`
	s.writeDocument("Exigences système 仕様", plainBody)
	const name = `Plan "é" & 試験 #1? 100%`
	document := "Exigences système 仕様/" + name
	id := created.FindStringSubmatch(s.run("create_work_item", `{"type":"testcase","title":%[1]s,"description":%[1]s,"fields":{"component":%[1]s},"steps":[{"step":%[1]s}]}`, text))[1]
	s.run("comment", `{"id":%s,"text":%s}`, id, text)
	s.run("add_image", `{"id":%s,"image":%s,"title":%s}`, id, s.handle(picture(1)), text)
	s.run("create_document", `{"space":"Exigences système 仕様","name":%[1]s,"title":%[2]s,"introduction":%[2]s,"chapters":[{"heading":%[2]s,"text":%[2]s,"items":[%[3]s]}]}`, name, text, id)
	s.run("comment_document", `{"document":%s,"text":%s}`, document, text)

	item, parts := s.Item(id), s.parts(document)
	for _, plain := range []string{item.Title, item.Values["component"].String(), s.Item(parts[0].Item).Title, s.Item(parts[2].Item).Title} {
		servertest.Same(t, "plain text", plain, text)
	}
	for _, stored := range []string{s.html(id, "description"), s.html(id, "screens"), item.Steps[0].Cells[0].Value, item.Comments[0].Text.Value, parts[1].HTML, parts[3].HTML} {
		lacks(t, stored, "<script")
		mentions(t, html.UnescapeString(stored), text)
	}
	mentions(t, richtext.Text(item.Comments[0].Text.Value), "analyst, Requirements engineer (AI agent)")
	mentions(t, s.run("list_documents", `{}`), document+" (generic, draft) "+text)
	mentions(t, s.run("read_document", `{"document":%s}`, document), "## "+text, "whose: your own")
	mentions(t, s.run("query_work_items", `{"query":%s}`, `type:testcase AND title:"Débit"`), id+" (testcase, draft) "+text)
}

func TestUntouchedMarkupSurvivesToTheByte(t *testing.T) {
	s := open(t, standin.Options{})
	kept := []string{
		`<span class="polarion-rte-link" data-type="workItem" id="fake" data-item-id="PU-1" data-option-id="long"></span>`,
		`<img src="workitemimg:1-a%20b.png" style="width:  20px"/>`,
		`<img data-source="E=mc^2" data-inline="true" class="polarion-rte-formula" />`,
		`<span style='color: #F00'>red</span>`,
	}
	markup := "Within 5 s of " + strings.Join(kept, " and ") + "."
	id := s.Write("requirement", "Alarm", markup)
	_, shown, _ := strings.Cut(s.run("read_work_item", `{"ids":[%s]}`, id), "description: ")
	edited := strings.Replace(shown, "5 s", "2 s", 1)
	s.decide(s.Analyst.Hold("update_field", args(`{"id":%s,"field":"description","value":%s}`, id, edited)), "done")
	servertest.Same(t, "the description", s.html(id, "description"), strings.Replace(markup, "5 s", "2 s", 1))

	document := s.writeDocument("_default", "<h1>Specification</h1>\n"+`<div id="polarion_wiki macro name=toc" data-sidebar='x'></div> <p id="polarion_1" style="margin:0">`+markup+"</p>\n")
	before := s.body(document)
	mentions(t, s.run("read_document", `{"document":%s}`, document), "[polarion_1] "+shown)
	s.decide(s.Analyst.Hold("edit_document_text", args(`{"document":%s,"part":"polarion_1","text":%s}`, document, edited)), "done")
	servertest.Same(t, "the body", richtext.WithoutCommentAnchors(s.body(document)), strings.Replace(before, "5 s", "2 s", 1))

	// A step keeps its markup when another is put before it.
	testCase := s.make(s.Tester, "testcase")
	step := polarion.Step{Columns: []string{"step", "description", "expectedResult"}, Cells: []polarion.Text{polarion.HTML(markup), polarion.HTML(""), polarion.HTML("")}}
	s.must(s.PU.AddSteps(t.Context(), testCase, []polarion.Step{step}))
	s.decide(s.Analyst.Hold("set_test_steps", args(`{"id":%s,"steps":[{"step":"First"},{"step":%s}]}`, testCase, shown)), "done")
	servertest.Same(t, "the step", s.Item(testCase).Steps[1].Cells[0].Value, markup)
}
