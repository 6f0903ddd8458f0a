package upstream

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/mcpwire"
	"remit/gateway/tracing"
)

const (
	methodDiscover   = "server/discover"
	methodInitialize = "initialize"
	methodListen     = "subscriptions/listen"
	methodProgress   = "notifications/progress"
	methodLog        = "notifications/message"
)

// idPrefix starts every request id, so that one can be recognised even in a
// line that cannot be parsed.
const idPrefix = "remit-"

// A request is a JSON-RPC request, ready to send.
type request struct {
	id     string // as JSON; also the progress token
	method string
	body   lease
	room   replyBody // over HTTP

	call   *Call           // nil unless it is made for an agent
	params []mcpwire.Param // the call's arguments that are repeated in headers
}

// begin writes a request up to the value of its params.
func (s *session) begin(method string) *request {
	id := `"` + idPrefix + strconv.FormatUint(s.lastID.Add(1), 10) + `"`
	r := &request{id: id, method: method, body: newLease()}
	r.write(`{"jsonrpc":"2.0","id":`, id, `,"method":"`, method, `","params":`)
	return r
}

// newRequest adds the session's metadata to params, which must encode as an object.
func (s *session) newRequest(method string, params any) (*request, error) {
	object, err := json.Marshal(params)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", method, err)
	}
	r := s.begin(method)
	r.body.Write(object[:len(object)-1])
	if s.meta != "" {
		r.member("_meta", "{", s.meta, "}")
	}
	r.write("}}")
	return r, nil
}

// newCall writes the request by hand, since an encoder would scan the
// arguments again and might change them.
func (s *session) newCall(call *Call, params []mcpwire.Param) *request {
	r := s.begin(cmp.Or(call.Method, "tools/call"))
	r.call = call
	if call.Method != "" {
		r.body.Write(call.Args[:len(call.Args)-1])
	} else {
		r.params = params
		r.write(`{"name":`)
		r.quote(call.Tool)
		if len(call.Args) > 0 {
			r.member("arguments")
			r.body.Write(call.Args)
		}
	}
	if s.meta != "" || call.Progress || call.trace.Traceparent != "" {
		r.member("_meta", "{", s.meta)
		if call.trace.Traceparent != "" {
			r.member(tracing.Key, `"`, call.trace.Traceparent, `"`)
		}
		if call.Progress {
			r.member("progressToken", r.id)
		}
		if s.stateless() && call.LogLevel != "" {
			r.member(mcpwire.MetaLogLevel)
			r.quote(call.LogLevel)
		}
		r.write("}")
	}
	r.write("}}")
	return r
}

func (r *request) write(parts ...string) {
	for _, part := range parts {
		r.body.WriteString(part)
	}
}

// member starts the next member of the object that is being written.
func (r *request) member(name string, value ...string) {
	if b := r.body.Bytes(); b[len(b)-1] != '{' {
		r.write(",")
	}
	r.write(`"`, name, `":`)
	r.write(value...)
}

func (r *request) quote(text string) {
	quoted, _ := jsontext.AppendQuote(r.body.AvailableBuffer(), text) // replaces invalid UTF-8
	r.body.Write(quoted)
}

// wantsNotices reports whether r, which may be nil, has a caller to notify.
func (r *request) wantsNotices() bool {
	return r != nil && r.call != nil && r.call.Notify != nil
}
