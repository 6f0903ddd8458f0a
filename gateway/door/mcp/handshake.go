package mcp

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"

	"remit/gateway/mcpwire"
	"remit/gateway/tools"
)

// shakeHands has the SDK answer. The request's id is kept from it, since it would round a large one.
func (d *Door) shakeHands(x *exchange, body []byte) *fault {
	body, err := tools.SetMember(body, "id", []byte("1"))
	if err != nil {
		return internal(err)
	}
	r := x.r.Clone(x.r.Context())
	r.Header.Set("Accept", "application/json, text/event-stream")
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	answer := &recorder{header: http.Header{}, status: http.StatusOK}
	d.handshake.ServeHTTP(answer, r)

	message, err := tools.SetMember(answer.Bytes(), "id", x.id)
	if err != nil { // the SDK turns some requests down in plain text
		return invalid(max(answer.status, http.StatusBadRequest), "%.500s", bytes.TrimSpace(answer.Bytes()))
	}
	if x.method == "initialize" {
		// It only tells apart the clients that share a token.
		x.w.Header().Set(mcpwire.HeaderSession, rand.Text())
	}
	x.send(answer.status, message)
	return nil
}

// A recorder is an [http.ResponseWriter] that keeps what it is given.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
