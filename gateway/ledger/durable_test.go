package ledger_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"

	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// A rig is a gateway whose agent may read at once, and write with approval.
type rig struct {
	*servertest.Gateway
	up    *upstreamtest.Server
	agent *servertest.Agent
}

func newRig(t *testing.T, opts server.Options) rig {
	up := upstreamtest.New(t, upstreamtest.Options{})
	up.SetToolsQuietly(`{"name":"read","inputSchema":{"type":"object"}}`, `{"name":"write","inputSchema":{"type":"object"}}`)
	g := servertest.Start(t, opts)
	g.Apply(fmt.Sprintf(`
people: [{id: lead}]
connections: [{id: up, url: %q, tools: {read: read, write: approve}}]
agents: [{id: analyst, connections: [up]}]
engagements: [{agent: analyst, project: PU, supervisor: lead, connections: {up: {}}}]`, up.URL), "up")
	return rig{g, up, g.Agent("analyst", "PU")}
}

// numbered returns distinct arguments, every third of them large enough for a file of inputs.
func numbered(n int) string {
	return fmt.Sprintf(`{"n":%d,"text":"%s"}`, n, strings.Repeat("x", 10+20_000*(n%3/2)))
}

// allowedArgs returns the arguments of the calls that a gateway's ledger says were allowed.
func allowedArgs(t *testing.T, g *servertest.Gateway) (args []string) {
	for _, e := range g.Ledger(wire.LedgerFilter{Kind: "tool", Effect: "allow"}) {
		var in struct {
			Args jsontext.Value `json:"args"`
		}
		if err := json.Unmarshal(e.Input, &in); err != nil {
			t.Fatal(err)
		}
		args = append(args, string(in.Args))
	}
	return args
}

func mustBeIntact(t *testing.T, g *servertest.Gateway) {
	t.Helper()
	if v := servertest.Must(g.Admin.Verify(t.Context(), wire.Verify{}))(t); !v.OK {
		t.Fatalf("the ledger does not verify: %q", v.Problems)
	}
}

// A cut is a power cut just as the server got a call.
type cut struct {
	left map[string][]byte
	seen []upstreamtest.Request
}

// cutsUnderLoad has a hold pending and another running while callers read, and cuts the power now and then.
func cutsUnderLoad(t *testing.T, d *disk, prepare func(rig)) (cuts []cut, pending, running string) {
	r := newRig(t, server.Options{Store: store.Options{Dir: d.dir, Sync: d.sync}})
	pending, running = r.agent.Hold("up__write", numbered(1001)), r.agent.Hold("up__write", numbered(1002))
	lead := r.Person("lead")
	prepare(r)

	var mu sync.Mutex
	record := func() {
		seen := r.up.Calls() // first, so that each of them was sent before the cut
		mu.Lock()
		defer mu.Unlock()
		cuts = append(cuts, cut{d.cut(), seen})
	}
	var reads atomic.Int64
	r.up.Handle("read", func(*upstreamtest.Request) string {
		if reads.Add(1)%30 == 0 {
			record()
		}
		return upstreamtest.Text("read")
	})
	r.up.Handle("write", func(*upstreamtest.Request) string {
		record()
		var callers sync.WaitGroup
		for caller := range 12 {
			callers.Go(func() {
				for i := range 10 {
					if reply, err := r.agent.Send(t.Context(), servertest.CallMessage("up__read", numbered(caller*10+i))); err != nil || reply.Verdict() != "ran" {
						t.Errorf("a read failed: %v %+v", err, reply)
					}
				}
			})
		}
		callers.Wait()
		return upstreamtest.Text("written")
	})
	digest := servertest.Must(lead.Held(t.Context(), running))(t).Digest
	servertest.Must(lead.Approve(t.Context(), running, wire.Approve{Digest: digest}))(t)
	return cuts, pending, running
}

func TestAPowerCutLosesNoCallThatWasSent(t *testing.T) {
	t.Parallel()
	d := newDisk(t)
	cuts, pending, running := cutsUnderLoad(t, d, func(rig) {})
	if len(cuts) != 5 {
		t.Fatalf("there were %d cuts, want 5", len(cuts))
	}
	for _, c := range cuts {
		g := servertest.Start(t, server.Options{Store: store.Options{Dir: d.restore(t, c.left)}})
		recorded := allowedArgs(t, g)
		for _, call := range c.seen {
			if !slices.Contains(recorded, call.Args) {
				t.Errorf("the server got %.20s, which is not in the ledger", call.Args)
			}
		}
		for id, want := range map[string]string{pending: "pending", running: "unknown"} {
			if h := servertest.Must(g.Admin.Held(t.Context(), id))(t); h.Status != want {
				t.Errorf("a hold is %s, want %s", h.Status, want)
			}
		}
		if approved := g.Ledger(wire.LedgerFilter{HeldID: running, Kind: "tool", Effect: "allow"}); len(approved) != 1 || approved[0].Outcome != "unknown" {
			t.Errorf("the running call is recorded as %+v, want once and unknown", approved)
		}
		mustBeIntact(t, g)
	}
}

