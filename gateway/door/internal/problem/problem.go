// Package problem gives an HTTP status to an error that a door answers with.
package problem

import (
	"errors"
	"fmt"
	"net/http"

	"remit/gateway"
	"remit/gateway/policy"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

// New returns an error with a status, and a message as for [fmt.Sprintf].
func New(status int, format string, args ...any) error {
	return &statusError{status, fmt.Sprintf(format, args...)}
}

// Status returns the status that err was given, or else otherwise.
func Status(err error, otherwise int) int {
	if e, ok := errors.AsType[*statusError](err); ok {
		return e.status
	}
	return otherwise
}

// Of returns what a door answers after [gateway.Gateway.Do], or nil if the action has run.
// A refusal has the status that the door picks, and names its decision in a header.
func Of(w http.ResponseWriter, verdict gateway.Verdict, err error, status func(policy.Decision) int) error {
	if errors.Is(err, tasks.ErrLeaseGone) {
		return New(http.StatusUnauthorized, "%v", err)
	} else if err != nil || verdict.Effect == policy.Allow {
		return err
	}
	w.Header().Set(wire.DecisionHeader, fmt.Sprint(verdict.ID))
	return New(status(verdict.Decision), "refused: %s", policy.Reasons(verdict.Findings))
}
