package store_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/gateway/store"
)

func open(t *testing.T, opts store.Options) *store.Store {
	t.Helper()
	s, err := store.Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustFailToOpen(t *testing.T, opts store.Options, want string) {
	t.Helper()
	s, err := store.Open(opts)
	if err == nil {
		s.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func exec(t *testing.T, s *store.Store, statement string) {
	t.Helper()
	check(t, s.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.Exec(statement)
		return err
	}))
}

func setSecret(t *testing.T, s *store.Store, name, value string) {
	t.Helper()
	check(t, s.Write(func(tx *store.Tx) error { return tx.SetSecret(store.SecretInfo{Name: name}, value) }))
}

func TestAFolderIsOpenOnceAtATime(t *testing.T) {
	t.Parallel()
	opts := store.Options{Dir: filepath.Join(t.TempDir(), "a folder? with #odd% characters")}
	first := open(t, opts)
	mustFailToOpen(t, opts, "in use by another remit process")
	check(t, first.Close())
	open(t, opts)
	if !store.Exists(opts.Dir) {
		t.Fatal("the database is not in the folder")
	}
}

func TestTheFolderRevealsNoSecretOrToken(t *testing.T) {
	t.Parallel()
	opts := store.Options{Dir: t.TempDir(), KeyFile: filepath.Join(t.TempDir(), "key")}
	s := open(t, opts)
	setSecret(t, s, "tracker", "first-marker")
	setSecret(t, s, "tracker", "second-marker")
	var token string
	check(t, s.Write(func(tx *store.Tx) (err error) {
		token, err = tx.AddToken(store.Token{ID: "t1", Person: "lead", Expires: time.Now().Add(time.Hour)})
		return err
	}))
	check(t, filepath.WalkDir(opts.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte("-marker")) || bytes.Contains(content, []byte(token)) {
			t.Errorf("%s holds a credential in the clear", entry.Name())
		}
		if info, _ := entry.Info(); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", entry.Name(), info.Mode())
		}
		return err
	}))
	check(t, s.Close())

	s = open(t, opts)
	if value, err := s.Secret("tracker"); value != "second-marker" {
		t.Errorf("the secret is %q (%v)", value, err)
	}
	if got, err := s.Authenticate(token, time.Now()); err != nil || got.Person != "lead" {
		t.Errorf("the token is %+v (%v)", got, err)
	}
}

func TestAMissingOrWrongKeyIsNeverReplaced(t *testing.T) {
	t.Parallel()
	opts := store.Options{Dir: t.TempDir()}
	check(t, open(t, opts).Close())
	path := filepath.Join(opts.Dir, "secrets.key")
	key, err := os.ReadFile(path)
	check(t, err)

	check(t, os.Remove(path))
	mustFailToOpen(t, opts, "no such file")
	check(t, os.WriteFile(path, bytes.Repeat([]byte("ab"), 32), 0o600))
	mustFailToOpen(t, opts, "is not the one that this data was sealed with")
	check(t, os.WriteFile(path, []byte("a password"), 0o600))
	mustFailToOpen(t, opts, "must be 64 hexadecimal digits")
	check(t, os.WriteFile(path, append(bytes.ToUpper(bytes.TrimSpace(key)), "\r\n"...), 0o600))
	open(t, opts)
}

func TestASecretCannotBeMovedToAnotherName(t *testing.T) {
	t.Parallel()
	s := open(t, store.Options{Dir: t.TempDir()})
	setSecret(t, s, "production", "marker")
	exec(t, s, "UPDATE secrets SET name = 'mine'")
	if value, err := s.Secret("mine"); err == nil || value != "" {
		t.Fatalf("got %q, %v", value, err)
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	t.Parallel()
	opts := store.Options{Dir: t.TempDir()}
	s := open(t, opts)
	exec(t, s, "INSERT INTO _migrations (file, applied) VALUES ('remit_9999_later', 1)")
	check(t, s.Close())
	mustFailToOpen(t, opts, "written by a later version of Remit")
}

func TestAnEditedPayloadIsAnError(t *testing.T) {
	t.Parallel()
	s := open(t, store.Options{Dir: t.TempDir()})
	a, b := store.NewPayload([]byte("a")), store.NewPayload([]byte("b"))
	check(t, s.Write(func(tx *store.Tx) error { return tx.Put(a, b, a) }))
	exec(t, s, "UPDATE payloads SET body = (SELECT body FROM payloads WHERE digest = '"+a.Digest+"')")
	if content, err := s.Payload(a.Digest); string(content) != "a" {
		t.Errorf("got %q, %v", content, err)
	}
	if _, err := s.Payload(b.Digest); err == nil || !strings.Contains(err.Error(), "does not match its digest") {
		t.Errorf("got %v", err)
	}
	if _, err := s.Payload("none"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestAFollowerGetsEachCommittedEventOnceAndInOrder(t *testing.T) {
	t.Parallel()
	const total = 600 // more than a page, before and while following
	s := open(t, store.Options{Dir: t.TempDir()})
	emit := func(n int, result error) error {
		return s.Write(func(tx *store.Tx) error {
			for range n {
				if err := tx.Emit(store.Event{Kind: store.HoldChanged}); err != nil {
					return err
				}
			}
			return result
		})
	}
	check(t, emit(total/2, nil))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var seen int64
	for event, err := range s.Follow(ctx, 0) {
		if seen++; err != nil || event.ID != seen {
			t.Fatalf("event %d is %+v (%v)", seen, event, err)
		}
		switch seen {
		case total / 2:
			go func() { _, _ = emit(5, errors.New("rolled back")), emit(total/2, nil) }()
		case total:
			return
		}
	}
	t.Fatalf("only %d events came", seen)
}
