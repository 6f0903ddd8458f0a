package runner_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/runner"
	"remit/runner/builtin"
	"remit/runner/scripted"
)

func TestABadTokenEndsTheRunner(t *testing.T) {
	g := servertest.Lease(t)
	for token, status := range map[string]int{"nonsense": http.StatusUnauthorized, g.AdminToken(): http.StatusForbidden} {
		err := runner.Run(t.Context(), runner.Options{URL: g.URL, Token: token})
		if problem, ok := errors.AsType[*wire.Problem](err); !ok || problem.Status != status {
			t.Errorf("got %v, want status %d", err, status)
		}
		req := servertest.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, g.URL+"/runner/events", strings.NewReader("no JSON")))(t)
		req.Header.Set("Authorization", "Bearer "+token)
		resp := servertest.Must(http.DefaultClient.Do(req))(t) //nolint:bodyclose // on the next line
		resp.Body.Close()
		servertest.Same(t, "the status, with a body that is not to be read", resp.StatusCode, status)
	}
}

// Each run here dies at its second report, so every step is once the last that
// was made, and every report is once lost.
func TestARunnerThatDiesAtEachStepRepeatsNoWrite(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		d := newDesk(t, setup{format: format, script: byTurn(call("tracker__write", `{"n":1}`, "tracker__write", `{"n":2}`), write(1), scripted.Reply{Text: "So."})})
		work := d.builtin(builtin.Options{})
		d.start("one", harness(func(ctx context.Context, lease wire.Lease, report runner.Report) wire.RunEnd {
			reports := 0
			end := work(ctx, lease, func(ctx context.Context, events ...wire.RunEvent) (wire.RunNews, error) {
				if reports++; reports > 1 {
					return wire.RunNews{}, errors.New("killed")
				}
				return report(ctx, events...)
			})
			if reports > 0 {
				return wire.RunEnd{Outcome: wire.RunInterrupted}
			}
			return end
		}).options())
		task := d.await(d.assign(), wire.TaskAwaitingApproval)
		d.wantNoRejection()
		servertest.Same(t, "written", d.written(), `{"n":1} {"n":2} {"n":1}`)
		servertest.Same(t, "the events", d.kinds(task.ID), "input model result result model result model input model")
		servertest.Same(t, "a result that was given twice", d.events(task.ID)[3].Text, `{"n":2}`)
	})
}

func TestAStoppedRunnersCallIsFinishedByTheNext(t *testing.T) {
	d, g := newDesk(t, setup{script: byTurn(write(1))}), newGate()
	d.tracker.Handle("write", g.tool)
	stop, id := d.start("one", runner.Options{}), d.assign()
	g.await(t)
	stop()
	servertest.Same(t, "the runs", d.outcomes(id), "interrupted")

	d.start("two", runner.Options{})
	servertest.Eventually(t, "the task is taken up", func() bool { return len(d.runs(id)) == 2 })
	g.open()
	d.await(id, wire.TaskAwaitingApproval)
	servertest.Same(t, "written", d.written(), `{"n":1}`)
	servertest.Same(t, "the result", last(d.lastAsked().Turns).Results[0].Text, "written")
}

func TestTwoRunnersShareTheWorkAndKeepToTheirLimits(t *testing.T) {
	release := make(chan struct{})
	d := newDesk(t, setup{script: byTurn(scripted.Reply{Calls: submit.Calls, Wait: release})})
	d.start("one", runner.Options{Parallel: 2})
	d.start("two", runner.Options{Parallel: 1})
	tasks := []string{d.assign(), d.assign(), d.assign(), d.assign()}
	servertest.Eventually(t, "both are busy", func() bool { return len(d.model.Requests()) == 3 })
	runners := joined(tasks, func(id string) string { return joined(d.runs(id), func(r wire.Run) string { return r.Runner }) })
	if strings.Count(runners, "one") != 2 || strings.Count(runners, "two") != 1 {
		t.Errorf("the runners are %q", runners)
	}
	close(release)
	for _, id := range tasks {
		d.await(id, wire.TaskAwaitingApproval)
		servertest.Same(t, "the runs", d.outcomes(id), "ended")
	}
}

