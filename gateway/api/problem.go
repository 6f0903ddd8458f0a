package api

import (
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/mirror"
	"remit/gateway/ops"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/tools/remote"
	"remit/gateway/wire"
	"remit/polarion"
)

// huma's own errors quote the offending value, which may be a secret.
func init() {
	huma.NewError = func(status int, detail string, errs ...error) huma.StatusError {
		for _, err := range errs {
			if d, ok := errors.AsType[*huma.ErrorDetail](err); ok {
				detail += "; " + d.Location + ": " + d.Message
			} else if err != nil {
				detail += "; " + err.Error()
			}
		}
		return &wire.Problem{Status: status, Detail: detail}
	}
}

func (a *api) problemOf(err error) *wire.Problem {
	p := &wire.Problem{Status: statusOf(err), Detail: err.Error()}
	if refused, ok := errors.AsType[*gateway.RefusedError](err); ok {
		p.Decision, p.Rules = refused.ID.String(), policy.Rules(refused.Findings)
	}
	if p.Status == http.StatusInternalServerError {
		a.ops.Gateway.Log.Error("an operation failed", "error", err)
	}
	return p
}

func statusOf(err error) int {
	switch {
	case is[*gateway.RefusedError](err):
		return http.StatusForbidden
	case is[ops.InvalidError](err), is[mirror.UnfitError](err):
		return http.StatusUnprocessableEntity
	case errors.Is(err, remote.ErrUnreachable), errors.Is(err, remote.ErrNoOptions), is[*polarion.Error](err), errors.Is(err, polarion.ErrTooOld), errors.Is(err, polarion.ErrNotKept):
		return http.StatusBadGateway
	case errors.Is(err, ledger.ErrUnavailable):
		return http.StatusServiceUnavailable
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case is[*gateway.NotPendingError](err), is[*roster.ConflictError](err), errors.Is(err, ops.ErrConflict), errors.Is(err, tasks.ErrState),
		errors.Is(err, gateway.ErrOtherCall), errors.Is(err, gateway.ErrLockOut), errors.Is(err, remote.ErrReviewOutdated):
		return http.StatusConflict
	default:
		return http.StatusInternalServerError
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
