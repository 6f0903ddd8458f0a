package signin

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"remit/gateway"
	"remit/gateway/console/frame"
	"remit/gateway/ledger"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/store"
)

const cookie = "session"

var errNotOnRoster = errors.New("this person is not on the roster")

// Identify returns the session that a visit's cookie holds.
func Identify(v *frame.Visit) (store.Token, error) {
	session, err := v.Gateway.Store.Session(v.Kept(cookie), v.Gateway.Now())
	if err == nil && v.Gateway.Roster().Person(session.Person) == nil {
		err = errNotOnRoster
	}
	return session, err
}

// start signs the browser in as proof.Person, in place of any session that it has, and records how.
// The session has the proof's issuer and, if that is a stored token, ends when it does.
func (d *desk) start(v *frame.Visit, proof store.Token, how string) error {
	return d.startWith(v, proof, how, func(*store.Tx) error { return nil })
}

// startWith is start with a change that commits along with the session. No two run at once.
func (d *desk) startWith(v *frame.Visit, proof store.Token, how string, change func(*store.Tx) error) error {
	now := v.Gateway.Now()
	session := store.Token{ID: store.NewSessionID(proof.ID), Person: proof.Person, Issuer: proof.Issuer, Created: now, Expires: now.Add(ops.SessionLife)}
	note := fmt.Sprintf("%s from %s", how, d.addressOf(v))
	if proof.Issuer != "" {
		note += "; issuer: " + proof.Issuer
	}
	var text string
	err := v.WhileOnRoster(proof.Person, func() error {
		return record(v, "session.start", session).Commit(note, func(tx *store.Tx) (err error) {
			if err := errors.Join(change(tx), revoke(v, tx, v.Token), tx.ForgetSignIns(now)); err != nil {
				return err
			}
			text, err = tx.AddSession(session)
			return err
		})
	})
	if err == nil {
		v.Keep(cookie, text, ops.SessionLife)
	}
	return err
}

func end(v *frame.Visit) error {
	v.Keep(cookie, "", -time.Second)
	if v.Token.ID == "" {
		return nil
	}
	return giveUp(v, v.Token)
}

// giveUp ends a session or a login at its holder's wish, which no rule may stand in the way of.
func giveUp(v *frame.Visit, t store.Token) error {
	return record(v, "session.end", t).Commit("", func(tx *store.Tx) error { return revoke(v, tx, t) })
}

func revoke(v *frame.Visit, tx *store.Tx, token store.Token) error {
	return tx.RevokeTokens(v.Gateway.Now(), func(t store.Token) bool { return t.ID == token.ID })
}

func record(v *frame.Visit, name string, t store.Token) gateway.Author {
	return v.Gateway.Notice(ledger.Notice{Actor: t.Person, Name: name, Targets: []string{t.ID}})
}

// recordFailure does not wait for the disk, which would show whether there was anything to record.
func (d *desk) recordFailure(v *frame.Visit, who, why string) {
	v.Gateway.Ledger.Post(ledger.Entry{Record: ledger.Record{Notice: &ledger.Notice{
		Time: v.Gateway.Now(), Actor: gateway.Self, Name: "session.refuse", Targets: []string{who}, Note: fmt.Sprintf("%s, from %s", why, d.addressOf(v)),
	}}})
}

// byEmail returns the id of the one person with that address, or "".
func byEmail(s *roster.Snapshot, email string) (id string) {
	for _, p := range s.Roster.Team.People {
		// Without the lengths, the Kelvin sign would pass for a k.
		if email == "" || len(p.Email) != len(email) || !strings.EqualFold(p.Email, email) {
			continue
		} else if id != "" {
			return ""
		}
		id = p.ID
	}
	return id
}
