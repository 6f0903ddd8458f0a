package store

import (
	"fmt"

	"github.com/pocketbase/dbx"
)

// An Authorisation is what a person's OAuth sign-in left for a connection.
type Authorisation struct {
	Connection string
	ID         string // of the sign-in; it stays the same as the tokens are renewed
	Terms      string // a digest of the connection's settings, under which alone it holds
	Content    []byte // sealed on disk
}

// sealedWith keeps the content from being moved to another row, or to a secret: no secret's name has a space.
func (a Authorisation) sealedWith() []byte {
	return fmt.Appendf(nil, "oauth %s %s %s", a.Connection, a.ID, a.Terms)
}

func (tx *Tx) sealAuthorisation(a Authorisation) []byte {
	return tx.store.keys.secrets.Seal(nil, nil, a.Content, a.sealedWith())
}

// SetAuthorisation stores a connection's authorisation in place of any other. It counts as a change of secrets.
func (tx *Tx) SetAuthorisation(a Authorisation) error {
	_, err := tx.SQL.Exec("INSERT OR REPLACE INTO authorisations (connection, id, terms, content) VALUES (?, ?, ?, ?)",
		a.Connection, a.ID, a.Terms, tx.sealAuthorisation(a))
	if err != nil {
		return err
	}
	return tx.secretChanged("")
}

// RenewAuthorisation replaces an authorisation's content. It never brings back one that is gone.
func (tx *Tx) RenewAuthorisation(a Authorisation) error {
	err := tx.SQL.QueryRow("UPDATE authorisations SET content = ? WHERE connection = ? AND id = ? RETURNING id",
		tx.sealAuthorisation(a), a.Connection, a.ID).Scan(&a.ID)
	return notFound(err, "the authorisation of "+a.Connection)
}

// VoidAuthorisations deletes the authorisations that void selects.
func (tx *Tx) VoidAuthorisations(void func(connection, terms string) bool) error {
	var all []struct{ Connection, Terms string }
	if err := tx.NewQuery("SELECT connection, terms FROM authorisations").All(&all); err != nil {
		return err
	}
	for _, a := range all {
		if !void(a.Connection, a.Terms) {
			continue
		}
		if _, err := tx.SQL.Exec("DELETE FROM authorisations WHERE connection = ?", a.Connection); err != nil {
			return err
		}
		if err := tx.secretChanged(""); err != nil {
			return err
		}
	}
	return nil
}

// Authorisation returns a connection's authorisation under those terms. One that cannot be unsealed is not found.
func (s *Store) Authorisation(connection, terms string) (Authorisation, error) {
	a := Authorisation{Connection: connection, Terms: terms}
	err := s.reader.Select("id", "content").From("authorisations").Where(dbx.HashExp{"connection": connection, "terms": terms}).Row(&a.ID, &a.Content)
	if err != nil {
		return a, notFound(err, "the authorisation of "+connection)
	}
	if a.Content, err = s.keys.secrets.Open(nil, nil, a.Content, a.sealedWith()); err != nil {
		return a, fmt.Errorf("the authorisation of %s is damaged: %w", connection, ErrNotFound)
	}
	return a, nil
}
