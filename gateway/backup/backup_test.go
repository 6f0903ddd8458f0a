package backup_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/gateway/backup"
	"remit/gateway/client"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

const marker = "MARKER-7f3a"

// large is arguments that go to a segment.
var large = fmt.Sprintf(`{"repo":"acme/app","text":%q}`, strings.Repeat(marker, 1000))

// save backs a gateway up, and returns how to restore that into a new folder.
func save(t testing.TB, g *st.Gateway) backup.RestoreOptions {
	t.Helper()
	dir := t.TempDir()
	opts := backup.RestoreOptions{File: filepath.Join(dir, "backup"), Dir: filepath.Join(dir, "data"), KeyFile: filepath.Join(dir, "key")}
	var file bytes.Buffer
	st.Same(t, "the size", st.Must(g.Admin.Backup(t.Context(), &file))(t).Size, int64(file.Len()))
	write(t, opts.File, file.Bytes())
	write(t, opts.KeyFile, st.Must(os.ReadFile(g.Gateway.Store.KeyPath()))(t))
	return opts
}

func write(t testing.TB, path string, content []byte) {
	t.Helper()
	st.Must(0, os.WriteFile(path, content, 0o600))(t)
}

// restore puts a restored gateway in the place of g.
func restore(t testing.TB, g *st.Gateway, opts backup.RestoreOptions) *backup.Restored {
	t.Helper()
	restored := st.Must(backup.Restore(t.Context(), opts))(t)
	g.Options.Store.Dir = opts.Dir
	g.Restart()
	return restored
}

func problems(t testing.TB, g *st.Gateway, checkpoints ...string) string {
	t.Helper()
	return strings.Join(st.Must(g.Admin.Verify(t.Context(), wire.Verify{Checkpoints: checkpoints}))(t).Problems, "\n")
}

func checkpoint(t testing.TB, g *st.Gateway) string {
	t.Helper()
	return st.Must(g.Admin.Checkpoint(t.Context()))(t).Note
}

func confirm(t testing.TB, g *st.Gateway) {
	t.Helper()
	st.Must(g.Admin.ConfirmRestore(t.Context(), wire.Confirmation{Roster: g.Gateway.Roster().Revision}))(t)
}

