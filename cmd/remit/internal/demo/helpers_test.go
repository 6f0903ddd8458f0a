package demo

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"remit/gateway/alm"
	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion"
)

// A running is a demo that is served until the test ends.
type running struct {
	*Demo
	t     *testing.T
	web   *httptest.Server
	admin *client.Client
}

func options(dir string) server.Options {
	return server.Options{
		Store: store.Options{Dir: dir, MinFree: 1}, PublicURL: "http://127.0.0.1", Logger: slog.New(slog.DiscardHandler),
		EvalTimeout: time.Minute, SyncTimeout: time.Minute,
	}
}

func startDemo(t *testing.T, dir string) *running {
	t.Helper()
	r := &running{t: t, Demo: servertest.Must(Open(t.Context(), options(dir), Choices{}))(t)}
	r.web = httptest.NewServer(r.Server)
	r.admin = client.New(r.web.URL, strings.TrimSpace(read(t, r.AdminToken)))
	t.Cleanup(r.stop)
	return r
}

func (r *running) stop() {
	if r.web == nil {
		return
	}
	r.web.Close()
	if r.web = nil; r.Close() != nil {
		r.t.Error("the demo did not close cleanly")
	}
}

func (r *running) restart() *running {
	r.stop()
	return startDemo(r.t, r.folder.dir)
}

// restartElsewhere restarts with the sample systems' port taken.
func (r *running) restartElsewhere() *running {
	r.stop()
	if taken, err := net.Listen("tcp", r.systems.address); err == nil {
		stranger := serve(taken, http.NotFoundHandler())
		r.t.Cleanup(func() { stranger.Close() })
	}
	next := r.restart()
	if next.systems.address == r.systems.address {
		r.t.Fatal("the address has not changed")
	}
	return next
}

func (r *running) token(holder wire.Holder) string {
	return servertest.Must(r.admin.CreateToken(r.t.Context(), wire.NewToken{Holder: holder}))(r.t).Token
}

func (r *running) agent(id string) *servertest.Agent {
	return servertest.NewAgent(r.t, r.web.URL, r.token(wire.Holder{Agent: id, Project: projectID}))
}

// approve has lead approve a held call, which must then be done.
func (r *running) approve(id string) {
	r.t.Helper()
	lead := client.New(r.web.URL, r.token(wire.Holder{Person: "lead"}))
	held := servertest.Must(lead.Held(r.t.Context(), id))(r.t)
	if held = servertest.Must(lead.Approve(r.t.Context(), id, wire.Approve{Digest: held.Digest}))(r.t); held.Status != "done" {
		r.t.Fatalf("the approved call is %s: %s %s", held.Status, held.Note, held.Result)
	}
}

func (r *running) team() roster.Team {
	return servertest.Must(r.admin.Roster(r.t.Context(), wire.Active))(r.t).Roster.Team
}

func (r *running) apply(team string) {
	servertest.Must(r.admin.Apply(r.t.Context(), wire.Apply{}, []byte(team)))(r.t)
}

// pu is the sample project as lead has it, round the gateway.
func (r *running) pu() polarion.Project {
	rest := servertest.Must(polarion.New(polarion.Options{URL: polarionURL(r.systems.address)}))(r.t)
	r.t.Cleanup(rest.Close)
	return rest.As(r.systems.token("lead")).Project(projectID)
}

// countItems leaves out Remit's own records, which the mirror writes in its own time.
func (r *running) countItems() int {
	return servertest.Must(r.pu().Search(r.t.Context(), polarion.Search{WithoutTypes: alm.Types, Page: 1, Size: 1}))(r.t).Total
}

// wantSignedIn checks that Polarion is set up, and that every account's token works.
func (r *running) wantSignedIn() {
	r.t.Helper()
	ctx := r.t.Context()
	if left := servertest.Must(r.admin.SetUpPolarion(ctx, wire.Setup{DryRun: true}))(r.t).Changes; len(left) > 0 {
		r.t.Errorf("the setup has yet to make %q", left)
	}
	signIns := servertest.Must(r.admin.PolarionStatus(ctx))(r.t).SignIns
	if len(signIns) < 4 {
		r.t.Errorf("too few accounts: %+v", signIns)
	}
	for _, in := range signIns {
		if in.Problem != "" {
			r.t.Errorf("%s cannot sign in: %s", in.Secret, in.Problem)
		}
	}
}

var itemID = regexp.MustCompile(`PU-\d+`)

func newItem(a *servertest.Agent, itemType string) (id string) {
	return itemID.FindString(a.Expect("ran", "create_work_item", `{"type": "`+itemType+`", "title": "New"}`).Text())
}

func get(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.DefaultClient.Do(servertest.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(servertest.Must(io.ReadAll(response.Body))(t))
}

func read(t *testing.T, path string) string {
	t.Helper()
	return string(servertest.Must(os.ReadFile(path))(t))
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}
