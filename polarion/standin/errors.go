package standin

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
)

// An apiError is a refusal, in the form that goes on the wire.
type apiError struct {
	code   int
	Status string  `json:"status"`
	Title  string  `json:"title"`
	Detail string  `json:"detail"`
	Source *source `json:"source"`
}

// The real server sends null for whatever of a source does not apply, although
// its schema does not allow that.
type source struct {
	Pointer   *string `json:"pointer"`
	Parameter *string `json:"parameter"`
	Resource  *ref    `json:"resource"`
}

func (e *apiError) Error() string { return e.Status + " " + e.Detail }

func (e *apiError) response() response {
	return jsonResponse(e.code, struct {
		Errors []*apiError `json:"errors"`
	}{[]*apiError{e}})
}

func errorResponse(err error) response {
	if refusal, ok := errors.AsType[*apiError](err); ok {
		return refusal.response()
	}
	return failure(http.StatusInternalServerError, "%v", err).response()
}

func failure(code int, format string, args ...any) *apiError {
	return &apiError{code: code, Status: strconv.Itoa(code), Title: http.StatusText(code), Detail: fmt.Sprintf(format, args...)}
}

// badBody blames the part of the request's body at pointer.
func badBody(pointer, format string, args ...any) error {
	e := failure(http.StatusBadRequest, format, args...)
	e.Source = &source{Pointer: &pointer}
	return e
}

func badParameter(name, format string, args ...any) error {
	e := failure(http.StatusBadRequest, format, args...)
	e.Source = &source{Parameter: &name}
	return e
}

func conflict(pointer string, with ref, format string, args ...any) error {
	e := failure(http.StatusConflict, format, args...)
	e.Source = &source{Pointer: &pointer, Resource: &with}
	return e
}

func notFound(what, id string) error {
	return failure(http.StatusNotFound, "%s '%s' was not found.", what, id)
}

// Like the real one, this refusal does not say which permission is missing.
var errForbidden = failure(http.StatusForbidden, "You do not have the necessary permissions to perform this operation.")
