package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/inflight"
	"remit/gateway/input"
	"remit/gateway/ops"
	"remit/gateway/policy"
	"remit/gateway/wire"
)

// largest is the most that an operation may read at a time, where it cannot know beforehand.
var largest = map[string]int{"get-decision": input.MaxArgs, "get-bundle": policy.MaxBundle}

// takeTurns keeps large answers from filling the memory together.
func (a *api) takeTurns(ctx huma.Context, next func(huma.Context)) {
	answering, done := ops.Answering(ctx.Context())
	defer done()
	if size := largest[ctx.Operation().OperationID]; size > 0 {
		if _, err := visitorOf(answering).TakeTurn(answering, inflight.Unpacked(size)); err != nil {
			_ = huma.WriteErr(a, ctx, http.StatusServiceUnavailable, err.Error())
			return
		}
	}
	next(huma.WithContext(ctx, answering))
}

// writeEntry writes a line of an export. A large one waits for memory, and has
// an encoder of its own, since an encoder keeps its buffer.
func writeEntry(ctx context.Context, w io.Writer, lines *jsontext.Encoder, entry *wire.Entry) error {
	if len(entry.Input) > inflight.SmallReply {
		turn, err := visitorOf(ctx).ExportTurn(ctx, len(entry.Input))
		if err != nil {
			return err
		}
		defer turn.End()
		lines = jsontext.NewEncoder(w, asItCame)
	}
	return json.MarshalEncode(lines, entry)
}