// This shows that the test above can fail.
func TestAPowerCutLosesCallsUnderPocketBasesDefault(t *testing.T) {
	t.Parallel()
	d := newDisk(t)
	cuts, _, _ := cutsUnderLoad(t, d, func(r rig) {
		pragma := servertest.Must(r.Gateway.Gateway.Store.Prepare("PRAGMA synchronous=NORMAL"))(t)
		servertest.Must(pragma.Exec())(t)
	})
	for _, c := range cuts {
		g := servertest.Start(t, server.Options{Store: store.Options{Dir: d.restore(t, c.left)}})
		if len(allowedArgs(t, g)) < len(c.seen) {
			return
		}
	}
	t.Fatal("nothing was lost, so the disk does not drop what was not synced")
}

var errDisk = errors.New("the disk failed")

// A fault takes the place of each commit while it is set.
type fault struct {
	commit atomic.Pointer[func(func() error) error]
}

func (f *fault) set(commit func(func() error) error) { f.commit.Store(&commit) }
func (f *fault) clear()                              { f.commit.Store(nil) }

func (f *fault) options() server.Options {
	return server.Options{Store: store.Options{Commit: func(commit func() error) error {
		if faulty := f.commit.Load(); faulty != nil {
			return (*faulty)(commit)
		}
		return commit()
	}}}
}

func lost(func() error) error { return errDisk }

func storedButReportedFailed(commit func() error) error { return errors.Join(commit(), errDisk) }

const unavailable = "error: The call did not run: the ledger cannot be written"

func (r rig) mustHaveSent(t *testing.T, want int) {
	t.Helper()
	if got := len(r.up.Calls()); got != want {
		t.Fatalf("the server got %d calls, want %d", got, want)
	}
}

func (r rig) mustHaveHealth(t *testing.T, want int) {
	t.Helper()
	response := servertest.Must(http.Get(r.URL + "/healthz"))(t) //nolint:bodyclose // on the next line
	if response.Body.Close(); response.StatusCode != want {
		t.Fatalf("/healthz answers %d, want %d", response.StatusCode, want)
	}
}

func TestNothingIsForwardedWhileTheLedgerCannotBeWritten(t *testing.T) {
	t.Parallel()
	var f fault
	r := newRig(t, f.options())
	lead, held := r.Person("lead"), r.agent.Hold("up__write", numbered(1))
	approve := wire.Approve{Digest: servertest.Must(lead.Held(t.Context(), held))(t).Digest}

	f.set(lost)
	r.agent.Expect(unavailable, "up__read", numbered(1))
	r.agent.Expect(unavailable, "up__read", numbered(2))
	r.agent.Expect(unavailable, "up__write", numbered(3))
	_, err := lead.Approve(t.Context(), held, approve)
	if problem, ok := errors.AsType[*wire.Problem](err); !ok || problem.Status != http.StatusServiceUnavailable {
		t.Fatalf("an approval got %v, want 503", err)
	}
	r.mustHaveSent(t, 0)
	r.mustHaveHealth(t, http.StatusServiceUnavailable)

	f.clear()
	r.agent.Expect("ran", "up__read", numbered(5))
	r.mustHaveHealth(t, http.StatusOK)
	if holds := servertest.Must(lead.HeldCalls(t.Context(), wire.HeldFilter{}))(t); len(holds) != 1 || holds[0].Status != "pending" {
		t.Fatalf("the holds are %+v, want only the first, still pending", holds)
	}
	if got := allowedArgs(t, r.Gateway); !slices.Equal(got, []string{numbered(5)}) {
		t.Fatalf("the ledger has %.40q, want only the last call", got)
	}
	mustBeIntact(t, r.Gateway)
}

