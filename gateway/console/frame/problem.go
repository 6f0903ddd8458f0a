package frame

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"remit/gateway/wire"
)

type redirectError string

func (r redirectError) Error() string { return "see " + string(r) }

// Redirect is an error that sends the browser to another path of the console.
func Redirect(to string) error { return redirectError(cmp.Or(Local(to), "/")) }

// Fail is an error with a status of its own.
func Fail(status int, format string, args ...any) error {
	return &wire.Problem{Status: status, Detail: fmt.Sprintf(format, args...)}
}

var errNoPage = Fail(http.StatusNotFound, "There is no page at this address.")

type fieldError struct {
	error
	field string
}

func (e fieldError) Unwrap() error { return e.error }

// At has err shown beside a field, if it is about what was typed. It returns nil for nil.
func At(field string, err error) error {
	if err == nil {
		return nil
	}
	return fieldError{err, field}
}

// Invalid reports what is wrong with a field.
func Invalid(field, format string, args ...any) error {
	return At(field, Fail(http.StatusUnprocessableEntity, format, args...))
}

// A problem is an error as a person is told of it.
type problem struct {
	wire.Problem
	Title string
	Prose []string // what they wrote, when there is no form left to put it in
	field string
}

var titles = map[int]string{
	http.StatusUnauthorized:          "You are signed out",
	http.StatusForbidden:             "You may not do this",
	http.StatusNotFound:              "Not found",
	http.StatusConflict:              "This has changed in the meantime",
	http.StatusRequestEntityTooLarge: "That is too large",
	http.StatusUnprocessableEntity:   "That did not work",
	http.StatusTooManyRequests:       "Too many attempts",
	http.StatusBadGateway:            "Another system did not answer as it should",
	http.StatusServiceUnavailable:    "The gateway cannot record anything just now",
}

func (v *Visit) problemOf(err error) *problem {
	known, ok := errors.AsType[*wire.Problem](err)
	if !ok {
		known = v.ProblemOf(err)
	}
	p := &problem{Problem: *known, Title: cmp.Or(titles[known.Status], "Something went wrong")}
	p.Detail = sentence(strings.TrimPrefix(strings.TrimPrefix(p.Detail, "refused: "), "conflict: "))
	if !ok && p.Status == http.StatusInternalServerError && v.Token.Person == "" {
		p.Detail = "The gateway's log has the cause."
	}
	if at, ok := errors.AsType[fieldError](err); ok && p.Status == http.StatusUnprocessableEntity {
		p.field = at.field
	}
	return p
}

func capital(s string) string {
	for _, first := range s {
		return string(unicode.ToUpper(first)) + strings.TrimPrefix(s, string(first))
	}
	return s
}

func sentence(s string) string { return capital(strings.TrimSuffix(s, ".")) + "." }

// fail answers with an error: on the page of the form that caused it, or else on a page of its own.
func (v *Visit) fail(err error) {
	if to, ok := errors.AsType[redirectError](err); ok {
		v.Writer.Header().Set("Location", string(to))
		v.Writer.WriteHeader(http.StatusSeeOther)
		return
	} else if v.Context().Err() != nil {
		return
	}
	p := v.problemOf(err)
	if v.status = p.Status; v.sent != nil {
		if v.sent.problem, p.Prose = p, v.sent.prose; v.showOrigin() {
			return
		}
	}
	v.view, v.sent, v.interest = v.console.problem, nil, nil
	if err := v.render(p); err != nil {
		http.Error(v.Writer, p.Detail, p.Status)
	}
}

// An again is a visit that is to be shown a page other than the one that it asked for.
type again struct {
	visit Visit
	shown bool
}

type againKey struct{}

func (v *Visit) showOrigin() bool {
	a := &again{visit: *v}
	address := v.Origin()
	if v.sent.method == "get" { // a filter, whose page can do without it
		address = v.URL.EscapedPath()
	}
	r := v.Clone(context.WithValue(v.Context(), againKey{}, a))
	r.Method, r.Form, r.PostForm, a.visit.address = http.MethodGet, nil, url.Values{}, address
	var err error
	if r.URL, err = url.ParseRequestURI(address); err != nil {
		return false
	}
	if _, pattern := v.console.pages.Handler(r); pattern != "" {
		v.console.pages.ServeHTTP(discard{}, r)
	}
	return a.shown
}

func showAgain(r *http.Request, route Route, view *view) {
	a := r.Context().Value(againKey{}).(*again) //nolint:errcheck // showOrigin has put it there
	a.visit.Request, a.visit.view = r, view
	a.shown = (route.public || a.visit.Token.Person != "") && route.serve(&a.visit) == nil
}

// discard takes the redirect with which a mux tidies a path.
type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}
