// Package sandboxes is the gateway's view of the runners' sandboxes: where each
// task's is, which runner may therefore take the task, and which are to go.
//
// Runners only ever call the gateway. Each reports what it has and waits for
// errands, so all that is kept here is learnt again after a restart. The one
// thing stored is on each run: the machine that it was given to. A report
// counts only for tasks that were given to the machine which makes it.
package sandboxes

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"remit/gateway"
	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

const (
	pollTime = 10 * time.Second // for which a request for errands is kept waiting
	gap      = 10 * time.Second // within which a runner that is alive asks again, even after a failure

	patienceInLeases = 10 // for which a task waits for the machine that has its workspace
	defaultLease     = 30 * time.Second
)

// Registry knows which runner has which task's sandbox, and sends errands there.
type Registry struct {
	g        *gateway.Gateway
	id       string // tells this gateway's sandboxes from another's in the same folder
	patience time.Duration
	started  time.Time
	awaited  bool // whether there may be runners from before the start, which have yet to call

	mu        sync.Mutex // guards these, and all in a process
	processes map[Runner]*process
	errands   map[string]*Errand
	wanted    map[string]bool // the harnesses for which a task has been waiting
	changed   chan struct{}
}

// Runner names one process of remit runner. Several may share a token, and so a name.
type Runner struct{ Name, Process string }

// A process is what is known of a runner.
type process struct {
	Runner
	serial    int64
	machine   string // the digest of its folder's key
	driver    string
	view      wire.SandboxView
	harnesses map[string]wire.Fitness
	boxes     map[string]box // by task

	polls  int // that are waiting
	heard  time.Time
	left   bool
	tidied map[string]time.Time // when it was last asked to remove a sandbox that it may still have
}

type box struct {
	used    time.Time
	assumed bool // it was given the task, and has yet to report a sandbox
}

// New returns a registry for a gateway whose leases last that long. Zero is the default.
func New(g *gateway.Gateway, lease time.Duration) *Registry {
	return &Registry{
		g: g, id: g.Store.GatewayID(),
		patience: patienceInLeases * cmp.Or(lease, defaultLease), started: g.Now(),
		awaited:   slices.ContainsFunc(g.Store.Tokens(), func(t store.Token) bool { return t.Runner != "" && t.Check(g.Now()) == nil }),
		processes: map[Runner]*process{}, errands: map[string]*Errand{}, wanted: map[string]bool{}, changed: make(chan struct{}),
	}
}

// ErrNoSandbox reports a task whose sandbox no live runner has.
var ErrNoSandbox = errors.New("the task has no sandbox")

// Changed returns a channel that is closed when there is next news of a runner or an errand.
func (r *Registry) Changed() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.changed
}

func (r *Registry) announce() {
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *Registry) since(t time.Time) time.Duration { return r.g.Now().Sub(t) }

func (r *Registry) silence(p *process) time.Duration {
	if p.polls > 0 && !p.left {
		return 0
	}
	return r.since(p.heard)
}

func (r *Registry) reachable(p *process) bool { return !p.left && r.silence(p) < gap }

// Poll takes a runner's report, and waits a while for something to tell it.
func (r *Registry) Poll(ctx context.Context, name string, report wire.SandboxReport) wire.Errands {
	p := r.hear(Runner{name, report.Process}, report)
	if p == nil {
		return wire.Errands{}
	}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if p.polls--; !p.left {
			p.heard = r.g.Now()
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, pollTime)
	defer cancel()
	for {
		moved, changed := r.Changed(), r.g.Tasks.Changed()
		if news, now := r.newsFor(p, report); now {
			return news
		}
		select {
		case <-moved:
		case <-changed:
		case <-ctx.Done():
			return wire.Errands{}
		}
	}
}

// hear notes a report and counts its poll. It returns nil for one that is not to wait.
func (r *Registry) hear(runner Runner, report wire.SandboxReport) *process {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.processes[runner]
	if p == nil {
		p = &process{Runner: runner, tidied: map[string]time.Time{}}
		r.processes[runner] = p
	} else if report.Serial <= p.serial {
		return nil
	}
	defer r.announce()
	p.serial, p.heard, p.left, p.view = report.Serial, r.g.Now(), report.Leaving, report.View
	p.driver, p.harnesses, p.machine = plain.Shorten(report.Driver, 40), report.Harnesses, ""
	if report.Machine != "" {
		p.machine = store.Digest([]byte(report.Machine))
	}
	if p.boxes == nil || p.left || r.over(p, report) == nil { // otherwise it may be older than what those errands did
		r.takeStock(p, report.Sandboxes)
	}
	maps.DeleteFunc(r.processes, func(_ Runner, other *process) bool { return other != p && r.superseded(other, p) })
	for _, e := range r.errands {
		if !r.reachable(e.to) {
			e.fail(e.to.gone())
		}
	}
	if p.left {
		return nil
	}
	p.polls++
	return p
}

// superseded reports whether a process can be forgotten, now that another has called.
func (r *Registry) superseded(old, p *process) bool {
	return !r.reachable(old) && (r.silence(old) > r.patience || p.machine != "" && old.machine == p.machine)
}

func (r *Registry) takeStock(p *process, kept []wire.KeptSandbox) {
	p.boxes = map[string]box{}
	if p.machine == "" {
		return
	}
	for _, l := range r.g.Tasks.Leases() {
		if l.Machine == p.machine {
			p.boxes[l.Task] = box{used: l.Started, assumed: true}
		}
	}
	for _, s := range kept {
		if s.Gateway == r.id && roster.CheckID(s.Task) == nil {
			p.boxes[s.Task] = box{used: s.Used.UTC()}
		}
	}
	maps.DeleteFunc(p.tidied, func(_ string, at time.Time) bool { return r.since(at) > tidyAgain })
}

// newsFor returns what a runner has to be told, and whether it is to be answered now.
func (r *Registry) newsFor(p *process, report wire.SandboxReport) (news wire.Errands, now bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.serial != report.Serial {
		return news, true
	}
	if news.Over = r.over(p, report); news.Over == nil { // otherwise a newer report is to come
		r.askForChecks(p)
		r.tidy(p)
	}
	for id, e := range r.errands {
		if e.to == p && e.ctx.Err() == nil && !slices.Contains(report.Doing, id) {
			news.New = append(news.New, e.order)
		}
	}
	return news, len(news.Over)+len(news.New) > 0
}

// over returns the errands in a report for which nobody waits any more.
func (r *Registry) over(p *process, report wire.SandboxReport) (ids []string) {
	for _, id := range report.Doing {
		if e := r.errands[id]; e == nil || e.to != p || e.ctx.Err() != nil {
			ids = append(ids, id)
		}
	}
	return ids
}
