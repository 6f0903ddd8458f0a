package upstream

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// rejection decides what a response outside 2xx says about r, which is nil for
// a message that has no reply. Wherever it is unclear whether the request ran,
// the error must not match ErrNotSent.
func (l *httpLink) rejection(resp *http.Response, r *request) (message, error) {
	body, _ := readBody(resp) // the status counts even if the body breaks off
	reply, _ := parse(body)
	status, text := resp.StatusCode, l.session.conn.excerpt(body.Bytes())
	err := fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
	if status/100 == 3 {
		err = fmt.Errorf("%w: redirects are not followed", err) // the body may name the target
	} else if text != "" {
		err = fmt.Errorf("%w: %s", err, text)
	}

	switch {
	case l.hasSession() && forgotSession(status, reply, r, text):
		return message{}, notSent(fmt.Errorf("%w: %w", errSessionLost, err))
	case status == http.StatusRequestTimeout, status == statusProxyGaveUp:
		return message{}, err // a proxy may have passed the call on first
	case refusedAtTheDoor(status), status/100 == 4 && (reply.err == nil || r == nil):
		return message{}, notSent(err)
	case status/100 == 4:
		return reply, nil
	}
	return message{}, err
}

const statusProxyGaveUp = 499 // as nginx and others use it

// refusedAtTheDoor leaves out 302 and 303, which may follow work that was done.
func refusedAtTheDoor(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
		http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
		http.StatusRequestEntityTooLarge, http.StatusTooManyRequests:
		return true
	}
	return false
}

// forgotSession reports whether the server turned r away for its session id.
// The request will be sent again, so a tool's own error must never pass for that.
func forgotSession(status int, reply message, r *request, text string) bool {
	var refusal struct {
		Message string `json:"message"`
	}
	_ = json.Unmarshal(reply.err, &refusal) // no error, no message
	switch status {
	case http.StatusNotFound:
		addressed := r != nil && string(reply.id) == r.id
		return !addressed || strings.HasPrefix(strings.ToLower(refusal.Message), "session not found")
	case http.StatusBadRequest:
		if reply.err == nil {
			return strings.Contains(strings.ToLower(text), "session id")
		}
		// What the TypeScript SDK and its example servers say after a restart.
		return strings.HasPrefix(refusal.Message, "Bad Request: No valid session ID") ||
			strings.HasPrefix(refusal.Message, "Bad Request: Server not initialized")
	}
	return false
}