func TestAFailedSyncOfALargeInputForwardsNothing(t *testing.T) {
	t.Parallel()
	var failing atomic.Bool
	r := newRig(t, server.Options{Store: store.Options{Sync: func(f *os.File) error {
		if failing.Load() {
			return errDisk
		}
		return f.Sync()
	}}})
	r.agent.Expect("ran", "up__read", numbered(2))
	failing.Store(true)
	r.agent.Expect(unavailable, "up__read", numbered(5))
	failing.Store(false)
	r.agent.Expect("ran", "up__read", numbered(8))
	r.mustHaveSent(t, 2)
	if got := allowedArgs(t, r.Gateway); !slices.Equal(got, []string{numbered(2), numbered(8)}) {
		t.Fatalf("the ledger has %.40q", got)
	}
	mustBeIntact(t, r.Gateway)
}

func TestACommitOfUncertainFateStopsTheLedgerUntilARestart(t *testing.T) {
	t.Parallel()
	var f fault
	r := newRig(t, f.options())
	servertest.Must(r.Admin.Checkpoint(t.Context()))(t) // so that nothing is queued
	f.set(storedButReportedFailed)
	r.agent.Expect(unavailable, "up__read", numbered(1))
	f.clear()
	if reply := r.agent.Expect(unavailable, "up__read", numbered(3)); !strings.Contains(reply.Text(), "restart the gateway") {
		t.Errorf("the error does not say what to do: %s", reply.Text())
	}
	r.mustHaveSent(t, 0)
	r.mustHaveHealth(t, http.StatusServiceUnavailable)

	r.Restart()
	r.agent.Expect("ran", "up__read", numbered(4))
	entries := r.Ledger(wire.LedgerFilter{Kind: "tool"})
	if len(entries) != 2 || entries[0].Outcome != "unknown" || entries[1].Outcome != "done" {
		t.Fatalf("the ledger has %+v, want the first call as unknown and the last as done", entries)
	}
	mustBeIntact(t, r.Gateway)
}

// Whichever write of an approval fails, and however, the call runs at most once and never unrecorded.
func TestEachWriteOfAnApprovalMayFail(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]func(func() error) error{"lost": lost, "stored": storedButReportedFailed} {
		for nth := range int64(3) {
			t.Run(fmt.Sprint(name, nth), func(t *testing.T) {
				t.Parallel()
				var f fault
				r := newRig(t, f.options())
				lead, held := r.Person("lead"), r.agent.Hold("up__write", numbered(1))
				approve := wire.Approve{Digest: servertest.Must(lead.Held(t.Context(), held))(t).Digest}
				var commits atomic.Int64
				f.set(func(commit func() error) error {
					if commits.Add(1) == nth+1 {
						return failure(commit)
					}
					return commit()
				})
				_, _ = lead.Approve(t.Context(), held, approve) // it may fail either way
				if commits.Load() <= nth {
					t.Fatalf("an approval took only %d commits", commits.Load())
				}
				r.Restart()
				_, _ = lead.Approve(t.Context(), held, approve) // and the person tries again

				sent, recorded := len(r.up.Calls()), len(allowedArgs(t, r.Gateway))
				status := servertest.Must(lead.Held(t.Context(), held))(t).Status
				if recorded != 1 || sent > 1 || status != "unknown" && (status != "done" || sent != 1) {
					t.Fatalf("the call is %s, was sent %d times and is recorded %d times", status, sent, recorded)
				}
				mustBeIntact(t, r.Gateway)
			})
		}
	}
}

func TestADecisionThatIsSyncedTooLateIsNeverActedOn(t *testing.T) {
	t.Parallel()
	var f fault
	r := newRig(t, f.options())
	r.Options.SyncTimeout = 2 * time.Second
	r.Restart()
	servertest.Must(r.Admin.Checkpoint(t.Context()))(t) // so that nothing is queued
	release := make(chan struct{})
	f.set(func(commit func() error) error {
		<-release
		return commit()
	})
	reply := r.agent.Call("up__read", numbered(1))
	close(release)
	if !strings.HasPrefix(reply.Verdict(), unavailable) || !strings.Contains(reply.Text(), "within 2s") {
		t.Fatalf("the call got %s", reply.Verdict())
	}
	servertest.Eventually(t, "the ledger says that the call was not sent", func() bool {
		entries, _ := r.Admin.Entries(t.Context(), wire.LedgerFilter{Kind: "tool"}, 10)
		return len(entries) == 1 && entries[0].Outcome == "failed" && strings.HasPrefix(entries[0].Note, "not sent")
	})
	r.mustHaveSent(t, 0)
}
