// Package budget keeps what each engagement has spent on its model.
//
// A call reserves the most that it can cost, in the same step as it reads the
// balance, so no two calls see the same room. The policy judges that balance,
// and a call that it refuses gives its reservation back. Nothing here refuses.
//
// A reservation commits with its decision, before the call is sent. One that a
// crash leaves open is charged in full, since the provider may have billed it.
package budget

import (
	"fmt"
	"sync"
	"time"

	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// Budget holds the accounts of one store.
type Budget struct {
	store *store.Store
	now   func() time.Time

	mu       sync.Mutex
	accounts map[engagement]*account
}

type engagement struct{ agent, project string }

// An account is one engagement's balance.
type account struct {
	turn  chan struct{} // full while a call is at the head of the queue; a channel serves its senders in order
	freed chan struct{} // tells that call that a reservation has ended

	mu    sync.Mutex
	spent roster.USD
	open  map[*Reservation]bool
}

// Open reads the balances in s, and charges the reservations that the last process left open.
func Open(s *store.Store, now func() time.Time) (*Budget, error) {
	b := &Budget{store: s, now: now, accounts: map[engagement]*account{}}
	if err := chargeOpenCalls(s); err != nil {
		return nil, fmt.Errorf("charging interrupted model calls: %w", err)
	}
	var rows []struct {
		Agent, Project string
		Spent          roster.USD
	}
	if err := s.Reader().NewQuery("SELECT agent, project, spent FROM spend").All(&rows); err != nil {
		return nil, fmt.Errorf("reading what has been spent: %w", err)
	}
	for _, row := range rows {
		b.account(row.Agent, row.Project).spent = row.Spent
	}
	return b, nil
}

func (b *Budget) account(agent, project string) *account {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := engagement{agent, project}
	if b.accounts[key] == nil {
		b.accounts[key] = &account{turn: make(chan struct{}, 1), freed: make(chan struct{}, 1), open: map[*Reservation]bool{}}
	}
	return b.accounts[key]
}

// Spend returns an engagement's balance, from memory.
func (b *Budget) Spend(agent, project string) input.Spend {
	a := b.account(agent, project)
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.balance()
}

func (a *account) balance() input.Spend {
	spend := input.Spend{Spent: int64(a.spent)}
	for r := range a.open {
		spend.Reserved = plus(spend.Reserved, int64(r.Cost))
	}
	return spend
}

// OfRun returns what a run's settled calls came to.
func (b *Budget) OfRun(run string) (wire.Usage, error) { return usageBy(b.store, "run", run) }

// OfTask returns what a task's settled calls came to, without those of its sub-tasks.
func (b *Budget) OfTask(task string) (wire.Usage, error) { return usageBy(b.store, "task", task) }
