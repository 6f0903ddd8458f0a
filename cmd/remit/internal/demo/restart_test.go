package demo

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/wire"
)

const noListing = `package remit.site

refuse contains {"rule": "site.no_listing", "reason": "ask for one issue"} if {
	input.kind == "tool"
	input.tool == "tracker__list_issues"
}
`

func TestARestartOnAnotherPortKeepsTheUsersWork(t *testing.T) {
	d := startDemo(t, t.TempDir())
	analyst := d.agent("analyst")
	d.approve(analyst.Hold("tracker__create_issue", `{"repo": "pump/ui", "title": "Before"}`))
	pending := analyst.Hold("tracker__create_issue", `{"repo": "pump/ui", "title": "Across"}`)
	retitle := analyst.Hold("update_field", `{"id": "PU-1", "field": "title", "value": "Blocked line"}`)
	own := newItem(analyst, "task")
	items := d.countItems()

	team := d.team()
	team.Polarion.RequestsPerSecond, team.Connections[0].TimeoutSeconds = 900, 90
	team.Agents, team.Engagements = team.Agents[:2], team.Engagements[:2]
	servertest.Must(d.admin.Apply(t.Context(), wire.Apply{Prune: true}, servertest.Must(team.YAML())(t)))(t)
	write(t, filepath.Join(d.PolicyDir, "site/mine.rego"), noListing)
	servertest.Eventually(t, "the saved rule is in force", func() bool {
		return analyst.Call("tracker__list_issues", `{"repo": "pump/ui"}`).Verdict() == "refuse site.no_listing"
	})
	cases := filepath.Join(d.PolicyDir, "site/example_cases.yaml")
	if err := os.Remove(cases); err != nil {
		t.Fatal(err)
	}

	before := d.systems.address
	d = d.restartElsewhere()
	team.Polarion.URL, team.Connections[0].URL = polarionURL(d.systems.address), trackerURL(d.systems.address)
	for i, p := range team.Providers {
		team.Providers[i].URL = strings.Replace(p.URL, before, d.systems.address, 1)
	}
	if now := d.team(); !reflect.DeepEqual(now, team) {
		t.Errorf("the team is\n%+v\nwant\n%+v", now, team)
	}
	if got := d.countItems(); got != items || !missing(cases) {
		t.Errorf("there are %d items, want %d; the deleted cases are gone: %t", got, items, missing(cases))
	}
	d.wantSignedIn()
	d.approve(pending)
	d.approve(retitle)
	analyst.URL = d.web.URL + "/mcp" // with the token from before
	wantIn(t, analyst.Expect("ran", "read_work_item", `{"ids": ["PU-1"]}`).Text(), "Blocked line")
	analyst.Expect("ran", "update_field", `{"id": "`+own+`", "field": "title", "value": "Still its own"}`)
	analyst.Expect("refuse site.no_listing", "tracker__list_issues", `{"repo": "pump/ui"}`)
	wantIn(t, analyst.Expect("ran", "tracker__get_issue", `{"repo": "pump/ui", "number": 2}`).Text(), "Before")
	wantIn(t, analyst.Expect("ran", "tracker__get_issue", `{"repo": "pump/ui", "number": 3}`).Text(), "Across")
	if v := servertest.Must(d.admin.Verify(t.Context(), wire.Verify{}))(t); !v.OK {
		t.Errorf("the ledger: %+v", v)
	}
}

func TestARestartOnTheSamePortRecordsNothing(t *testing.T) {
	d := startDemo(t, t.TempDir())
	last := func(d *running) string {
		return servertest.Must(d.admin.Entries(t.Context(), wire.LedgerFilter{}, 1))(t)[0].ID
	}
	before := last(d)
	next := d.restart()
	if next.systems.address != d.systems.address {
		t.Skip("another process has taken the port meanwhile")
	}
	if after := last(next); after != before {
		t.Errorf("the ledger ended at %s, and now at %s", before, after)
	}
}

func TestARestartReplacesTokensThatNoLongerWork(t *testing.T) {
	d := startDemo(t, t.TempDir())
	for _, secret := range []string{serviceSecret, "polarion-tester"} {
		servertest.Must(d.admin.SetSecret(t.Context(), secret, "no longer valid"))(t)
	}
	d.restart().wantSignedIn()
}

func TestARestartLeavesAnotherPolarionAlone(t *testing.T) {
	var requests atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	d := startDemo(t, t.TempDir())
	d.apply(`polarion: {url: "` + other.URL + `/polarion", secret: polarion-service}`)
	secrets := servertest.Must(d.admin.Secrets(t.Context()))(t)

	d = d.restartElsewhere()
	if team := d.team(); team.Polarion.URL != other.URL+"/polarion" || requests.Load() > 0 {
		t.Errorf("Polarion is at %s, and the other server had %d requests", team.Polarion.URL, requests.Load())
	}
	if now := servertest.Must(d.admin.Secrets(t.Context()))(t); !reflect.DeepEqual(now, secrets) {
		t.Errorf("the secrets were %v, and are %v", secrets, now)
	}
}

func TestAFolderThatIsNotTheDemosIsLeftUntouched(t *testing.T) {
	gateway := servertest.Start(t, server.Options{})
	if err := gateway.Stop(); err != nil {
		t.Fatal(err)
	}
	someones := t.TempDir()
	write(t, filepath.Join(someones, standinFile), "{}")
	for dir, want := range map[string]string{gateway.Options.Store.Dir: "a real gateway's data", someones: "would overwrite"} {
		before := servertest.Must(filepath.Glob(dir + "/*"))(t)
		wantRefusal(t, dir, want)
		if after := servertest.Must(filepath.Glob(dir + "/*"))(t); !reflect.DeepEqual(after, before) {
			t.Errorf("the folder had %v, and has %v", before, after)
		}
	}
}

func TestAFolderInUseOrIncompleteIsRefused(t *testing.T) {
	d := startDemo(t, t.TempDir())
	wantRefusal(t, d.folder.dir, "another demo is running")
	d.wantSignedIn()
	d.stop()
	if err := os.Remove(d.folder.path(standinFile)); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, d.folder.dir, "to start afresh, delete")
}

func wantRefusal(t *testing.T, dir, want string) {
	t.Helper()
	if _, err := Open(t.Context(), options(dir), Choices{}); err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("opening %s: got %v, want an error with %q", dir, err, want)
	}
}
