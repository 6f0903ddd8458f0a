package rules

import (
	"errors"

	"remit/gateway/console/frame"
	"remit/gateway/reload"
)

// later is the part of a page that may take a while to work out. The page comes without
// it, and assets/later.js takes it from the same page, fetched with leave to wait.
type later[T any] struct {
	Value   T
	Ready   bool
	Doing   string // what is being waited for
	Address string // of the page that waits
	Failure string
}

func soon[T any](v *frame.Visit, doing string, get func(wait bool) (T, error)) later[T] {
	switch value, err := get(v.URL.Query().Has("wait")); {
	case err == nil:
		return later[T]{Value: value, Ready: true}
	case errors.Is(err, reload.ErrNotReady), v.Context().Err() != nil:
		return later[T]{Doing: doing, Address: frame.Address(v.URL.RequestURI(), "wait", "1")}
	default: // the rest of the page is still worth having
		return later[T]{Failure: v.ProblemOf(err).Detail}
	}
}
