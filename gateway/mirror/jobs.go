package mirror

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"remit/gateway"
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
)

var kinds = map[string]kind{
	postDecision: {func(j job) string { return "post the decision on held call " + j.Cause }, (*Mirror).postDecision},
	removeRoles:  {func(j job) string { return "remove the roles of " + j.Subject }, (*Mirror).removeRoles},
	restoreRoles: {func(j job) string { return "give back the roles of " + j.Subject }, (*Mirror).restoreRoles},
}

// A setback says why a job is still waiting, and until when. Its error is nil until an attempt fails.
type setback struct {
	err  error
	next time.Time
}

// start gives each job a goroutine, unless it has one. A job that is resumed
// may have had a comment on its way when the gateway stopped.
func (m *Mirror) start(ctx context.Context, jobs []job, resumed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, j := range jobs {
		if _, started := m.waiting[j]; started {
			continue
		}
		var wait time.Duration
		if m.waiting[j] = (setback{}); resumed && j.Kind == postDecision {
			wait = m.landing()
			m.waiting[j] = setback{next: m.g.Now().Add(wait)}
		}
		m.jobs.Go(func() { m.persevere(ctx, j, wait) })
	}
}

// landing is how long a write with no answer gets to show, before it is looked for.
func (m *Mirror) landing() time.Duration { return 60 * m.backoff }

func (m *Mirror) persevere(ctx context.Context, j job, wait time.Duration) {
	for waits := m.waits(); ; {
		sleep(ctx, wait)
		err := m.attempt(ctx, j)
		if err == nil || ctx.Err() != nil {
			break
		}
		if wait = waits.NextBackOff(); errors.Is(err, polarion.ErrUncertain) {
			wait = max(wait, m.landing())
		}
		m.setBack(j, setback{err, m.g.Now().Add(wait)})
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.waiting, j)
}

func (m *Mirror) attempt(ctx context.Context, j job) error {
	if err := m.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.slots.Release(1)
	service, err := m.accounts.Service(m.g.Roster())
	if err != nil {
		return err
	}
	note, err := kinds[j.Kind].do(m, ctx, service, j)
	switch {
	case err != nil:
		return err
	case note == "":
		return m.g.Store.Write(j.markDone)
	default:
		return m.g.Notice(ledger.Notice{Actor: gateway.Self, Name: j.Kind, Project: j.Project}).Commit(note, j.markDone)
	}
}

// setBack notes a failure, and logs it unless a job already waits for the same cause.
func (m *Mirror) setBack(j job, s setback) {
	m.mu.Lock()
	defer m.mu.Unlock()
	cause, known := causeOf(s.err), false
	for _, other := range m.waiting {
		if known = other.err != nil && causeOf(other.err) == cause; known {
			break
		}
	}
	if m.waiting[j] = s; !known {
		m.g.Log.Warn("a write to Polarion has to wait; see remit polarion status", "job", kinds[j.Kind].describe(j), "project", j.Project, "error", s.err)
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
