//go:build !race

package server_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/holds"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

var wholeMatrix = flag.Bool("whole-matrix", false, "fail every write of a task's life, and not a sample")

var errInjected = errors.New("an injected disk fault")

// A faultyDisk fails one durable write, and works before and after it.
type faultyDisk struct {
	left   atomic.Int64 // writes up to and including that one
	stored atomic.Bool  // whether it takes effect all the same
}

func (d *faultyDisk) options() store.Options {
	return store.Options{Commit: d.write, Sync: func(f *os.File) error { return d.write(f.Sync) }}
}

func (d *faultyDisk) write(write func() error) error {
	switch {
	case d.left.Add(-1) != 0:
		return write()
	case d.stored.Load():
		return errors.Join(write(), errInjected)
	default:
		return errInjected
	}
}

func (d *faultyDisk) fail(nth int, stored bool) {
	d.stored.Store(stored)
	d.left.Store(int64(nth))
}

// mend reports whether the write that was to fail ever came.
func (d *faultyDisk) mend() (failed bool) { return d.left.Swap(0) <= 0 }

var ways = map[bool]string{false: "lost", true: "stored but reported failed"}

// A job is one thing that a client wants done once.
type job struct {
	decision string       // its name in the ledger
	ask      func() error // makes the request
	effects  func() int   // counts how often it has happened, as its witness sees it

	repeatable bool        // whether a client may ask again without looking first
	givenUp    func() bool // if set, whether it was handed to a person as unknown, never to be run
}

// mayHave reports whether an error warns that the request may have taken effect.
func mayHave(err error) bool {
	return slices.ContainsFunc([]string{"may still have been written", "may or may not have run", "is unknown", "not pending"},
		func(words string) bool { return strings.Contains(err.Error(), words) })
}

// A matrix fails the writes of jobs on one gateway.
type matrix struct {
	*st.Office
	disk   *faultyDisk
	settle func() // waits for what follows a job in the background
}

// underFaults puts an office on a faulty disk.
func underFaults(o *st.Office) *matrix {
	m := &matrix{Office: o, disk: new(faultyDisk), settle: func() {}}
	hooks := m.disk.options()
	o.Options.Store.Commit, o.Options.Store.Sync = hooks.Commit, hooks.Sync
	o.Restart()
	return m
}

// run fails the first write of a job, then the second of a fresh one, and so on
// until a job ends before its fault. So nobody has to list the writes.
func (m *matrix) run(t *testing.T, name string, begin func(mark string) job) {
	for stored, way := range ways {
		nth := 1
		for m.trial(t, fmt.Sprintf("%s, write %d %s", name, nth, way), begin, nth, stored) {
			nth++
		}
		if t.Logf("%s: each of %d writes was %s", name, nth-1, way); nth == 1 {
			t.Errorf("%s writes nothing", name)
		}
	}
	if v := st.Must(m.Admin.Verify(t.Context(), wire.Verify{}))(t); !v.OK {
		t.Errorf("after %s: %v", name, v.Problems)
	}
}

var trials atomic.Int64

// trial holds a job to the promises at once, after the client's retry, and after a restart.
func (m *matrix) trial(t *testing.T, name string, begin func(mark string) job, nth int, stored bool) (failed bool) {
	j := begin(fmt.Sprint("mark-", trials.Add(1), "-"))
	m.rest()
	c := &asker{job: j, t: t, name: name, since: int64(m.Core().Ledger.Head().ID)}
	m.disk.fail(nth, stored)
	c.ask()
	m.rest()
	if failed = m.disk.mend(); !failed {
		c.must(c.err == nil, "it failed without a fault")
		return false
	}
	c.retry()
	if m.rest(); !stored {
		c.must(m.Core().Ledger.Health() == nil && c.happened(), "one lost write has stopped the work")
		c.must(len(st.Must(m.Core().Holds.List(holds.Filter{Status: holds.Running}))(t)) == 0, "a held call is left running")
	}

	before := m.inMemory(t)
	m.Restart()
	after := m.inMemory(t)
	for part := range before {
		c.must(before[part] == after[part], "memory disagreed with the disk on %s:\n%.600s\n%.600s", part, before[part], after[part])
	}
	c.check()
	c.retry()
	c.must(c.happened(), "it cannot be done even after a restart")
	m.rest()
	c.checkRecord(m.Gateway)
	return true
}

