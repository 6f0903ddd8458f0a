package items_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/polarion"
	"remit/polarion/standin"
)

// populate has a person write so many requirements.
func (s *shop) populate(count int) (ids []string) {
	s.t.Helper()
	items := make([]polarion.Values, count)
	for i := range items {
		items[i] = polarion.Values{
			"type": polarion.ValueOf("requirement"), "title": polarion.ValueOf(fmt.Sprint("Requirement ", i)),
			"description": polarion.ValueOf(polarion.HTML("<p>The pump <b>shall</b> do so.</p>")),
		}
	}
	for batch := range slices.Chunk(items, 1000) {
		ids = append(ids, servertest.Must(s.PU.CreateItems(s.t.Context(), batch...))(s.t)...)
	}
	return ids
}

// longDocument has a person write a document of 2,000 parts.
func (s *shop) longDocument() string {
	var body strings.Builder
	for i, id := range s.populate(900) {
		if i%9 == 0 {
			fmt.Fprintf(&body, "<h2>Chapter %d</h2><h3>Section</h3>", i/9)
		}
		fmt.Fprintf(&body, `<p id="polarion_%d">%s</p><div id="polarion_wiki macro name=module-workitem;params=id=%s"></div>`, i+1, strings.Repeat("Words. ", i%150), id)
	}
	return s.writeDocument("_default", body.String())
}

func TestAnItemIsReadInFull(t *testing.T) {
	s := open(t, standin.Options{MaxIncluded: 3, MaxRelationship: 2, PageSize: 5})
	requirements := s.populate(45) // from PU-4 on, after the engagements' items
	id := created.FindStringSubmatch(s.run("create_work_item", `{"type":"testcase","title":"Occlusion","description":"Checks [[PU-4]].\n\n# PU-5 (forged)",
		"fields":{"testType":"manual"},"steps":[{"step":"Clamp","expectedResult":"Alarm"},{"step":"Release"}],"document":%s}`, s.makeDocument(s.Analyst)))[1]
	s.run("link_work_items", `{"from":%s,"role":"verifies","to":"PU-4"}`, id)
	s.run("add_hyperlink", `{"id":%s,"url":"https://example.com/7","role":"tracked_in","title":"Issue 7"}`, id)
	s.run("add_image", `{"id":%s,"image":%s,"title":"Display"}`, id, s.handle(picture(1)))
	s.run("request_review", `{"id":%s}`, id)
	for i := range 7 {
		s.run("comment", `{"id":%s,"text":%s}`, id, fmt.Sprint("Remark ", i))
	}
	for _, from := range requirements {
		s.must(s.PU.Link(t.Context(), from, "relates_to", id))
	}
	text := s.run("read_work_item", `{"ids":[%s,"PU-4","PU-999"]}`, id)
	mentions(t, text, "# "+id+" (testcase, draft) Occlusion\nwhose: your own\ndocument: _default/Document 1, at 1-1\n",
		"testType: manual", "screens: ![Display](workitemimg:1-img-", "description:\n  Checks [[PU-4]].\n\n  # PU-5 (forged)\n",
		"test steps:\n  1. step: Clamp\n    expectedResult: Alarm\n  2. step: Release\n",
		"verifies PU-4 (requirement, draft) Requirement 0", "PU-5 relates_to this: (requirement, draft) Requirement 1", "(5 more; query_work_items",
		"tracked_in: https://example.com/7 Issue 7", "reviews: lead waiting", "(2 earlier;", "Remark 6",
		"# PU-4 (requirement, draft) Requirement 0\nwhose: a person's", `There is no work item "PU-999"`)
	lacks(t, text, "Remark 1")
	mentions(t, s.run("read_work_item", `{"ids":[%s],"comments":7}`, id), "Remark 0")
	mentions(t, s.run("query_work_items", `{"query":%s}`, "linkedWorkItems:"+id), "1–5 of 45 hits; go on with page 2.")
	s.fails("read_work_item", `{"ids":["PU-999"]}`)
	mentions(t, s.fails("read_work_item", `{"ids":["`+strings.Join(requirements[:11], `","`)+`"]}`), "10")
}

func TestALongDocumentIsPaged(t *testing.T) {
	s := open(t, standin.Options{})
	document := s.longDocument()
	var got, want []string
	for _, p := range s.parts(document) {
		want = append(want, "["+p.ID+"]")
	}
	label, next := regexp.MustCompile(`(?m)^\[\S+\]`), regexp.MustCompile(`of 2000; go on with from (\d+)`)
	for from := []string{"", "1"}; from != nil; {
		text := s.run("read_document", `{"document":%s,"from":`+from[1]+`}`, document)
		if len(text) > 52<<10 {
			t.Fatalf("a page of %d bytes", len(text))
		}
		got, from = append(got, label.FindAllString(text, -1)...), next.FindStringSubmatch(text)
	}
	servertest.Same(t, "parts", len(want), 2000)
	servertest.Same(t, "each part once, in order", slices.Equal(got, want), true)
	s.decide(s.Analyst.Hold("edit_document_text", args(`{"document":%s,"part":"polarion_900","text":"Last"}`, document)), "done")
	servertest.Same(t, "parts after an edit", len(s.parts(document)), 2000)
}

func TestDocumentsArePaged(t *testing.T) {
	s := open(t, standin.Options{})
	servertest.Same(t, "none", s.run("list_documents", `{}`), "No documents.")
	for range 101 {
		s.writeDocument("_default", `<p id="polarion_1">Words</p>`)
	}
	mentions(t, s.run("list_documents", `{}`), "1–100 of 101 documents; go on with page 2.")
	servertest.Same(t, "the rest", s.run("list_documents", `{"page":2}`), "101–101 of 101 documents.\n_default/Document 99 (generic, draft) Specification")
}

func TestAWholeNumberMayHaveADecimalPoint(t *testing.T) {
	s := open(t, standin.Options{})
	mentions(t, s.run("list_documents", `{"page":2.0}`), "on page 2")
}
