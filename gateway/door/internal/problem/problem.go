// Package problem gives an HTTP status to an error that a door answers with.
package problem

import (
	"errors"
	"fmt"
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
