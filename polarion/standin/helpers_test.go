package standin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"remit/polarion/standin"
)

// A bench is a server with the projects PU and XX. The user bot belongs to PU,
// where ann may also approve, and root is an admin.
type bench struct {
	*standin.Server
	t testing.TB
}

func newBench(t testing.TB, opts standin.Options) bench {
	s, err := standin.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	s.AddProject("PU", "Pump", "PU")
	s.AddProject("XX", "Secret", "XX")
	s.AddUser("root", "Root", "admin")
	s.AddUser("bot", "Bot", "PU/project_user")
	s.AddUser("ann", "Ann", "PU/project_user", "PU/project_approver")
	return bench{s, t}
}

// shorthand keeps paths short. In bodies and expectations, ' stands for ".
var (
	shorthand = strings.NewReplacer(
		"$P", "/projects/PU",
		"$W", "/projects/PU/workitems",
		"$S", "/projects/PU/spaces/Syst%C3%A8me%20A/documents",
		"$D", "/projects/PU/spaces/Syst%C3%A8me%20A/documents/%E4%BB%95%E6%A7%98%2F1",
		" ", "%20", "'", "%22",
	)
	expand = strings.NewReplacer("'", `"`, "$D", "PU/Système A/仕様/1").Replace
)

// request builds one from a line such as "GET $W/PU-1" or "root GET /users".
// The user is bot unless named.
func (b bench) request(line, body string) *http.Request {
	user := "bot"
	if first, rest, _ := strings.Cut(line, " "); first == strings.ToLower(first) {
		user, line = first, rest
	}
	method, path, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, "/polarion/rest/v1"+shorthand.Replace(path), strings.NewReader(expand(body)))
	r.Header.Set("Authorization", "Bearer "+b.Token(user))
	r.Header.Set("Content-Type", "application/json")
	return r
}

// check serves r. The body must hold each of want, or lack it if it starts with "!".
func (b bench) check(r *http.Request, status int, want ...string) *httptest.ResponseRecorder {
	b.t.Helper()
	w := httptest.NewRecorder()
	b.ServeHTTP(w, r)
	if w.Code != status {
		b.t.Fatalf("%s %s: status %d, want %d: %s", r.Method, r.URL, w.Code, status, w.Body)
	}
	for _, text := range want {
		text, absent := strings.CutPrefix(expand(text), "!")
		if strings.Contains(w.Body.String(), text) == absent {
			b.t.Errorf("%s %s: has %s: %t, in %s", r.Method, r.URL, text, absent, w.Body)
		}
	}
	return w
}

func (b bench) do(line, body string, status int, want ...string) string {
	b.t.Helper()
	return b.check(b.request(line, body), status, want...).Body.String()
}

func (b bench) get(path string, want ...string) string {
	b.t.Helper()
	return b.do("GET "+path, "", http.StatusOK, want...)
}

// seeded adds the requirement PU-1, the test case PU-2, the task PU-3, the
// task XX-1, and the document $D, whose heading is PU-4.
func seeded(t testing.TB, opts standin.Options) bench {
	b := newBench(t, opts)
	b.do("POST $W", many(
		item("'type':'requirement','title':'Bolus limit','requirementKind':'safety','description':{'type':'text/html','value':'<p>Stop the <b>pump</b></p>'}"),
		item("'type':'testcase','title':'Check the limit'"),
		item("'type':'task','title':'Alarm'"),
	), 201)
	b.do("root POST /projects/XX/workitems", many(item("'type':'task','title':'Secret'")), 201)
	b.do("POST $S", many(resource("documents", "'moduleName':'仕様/1','type':'generic',"+content(`<h2>Scope</h2>\n<p id=\"polarion_1\">Text</p>`))), 201)
	return b
}

func many(resources ...string) string { return "{'data':[" + strings.Join(resources, ",") + "]}" }

func resource(kind, attributes string, relationships ...string) string {
	return fmt.Sprintf("{'type':'%s','attributes':{%s},'relationships':{%s}}", kind, attributes, strings.Join(relationships, ","))
}

func item(attributes string, relationships ...string) string {
	return resource("workitems", attributes, relationships...)
}

func change(kind, id, attributes string, relationships ...string) string {
	return "{'data':{'id':'" + id + "'," + resource(kind, attributes, relationships...)[1:] + "}"
}

func edit(id, attributes string, relationships ...string) string {
	return change("workitems", "PU/"+id, attributes, relationships...)
}

func ref(kind, id string) string               { return "{'type':'" + kind + "','id':'" + id + "'}" }
func to(name, kind, id string) string          { return "'" + name + "':{'data':" + ref(kind, id) + "}" }
func toAll(name string, refs ...string) string { return "'" + name + "':" + many(refs...) }

func link(role, target string) string {
	return resource("linkedworkitems", "'role':'"+role+"'", to("workItem", "workitems", target))
}

func content(html string) string {
	return "'homePageContent':{'type':'text/html','value':'" + html + "'}"
}

func steps(texts ...string) string {
	rows := make([]string, len(texts))
	for i, s := range texts {
		cell := "{'type':'text/html','value':'" + s + "'}"
		rows[i] = "{'type':'teststeps','attributes':{'keys':['step','description','expectedResult'],'values':[" + cell + "," + cell + "," + cell + "]}}"
	}
	return many(rows...)
}
