package store

import (
	"cmp"
	"crypto/rand"
	"crypto/sha3"
	"crypto/sha512"
	"strings"
	"time"
)

// Kind says what a token that signs a person in is for, and starts its id. Each is listed,
// revoked and pruned like any other token, so none outlives its person's place on the roster.
type Kind string

// The kinds of token that sign a person in.
const (
	KindSession  Kind = "session"  // held by a browser
	KindLogin    Kind = "login"    // held by the command line, as a bearer token
	KindPassword Kind = "password" // has no text, but a verifier
	KindInvite   Kind = "invite"   // a one-time link, with which a password must be set
	KindLink     Kind = "link"     // a one-time link that the gateway printed
)

const childOf = "-of-"

// NewID returns an id for a token of this kind. If parent is a token's id, the new one ends when that one does.
func (k Kind) NewID(parent string) string {
	return strings.TrimSuffix(string(k)+"-"+NewID()+childOf+parent, childOf)
}

// NewSessionID returns an id for a session.
func NewSessionID(parent string) string { return KindSession.NewID(parent) }

// Kind returns the token's kind, or "" for one that was made to be a bearer token.
func (t Token) Kind() Kind {
	if kind, _, found := strings.Cut(t.ID, "-"); found {
		return Kind(kind)
	}
	return ""
}

// Parent returns the id of the token with which this one ends, or "".
func (t Token) Parent() string {
	_, parent, _ := strings.Cut(t.ID, childOf)
	return parent
}

// bounded returns t as its parent leaves it.
func (index *tokenIndex) bounded(t Token) Token {
	if id := t.Parent(); id != "" {
		parent := index.byHash[index.byID[id]] // one that is gone expired at the zero time
		if t.Revoked = cmp.Or(t.Revoked, parent.Revoked); parent.Expires.Before(t.Expires) {
			t.Expires = parent.Expires
		}
	}
	return t
}

// Bearer tokens, sessions and links have a hash function each, so that the text of one is never taken for another.
func sessionHash(text string) tokenHash { return sha512.Sum512_256([]byte(text)) }
func linkHash(text string) tokenHash    { return sha3.Sum256([]byte(text)) }

// AddSession stores a session and returns its text, which cannot be had again.
func (tx *Tx) AddSession(t Token) (string, error) {
	text := rand.Text()
	return text, tx.putToken(sessionHash(text), t)
}

// Session returns the session with that text, if it is valid.
func (s *Store) Session(text string, now time.Time) (Token, error) {
	return s.tokens.valid(sessionHash(text), now)
}

// AddLink stores a one-time link in place of any that the person has, and returns its text. Using it is revoking it.
func (tx *Tx) AddLink(t Token) (string, error) {
	text := rand.Text()
	err := tx.RevokeTokens(t.Created, func(other Token) bool {
		return other.Person == t.Person && (other.Kind() == KindLink || other.Kind() == KindInvite)
	})
	return text, cmp.Or(err, tx.putToken(linkHash(text), t))
}

// Link returns the one-time link with that text, if it is valid.
func (s *Store) Link(text string, now time.Time) (Token, error) {
	return s.tokens.valid(linkHash(text), now)
}

// NewPassword returns the token for a password, which does not expire in anyone's working life.
func NewPassword(person, issuer, verifier string, now time.Time) Token {
	return Token{ID: KindPassword.NewID(""), Person: person, Issuer: issuer, Verifier: verifier, Created: now, Expires: now.AddDate(100, 0, 0)}
}

// SetPassword stores a password, and ends the person's earlier one with all their sessions, logins and links.
func (tx *Tx) SetPassword(t Token) error {
	var noText tokenHash
	rand.Read(noText[:])
	err := tx.RevokeTokens(t.Created, func(other Token) bool { return other.Person == t.Person && other.Kind() != "" })
	return cmp.Or(err, tx.putToken(noText, t))
}

// Password returns a person's password, or the zero token.
func (s *Store) Password(person string) (password Token) {
	s.tokens.mu.RLock()
	defer s.tokens.mu.RUnlock()
	for _, t := range s.tokens.byHash { // to the end, so that the time says nothing
		if t.Verifier != "" && t.Person == person {
			password = t
		}
	}
	return password
}

// ForgetSignIns deletes the sessions, logins and links that have expired. The ledger keeps their record.
func (tx *Tx) ForgetSignIns(now time.Time) error {
	index := &tx.store.tokens
	index.mu.RLock()
	defer index.mu.RUnlock()
	for _, t := range index.byHash {
		if t.Kind() == "" || now.Before(t.Expires) {
			continue
		}
		if err := tx.ForgetToken(t.ID); err != nil {
			return err
		}
	}
	return nil
}
