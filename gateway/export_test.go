package gateway

import "context"

func (g *Gateway) Once(ctx context.Context, caller Caller, call Call, action Action) (Verdict, error) {
	return g.once(ctx, caller, call, action)
}