func TestCancellingATaskFreesItsRunnerInMidStream(t *testing.T) {
	g := newGate()
	d := newDesk(t, setup{script: g.model(byRequest(write(1)))})
	d.start("one", runner.Options{Parallel: 1})
	id := d.assign()
	g.await(t)
	servertest.Must(d.lead.CancelTask(t.Context(), id, "not needed"))(t)
	d.await(d.assign(), wire.TaskAwaitingApproval)
	servertest.Same(t, "the runs", d.outcomes(id), "cancelled")
	servertest.Same(t, "written", d.written(), "")
}

func TestAPanicFailsOnlyItsRun(t *testing.T) {
	d := newDesk(t, setup{script: byTurn()})
	doomed, other, work := d.assign(), d.assign(), d.builtin(builtin.Options{})
	d.start("one", harness(func(ctx context.Context, lease wire.Lease, report runner.Report) wire.RunEnd {
		if lease.Task == doomed {
			panic("out of range")
		}
		return work(ctx, lease, report)
	}).options())
	servertest.Mentions(t, d.await(doomed, wire.TaskWaitingInput).Questions[0].Text, "out of range")
	d.await(other, wire.TaskAwaitingApproval)
}

// A line is a proxy in front of a gateway, which counts the requests that it drops.
type line struct {
	url     string
	cut     atomic.Pointer[string] // the start of the paths that are dropped
	dropped atomic.Int32
}

func newLine(t *testing.T, gateway string) *line {
	l, proxy := new(line), httputil.NewSingleHostReverseProxy(servertest.Must(url.Parse(gateway))(t))
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cut := l.cut.Load(); cut != nil && strings.HasPrefix(r.URL.Path, *cut) {
			l.dropped.Add(1)
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	l.url = web.URL
	return l
}

func TestARunnerThatLostItsLeaseDoesNothingMore(t *testing.T) {
	g := newGate()
	d := newDesk(t, setup{gateway: servertest.Start(t, server.Options{Lease: 600 * time.Millisecond}), script: g.model(byRequest(write(1), write(2)))})
	l := newLine(t, d.gateway.URL)
	d.start("one", runner.Options{URL: l.url, Parallel: 1})
	id := d.assign()
	g.await(t)
	l.cut.Store(new("/runner/"))
	stop := d.start("two", runner.Options{})
	d.await(id, wire.TaskAwaitingApproval)
	stop()

	g.open()
	l.cut.Store(nil)
	d.await(d.assign(), wire.TaskAwaitingApproval) // so the first runner has given up its run
	servertest.Same(t, "the first run", d.runs(id)[0].Status, "lost")
	servertest.Same(t, "written", d.written(), `{"n":2}`)
}

func TestARunOutlivesAGatewaysRestart(t *testing.T) {
	g := newGate()
	d := newDesk(t, setup{gateway: servertest.Start(t, server.Options{}), script: g.model(byTurn(write(1)))})
	l := newLine(t, d.gateway.URL)
	d.start("one", runner.Options{URL: l.url})
	id := d.assign()
	g.await(t)
	l.cut.Store(new("/"))
	g.open()
	d.gateway.Restart()
	servertest.Eventually(t, "the runner has tried often", func() bool { return l.dropped.Load() > 50 })
	l.cut.Store(nil)
	d.await(id, wire.TaskAwaitingApproval)
	servertest.Same(t, "the runs", d.outcomes(id), "ended")
	servertest.Same(t, "written", d.written(), `{"n":1}`)
}

func TestCallsWaitForAGatewayForMoreThanTheirTries(t *testing.T) {
	d := newDesk(t, setup{script: byTurn(write(1))})
	l := newLine(t, d.gateway.URL)
	l.cut.Store(new("/"))
	d.start("one", d.builtin(builtin.Options{URL: l.url}).options())
	id := d.assign()
	servertest.Eventually(t, "the harness has tried often", func() bool { return l.dropped.Load() > 30 })
	l.cut.Store(nil)
	d.await(id, wire.TaskAwaitingApproval)
	servertest.Same(t, "the runs", d.outcomes(id), "ended")
}
