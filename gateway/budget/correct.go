package budget

import (
	"remit/gateway/roster"
	"remit/gateway/store"
)

// Correct replaces what an engagement has spent in all. None of its calls may be under way.
func (b *Budget) Correct(tx *store.Tx, agent, project string, spent roster.USD) error {
	tx.OnCommit(func() {
		a := b.account(agent, project)
		a.mu.Lock()
		defer a.mu.Unlock()
		a.spent = spent
	})
	_, err := tx.SQL.Exec("INSERT OR REPLACE INTO spend (agent, project, spent) VALUES (?, ?, ?)", agent, project, int64(spent))
	return err
}
