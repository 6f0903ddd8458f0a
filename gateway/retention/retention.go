// Package retention deletes what is past the periods in the team file.
//
// What is due is looked for without the writer, and deleted a small batch at a time,
// each in the transaction of a notice in the ledger. The chain itself is never
// pruned, nor are the old and new values of what was approved or has run.
package retention

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"remit/gateway"
	"remit/gateway/roster"
)

const day = 24 * time.Hour

// Keep prunes within a minute of a start or a change of the periods, and then every hour, until ctx ends.
func Keep(ctx context.Context, g *gateway.Gateway) {
	var last roster.Retention
	for since, tick := time.Now(), time.Tick(time.Minute); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		periods, ran := periodsOf(g), time.Since(since)
		if periods == last && ran < time.Hour {
			continue
		}
		last, since = periods, time.Now()
		if err := Prune(ctx, g, ran); err != nil && ctx.Err() == nil {
			g.Log.Error("pruning failed; it will be tried again in an hour", "error", err)
		}
	}
}

// periodsOf has none for a gateway that is frozen: its periods may be out of date like all the rest.
func periodsOf(g *gateway.Gateway) roster.Retention {
	if r := g.Roster().Roster; r.Team.Retention != nil && r.Frozen == nil {
		return *r.Team.Retention
	}
	return roster.Retention{}
}

// A pass is one look for all that is due.
type pass struct {
	g       *gateway.Gateway
	periods roster.Retention
	now     time.Time
}

// Prune deletes all that is due. Ran is how long the gateway has run since the last time, by the monotonic clock.
func Prune(ctx context.Context, g *gateway.Gateway, ran time.Duration) (err error) {
	p := &pass{g: g, periods: periodsOf(g)}
	if p.now, err = p.trustedNow(ran); err != nil || p.periods == (roster.Retention{}) {
		return err
	}
	var failures []error
	for _, step := range []struct {
		days  int
		prune func(context.Context, time.Time) error
	}{
		{p.periods.HeldCalls, p.heldCalls},
		{p.periods.Chats, p.chats},
		{p.periods.Transcripts, p.transcripts},
		{p.periods.Transcripts, p.callResults},
		{p.periods.Transcripts, p.images},
		{p.periods.LedgerInputs, p.inputs},
		{p.periods.Tokens, p.tokens},
	} {
		if step.days > 0 {
			failures = append(failures, step.prune(ctx, p.now.Add(-time.Duration(step.days)*day)))
		}
	}
	if err := errors.Join(append(failures, p.events(ctx), g.Store.Erase(ctx))...); !errors.Is(err, errChanged) {
		return err
	}
	return nil
}

// catchUp is how many times faster than real time the pruner's clock may go.
const catchUp = 4

// trustedNow is the host's time, unless that has leapt ahead. Then it follows slowly, so
// that a wrong clock costs hours of data and not all of it, and a stop is still made up for.
// Setting the periods vouches for the clock.
func (p *pass) trustedNow(ran time.Duration) (time.Time, error) {
	now, periods := p.g.Now(), fmt.Sprint(p.periods)
	var was string
	var micros int64
	err := p.g.Store.Reader().NewQuery("SELECT periods, time FROM retention_clock").Row(&was, &micros)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		was = fmt.Sprint(roster.Retention{})
	case err != nil:
		return now, err
	}
	if saved := time.UnixMicro(micros).UTC(); was == periods {
		if p.periods == (roster.Retention{}) || now.Before(saved) {
			return now, nil
		}
		if most := saved.Add(catchUp * ran); now.After(most) {
			if now.Sub(most) > day {
				p.g.Log.Warn("pruning lags the host's clock, which has jumped, or the gateway was stopped", "clock", now, "pruning_as_of", most)
			}
			now = most
		}
	}
	return now, p.exec("INSERT OR REPLACE INTO retention_clock VALUES (1, ?, ?)", periods, now.UnixMicro())
}
