package ledger_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/roster"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
)

// callOf returns the nth decision as a call of a connection's tool, which has a setting.
func callOf(tool string, n int) ledger.Entry {
	e := decision(n)
	facts := input.Facts{Kind: input.KindTool, Origin: input.FromConnection, Connection: "up", Tool: tool, Args: e.Input.Args}
	e.Input = new(input.Builder).Build(roster.NewSnapshot(1, new(roster.Roster)), input.Caller{Agent: "analyst", Project: "PU"}, facts, noon)
	return e
}

// appendAndReadBack fails unless the entry's input comes back whole.
func (c chain) appendAndReadBack(e ledger.Entry) {
	c.t.Helper()
	var want bytes.Buffer
	servertest.Must(e.Input.Encode(&want))(c.t)
	id := servertest.Must(c.Append(e))(c.t)
	if got := servertest.Must(c.Get(c.t.Context(), id))(c.t).Input; !bytes.Equal(got, want.Bytes()) {
		c.t.Fatalf("record %d has the input\n%.600s, want\n%.600s", id, got, want.Bytes())
	}
}

func TestASettingIsStoredOnceAndEveryInputComesBackWhole(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for range 2 {
		l := openChain(t, store.Options{Dir: dir})
		for n := 1; n <= 6; n++ { // one of which is large
			l.appendAndReadBack(callOf([]string{"read", "write"}[n%2], n))
		}
		var settings int
		if err := l.store.Reader().NewQuery("SELECT count(*) FROM settings").Row(&settings); err != nil || settings != 2 || l.problems() != "" {
			t.Fatalf("%d settings (%v): %s", settings, err, l.problems())
		}
		if err := errors.Join(l.Close(), l.store.Close()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestASettingThatWasLostWithItsCommitIsStoredAgain(t *testing.T) {
	t.Parallel()
	var disk fault
	l := openChain(t, disk.options().Store)
	disk.set(lost)
	if _, err := l.Append(callOf("read", 1)); !errors.Is(err, ledger.ErrUnavailable) {
		t.Fatal(err)
	}
	disk.clear()
	l.appendAndReadBack(callOf("write", 2)) // which gets the lost one's id
	l.appendAndReadBack(callOf("read", 3))
}

func TestVerifyFindsASettingThatWasTamperedWith(t *testing.T) {
	t.Parallel()
	for _, tampering := range []string{
		`UPDATE settings SET opening = replace(opening, 'missing', 'active') WHERE id = 1`,
		`DELETE FROM settings WHERE id = 1`,
		`UPDATE inputs SET setting = 2`,
	} {
		l := openChain(t, store.Options{})
		l.appendAndReadBack(callOf("read", 1))
		l.appendAndReadBack(callOf("write", 2))
		l.exec(tampering)
		if got := l.problems(); !strings.Contains(got, "the input of record 1 does not match") || strings.Contains(got, "record 2") {
			t.Errorf("after %s: %q", tampering, got)
		}
	}
}
