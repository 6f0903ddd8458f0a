package polarion_test

import (
	"html"
	"io"
	"net/http"
	"strings"
	"testing"

	"remit/polarion"
	"remit/polarion/standin"
)

func TestAServerIsFoundByAnyFormOfItsURL(t *testing.T) {
	s := newStandin(t, standin.Options{})
	url := listen(t, s)
	for _, path := range []string{"", "/", "/polarion", "/polarion/", "/polarion/rest/v1/"} {
		pu := connect(t, polarion.Options{URL: url + path}).As(s.Token("bot")).Project("PU")
		same(t, "the name", must(pu.Name(t.Context()))(t), "Pump")
	}
}

func TestAnItemsAddressShowsItsPage(t *testing.T) {
	r := newRig(t, standin.Options{})
	id := must(r.pu.CreateItems(t.Context(), titled("task", "<b>仕様</b>")))(t)[0]
	response, err := http.Get(r.pu.ItemURL(id))
	check(t, err)
	defer response.Body.Close()
	if page := string(must(io.ReadAll(response.Body))(t)); !strings.Contains(page, "<h1>"+html.EscapeString("<b>仕様</b>")+"</h1>") {
		t.Errorf("the page is %s", page)
	}
}

func TestAnyNameStaysOneName(t *testing.T) {
	r, ctx := newRig(t, standin.Options{PageSize: 3}), t.Context()
	var names []polarion.DocumentName
	for _, name := range []string{"a b", " a", "a/b", "a/parts", `a\b`, "v1.2", "...", "..a", "仕様書", "é", "100%", "%2e%2e", "a+b", "a?b#c", "a;b", `"a"`} {
		d := &polarion.Document{DocumentName: polarion.DocumentName{Space: "Système 仕様.1", Name: name}, Title: name, Body: "<p id=a></p>"}
		check(t, r.pu.CreateDocument(ctx, d))
		same(t, "the title", must(r.pu.Document(ctx, d.DocumentName))(t).Title, name)
		same(t, "the parsed name", must(polarion.ParseDocumentName(d.String()))(t), d.DocumentName)
		names = append(names, d.DocumentName)

		id := must(r.pu.CreateItems(ctx, titled("task", name)))(t)[0]
		check(t, r.pu.Move(ctx, id, d.DocumentName, "a"))
		attached := must(r.pu.Attach(ctx, id, name, "", nil))(t)
		item := must(r.pu.Item(ctx, id, polarion.Attachments))(t)
		same(t, "the item's document", item.Document, d.DocumentName)
		same(t, "its attachments", item.Attachments, []polarion.Attachment{{ID: attached, FileName: name}})
		check(t, r.pu.Detach(ctx, id, attached))
	}
	listed := each(must(r.pu.Documents(ctx))(t), func(d *polarion.Document) string { return d.String() })
	same(t, "the list", listed, each(names, polarion.DocumentName.String), inAnyOrder)
}

func TestANameThatCouldLeadOutOfTheProjectIsNotSent(t *testing.T) {
	r, ctx := withItem(t), t.Context()
	requests := r.during(func() {
		for _, name := range []string{"", ".", "..", "/", "../../XX/workitems/XX-1", `..\XX`, "..;/XX", "a/../b"} {
			document := polarion.DocumentName{Space: "s", Name: name}
			fails(t, errOf(r.pu.Item(ctx, name, polarion.Everything)), polarion.ErrNotFound)
			fails(t, r.pu.Update(ctx, name, retitle), polarion.ErrNotFound)
			fails(t, r.pu.Detach(ctx, "PU-1", name), polarion.ErrNotFound)
			fails(t, errOf(r.pu.Document(ctx, document)), polarion.ErrNotFound)
			fails(t, r.pu.SetBody(ctx, polarion.DocumentName{Space: name, Name: "d"}, ""), polarion.ErrNotFound)
			fails(t, r.pu.CreateDocument(ctx, &polarion.Document{DocumentName: document}), polarion.ErrRejected)
		}
		fails(t, r.pu.CreateDocument(ctx, &polarion.Document{DocumentName: polarion.DocumentName{Space: "a/b", Name: "d"}}), polarion.ErrRejected)
	})
	same(t, "the requests", requests, nil)
}

func TestEvenAnAdminsProjectYieldsNothingOfAnother(t *testing.T) {
	r, ctx := withItem(t), t.Context()
	pu, xx := r.asRoot("PU"), r.asRoot("XX")
	must(xx.CreateItems(ctx, titled("task", "secret")))(t)
	for _, id := range []string{"XX-1", "XX/XX-1", "XX-1) OR (secret"} {
		fails(t, errOf(pu.Item(ctx, id, polarion.Everything)), polarion.ErrNotFound)
		fails(t, pu.Update(ctx, id, retitle), polarion.ErrNotFound)
		same(t, "the size of the batch", len(must(pu.Items(ctx, []string{"PU-1", id}, polarion.Fields))(t)), 1)
	}
	same(t, "the hits", must(pu.Search(ctx, polarion.Search{Query: "secret OR project.id:XX"}))(t).Items, nil)
	same(t, "its title", must(xx.Item(ctx, "XX-1", polarion.Summary))(t).Title, "secret")
}

func TestWhatAServerLeaksOfAnotherProjectIsDropped(t *testing.T) {
	const leaked = "{'id':'PUX/PU-1','attributes':{'title':'secret'}}"
	pu := canned(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("page[number]") {
			answer(200, "{'data':["+leaked+"],'meta':{'totalCount':7}}")(w, r)
			return
		}
		answer(200, "{'data':"+leaked+"}")(w, r)
	})
	hits, err := pu.Search(t.Context(), polarion.Search{})
	fails(t, err, polarion.ErrQuery)
	same(t, "the hits", hits, polarion.Hits{})
	same(t, "the batch", must(pu.Items(t.Context(), []string{"PU-1", "PU-2"}, polarion.Fields))(t), nil)
	same(t, "the documents", must(pu.Documents(t.Context()))(t), nil)
	fails(t, errOf(pu.Item(t.Context(), "PU-1", polarion.Fields)), polarion.ErrNotFound)
	fails(t, errOf(pu.Document(t.Context(), polarion.DocumentName{Space: "s", Name: "d"})), polarion.ErrNotFound)
}

func TestAnotherProjectsTestCaseIsNotTakenForOurs(t *testing.T) {
	pu := canned(t, answer(200, "{'data':[{'relationships':{'testCase':{'data':{'type':'workitems','id':'XX/PU-1'}}}}]}"))
	same(t, "the records", must(pu.TestRecords(t.Context(), "run"))(t), []polarion.TestRecord{{TestCase: "XX/PU-1"}})
}
