// Package secrecy_test puts a marker in every kind of secret, has a gateway use
// them all with systems that repeat what they are sent, and searches all that comes out.
package secrecy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"remit/gateway/client"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/oauth/oauthtest"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

func TestMain(m *testing.M) { st.RunLeasing(m) }

// calls are what the agent does in a run, and again as an outside client while the systems fail.
var calls = []scripted.Call{
	{Tool: tracker + "__echo", Arguments: `{}`},
	{Tool: tracker + "__fail", Arguments: `{}`},
	{Tool: "child__env", Arguments: `{}`},
	{Tool: "person__echo", Arguments: `{}`},
	{Tool: "machine__echo", Arguments: `{}`},
	{Tool: "create_work_item", Arguments: `{"type":"testcase","title":"An alarm sounds"}`},
}

func script(c scripted.Conversation) scripted.Reply {
	switch len(c.Turns) {
	case 1:
		return scripted.Reply{Calls: calls}
	case 3:
		return scripted.Reply{Calls: []scripted.Call{{Tool: tracker + "__write", Arguments: `{}`}}}
	case 5:
		return scripted.Reply{Text: "I will wait."}
	default:
		return scripted.Reply{Calls: []scripted.Call{{Tool: "submit_for_approval", Arguments: `{"headline":"Done","summary":"All"}`}}}
	}
}

func TestNoSecretIsAnywhereButWhereItBelongs(t *testing.T) {
	r := start(t, script)
	admin := r.setUp()
	r.signIn()
	stopRunner := r.startRunner()
	examples := r.work()
	token := r.token("an agent's token", wire.Holder{Agent: agent, Project: "PU"})
	st.Same(t, "a model call, a fetch and two pages", r.useDoors(token), "[200 200 200 502]")
	r.readAPI(examples)
	r.readConsole(admin, "/", "/")

	r.issuer.Expire(false)
	for _, f := range failures {
		r.fail(&f)
		r.meetFailures(token)
		r.readAPI(examples)
		admin.Post("/admin/credentials/check", nil).Is(http.StatusOK)
		r.readConsole(admin, "/admin/health", "/admin/")
	}
	st.NewAgent(t, r.URL, token).Expect("error", "child__exit", `{}`)
	r.readConsole(admin, "/", "/")
	st.Must(r.Admin.AuditReport(t.Context(), wire.Period{}))(t)

	r.markKeys("the first")
	st.Must(r.Admin.RotateKey(t.Context()))(t)
	r.markKeys("the second", "the data folder's "+store.KeyFile)
	r.readBackup()
	stopRunner()
	r.readTheRest()
	r.markOAuth()
	r.markControls(examples["/tasks/{id}"])
	r.check(t)
}

// setUp applies the team file and readies each system. It returns the admin's browser.
func (r *rig) setUp() *ct.Client {
	r.markToken("the admin's token", r.AdminToken(), "the data folder's admin.token")
	r.Enforce(st.StockWith(r.t, "web_outside_clients: true"))
	r.Apply(os.Expand(team, func(name string) string { return r.values[name] }), tracker, "child", "machine")
	admin := ct.As(r.t, r.Gateway, "admin").Trusting(oauthtest.CA())
	admin.Authorise("person").Shows("Given by admin")
	r.Accept("person")
	st.Must(r.Admin.SetUpPolarion(r.t.Context(), wire.Setup{DropLinkRules: true}))(r.t)
	r.Lead = client.New(r.URL, r.token("a person's token", wire.Holder{Person: "lead"}))
	return admin
}

// signIn has the lead use each way to sign in, and once type the password in the wrong field.
func (r *rig) signIn() {
	link := ct.As(r.t, r.Gateway, "admin").Post("/signin/invite", url.Values{"person": {"lead"}}).In("#link").Text()
	r.markToken("a sign-in link", link, "the answer to POST /signin/invite", "the answer to GET /signin/link/")
	password := r.mark("a password", newSecret())
	ct.As(r.t, r.Gateway, "").Get(strings.TrimPrefix(link, r.URL)).Submit("Set the password and sign in", "password", password, "again", password)

	browser := ct.As(r.t, r.Gateway, "")
	browser.Get("/signin").Submit("Sign in", "name", "lead", "password", password+"?").Shows("is wrong")
	signedIn := browser.StoppingBefore("/").Post("/signin", url.Values{"name": {"lead"}, "password": {password}}).Is(http.StatusSeeOther)
	r.markToken("a session", st.Must(http.ParseSetCookie(signedIn.Header.Get("Set-Cookie")))(r.t).Value, "the answer to POST /signin")

	login := st.Must(client.New(r.URL, "").StartLogin(r.t.Context()))(r.t)
	browser.Get("/signin/cli").Submit("Confirm", "code", login.Code)
	collected := st.Must(client.New(r.URL, r.markToken("a login's secret", login.Secret, "the answer to POST /signin/cli/start")).CollectLogin(r.t.Context()))(r.t)
	st.Must(client.New(r.URL, r.markToken("a login's token", collected.Token, "the answer to POST /signin/cli/collect")).Engagements(r.t.Context(), "PU"))(r.t)
}

