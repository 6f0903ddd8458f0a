package budget

import (
	"math"
	"math/big"

	"remit/gateway/roster"
)

// Tokens is what one call used. Each token is counted once, and no count is negative.
type Tokens struct {
	Input          int64 // neither read from the cache nor written to it
	CacheRead      int64
	CacheWrite     int64
	CacheWriteHour int64 // written to be kept for an hour
	Output         int64 // thinking included
}

// Cost returns what the tokens cost with that model, rounded up.
func (t Tokens) Cost(m roster.Model) roster.USD {
	return t.at(m.PricesAt(plus(plus(t.Input, t.CacheRead), plus(t.CacheWrite, t.CacheWriteHour))))
}

func (t Tokens) at(p roster.Prices) roster.USD {
	const perPrice = 1_000_000 // tokens
	total := big.NewInt(perPrice - 1)
	add := func(tokens int64, price roster.USD) {
		total.Add(total, new(big.Int).Mul(big.NewInt(tokens), big.NewInt(int64(price))))
	}
	add(t.Input, p.Input)
	add(t.CacheRead, p.CacheRead)
	add(t.CacheWrite, p.CacheWrite)
	add(t.CacheWriteHour, p.CacheWriteHour)
	add(t.Output, p.Output)
	if total.Quo(total, big.NewInt(perPrice)); !total.IsInt64() {
		return math.MaxInt64
	}
	return roster.USD(total.Int64())
}

// Ask says what a call could use, and what its engagement may spend.
type Ask struct {
	Limit roster.USD // the engagement's budget
	Name  string     // provider:model
	Model roster.Model

	Input       int64 // the most input tokens that it can be billed for
	HourCache   bool  // whether they may be cached for an hour
	Output      int64 // the cap on its output
	LeastOutput int64 // how far that cap can be lowered; at most Output
}

// worst returns the most that the call can cost under an output cap. Its input
// may be shorter than the bound, so the prices for a short one count too.
func (a Ask) worst(output int64) (cost roster.USD) {
	for _, p := range []roster.Prices{a.Model.PricesAt(0), a.Model.PricesAt(a.Input)} {
		p.Input = max(p.Input, p.CacheRead, p.CacheWrite)
		if a.HourCache {
			p.Input = max(p.Input, p.CacheWriteHour)
		}
		cost = max(cost, Tokens{Input: a.Input, Output: output}.at(p))
	}
	return cost
}

// capWithin returns the highest output cap whose cost fits in room, given that the least does.
func (a Ask) capWithin(room roster.USD) int64 {
	fits, most := a.LeastOutput, a.Output
	for fits < most {
		if middle := most - (most-fits)/2; a.worst(middle) <= room {
			fits = middle
		} else {
			most = middle - 1
		}
	}
	return fits
}

// plus adds two amounts that are not negative, and stops at the largest there is.
func plus[N ~int64](a, b N) N { return a + min(b, math.MaxInt64-a) }