func TestARestoredGatewayIsFrozenUntilAnAdminConfirmsIt(t *testing.T) {
	t.Parallel()
	c, ctx := st.StartCrew(t, server.Options{}), t.Context()
	core := c.Core()
	st.Must(c.Admin.SetSecret(ctx, "key", marker))(t)
	st.Must(0, core.Store.Write(func(tx *store.Tx) error {
		return tx.SetPassword(store.NewPassword("member", "", "a verifier", core.Now()))
	}))(t)
	analyst, oldAdmin, browser := c.Agent("analyst", "PU"), c.Admin, ct.As(t, c.Gateway, "lead")
	analyst.Expect("ran", "tracker__get_issue", large)
	held, task := analyst.Hold("tracker__create_issue", st.InScope), c.Assign("writer", "Work")
	lease := st.Must(client.New(c.URL, c.RunnerToken()).Lease(ctx, wire.LeaseRequest{Harnesses: []string{"builtin"}}))(t)
	before := checkpoint(t, c.Gateway)
	opts := save(t, c.Gateway)
	st.Same(t, "the marker is in the clear", bytes.Contains(st.Must(os.ReadFile(opts.File))(t), []byte(marker)), false)
	st.Must(c.Approve(c.Lead, held))(t)
	lost := checkpoint(t, c.Gateway)

	restored := restore(t, c.Gateway, opts)
	core, c.Lead = c.Core(), c.Person("lead")
	c.Ran(2)

	t.Run("all that could sign in is void", func(t *testing.T) {
		st.Same(t, "the admin's token", st.Answer(oldAdmin.Agents(ctx)), "401")
		st.Same(t, "the agent's", analyst.Call("tracker__get_issue", st.InScope).Status, 401)
		st.Same(t, "the lease", client.New(c.URL, lease.Token).Heartbeat(ctx) != nil, true)
		st.Same(t, "the password", core.Store.Password("member").Verifier, "")
		browser.Get("/projects/PU").Lacks("Work")
		st.Mentions(t, c.Stands(task, wire.TaskWaitingInput).Questions[0].Text, "restored from a backup")
	})
	t.Run("what was kept is there", func(t *testing.T) {
		st.Same(t, "the secret", st.Must(core.Store.Secret("key"))(t), marker)
		st.Mentions(t, string(c.Ledger(wire.LedgerFilter{Name: "tracker__get_issue"})[0].Input), large)
	})
	t.Run("a pending hold is unknown, and never runs", func(t *testing.T) {
		st.Same(t, "status", c.Show(held).Status, "unknown")
		st.Same(t, "approving", st.Answer(c.Approve(c.Lead, held)), "409")
		ct.As(t, c.Gateway, "lead").Get("/held/"+held).Shows("restored from a backup", "Nobody knows whether it was approved")
	})
	t.Run("the ledger says what was lost", func(t *testing.T) {
		epoch := st.Must(c.Admin.Entries(ctx, wire.LedgerFilter{Kind: "notice", Name: "ledger.epoch"}, 9))(t)[0]
		st.Same(t, "the epoch's first record", epoch.ID, fmt.Sprint(restored.Through+1))
		st.Mentions(t, epoch.Note, fmt.Sprint("checkpoint is record ", restored.Through))
		after := checkpoint(t, c.Gateway)
		st.Mentions(t, after, "epoch "+restored.Epoch)
		st.Same(t, "problems", problems(t, c.Gateway, before, after), "")
		st.Mentions(t, problems(t, c.Gateway, lost), fmt.Sprint("restored from a backup that ends at record ", restored.Through))
	})

	analyst = c.Agent("analyst", "PU")
	st.Mentions(t, analyst.Expect("refuse engagement.inactive", "tracker__get_issue", st.InScope).Text(), "frozen", "remit restore confirm")
	c.Restart()
	analyst.Expect("refuse engagement.inactive", "tracker__get_issue", st.InScope)
	c.Ran(2)

	page := ct.As(t, c.Gateway, "admin").Get("/admin/restore").Shows("writer/PU", held, "Work")
	seen := c.Core().Roster().Revision
	st.Must(c.Admin.MoveEngagement(ctx, "tester", "PU", "pause"))(t)
	st.Same(t, "confirming a roster that has changed", st.Answer(c.Admin.ConfirmRestore(ctx, wire.Confirmation{Roster: seen})), "409")
	st.Same(t, "changes", fmt.Sprint(st.Must(c.Admin.Recovery(ctx))(t).Changes), "[~ engagement tester/PU status: active → paused]")
	nobody := wire.Confirmation{Roster: seen + 1, Spend: map[string]roster.USD{"nobody/PU": 1}}
	st.Same(t, "correcting nobody's spend", st.Answer(c.Admin.ConfirmRestore(ctx, nobody)), "422")
	page.Follow("checked and confirmed it").Submit(fmt.Sprintf("Confirm roster revision %d and the spend", seen+1), "spend.writer/PU", "7.5").Shows("not frozen")

	analyst.Expect("ran", "tracker__get_issue", st.InScope)
	st.Mentions(t, c.Agent("tester", "PU").Call("tracker__get_issue", st.InScope).Text(), "is paused")
	st.Same(t, "spent", c.Budget.Spend("writer", "PU").Spent, 7_500_000)
	c.Restart()
	st.Same(t, "spent, after a restart", c.Budget.Spend("writer", "PU").Spent, 7_500_000)
	st.Mentions(t, st.Must(c.Admin.Entries(ctx, wire.LedgerFilter{Kind: "notice", Name: "spend.correct"}, 9))(t)[0].Note, "from $0 to $7.5")

	// A second restore of the same backup loses the first one's epoch.
	ofTheFirst := checkpoint(t, c.Gateway)
	opts.Dir += "-again"
	restore(t, c.Gateway, opts)
	st.Mentions(t, problems(t, c.Gateway, ofTheFirst), "of the epoch "+restored.Epoch, "another restore")
}

func TestATaskIsToldThatARestoreEndedItsHeldCall(t *testing.T) {
	o := st.ParallelOffice(t)
	task := o.Assign("analyst", "Work")
	o.Worker(task).Hold("tracker__create_issue", st.InScope)
	restore(t, o.Gateway, save(t, o.Gateway))
	confirm(t, o.Gateway)
	o.Lead = o.Person("lead")
	st.Mentions(t, o.Worker(task).Call("check_task", `{"all":true}`).Text(), "tracker__create_issue", "may or may not have run", "restored")
}

