package polarion_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"remit/polarion"
	"remit/polarion/livedoc"
)

func (s scratch) newDocument(body string) *polarion.Document {
	return &polarion.Document{
		DocumentName: polarion.DocumentName{Space: polarion.DefaultSpace, Name: "Système 仕様 v1.2 " + s.mark},
		Title:        awkward, StructureRole: structureRole, Body: body, ItemTypes: []string{s.itemType, s.testType},
	}
}

func (s scratch) document(t *testing.T, body string) polarion.DocumentName {
	t.Helper()
	d := s.newDocument(body)
	d.Type = must(s.DocumentOptions(t.Context(), "", "type"))(t)[0].ID
	check(t, s.CreateDocument(t.Context(), d))
	return d.DocumentName
}

// body also checks that its parts are those that the parts endpoint lists.
func (s scratch) body(t *testing.T, name polarion.DocumentName) *livedoc.Body {
	t.Helper()
	body := livedoc.Parse(must(s.Document(t.Context(), name))(t).Body)
	same(t, "the parts in the body", each(body.Parts, partID), must(s.PartIDs(t.Context(), name))(t))
	return body
}

func partID(p livedoc.Part) string { return p.ID }

func TestContractADocumentsAttachmentGoesByItsName(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		const file = "仕様 é.v2.txt"
		name := s.document(t, `<p id="polarion_1">Evidence</p>`)
		check(t, s.AttachToDocument(t.Context(), name, file, awkward, []byte("passed")))
		fails(t, s.AttachToDocument(t.Context(), name, file, "", []byte("again")), polarion.ErrConflict)
		same(t, "the attachments", must(s.DocumentAttachments(t.Context(), name))(t), []polarion.Attachment{{ID: file, FileName: file, Title: awkward, Length: 6}})
	})
}

func TestContractADocumentIsReadAsItWasWritten(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		d := s.newDocument(`<p id="polarion_1">Système &lt;仕様&gt;</p>`)
		fails(t, errOf(s.Document(t.Context(), d.DocumentName)), polarion.ErrNotFound)
		d.Type = must(s.DocumentOptions(t.Context(), "", "type"))(t)[0].ID
		d.Status = must(s.DocumentOptions(t.Context(), d.Type, "status"))(t)[0].ID
		check(t, s.CreateDocument(t.Context(), d))
		fails(t, s.CreateDocument(t.Context(), d), polarion.ErrConflict)
		d.Updated = time.Now()
		same(t, "the document", must(s.Document(t.Context(), d.DocumentName))(t), d, recently)
		if url := s.DocumentURL(polarion.DocumentName{Space: "Design Input", Name: "A#1"}); !strings.HasSuffix(url, "/polarion/#/project/"+s.project+"/wiki/Design%20Input/A%231") {
			t.Errorf("a document's address is %s", url)
		}

		listed := slices.DeleteFunc(must(s.Documents(t.Context()))(t), func(other *polarion.Document) bool { return other.DocumentName != d.DocumentName })
		d.StructureRole, d.Body, d.ItemTypes = "", "", nil
		same(t, "its entry in the list", listed, []*polarion.Document{d}, recently)
	})
}

func TestContractThePartsFollowFromTheBody(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		const macro = `id="polarion_wiki macro name=`
		name := s.document(t, `<h1>Title</h1>`+"\n"+`<p id="polarion_1">Text</p><div `+macro+`toc"></div>`+
			`<table `+macro+`table;params=uid=21"><tbody><tr><td>Cell</td></tr></tbody></table>`+
			`<div `+macro+`tof;params=uid=43"></div><div `+macro+`page_break;params=uid=6"></div>`)
		body := s.body(t, name)
		body.AppendHeading(2, "Fish & chips")
		body.AppendText("<p>More</p><ul><li>One</li></ul><table><tbody><tr><td>Cell</td></tr></tbody></table>")
		check(t, s.SetBody(t.Context(), name, body.String()))

		saved := s.body(t, name)
		same(t, "the kinds of part", each(saved.Parts, func(p livedoc.Part) livedoc.Kind { return p.Kind }), []livedoc.Kind{
			livedoc.Heading, livedoc.Text, livedoc.Macro, livedoc.Table, livedoc.Macro, livedoc.Macro,
			livedoc.Heading, livedoc.Text, livedoc.Text, livedoc.Table,
		})
		heading := s.read(t, saved.Parts[6].Item, polarion.Fields)
		same(t, "the new heading", []string{heading.Type, heading.Title, heading.Document.String()}, []string{"heading", "Fish & chips", name.String()})
		check(t, s.SetBody(t.Context(), name, saved.String()))
		same(t, "a body that was saved unchanged", s.body(t, name).String(), saved.String())
	})
}

func TestContractAMovedItemHangsBelowItsHeading(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		ids, name := s.items(t, s.itemType, 2), s.document(t, `<h2>Scope</h2><p id="polarion_1">Text</p>`)
		heading := s.body(t, name).Parts[0]
		check(t, s.Move(t.Context(), ids[0], name, ""))
		check(t, s.Move(t.Context(), ids[1], name, heading.ID))
		fails(t, s.Move(t.Context(), heading.Item, name, ""), polarion.ErrRejected)
		same(t, "the parts", each(s.body(t, name).Parts, partID), []string{heading.ID, "workitem_" + ids[1], "polarion_1", "workitem_" + ids[0]})

		check(t, s.Link(t.Context(), ids[0], structureRole, ids[1])) // which Polarion accepts and drops
		item := s.read(t, ids[0], polarion.Links)
		same(t, "its links", item.Links, []polarion.Link{s.link(ids[0], structureRole, heading.Item)})
		same(t, "its document", item.Document, name)
		if want := must(s.Document(t.Context(), name))(t).Status; item.DocumentStatus != want || want == "" {
			t.Errorf("its document's status is %q, want %q", item.DocumentStatus, want)
		}
	})
}

func TestContractADocumentTakesComments(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		name := s.document(t, `<p id="polarion_1">Text</p>`)
		id := must(s.AddDocumentComment(t.Context(), name, polarion.Comment{Title: "dropped", Text: polarion.Text{Type: polarion.TypePlain, Value: "a < b"}}))(t)
		want := []polarion.Comment{{ID: id, Author: s.user, Text: polarion.HTML("a &lt; b"), Created: time.Now()}}
		same(t, "the comments", must(s.DocumentComments(t.Context(), name))(t), want, recently)

		body := s.body(t, name)
		body.AnchorComment(id)
		check(t, s.SetBody(t.Context(), name, body.String()))
		if saved := s.body(t, name).String(); !strings.Contains(saved, "polarion-comment:"+id) {
			t.Errorf("the anchor is gone from %s", saved)
		}
	})
}
