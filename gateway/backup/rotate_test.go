package backup_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"remit/gateway/backup"
	"remit/gateway/ledger"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
)

func column(t *testing.T, s *store.Store, query string) (value []byte) {
	st.Must(0, s.Reader().NewQuery(query).Row(&value))(t)
	return value
}

func TestAfterARotationTheOldKeyOpensAndSignsNothingNew(t *testing.T) {
	t.Parallel()
	g, ctx := st.Start(t, server.Options{}), t.Context()
	s := g.Gateway.Store
	st.Must(g.Admin.SetSecret(ctx, "key", marker))(t)
	grant := store.Authorisation{Connection: "tracker", ID: "1", Terms: "these", Content: []byte(marker)}
	st.Must(0, s.Write(func(tx *store.Tx) error { return tx.SetAuthorisation(grant) }))(t)
	old, signedBefore, id := save(t, g), checkpoint(t, g), s.GatewayID()
	traces := [][]byte{column(t, s, "SELECT sealed FROM data_key"), column(t, s, "SELECT sealed FROM secrets"), column(t, s, "SELECT content FROM authorisations")}
	for _, trace := range traces {
		st.Same(t, "a trace is found at first", len(st.Holding(t, s.Dir(), trace)) > 0, true)
	}

	rotation := st.Must(g.Admin.RotateKey(ctx))(t)
	for _, trace := range append(traces, st.Must(os.ReadFile(old.KeyFile))(t)) {
		st.Same(t, "files with what the old key opens", fmt.Sprint(st.Holding(t, s.Dir(), trace)), "[]")
	}
	st.Same(t, "the key in the file", st.Must(store.ReadKey(rotation.File))(t).ID(), rotation.ID)
	st.Must(g.Admin.SetSecret(ctx, "later", "newer"))(t)
	signedAfter := checkpoint(t, g)
	st.Must(g.Admin.RotateKey(ctx))(t)
	for range 2 {
		s = g.Gateway.Store
		st.Same(t, "the secrets", st.Must(s.Secret("key"))(t)+st.Must(s.Secret("later"))(t), marker+"newer")
		st.Same(t, "the authorisation", string(st.Must(s.Authorisation("tracker", "these"))(t).Content), marker)
		st.Same(t, "the gateway's id", s.GatewayID(), id)
		st.Same(t, "problems", problems(t, g, signedBefore, signedAfter), "")
		g.Restart()
	}

	// The old key with an old backup gives the old data key, and so all that derived from it.
	st.Must(backup.Restore(ctx, old))(t)
	leaked := st.Must(store.Open(store.Options{Dir: old.Dir}))(t)
	defer leaked.Close()
	exec(t, leaked, fmt.Sprintf("UPDATE secrets SET name = 'later', sealed = '%s'", column(t, g.Gateway.Store, "SELECT sealed FROM secrets WHERE name = 'later'")))
	_, err := leaked.Secret("later")
	st.Mentions(t, fmt.Sprint(err), "authentication failed")
	signer := st.Must(ledger.Open(leaked, ledger.Options{}))(t)
	defer signer.Close()
	head := g.Gateway.Ledger.Head()
	st.Mentions(t, problems(t, g, st.Must(signer.Sign(fmt.Sprintf("remit ledger checkpoint\n%d\n%x\n", head.ID, head.Hash)))(t)), "its key was retired")

	newer := save(t, g)
	old.File, old.Dir = newer.File, newer.Dir
	_, err = backup.Restore(ctx, old)
	st.Mentions(t, fmt.Sprint(err), "the key is the wrong one", rotation.Previous, g.Gateway.Store.KeyID())
	restore(t, g, newer)
	st.Same(t, "problems after a restore", problems(t, g, signedBefore, signedAfter), "")
}

func TestARotationThatIsCutShortLosesNothing(t *testing.T) {
	t.Parallel()
	for _, stored := range []bool{false, true} {
		dir := t.TempDir()
		next := filepath.Join(dir, store.KeyFile+".next")
		var failed atomic.Bool
		g := st.Start(t, server.Options{Store: store.Options{Dir: dir, Commit: func(commit func() error) error {
			if _, err := os.Stat(next); err != nil || failed.Swap(true) {
				return commit()
			} else if stored {
				_ = commit()
			}
			return errors.New("the power failed")
		}}})
		st.Must(g.Admin.SetSecret(t.Context(), "key", marker))(t)
		was := g.Gateway.Store.KeyID()
		st.Same(t, "the answer", st.Answer(g.Admin.RotateKey(t.Context())), "503")
		st.Same(t, "the secret meanwhile", st.Must(g.Gateway.Store.Secret("key"))(t), marker)
		g.Restart()
		st.Same(t, "the key has changed", g.Gateway.Store.KeyID() != was, stored)
		st.Same(t, "the secret", st.Must(g.Gateway.Store.Secret("key"))(t), marker)
		st.Same(t, "the key in the file", st.Must(store.ReadKey(filepath.Join(dir, store.KeyFile)))(t).ID(), g.Gateway.Store.KeyID())
		st.Must(g.Admin.RotateKey(t.Context()))(t)
		st.Same(t, "problems", problems(t, g), "")

		// A folder in the new file's place stands for any reason why that cannot be written.
		st.Must(0, os.MkdirAll(filepath.Join(next, "in the way"), 0o700))(t)
		_, err := g.Admin.RotateKey(t.Context())
		st.Mentions(t, fmt.Sprint(err), "nothing was changed", "cannot be replaced")
		st.Must(g.Admin.SetSecret(t.Context(), "key", "newer"))(t)
		g.Restart()
		st.Same(t, "a later secret", st.Must(g.Gateway.Store.Secret("key"))(t), "newer")
	}
}
