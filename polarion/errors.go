package polarion

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// The causes of a failure, for errors.Is.
var (
	ErrUnreachable = errors.New("the Polarion server cannot be reached")
	ErrDown        = errors.New("the Polarion server is down or failing")
	ErrRESTOff     = errors.New("the REST API is switched off; set com.siemens.polarion.rest.enabled=true in polarion.properties")
	ErrSignInPage  = errors.New("a web page or a redirect came instead of the REST API; check the URL, and exempt /polarion/rest from single sign-on")
	ErrTooOld      = errors.New("the server is older than Polarion 2512")
	ErrBadToken    = errors.New("the token is not accepted; it is wrong, expired or revoked")
	ErrNoSeat      = errors.New("no Polarion licence seat is free")
	ErrBusy        = errors.New("the server limits the rate of requests; set requests_per_second lower")
	ErrForbidden   = errors.New("the Polarion user has no permission for this; check its project roles and REST permissions")
	ErrNotFound    = errors.New("not found in Polarion")
	ErrConflict    = errors.New("it already exists in Polarion")
	ErrTooLarge    = errors.New("the request is larger than Polarion takes")
	ErrRejected    = errors.New("the request was rejected by Polarion")
)

// ErrUncertain marks the failure of a write that may have taken effect nonetheless.
var ErrUncertain = errors.New("the write may have taken effect")

// Error is a request that failed.
type Error struct {
	Cause     error  // one of this package's
	Request   string // the method and path
	Status    int    // 0 if there was no answer
	Detail    string // Polarion's own words, or the network's
	Uncertain bool

	lasting bool  // trying again would not help
	ended   error // the context's, if it had ended
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%v (%s", e.Cause, e.Request)
	if e.Status != 0 {
		text += fmt.Sprintf(": %d", e.Status)
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text + ")"
}

// Is matches the cause, [ErrUncertain], and the error of a context that had ended.
func (e *Error) Is(target error) bool {
	return target == e.Cause || target == e.ended || e.Uncertain && target == ErrUncertain
}

// A complaint is one entry of an errors list. Any member may be null.
type complaint struct {
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

func detailOf(complaints []complaint) string {
	const most = 1000
	var details []string
	for _, c := range complaints {
		if c.Detail == "" {
			c.Detail = c.Title
		}
		details = append(details, c.Detail)
	}
	return fmt.Sprintf("%.*s", most, strings.Join(details, "; "))
}

// failureOf explains an answer that is not a success.
func failureOf(status int, body []byte) *Error {
	var answer struct {
		Errors []complaint `json:"errors"`
	}
	fromAPI := json.Unmarshal(body, &answer) == nil && answer.Errors != nil
	e := &Error{Status: status, Detail: detailOf(answer.Errors)}
	switch {
	case status < http.StatusBadRequest:
		e.Cause = ErrSignInPage
	case status == http.StatusUnauthorized && strings.Contains(strings.ToLower(e.Detail), "concurrent"):
		e.Cause = ErrNoSeat
	case status == http.StatusServiceUnavailable && fromAPI:
		e.Cause = ErrRESTOff
	case status >= http.StatusInternalServerError:
		e.Cause = ErrDown
	default:
		if e.Cause = causes[status]; e.Cause == nil {
			e.Cause = ErrRejected
		}
	}
	return e
}

var causes = map[int]error{
	http.StatusUnauthorized:          ErrBadToken,
	http.StatusForbidden:             ErrForbidden,
	http.StatusNotFound:              ErrNotFound,
	http.StatusConflict:              ErrConflict,
	http.StatusRequestEntityTooLarge: ErrTooLarge,
	http.StatusTooManyRequests:       ErrBusy,
}
