package runner_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner"
	"remit/runner/builtin"
	"remit/runner/scripted"
)

func TestMain(m *testing.M) { servertest.RunLeasing(m) }

var formats = []string{roster.FormatAnthropic, roster.FormatOpenAIChat, roster.FormatOpenAIResponses, roster.FormatGoogle}

func eachFormat(t *testing.T, test func(t *testing.T, format string)) {
	for _, format := range formats {
		t.Run(format, func(t *testing.T) { test(t, format) })
	}
}

// A setup may be zero but for its script.
type setup struct {
	gateway *servertest.Gateway
	format  string
	script  scripted.Script
	tools   []string // the tracker's, besides read and write
	context int      // as the team file says
	window  int      // as it is
	budget  string
	first   http.HandlerFunc // answers the first request, in ways that no script can
}

// A desk is an agent with a scripted model and a tracker, behind a real gateway.
type desk struct {
	setup
	t        testing.TB
	model    *scripted.Server
	modelURL string
	tracker  *upstreamtest.Server
	lead     *client.Client
	project  string // a gateway that is lent out keeps what was spent in each

	mu    sync.Mutex
	asked []scripted.Conversation
}

var projects int

func newDesk(t testing.TB, s setup) *desk {
	if s.gateway == nil {
		s.gateway = servertest.Lease(t)
	}
	s.format, s.context, s.budget = cmp.Or(s.format, roster.FormatAnthropic), cmp.Or(s.context, 200_000), cmp.Or(s.budget, "1000")
	projects++
	d := &desk{setup: s, t: t, tracker: upstreamtest.New(t, upstreamtest.Options{}), project: fmt.Sprint("P", projects)}
	d.model = scripted.New(scripted.Options{Context: cmp.Or(s.window, s.context), Script: func(c scripted.Conversation) scripted.Reply {
		if _, isTest := t.(*testing.T); isTest {
			d.mu.Lock()
			d.asked = append(d.asked, c)
			d.mu.Unlock()
		}
		return s.script(c)
	}})
	var asked atomic.Bool
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.first != nil && !asked.Swap(true) {
			s.first(w, r)
		} else {
			d.model.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	d.modelURL = web.URL
	d.tracker.SetToolsQuietly(append(s.tools, servertest.OfficeTool("read", "Reads."), servertest.OfficeTool("write", "Writes."))...)
	d.apply()
	d.gateway.Accept("tracker")
	d.lead = d.gateway.Person("lead")
	t.Cleanup(func() { // or the next test's runner would take them
		ctx := context.WithoutCancel(t.Context())
		for _, task := range servertest.Must(d.lead.Tasks(ctx, wire.TaskFilter{Status: "open", Project: d.project, Limit: 10_000}))(t) {
			servertest.Must(d.lead.CancelTask(ctx, task.ID, "the test is over"))(t)
		}
	})
	return d
}

func (d *desk) apply() {
	url := d.modelURL + map[string]string{roster.FormatOpenAIChat: "/v1", roster.FormatOpenAIResponses: "/v1"}[d.format]
	d.gateway.Apply(fmt.Sprintf(`
providers: [{id: maker, format: %s, url: %q, models: {small: {input_usd: 1, output_usd: 4, context: %d, max_output: 2000}}}]
people: [{id: lead, projects: [%[4]s]}]
skills: [{id: work, approved: true, instructions: Be thorough., tools: [ask_human, submit_for_approval]}]
connections: [{id: tracker, url: %q, tools: {read: read, write: read, odd.name: read}}]
agents: [{id: analyst, model: "maker:small", skills: [work], connections: [tracker]}]
engagements: [{agent: analyst, project: %[4]s, supervisor: lead, budget_usd: %[6]s, calls_per_minute: 1000000, connections: {tracker: {}}}]
`, d.format, url, d.context, d.project, d.tracker.URL, d.budget))
}

// start starts a runner, and returns how to stop it.
func (d *desk) start(name string, opts runner.Options) (stop func()) {
	opts.URL, opts.Token, opts.Backoff = cmp.Or(opts.URL, d.gateway.URL), d.gateway.Token(wire.Holder{Runner: name}), time.Millisecond
	ctx, cancel := context.WithCancel(d.t.Context())
	ended := make(chan error)
	go func() { ended <- runner.Run(ctx, opts) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			d.t.Errorf("runner %s: %v", name, err)
		}
	})
	d.t.Cleanup(stop)
	return stop
}

// harness makes a harness of a function.
type harness func(context.Context, wire.Lease, runner.Report) wire.RunEnd

func (h harness) Run(ctx context.Context, lease wire.Lease, report runner.Report) wire.RunEnd {
	return h(ctx, lease, report)
}

func (h harness) options() runner.Options {
	return runner.Options{Harnesses: map[string]runner.Harness{roster.HarnessBuiltin: h}}
}

func (d *desk) builtin(opts builtin.Options) harness {
	opts.URL, opts.Backoff = cmp.Or(opts.URL, d.gateway.URL), time.Millisecond
	h := builtin.New(opts)
	d.t.Cleanup(h.Close)
	return h.Run
}

const assignment = "Tidy the tracker"

func (d *desk) assign() string {
	d.t.Helper()
	return servertest.Must(d.lead.CreateTask(d.t.Context(), wire.NewTask{Agent: "analyst", Project: d.project, Title: assignment}))(d.t).ID
}

