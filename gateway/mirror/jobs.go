package mirror

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"remit/gateway"
	"remit/gateway/alm"
	"remit/gateway/ledger"
	"remit/polarion"
)

// A kind is one sort of job.
type kind struct {
	describe func(job) string
	// do may be called again after any failure or crash. Its note, if any, goes to the ledger.
	do func(*Mirror, context.Context, *polarion.Client, job) (note string, err error)
}

// The names of the kinds are stored, and are those of their notices in the ledger.
const (
	postDecision = "polarion.comment"
	removeRoles  = "polarion.remove_roles"
	restoreRoles = "polarion.restore_roles"
	postNote     = "polarion.note"

	keepTask       = "polarion.task"
	keepRun        = "polarion.run"
	keepTranscript = "polarion.transcript"
	keepEntries    = "polarion.entries"
)

var kinds = map[string]kind{
	postDecision: {func(j job) string { return "post the decision on held call " + j.Cause }, (*Mirror).postDecision},
	removeRoles:  {func(j job) string { return "remove the roles of " + j.Subject }, (*Mirror).removeRoles},
	restoreRoles: {func(j job) string { return "give back the roles of " + j.Subject }, (*Mirror).restoreRoles},
	postNote:     {func(j job) string { return "post a note on " + itemOfNote(j) }, (*Mirror).postNote},

	keepTask:       {func(j job) string { return "update the item of task " + j.Subject }, (*Mirror).keepTask},
	keepRun:        {func(j job) string { return "write the item of run " + j.Subject }, (*Mirror).keepRun},
	keepTranscript: {func(j job) string { return "attach the transcript of run " + j.Subject }, (*Mirror).keepTranscript},
	keepEntries:    {func(job) string { return "update the team's items" }, (*Mirror).keepEntries},
}

// progress is how a job stands. The mirror's mu guards it.
type progress struct {
	since, next time.Time
	refused     time.Time // when Polarion first refused it
	err         error     // of the last attempt
	again       bool      // it was called for again during this attempt
}

// errNotYet has a job wait for another, which is no setback.
var errNotYet = errors.New("it waits for another item")

// start gives each job a goroutine, unless it has one. A job that is resumed
// may have had a comment on its way when the gateway stopped.
func (m *Mirror) start(ctx context.Context, jobs []job, resumed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, j := range jobs {
		if started := m.waiting[j]; started != nil {
			started.again = j.isUpkeep()
			continue
		}
		p := &progress{since: time.UnixMicro(j.Added)}
		var wait time.Duration
		if j.isUpkeep() {
			p.since, wait = m.g.Now(), m.backoff // for the rest of the burst
		} else if resumed && (j.Kind == postDecision || j.Kind == postNote) {
			wait = m.landing()
			p.next = m.g.Now().Add(wait)
		}
		m.waiting[j] = p
		m.jobs.Go(func() { m.persevere(ctx, j, wait) })
	}
}

// landing is how long a write with no answer gets to show, before it is looked for.
func (m *Mirror) landing() time.Duration { return 60 * m.backoff }

func (m *Mirror) persevere(ctx context.Context, j job, wait time.Duration) {
	for waits := m.waits(); ; {
		sleep(ctx, wait)
		m.update(j, func(p *progress) { p.again = false })
		err := m.attempt(ctx, j)
		if m.isHopeless(j, err) {
			if err = m.giveUp(j, err); err == nil {
				return
			}
		}
		switch {
		case ctx.Err() != nil, err == nil && m.finish(j):
			return
		case err == nil:
			waits.Reset()
			wait = m.backoff
		case errors.Is(err, errNotYet):
			wait = min(waits.NextBackOff(), m.landing())
		default:
			if wait = waits.NextBackOff(); errors.Is(err, polarion.ErrUncertain) {
				wait = max(wait, m.landing())
			}
			m.setBack(j, err, m.g.Now().Add(wait))
		}
	}
}

func (m *Mirror) update(j job, change func(*progress)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(m.waiting[j])
}

// finish ends a job that has succeeded, unless it is called for again.
func (m *Mirror) finish(j job) (ended bool) {
	m.update(j, func(p *progress) {
		p.err, p.refused = nil, time.Time{}
		if ended = !p.again; ended {
			delete(m.waiting, j)
		}
	})
	return ended
}

func (m *Mirror) attempt(ctx context.Context, j job) error {
	if err := m.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.slots.Release(1)
	service, err := m.accounts.Service(m.g.Roster())
	if j.isUpkeep() && errors.Is(err, alm.ErrNoPolarion) {
		return nil
	} else if err != nil {
		return err
	}
	note, err := kinds[j.Kind].do(m, ctx, service, j)
	switch {
	case err != nil:
		return err
	case j.isUpkeep():
		return m.caughtUp(j)
	case note == "":
		return m.g.Store.Write(j.markDone)
	default:
		return m.g.Notice(ledger.Notice{Actor: gateway.Self, Name: j.Kind, Project: j.Project}).Commit(note, j.markDone)
	}
}

// setBack notes a failure, and logs it unless a job already waits for the same cause.
func (m *Mirror) setBack(j job, err error, next time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	cause, known := causeOf(err), false
	for _, other := range m.waiting {
		if known = other.err != nil && causeOf(other.err) == cause; known {
			break
		}
	}
	if m.waiting[j].err, m.waiting[j].next = err, next; !known {
		m.g.Log.Warn("a write to Polarion has to wait; see remit polarion status", "job", kinds[j.Kind].describe(j), "project", j.Project, "error", err)
	}
}

func causeOf(err error) string {
	if failure, ok := errors.AsType[*polarion.Error](err); ok {
		err = failure.Cause
	}
	return err.Error()
}

// waits grow to five minutes, from the default.
func (m *Mirror) waits() *backoff.ExponentialBackOff {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = m.backoff, 600*m.backoff
	return waits
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
