package store

import (
	"encoding/base64"
	"fmt"
	"time"

	"github.com/pocketbase/dbx"
)

// SecretInfo is all that can be learnt about a secret from outside the gateway.
type SecretInfo struct {
	Name    string
	SetBy   string
	SetAt   time.Time
	Expires time.Time // as whoever set it said; zero if they did not
}

// SetSecret stores or replaces a secret. It is sealed together with its name,
// so that moving a row cannot send one system's credential to another.
func (tx *Tx) SetSecret(info SecretInfo, value string) error {
	sealed := tx.store.keys.secrets.Seal(nil, nil, []byte(value), []byte(info.Name))
	var expires int64
	if !info.Expires.IsZero() {
		expires = info.Expires.UnixMicro()
	}
	_, err := tx.SQL.Exec("INSERT OR REPLACE INTO secrets (id, name, sealed, set_by, set_at, expires) VALUES (?, ?, ?, ?, ?, ?)",
		NewID(), info.Name, base64.StdEncoding.EncodeToString(sealed), info.SetBy, info.SetAt.UnixMicro(), expires)
	if err != nil {
		return err
	}
	return tx.secretChanged(info.Name)
}

// DeleteSecret removes a secret.
func (tx *Tx) DeleteSecret(name string) error {
	if err := tx.SQL.QueryRow("DELETE FROM secrets WHERE name = ? RETURNING name", name).Scan(&name); err != nil {
		return notFound(err, "secret "+name)
	}
	return tx.secretChanged(name)
}

func (tx *Tx) secretChanged(name string) error {
	tx.OnCommit(func() { tx.store.secretsVersion.Add(1) })
	return tx.Emit(Event{Kind: SecretChanged, Subject: name})
}

// SecretsVersion changes whenever a secret does, so that a copy can be kept.
func (s *Store) SecretsVersion() int64 { return s.secretsVersion.Load() }

// Secret returns a secret's value, for adding to a request on its way out. No
// operation that a person or agent can ask for may call it.
func (s *Store) Secret(name string) (string, error) {
	var encoded string
	if err := s.reader.Select("sealed").From("secrets").Where(dbx.HashExp{"name": name}).Row(&encoded); err != nil {
		return "", notFound(err, "secret "+name)
	}
	value, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		value, err = s.keys.secrets.Open(nil, nil, value, []byte(name))
	}
	if err != nil {
		return "", fmt.Errorf("secret %s is damaged; set it again: %w", name, err)
	}
	return string(value), nil
}

// Secrets lists the secrets by name.
func (s *Store) Secrets() ([]SecretInfo, error) {
	var rows []struct {
		Name, SetBy    string
		SetAt, Expires int64
	}
	err := s.reader.NewQuery("SELECT name, set_by, set_at, expires FROM secrets ORDER BY name").All(&rows)
	infos := make([]SecretInfo, len(rows))
	for i, row := range rows {
		infos[i] = SecretInfo{Name: row.Name, SetBy: row.SetBy, SetAt: time.UnixMicro(row.SetAt).UTC()}
		if row.Expires != 0 {
			infos[i].Expires = time.UnixMicro(row.Expires).UTC()
		}
	}
	return infos, err
}
