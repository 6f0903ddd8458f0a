package ops_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/ops"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// openLogging starts an office whose log is a file in its data folder, for [foundNowhere] to search.
func openLogging(t *testing.T) *st.Office {
	t.Parallel()
	var opts server.Options
	opts.Store.Dir = t.TempDir()
	log := st.Must(os.Create(filepath.Join(opts.Store.Dir, "test.log")))(t)
	t.Cleanup(func() { log.Close() })
	opts.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	return st.StartOffice(t, opts)
}

// foundNowhere fails if the text is in the ledger, a list or any file of the data folder.
func foundNowhere(t *testing.T, o *st.Office, text string) {
	t.Helper()
	ctx := t.Context()
	shown := fmt.Append(nil, st.Must(o.Admin.Secrets(ctx))(t), st.Must(o.Admin.Tokens(ctx))(t), st.Must(o.Admin.Connections(ctx))(t),
		*st.Must(o.Admin.Roster(ctx, wire.Active))(t).Roster, st.Must(o.Admin.AuditReport(ctx, wire.Period{}))(t))
	for _, entry := range append(o.Ledger(wire.LedgerFilter{}), o.Ledger(wire.LedgerFilter{Kind: "notice"})...) {
		shown = fmt.Appendf(shown, "%v %s", *entry, entry.Input)
	}
	if bytes.Contains(shown, []byte(text)) {
		t.Errorf("the API shows %s: %s", text, shown)
	}
	st.Same(t, "stopping", o.Stop(), nil)
	folder := os.DirFS(o.Options.Store.Dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(st.Must(fs.ReadFile(folder, name))(t), []byte(text)) {
			t.Errorf("%s has %s", name, text)
		}
		return err
	})
	st.Same(t, "searching the data folder", err, nil)
}

func TestASecretIsSentOnAndShownNowhere(t *testing.T) {
	o := openLogging(t)
	const mark = "8675309424242"
	team := o.Team("url: URL", "url: URL\n    secret: key")
	st.Mentions(t, fmt.Sprint(st.Must(o.Admin.Apply(t.Context(), wire.Apply{}, []byte(team)))(t)), "the secret key is not set", "remit secret set key")
	for i, value := range []string{"first-" + mark, "second-" + mark} {
		st.Same(t, "set by", st.Must(o.Admin.SetSecret(t.Context(), "key", value))(t).SetBy, "admin")
		o.Analyst.Expect("ran", get, st.InScope)
		st.Same(t, "sent", o.Tracker.Calls()[i].Header.Get("Authorization"), "Bearer "+value)
	}
	st.Same(t, "a supervisor", st.Answer(o.Lead.SetSecret(t.Context(), "key", mark)), "403 no_permit")

	for _, body := range []string{
		`X`, `"X"`, `["X"]`, `{"value":X}`, `{"value":["X"]}`, `{"value":"X`, `{"Value":"X"}`, `{"value":"X","value":"X"}`,
		`{"value":"X","other":"X"}`, `{"value":"X\u0000"}`, `{"value":"X\q"}`, "{\"value\":\"X\xff\"}", `{"value":"X"} X`, `value=X`,
		`{"value":"X` + strings.Repeat("a", ops.MaxSecret) + `"}`,
	} {
		request := st.Must(http.NewRequest(http.MethodPut, o.URL+"/api/secrets/key", strings.NewReader(strings.ReplaceAll(body, "X", mark))))(t)
		request.Header.Set("Authorization", "Bearer "+o.AdminToken())
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		answer := string(st.Must(io.ReadAll(response.Body))(t))
		if response.Body.Close(); response.StatusCode/100 != 4 || strings.Contains(answer, mark) {
			t.Errorf("%.40s: %s", body, answer)
		}
	}

	st.Must(o.Admin.SetSecret(t.Context(), "key", "no\nheader "+mark))(t)
	if told := o.Analyst.Expect("error", get, st.InScope).Text(); strings.Contains(told, mark) {
		t.Errorf("the agent was told: %s", told)
	}
	st.Must(o.Admin.DeleteSecret(t.Context(), "key"))(t)
	st.Mentions(t, o.Analyst.Expect("error", get, st.InScope).Text(), "secret is not set")
	st.Same(t, "deleting it again", st.Answer(o.Admin.DeleteSecret(t.Context(), "key")), "404")
	o.Ran(2)
	foundNowhere(t, o, mark)
}

