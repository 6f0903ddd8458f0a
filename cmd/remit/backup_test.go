package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"remit/gateway/client"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// A proxy can end a response cleanly although the gateway broke it off.
func TestACutDownloadLeavesTheEarlierBackup(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "remit-backup 1 key 0123456789abcdef\nage-encryption.org/v1\n")
	}))
	defer proxy.Close()
	path := filepath.Join(t.TempDir(), "nightly")
	st.Must(0, os.WriteFile(path, []byte("earlier"), 0o600))(t)
	_, err := download(invocation{Context: t.Context()}, client.New(proxy.URL, "token"), path)
	st.Same(t, "the error", err, wire.ErrBackupDamaged)
	st.Same(t, "the file", string(st.Must(os.ReadFile(path))(t)), "earlier")
	st.Same(t, "files", len(st.Must(os.ReadDir(filepath.Dir(path)))(t)), 1)
}
