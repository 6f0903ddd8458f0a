// Package doctor checks a gateway's set-up, and says what to do about each fault.
//
// What is checked follows from the configuration alone. The checks run side by
// side and share one time limit. They spend no money and write to no other system.
//
// The checks of reach ask whether an agent could get at what governs it. Go only
// thinks of calls that would; whether one would be allowed is the bundle's to say.
package doctor

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/gateway"
	"remit/gateway/budget"
	"remit/gateway/mirror"
	"remit/gateway/notify"
	"remit/gateway/plain"
	"remit/gateway/reload"
	"remit/gateway/roster"
	"remit/gateway/sandboxes"
	"remit/gateway/wire"
)

// Options has the parts that are checked. All but KeyFile and Certificate are required.
type Options struct {
	PublicURL string
	KeyFile   string        // as in store.Options
	Timeout   time.Duration // for the slowest check

	// Certificate returns the one in use, if the gateway itself serves TLS.
	Certificate func() *x509.Certificate

	Budget    *budget.Budget
	Mirror    *mirror.Mirror
	Notifier  *notify.Notifier
	Reloader  *reload.Reloader
	Sandboxes *sandboxes.Registry
	OAuth     func(*roster.Connection) *wire.OAuth

	// These reach a system the way that an agent's call would.
	ListTools  func(context.Context, *roster.Connection) (*wire.Review, error)
	ListModels func(_ context.Context, _ roster.Provider, key string) (status int, _ error)
	ListRefs   func(_ context.Context, _ *gateway.Gateway, connection, repository string) error
}

// DefaultTimeout is the usual [Options.Timeout].
const DefaultTimeout = 30 * time.Second

// Doctor is the doctor of one gateway.
type Doctor struct {
	Options
	g     *gateway.Gateway
	start size // of the store, at this process's start
}

// New returns a doctor that has measured the store once.
func New(g *gateway.Gateway, opts Options) *Doctor {
	d := &Doctor{Options: opts, g: g}
	d.start = d.measure()
	return d
}

// A probe is one check, yet to be run.
type probe struct {
	id  string
	run func(context.Context, *finding)
}

// A visit is one run of all the checks, under one revision of the roster.
type visit struct {
	*Doctor
	*roster.Snapshot
	team     *roster.Team
	unpaused *roster.Snapshot
	runners  func() []wire.RunnerHealth
	guarded  func() []guarded
}

// Examine runs every check.
func (d *Doctor) Examine(ctx context.Context) *wire.Preflight {
	ctx, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	s := d.g.Roster()
	v := &visit{Doctor: d, Snapshot: s, team: &s.Roster.Team, unpaused: unpaused(s)}
	v.runners = sync.OnceValue(func() []wire.RunnerHealth { return v.awaitRunners(ctx) })
	v.guarded = sync.OnceValue(v.findGuarded)
	probes := slices.Concat(
		v.ownProbes(), v.polarionProbes(ctx), v.modelProbes(), v.connectionProbes(), v.runnerProbes(), v.noticeProbes(), v.reachProbes(),
	)
	report := &wire.Preflight{ID: d.PublicURL, Status: wire.CheckOK, Checks: make([]wire.Check, len(probes))}
	var all sync.WaitGroup
	for i, p := range probes {
		all.Go(func() { report.Checks[i] = d.run(ctx, p) })
	}
	all.Wait()
	for _, c := range report.Checks {
		report.Status = worse(report.Status, c.Status)
	}
	return report
}

// run gives up on a probe that does not heed its context.
func (d *Doctor) run(ctx context.Context, p probe) wire.Check {
	done := make(chan *finding, 1)
	go func() {
		f := new(finding)
		p.run(ctx, f)
		done <- f
	}()
	select {
	case f := <-done:
		return f.check(p.id)
	case <-ctx.Done():
	}
	select {
	case f := <-done: // its own words say more
		return f.check(p.id)
	case <-time.After(time.Second):
		f := new(finding)
		f.fail("See that the system is up, and that the gateway's machine can reach it.", "There was no answer within %s.", d.Timeout)
		return f.check(p.id)
	}
}

// A finding gathers what one probe has to say.
type finding struct {
	summary  string
	problems []wire.Check
}

// ok says how things stand. It is shown if nothing is wrong.
func (f *finding) ok(format string, args ...any) { f.summary = fmt.Sprintf(format, args...) }

func (f *finding) warn(remedy, format string, args ...any) {
	f.add(wire.CheckWarn, remedy, format, args...)
}

func (f *finding) fail(remedy, format string, args ...any) {
	f.add(wire.CheckFail, remedy, format, args...)
}

func (f *finding) add(status wire.CheckStatus, remedy, format string, args ...any) {
	problem := wire.Check{Status: status, Summary: sentence(fmt.Sprintf(format, args...)), Remedy: remedy}
	if !slices.Contains(f.problems, problem) {
		f.problems = append(f.problems, problem)
	}
}

// broke notes an error of the gateway's own, and reports whether there was one.
func (f *finding) broke(err error) bool {
	if err != nil {
		f.fail("Look at the gateway's log, and at its data folder's disk.", "It could not be checked: %v", err)
	}
	return err != nil
}

// sentence makes one line of text that may quote another system.
func sentence(text string) string {
	return strings.TrimSuffix(plain.Line(plain.Shorten(plain.Collapse(text), 600)), ".") + "."
}

// check has a line for each of the worst problems, and for each remedy.
func (f *finding) check(id string) wire.Check {
	const most = 10
	if len(f.problems) == 0 {
		return wire.Check{ID: id, Status: wire.CheckOK, Summary: sentence(f.summary)}
	}
	slices.SortStableFunc(f.problems, func(a, b wire.Check) int { return cmp.Compare(b.Status.Rank(), a.Status.Rank()) })
	var lines, remedies []string
	for _, p := range f.problems[:min(len(f.problems), most)] {
		if lines = append(lines, p.Summary); !slices.Contains(remedies, p.Remedy) {
			remedies = append(remedies, p.Remedy)
		}
	}
	if len(f.problems) > most {
		lines = append(lines, fmt.Sprintf("And %d more.", len(f.problems)-most))
	}
	return wire.Check{ID: id, Status: f.problems[0].Status, Summary: strings.Join(lines, "\n"), Remedy: strings.Join(remedies, "\n")}
}

func worse(a, b wire.CheckStatus) wire.CheckStatus {
	if b.Rank() > a.Rank() {
		return b
	}
	return a
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func list(words []string) string { return strings.Join(words, ", ") }
