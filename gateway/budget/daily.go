package budget

import (
	"context"
	"fmt"
	"math"

	"remit/gateway/roster"
	"remit/gateway/store"
)

// Daily is what an engagement's settled calls cost on the day that they began.
type Daily struct {
	Day            int64 // since 1970, in UTC
	Project, Agent string
	Spent          roster.USD
}

func addToDay(tx *store.Tx, decision int64) error {
	_, err := tx.SQL.Exec(`INSERT INTO daily_spend SELECT time / 86400000, project, agent, cost FROM model_calls WHERE decision = ?
		ON CONFLICT DO UPDATE SET spent = spent + min(excluded.spent, ? - spent)`, decision, int64(math.MaxInt64))
	return err
}

// Days returns the spend from one day to another, both included.
func (b *Budget) Days(ctx context.Context, first, last int64) (days []Daily, _ error) {
	rows, err := b.store.Reader().DB().QueryContext(ctx, "SELECT day, project, agent, spent FROM daily_spend WHERE day BETWEEN ? AND ?", first, last)
	if err != nil {
		return nil, fmt.Errorf("reading the daily spend: %w", err)
	}
	defer rows.Close()
	for rows.Next() {
		var d Daily
		if err := rows.Scan(&d.Day, &d.Project, &d.Agent, (*int64)(&d.Spent)); err != nil {
			return nil, err
		}
		days = append(days, d)
	}
	return days, rows.Err()
}

// Sum adds two amounts, and stops at the largest.
func Sum(a, b roster.USD) roster.USD { return plus(a, b) }