func (m *matrix) rest() {
	_ = m.Core().Flush() // it may be the write that fails
	if m.Core().Ledger.Health() == nil {
		m.settle()
	}
	_ = m.Core().Flush()
}

// inMemory describes all that the gateway keeps in memory and a restart reads again.
func (m *matrix) inMemory(t *testing.T) map[string]string {
	g := m.Core()
	var tokens, open []string
	for _, token := range g.Store.Tokens() {
		tokens = append(tokens, fmt.Sprint(token.ID, token.Check(g.Now())))
	}
	for _, task := range g.Tasks.Where(func(*tasks.Task) bool { return true }) {
		open = append(open, string(st.Must(json.Marshal(task, json.Deterministic(true)))(t)))
	}
	slices.Reverse(tokens) // newest first, for the message
	slices.Sort(open)
	return map[string]string{
		"the roster": fmt.Sprint(g.Roster().Revision), "the bundle": g.Bundle().Revision,
		"tokens": fmt.Sprint(tokens), "tasks": fmt.Sprint(open), "spend": fmt.Sprint(m.Budget.Spend("writer", "PU")),
	}
}

// An asker is a job's client, who believes what the gateway says.
type asker struct {
	job
	t     *testing.T
	name  string
	since int64

	err    error // the last answer
	warned bool  // whether any answer said that it may have happened
}

func (c *asker) must(holds bool, format string, args ...any) {
	if c.t.Helper(); !holds {
		c.t.Errorf("%s: %s (it happened %d times; the client was told: %v)", c.name, fmt.Sprintf(format, args...), c.effects(), c.err)
	}
}

func (c *asker) ask() {
	c.err = c.job.ask()
	c.warned = c.warned || c.err != nil && mayHave(c.err)
	c.check()
}

func (c *asker) check() {
	n := c.effects()
	c.must(n <= 1, "it happened twice")
	c.must(n > 0 || c.err != nil, "it was acknowledged, and is lost")
	c.must(n == 0 || c.err == nil || c.warned, "it was said to have failed, and happened")
}

func (c *asker) retry() {
	if c.err != nil && (c.repeatable || !c.warned || c.effects() == 0) {
		c.ask()
	}
}

func (c *asker) happened() bool { return c.effects() == 1 || c.givenUp != nil && c.givenUp() }

// checkRecord finds the decision under which the job took effect.
func (c *asker) checkRecord(g *st.Gateway) {
	var outcomes []string
	for _, e := range st.Must(g.Admin.Entries(c.t.Context(), wire.LedgerFilter{After: c.since, Name: c.decision}, 100))(c.t) {
		outcomes = append(outcomes, cmp.Or(e.Outcome, "none"))
	}
	recorded := slices.ContainsFunc(outcomes, func(o string) bool { return o == "done" || o == "unknown" || o == "held" })
	c.must(recorded, "the ledger has only %v for %s", outcomes, c.decision)
}

// Runners and load balancers send nothing to a gateway that is not healthy, so it must find out for itself.
func TestHealthReturnsUnaskedAfterALostWrite(t *testing.T) {
	t.Parallel()
	disk := new(faultyDisk)
	g := st.Start(t, server.Options{Store: disk.options()})
	disk.fail(1, false)
	st.Same(t, "a change", st.Answer(g.Admin.SetSecret(t.Context(), "key", "a-dummy-value")), "503")
	head := g.Gateway.Ledger.Head()
	st.Eventually(t, "the ledger is healthy", func() bool { return g.Gateway.Ledger.Health() == nil })
	st.Same(t, "the disk was tried", disk.left.Load() < 0 && g.Gateway.Ledger.Head() == head, true)
}
