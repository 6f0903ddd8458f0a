package standin_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"testing"

	"remit/polarion/standin"
)

const allFields = "?fields[workitems]=@all"

func TestOnlyTheFieldsAskedForAreServed(t *testing.T) {
	b := seeded(t, standin.Options{BaseURL: "https://alm.example/polarion"})
	b.do("PATCH $W/PU-1", edit("PU-1", "", toAll("assignee", ref("users", "ann")), to("owner", "users", "ghost")), 204)
	b.get("$W/PU-1", "!attributes", "!relationships", "'portal':'https://alm.example/polarion/redirect/project/PU/workitem?id=PU-1'")
	b.get("$W/PU-1?fields[workitems]=title", "'attributes':{'title':'Bolus limit'}", "!relationships")
	b.get("$W/PU-1?fields[workitems]=@basic", "'severity':'should_have'", "'status':'draft'", "!priority")
	b.get("$W/PU-1"+allFields, "'priority':'50.0'", "'id':'ghost'", "!'id':'ann'", "!resolution", "!revision")
	b.get("$W/PU-1"+allFields+"&include=assignee&fields[users]=name", "'assignee':{'data':[{'type':'users','id':'ann'}]", "'name':'Ann'")
	b.do("GET $W/PU-1?fields=title", "", 400, "'parameter':'fields'", "'pointer':null")
}

func TestOnlyJSONTypesAreValidated(t *testing.T) {
	for _, tt := range []struct {
		attributes string
		status     int
		want       string
	}{
		{"'status':'approved'", 204, "'status':'approved'"},
		{"'requirementKind':'nonsense'", 204, "'requirementKind':'nonsense'"},
		{"'Title':'other case'", 204, "'Title':'other case'"},
		{"'priority':'high'", 204, "'priority':'50.0'"},
		{"'priority':'70'", 204, "'priority':'70.0'"},
		{"'description':null", 204, "!description"},
		{"'description':{'type':'text/html','value':''}", 204, "!description"},
		{"'description':{'type':'text/html','value':null}", 400, "Stop the"},
		{"'safetyRelated':null", 400, "!safetyRelated"},
		{"'title':'x','verificationMethods':'test'", 400, "Bolus limit"},
		{"'dueDate':'tomorrow'", 400, "!dueDate"},
		{"'unknown':{'a':1}", 400, "!unknown"},
		{"'type':'task'", 400, "'type':'requirement'"},
	} {
		t.Run(tt.attributes, func(t *testing.T) {
			b := seeded(t, standin.Options{})
			b.do("PATCH $W/PU-1", edit("PU-1", tt.attributes), tt.status)
			b.get("$W/PU-1"+allFields, tt.want)
		})
	}
}

func TestAListReplacesTheWholeList(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.do("PATCH $W/PU-1", edit("PU-1", "'hyperlinks':[{'uri':'https://a.example','role':'ref_ext'}]"), 204)
	b.do("PATCH $W/PU-1", edit("PU-1", "'hyperlinks':[{'uri':'https://b.example','role':'made_up'}]"), 204)
	b.get("$W/PU-1"+allFields, "made_up", "!a.example")
}

func TestAFailedBatchLeavesNothing(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.do("POST $W/PU-3/linkedworkitems", many(link("relates_to", "PU/PU-1")), 201)
	const everything = "$W" + allFields
	before := b.get(everything)
	b.do("POST $W", many(item("'type':'task'"), item("'title':'no type'")), 400, "$.data[1].attributes.type")
	b.do("POST $W/PU-3/linkedworkitems", many(link("parent", "PU/PU-2"), link("relates_to", "PU/PU-1")), 409)
	b.do("PATCH $D", change("documents", "$D", content(`<h2>New</h2><p id=\"a\"></p><p id=\"a\"></p>`)), 400)
	b.do("DELETE $W", many(ref("workitems", "PU/PU-1"), ref("workitems", "XX/XX-1")), 404)
	if after := b.get(everything); after != before {
		t.Errorf("the items changed from\n%s\nto\n%s", before, after)
	}
	b.do("POST $W", many(item("'type':'task'")), 201, "PU/PU-5")
}

