package workspace_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/gateway/roster"
	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/runner"
	"remit/sandbox"
	"remit/sandbox/sandboxtest"
)

var mentions = servertest.Mentions

// A desk is a run of the analyst's, with a real runner and a real sandbox. The test takes the model's place.
type desk struct {
	*servertest.Workshop
	t     *testing.T
	hub   *hub
	pool  *sandbox.Pool
	coder *servertest.Agent
	task  string
	run   string
	turns turns
}

// turns is a harness that hands each lease to the test, and works until it is told to end.
type turns struct {
	leases chan wire.Lease
	end    chan struct{}
}

func (h turns) Run(ctx context.Context, lease wire.Lease, _ runner.Report) wire.RunEnd {
	select {
	case h.leases <- lease:
		select {
		case <-h.end:
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	return wire.RunEnd{Outcome: wire.RunEnded}
}

func open(t *testing.T, driver string) *desk {
	t.Helper()
	t.Parallel()
	options := sandboxtest.Options(t, driver)
	d := &desk{Workshop: servertest.StartWorkshop(t, standin.Options{}), t: t, hub: startHub(t), pool: sandboxtest.Pool(t, options)}
	servertest.Must(d.Admin.SetSecret(t.Context(), "hub", hubToken))(t)
	d.Apply(d.team(), "hub")
	d.turns = turns{make(chan wire.Lease), make(chan struct{})}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() {
		stopped <- runner.Run(ctx, runner.Options{
			URL: d.URL, Token: d.RunnerToken(), Sandbox: options, Pool: d.pool, Harnesses: map[string]runner.Harness{roster.HarnessClaudeCode: d.turns},
		})
	}()
	t.Cleanup(func() {
		if stop(); <-stopped != nil {
			t.Error("the runner failed")
		}
	})
	d.task = d.Assign("analyst", "Mend the alarm")
	select {
	case lease := <-d.turns.leases:
		d.coder, d.run = servertest.NewAgent(t, d.URL, lease.Token), lease.Run
	case <-time.After(time.Minute):
		t.Fatalf("no run started: %+v", d.Task(d.task))
	}
	d.sh("true")
	return d
}

// team gives the analyst a sandbox and the hub.
func (d *desk) team(edits ...string) string {
	d.t.Helper()
	return `providers: [{id: maker, format: anthropic, url: "http://127.0.0.1:1", models: {small: {input_usd: 1, output_usd: 4}}}]` + "\n" +
		strings.NewReplacer("HUB_MCP", d.hub.MCP.URL, "HUB_API", d.hub.API).Replace(d.Team(slices.Concat([]string{
			"connections:\n", "connections:\n" + `  - {id: hub, url: HUB_MCP, secret: hub, scope: ["{owner}/{repo}"], github_api: HUB_API, tools: {push_files: approve}}` + "\n",
			"connections: [tracker], polarion: {user: bot-analyst", `model: "maker:small", harness: claude_code, connections: [tracker, hub], polarion: {user: bot-analyst`,
			"100000, connections: {", "100000, budget_usd: 10, connections: {hub: {scope: [acme/app]}, ",
		}, edits)...))
}

// sh runs a script in the sandbox, and returns its output on one line.
func (d *desk) sh(script string) string {
	d.t.Helper()
	var out, errs bytes.Buffer
	if err := d.pool.Run(d.t.Context(), d.task, sandbox.Command{Args: []string{"sh", "-ec", script}, Stdout: &out, Stderr: &errs}); err != nil {
		d.t.Fatalf("%s: %v\n%s", script, err, &errs)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

// endRun ends a run that waits for a held call.
func (d *desk) endRun() {
	d.t.Helper()
	d.turns.end <- struct{}{}
	servertest.Eventually(d.t, "the run has ended", func() bool { return !servertest.Must(d.Core().Tasks.Run(d.run))(d.t).Ended.IsZero() })
}

func (d *desk) same(got, want string) {
	d.t.Helper()
	servertest.Same(d.t, "the answer", got, want)
}

// decide approves a held call, and ends the test unless it then has that status.
func (d *desk) decide(id, status string) {
	d.t.Helper()
	held := servertest.Must(d.Approve(d.Lead, id))(d.t)
	servertest.Same(d.t, "the approved call, with the note "+held.Note, held.Status, status)
}

// unseen makes a call that must get that verdict and reach no part of the hub, and returns its text.
func (d *desk) unseen(verdict, tool, args string) string {
	d.t.Helper()
	before := d.hub.seen()
	text := d.coder.Expect(verdict, tool, args).Text()
	servertest.Same(d.t, "requests at the hub", d.hub.seen(), before)
	return text
}

const app = `{"repository":"acme/app"}`

func pushTo(branch string) string {
	return fmt.Sprintf(`{"repository":"acme/app","branch":%q,"message":"Mend the alarm"}`, branch)
}

// unsent pushes to a branch, which must get that verdict and neither call push_files nor hold it. It returns the text.
func (d *desk) unsent(verdict, branch string) string {
	d.t.Helper()
	before := len(d.hub.MCP.Calls())
	text := d.coder.Expect(verdict, "push_workspace", pushTo(branch)).Text()
	servertest.Same(d.t, "calls of push_files", len(d.hub.MCP.Calls()), before)
	return text
}

// land pushes to a branch, has that approved, and returns the files of the commit.
func (d *desk) land(branch string) string {
	d.t.Helper()
	d.decide(d.coder.Hold("push_workspace", pushTo(branch)), "done")
	return d.hub.last(branch)
}
