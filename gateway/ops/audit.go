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
	facts := with(about("ledger.export", "audit report"), period)
	if err := s.maySeeAll(ctx, facts); err != nil {
		return nil, err
	}
	return perform(ctx, s, facts, func(*gateway.Permit) (*wire.AuditReport, error) {
		s.flush()
		var text strings.Builder
		if err := audit.Write(ctx, &text, s.Gateway, s.caller.Person, period); err != nil {
			return nil, err
		}
		signed, err := s.Gateway.Ledger.Sign(text.String())
		return &wire.AuditReport{ID: store.Digest([]byte(signed)), Text: signed, Key: s.Gateway.Ledger.PublicKey()}, err
	})
}

// MayReport refuses someone who may have no report, whatever its period.
func (s Session) MayReport(ctx context.Context) error {
	return s.maySeeAll(ctx, about("ledger.export", "audit report"))
}

// maySeeAll refuses someone from whom a rule keeps any part of a report. A
// signed report with parts left out would pass for a whole one.
func (s Session) maySeeAll(ctx context.Context, export gateway.Facts) error {
	export.Read = true
	parts := []gateway.Facts{export, reading("roster.read", ""), reading("policy.read", "")}
	for _, export.Project = range projectsOf(s.Gateway.Roster()) {
		parts = append(parts, export)
	}
	for _, part := range parts {
		if err := s.allow(ctx, part); err != nil {
			return err
		}
	}
	return nil
}
