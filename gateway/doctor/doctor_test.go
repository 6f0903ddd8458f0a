package doctor_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/policies"
	"remit/runner"
	"remit/sandbox"
)

const day = 24 * time.Hour

func preflight(t *testing.T, g *st.Gateway, token string) (status int, body string) {
	request := st.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, g.URL+"/preflight", nil))(t)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(st.Must(io.ReadAll(response.Body))(t))
}

func TestASoundSetUpPassesAndEachFaultOfTheGatewayShows(t *testing.T) {
	t.Parallel()
	data := folder(t, t.TempDir(), "data")
	o := st.StartOffice(t, server.Options{Store: store.Options{Dir: data}})
	st.Same(t, "flushing", o.Core().Flush(), nil)
	before := o.Core().Ledger.Head()
	sound := examine(t, o.Gateway).has("connection.tracker", ok, "5 accepted tools").has("policy", ok, "from stock")
	st.Same(t, fmt.Sprint(sound.Checks), sound.Status, ok)
	st.Same(t, "the ledger's end", o.Core().Ledger.Head(), before)
	o.Ran(0)
	for token, want := range map[string]int{
		o.AdminToken(): 200, "": 401, o.Token(wire.Holder{Person: "lead"}): 403, o.Token(wire.Holder{Agent: "analyst", Project: "PU"}): 403,
	} {
		status, body := preflight(t, o.Gateway, token)
		st.Same(t, body, status, want)
	}

	for _, c := range []struct {
		path     string
		was, now os.FileMode
		want     wire.CheckStatus
	}{{".", 0o700, 0o755, warn}, {".", 0o700, 0o777, fail}, {"secrets.key", 0o600, 0o644, fail}, {server.AdminTokenFile, 0o600, 0o640, fail}} {
		st.Same(t, "opening", os.Chmod(filepath.Join(data, c.path), c.now), nil)
		examine(t, o.Gateway).has("permissions", c.want, "chmod", data)
		st.Same(t, "closing", os.Chmod(filepath.Join(data, c.path), c.was), nil)
	}

	o.Apply(`providers: [{id: spare, format: google, secret: model-key}]`)
	st.Must(o.Admin.SetSecretUntil(t.Context(), "model-key", "a dummy value", o.Core().Now().Add(15*day)))(t)
	examine(t, o.Gateway).has("secrets", ok)
	o.Advance(2 * day)
	examine(t, o.Gateway).has("secrets", warn, "model-key expires on 2030-03-19", "--expires")
	o.Advance(13 * day)
	examine(t, o.Gateway).has("secrets", fail, "model-key expired on 2030-03-19")
	st.Must(o.Admin.SetSecret(t.Context(), "model-key", "one that lasts"))(t)

	// Nothing is sent to the address: a connection with only a git host and no grant is not tried.
	o.Apply(`connections: [{id: old, git: "http://git.example.com", secret: old-token}]`)
	o.Tracker.SetToolsQuietly(st.OfficeTools(st.OfficeTool("merge", "Changed."))...)
	o.Advance(65 * day)
	st.Must(o.Core().EditRoster(o.Core().Notice(ledger.Notice{Actor: gateway.Self, Name: "test"}), func(r *roster.Roster) (func(*store.Tx) error, error) {
		r.Frozen = &roster.Freeze{Backup: o.Core().Now(), Restored: o.Core().Now()}
		return nil, nil
	}))(t)
	examine(t, o.Gateway).has("secrets", fail, "remit secret set old-token").has("encryption", warn, "git.example.com").
		has("connection.tracker", warn, "merge", "remit connection review tracker").has("tokens", warn, "the agent analyst in PU", "2030-06-02").
		has("store", fail, "frozen")
	status, body := preflight(t, o.Gateway, o.AdminToken())
	st.Same(t, "the status", status, http.StatusServiceUnavailable)
	st.Mentions(t, body, `"status":"fail"`, `"remedy":"Run remit secret set old-token"`)
}

func TestTheDiskLastsAsLongAsItsRoomAndTheGrowthSay(t *testing.T) {
	t.Parallel()
	o := st.StartOffice(t, server.Options{})
	examine(t, o.Gateway).has("disk", ok, "will last", "less than an hour", "nothing is deleted")
	o.Apply("retention: {chats_days: 30, ledger_inputs_days: 400}")
	st.Same(t, "noting", o.Doctor.NoteSize(), nil)
	o.Advance(2 * day)
	o.Restart()
	// The file is sparse, so it takes none of the room.
	grown := st.Must(os.Create(filepath.Join(o.Options.Store.Dir, "grown")))(t)
	defer grown.Close()
	for _, c := range []struct {
		days float64
		want wire.CheckStatus
		says string
	}{{1100, ok, "about 3 years"}, {10.5, warn, "about 10 days"}, {0.8, fail, "less than a day"}} {
		free, _, err := o.Core().Store.Space() // each time, since others write to the disk too
		st.Same(t, "measuring", err, nil)
		st.Same(t, "growing", grown.Truncate(int64(2*float64(free)/c.days)), nil)
		examine(t, o.Gateway).has("disk", c.want, c.says, "chats 30 days, ledger inputs 400 days")
	}
	o.Options.Store.MinFree = 1 << 62
	o.Restart()
	examine(t, o.Gateway).has("disk", fail, "calls are refused")
}

