package server_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/replay"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// Each archive is a data folder as one format of the store left it, after the
// first team of the docs with a secret, a large call and a pending hold added. Its key and
// tokens were never used for anything else. A new format adds an archive, and none is ever changed.
func TestEveryFormatStillOpensWhole(t *testing.T) {
	t.Parallel()
	archives := st.Must(filepath.Glob("testdata/format-*.zip"))(t)
	if len(archives) == 0 {
		t.Fatal("there are no archives")
	}
	for _, name := range archives {
		archive, dir := st.Must(zip.OpenReader(name))(t), t.TempDir()
		st.Same(t, "unpacking "+name, os.CopyFS(dir, archive), nil)
		st.Same(t, "closing it", archive.Close(), nil)
		written := time.Date(2027, time.January, 3, 0, 0, 0, 0, time.UTC)
		g := st.Start(t, server.Options{Store: store.Options{Dir: dir}, Now: func() time.Time { return written }})

		saved := string(st.Must(os.ReadFile(filepath.Join(dir, "checkpoint")))(t))
		v := st.Must(g.Admin.Verify(t.Context(), wire.Verify{Checkpoints: []string{saved}}))(t)
		st.Same(t, "the ledger's problems", strings.Join(v.Problems, "; "), "")

		export := st.Must(g.Admin.Export(t.Context(), wire.LedgerFilter{Actor: "analyst"}, false))(t)
		report := st.Must(replay.Run(t.Context(), replay.Samples(client.ReadEntries(export)), g.Admin))(t)
		st.Same(t, "closing the export", export.Close(), nil)
		st.Same(t, "the calls that replay, and that do not", [2]int{report.Same, report.Differing + report.Pruned}, [2]int{6, 0})

		held := st.Must(g.Admin.HeldCalls(t.Context(), wire.HeldFilter{}))(t)
		st.Same(t, "the holds", held[0].Status+" "+held[1].Status, "pending done")
		st.Mentions(t, string(st.Must(g.Admin.Held(t.Context(), held[0].ID))(t).Args), "Still waiting")
		st.Same(t, "the secret", st.Must(g.Gateway.Store.Secret("tracker-token"))(t), "a dummy value")
		token := strings.TrimSpace(string(st.Must(os.ReadFile(filepath.Join(dir, "agent.token")))(t)))
		st.Mentions(t, strings.Join(st.NewAgent(t, g.URL, token).Tools(), " "), "tracker__get_issue")
	}
}
