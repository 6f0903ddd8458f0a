package store

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// Token is what is known about a bearer token. Its text is never stored.
type Token struct {
	ID      string    `json:"id"`
	Person  string    `json:"person,omitzero"`
	Agent   string    `json:"agent,omitzero"`
	Project string    `json:"project,omitzero"`
	Task    string    `json:"task,omitzero"`
	Runner  string    `json:"runner,omitzero"`
	Run     string    `json:"-"` // for a lease's token, which is kept with its run
	Issuer  string    `json:"issuer,omitzero"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	Revoked time.Time `json:"revoked,omitzero"`

	Verifier string `json:"verifier,omitzero"` // a password's slow hash, until it is revoked
}

// The reasons for which a token is not accepted.
var (
	ErrTokenUnknown = errors.New("the token is not one of this gateway's")
	ErrTokenExpired = errors.New("the token has expired")
	ErrTokenRevoked = errors.New("the token was revoked")
)

// Check reports why the token is not valid at that time, if it is not.
func (t Token) Check(now time.Time) error {
	switch {
	case !t.Revoked.IsZero():
		return ErrTokenRevoked
	case !now.Before(t.Expires):
		return ErrTokenExpired
	default:
		return nil
	}
}

// A token has 128 random bits, so a plain hash of it cannot be searched for.
type tokenHash = [sha256.Size]byte

// tokenIndex mirrors the tokens collection, so that a call reads no row.
type tokenIndex struct {
	mu     sync.RWMutex
	byHash map[tokenHash]Token
	byID   map[string]tokenHash
}

func (index *tokenIndex) valid(hash tokenHash, now time.Time) (Token, error) {
	index.mu.RLock()
	defer index.mu.RUnlock()
	t, ok := index.byHash[hash]
	if !ok {
		return Token{}, ErrTokenUnknown
	}
	t = index.bounded(t)
	return t, t.Check(now)
}

func (s *Store) loadTokens() error {
	var rows []struct{ Hash, Token string }
	if err := s.reader.NewQuery("SELECT hash, token FROM tokens").All(&rows); err != nil {
		return err
	}
	s.tokens.byHash, s.tokens.byID = make(map[tokenHash]Token, len(rows)), make(map[string]tokenHash, len(rows))
	for _, row := range rows {
		var t Token
		hash, err := hex.DecodeString(row.Hash)
		if err := errors.Join(err, json.Unmarshal([]byte(row.Token), &t)); err != nil || len(hash) != sha256.Size {
			return fmt.Errorf("the stored token %s is damaged", t.ID)
		}
		s.tokens.byHash[tokenHash(hash)], s.tokens.byID[t.ID] = t, tokenHash(hash)
	}
	return nil
}

// Authenticate returns the token with that text, if it is valid.
func (s *Store) Authenticate(text string, now time.Time) (Token, error) {
	return s.tokens.valid(sha256.Sum256([]byte(text)), now)
}

// Tokens lists the tokens, oldest first.
func (s *Store) Tokens() []Token {
	s.tokens.mu.RLock()
	defer s.tokens.mu.RUnlock()
	tokens := slices.SortedFunc(maps.Values(s.tokens.byHash), func(a, b Token) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	for i, t := range tokens {
		tokens[i] = s.tokens.bounded(t)
	}
	return tokens
}

// AddToken stores a token and returns its text, which cannot be had again.
func (tx *Tx) AddToken(t Token) (string, error) {
	text := "remit_" + rand.Text()
	return text, tx.putToken(sha256.Sum256([]byte(text)), t)
}

// RevokeTokens revokes the tokens that match and are not yet revoked.
func (tx *Tx) RevokeTokens(now time.Time, match func(Token) bool) error {
	tx.store.tokens.mu.RLock()
	defer tx.store.tokens.mu.RUnlock()
	for hash, t := range tx.store.tokens.byHash {
		if t.Revoked.IsZero() && match(t) {
			t.Revoked, t.Verifier = now, ""
			if err := tx.putToken(hash, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// ForgetToken deletes a token.
func (tx *Tx) ForgetToken(id string) error {
	index := &tx.store.tokens
	tx.OnCommit(func() {
		index.mu.Lock()
		defer index.mu.Unlock()
		delete(index.byHash, index.byID[id])
		delete(index.byID, id)
	})
	_, err := tx.SQL.Exec("DELETE FROM tokens WHERE id = ?", id)
	return err
}

func (tx *Tx) putToken(hash tokenHash, t Token) error {
	document, err := json.Marshal(t)
	if err != nil {
		return err
	}
	_, err = tx.SQL.Exec("INSERT OR REPLACE INTO tokens (id, hash, token) VALUES (?, ?, ?)", t.ID, hex.EncodeToString(hash[:]), string(document))
	if err != nil {
		return err
	}
	index := &tx.store.tokens
	tx.OnCommit(func() {
		index.mu.Lock()
		defer index.mu.Unlock()
		index.byHash[hash], index.byID[t.ID] = t, hash
	})
	return tx.Emit(Event{Kind: TokenChanged, Subject: t.ID, Project: t.Project})
}
