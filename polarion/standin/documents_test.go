package standin_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/polarion/standin"
)

var listedID = regexp.MustCompile(`"attributes":\{"id":"([^"]+)"`)

// ids checks the ids in a list whose only field is "id".
func (b bench) ids(path, want string) {
	b.t.Helper()
	var got []string
	for _, match := range listedID.FindAllStringSubmatch(b.get(path), -1) {
		got = append(got, match[1])
	}
	if !slices.Equal(got, strings.Fields(want)) {
		b.t.Errorf("%s lists %v, want %s", path, got, want)
	}
}

func (b bench) parts(want string) {
	b.t.Helper()
	b.ids("$D/parts?fields[document_parts]=id", want)
}

func paragraph(text string, anchor ...string) string {
	return resource("document_parts", "'type':'normal','content':'"+text+"'", anchor...)
}

func TestABodyKeepsItsBytesButNotItsHeadingText(t *testing.T) {
	b := seeded(t, standin.Options{})
	const untouched = `\n <DIV  id=x><div>a &amp; b<br></div></DIV><!-- c --><table id=\"polarion_wiki macro name=table;params=uid=21\"></table>`
	b.do("PATCH $D", change("documents", "$D", content(untouched+"<h3>Fish &amp; chips</h3>")), 204)
	b.get("$D?fields[documents]=@all", untouched+`<h3 id=\"polarion_wiki macro name=module-workitem;params=id=PU-5\"></h3>`)
	b.parts("x table_21 heading_PU-5")
	b.get("$W/PU-5"+allFields, "'title':'Fish & chips'", "'type':'heading'", "'outlineNumber':'1'")
	b.get("$W/PU-4"+allFields, "'id':'$D'", "!outlineNumber")
}

func TestBadMarkupIsSavedAndBreaksTheParts(t *testing.T) {
	for _, markup := range []string{"<p>no id</p>", "<div id=a>not closed"} {
		b := seeded(t, standin.Options{})
		b.do("PATCH $D", change("documents", "$D", content(markup)), 204)
		b.do("GET $D/parts", "", 500)
	}
}

func TestASecondStructureLinkIsSilentlyDropped(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.do("POST $W/PU-1/actions/moveToDocument", "{'targetDocument':'$D','previousPart':'heading_PU-4'}", 400)
	b.do("POST $W/PU-1/actions/moveToDocument", "{'targetDocument':'$D','previousPart':'$D/heading_PU-4'}", 204)
	b.parts("heading_PU-4 workitem_PU-1 polarion_1")
	b.do("POST $W/PU-1/linkedworkitems", many(link("parent", "PU/PU-4")), 409)
	b.do("POST $W/PU-1/linkedworkitems", many(link("parent", "PU/PU-3")), 201)
	b.get("$W/PU-1"+allFields, "'outlineNumber':'1-1'", "PU/PU-1/parent/PU/PU-4", "!PU-3")

	b.do("POST $W/PU-1/actions/moveFromDocument", "", 204)
	b.get("$W/PU-1"+allFields, "!outlineNumber", "!PU-4", "!$D")
	b.do("POST $W/PU-1/actions/moveFromDocument", "", 400)
	b.do("POST $W/PU-4/actions/moveToDocument", "{'targetDocument':'$D'}", 400)
}

func TestAPartPlacesOwnItemsAndRefersToOthers(t *testing.T) {
	b := seeded(t, standin.Options{Version: "2512"})
	b.do("POST $W", many(item("'type':'task'", to("module", "documents", "$D"))), 201)
	b.parts("heading_PU-4 polarion_1")
	place := func(id string) string {
		return many(resource("document_parts", "'type':'workitem'", to("workItem", "workitems", id)))
	}
	b.do("POST $D/parts", place("PU/PU-5"), 201)
	b.do("POST $D/parts", place("PU/PU-1"), 201)
	b.do("POST $D/parts", place("PU/PU-1"), 400, "not unique")
	b.get("$D/parts/workitem_PU-5?fields[document_parts]=@all", "'external':false")
	b.get("$D/parts/workitem_PU-1?fields[document_parts]=@all", "'external':true")
	b.get("$W/PU-1"+allFields, "!$D")

	b.do("DELETE $W", many(ref("workitems", "PU/PU-5")), 204)
	b.parts("heading_PU-4 polarion_1 workitem_PU-1")
	b.get("$W/PU-4/backlinkedworkitems", "'data':[]")
}

func TestTextPartsNeed2606(t *testing.T) {
	first := many(ref("document_parts", "$D/polarion_1"))
	old := seeded(t, standin.Options{Version: "2512"})
	old.do("POST $D/parts", many(paragraph("a")), 400)
	old.do("DELETE $D/parts", first, 405)
	old.do("GET $W/PU-1/actions/getFieldsMetadata", "", 404)
	old.get("$D/parts?fields[document_parts]=@all", "!headingText")

	after := to("previousPart", "document_parts", "$D/heading_PU-4")
	for ordered, want := range map[bool]string{false: "polarion_3 polarion_2", true: "polarion_2 polarion_3"} {
		b := seeded(t, standin.Options{Quirks: standin.Quirks{OrderedPartBatches: ordered}})
		b.do("POST $D/parts", many(paragraph("a", after), paragraph("<ul><li>b</li></ul>", after)), 201)
		b.do("POST $D/parts", many(resource("document_parts", "'type':'heading','level':3,'headingText':'More'")), 201)
		b.do("DELETE $D/parts", first, 204)
		b.do("DELETE $D/parts", first, 404)
		b.parts("heading_PU-4 " + want + " heading_PU-5")
		b.get("$D/parts/polarion_2?fields[document_parts]=content", ">a</p>")
		b.get("$W/PU-5"+allFields, "'outlineNumber':'1.1'", "parent/PU/PU-4")
	}
}

func TestADocumentIsPermanent(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.do("DELETE $D", "", 405)
	b.do("POST $S", many(resource("documents", "'moduleName':'仕様/1'")), 409)
	b.do("PATCH $D", change("documents", "$D", "'renderingLayouts':[{'type':'task'}]"), 400)
	b.get("$P/documents?fields[documents]=@all&query=status:draft", "'moduleFolder':'Système A'", "'moduleName':'仕様/1'")
}
