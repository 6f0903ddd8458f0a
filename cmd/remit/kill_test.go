package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

var killRounds = flag.Int("kill-rounds", 3, "how often to kill the gateway under load")

const killedTeam = `
providers: [{id: maker, format: anthropic, url: %q, secret: key, models: {small: {input_usd: 1, output_usd: 4, max_output: 1000}}}]
skills: [{id: working, approved: true, tools: [submit_for_approval]}]
connections: [{id: up, url: %q, tools: {echo: read, write: approve, drop: block}}]
agents: [{id: analyst, connections: [up]}, {id: writer, model: "maker:small", skills: [working], connections: [up]}]
engagements:
  - {agent: analyst, project: PU, supervisor: admin, calls_per_minute: 1000000, connections: {up: {}}}
  - {agent: writer, project: PU, supervisor: admin, calls_per_minute: 1000000, budget_usd: 1000, connections: {up: {}}}
`

// A siege kills a gateway again and again. Its witnesses are the upstream's own
// log of calls, the provider's of tokens, and the clients' of what they were told.
type siege struct {
	*served
	t      *testing.T
	random *rand.Rand
	up     *upstreamtest.Server
	model  *scripted.Server
	agent  string        // the analyst's token
	site   string        // the revision of a bundle other than the stock one
	start  time.Duration // how long the last start took
	marks  atomic.Int64

	mu       sync.Mutex
	promises []func(*client.Client) error // each checks something that was acknowledged

	recorded map[string][]*wire.Entry // the decisions on calls, by mark
	read     int64                    // the last of them
}

func TestKillUnderLoadLosesNothingAndRepeatsNothing(t *testing.T) {
	s := besiege(t)
	for round := range *killRounds {
		s.killUnderLoad(20 + s.random.Int64N(100))
		if round%2 == 0 {
			s.killWhileStarting()
		}
		s.comeBack()
		s.checkLedger()
		s.checkWitnesses()
		if t.Failed() {
			t.Fatalf("in round %d", round+1)
		}
	}
	st.Eventually(t, "a task gets through", func() bool {
		return slices.ContainsFunc(st.Must(s.admin().Tasks(t.Context(), wire.TaskFilter{}))(t), func(task wire.Task) bool { return task.Submission != nil })
	})
	t.Logf("%d rounds: %d calls reached the upstream, and %d the model", *killRounds, len(s.up.Calls()), len(s.model.Requests()))
}

func besiege(t *testing.T) *siege {
	s := &siege{t: t, random: rand.New(rand.NewPCG(1, 0)), recorded: map[string][]*wire.Entry{}}
	s.up, s.model = upstreamtest.New(t, upstreamtest.Options{}), scripted.New(scripted.Options{Key: "a-dummy-key", Script: echoAndSubmit})
	s.up.SetTools(upstreamtest.EchoTool, st.ToolTaking("write", ""), st.ToolTaking("drop", ""))
	s.up.Handle("write", func(r *upstreamtest.Request) string {
		if strings.Contains(r.Args, "stuck") {
			<-r.Context().Done()
		}
		return upstreamtest.Text("written")
	})
	provider := httptest.NewServer(s.model)
	t.Cleanup(provider.Close)

	s.served, s.start = &served{t: t, data: t.TempDir()}, 300*time.Millisecond
	program(t, "remit")
	s.killWhileStarting() // and while it makes the data folder
	o := &st.Office{Gateway: st.Start(t, server.Options{Store: store.Options{Dir: s.data}})}
	st.Must(o.Admin.SetSecret(t.Context(), "key", "a-dummy-key"))(t)
	o.Apply(fmt.Sprintf(killedTeam, provider.URL, s.up.URL), "up")
	o.Site("") // a second bundle, to go back and forth
	s.site = o.Core().Bundle().Revision
	s.agent = o.Token(wire.Holder{Agent: "analyst", Project: "PU"})
	st.Must(0, o.Stop())(t)
	s.comeBack()
	return s
}

var taskMark = regexp.MustCompile(`task-\d+`)

