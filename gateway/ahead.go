package gateway

import (
	"context"

	"remit/gateway/policy"
	"remit/gateway/roster"
)

// WouldRefuse reports whether an agent's new tool call would be refused now, or fail. Unlike
// [Gateway.Would] it takes in the agent's rate, and any denial of that very call.
func (g *Gateway) WouldRefuse(ctx context.Context, s *roster.Snapshot, caller Caller, facts Facts) (bool, error) {
	call, err := g.admit(s, caller, &facts)
	if call.meter != nil {
		call.takeBack()
	}
	return err != nil || g.Would(ctx, caller, facts.Facts).Effect == policy.Refuse, err
}
