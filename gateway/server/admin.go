package server

import (
	"os"
	"path/filepath"
	"strings"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// AdminTokenFile is where in the data folder the admin's token is written.
const AdminTokenFile = "admin.token"

// ensureAdminToken is the way in for whoever has the data folder: at first
// start, and after the token has expired, been revoked or been lost.
func ensureAdminToken(g *gateway.Gateway) error {
	path, now := filepath.Join(g.Store.Dir(), AdminTokenFile), g.Now()
	if text, err := os.ReadFile(path); err == nil {
		if t, err := g.Store.Authenticate(strings.TrimSpace(string(text)), now); err == nil && t.Person == roster.Admin {
			return nil
		}
	}
	var text string
	t := store.Token{ID: store.NewID(), Person: roster.Admin, Created: now, Expires: now.Add(ops.DefaultTokenLife)}
	author := g.Notice(ledger.Notice{Actor: gateway.Self, Name: "token.create", Targets: []string{t.ID}})
	err := author.Commit("for "+roster.Admin+", in "+AdminTokenFile, func(tx *store.Tx) (err error) {
		text, err = tx.AddToken(t)
		return err
	})
	if err != nil {
		return err
	}
	g.Log.Info("a token for the person admin was written", "file", path, "expires", t.Expires.Format("2006-01-02"))
	return store.WriteSecretFile(path, []byte(text+"\n"))
}