func TestWorkflowActions(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.get("$W/PU-1/actions/getWorkflowActions", "'targetStatus':'in_review','available':true}", "'targetStatus':'reviewed','unavailableReason'", "!false")
	b.do("PATCH $W/PU-1?workflowAction=fast_track", edit("PU-1", "'title':'x'"), 400, "'parameter':'workflowAction'")
	b.do("PATCH $W/PU-3?workflowAction=resolve", edit("PU-3", "'title':'x'"), 400, "resolution")
	b.do("PATCH $W/PU-3?workflowAction=resolve", "{'data':"+ref("workitems", "PU/PU-3")+"}", 400, "At least one")
	b.do("PATCH $W/PU-3?workflowAction=resolve", edit("PU-3", "'resolution':'done'"), 204)
	b.get("$W/PU-3"+allFields, "'status':'done'", "resolvedOn")
	b.do("PATCH $W/PU-3?workflowAction=reopen", edit("PU-3", "'title':'x'"), 204)
	b.get("$W/PU-3"+allFields, "'status':'open'", "!resol")
	b.do("PATCH $W/PU-3?changeTypeTo=risk", edit("PU-3", "'title':'x'"), 204)
	b.get("$W/PU-3"+allFields, "'status':'draft'", "'type':'risk'")
}

func TestGhostLinksAreKept(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.do("POST $W/PU-1/linkedworkitems", many(link("made_up", "PU/PU-99"), link("relates_to", "XX/XX-1")), 201)
	b.get("$W/PU-1/linkedworkitems?include=workItem"+"&fields[workitems]=title", "PU/PU-1/made_up/PU/PU-99", "!included")
	b.do("DELETE $W/PU-1/linkedworkitems", many(ref("linkedworkitems", "PU/PU-1/made_up/PU/PU-99"), ref("linkedworkitems", "none")), 204)
	b.get("$W/PU-1/linkedworkitems", "!PU-99", "XX-1")
}

func TestIncludesAndRelationshipsAreCapped(t *testing.T) {
	b := seeded(t, standin.Options{MaxIncluded: 3, MaxRelationship: 2})
	b.do("POST $W/PU-1/linkedworkitems", many(link("a", "PU/PU-2"), link("b", "PU/PU-3"), link("c", "PU/PU-4")), 201)
	const read = "$W/PU-1?fields[workitems]=title,linkedWorkItems&include="
	b.get(read+"linkedWorkItems,linkedWorkItems.workItem", "'meta':{'totalCount':3}", "!/c/", "Check the limit", "!Alarm")
	b.get(read+"linkedWorkItems.workItem", "!included")
	b.get("$W/PU-3?fields[workitems]=title&include=backlinkedWorkItems,backlinkedWorkItems.sourceWorkItem", "Bolus limit")
}

func TestCommentsComeBackAsHTML(t *testing.T) {
	b := seeded(t, standin.Options{})
	const text = "'text':{'type':'text/plain','value':'a < b'}"
	b.do("POST $W/PU-1/comments", many(resource("workitem_comments", text)), 201, "PU/PU-1/1")
	b.do("POST $W/PU-1/comments", many(resource("workitem_comments", text, to("parentComment", "workitem_comments", "PU/PU-1/1"))), 201)
	b.do("PATCH $W/PU-1/comments/2", change("workitem_comments", "PU/PU-1/2", "'resolved':true"), 400)
	b.do("PATCH $W/PU-1/comments/1", change("workitem_comments", "PU/PU-1/1", "'resolved':true"), 204)
	b.get("$W/PU-1/comments?fields[workitem_comments]=@all", "{'type':'text/html','value':'a &lt; b'}", "'resolved':true", "childComments")
	b.do("POST $D/comments", many(resource("document_comments", text)), 201, "'id':'$D/1'")
}

