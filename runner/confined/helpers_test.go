//go:build !race

package confined_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/door/git/gittest"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner"
	"remit/runner/builtin"
	"remit/runner/claudecode"
	"remit/runner/codex"
	"remit/runner/confined"
	"remit/runner/scripted"
	"remit/sandbox"
	"remit/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { st.RunLeasing(m) }

// A maker is a real program with one model's name, and how that model calls tools.
type maker struct {
	harness, format, model string
	shell                  func(command string) scripted.Call
}

var (
	claude        = maker{roster.HarnessClaudeCode, roster.FormatAnthropic, "claude-sonnet-5-6", claudeShell}
	claudeUnknown = maker{roster.HarnessClaudeCode, roster.FormatAnthropic, "small", claudeShell}
	gpt           = maker{roster.HarnessCodex, roster.FormatOpenAIResponses, "gpt-6-sol", func(command string) scripted.Call {
		return scripted.Call{Tool: "functions.exec", Arguments: fmt.Sprintf("text((await tools.exec_command({cmd:%q,yield_time_ms:30000})).output)", command)}
	}}
	gptUnknown = maker{roster.HarnessCodex, roster.FormatOpenAIResponses, "small", func(command string) scripted.Call {
		return scripted.Call{Tool: "exec_command", Arguments: fmt.Sprintf(`{"cmd":%q,"yield_time_ms":30000}`, command)}
	}}
)

func claudeShell(command string) scripted.Call {
	return scripted.Call{Tool: "Bash", Arguments: `{"command":` + strconv.Quote(command) + `}`}
}

// each runs a test with both programs, under bubblewrap.
func each(t *testing.T, test func(*testing.T, *desk)) { eachOf(t, []maker{claude, gpt}, test) }

func eachOf(t *testing.T, makers []maker, test func(*testing.T, *desk)) {
	t.Parallel()
	for _, m := range makers {
		t.Run(m.harness+" "+m.model, func(t *testing.T) {
			test(t, newDesk(t, m, sandboxtest.Pool(t, sandboxtest.Options(t, sandbox.Bubblewrap))))
		})
	}
}

// everywhere runs a test with both programs, on both drivers.
func everywhere(t *testing.T, test func(*testing.T, *desk)) {
	t.Parallel()
	sandboxtest.Each(t, func(t *testing.T, pool *sandbox.Pool) {
		for _, m := range []maker{claude, gpt} {
			t.Run(m.harness, func(t *testing.T) { test(t, newDesk(t, m, pool)) })
		}
	})
}

// A desk is an agent with a scripted model, a tracker and a git server, behind a real gateway.
type desk struct {
	maker
	t       *testing.T
	gateway *st.Gateway
	lead    *client.Client
	pool    *sandbox.Pool
	server  *scripted.Server
	tracker *upstreamtest.Server
	git     *gittest.Server
	team    string
	project string // a gateway that is lent out keeps what was spent in each
	task    string

	mu     sync.Mutex
	script []step
	asked  []scripted.Conversation
	tokens []string // of its runners and their leases
}

// A step is the model's next reply.
type step func() scripted.Reply

const modelKey = "key-of-the-provider"

var projects atomic.Int64

