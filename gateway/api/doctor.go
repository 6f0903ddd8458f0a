package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"remit/gateway/ops"
	"remit/gateway/wire"
)

func (a *api) doctorRoutes() {
	list(a, "preflight", "GET /preflight", "Check the whole set-up", ops.Session.Preflight)
	list(a, "list-receivers", "GET /notifications", "Say how the delivery of notices stands", ops.Session.Receivers)
	post(a, "test-notifications", "POST /notifications/test", "Send a notice to every webhook and to one mailbox", ops.Session.TestNotifications)

	// The same outside /api, for a script or a monitor that looks only at the status.
	type verdict struct {
		Status int
		Body   *wire.Preflight
	}
	gate := huma.Operation{OperationID: "preflight-gate", Method: http.MethodGet, Path: "/preflight", Hidden: true}
	huma.Register(a, gate, func(ctx context.Context, _ *nothing) (*verdict, error) {
		switch report, err := visitorOf(ctx).Preflight(ctx); {
		case err != nil:
			return nil, a.problemOf(err)
		case report.Status == wire.CheckFail:
			return &verdict{http.StatusServiceUnavailable, report}, nil
		default:
			return &verdict{http.StatusOK, report}, nil
		}
	})
}