// work has a runner do a new task, until that has the status.
func (d *desk) work(want wire.TaskStatus) wire.Task {
	d.t.Helper()
	d.start("one", runner.Options{})
	return d.await(d.assign(), want)
}

// await waits until a task rests and its last run has ended, and checks its status.
func (d *desk) await(id string, want wire.TaskStatus) (task wire.Task) {
	d.t.Helper()
	servertest.Eventually(d.t, "the task rests", func() bool {
		task = servertest.Must(d.lead.Task(d.t.Context(), id, wire.TaskWait{After: task.Version, Seconds: 1}))(d.t)
		return task.Status != wire.TaskQueued && task.Status != wire.TaskRunning && !strings.Contains(d.outcomes(id), "running")
	})
	if task.Status != want {
		d.t.Fatalf("the task is %s, not %s: %s %+v; the model rejected %q", task.Status, want, task.Note, task.Questions, d.rejections())
	}
	return task
}

func (d *desk) answer(task wire.Task, text string) {
	d.t.Helper()
	servertest.Must(d.lead.Answer(d.t.Context(), task.ID, wire.Answer{Question: task.Questions[0].ID, Text: text}))(d.t)
}

func (d *desk) runs(task string) []wire.Run {
	d.t.Helper()
	return servertest.Must(d.lead.Runs(d.t.Context(), task))(d.t)
}

func (d *desk) outcomes(task string) string {
	return joined(d.runs(task), func(r wire.Run) string { return r.Status })
}

func (d *desk) events(task string) []wire.RunEvent {
	return servertest.Must(d.gateway.Gateway.Tasks.Transcript(task, ""))(d.t)
}

func (d *desk) kinds(task string) string {
	return joined(d.events(task), func(e wire.RunEvent) string { return string(e.Kind) })
}

// written returns the arguments of the calls that reached the tracker.
func (d *desk) written() string {
	return joined(d.tracker.Calls(), func(r upstreamtest.Request) string { return r.Args })
}

func (d *desk) rejections() (all []string) {
	for _, r := range d.model.Requests() {
		if r.Rejection != "" {
			all = append(all, r.Rejection)
		}
	}
	return all
}

// wantNoRejection matters since the harness recovers from most.
func (d *desk) wantNoRejection() {
	d.t.Helper()
	if all := d.rejections(); all != nil {
		d.t.Errorf("the model rejected requests: %q", all)
	}
}

func (d *desk) conversations() []scripted.Conversation {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.asked)
}

// lastAsked returns the conversation of the model's last request.
func (d *desk) lastAsked() scripted.Conversation { return last(d.conversations()) }

func last[T any](list []T) T { return list[len(list)-1] }

func joined[T any](list []T, word func(T) string) string {
	var words []string
	for _, item := range list {
		words = append(words, word(item))
	}
	return strings.Join(words, " ")
}

// call is a reply with calls. Its arguments alternate tools and what they are given.
func call(toolsAndArgs ...string) (r scripted.Reply) {
	for pair := range slices.Chunk(toolsAndArgs, 2) {
		r.Calls = append(r.Calls, scripted.Call{Tool: pair[0], Arguments: pair[1]})
	}
	return r
}

func write(n int) scripted.Reply { return call("tracker__write", fmt.Sprintf(`{"n":%d}`, n)) }

var (
	submit = call("submit_for_approval", `{"headline":"Done","summary":"All is tidy."}`)
	ask    = call("ask_human", `{"questions":["Which one?"]}`)
)

// byTurn is a script that goes by how often the model has spoken, and then submits.
func byTurn(replies ...scripted.Reply) scripted.Script {
	return func(c scripted.Conversation) scripted.Reply {
		if n := len(c.Turns) / 2; n < len(replies) {
			return replies[n]
		}
		return submit
	}
}

// byRequest is a script that goes by how often the model has been asked, and then submits.
func byRequest(replies ...scripted.Reply) scripted.Script {
	queue := make(chan scripted.Reply, len(replies))
	for _, r := range replies {
		queue <- r
	}
	return func(scripted.Conversation) scripted.Reply {
		select {
		case r := <-queue:
			return r
		default:
			return submit
		}
	}
}

// A gate holds whatever arrives at it, until it is opened.
type gate struct {
	arrived, opened chan struct{}
	arrive, open    func()
}

func newGate() *gate {
	g := &gate{arrived: make(chan struct{}), opened: make(chan struct{})}
	g.arrive, g.open = sync.OnceFunc(func() { close(g.arrived) }), sync.OnceFunc(func() { close(g.opened) })
	return g
}

// model holds the first reply of a script in mid-stream.
func (g *gate) model(script scripted.Script) scripted.Script {
	return func(c scripted.Conversation) scripted.Reply {
		reply := script(c)
		select {
		case <-g.arrived:
		default:
			reply.Wait = g.opened
			g.arrive()
		}
		return reply
	}
}

func (g *gate) tool(r *upstreamtest.Request) string {
	g.arrive()
	select {
	case <-g.opened:
	case <-r.Context().Done():
	}
	return upstreamtest.Text("written")
}

func (g *gate) await(t testing.TB) {
	t.Helper()
	select {
	case <-g.arrived:
	case <-time.After(time.Minute):
		t.Fatal("nothing arrived")
	}
}
