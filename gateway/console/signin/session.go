package signin

import (
	"errors"
	"time"

	"remit/gateway"
	"remit/gateway/console/frame"
	"remit/gateway/ledger"
	"remit/gateway/store"
)

// Life is how long a session lasts.
const Life = 12 * time.Hour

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
// If the proof is a stored token, the session has its issuer and ends when it does.
func start(v *frame.Visit, proof store.Token, how string) error {
	g := v.Gateway
	session := store.Token{ID: store.NewSessionID(proof.ID), Person: proof.Person, Issuer: proof.Issuer, Created: g.Now(), Expires: g.Now().Add(Life)}
	var text string
	// A prune revokes the tokens that it finds, so none may be on its way in meanwhile.
	err := g.WithRosterFixed(func() error {
		if g.Roster().Person(proof.Person) == nil {
			return errNotOnRoster
		}
		return record(v, "session.start", session).Commit(how, func(tx *store.Tx) (err error) {
			text, err = tx.AddSession(session)
			return errors.Join(err, revoke(v, tx))
		})
	})
	if err == nil {
		v.Keep(cookie, text, Life)
	}
	return err
}

func end(v *frame.Visit) error {
	v.Keep(cookie, "", -time.Second)
	if v.Token.ID == "" {
		return nil
	}
	return record(v, "session.end", v.Token).Commit("", func(tx *store.Tx) error { return revoke(v, tx) })
}

func revoke(v *frame.Visit, tx *store.Tx) error {
	return tx.RevokeTokens(v.Gateway.Now(), func(t store.Token) bool { return t.ID == v.Token.ID })
}

func record(v *frame.Visit, name string, session store.Token) gateway.Author {
	return v.Gateway.Notice(ledger.Notice{Actor: session.Person, Name: name, Targets: []string{session.ID}})
}
