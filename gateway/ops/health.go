package ops

import (
	"cmp"
	"context"

	"remit/gateway/wire"
)

// Health says how the ledger and the runners stand.
func (s Session) Health(ctx context.Context) (*wire.Health, error) {
	if err := s.allow(ctx, reading("roster.read", "")); err != nil {
		return nil, err
	}
	health := &wire.Health{Records: int64(s.Gateway.Ledger.Head().ID), Runners: s.Sandboxes.Runners()}
	if err := cmp.Or(s.Gateway.Ledger.Health(), s.Gateway.Store.Room()); err != nil {
		health.Ledger = err.Error()
	}
	return health, nil
}
