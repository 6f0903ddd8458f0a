package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

var (
	// ErrNotSent matches the error of a call that the server certainly did not run.
	ErrNotSent = errors.New("the call was not sent")

	// ErrToolChanged matches the error of a call whose tool is gone, or no
	// longer has the call's digest. Such an error also matches ErrNotSent.
	ErrToolChanged = notSent(errors.New("the tool's definition has changed"))

	// ErrConnecting matches a connection's health until its first attempt has ended.
	ErrConnecting = errors.New("not connected yet")
)

var (
	errBadURL      = errors.New("the URL is not a valid http or https URL")
	errClosed      = errors.New("the connection is closed")
	errSessionLost = errors.New("the session has ended")
	errUnreachable = errors.New("cannot reach the server")
	errExited      = errors.New("the server exited")
	errStalled     = errors.New("the server stopped reading, and was ended")
	errMalformed   = errors.New("malformed reply")
	errTooLarge    = fmt.Errorf("the reply is over the limit of %d MiB", maxMessage>>20)
)

// notSent makes err match ErrNotSent, and leaves its text alone.
func notSent(err error) error { return &notSentError{err} }

type notSentError struct{ error }

func (e *notSentError) Unwrap() []error { return []error{e.error, ErrNotSent} }

// quoted keeps only the text of err. It is for an error about one request that
// explains the failure of another, which must not inherit ErrNotSent.
func quoted(err error) error { return errors.New(err.Error()) }

// interrupted says why ctx ended, in an error that matches ctx.Err().
func interrupted(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, ctx.Err()) {
		return fmt.Errorf("%w: %w", quoted(cause), ctx.Err())
	}
	return ctx.Err() // not the cause, which may also match ErrNotSent
}

// report readies err to leave the package: named, and masked.
func (c *Conn) report(err error) error {
	return &reportedError{c.private.Text(fmt.Sprintf("connection %s: %v", c.cfg.Name, err)), err}
}

type reportedError struct {
	text  string
	cause error
}

func (e *reportedError) Error() string { return e.text }

// Is stands in for Unwrap, which would hand out the unmasked text.
func (e *reportedError) Is(target error) bool { return errors.Is(e.cause, target) }

// excerpt returns the start of something that the server wrote, for an error
// or a log. It masks before it cuts, so that no half of a secret is left.
func (c *Conn) excerpt(b []byte) string {
	const read, shown = 64 << 10, 500
	text := strings.TrimSpace(c.private.Text(string(b[:min(len(b), read)])))
	if len(text) > shown {
		text = text[:shown] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// credentials returns the parts of cfg's headers and query that could be a
// credential, since a server's error page may repeat them.
func credentials(cfg Config) []string {
	var values []string
	for _, lines := range cfg.Header {
		for _, line := range lines {
			_, token, _ := strings.Cut(line, " ") // after a scheme such as Bearer
			values = append(values, line, token)
		}
	}
	u, err := url.Parse(cfg.URL)
	if err == nil && u.RawQuery != "" {
		values = append(values, "?"+u.RawQuery)
		for _, query := range u.Query() {
			values = append(values, query...)
		}
	}
	// Masking a value such as "1" would only garble the message.
	return slices.DeleteFunc(values, func(v string) bool { return len(v) < 4 })
}
