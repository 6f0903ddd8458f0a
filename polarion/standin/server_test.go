package standin_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remit/polarion/standin"
)

func TestTransportRefusals(t *testing.T) {
	b := seeded(t, standin.Options{})
	for header, status := range map[string]int{"Content-Type": 415, "Accept": 406, "Authorization": 401} {
		r := b.request("POST $W", many(item("'type':'task'")))
		r.Header.Set(header, "application/vnd.api+json")
		b.check(r, status)
	}
	b.do("POST $W", strings.Repeat(" ", 2<<20+1), 413)
	b.do("POST $W", "{'data':"+item("'type':'task'")+"}", 400, "'pointer':'$.data'")
	b.do("GET $P/spaces", "", 404)
	b.do("DELETE $W/PU-1", "", 405)
	b.get("/metadata", "not Polarion", "'maxPageSize':100")
}

func TestATokenExpires(t *testing.T) {
	now := time.Now()
	b := newBench(t, standin.Options{Now: func() time.Time { return now }})
	r := b.request("GET $P", "")
	b.check(r, 200)
	now = now.AddDate(0, 0, 91)
	b.check(r, 401)
}

func TestOutages(t *testing.T) {
	b := newBench(t, standin.Options{})
	b.SetOutage(standin.RESTOff)
	b.do("GET $P", "", 503, "'errors'")
	b.SetOutage(standin.Down)
	b.do("GET $P", "", 503, "<html>")
	b.SetOutage(standin.SSOPage)
	b.get("$P", "<form")
	b.SetOutage(standin.NoOutage)
	b.DenySeats(1)
	b.do("GET $P", "", 401, "concurrent users")
	b.get("$P", "'id':'PU'")
}

func TestTheRateLimitPassesWithTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, standin.Options{})
		b.LimitRate(1)
		b.get("$P")
		b.do("GET $P", "", 429)
		time.Sleep(time.Second)
		b.get("$P")
	})
}

func TestFaults(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.Inject(standin.Fault{Method: http.MethodPatch, Path: "/PU-1", Skip: 1, Status: 500, Detail: "boom", AfterApplying: true})
	b.do("PATCH $W/PU-1", edit("PU-1", "'title':'first'"), 204)
	b.do("PATCH $W/PU-1", edit("PU-1", "'title':'second'"), 500, "boom")
	b.get("$W/PU-1"+allFields, "second")

	b.Inject(standin.Fault{Path: "/PU-1", Before: func() { b.do("ann PATCH $W/PU-1", edit("PU-1", "'title':'third'"), 204) }})
	b.get("$W/PU-1"+allFields, "third")

	b.Inject(standin.Fault{Status: 502, Times: -1})
	b.do("GET $P", "", 502)
	b.do("GET $P", "", 502)
	b.ClearFaults()
	b.get("$P")
}

func TestADroppedWriteIsLoggedAndNotApplied(t *testing.T) {
	b := seeded(t, standin.Options{})
	server := httptest.NewServer(b)
	defer server.Close()
	b.Inject(standin.Fault{Drop: true})
	r := b.request("POST $W", many(item("'type':'task'")))
	r.RequestURI, r.URL.Scheme, r.URL.Host = "", "http", server.Listener.Addr().String()
	if resp, err := server.Client().Do(r); err == nil {
		resp.Body.Close()
		t.Fatalf("got %s, want a cut connection", resp.Status)
	}
	log := b.Requests()
	if last := log[len(log)-1]; last.Path != "/projects/PU/workitems" || last.User != "bot" || last.Status != 0 {
		t.Errorf("logged %+v", last)
	}
	b.do("GET $W/PU-5", "", 404)
}

func TestStateAndTokensSurviveACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opts := standin.Options{File: filepath.Join(t.TempDir(), "demo", "polarion.json")}
		first := seeded(t, opts)
		first.do("POST $W/PU-2/actions/moveToDocument", "{'targetDocument':'$D'}", 204)
		first.do("POST $W/PU-2/teststeps", steps("a"), 201)
		first.check(first.upload("$W/PU-2", "workitem_attachments", "text/plain", "bytes"), 201)
		time.Sleep(time.Second)

		second := newBench(t, opts) // the first is never closed before this
		for _, path := range []string{
			"$W" + allFields + "&query=limit OR scope&include=testSteps,attachments&fields[teststeps]=@all",
			"$D/parts?fields[document_parts]=@all",
			"$W/PU-2/attachments/1-a b.png/content",
			"$P/actions/getFieldsMetadata?resourceType=workitems&targetType=requirement",
		} {
			if got, want := second.check(first.request("GET "+path, ""), 200).Body.String(), first.get(path); got != want {
				t.Errorf("%s changed from\n%s\nto\n%s", path, want, got)
			}
		}
		second.do("POST $W", many(item("'type':'task'")), 201, "PU/PU-5")
	})
}

func TestADamagedFileIsNotOverwritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "polarion.json")
	if err := os.WriteFile(file, []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := standin.New(standin.Options{File: file}); err == nil {
		t.Error("New accepted a damaged file")
	}
	if data, _ := os.ReadFile(file); string(data) != "{" {
		t.Errorf("the file now holds %q", data)
	}
}