func TestThePolicysSourceIsChecked(t *testing.T) {
	t.Parallel()
	dir := policyIn(t, folder(t, t.TempDir(), "policy"))
	g := st.Start(t, server.Options{Policy: dir, Store: store.Options{Dir: folder(t, t.TempDir(), "data")}})
	examine(t, g).has("policy", ok, dir).has("permissions", ok)
	st.Same(t, "opening a file", errors.Join(os.Chmod(dir, 0o755), os.Chmod(filepath.Join(dir, "main.rego"), 0o666)), nil)
	examine(t, g).has("permissions", fail, "main.rego")
	st.Same(t, "opening", os.Chmod(dir, 0o777), nil)
	st.Same(t, "writing", os.WriteFile(filepath.Join(dir, "main.rego"), []byte("package remit\n:="), 0o600), nil)
	st.Eventually(t, "the load has failed", func() bool { return st.Must(g.Admin.PolicyStatus(t.Context()))(t).Failure != nil })
	examine(t, g).has("policy", fail, "main.rego", "remit policy test").has("permissions", fail, "chmod o-w")
	st.Same(t, "removing", os.RemoveAll(dir), nil)
	st.Eventually(t, "the source is missed", func() bool { return strings.Contains(fmt.Sprint(examine(t, g).Checks), "cannot be read") })
	g.Options.Policy = ""
	g.Restart()
	examine(t, g).has("policy", warn, "no longer followed")
}

func TestStockFilesOfAnotherVersionAreToldOf(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	st.Same(t, "copying", os.CopyFS(dir, policies.Stock), nil)
	file := filepath.Join(dir, "stock/data.yaml")
	st.Same(t, "writing", os.WriteFile(file, append(st.Must(os.ReadFile(file))(t), "an_old_setting: 1\n"...), 0o600), nil)
	examine(t, st.Start(t, server.Options{Policy: dir})).has("policy", warn, "this version of Remit: stock/data.yaml.", "remit policy init")
}

// fussy is a harness that stands in for one whose program may be missing.
type fussy struct {
	runner.Harness
	installed *atomic.Bool
}

func (h fussy) Check(context.Context) error {
	if !h.installed.Load() {
		return errors.New("claude is not installed")
	}
	return nil
}

func TestModelsBudgetsAndRunners(t *testing.T) {
	t.Parallel()
	const key = "the-providers-own-key"
	// It stands in for the makers' lists of models.
	maker := serve(t, func(w http.ResponseWriter, r *http.Request) {
		given := map[string]string{
			"/anthropic/v1/models": r.Header.Get("X-Api-Key"), "/google/v1beta/models": r.Header.Get("X-Goog-Api-Key"),
			"/openai/v1/models": strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		}
		switch got, known := given[r.URL.Path]; {
		case r.Method != http.MethodGet:
			t.Errorf("%s %s could cost money", r.Method, r.URL)
		case !known:
			http.NotFound(w, r)
		case got != key && strings.HasPrefix(r.URL.Path, "/google"):
			http.Error(w, got, http.StatusBadRequest)
		case got != key || strings.HasPrefix(r.URL.Path, "/anthropic") && r.Header.Get("Anthropic-Version") == "":
			http.Error(w, got, http.StatusUnauthorized)
		}
	})
	g := st.Start(t, server.Options{})
	team := "{providers: [%s], agents: [%s], engagements: [%s]}"
	var providers, agents, engagements string
	for id, provider := range map[string]string{
		"anthropic": `format: anthropic, secret: key, url: "MAKER/anthropic"`, "google": `format: google, secret: key, url: "MAKER/google"`,
		"chat": `format: openai-chat, secret: key, url: "MAKER/openai/v1"`, "responses": `format: openai-responses, secret: key, url: "MAKER/openai/v1/responses"`,
		"company": `format: openai-chat, url: "MAKER/company"`, "dead": fmt.Sprintf("format: google, url: %q", serve(t, hangUp)), "keyless": "format: google",
	} {
		providers += fmt.Sprintf("{id: %s, %s, models: {small: {input_usd: 1, output_usd: 1}, free: {input_usd: 0, output_usd: 0}}},", id, strings.ReplaceAll(provider, "MAKER", maker))
		agents += fmt.Sprintf(`{id: %s, model: "%[1]s:small"},`, id)
		engagements += fmt.Sprintf("{agent: %s, project: P, supervisor: admin, budget_usd: 5},", id)
	}
	g.Apply(fmt.Sprintf(team, providers, agents, engagements))
	examine(t, g).has("provider.google", fail, "remit secret set key").has("provider.company", ok, "no list of models").
		has("provider.dead", fail, "cannot be reached").has("provider.keyless", fail, "needs a key").
		has("budget.chat/P", ok, "$0 of $5").has("runner.builtin", fail, "remit runner")

	installed := new(atomic.Bool)
	startRunner(t, g, "east", runner.Options{
		Sandbox: sandbox.Options{Dir: t.TempDir()}, Harnesses: map[string]runner.Harness{roster.HarnessClaudeCode: fussy{installed: installed}},
	})
	st.Must(g.Admin.SetSecret(t.Context(), "key", "a-key-that-is-wrong"))(t)
	g.Apply(`agents: [{id: coder, model: "anthropic:small", harness: claude_code}, {id: other, model: "responses:small", harness: codex}]
engagements: [{agent: coder, project: P, supervisor: admin}, {agent: other, project: P, supervisor: admin, budget_usd: 1}]`)
	wrong := examine(t, g).has("budget.coder/P", fail, "no budget").has("runner.builtin", ok, "east").
		has("runner.claude_code", fail, "claude is not installed").has("runner.codex", fail, "No runner")
	st.Same(t, "the key is in the report", strings.Contains(fmt.Sprint(wrong.Checks), "that-is-wrong"), false)

	installed.Store(true)
	st.Must(g.Admin.SetSecret(t.Context(), "key", key))(t)
	st.Must(g.Admin.MoveEngagement(t.Context(), "chat", "P", "pause"))(t)
	g.Apply(`agents: [{id: company, model: "company:free"}]`)
	right := examine(t, g).has("runner.claude_code", ok, "east can run coder").has("provider.company", warn, "free has no price").has("budget.chat/P", ok)
	for _, id := range []string{"anthropic", "google", "chat", "responses"} {
		wrong.has("provider."+id, fail, "does not accept the key")
		right.has("provider."+id, ok, "accepts the gateway")
	}
}

