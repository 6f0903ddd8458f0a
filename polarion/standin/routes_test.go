package standin_test

import (
	"errors"
	"io/fs"
	"net/http"
	"testing"

	"remit/polarion/standin"
	"remit/polarion/standin/openapitest"
)

// The client's contract suite covers the other routes.
func TestRoutesThatTheClientDoesNotUse(t *testing.T) {
	document, err := openapitest.Load(2606)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	b := seeded(t, standin.Options{})
	b.check(b.upload("$W/PU-1", "workitem_attachments", "text/plain", "bytes"), 201)
	const (
		linked = "$W/PU-2/linkedworkitems/verifies/PU/PU-1"
		cell   = "{'type':'text/html','value':'changed'}"
	)
	for _, tt := range []struct {
		line, body string
		status     int
		want       string
	}{
		{"root GET /projects?query=id:XX", "", 200, "!'PU'"},
		{"root GET /users?query=name:ann&fields[users]=@all", "", 200, "'name':'Ann'"},
		{"root POST /users/bot/actions/setLicense", "{'license':'ALM'}", 204, ""},
		{"root POST /users/bot/actions/setLicense", "{'license':'ALM'}", 400, "already"},
		{"GET $P/enumerations?fields[enumerations]=@all", "", 200, "PU/~/probability/~"},
		{"GET $W/PU-1/attachments/1-a b.png?fields[workitem_attachments]=@all", "", 200, "'length':5"},

		{"PATCH $W", "{'data':[{'type':'workitems','id':'PU/PU-3','attributes':{'title':'Bulk'}}]}", 204, ""},
		{"POST $W/actions/moveToDocument", "{'targetDocument':'$D','workItemGroups':[{'workItemIds':['PU/PU-3']}]}", 204, ""},
		{"GET $D/parts?include=workItem&fields[document_parts]=@all&fields[workitems]=title", "", 200, "Bulk"},

		{"POST $W/PU-2/linkedworkitems", many(link("verifies", "PU/PU-1")), 201, ""},
		{"PATCH " + linked, "{'data':{'type':'linkedworkitems','id':'PU/PU-2/verifies/PU/PU-1','attributes':{'suspect':true}}}", 204, ""},
		{"GET " + linked + "?fields[linkedworkitems]=@all", "", 200, "'suspect':true"},
		{"DELETE " + linked, "", 204, ""},
		{"GET " + linked, "", 404, ""},

		{"POST $W/PU-1/approvals", many(resource("workitem_approvals", "", to("user", "users", "ann"))), 201, ""},
		{"GET $W/PU-1/approvals/ann?fields[workitem_approvals]=@all", "", 200, "waiting"},
		{"DELETE $W/PU-1/approvals/ann", "", 204, ""},
		{"GET $W/PU-1/approvals", "", 200, "!ann"},

		{"POST $W/PU-1/comments", many(resource("workitem_comments", "'text':"+cell)), 201, ""},
		{"GET $W/PU-1/comments/1?fields[workitem_comments]=@all", "", 200, "changed"},

		{"POST $W/PU-2/teststeps", steps("first", "second"), 201, ""},
		{"PATCH $W/PU-2/teststeps", "{'data':[{'type':'teststeps','id':'PU/PU-2/2','attributes':" +
			"{'keys':['step','description','expectedResult'],'values':[" + cell + "," + cell + "," + cell + "]}}]}", 204, ""},
		{"DELETE $W/PU-2/teststeps/1", "", 204, ""},
		{"GET $W/PU-2/teststeps/1?fields[teststeps]=@all", "", 200, "changed"},

		{"POST $P/testruns", many(resource("testruns", "'id':'r'")), 201, ""},
		{"PATCH $P/testruns/r", change("testruns", "PU/r", "'title':'Nightly'"), 204, ""},
		{"GET $P/testruns/r?fields[testruns]=@all", "", 200, "Nightly"},
		{"POST $P/testruns/r/testrecords", many(resource("testrecords", "'result':'passed'", to("testCase", "workitems", "PU/PU-2"))), 201, ""},
		{"GET $P/testruns/r/testrecords/PU/PU-2/0?fields[testrecords]=@all", "", 200, "passed"},
	} {
		r := b.request(tt.line, tt.body)
		w := b.check(r, tt.status, tt.want)
		if document == nil {
			continue
		}
		e := openapitest.Exchange{Request: r, Sent: []byte(expand(tt.body)), Response: &http.Response{StatusCode: w.Code, Header: w.Header()}, Received: w.Body.Bytes()}
		if err := document.Check(e); err != nil {
			t.Errorf("%s: %v", tt.line, err)
		}
	}
}
