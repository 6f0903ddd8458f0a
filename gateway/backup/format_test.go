package backup_test

import (
	"os"
	"path/filepath"
	"testing"

	"remit/gateway/backup"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// The backup is never made again. Its gateway had had two large calls, the first of them
// pruned, and then a rotation and a restore. The checkpoint is from before all three.
func TestAFormat4BackupStillRestoresWhole(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	st.Must(backup.Restore(t.Context(), backup.RestoreOptions{File: "testdata/format-4/backup", KeyFile: "testdata/format-4/dummy.key", Dir: dir}))(t)
	g := st.Start(t, server.Options{Store: store.Options{Dir: dir}})

	st.Same(t, "problems", problems(t, g, string(st.Must(os.ReadFile("testdata/format-4/checkpoint"))(t))), "")
	st.Same(t, "the secret", st.Must(g.Gateway.Store.Secret("key"))(t), "a dummy key")
	st.Same(t, "the authorisation", string(st.Must(g.Gateway.Store.Authorisation("tracker", "these"))(t).Content), "a dummy grant")
	calls := g.Ledger(wire.LedgerFilter{Actor: "analyst"})
	st.Same(t, "which calls are pruned", [2]bool{calls[0].Pruned, calls[1].Pruned}, [2]bool{true, false})
	st.Mentions(t, string(calls[1].Input), large[len(large)-100:])
}