func TestNothingIsWrittenToPolarionWhileFrozen(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	w.Settle(t)
	restore(t, w.Gateway, save(t, w.Gateway))
	w.Lead = w.Person("lead")
	task := w.Assign("analyst", "Work")
	status := st.Must(w.Admin.PolarionStatus(t.Context()))(t)
	st.Same(t, "the events that the mirror has not read", status.Unread, st.Must(w.Core().Store.LastEvent())(t))
	st.Same(t, "its jobs", len(status.Waiting), 0)
	confirm(t, w.Gateway)
	st.Eventually(t, "the task has its item", func() bool { return w.Task(task).Item != "" })
}

// A connection may have been disabled since the backup, and its refresh token used.
func TestNoServerIsReachedUnaskedWhileFrozen(t *testing.T) {
	o, moved := st.ParallelOffice(t), upstreamtest.New(t, upstreamtest.Options{})
	o.Freeze()
	o.Apply("connections: [{id: tracker, url: " + moved.URL + "}]")
	o.Restart()
	st.Must(o.Admin.Backup(t.Context(), io.Discard))(t) // which takes longer than a handshake would
	st.Same(t, "what the server was sent", fmt.Sprint(moved.Methods()), "[]")
	confirm(t, o.Gateway)
	st.Eventually(t, "the server is reached", func() bool { return len(moved.Methods()) > 0 })
}

func TestABackupSaysWhichFileOfInputsIsDamaged(t *testing.T) {
	o := st.ParallelOffice(t)
	o.Analyst.Expect("ran", "tracker__get_issue", large)
	segment := st.Must(filepath.Glob(filepath.Join(o.Options.Store.Dir, "inputs", "*")))(t)[0]
	size := st.Must(os.Stat(segment))(t).Size()
	st.Must(0, os.Truncate(segment, 10))(t)
	_, err := o.Admin.Backup(t.Context(), io.Discard)
	st.Mentions(t, fmt.Sprint(err), fmt.Sprint("truncate -s ", size, " ", segment))

	st.Must(0, os.Truncate(segment, size))(t)
	opts := save(t, o.Gateway)
	opts.AcceptBroken = true
	st.Mentions(t, restore(t, o.Gateway, opts).Problems[0], "the input of record")
}

// A stalled download is the longest that a backup can take.
func TestCallsGoOnDuringABackupAndAreNotInIt(t *testing.T) {
	t.Parallel()
	o := st.StartOffice(t, server.Options{})
	o.Analyst.Expect("ran", "tracker__get_issue", large)
	segmentIn := func(dir string) string {
		return string(st.Must(os.ReadFile(st.Must(filepath.Glob(filepath.Join(dir, "inputs", "*")))(t)[0]))(t))
	}
	opts, before := save(t, o.Gateway), segmentIn(o.Options.Store.Dir)
	var file bytes.Buffer
	st.Must(backup.Write(t.Context(), o.Core(), func(wire.Backup) io.Writer {
		o.Analyst.Expect("ran", "tracker__get_issue", large)
		return &file
	}))(t)
	write(t, opts.File, file.Bytes())
	restore(t, o.Gateway, opts)
	calls := o.Ledger(wire.LedgerFilter{Actor: "analyst"})
	st.Same(t, "calls", len(calls), 1)
	st.Same(t, "the segment is as it was", segmentIn(opts.Dir) == before, true)
	st.Same(t, "it ends the call's input", strings.HasSuffix(string(calls[0].Input), before), true)

	o.Options.Store.MinFree = 1 << 62
	o.Restart()
	_, err := o.Admin.Backup(t.Context(), io.Discard)
	st.Mentions(t, fmt.Sprint(err), "short of disk space", "a backup needs")
}

func BenchmarkCallsDuringBackups(b *testing.B) {
	o := st.StartOffice(b, server.Options{Now: time.Now})
	o.Apply(o.Team("supervisor: lead,", "supervisor: lead, calls_per_minute: 100000000,"))
	o.FillLedger(50_000, 1000, time.Now())
	call := func() { o.Analyst.Expect("ran", "tracker__get_issue", st.InScope) }
	b.Run("none", func(b *testing.B) { st.Latencies(b, call) })
	b.Run("one after another", func(b *testing.B) {
		ctx, done := b.Context(), make(chan error)
		go func() {
			var err error
			for err == nil {
				_, err = o.Admin.Backup(ctx, io.Discard)
			}
			done <- err
		}()
		b.Cleanup(func() { st.Mentions(b, (<-done).Error(), "context canceled") })
		st.Latencies(b, call)
	})
}
