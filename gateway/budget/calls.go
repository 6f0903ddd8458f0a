package budget

import (
	"fmt"
	"math"

	"github.com/pocketbase/dbx"

	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

type change = func(*store.Tx) error

func insertCall(tx *store.Tx, decision int64, r *Reservation) error {
	_, err := tx.SQL.Exec("INSERT INTO model_calls (decision, time, agent, project, task, run, model, cost) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		decision, r.budget.now().UnixMilli(), r.caller.Agent, r.caller.Project, r.caller.Task, r.caller.Run, r.ask.Name, int64(r.Cost))
	return err
}

func dropCall(decision int64) change {
	return func(tx *store.Tx) error {
		_, err := tx.SQL.Exec("DELETE FROM model_calls WHERE decision = ?", decision)
		return err
	}
}

// closeCall notes what a call cost, and adds that to its engagement's totals.
func closeCall(decision int64, used Tokens, cost roster.USD) change {
	return func(tx *store.Tx) error {
		_, err := tx.SQL.Exec("UPDATE model_calls SET open = 0, cost = ?, input = ?, cache_read = ?, cache_write = ?, output = ? WHERE decision = ?",
			int64(cost), used.Input, used.CacheRead, plus(used.CacheWrite, used.CacheWriteHour), used.Output, decision)
		if err != nil {
			return err
		}
		if err := addToDay(tx, decision); err != nil {
			return err
		}
		_, err = tx.SQL.Exec(`INSERT INTO spend SELECT agent, project, cost FROM model_calls WHERE decision = ?
			ON CONFLICT DO UPDATE SET spent = spent + min(excluded.spent, ? - spent)`, decision, int64(math.MaxInt64))
		return err
	}
}

func chargeOpenCalls(s *store.Store) error {
	var open []struct {
		Decision int64
		Cost     roster.USD
	}
	if err := s.Reader().NewQuery("SELECT decision, cost FROM model_calls WHERE open = 1").All(&open); err != nil || len(open) == 0 {
		return err
	}
	return s.Write(func(tx *store.Tx) error {
		for _, call := range open {
			if err := closeCall(call.Decision, Tokens{}, call.Cost)(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// usageBy adds up in Go, since SQLite's sum fails where this stops at the largest number.
func usageBy(s *store.Store, column, id string) (total wire.Usage, err error) {
	var calls []wire.Usage
	query := "SELECT input, cache_read, cache_write, output, cost FROM model_calls WHERE open = 0 AND " + column + " = {:id}"
	if err := s.Reader().NewQuery(query).Bind(dbx.Params{"id": id}).All(&calls); err != nil {
		return total, fmt.Errorf("reading the cost of %s %s: %w", column, id, err)
	}
	for _, c := range calls {
		total = wire.Usage{
			Calls: total.Calls + 1, Cost: plus(total.Cost, c.Cost), Input: plus(total.Input, c.Input), Output: plus(total.Output, c.Output),
			CacheRead: plus(total.CacheRead, c.CacheRead), CacheWrite: plus(total.CacheWrite, c.CacheWrite),
		}
	}
	return total, nil
}
