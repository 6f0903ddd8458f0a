package openapitest_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/polarion/standin/openapitest"
)

// A witness is a test that keeps its failures instead of failing.
type witness struct {
	testing.TB
	complaints string
}

func (w *witness) Errorf(format string, args ...any) { w.complaints += fmt.Sprintf(format, args...) }

// A script is an exchange below a project, in which ' stands for ".
type script struct {
	line, sent string
	status     int
	received   string
}

var quotes = strings.NewReplacer("'", `"`).Replace

func (s script) RoundTrip(*http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(s.status)
	w.Body.WriteString(quotes(s.received))
	return w.Result(), nil
}

func (s script) complaints(t *testing.T, release int) string {
	method, path, _ := strings.Cut(s.line, " ")
	r := httptest.NewRequest(method, "/polarion/rest/v1/projects/PU"+path, strings.NewReader(quotes(s.sent)))
	if r.Header.Set("Content-Type", "application/json"); strings.HasPrefix(s.sent, "--b") {
		r.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	}
	w := &witness{TB: t}
	response, err := openapitest.Watch(w, release, s).RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return w.complaints
}

func needDocument(t *testing.T, release int) {
	if _, err := openapitest.Load(release); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no OpenAPI document: %v", err)
	}
}

func upload(attributes string) string {
	return "--b\r\nContent-Disposition: form-data; name=resource\r\n\r\n" +
		"{'data':[{'type':'workitem_attachments','attributes':{" + attributes + "}}]}\r\n" +
		"--b\r\nContent-Disposition: form-data; name=files; filename=a\r\n\r\nbytes\r\n--b--"
}

const (
	item  = "{'data':{'type':'workitems','id':'PU/PU-1','attributes':{%s}}}"
	links = "{'data':[{'type':'linkedworkitems','attributes':{%s}}]}"
	none  = "{'data':[]}"
)

func TestABadExchangeFailsTheTest(t *testing.T) {
	for _, release := range []int{2512, 2606} {
		needDocument(t, release)
		for want, s := range map[string]script{
			"path /polarion/rest/v1/projects/PU/items is not": {"GET /items", "", 200, none},
			"PUT /projects/{projectId}/workitems is not":      {"PUT /workitems", "", 200, none},
			"parameter order is not":                          {"GET /workitems?order=id", "", 200, none},
			"parameter fields[items] is not":                  {"GET /workitems?fields[items]=@all", "", 200, none},
			`"page[size]" in query has an error`:              {"GET /workitems?page[size]=many", "", 200, none},
			`"resourceType" in query has an error`:            {"GET /actions/getFieldsMetadata", "", 200, "{}"},
			"request: a body of the type":                     {"GET /workitems", none, 200, none},
			"request: at /data: value must be an array":       {"POST /workitems", fmt.Sprintf(item, ""), 201, none},
			"request: at /data/attributes/title":              {"PATCH /workitems/PU-1", fmt.Sprintf(item, "'title':1"), 204, ""},
			`property "rule" is unsupported`:                  {"POST /workitems/PU-1/linkedworkitems", fmt.Sprintf(links, "'rule':'a'"), 201, none},
			"request: at /data/0/attributes/role":             {"POST /workitems/PU-1/linkedworkitems", fmt.Sprintf(links, "'role':null"), 201, none},
			"request: at /resource/data/0/attributes/title":   {"POST /workitems/PU-1/attachments", upload("'title':1"), 201, none},
			"answer 200: the status is not declared":          {"PATCH /workitems/PU-1", fmt.Sprintf(item, ""), 200, none},
			"answer 200: at /data/attributes/created":         {"GET /workitems/PU-1", "", 200, fmt.Sprintf(item, "'created':'today'")},
			"answer 404: at /errors/0/status":                 {"GET /workitems/PU-1", "", 404, "{'errors':[{'status':404}]}"},
		} {
			if got := s.complaints(t, release); !strings.Contains(got, want) {
				t.Errorf("%d: %s gave %q, want %q", release, s.line, got, want)
			}
		}
	}
}

func TestAGoodExchangePasses(t *testing.T) {
	for _, release := range []int{2512, 2606} {
		needDocument(t, release)
		for _, s := range []script{
			{"GET /workitems?fields[workitems]=@all&page[size]=5", "", 200, none},
			{"GET /spaces/a%20b/documents/c%2Fd", "", 404, "{'errors':[{'status':'404','source':null}]}"},
			{"PATCH /workitems/PU-1", fmt.Sprintf(item, "'dueDate':null,'custom':1"), 204, ""},
			{"POST /workitems/PU-1/attachments", upload("'title':'a'"), 201, none},
		} {
			if got := s.complaints(t, release); got != "" {
				t.Errorf("%d: %s", release, got)
			}
		}
	}
}

func TestEachReleaseHasItsOwnDocument(t *testing.T) {
	needDocument(t, 2512)
	needDocument(t, 2606)
	s := script{"GET /workitems/PU-1/actions/getFieldsMetadata", "", 200, "{}"}
	if before, after := s.complaints(t, 2512), s.complaints(t, 2606); before == "" || after != "" {
		t.Errorf("a path that is new in 2606 gave %q before, and %q after", before, after)
	}
}

func TestABareCloneChecksNothing(t *testing.T) {
	clone := t.TempDir()
	if err := os.WriteFile(filepath.Join(clone, "go.mod"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(clone)
	const release = 2410 // which no other test has loaded
	if _, err := openapitest.Load(release); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("loading gave %v", err)
	}
	if got := (script{"GET /items", "", 200, none}).complaints(t, release); got != "" {
		t.Error(got)
	}
}