// work takes a task through every tool and a held call. It returns an example for each path of the API that needs one.
func (r *rig) work() map[string]string {
	ctx := r.t.Context()
	task := r.Assign(agent, "Use everything")
	r.Reaches(task, wire.TaskWaitingChanges)
	held := st.Must(r.Lead.ChangeSet(ctx, task))(r.t).Held[0]
	st.Eventually(r.t, "the run has ended", func() bool { return st.Must(r.Lead.Runs(ctx, task))(r.t)[0].Status != "running" })
	r.Advance(10 * time.Minute) // past the wait for more to tell of
	st.Must(0, r.Notifier.Flush(ctx))(r.t)
	st.Must(r.Lead.ReviewChanges(ctx, task, wire.HeldDecision{ID: held.ID, Digest: held.Digest}))(r.t)
	r.Reaches(task, wire.TaskAwaitingApproval)
	(&st.Workshop{Office: r.Office}).Settle(r.t)
	return map[string]string{
		"/tasks/{id}": "/tasks/" + task, "{connection}": tracker, "/held/{id}": "/held/" + held.ID,
		"/runs/{id}":   "/runs/" + st.Must(r.Lead.Runs(ctx, task))(r.t)[0].ID,
		"/ledger/{id}": "/ledger/" + r.Ledger(wire.LedgerFilter{Actor: agent})[0].ID, "/ledger/stream": "/ledger/stream?once=true",
		"/rosters/{id}": "/rosters/" + wire.Active, "/bundles/{id}": "/bundles/" + wire.Active, "/audit/item": "/audit/item?id=PU-1",
	}
}

// useDoors goes through the doors other than MCP's, and returns their statuses.
func (r *rig) useDoors(token string) string {
	var statuses []int
	prompt := r.mark("a prompt", newSecret(), "sent to the provider")
	for _, request := range [][3]string{
		{http.MethodPost, "/models/v1/messages", `{"model":"small","max_tokens":1000,"messages":[{"role":"user","content":"` + prompt + `"}]}`},
		{http.MethodGet, "/git/code/acme/app.git/info/refs?service=git-upload-pack"},
		{http.MethodPost, wire.WebPath, `{"method":"GET","url":"http://example.test/` + agent + `"}`},
		{http.MethodPost, wire.WebPath, `{"method":"GET","url":"http://proxied.example.test/"}`},
	} {
		status, _ := r.send(request[0], request[1], token, request[2])
		statuses = append(statuses, status)
	}
	return fmt.Sprint(statuses)
}

// meetFailures has the gateway turn to each system while that fails.
func (r *rig) meetFailures(token string) {
	r.Advance(time.Minute) // past the pause after a token could not be had
	outside := st.NewAgent(r.t, r.URL, token)
	for _, call := range calls {
		outside.Call(call.Tool, call.Arguments)
	}
	r.useDoors(token)
	ct.As(r.t, r.Gateway, "").Get("/signin/oidc").Is(http.StatusBadGateway)
	st.Must(r.Admin.TestNotifications(r.t.Context(), wire.TestNotice{}))(r.t)
	st.Must(r.Admin.Preflight(r.t.Context()))(r.t)
	// It is asked again only once the last answer has been reported.
	st.Eventually(r.t, "the policy's source has been asked", func() bool { return r.timesFailed("the policy's source") > 3 })
	for _, name := range []string{
		"the MCP server", "the OAuth issuer", "Polarion", "the provider", "the git host", "the company's proxy", "the OIDC provider", "the mail server",
	} {
		if r.timesFailed(name) == 0 {
			r.t.Errorf("%s repeated no credential while it failed with %d", name, r.failure.status)
		}
	}
}

// markKeys marks the keys in force, and has the signing key sign.
func (r *rig) markKeys(which string, file ...string) {
	key := st.Must(store.ReadKey(r.Core().Store.KeyPath()))(r.t)
	r.mark(which+" secrets key", string(key[:]), file...)
	r.mark(which+" signing key", string(r.Core().Store.SigningSeed()))
	st.Must(r.Admin.Checkpoint(r.t.Context()))(r.t)
}

// readTheRest stops the gateway, and keeps what is left to search.
func (r *rig) readTheRest() {
	metrics := httptest.NewRecorder()
	r.Monitoring.ServeHTTP(metrics, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	r.keep("the metrics", metrics.Body.Bytes())
	st.Must(0, r.Stop())(r.t)
	r.keep("the traces", fmt.Append(nil, r.spans.GetSpans()))
	r.keep("given to the command", st.Must(os.ReadFile(r.given))(r.t))
	r.readFolder("the data folder", r.Options.Store.Dir)

	const leasing = "the answer to POST /runner/lease"
	leases := regexp.MustCompile(`"token":"([^"]+)"`).FindAllSubmatch(r.places[leasing], -1)
	st.Same(r.t, "there were leases", len(leases) > 0, true)
	for _, lease := range leases {
		r.markToken("a lease", string(lease[1]), leasing)
	}
}

// markControls marks texts that are no secret, and must be found in each sort of place.
func (r *rig) markControls(task string) {
	r.add(marker{kind: "a connection's name", value: tracker, anywhere: true, places: []string{
		"the log", "the metrics", "the traces", "the data folder's " + store.Database, "the opened backup's " + store.Database,
		"the answer to GET /api/ledger/export", "the answer to GET /api/ledger/stream", "the answer to GET /ledger.csv", "the answer to GET /admin/health",
		"the answer to GET /api" + task + "/transcript", "the answer to GET " + task + "/transcript",
	}})
	r.add(marker{kind: "an agent's name", value: agent, anywhere: true, places: []string{"the mail", "sent to the webhook", "sent to the website", "sent to Polarion"}})
	r.add(marker{kind: "a command's greeting", value: greeting, anywhere: true, places: []string{"the log"}})
	r.add(marker{kind: "a tool's description", value: description, anywhere: true, places: []string{
		"the data folder's payloads", "the opened backup's payloads", "the answer to POST /mcp", "sent to the provider",
	}})
}
