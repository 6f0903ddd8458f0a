package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"remit/gateway/mask"
	"remit/gateway/mcpwire"
)

// A Bearer has an access token that changes while a session goes on.
type Bearer interface {
	Token(context.Context) (string, error)
	// Replace returns another token in place of one that the server refused.
	Replace(ctx context.Context, refused string) (string, error)
	// Masker hides every token that a server may still repeat.
	Masker() mask.Masker
}

var (
	errUnchallenged = errors.New("HTTP 401 Unauthorized, without a challenge to show that nothing had run")
	errRefusedAgain = errors.New("HTTP 401 Unauthorized, even with a new access token; check that the authorisation server issues tokens for this address")
)

// doAsBearer sends a request with an access token. It sends it once more, with a
// new one, only after a 401 with a challenge: that comes from the check at the
// server's door, while a bare 401 could be passed on from a tool that has begun its work.
func (l *httpLink) doAsBearer(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	bearer := l.session.conn.cfg.Bearer
	token, err := bearer.Token(ctx)
	for first := true; err == nil; first = false {
		header = maps.Clone(header)
		header.Set("Authorization", "Bearer "+token)
		resp, failed := l.sockets.roundTrip(ctx, method, header, body)
		if failed != nil {
			return nil, failed
		}
		if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
			return resp, nil
		}
		challenge, challenged := mcpwire.BearerChallenge(resp.Header)
		if resp.StatusCode == http.StatusForbidden && challenge["error"] != "insufficient_scope" {
			return resp, nil
		}
		drain(resp.Body)
		switch {
		case resp.StatusCode == http.StatusForbidden:
			err = fmt.Errorf("HTTP 403: the server wants the scopes %q; an administrator must add them to oauth.scopes", l.session.conn.excerpt([]byte(challenge["scope"])))
		case !challenged:
			_, _ = bearer.Replace(ctx, token) // for the next request, which reports any failure
			return nil, errUnchallenged
		case first:
			token, err = bearer.Replace(ctx, token)
		default:
			err = errRefusedAgain
		}
	}
	if ctx.Err() == nil {
		signal(l.session.doubted) // so that the connection's health follows
	}
	return nil, notSent(err)
}

// A masking hides a connection's secrets: those that it was given, and its bearer's of the moment.
type masking struct {
	fixed  mask.Masker
	bearer Bearer // may be nil
}

func (m masking) Text(text string) string {
	if m.bearer != nil {
		text = m.bearer.Masker().Text(text)
	}
	return m.fixed.Text(text)
}

func (m masking) JSON(doc []byte) []byte {
	if m.bearer != nil {
		doc = m.bearer.Masker().JSON(doc)
	}
	return m.fixed.JSON(doc)
}
