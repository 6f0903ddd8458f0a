package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"remit/gateway/inflight"
	"remit/gateway/input"
	"remit/gateway/ops"
	"remit/gateway/policy"
)

// largest is the most that an operation may read at a time, where it cannot know beforehand.
var largest = map[string]int{"get-decision": input.MaxArgs, "export-ledger": input.MaxArgs, "get-bundle": policy.MaxBundle}

// takeTurns keeps large answers from filling the memory together. A stream that
// follows the ledger has no end, so it cannot have a turn.
func (a *api) takeTurns(ctx huma.Context, next func(huma.Context)) {
	answering, done := ops.Answering(ctx.Context())
	defer done()
	if size := largest[ctx.Operation().OperationID]; size > 0 && ctx.Query("follow") != "true" {
		if _, err := visitorOf(answering).TakeTurn(answering, inflight.Unpacked(size)); err != nil {
			_ = huma.WriteErr(a, ctx, http.StatusServiceUnavailable, err.Error())
			return
		}
	}
	next(huma.WithContext(ctx, answering))
}
