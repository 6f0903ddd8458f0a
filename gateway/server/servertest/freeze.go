package servertest

import (
	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// Freeze stops the agents as a restore does, though it voids nothing, and returns the roster's revision.
func (g *Gateway) Freeze() int64 {
	g.t.Helper()
	core := g.Gateway
	author := core.Notice(ledger.Notice{Actor: gateway.Self, Name: "backup.restore"})
	return Must(core.EditRoster(author, func(r *roster.Roster) (func(*store.Tx) error, error) {
		r.Frozen = &roster.Freeze{Backup: core.Now(), Restored: core.Now(), Revision: core.Roster().Revision}
		return nil, nil
	}))(g.t).Revision
}
