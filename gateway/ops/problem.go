package ops

import (
	"errors"
	"net/http"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/mirror"
	"remit/gateway/oauth"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/tools/remote"
	"remit/gateway/wire"
	"remit/polarion"
)

// ProblemOf says what an operation's error means to whoever asked over HTTP, and logs a fault of the gateway's own.
func (o *Ops) ProblemOf(err error) *wire.Problem {
	p := &wire.Problem{Status: statusOf(err), Detail: err.Error()}
	if refused, ok := errors.AsType[*gateway.RefusedError](err); ok {
		p.Decision, p.Rules = refused.ID.String(), policy.Rules(refused.Findings)
	}
	if p.Status == http.StatusInternalServerError {
		o.Gateway.Log.Error("an operation failed", "error", err)
	}
	return p
}

func statusOf(err error) int {
	switch {
	case is[*gateway.RefusedError](err):
		return http.StatusForbidden
	case is[InvalidError](err), is[oauth.UnfitError](err), is[mirror.UnfitError](err):
		return http.StatusUnprocessableEntity
	case errors.Is(err, remote.ErrUnreachable), is[oauth.ServerError](err), errors.Is(err, remote.ErrNoOptions), errors.Is(err, remote.ErrUnpinned),
		is[*polarion.Error](err), errors.Is(err, polarion.ErrTooOld), errors.Is(err, polarion.ErrNotKept):
		return http.StatusBadGateway
	case errors.Is(err, ledger.ErrUnavailable):
		return http.StatusServiceUnavailable
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case is[*gateway.NotPendingError](err), is[*roster.ConflictError](err), errors.Is(err, ErrConflict), errors.Is(err, tasks.ErrState),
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
