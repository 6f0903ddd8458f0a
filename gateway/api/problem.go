package api

import (
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"remit/gateway/wire"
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

func (a *api) problemOf(err error) *wire.Problem { return a.ops.ProblemOf(err) }
