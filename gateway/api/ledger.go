package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/ops"
	"remit/gateway/wire"
)

func (a *api) ledgerRoutes() {
	route(a, "list-ledger", "GET /ledger", "List decisions, newest first", func(ctx context.Context, s ops.Session, in *struct {
		wire.LedgerFilter
		Limit int `query:"limit" default:"50" minimum:"1" maximum:"10000"`
	}) ([]wire.Entry, error) {
		return s.Entries(ctx, in.LedgerFilter, in.Limit)
	})
	route(a, "get-decision", "GET /ledger/{id}", "Get a decision with its input", func(ctx context.Context, s ops.Session, in *struct {
		ID int64 `path:"id"`
	}) (*wire.Entry, error) {
		return s.Entry(ctx, in.ID)
	})
	post(a, "verify-ledger", "POST /ledger/verify", "Verify the ledger", ops.Session.Verify)
	list(a, "checkpoint", "POST /ledger/checkpoint", "Sign the end of the ledger", ops.Session.Checkpoint)
	route(a, "audit-report", "POST /audit/report", "Write a signed report on a period", func(ctx context.Context, s ops.Session, p *wire.Period) (*wire.AuditReport, error) {
		return s.AuditReport(ctx, *p)
	})
	route(a, "audit-item", "GET /audit/item", "List the agents' changes to an item or document, oldest first", func(ctx context.Context, s ops.Session, ref *wire.ItemRef) ([]wire.ItemChange, error) {
		return s.ItemChanges(ctx, *ref)
	})

	export := operation("export-ledger", "GET /ledger/export", "Export decisions with their inputs, oldest first")
	entry := a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[wire.Entry](), true, "")
	export.Responses = map[string]*huma.Response{"200": {
		Description: "A decision a line. If the export fails midway, the connection is broken off.",
		Content:     map[string]*huma.MediaType{jsonLines: {Schema: entry}},
	}}
	huma.Register(a, export, a.export)
	a.streamRoute()
}

const jsonLines = "application/jsonl"

type exportRequest struct {
	wire.LedgerFilter
	Follow bool `query:"follow" doc:"Send new decisions as they come, instead of the past ones."`
}

func (a *api) export(ctx context.Context, in *exportRequest) (*huma.StreamResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	v := visitorOf(ctx)
	entries, end, err := v.Export(ctx, in.LedgerFilter, in.Follow, v.stillValid)
	if err != nil {
		cancel()
		return nil, a.problemOf(err)
	}
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		defer cancel()
		defer context.AfterFunc(a.opts.Closing, cancel)()
		_, w := humago.Unwrap(stream)
		w.Header().Set("Content-Type", jsonLines)
		w.Header().Set(wire.HeaderLastID, end.String())
		flush := http.NewResponseController(w).Flush
		_ = flush()
		lines := jsontext.NewEncoder(w, asItCame)
		for entry, err := range entries {
			if err == nil {
				err = writeEntry(ctx, w, lines, &entry)
			}
			if err == nil && in.Follow {
				err = flush()
			}
			if err != nil {
				a.ops.Gateway.Log.Warn("an export was broken off", "error", err)
				panic(http.ErrAbortHandler) // a clean end would pass for a whole export
			}
		}
	}}, nil
}
