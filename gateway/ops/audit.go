package ops

import (
	"context"
	"strings"

	"remit/gateway"
	"remit/gateway/audit"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// AuditReport gives a signed account of a period.
func (s Session) AuditReport(ctx context.Context, period wire.Period) (*wire.AuditReport, error) {
	if period.From.After(s.Gateway.Now()) || !period.To.IsZero() && !period.From.Before(period.To) {
		return nil, invalid("the period must begin in the past, and before it ends")
	}
	return perform(ctx, s, with(about("ledger.export", "audit report"), period), func(*gateway.Permit) (*wire.AuditReport, error) {
		s.flush()
		var text strings.Builder
		if err := audit.Write(ctx, &text, s.Gateway, s.caller.Person, period); err != nil {
			return nil, err
		}
		signed, err := s.Gateway.Ledger.Sign(text.String())
		return &wire.AuditReport{ID: store.Digest([]byte(signed)), Text: signed, Key: s.Gateway.Ledger.PublicKey()}, err
	})
}