func newDesk(t *testing.T, m maker, pool *sandbox.Pool) *desk {
	d := &desk{maker: m, t: t, gateway: st.Lease(t), pool: pool, project: fmt.Sprint("P", projects.Add(1))}
	d.server, d.tracker, d.git = scripted.New(scripted.Options{Key: modelKey, Script: d.reply}), upstreamtest.New(t, upstreamtest.Options{}), gittest.New(t)
	web := httptest.NewServer(d.server)
	t.Cleanup(web.Close)
	d.tracker.SetToolsQuietly(st.OfficeTool("read", "Reads."), st.OfficeTool("write", "Writes."),
		`{"name":"odd.name","inputSchema":{"type":"object","oneOf":[{"required":["a"]}]}}`) // which no provider takes as it is
	st.Must(d.gateway.Admin.SetSecret(t.Context(), "model-key", modelKey))(t)
	st.Must(d.gateway.Admin.SetSecret(t.Context(), "git-key", d.git.Secret))(t)
	d.team = fmt.Sprintf(`
providers: [{id: maker, format: %s, url: %q, secret: model-key, models: {%s: {input_usd: 1, output_usd: 4, context: 200000, max_output: 2000}}}]
people: [{id: lead, projects: [%[4]s]}]
skills: [{id: work, approved: true, instructions: "Be \"thorough\".", tools: [ask_human, submit_for_approval]}]
connections:
  - {id: my-tracker, url: %q, tools: {read: read, write: approve, odd.name: read}}
  - {id: code, git: %q, secret: git-key}
agents: [{id: coder, harness: %s, model: "maker:%[3]s", skills: [work], connections: [my-tracker, code]}]
engagements: [{agent: coder, project: %[4]s, supervisor: lead, budget_usd: 1000, connections: {my-tracker: {}, code: {scope: [acme/app]}}}]
`, m.format, web.URL, m.model, d.project, d.tracker.URL, d.git.URL, m.harness)
	d.gateway.Apply(d.team, "my-tracker")
	d.lead = d.gateway.Person("lead")
	t.Cleanup(func() { _, _ = d.lead.CancelTask(context.WithoutCancel(t.Context()), d.task, "the test is over") }) // or the next test's runner would take it
	return d
}

func (d *desk) edit(oldNew ...string) {
	d.gateway.Apply(strings.NewReplacer(oldNew...).Replace(d.team))
}

// say adds to the script, after which the model submits.
func (d *desk) say(replies ...scripted.Reply) {
	for _, r := range replies {
		d.then(func() scripted.Reply { return r })
	}
}

func (d *desk) then(s step) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.script = append(d.script, s)
}

func (d *desk) reply(c scripted.Conversation) scripted.Reply {
	d.mu.Lock()
	d.asked = append(d.asked, c)
	next := d.submit
	if len(d.script) > 0 {
		next, d.script = d.script[0], d.script[1:]
	}
	d.mu.Unlock()
	return next()
}

func (d *desk) sh(command string) scripted.Reply {
	return scripted.Reply{Calls: []scripted.Call{d.shell(command)}}
}

func (d *desk) call(tool, arguments string) scripted.Reply {
	return scripted.Reply{Calls: []scripted.Call{{Tool: d.named(tool), Arguments: arguments}}}
}

// named returns what a harness's model calls one of the gateway's tools.
func (m maker) named(tool string) string {
	switch m.harness {
	case roster.HarnessClaudeCode:
		return "mcp__remit__" + tool
	case roster.HarnessCodex:
		return "mcp__remit." + strings.ReplaceAll(tool, "-", "_")
	}
	return tool
}

func (d *desk) submit() scripted.Reply {
	return d.call("submit_for_approval", `{"headline":"Done","summary":"All is tidy."}`)
}

func (d *desk) ask() scripted.Reply { return d.call("ask_human", `{"questions":["Which one?"]}`) }

// watching is a harness that notes its leases' tokens.
type watching struct {
	runner.Harness
	*desk
}

func (w watching) Run(ctx context.Context, lease wire.Lease, report runner.Report) wire.RunEnd {
	w.noteToken(lease.Token)
	return w.Harness.Run(ctx, lease, report)
}

func (d *desk) noteToken(token string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tokens = append(d.tokens, token)
}

// start starts a runner, and returns how to stop it.
func (d *desk) start() (stop func()) {
	opts := confined.Options{URL: d.gateway.URL, Pool: d.pool, Backoff: time.Millisecond, Logger: slog.New(slog.NewTextHandler(d.t.Output(), nil))}
	var harness interface {
		runner.Harness
		Close()
	}
	switch d.harness {
	case roster.HarnessClaudeCode:
		harness = claudecode.New(opts)
	case roster.HarnessCodex:
		harness = codex.New(opts)
	default:
		harness = builtin.New(builtin.Options{URL: opts.URL, Logger: opts.Logger})
	}
	token := d.gateway.Token(wire.Holder{Runner: "one"})
	d.noteToken(token)
	ctx, cancel := context.WithCancel(d.t.Context())
	ended := make(chan error)
	go func() {
		ended <- runner.Run(ctx, runner.Options{URL: d.gateway.URL, Token: token, Harnesses: map[string]runner.Harness{d.harness: watching{harness, d}}})
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			d.t.Errorf("the runner: %v", err)
		}
		harness.Close()
	})
	d.t.Cleanup(stop)
	return stop
}