func TestSystemsThatAreDownFailSideBySide(t *testing.T) {
	t.Parallel()
	o := st.StartOffice(t, server.Options{})
	dead, release := serve(t, hangUp), make(chan struct{})
	hung := serve(t, func(http.ResponseWriter, *http.Request) { <-release })
	defer close(release)
	curt := st.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer curt.Close()
	go func() {
		if conn, err := curt.Accept(); err == nil {
			_ = conn.Close()
		}
	}()
	host, port, _ := strings.Cut(curt.Addr().String(), ":")
	st.Must(o.Admin.SetSecret(t.Context(), "key", "whsec_bWFkZS11cC1mb3ItdGhpcy10ZXN0LW9ubHk="))(t)
	o.Apply(fmt.Sprintf(`connections: [{id: dead, url: %[1]q}, {id: hung, url: %[2]q}]
notifications:
  mail: {host: %[3]s, port: %[4]s, from: remit@example.com, kinds: [reload_failed]}
  webhooks: [{id: dead, url: %[1]q, secret: key}, {id: idle, url: %[1]q, secret: key, kinds: [reload_failed]}, {id: keyless, url: %[1]q, secret: unset}]`, dead, hung, host, port))
	o.Analyst.Hold("tracker__merge", st.InScope)
	o.Advance(time.Minute)
	st.Same(t, "flushing", o.Notifier.Flush(t.Context()), nil)

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	report{*o.Doctor.Examine(ctx), t}.has("connection.dead", fail, "remit connection disable dead").has("connection.hung", fail).has("store", ok).
		has("notifications.mail", fail, "No mail can be sent", "Neither the supervisor of analyst/PU").
		has("notifications.webhook.dead", fail, "1 notice waiting").has("notifications.webhook.idle", ok).has("notifications.webhook.keyless", fail, "whsec_")
}

func TestPolarionAndEachProjectsSetup(t *testing.T) {
	t.Parallel()
	w := st.StartBareWorkshop(t, standin.Options{})
	examine(t, w.Gateway).has("polarion", ok, "Release 2606", "POOL, PU").has("polarion.token.analyst", fail, "remit secret set bot-analyst").
		has("polarion.project.PU", fail, "remit polarion setup", "aiTask").has("polarion.project.POOL", fail)
	for _, request := range w.Polarion.Requests() {
		st.Same(t, "the method of a request", request.Method, http.MethodGet)
	}

	st.Must(w.Admin.SetUpPolarion(t.Context(), wire.Setup{}))(t)
	for _, bot := range []string{"bot-analyst", "bot-tester"} {
		st.Must(w.Admin.SetSecret(t.Context(), bot, w.Polarion.Token(bot)))(t)
	}
	st.Must(w.Admin.SetSecret(t.Context(), "bot-reader", w.Polarion.Token("lead")))(t)
	examine(t, w.Gateway).has("polarion.project.PU", ok).has("polarion.project.POOL", ok).has("polarion.token.analyst", ok, "bot-analyst opens PU", "expires on").
		has("polarion.token.reader", fail, "not of bot-reader")

	w.Apply("engagements: [{agent: tester, project: NOWHERE, supervisor: lead}]")
	w.Advance(80 * day)
	examine(t, w.Gateway).has("polarion.project.NOWHERE", fail, "could not be checked").has("polarion.project.PU", ok).
		has("polarion", fail, "cannot open NOWHERE").has("polarion.token.analyst", warn, "expires on", "remit secret set bot-analyst")
	w.Advance(20 * day)
	report{*w.Doctor.Examine(t.Context()), t}.has("polarion.token.analyst", fail, "expired on")
}
