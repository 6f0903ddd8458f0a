package notify

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/pocketbase/dbx"

	"remit/gateway/store"
	"remit/gateway/wire"
)

// The statuses of a delivery.
const (
	waiting = "waiting"
	sent    = "sent"
	givenUp = "given_up"
	dropped = "dropped" // it was settled, or no longer concerns the receiver
)

// kept is how long a delivery is remembered after its end.
const kept = 7 * 24 * time.Hour

// A telling is a cause that has been told. It has no notice if it dates from before notifications.
type telling struct {
	Cause, Notice string
	Made          int64
}

// A delivery is a notice on its way to one receiver. Times are in microseconds.
type delivery struct {
	Notice, Receiver, Status, Problem string
	Added, Due, Ended                 int64
	Attempts                          int
	Body                              []byte // the notice, as it is signed
}

func (d *delivery) notice() (n wire.Notice, err error) {
	err = json.Unmarshal(d.Body, &n)
	return n, err
}

func isOn(s *store.Store) (on bool, err error) {
	err = s.Reader().NewQuery("SELECT EXISTS (SELECT 1 FROM notices_since)").Row(&on)
	return on, err
}

func loadTold(s *store.Store) (map[string]telling, error) {
	var rows []telling
	err := s.Reader().NewQuery("SELECT cause, c.notice, coalesce(made, 0) AS made FROM notice_causes c LEFT JOIN notices ON id = c.notice").All(&rows)
	told := make(map[string]telling, len(rows))
	for _, row := range rows {
		told[row.Cause] = row
	}
	return told, err
}

func loadDue(s *store.Store, now time.Time) (due []delivery, err error) {
	err = s.Reader().NewQuery(`SELECT d.*, n.notice AS body FROM deliveries d JOIN notices n ON n.id = d.notice
		WHERE status = 'waiting' AND due <= {:now} ORDER BY due, added`).Bind(dbx.Params{"now": now.UnixMicro()}).All(&due)
	return due, err
}

// statements runs SQL until the first error.
type statements struct {
	tx  *store.Tx
	err error
}

func (s *statements) run(query string, args ...any) {
	if s.err == nil {
		_, s.err = s.tx.SQL.Exec(query, args...)
	}
}

func save(tx *store.Tx, now time.Time, first bool, postings []posting, gone []string) error {
	s, at := statements{tx: tx}, now.UnixMicro()
	if first {
		s.run("INSERT INTO notices_since VALUES (?)", at)
	}
	for _, key := range gone {
		s.run("DELETE FROM notice_causes WHERE cause = ?", key)
	}
	for _, p := range postings {
		if p.notice.Type != "" {
			body, err := json.Marshal(p.notice)
			s.err = errors.Join(s.err, err)
			s.run("INSERT INTO notices VALUES (?, ?, ?)", p.notice.ID, at, string(body))
		}
		for _, c := range p.causes {
			s.run("INSERT OR IGNORE INTO notice_causes VALUES (?, ?)", c.key, p.notice.ID)
		}
		for _, receiver := range p.receivers {
			s.run("INSERT OR IGNORE INTO deliveries (notice, receiver, status, added, due) VALUES (?, ?, ?, ?, ?)", p.notice.ID, receiver, waiting, at, at)
		}
	}
	// While a notice has a cause, its deliveries say who is not to get it again.
	const spent = "NOT IN (SELECT notice FROM notice_causes)"
	s.run("DELETE FROM deliveries WHERE status <> 'waiting' AND ended < ? AND notice "+spent, now.Add(-kept).UnixMicro())
	s.run("DELETE FROM notices WHERE id NOT IN (SELECT notice FROM deliveries) AND id " + spent)
	return s.err
}

// update stores how deliveries stand. Message is the id of the mail or request that carried them.
func update(st *store.Store, message string, deliveries []delivery) error {
	return st.Write(func(tx *store.Tx) error {
		s := statements{tx: tx}
		for _, d := range deliveries {
			s.run("UPDATE deliveries SET status = ?, due = ?, attempts = ?, problem = ?, ended = ?, message = ? WHERE notice = ? AND receiver = ?",
				d.Status, d.Due, d.Attempts, d.Problem, d.Ended, message, d.Notice, d.Receiver)
		}
		return s.err
	})
}

// sentSince counts the messages that a receiver has had since a time, and says when it had the last.
func sentSince(s *store.Store, receiver string, since time.Time) (messages int, last time.Time, err error) {
	var at int64
	err = s.Reader().NewQuery(`SELECT count(DISTINCT message), coalesce(max(ended), 0) FROM deliveries
		WHERE status = 'sent' AND receiver = {:receiver} AND ended > {:since}`).
		Bind(dbx.Params{"receiver": receiver, "since": since.UnixMicro()}).Row(&messages, &at)
	return messages, time.UnixMicro(at), err
}

// switchOff empties the outbox, so that switching notifications on again is a fresh start.
func (n *Notifier) switchOff() error {
	if n.off {
		return nil
	}
	on, err := isOn(n.g.Store)
	if on {
		err = n.g.Store.Write(func(tx *store.Tx) error {
			_, err := tx.SQL.Exec("DELETE FROM notices_since; DELETE FROM notice_causes; DELETE FROM deliveries; DELETE FROM notices")
			return err
		})
	}
	n.off = err == nil
	return err
}
