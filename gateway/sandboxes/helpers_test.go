package sandboxes_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/dispatch"
	door "remit/gateway/door/runner"
	"remit/gateway/roster"
	"remit/gateway/sandboxes"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/runner"
	"remit/sandbox"
	"remit/sandbox/files"
	"remit/sandbox/sandboxtest"
)

// A yard is a gateway whose runners call a door of the test's own, so that the test has its registry.
type yard struct {
	*st.Office
	t     testing.TB
	boxes *sandboxes.Registry
	url   string
	door  atomic.Pointer[http.ServeMux]
	close context.CancelFunc

	machines []*machine
}

const team = `
providers: [{id: maker, format: anthropic, models: {small: {input_usd: 1, output_usd: 4}}}]
people: [{id: lead, projects: [PU]}]
agents: [{id: coder, model: "maker:small", harness: claude_code}]
engagements: [{agent: coder, project: PU, supervisor: lead, budget_usd: 10}]`

// readTimeout is short so that a job can outlast it.
const readTimeout = 2 * time.Second

func open(t testing.TB) *yard {
	sandboxtest.Need(t, "bwrap")
	y := &yard{t: t, Office: st.StartOffice(t, server.Options{Lease: time.Hour})}
	y.Apply(team)
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if mux := y.door.Load(); mux != nil {
			mux.ServeHTTP(w, r)
		} else {
			http.Error(w, "stopped", http.StatusServiceUnavailable)
		}
	}))
	web.Config.ReadTimeout, web.Config.IdleTimeout = readTimeout, time.Hour
	web.Start()
	t.Cleanup(web.Close)
	y.url = web.URL
	y.openDoor()
	return y
}

func parallel(t *testing.T) *yard {
	t.Parallel()
	return open(t)
}

func (y *yard) openDoor() {
	g, mux := y.Core(), http.NewServeMux()
	y.boxes = sandboxes.New(g, 0)
	closing, cancel := context.WithCancel(y.t.Context())
	y.close = cancel
	door.Register(closing, mux, g, st.Must(dispatch.New(g, y.Budget, y.boxes, 0))(y.t), y.boxes)
	y.door.Store(mux)
}

// forget does to the registry what a restart of the gateway does.
func (y *yard) forget() {
	y.door.Store(nil)
	y.close()
	y.openDoor()
}

// A machine has a real runner and real sandboxes. Its harness runs what follows the last $ in a task's news.
type machine struct {
	y       *yard
	name    string
	options sandbox.Options
	pool    *sandbox.Pool
	broken  atomic.Bool
	most    int
	stop    func()
}

func (y *yard) machine(name string) *machine {
	m := &machine{y: y, name: name, options: sandbox.Options{Dir: y.t.TempDir() + "/sandboxes", Programs: []string{}}}
	m.pool = sandboxtest.Pool(y.t, m.options)
	y.machines = append(y.machines, m)
	return m
}

func (m *machine) start() *machine {
	opts := runner.Options{
		URL: m.y.url, Token: m.y.Token(wire.Holder{Runner: m.name}), Backoff: 4 * time.Millisecond, SandboxParallel: m.most,
		Sandbox: m.options, Pool: m.pool, Harnesses: map[string]runner.Harness{roster.HarnessClaudeCode: m},
	}
	ctx, cancel := context.WithCancel(m.y.t.Context())
	ended := make(chan error)
	go func() { ended <- runner.Run(ctx, opts) }()
	m.stop = sync.OnceFunc(func() {
		cancel()
		st.Same(m.y.t, "how the runner ended", <-ended, nil)
	})
	m.y.t.Cleanup(m.stop)
	return m
}

func (m *machine) Check(context.Context) error {
	if m.broken.Load() {
		return errors.New("install bubblewrap")
	}
	return nil
}

// Run always fails, with what the command printed, so that the task then waits for an answer.
func (m *machine) Run(ctx context.Context, lease wire.Lease, report runner.Report) wire.RunEnd {
	var out strings.Builder
	_, err := report(ctx, wire.RunEvent{Number: lease.Next, Kind: wire.EventInput, Through: lease.Inbox.Through})
	if text := lease.Inbox.Text; err == nil {
		command, _, _ := strings.Cut(text[strings.LastIndex(text, "$ ")+1:], "\n")
		err = m.pool.Run(ctx, lease.Task, sandbox.Command{Args: []string{"sh", "-c", command}, Stdout: &out})
	}
	return wire.RunEnd{Outcome: wire.RunFailed, Text: fmt.Sprint(m.name, ": ", cmp.Or[any](err, strings.TrimSpace(out.String())))}
}

func (m *machine) has(task string) bool {
	return slices.ContainsFunc(st.Must(m.pool.List())(m.y.t), func(i sandbox.Info) bool { return i.ID == task })
}

func (m *machine) loses(task string) {
	m.y.t.Helper()
	st.Eventually(m.y.t, "the sandbox is removed", func() bool { return !m.has(task) })
}

func (y *yard) begin(command string) (task string) { return y.Assign("coder", "$ "+command) }

// result waits for a task's run to end, and returns where it ran and what it printed.
func (y *yard) result(task string) string {
	y.t.Helper()
	y.Reaches(task, wire.TaskWaitingInput)
	runs := st.Must(y.Lead.Runs(y.t.Context(), task))(y.t)
	return runs[len(runs)-1].Note
}

// done returns a task that has run a command.
func (y *yard) done(command string) (task string) {
	y.t.Helper()
	task = y.begin(command)
	y.result(task)
	return task
}

func (y *yard) next(task, command string) {
	y.t.Helper()
	st.Must(y.Lead.Answer(y.t.Context(), task, wire.Answer{Question: y.Task(task).Questions[0].ID, Text: "$ " + command}))(y.t)
}

func (y *yard) files(task string) files.Client {
	return func(ctx context.Context, args []string, stdin io.Reader, stdout io.Writer) error {
		return y.boxes.Files(ctx, task, args, stdin, stdout)
	}
}

// note returns the file of that name in a task's workspace, or why it cannot.
func (y *yard) note(task string) string {
	content, err := y.files(task).Read(y.t.Context(), "note")
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(content))
}

// listed returns the runner and status of each of a task's sandboxes.
func (y *yard) listed(task string) string {
	var all []string
	for _, s := range st.Must(y.boxes.List())(y.t) {
		if s.ID == task {
			all = append(all, s.Runner+" "+s.Status)
		}
	}
	return strings.Join(all, ", ")
}

func (y *yard) lists(task, want string) {
	y.t.Helper()
	st.Eventually(y.t, "the list has "+want, func() bool { return y.listed(task) == want })
}
