package budget

import (
	"context"
	"fmt"
	"time"

	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// askAgain is how often a waiting call looks whether its budget has been raised.
const askAgain = 250 * time.Millisecond

// Reservation is money set aside for one call. Only the first of
// [Reservation.Settle], [Reservation.Forfeit] and [Reservation.Release] counts.
type Reservation struct {
	Before input.Spend // the balance without it
	Output int64       // the call's output cap
	Cost   roster.USD  // the most that the call can cost under that cap

	budget  *Budget
	account *account
	caller  input.Caller
	ask     Ask

	// Guarded by account.mu.
	decision int64 // 0 until it is on disk
	ended    bool
}

// Reserve sets aside the most that a call can cost. Calls are served in the
// order in which they came, and the only error is that of ctx.
//
// A call that does not fit waits for the open reservations, most of which give
// money back. Once there are none, its cap is lowered to what is left. If no cap
// could fit, it is reserved as it asked, for the policy to refuse.
//
// Ask is called at each try, since the roster may change meanwhile. The last answer counts.
func (b *Budget) Reserve(ctx context.Context, caller input.Caller, ask func() Ask) (*Reservation, error) {
	a := b.account(caller.Agent, caller.Project)
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	r := &Reservation{budget: b, account: a, caller: caller}
	for !r.take(ask()) {
		select {
		case <-a.freed:
		case <-time.After(askAgain):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return r, nil
}

// take reads the balance and adds r to it, unless r had better wait.
func (r *Reservation) take(ask Ask) bool {
	a := r.account
	a.mu.Lock()
	defer a.mu.Unlock()
	r.ask, r.Before, r.Output, r.Cost = ask, a.balance(), ask.Output, ask.worst(ask.Output)
	left := ask.Limit - a.spent
	if plus(r.Cost, roster.USD(r.Before.Reserved)) > left && ask.worst(ask.LeastOutput) <= left {
		if len(a.open) > 0 {
			return false
		}
		r.Output = ask.capWithin(left)
		r.Cost = ask.worst(r.Output)
	}
	a.open[r] = true
	return true
}

// Commit stores the reservation, in the transaction of the decision that allows its call.
func (r *Reservation) Commit(tx *store.Tx, decision int64) error {
	tx.OnCommit(func() {
		r.account.mu.Lock()
		defer r.account.mu.Unlock()
		if r.decision = decision; r.ended { // the sync came too late, and the call was not sent
			go r.budget.store.Write(dropCall(decision)) //nolint:errcheck // then it is charged at the next start
		}
	})
	return insertCall(tx, decision, r)
}

// Settle charges what the provider reported, even if that is more than was
// reserved. It returns the charge once that is on disk.
func (r *Reservation) Settle(used Tokens) (roster.USD, error) {
	return r.charge(used, used.Cost(r.ask.Model))
}

// Forfeit charges the whole reservation, for a call whose usage is not known.
func (r *Reservation) Forfeit() (roster.USD, error) { return r.charge(Tokens{}, r.Cost) }

func (r *Reservation) charge(used Tokens, cost roster.USD) (roster.USD, error) {
	return r.end(cost, func(decision int64) change { return closeCall(decision, used, cost) })
}

// Release gives the reservation back, for a call that was not sent or that the provider refused.
func (r *Reservation) Release() error {
	_, err := r.end(0, dropCall)
	return err
}

// end writes the call's end and only then frees its room. If the write is lost,
// the call is charged its reservation at least, as it will be at the next start.
func (r *Reservation) end(cost roster.USD, write func(decision int64) change) (_ roster.USD, err error) {
	a := r.account
	a.mu.Lock()
	ended, decision := r.ended, r.decision
	r.ended = true
	a.mu.Unlock()
	if ended {
		return 0, nil
	}
	if decision != 0 {
		charge := max(cost, r.Cost)
		err = r.budget.store.Write(func(tx *store.Tx) error {
			tx.OnCommit(func() { charge = cost })
			return write(decision)(tx)
		})
		if cost = charge; err != nil {
			err = fmt.Errorf("settling model call %d: %w", decision, err)
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.open, r)
	a.spent = plus(a.spent, cost)
	select {
	case a.freed <- struct{}{}:
	default:
	}
	return cost, err
}
