package mirror

import (
	"errors"
	"fmt"
	"time"

	"github.com/pocketbase/dbx"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion"
)

// patience is how long Polarion may refuse a write before it is given up. It leaves
// time to grant a missing permission, and an outage never counts against it.
const patience = 24 * time.Hour

// givenUp is the value of done in the row of a job that waits for the next setup. Upkeep has a row only then.
const givenUp = 2

var errAbandoned = errors.New("it needs the item of a task, which was given up")

// isRefusal tells an answer about this very write from one that any request would get.
func isRefusal(err error) bool {
	for _, passing := range []error{polarion.ErrUncertain, polarion.ErrUnreachable, polarion.ErrDown} {
		if errors.Is(err, passing) {
			return false // a job of several writes may have met both
		}
	}
	return errors.Is(err, polarion.ErrForbidden) || errors.Is(err, polarion.ErrRejected) || errors.Is(err, polarion.ErrTooLarge)
}

// isHopeless notes a failed attempt, and reports whether there is to be no other. A change
// of roles always has another: an agent that was let go must not keep its access.
func (m *Mirror) isHopeless(j job, err error) (hopeless bool) {
	if j.Kind == removeRoles || j.Kind == restoreRoles || !isRefusal(err) {
		return errors.Is(err, errAbandoned)
	}
	m.update(j, func(p *progress) {
		if p.refused.IsZero() {
			p.refused = m.g.Now()
		}
		hopeless = m.g.Now().Sub(p.refused) >= patience
	})
	return hopeless
}

// giveUp sets a job aside, and says so in the ledger.
func (m *Mirror) giveUp(j job, cause error) error {
	what := kinds[j.Kind].describe(j)
	notice := m.g.Notice(ledger.Notice{Actor: gateway.Self, Name: "polarion.give_up", Project: j.Project})
	err := notice.Commit(fmt.Sprintf("gave up trying to %s: %v", what, cause), func(tx *store.Tx) error {
		_, err := tx.SQL.Exec(`INSERT INTO mirror_jobs (kind, project, cause, subject, seed, added, done) VALUES (?, ?, ?, ?, '', ?, ?)
			ON CONFLICT DO UPDATE SET done = excluded.done`, j.Kind, j.Project, j.Cause, j.Subject, m.g.Now().UnixMicro(), givenUp)
		return err
	})
	if err == nil {
		m.update(j, func(*progress) { delete(m.waiting, j) })
		m.g.Log.Warn("a write to Polarion was given up; remit polarion setup tries it again", "job", what, "project", j.Project, "error", cause)
	}
	return err
}

func (m *Mirror) wasGivenUp(j job) (was bool, err error) {
	err = m.g.Store.Reader().Select("count(*)").From("mirror_jobs").
		Where(dbx.HashExp{"kind": j.Kind, "project": j.Project, "cause": j.Cause, "subject": j.Subject, "done": givenUp}).Row(&was)
	return was, err
}

// caughtUp forgets that upkeep was given up, now that a later change has got through.
func (m *Mirror) caughtUp(j job) error {
	if was, err := m.wasGivenUp(j); !was {
		return err
	}
	return m.g.Store.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.Exec("DELETE FROM mirror_jobs WHERE kind = ? AND project = ? AND subject = ? AND seed = ''", j.Kind, j.Project, j.Subject)
		return err
	})
}

// awaitItem is the error of a job that needs a task's item, while there is none.
func (m *Mirror) awaitItem(project, task string) error {
	j, underWay := job{Kind: keepTask, Project: project, Subject: task}, false
	m.update(j, func(p *progress) { underWay = p != nil })
	switch was, err := m.wasGivenUp(j); {
	case err != nil:
		return err
	case was && !underWay:
		return errAbandoned
	default:
		return errNotYet
	}
}

// takeUpAgain has all that was given up in a project tried again, from the next upkeep on.
func takeUpAgain(tx *store.Tx, project string) error {
	_, errUpkeep := tx.SQL.Exec("DELETE FROM mirror_jobs WHERE project = ? AND seed = ''", project)
	_, errRest := tx.SQL.Exec("UPDATE mirror_jobs SET done = 0 WHERE project = ? AND done = ?", project, givenUp)
	return errors.Join(errUpkeep, errRest)
}

// givenUpJobs lists the latest. The ledger has them all, with their causes.
func (m *Mirror) givenUpJobs() (list []wire.WaitingJob, err error) {
	var jobs []job
	err = m.g.Store.Reader().Select().From("mirror_jobs").Where(dbx.HashExp{"done": givenUp}).OrderBy("added DESC").Limit(100).All(&jobs)
	for _, j := range jobs {
		list = append(list, wire.WaitingJob{What: kinds[j.Kind].describe(j), Project: j.Project, Since: time.UnixMicro(j.Added).UTC()})
	}
	return list, err
}
