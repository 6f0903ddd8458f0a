package standin_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"remit/polarion/standin"
)

const portal = "/polarion/redirect/project/PU/"

func (b bench) browse(path string, status int, want ...string) http.Header {
	b.t.Helper()
	return b.check(httptest.NewRequest(http.MethodGet, path, nil), status, want...).Header()
}

func TestPagesShowStoredMarkupSafely(t *testing.T) {
	b := seeded(t, standin.Options{})
	const hostile = `<script>alert(1)</script><img src=x onerror=alert(2)><a href=javascript:alert(3)>x</a><b>kept</b>`
	const text = "{'type':'text/html','value':'" + hostile + "'}"
	b.do("PATCH $W/PU-2", edit("PU-2", "'title':'<script>é','description':"+text+",'hyperlinks':[{'uri':'javascript:alert(4)','title':'x'}]"), 204)
	b.do("POST $W/PU-2/teststeps", steps(hostile), 201)
	b.do("POST $W/PU-2/comments", many(resource("workitem_comments", "'text':"+text)), 201)
	b.do("POST $W/PU-2/actions/moveToDocument", "{'targetDocument':'$D'}", 204)
	b.do("POST $D/parts", many(resource("document_parts", "'type':'normal','content':'"+hostile+"'")), 201)
	b.do("POST $P/testruns", many(resource("testruns", "'id':'r'")), 201)
	b.do("POST $P/testruns/r/testrecords", many(resource("testrecords", "'comment':"+text, to("testCase", "workitems", "PU/PU-2"))), 201)

	for _, path := range []string{"/polarion/", portal + "workitem?id=PU-2", portal + "testrun?id=r", portal + "document?id=Syst%C3%A8me+A/%E4%BB%95%E6%A7%98/1"} {
		header := b.browse(path, 200, "not Polarion", "&lt;script&gt;é", "!<script", "!onerror", "!javascript:")
		if policy := header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
	b.browse(portal+"workitem?id=PU-2", 200, "<b>kept</b>", "has parent", "expectedResult")
	b.browse(portal+"workitem?id=%3Cscript%3E", 404, "!<script")
}

func TestPagesDisplayOnlyRasterImages(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.check(b.upload("$W/PU-1", "workitem_attachments", "text/plain", "\x89PNG\r\n\x1a\n"), 201)
	b.check(b.upload("$W/PU-1", "workitem_attachments", "text/plain", "<svg onload=alert(1)>"), 201)
	b.do("PATCH $W/PU-1", edit("PU-1", "'rationale':{'type':'text/html','value':'<p><img src=workitemimg:1-a%20b.png><span data-item-id=PU-3></span></p>'}"), 204)
	b.browse(portal+"workitem?id=PU-1", 200, "<p><img src='"+portal+"attachment?id=PU-1&amp;file=1-a+b.png'>", "workitem?id=PU-3")
	for file, want := range map[string]string{"1-a+b.png": "image/png", "2-a+b.png": "application/octet-stream"} {
		if got := b.browse(portal+"attachment?id=PU-1&file="+file, 200).Get("Content-Type"); got != want {
			t.Errorf("%s is served as %s, want %s", file, got, want)
		}
	}
}