func TestDeletingAStepRenumbersTheRest(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.do("POST $W/PU-1/teststeps", steps("a"), 400)
	b.do("POST $W/PU-2/teststeps", steps("first", "second", "third"), 201, "PU/PU-2/3")
	b.do("DELETE $W/PU-2/teststeps", many(ref("teststeps", "PU/PU-2/1"), ref("teststeps", "PU/PU-2/2")), 204)
	b.get("$W/PU-2/teststeps?fields[teststeps]=@all", "'index':'1'", "third", "!second")
	b.SetStepColumns("PU", "action")
	b.do("PATCH $W/PU-2/teststeps/1", change("teststeps", "PU/PU-2/1", "'keys':['action'],'values':[{'type':'text/plain','value':'new'}]"), 204)
	b.get("$W/PU-2/teststeps/1?fields[teststeps]=@all", "new", "!third")
}

// upload builds a request that attaches one file, with the resource field typed as given.
func (b bench) upload(path, kind, resourceType, file string) *http.Request {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	field, _ := form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {`form-data; name="resource"`}, "Content-Type": {resourceType}})
	_, _ = io.WriteString(field, expand(many(resource(kind, "'fileName':'a b.png'"))))
	field, _ = form.CreateFormFile("files", "upload")
	_, _ = io.WriteString(field, file)
	form.Close()
	r := b.request("POST "+path+"/attachments", "")
	r.Body = io.NopCloser(&body)
	r.Header.Set("Content-Type", form.FormDataContentType())
	return r
}

func TestAttachments(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.check(b.upload("$W/PU-1", "workitem_attachments", "application/json", "one"), 500)
	b.check(b.upload("$W/PU-1", "workitem_attachments", "text/plain", "one"), 201, "PU/PU-1/1-a b.png")
	b.do("DELETE $W/PU-1/attachments/1-a b.png", "", 204)
	b.check(b.upload("$W/PU-1", "workitem_attachments", "text/plain", "two"), 201, "PU/PU-1/2-a b.png")
	b.get("$W/PU-1/attachments/2-a b.png/content", "two")
	b.check(b.upload("$D", "document_attachments", "text/plain", "one"), 201, "'id':'$D/a b.png'")
	b.check(b.upload("$D", "document_attachments", "text/plain", "two"), 409)
	b.do("DELETE $D/attachments/a b.png", "", 405)
}

func TestARecordHoldsOnlyWhatWasSent(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.do("POST $P/testruns", many(resource("testruns", "'title':'No id'")), 400)
	b.do("POST $P/testruns", many(resource("testruns", "'id':'r1','title':'Run'")), 201)
	b.do("POST $P/testruns/r1/testrecords", many(resource("testrecords", "'result':'odd'", to("testCase", "workitems", "PU/PU-2"))), 201, "PU/r1/PU/PU-2/0")
	b.get("$P/testruns/r1/testrecords?fields[testrecords]=@all", "'attributes':{'iteration':0,'result':'odd'}", "!executedBy")
	b.get("$P/testruns?fields[testruns]=@all&query=id:r1", "'title':'Run'")
}

func TestARelationshipThatIsCutShortHasAnEndpoint(t *testing.T) {
	b := seeded(t, standin.Options{MaxRelationship: 1})
	b.do("PATCH $W/PU-1", edit("PU-1", "", toAll("assignee", ref("users", "ann"), ref("users", "root"))), 204)
	b.get("$W/PU-1?fields[workitems]=assignee&include=assignee", "'totalCount':2", "!root")
	b.get("$W/PU-1/relationships/assignee", ref("users", "ann")+","+ref("users", "root"))
	b.get("$W/PU-1/relationships/author", "{'data':"+ref("users", "bot")+"}")
	b.do("GET $W/PU-1/relationships/title", "", 404)
}