func echoAndSubmit(c scripted.Conversation) scripted.Reply {
	steps := []scripted.Call{
		{Tool: "up__echo", Arguments: marked(taskMark.FindString(c.Turns[0].Text), 0)},
		{Tool: "submit_for_approval", Arguments: `{"headline":"Done","summary":"All"}`},
	}
	for _, turn := range c.Turns {
		steps = steps[min(len(turn.Results), len(steps)):]
	}
	return scripted.Reply{Text: "Next.", Calls: steps[:min(1, len(steps))]}
}

func (s *siege) admin() *client.Client { return client.New(s.url, s.token) }

func (s *siege) mark(kind string) string { return fmt.Sprint(kind, "-", s.marks.Add(1)) }

func (s *siege) promise(check func(*client.Client) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.promises = append(s.promises, check)
}

func (s *siege) comeBack() {
	began := time.Now()
	s.restart()
	s.start = time.Since(began)
}

func (s *siege) killWhileStarting() {
	p := start(s.t, s.command(slices.Concat([]string{"serve", "--data", s.data}, patient)...))
	time.Sleep(time.Duration(s.random.Float64() * float64(s.start))) // any moment will do
	if !p.running() {
		s.t.Fatalf("it did not start:\n%s", readFile(s.t, p.logFile))
	}
	p.kill()
}

// killUnderLoad kills the gateway once it has given that many answers, with more in flight.
func (s *siege) killUnderLoad(answers int64) {
	ctx, agent, admin := s.t.Context(), st.NewAgent(s.t, s.url, s.agent), s.admin()
	s.leaveRunning(agent)
	st.Must(0, s.assign(ctx, admin))(s.t)
	requests := slices.Repeat([]func() error{
		func() error { return errorOf(s.call(agent, "up__echo", "allow", 100)) },
		func() error { return errorOf(s.call(agent, "up__echo", "allow", 30_000)) },
		func() error { return errorOf(s.call(agent, "up__drop", "refuse", 100)) },
		func() error { return s.holdAndApprove(ctx, agent, admin) },
	}, 3)
	requests = append(requests, func() error { return s.hire(ctx, admin) }, func() error { return s.rollBack(ctx, admin) })

	var clients sync.WaitGroup
	var answered atomic.Int64
	for _, request := range requests {
		clients.Go(func() {
			for err := request(); ; err = request() {
				if err != nil && answered.Load() < answers {
					s.t.Errorf("before the kill: %v", err)
				}
				if err != nil || answered.Add(1) == answers {
					_ = s.Process.Kill() // the gateway alone, not its group
					return
				}
			}
		})
	}
	clients.Wait()
	<-s.ended
}

func errorOf[T any](_ T, err error) error { return err }

func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// call returns the id under which the call is held, if it is.
func (s *siege) call(agent *st.Agent, tool, effect string, size int) (held string, _ error) {
	mark := s.mark(effect)
	reply, err := agent.Send(s.t.Context(), st.CallMessage(tool, marked(mark, size)))
	if err != nil {
		return "", err
	}
	if got := strings.Replace(reply.Verdict(), "ran", "allow", 1); !strings.HasPrefix(got, effect) {
		return "", errors.New(got)
	}
	s.promise(func(*client.Client) error {
		return unless(len(s.recorded[mark]) > 0 && s.recorded[mark][0].Effect == effect, "%s was answered, and is not in the ledger", mark)
	})
	if decision := reply.Result.Meta.Decision; decision != nil {
		held = decision.HeldID
	}
	return held, nil
}

func (s *siege) promiseStatus(id string, statuses ...string) {
	s.promise(func(c *client.Client) error {
		h, err := c.Held(s.t.Context(), id)
		return errors.Join(err, unless(slices.Contains(statuses, h.Status), "held call %s is %s, not %v", id, h.Status, statuses))
	})
}

func (s *siege) holdAndApprove(ctx context.Context, agent *st.Agent, admin *client.Client) error {
	id, err := s.call(agent, "up__write", "hold", int(s.marks.Load()%2*30_000))
	if err != nil {
		return err
	}
	h, err := admin.Held(ctx, id)
	if err != nil {
		s.promiseStatus(id, "pending")
		return err
	}
	if _, err = admin.Approve(ctx, id, wire.Approve{Digest: h.Digest}); err == nil {
		s.promiseStatus(id, "done")
		return nil
	}
	s.promiseStatus(id, "pending", "unknown", "done")
	s.promise(func(c *client.Client) error { // the supervisor tries again, and the upstream will tell if it runs twice
		_, _ = c.Approve(ctx, id, wire.Approve{Digest: h.Digest})
		return nil
	})
	return err
}

