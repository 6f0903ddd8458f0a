package roster

import (
	"cmp"
	"math"
	"math/big"
	"strings"
)

// Model gives a model's prices, per million tokens, and its limits in tokens.
type Model struct {
	Input          USD   `json:"input_usd"`
	Output         USD   `json:"output_usd"`
	CacheRead      *USD  `json:"cache_read_usd,omitzero"`
	CacheWrite     *USD  `json:"cache_write_usd,omitzero"`
	CacheWriteHour *USD  `json:"cache_write_1h_usd,omitzero"`
	Context        int   `json:"context,omitzero"`
	MaxOutput      int   `json:"max_output,omitzero"`
	Long           *Tier `json:"long_context,omitzero"`
}

// Tier gives the prices of a whole call whose input is above some number of tokens.
type Tier struct {
	Above  int `json:"above"`
	Input  USD `json:"input_usd"`
	Output USD `json:"output_usd"`
}

// Prices is what each kind of token costs in one call, per million.
type Prices struct{ Input, CacheRead, CacheWrite, CacheWriteHour, Output USD }

// PricesAt returns the prices of a call with that many input tokens. A cache
// price that is left out is the most that the three makers charge for it.
func (m Model) PricesAt(input int64) Prices {
	p := Prices{Input: m.Input, Output: m.Output}
	if m.Long != nil && input > int64(m.Long.Above) {
		p = Prices{Input: m.Long.Input, Output: m.Long.Output}
	}
	cached := func(given *USD, percent USD) USD {
		switch {
		case given == nil:
			return p.Input.times(percent, 100)
		case m.Input == 0:
			return *given
		}
		return given.times(p.Input, m.Input) // it rises with the input price
	}
	p.CacheRead, p.CacheWrite, p.CacheWriteHour = cached(m.CacheRead, 100), cached(m.CacheWrite, 125), cached(m.CacheWriteHour, 200)
	return p
}

// times returns u*n/d, rounded up.
func (u USD) times(n, d USD) USD {
	x := new(big.Int).Mul(big.NewInt(int64(u)), big.NewInt(int64(n)))
	if x.Quo(x.Add(x, big.NewInt(int64(d-1))), big.NewInt(int64(d))); !x.IsInt64() {
		return math.MaxInt64
	}
	return USD(x.Int64())
}

// Limits returns the window and the output cap to work within. For one that is
// left out it gives a figure that current models all reach.
func (m Model) Limits() (context, maxOutput int) {
	return cmp.Or(m.Context, 128_000), cmp.Or(m.MaxOutput, 8192)
}

// ProviderOf returns the provider of an agent's model, and that model's name
// there. The provider is nil if the agent has no model.
func (s *Snapshot) ProviderOf(agent string) (_ *Provider, model string) {
	a, _ := s.Agent(agent)
	if a == nil {
		return nil, ""
	}
	id, model, _ := strings.Cut(a.Model, ":")
	for i, p := range s.Roster.Team.Providers {
		if p.ID == id {
			return &s.Roster.Team.Providers[i], model
		}
	}
	return nil, ""
}
