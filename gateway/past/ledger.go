package past

import (
	"database/sql"
	"net/url"
	"strings"
	"time"

	"remit/gateway/input"
	"remit/gateway/store"
)

const (
	allowed = `SELECT time, kind, name, coalesce(CASE
		WHEN kind = 'web' THEN record ->> '$.decision.targets[0]'
		WHEN kind IN ('resource', 'prompt') THEN record ->> '$.decision.connection' END, '') FROM ledger INDEXED BY `
	inShare = ` AND project = :project AND effect = 'allow' AND time >= :since`

	// No index has the time, so this walks back through the actor's rows until it is past the window.
	byActor = `ledger_by_actor WHERE actor = :agent AND id > coalesce(
		(SELECT id FROM ledger INDEXED BY ledger_by_actor WHERE actor = :agent AND time < :since ORDER BY id DESC LIMIT 1), 0)`
	// A held call that a person reworded is recorded under their name.
	reworded = `ledger_by_held WHERE held IS NOT NULL AND actor <> :agent AND held IN
		(SELECT id FROM holds WHERE status IN ('running', 'done', 'failed', 'unknown') AND agent = :agent AND project = :project)`
	inFamily = `ledger_by_task WHERE task IS NOT NULL AND task IN (WITH RECURSIVE family (id) AS
		(SELECT :task UNION SELECT tasks.id FROM tasks JOIN family ON parent = family.id AND parent <> '') SELECT id FROM family)`
)

// queries select the allowed calls of each kind of share.
var queries = map[window]string{
	forever:  allowed + inFamily + inShare,
	lastHour: ofEngagement(" AND kind = 'tool'"),
	lastDay:  ofEngagement(" AND task IS NULL"),
}

func ofEngagement(condition string) string {
	return allowed + byActor + inShare + condition + " UNION ALL " + allowed + reworded + inShare + condition
}

// catchUp brings a share up to now, reading the ledger if it has not yet.
func (s *share) catchUp(from *store.Store, now time.Time) (err error) {
	if s.calls != nil {
		s.advance(now)
		return nil
	}
	s.slot, s.calls, s.sources, s.hosts = s.window.slotOf(now), map[string]tally{}, map[source]int64{}, 0
	if err = s.read(from); err != nil {
		s.calls = nil
	}
	return err
}

func (s *share) read(from *store.Store) error {
	since := time.Unix((s.slot-s.window.slots)*s.window.seconds, 0)
	rows, err := from.Reader().DB().Query(queries[s.window],
		sql.Named("agent", s.agent), sql.Named("project", s.project), sql.Named("task", s.task), sql.Named("since", since.UnixMicro()))
	if err != nil {
		return err
	}
	defer rows.Close()
	var c Call
	var micros int64
	for rows.Next() {
		if err := rows.Scan(&micros, &c.Kind, &c.Name, &c.Source); err != nil {
			return err
		}
		if c.Kind == input.KindWeb {
			c.Source = hostIn(c.Source)
		}
		if slot := min(s.window.slotOf(time.UnixMicro(micros)), s.slot); c.Kind.HasPast() {
			s.countIn(&c, slot)
			s.mark(&c, slot)
		}
	}
	return rows.Err()
}

// hostIn returns the host of a URL that the ledger may have cut short, or "" if the cut was in the host.
func hostIn(target string) string {
	_, rest, _ := strings.Cut(target, "://")
	if authority, _, whole := strings.Cut(rest, "/"); whole {
		return (&url.URL{Host: authority}).Hostname()
	}
	return ""
}

// LastMinute gives count the time of each of an engagement's calls of one kind that counts towards its rate:
// all but those that were refused for it, and held calls that were judged again.
func (m *Memory) LastMinute(agent, project string, kind input.Kind, now time.Time, count func(time.Time)) error {
	const query = `SELECT time FROM ledger INDEXED BY ` + byActor + ` AND project = :project AND kind = :kind
		AND (effect = 'allow' OR NOT instr(record, '"counted":true')) AND (held IS NULL OR NOT instr(record, '"decided_by":'))`
	rows, err := m.store.Reader().DB().Query(query,
		sql.Named("agent", agent), sql.Named("project", project), sql.Named("kind", string(kind)), sql.Named("since", (now.Unix()-60)*1e6))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var micros int64
		if err := rows.Scan(&micros); err != nil {
			return err
		}
		count(time.UnixMicro(micros))
	}
	return rows.Err()
}