const assignment = "Mend the README"

func (d *desk) assign() {
	d.task = st.Must(d.lead.CreateTask(d.t.Context(), wire.NewTask{Agent: "coder", Project: d.project, Title: assignment}))(d.t).ID
}

// work has a runner do a new task, until that has the status.
func (d *desk) work(want wire.TaskStatus) wire.Task {
	d.t.Helper()
	d.assign()
	d.start()
	return d.await(want)
}

// await waits until the task rests and its last run has ended, and checks its status and that the model rejected nothing.
func (d *desk) await(want wire.TaskStatus) (task wire.Task) {
	d.t.Helper()
	st.Eventually(d.t, "the task rests", func() bool {
		task = st.Must(d.lead.Task(d.t.Context(), d.task, wire.TaskWait{After: task.Version, Seconds: 1}))(d.t)
		return task.Status != wire.TaskQueued && task.Status != wire.TaskRunning && !strings.Contains(d.outcomes(), "running")
	})
	rejections := joined(d.server.Requests(), func(r scripted.Request) string { return r.Rejection })
	if task.Status != want || strings.TrimSpace(rejections) != "" {
		d.t.Fatalf("the task is %s, want %s: %s %+v; the model rejected %q\n%+v", task.Status, want, task.Note, task.Questions, rejections, d.transcript())
	}
	return task
}

func (d *desk) answer(task wire.Task, text string) {
	d.t.Helper()
	st.Must(d.lead.Answer(d.t.Context(), task.ID, wire.Answer{Question: task.Questions[0].ID, Text: text}))(d.t)
}

// approve approves the task's first held call.
func (d *desk) approve() (id string) {
	d.t.Helper()
	id = st.Must(d.lead.HeldCalls(d.t.Context(), wire.HeldFilter{Task: d.task}))(d.t)[0].ID
	st.Must(d.lead.Approve(d.t.Context(), id, wire.Approve{Digest: st.Must(d.lead.Held(d.t.Context(), id))(d.t).Digest}))(d.t)
	return id
}

func (d *desk) outcomes() string {
	return joined(st.Must(d.lead.Runs(d.t.Context(), d.task))(d.t), func(r wire.Run) string { return r.Status })
}

func (d *desk) events() []wire.RunEvent {
	return st.Must(d.gateway.Gateway.Tasks.Transcript(d.task, ""))(d.t)
}

func (d *desk) transcript() string {
	return joined(d.events(), func(e wire.RunEvent) string { return fmt.Sprintf("%s %v %s\n", e.Kind, e.Calls, e.Text) })
}

// outline returns the kinds of the events, with the names of the tools and a mark on each error.
func (d *desk) outline() string {
	shell := strings.TrimPrefix(d.shell("").Tool, "functions.")
	return strings.ReplaceAll(joined(d.events(), func(e wire.RunEvent) string {
		if e.IsError {
			return "error"
		}
		return cmp.Or(joined(e.Calls, func(c wire.ToolCall) string { return c.Tool }), string(e.Kind))
	}), shell, "shell")
}

func (d *desk) results() (texts []string) {
	for _, e := range d.events() {
		if e.Kind == wire.EventResult {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func (d *desk) conversations() []scripted.Conversation {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.asked)
}

// lastAsked returns the conversation of the model's last request, and what the agent was told last in it.
func (d *desk) lastAsked() (_ scripted.Conversation, told string) {
	all := d.conversations()
	c := all[len(all)-1]
	return c, c.Turns[len(c.Turns)-1].Text
}

// wantCalls checks how many calls the model last saw as its own, which a retold conversation has none of.
func (d *desk) wantCalls(want int) {
	d.t.Helper()
	c, _ := d.lastAsked()
	got := 0
	for _, turn := range c.Turns {
		got += len(turn.Calls)
	}
	st.Same(d.t, "the calls in the session", got, want)
}

func joined[T any](list []T, word func(T) string) string {
	var words []string
	for _, item := range list {
		words = append(words, word(item))
	}
	return strings.Join(words, " ")
}