func TestTokensExpireAreRevokedAndAreNeverStored(t *testing.T) {
	o := openLogging(t)
	ctx := t.Context()
	brief := st.Must(o.Admin.CreateToken(ctx, wire.NewToken{Holder: wire.Holder{Person: "auditor"}, Seconds: 60}))(t)
	agents := st.Must(o.Admin.CreateToken(ctx, wire.NewToken{Holder: wire.Holder{Agent: "analyst", Project: "PU"}}))(t)
	auditor, agent := client.New(o.URL, brief.Token), st.NewAgent(t, o.URL, agents.Token)

	o.Advance(time.Minute - 1)
	st.Same(t, "before its end", st.Answer(auditor.Tokens(ctx)), "ok")
	o.Advance(1)
	st.Same(t, "at its end", st.Answer(auditor.Tokens(ctx)), "401")

	st.Same(t, "revoking by its text", st.Answer(o.Admin.RevokeToken(ctx, agents.Token)), "404")
	st.Same(t, "the same, refused", st.Answer(o.Lead.RevokeToken(ctx, agents.Token)), "403 no_permit")
	agent.Expect("ran", get, st.InScope)
	st.Must(o.Admin.RevokeToken(ctx, agents.ID))(t)
	agent.Expect("error: the token was revoked", get, st.InScope)
	o.Ran(1)

	o.Restart()
	statuses := map[string]string{}
	for _, token := range st.Must(o.Admin.Tokens(ctx))(t) {
		statuses[token.ID] = token.Status
	}
	st.Same(t, "listed", statuses[brief.ID]+" "+statuses[agents.ID], "expired revoked")
	foundNowhere(t, o, agents.Token)
}

func TestATokenIsForOneHolderOnTheRoster(t *testing.T) {
	o := open(t)
	before := len(o.Core().Store.Tokens())
	for request, want := range map[wire.NewToken]string{
		{}: "422",
		{Holder: wire.Holder{Person: "lead", Agent: "analyst", Project: "PU"}}: "422",
		{Holder: wire.Holder{Person: "lead", Task: "T-1"}}:                     "422",
		{Holder: wire.Holder{Agent: "analyst"}}:                                "422",
		{Holder: wire.Holder{Agent: "analyst", Project: "PU", Task: "a b"}}:    "422",
		{Holder: wire.Holder{Person: "lead"}, Seconds: -1}:                     "422",
		{Holder: wire.Holder{Person: "lead"}, Seconds: 1 << 40}:                "422",
		{Holder: wire.Holder{Person: "nobody"}}:                                "404",
		{Holder: wire.Holder{Agent: "analyst", Project: "HR"}}:                 "404",
	} {
		st.Same(t, fmt.Sprint(request), st.Answer(o.Admin.CreateToken(t.Context(), request)), want)
	}
	st.Same(t, "tokens", len(o.Core().Store.Tokens()), before)
}

func TestATokensIssuerCannotBeWashedOff(t *testing.T) {
	o := open(t)
	o.Apply(o.Team("{id: lead,", "{id: lead, roles: [admin],"))
	o.Site(`refuse contains {"rule": "site.own_token", "reason": $"{input.issuer} made this token"} if {
		input.operation == "held.approve"
		input.issuer
	}`)
	mint := func(by *client.Client, person string) *client.Client {
		return client.New(o.URL, st.Must(by.CreateToken(t.Context(), wire.NewToken{Holder: wire.Holder{Person: person}}))(t).Token)
	}
	id := o.Analyst.Hold(create, st.InScope)
	for _, token := range []*client.Client{o.Lead, mint(o.Lead, "lead"), mint(mint(o.Lead, "admin"), "lead")} {
		_, err := o.Approve(token, id)
		st.Mentions(t, fmt.Sprint(err), "admin made this token")
	}
	for _, entry := range o.Ledger(wire.LedgerFilter{HeldID: id}) {
		st.Same(t, "the issuer behind "+entry.Name, entry.Issuer, "admin")
	}
	st.Must(mint(o.Admin, "admin").MoveAgent(t.Context(), "clerk", "retire"))(t)
	st.Same(t, "the issuer of one's own token", o.Ledger(wire.LedgerFilter{Name: "agent.retire"})[0].Issuer, "")
	o.Ran(0)
}

func TestTheAdminsTokenIsRewrittenOnlyWhenInvalid(t *testing.T) {
	o := open(t)
	path, token := filepath.Join(o.Options.Store.Dir, server.AdminTokenFile), o.AdminToken()
	o.Restart()
	st.Same(t, "after a restart", o.AdminToken(), token)
	for name, spoil := range map[string]func(){
		"expired": func() { o.Advance(ops.DefaultTokenLife) },
		"revoked": func() {
			st.Must(o.Admin.RevokeToken(t.Context(), st.Must(o.Core().Authenticate("Bearer "+token))(t).ID))(t)
		},
		"lost": func() { st.Same(t, "removing it", os.Remove(path), nil) },
		"someone else's": func() {
			st.Same(t, "writing it", os.WriteFile(path, []byte(o.Token(wire.Holder{Person: "lead"})), 0o600), nil)
		},
	} {
		spoil()
		o.Restart()
		if o.AdminToken() == token {
			t.Fatalf("%s: it was kept", name)
		}
		token = o.AdminToken()
		st.Same(t, name, st.Answer(o.Admin.Tokens(t.Context())), "ok")
		st.Same(t, "its mode", st.Must(os.Stat(path))(t).Mode().Perm(), 0o600)
	}
	st.Same(t, "notices", len(o.Ledger(wire.LedgerFilter{Kind: "notice", Name: "token.create"})), 5)
}
