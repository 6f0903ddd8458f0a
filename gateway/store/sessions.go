package store

import (
	"crypto/rand"
	"crypto/sha512"
	"strings"
	"time"
)

// A session is a person's token that a browser holds. It is listed, revoked and
// pruned like any other, but kept under another hash function, so that its text
// is no bearer token and a bearer token is no session.
func sessionHash(text string) tokenHash { return sha512.Sum512_256([]byte(text)) }

const sessionOf = "-of-"

// NewSessionID returns an id for a session. If parent is a token's id, the session ends when that token does.
func NewSessionID(parent string) string {
	return strings.TrimSuffix("session-"+NewID()+sessionOf+parent, sessionOf)
}

// AddSession stores a session and returns its text, which cannot be had again.
func (tx *Tx) AddSession(t Token) (string, error) {
	text := rand.Text()
	return text, tx.putToken(sessionHash(text), t)
}

// Session returns the session with that text, if it is valid.
func (s *Store) Session(text string, now time.Time) (Token, error) {
	s.tokens.mu.RLock()
	defer s.tokens.mu.RUnlock()
	t, ok := s.tokens.byHash[sessionHash(text)]
	if !ok {
		return Token{}, ErrTokenUnknown
	}
	_, parent, derived := strings.Cut(t.ID, sessionOf)
	if err := t.Check(now); err != nil || !derived {
		return t, err
	}
	for _, other := range s.tokens.byHash {
		if other.ID == parent {
			return t, other.Check(now)
		}
	}
	return Token{}, ErrTokenUnknown
}
