package budget_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"remit/gateway/budget"
	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line gives others
	_ = flag.Set("rapid.checks", "30")
	m.Run()
}

// A tb is what testing and rapid have in common.
type tb interface {
	Helper()
	Fatalf(string, ...any)
}

func ok(t tb, err error) {
	if t.Helper(); err != nil {
		t.Fatalf("%v", err)
	}
}

func same[T comparable](t tb, what string, got, want T) {
	if t.Helper(); got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

type books struct {
	*budget.Budget
	store     *store.Store
	decisions int64
	diskFull  atomic.Bool
}

func open(t *testing.T) *books {
	b := new(books)
	var err error
	b.store, err = store.Open(store.Options{Dir: t.TempDir(), Commit: func(commit func() error) error {
		if b.diskFull.Load() {
			return errors.New("disk full")
		}
		return commit()
	}})
	ok(t, err)
	t.Cleanup(func() { b.store.Close() })
	b.restart(t)
	return b
}

// restart forgets all that is in memory, as a crash does.
func (b *books) restart(t tb) {
	var err error
	b.Budget, err = budget.Open(b.store, time.Now)
	ok(t, err)
}

func (b *books) commit(t tb, r *budget.Reservation) {
	b.decisions++
	ok(t, b.store.Write(func(tx *store.Tx) error { return r.Commit(tx, b.decisions) }))
}

// try reserves, or returns nil if the call would have to wait.
func (b *books) try(caller input.Caller, ask budget.Ask) *budget.Reservation {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	r, _ := b.Reserve(ctx, caller, func() budget.Ask {
		cancel()
		return ask
	})
	return r
}

// outputOnly asks for that many tokens, at a millionth of a dollar each.
func outputOnly(limit roster.USD, tokens int64) budget.Ask {
	return budget.Ask{Limit: limit, Model: roster.Model{Output: roster.Dollar}, Output: tokens, LeastOutput: 1}
}

func TestCost(t *testing.T) {
	plain := roster.Model{Input: 4 * roster.Dollar, Output: 20 * roster.Dollar}
	full := plain
	full.CacheRead, full.CacheWrite, full.CacheWriteHour = new(roster.Dollar), new(roster.USD(0)), new(6*roster.Dollar)
	full.Long = &roster.Tier{Above: 1000, Input: 8 * roster.Dollar, Output: 30 * roster.Dollar}
	for name, c := range map[string]struct {
		model roster.Model
		used  budget.Tokens
		want  roster.USD
	}{
		"cache prices left out": {plain, budget.Tokens{Input: 1, CacheRead: 10, CacheWrite: 100, CacheWriteHour: 1000, Output: 2}, 4 + 40 + 500 + 8000 + 40},
		"cache prices given":    {full, budget.Tokens{Input: 1, CacheRead: 10, CacheWrite: 100, CacheWriteHour: 5, Output: 2}, 4 + 10 + 0 + 30 + 40},
		"just short of long":    {full, budget.Tokens{Input: 1, CacheRead: 999, Output: 1}, 4 + 999 + 20},
		"long":                  {full, budget.Tokens{Input: 1, CacheRead: 1000, Output: 1}, 8 + 2000 + 30},
		"rounded up, once":      {roster.Model{Input: 1, Output: 1}, budget.Tokens{Input: 1, Output: 1}, 1},
		"free":                  {roster.Model{}, budget.Tokens{Input: 5, Output: 5}, 0},
		"beyond all money":      {roster.Model{Input: math.MaxInt64}, budget.Tokens{Input: math.MaxInt64, CacheWrite: math.MaxInt64}, math.MaxInt64},
	} {
		same(t, name, c.used.Cost(c.model), c.want)
	}
}

func TestCallsWaitInTheOrderTheyCame(t *testing.T) {
	b, caller := open(t), input.Caller{Agent: "a", Project: "P"}
	synctest.Test(t, func(t *testing.T) {
		var limit atomic.Int64
		limit.Store(100)
		served := make(chan *budget.Reservation, 9)
		join := func(ctx context.Context, tokens int64) {
			go func() {
				if r, err := b.Reserve(ctx, caller, func() budget.Ask { return outputOnly(roster.USD(limit.Load()), tokens) }); err == nil {
					served <- r
				}
			}()
			synctest.Wait()
		}
		leaving, leave := context.WithCancel(t.Context())
		join(t.Context(), 60)
		first := <-served
		join(leaving, 70)
		join(t.Context(), 500)
		join(t.Context(), 10) // which would fit
		leave()
		synctest.Wait()
		same(t, "served while the first is open", len(served), 0)

		ok(t, first.Release())
		synctest.Wait()
		same(t, "served after it", len(served), 1)
		same(t, "the cap, lowered to what is left", (<-served).Output, 100)

		limit.Store(110)
		last := <-served
		same(t, "the cap once the budget is raised", last.Output, 10)
		same(t, "the balance that it saw", last.Before, input.Spend{Reserved: 100})
	})
}

func TestAChargeThatCannotBeWrittenIsTheReservation(t *testing.T) {
	b, caller := open(t), input.Caller{Agent: "a", Project: "P"}
	r := b.try(caller, outputOnly(100, 60))
	b.commit(t, r)
	b.diskFull.Store(true)
	_, err := r.Settle(budget.Tokens{Output: 5})
	same(t, "an error", err != nil, true)
	same(t, "in memory", b.Spend("a", "P"), input.Spend{Spent: 60})
	b.diskFull.Store(false)
	b.restart(t)
	same(t, "after a restart", b.Spend("a", "P"), input.Spend{Spent: 60})
}

func TestAReservationThatIsSyncedTooLateCostsNothing(t *testing.T) {
	b := open(t)
	synctest.Test(t, func(t *testing.T) {
		r := b.try(input.Caller{Agent: "a", Project: "P"}, outputOnly(100, 60))
		ok(t, r.Release())
		b.commit(t, r)
		synctest.Wait()
	})
	b.restart(t)
	same(t, "after a restart", b.Spend("a", "P"), input.Spend{})
}

func TestSpendStopsAtTheLargestAmount(t *testing.T) {
	b, caller := open(t), input.Caller{Agent: "a", Project: "P", Task: "t"}
	ask := budget.Ask{Model: roster.Model{Output: math.MaxInt64}, Output: math.MaxInt64, LeastOutput: 1}
	for range 2 {
		b.commit(t, b.try(caller, ask))
	}
	same(t, "reserved", b.Spend("a", "P"), input.Spend{Reserved: math.MaxInt64})
	b.restart(t)
	same(t, "spent", b.Spend("a", "P"), input.Spend{Spent: math.MaxInt64})
	usage, err := b.OfTask("t")
	ok(t, err)
	same(t, "of the task", usage, wire.Usage{Calls: 2, Cost: math.MaxInt64})
}

func drawAsk(t *rapid.T, limit roster.USD) budget.Ask {
	price := rapid.Custom(func(t *rapid.T) roster.USD { return roster.USD(rapid.Int64Range(0, 5_000_000).Draw(t, "price")) })
	m := roster.Model{Input: price.Draw(t, "input"), Output: price.Draw(t, "output")}
	for _, cached := range []**roster.USD{&m.CacheRead, &m.CacheWrite, &m.CacheWriteHour} {
		*cached = rapid.Ptr(price, true).Draw(t, "cached")
	}
	if rapid.Bool().Draw(t, "tiered") {
		m.Long = &roster.Tier{Above: rapid.IntRange(0, 1000).Draw(t, "above"), Input: price.Draw(t, "input"), Output: price.Draw(t, "output")}
	}
	return budget.Ask{
		Limit: limit, Model: m, HourCache: rapid.Bool().Draw(t, "hour"),
		Input: rapid.Int64Range(0, 1000).Draw(t, "bound"), Output: rapid.Int64Range(16, 20_000).Draw(t, "cap"), LeastOutput: 16,
	}
}

// drawUse returns any usage that a provider could report for the call.
func drawUse(t *rapid.T, ask budget.Ask, output int64) (used budget.Tokens) {
	kinds := []*int64{&used.Input, &used.CacheRead, &used.CacheWrite}
	if ask.HourCache {
		kinds = append(kinds, &used.CacheWriteHour)
	}
	left := ask.Input
	for _, kind := range rapid.Permutation(kinds).Draw(t, "order") {
		*kind = left - rapid.Int64Range(0, left).Draw(t, "for the others")
		left -= *kind
	}
	used.Output = output - rapid.Int64Range(0, output).Draw(t, "unused")
	return used
}

// The test stands in for the policy: it allows a call that fits beside the balance that the call saw.
func TestSpendNeverPassesTheBudget(t *testing.T) {
	b, engagements := open(t), 0
	rapid.Check(t, func(t *rapid.T) {
		engagements++
		id := fmt.Sprint(engagements)
		caller, limit := input.Caller{Agent: id, Project: "P", Task: id, Run: id}, roster.USD(rapid.Int64Range(0, 50_000).Draw(t, "limit"))
		type call struct {
			*budget.Reservation
			ask budget.Ask
		}
		var running []call
		var want wire.Usage
		charged := func(cost roster.USD, err error) {
			ok(t, err)
			want.Calls, want.Cost = want.Calls+1, want.Cost+cost
		}
		ending := func(end func(*rapid.T, call)) func(*rapid.T) {
			return func(t *rapid.T) {
				if len(running) == 0 {
					t.Skip()
				}
				i := rapid.IntRange(0, len(running)-1).Draw(t, "which")
				end(t, running[i])
				ok(t, running[i].Release()) // a second end changes nothing
				running = slices.Delete(running, i, i+1)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"call": func(t *rapid.T) {
				ask := drawAsk(t, limit)
				switch r := b.try(caller, ask); {
				case r == nil:
					same(t, "it waits for something", len(running) > 0, true)
				case roster.USD(r.Before.Spent+r.Before.Reserved)+r.Cost > limit:
					ok(t, r.Release())
				default:
					same(t, "its cap is lowered only when it is alone", r.Output == ask.Output || len(running) == 0, true)
					b.commit(t, r)
					running = append(running, call{r, ask})
				}
			},
			"settle": ending(func(t *rapid.T, c call) {
				used := drawUse(t, c.ask, c.Output)
				cost, err := c.Settle(used)
				same(t, "it costs no more than was reserved", cost <= c.Cost, true)
				charged(cost, err)
				want.Input, want.Output = want.Input+used.Input, want.Output+used.Output
				want.CacheRead, want.CacheWrite = want.CacheRead+used.CacheRead, want.CacheWrite+used.CacheWrite+used.CacheWriteHour
			}),
			"break":   ending(func(_ *rapid.T, c call) { charged(c.Forfeit()) }),
			"release": ending(func(t *rapid.T, c call) { ok(t, c.Release()) }),
			"raise":   func(t *rapid.T) { limit += roster.USD(rapid.Int64Range(0, 10_000).Draw(t, "by")) },
			"crash": func(t *rapid.T) {
				for _, c := range running {
					charged(c.Cost, nil)
				}
				running = nil
				b.restart(t)
			},
			"": func(t *rapid.T) {
				spend := input.Spend{Spent: int64(want.Cost)}
				for _, c := range running {
					spend.Reserved += int64(c.Cost)
				}
				same(t, "the balance", b.Spend(id, "P"), spend)
				same(t, "it is within the budget", spend.Spent+spend.Reserved <= int64(limit), true)
			},
		})
		for _, of := range []func(string) (wire.Usage, error){b.OfRun, b.OfTask} {
			got, err := of(id)
			ok(t, err)
			same(t, "the usage", got, want)
		}
	})
}
