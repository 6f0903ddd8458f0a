package store

import (
	"slices"
	"time"
)

// Expiring returns the valid bearer tokens that end within a span. One that was made
// to last less than four such spans is left out until the last quarter of its life,
// and one for a day or less altogether: its end is no news to whoever made it.
func (s *Store) Expiring(now time.Time, within time.Duration) []Token {
	return slices.DeleteFunc(s.Tokens(), func(t Token) bool {
		life := t.Expires.Sub(t.Created)
		return t.Kind() != "" || t.Check(now) != nil || life <= 24*time.Hour || t.Expires.Sub(now) >= min(within, life/4)
	})
}

// ExpiringSecrets returns those of the named secrets that have ended, or end within a span.
func (s *Store) ExpiringSecrets(names []string, now time.Time, within time.Duration) ([]SecretInfo, error) {
	secrets, err := s.Secrets()
	return slices.DeleteFunc(secrets, func(info SecretInfo) bool {
		return info.Expires.IsZero() || info.Expires.Sub(now) >= within || !slices.Contains(names, info.Name)
	}), err
}

// Holder names whose token it is, such as "the runner east".
func (t Token) Holder() string {
	switch {
	case t.Person != "":
		return "the person " + t.Person
	case t.Runner != "":
		return "the runner " + t.Runner
	default:
		return "the agent " + t.Agent + " in " + t.Project
	}
}
