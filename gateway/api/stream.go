package api

import (
	"context"
	"iter"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/wire"
)

func (a *api) streamRoute() {
	op := operation("stream-ledger", "GET /ledger/stream", "Stream every record of the ledger after a cursor, and new ones as they come")
	record := a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[wire.Streamed](), true, "")
	op.Responses = map[string]*huma.Response{"200": {
		Description: "A record a line, and empty lines to keep the connection alive. Unless it was asked to end, the stream only ever breaks off.",
		Content:     map[string]*huma.MediaType{jsonLines: {Schema: record}},
	}}
	huma.Register(a, op, a.stream)
}

func (a *api) stream(ctx context.Context, from *wire.StreamFrom) (*huma.StreamResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	v := visitorOf(ctx)
	records, err := v.Stream(ctx, *from, v.stillValid)
	if err != nil {
		cancel()
		return nil, a.problemOf(err)
	}
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		defer cancel()
		defer context.AfterFunc(a.opts.Closing, cancel)()
		_, w := humago.Unwrap(stream)
		if err := writeStream(w, records); err != nil {
			if ctx.Err() == nil {
				a.ops.Gateway.Log.Warn("a stream of the ledger was broken off", "error", err)
			}
			panic(http.ErrAbortHandler) // a clean end would pass for the ledger's
		}
	}}, nil
}

func writeStream(w http.ResponseWriter, records iter.Seq2[*wire.Streamed, error]) error {
	const patience = time.Minute // with a reader that has stopped; it can come back with its cursor
	w.Header().Set("Content-Type", jsonLines)
	w.Header().Set("X-Accel-Buffering", "no") // for a proxy in front of the gateway
	out, lines, quiet := http.NewResponseController(w), jsontext.NewEncoder(w, asItCame), true
	_ = out.Flush() // a later write fails too
	for record, err := range records {
		if err != nil {
			return err
		}
		_ = out.SetWriteDeadline(time.Now().Add(patience))
		if record != nil {
			err = json.MarshalEncode(lines, record)
		} else {
			if quiet {
				_, _ = w.Write([]byte{'\n'}) // the flush tells
			}
			err = out.Flush()
		}
		if quiet = record == nil; err != nil {
			return err
		}
	}
	return nil
}
