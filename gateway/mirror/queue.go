package mirror

import (
	"crypto/rand"
	"time"

	"remit/gateway/store"
)

// A job is something to be written to Polarion. Its first four fields name it.
// Its row stays once it is done, so that it is never planned again.
type job struct {
	Kind    string
	Project string
	Cause   string // the id of what called for it, such as a held call
	Subject string // what it is about, if the cause does not say

	Seed  string // random and never shown, for marks that nobody else can write
	Added int64
}

// isUpkeep is true of a job that has no row.
func (j *job) isUpkeep() bool { return j.Seed == "" }

// load returns the last event that was saved, and the jobs that are not done.
func load(s *store.Store) (position int64, jobs []job, err error) {
	if err = s.Reader().NewQuery("SELECT event FROM mirror_position").Row(&position); err == nil {
		err = s.Reader().NewQuery("SELECT * FROM mirror_jobs WHERE done = 0 ORDER BY added").All(&jobs)
	}
	return position, jobs, err
}

// save stores a position with the jobs that its event calls for, and returns those that are new.
func save(s *store.Store, position int64, jobs []job, now time.Time) (added []job, err error) {
	err = s.Write(func(tx *store.Tx) error {
		for _, j := range jobs {
			if isNew, err := j.add(tx, now); err != nil {
				return err
			} else if isNew {
				added = append(added, j)
			}
		}
		_, err := tx.SQL.Exec("UPDATE mirror_position SET event = ?", position)
		return err
	})
	return added, err
}

func (j *job) add(tx *store.Tx, now time.Time) (isNew bool, _ error) {
	j.Seed, j.Added = rand.Text(), now.UnixMicro()
	result, err := tx.SQL.Exec("INSERT OR IGNORE INTO mirror_jobs (kind, project, cause, subject, seed, added) VALUES (?, ?, ?, ?, ?, ?)",
		j.Kind, j.Project, j.Cause, j.Subject, j.Seed, j.Added)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

func (j *job) markDone(tx *store.Tx) error {
	_, err := tx.SQL.Exec("UPDATE mirror_jobs SET done = 1 WHERE kind = ? AND project = ? AND cause = ? AND subject = ?",
		j.Kind, j.Project, j.Cause, j.Subject)
	return err
}
