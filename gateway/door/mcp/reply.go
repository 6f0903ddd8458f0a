package mcp

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/gateway/mcpwire"
)

// A fault is a JSON-RPC error, and the HTTP status that goes with it.
type fault struct {
	status  int
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

func newFault(status, code int, format string, args ...any) *fault {
	return &fault{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(status int, format string, args ...any) *fault {
	return newFault(status, jsonrpc.CodeInvalidRequest, format, args...)
}

// reply answers in plain JSON, unless a notification turns it into an event stream.
type reply struct {
	w         http.ResponseWriter
	streaming bool
}

var (
	jsonType     = []string{"application/json"}
	openResponse = []byte(`{"jsonrpc":"2.0","id":`)
	resultKey    = []byte(`,"result":`)
	errorKey     = []byte(`,"error":`)
	closeObject  = []byte(`}`)
)

func (r *reply) fail(id []byte, f *fault) {
	if id == nil {
		id = []byte("null")
	}
	object, _ := json.Marshal(f, jsontext.AllowInvalidUTF8(true)) // nothing in it can fail to encode
	r.send(f.status, openResponse, id, errorKey, object, closeObject)
}

func (r *reply) succeed(id, result []byte) {
	r.send(http.StatusOK, openResponse, id, resultKey, result, closeObject)
}

// notify reports whether the client is still there.
func (r *reply) notify(method string, params []byte) bool {
	r.stream()
	return r.event(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":`, method), params, closeObject)
}

func (r *reply) stream() {
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-cache, no-transform")
		r.w.Header().Set("X-Accel-Buffering", "no")
	}
}

// send writes the last message. It comes in parts so that a result is not copied.
func (r *reply) send(status int, parts ...[]byte) {
	if r.streaming {
		r.event(parts...)
		return
	}
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	r.limitWriting(length)
	r.w.Header()["Content-Type"] = jsonType
	r.w.Header()["Content-Length"] = []string{strconv.Itoa(length)}
	r.w.WriteHeader(status)
	for _, part := range parts {
		_, _ = r.w.Write(part) // if the client has gone, there is nobody to tell
	}
}

// limitWriting keeps a client that stops reading from pinning a large message in memory.
func (r *reply) limitWriting(length int) {
	const large, patience = 1 << 20, 2 * time.Minute
	if length > large {
		_ = http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(patience)) // the server clears it afterwards
	}
}

func (r *reply) event(parts ...[]byte) bool {
	_, _ = io.WriteString(r.w, "event: message\ndata: ") // an error lasts until the flush
	for _, part := range parts {
		r.limitWriting(len(part))
		if bytes.IndexByte(part, '\n') >= 0 || bytes.IndexByte(part, '\r') >= 0 {
			part = mcpwire.OneLine(bytes.Clone(part))
		}
		_, _ = r.w.Write(part)
	}
	return r.flush("\n\n")
}

func (r *reply) flush(format string, args ...any) bool {
	_, err := fmt.Fprintf(r.w, format, args...)
	return err == nil && http.NewResponseController(r.w).Flush() == nil
}