// leaveRunning approves a call that the upstream never answers, so that each start has something to recover.
func (s *siege) leaveRunning(agent *st.Agent) {
	mark, admin := s.mark("stuck"), s.admin()
	id := agent.Hold("up__write", marked(mark, 0))
	approval := wire.Approve{Digest: st.Must(admin.Held(s.t.Context(), id))(s.t).Digest}
	go admin.Approve(s.t.Context(), id, approval) //nolint:errcheck // the kill ends it
	awaitArrival(s.t, s.up, mark)
	s.promise(func(c *client.Client) error {
		_, err := c.Approve(s.t.Context(), id, approval)
		return unless(strings.Contains(fmt.Sprint(err), "is unknown, not pending"), "approving %s again: %v", mark, err)
	})
}

func (s *siege) assign(ctx context.Context, admin *client.Client) error {
	task, err := admin.CreateTask(ctx, wire.NewTask{Agent: "writer", Project: "PU", Title: s.mark("task")})
	if err == nil {
		s.promise(func(c *client.Client) error { return errorOf(c.Task(ctx, task.ID, wire.TaskWait{})) })
	}
	return err
}

func (s *siege) hire(ctx context.Context, admin *client.Client) error {
	role := s.mark("role")
	applied, err := admin.Apply(ctx, wire.Apply{}, []byte("agents: [{id: extra, role: "+role+"}]"))
	if err == nil {
		s.promise(func(c *client.Client) error {
			r, err := c.Roster(ctx, applied.ID)
			return errors.Join(err, unless(strings.Contains(string(st.Must(json.Marshal(r))(s.t)), role), "roster %s lacks %s", applied.ID, role))
		})
	}
	return err
}

func (s *siege) rollBack(ctx context.Context, admin *client.Client) error {
	active, err := admin.PolicyStatus(ctx)
	if err != nil {
		return err
	}
	activation, err := admin.Rollback(ctx, wire.Rollback{To: map[bool]string{true: "stock", false: s.site}[active.ID == s.site]})
	if err == nil {
		s.promise(func(c *client.Client) error {
			history, err := c.History(ctx)
			return errors.Join(err, unless(slices.ContainsFunc(history, func(r wire.Revision) bool {
				return r.ID == activation.ID && r.From.Equal(activation.From)
			}), "the activation of %s is lost", activation.ID))
		})
	}
	return err
}

func (s *siege) checkWitnesses() {
	seen, billed := marksSeenBy(s.up), s.model.Total() // first, since tasks are at work again
	export := st.Must(s.admin().Export(s.t.Context(), wire.LedgerFilter{Kind: "tool", After: s.read}, false))(s.t)
	defer export.Close()
	for e, err := range client.ReadEntries(export) {
		if mark := markPattern.FindSubmatch(st.Must(e, err)(s.t).Input); mark != nil {
			s.recorded[string(mark[1])] = append(s.recorded[string(mark[1])], e)
		}
		st.Must(fmt.Sscan(e.ID, &s.read))(s.t)
	}
	for mark, times := range seen {
		if times != 1 || !slices.ContainsFunc(s.recorded[mark], func(e *wire.Entry) bool { return e.Effect == "allow" && e.Outcome != "failed" }) {
			s.t.Errorf("the upstream saw %s %d times, and the ledger has %d decisions on it", mark, times, len(s.recorded[mark]))
		}
	}
	for _, check := range s.promises {
		if err := check(s.admin()); err != nil {
			s.t.Error(err)
		}
	}
	s.promises = nil
	st.Eventually(s.t, "the spend covers what the provider has billed", func() bool {
		return slices.ContainsFunc(st.Must(s.admin().Engagements(s.t.Context(), "PU"))(s.t), func(e wire.Engagement) bool {
			return e.Agent == "writer" && e.Spent >= roster.Dollar*roster.USD(billed.Input+billed.CacheWrite+4*billed.Output)/1e6
		})
	})
}
