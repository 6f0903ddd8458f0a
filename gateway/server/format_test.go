package server_test

import (
	"archive/zip"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/gateway"
	"remit/gateway/client"
	"remit/gateway/console/consoletest"
	"remit/gateway/door/git/gittest"
	"remit/gateway/ledger"
	"remit/gateway/replay"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

// Each archive is a data folder as one format of the store left it. Its key and
// tokens were never used for anything else. A new format adds an archive, and none is ever changed.
func unpack(t *testing.T, name string) (dir string) {
	archive, dir := st.Must(zip.OpenReader(filepath.Join("testdata", name)))(t), t.TempDir()
	st.Same(t, "unpacking "+name, os.CopyFS(dir, archive), nil)
	st.Same(t, "closing it", archive.Close(), nil)
	return dir
}

func written() time.Time { return time.Date(2027, time.January, 3, 0, 0, 0, 0, time.UTC) }

// It has the first team of the docs, with a secret, a large call and a pending hold added.
func TestFormat1StillOpensWhole(t *testing.T) {
	t.Parallel()
	dir := unpack(t, "format-1.zip")
	g := st.Start(t, server.Options{Store: store.Options{Dir: dir}, Now: written})

	saved := string(st.Must(os.ReadFile(filepath.Join(dir, "checkpoint")))(t))
	v := st.Must(g.Admin.Verify(t.Context(), wire.Verify{Checkpoints: []string{saved}}))(t)
	st.Same(t, "the ledger's problems", strings.Join(v.Problems, "; "), "")

	export := st.Must(g.Admin.Export(t.Context(), wire.LedgerFilter{Actor: "analyst"}, false))(t)
	report := st.Must(replay.Run(t.Context(), replay.Samples(client.ReadEntries(export)), g.Admin))(t)
	st.Same(t, "closing the export", export.Close(), nil)
	st.Same(t, "the calls that replay, and that do not", [2]int{report.Same, report.Differing + report.Pruned}, [2]int{6, 0})

	held := st.Must(g.Admin.HeldCalls(t.Context(), wire.HeldFilter{}))(t)
	st.Same(t, "the holds", held[0].Status+" "+held[1].Status, "pending done")
	st.Mentions(t, string(st.Must(g.Admin.Held(t.Context(), held[0].ID))(t).Args), "Still waiting")
	st.Same(t, "the secret", st.Must(g.Gateway.Store.Secret("tracker-token"))(t), "a dummy value")
	token := strings.TrimSpace(string(st.Must(os.ReadFile(filepath.Join(dir, "agent.token")))(t)))
	st.Mentions(t, strings.Join(st.NewAgent(t, g.URL, token).Tools(), " "), "tracker__get_issue")
}

// It has a workshop with its stand-in's content. The analyst has made an item and a
// document, and is in the middle of a task: a run has ended, having spent money,
// proposed a memory and had two changes to a person's item held.
func TestFormat2StillOpensWhole(t *testing.T) {
	t.Parallel()
	dir, ctx := unpack(t, "format-2.zip"), t.Context()
	alm := st.Must(standin.New(standin.Options{File: filepath.Join(dir, "polarion.json"), Now: written}))(t)
	t.Cleanup(func() { _ = alm.Close() })
	web := httptest.NewServer(alm)
	t.Cleanup(web.Close)
	// The roster names servers that are gone, so it is pointed at today's before anything is started.
	moveServers(t, dir, web.URL)
	o := &st.Office{Gateway: st.Start(t, server.Options{Store: store.Options{Dir: dir}, Now: written})}
	o.Lead = o.Person("lead")
	st.Same(t, "the ledger's problems", strings.Join(st.Must(o.Admin.Verify(ctx, wire.Verify{}))(t).Problems, "; "), "")

	analyst := o.Agent("analyst", "PU")
	st.Mentions(t, analyst.Expect("ran", "read_document", `{"document":"_default/Plan"}`).Text(), "whose: your own")
	st.Mentions(t, analyst.Expect("ran", "read_work_item", `{"ids":["PU-6"]}`).Text(), "whose: your own", "step: Press")
	st.Same(t, "its history", len(st.Must(o.Lead.ItemChanges(ctx, wire.ItemRef{ID: "PU-6"}))(t)), 2)

	task := o.Stands(st.Must(o.Lead.Tasks(ctx, wire.TaskFilter{}))(t)[0].ID, wire.TaskWaitingChanges)
	st.Same(t, "the spend", task.Usage.Cost > 0 && int64(task.Usage.Cost) == o.Budget.Spend("analyst", "PU").Spent, true)
	st.Same(t, "the memory", st.Must(o.Lead.Memories(ctx, wire.MemoryFilter{}))(t)[0].Text, "Be brief.")
	for _, id := range task.Held {
		st.Same(t, "a held change", st.Must(o.Approve(o.Lead, id))(t).Status, "done")
	}
	st.Mentions(t, analyst.Expect("ran", "read_work_item", `{"ids":["PU-4"]}`).Text(), "Louder alarm", "workitemimg:1-img-")
	lease := st.Must(client.New(o.URL, o.RunnerToken()).Lease(ctx, wire.LeaseRequest{Harnesses: []string{"builtin"}}))(t)
	st.Same(t, "the conversation", len(lease.History), 8)
	st.Mentions(t, lease.Inbox.Text, "approved by lead")
}

// It has an office in which lead has set a password and edited a held call, and an agent has pushed a commit.
func TestFormat3StillOpensWhole(t *testing.T) {
	t.Parallel()
	dir, ctx := unpack(t, "format-3.zip"), t.Context()
	g := st.Start(t, server.Options{Store: store.Options{Dir: dir}, Now: written})
	st.Same(t, "the ledger's problems", strings.Join(st.Must(g.Admin.Verify(ctx, wire.Verify{}))(t).Problems, "; "), "")

	lead := consoletest.As(t, g, "")
	lead.Get("/signin").Submit("Sign in", "name", "lead", "password", "a dummy password").Shows("Needs you")
	lead.Get("/ledger?rule=held.editor").Shows("held.edit")
	edit := st.Must(g.Admin.HeldCalls(ctx, wire.HeldFilter{Status: "done"}))(t)[0]
	lead.Get("/held/"+edit.ID).Shows("New", "lead")

	host := gittest.New(t)
	host.Create("acme/app")
	host.Bare("acme/app").Git("fetch", filepath.Join(dir, "app.bundle"), "+refs/heads/*:refs/heads/*")
	work := gittest.Clone(t, asCoder(t, g, host))
	work.Commit("mine", "2")
	work.Git("push", "--force", "origin", "HEAD:agent/x") // which discards a commit that must be known as its own
}

// It has a secret with an expiry, and one from before there were any.
func TestFormat4StillOpensWhole(t *testing.T) {
	t.Parallel()
	g := st.Start(t, server.Options{Store: store.Options{Dir: unpack(t, "format-4.zip")}, Now: written})
	secrets := st.Must(g.Admin.Secrets(t.Context()))(t)
	st.Same(t, "the expiry", secrets[0].ID+" "+secrets[0].Expires.Format(time.DateOnly), "model-key 2027-06-30")
	st.Same(t, "the older one has none", secrets[1].Expires.IsZero(), true)
	st.Same(t, "the value", st.Must(g.Gateway.Store.Secret("model-key"))(t), "a dummy key")
}

// asCoder engages an agent on a git host's acme/app, and returns the URL that it clones.
func asCoder(t *testing.T, g *st.Gateway, host *gittest.Server) string {
	st.Must(g.Admin.SetSecret(t.Context(), "code", host.Secret))(t)
	g.Apply(`
connections: [{id: code, secret: code, git: "` + host.URL + `"}]
agents: [{id: coder, connections: [code]}]
engagements: [{agent: coder, project: PU, supervisor: lead, connections: {code: {scope: [acme/app]}}}]`)
	return strings.Replace(g.URL, "://", "://agent:"+g.Token(wire.Holder{Agent: "coder", Project: "PU"})+"@", 1) + "/git/code/acme/app.git"
}

func moveServers(t *testing.T, dir, polarionURL string) {
	s := st.Must(store.Open(store.Options{Dir: dir}))(t)
	g := st.Must(gateway.Open(s, gateway.Options{Now: written}))(t)
	st.Must(g.EditRoster(g.Notice(ledger.Notice{Actor: gateway.Self, Name: "roster.apply"}), func(r *roster.Roster) (func(*store.Tx) error, error) {
		r.Team.Polarion.URL, r.Team.Connections[0].URL = polarionURL, upstreamtest.New(t, upstreamtest.Options{}).URL
		return nil, nil
	}))(t)
	st.Same(t, "closing", errors.Join(g.Close(), s.Close()), nil)
}
