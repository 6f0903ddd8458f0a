package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/input"
	"remit/gateway/mcpwire"
	"remit/gateway/strictjson"
	"remit/gateway/tracing"
	"remit/gateway/wire"
)

// message is what the door needs of one JSON-RPC message. Its raw members share
// memory with the request's body.
type message struct {
	jsonrpc, method string
	id              []byte

	// From params.
	name, level, cursor string
	args                *input.Args
	cancels             []byte // a request's id

	// From params._meta.
	callID          string
	traceparent     string
	progressToken   []byte
	version         string
	hasCapabilities bool
	stateless       bool // whether the request is of a revision without sessions
}

func (m *message) parse(body []byte) *fault {
	err := strictjson.Read(body, func(r *strictjson.Reader) error {
		if r.Kind() == '[' {
			return errors.New("batches are not accepted; send one message a request")
		}
		return r.Members(func(key string) error { return m.member(r, key) })
	})
	switch {
	case errors.Is(err, strictjson.ErrSyntax):
		return newFault(http.StatusBadRequest, jsonrpc.CodeParseError, "%v", err)
	case errors.Is(err, input.ErrArgsTooLarge):
		return invalid(http.StatusRequestEntityTooLarge, "%v", err)
	case errors.Is(err, errLevel):
		return newFault(http.StatusBadRequest, jsonrpc.CodeInvalidParams, "%v", err)
	case err != nil:
		return invalid(http.StatusBadRequest, "%v", err)
	case m.jsonrpc != "2.0" || m.method == "":
		return invalid(http.StatusBadRequest, `a message needs "jsonrpc": "2.0" and a method`)
	}
	return nil
}

func (m *message) member(r *strictjson.Reader, key string) (err error) {
	switch key {
	case "jsonrpc":
		m.jsonrpc, err = r.String()
	case "method":
		m.method, err = r.String()
	case "id":
		m.id, err = identifier(r, key)
	case "params":
		err = optionalObject(r, func(key string) error { return m.param(r, key) })
	default:
		err = fmt.Errorf("a request has no member %.64q", key)
	}
	return err
}

func (m *message) param(r *strictjson.Reader, key string) (err error) {
	switch {
	case r.Kind() == 'n':
		_, err = r.Value()
	case key == "name":
		m.name, err = r.String()
	case key == "arguments":
		m.args, err = input.ReadArgs(r)
	case key == "_meta":
		err = r.Members(func(key string) error { return m.meta(r, key) })
	case key == "requestId":
		m.cancels, err = identifier(r, key)
	case key == "level":
		m.level, err = logLevel(r)
	case key == "cursor":
		m.cursor, err = r.String()
	case slices.Contains([]string{"name", "arguments", "_meta"}, strictjson.Fold(key)):
		err = fmt.Errorf("write the key %q as %q", key, strictjson.Fold(key))
	default:
		_, err = r.Value()
	}
	return err
}

const maxCallID = 128

// meta reads one member of _meta. None is passed on: a server might act on it,
// and the policy has not seen it.
func (m *message) meta(r *strictjson.Reader, key string) (err error) {
	switch key {
	case "progressToken":
		m.progressToken, err = identifier(r, key)
	case wire.CallIDKey:
		if m.callID, err = r.String(); err == nil && len(m.callID) > maxCallID {
			err = fmt.Errorf("%s may have at most %d bytes", key, maxCallID)
		}
	case tracing.Key:
		var value any // one of the wrong form is ignored, as the W3C asks
		value, err = r.Value()
		m.traceparent, _ = value.(string)
	case mcpwire.MetaVersion:
		m.version, err = r.String()
	case mcpwire.MetaLogLevel:
		m.level, err = logLevel(r)
	case mcpwire.MetaCapabilities:
		m.hasCapabilities = r.Kind() == '{'
		fallthrough
	default:
		_, err = r.Value()
	}
	return err
}

// logLevel takes only the known levels, since the server is told this one.
func logLevel(r *strictjson.Reader) (string, error) {
	level, err := r.String()
	if err == nil && !slices.Contains(logLevels, level) {
		return "", errLevel
	}
	return level, err
}

func optionalObject(r *strictjson.Reader, member func(string) error) error {
	if r.Kind() == 'n' {
		_, err := r.Value()
		return err
	}
	return r.Members(member)
}

// identifier reads an id or token as raw bytes, so that it goes back unchanged.
func identifier(r *strictjson.Reader, key string) ([]byte, error) {
	const maxLength = 256
	kind := r.Kind()
	raw, err := r.Raw()
	if err == nil && (kind != '"' && kind != '0' || len(raw) > maxLength) {
		return nil, fmt.Errorf("%s must be a string or a number, of at most %d bytes", key, maxLength)
	}
	return raw, err
}

var revisions = []string{mcpwire.Stateless, "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// checkRevision holds a request to its revision of MCP. From 2026-07-28 on,
// headers repeat parts of the body, and a proxy may have acted on those.
func (x *exchange) checkRevision() *fault {
	header := x.r.Header.Get(mcpwire.HeaderVersion)
	x.stateless = x.id != nil && (header >= mcpwire.Stateless || x.version != "")
	switch {
	case x.stateless && x.version == "":
		return newFault(http.StatusBadRequest, jsonrpc.CodeInvalidParams, "_meta needs %s", mcpwire.MetaVersion)
	case x.stateless && header != x.version:
		return mismatch(mcpwire.HeaderVersion)
	case header != "" && !slices.Contains(revisions, header):
		f := newFault(http.StatusBadRequest, sdk.CodeUnsupportedProtocolVersion, "unsupported protocol version %.40q", header)
		f.Data, _ = json.Marshal(sdk.UnsupportedProtocolVersionData{Supported: revisions, Requested: header})
		return f
	case header < mcpwire.Stateless || x.id == nil:
		x.stateless = false
		return nil
	case !x.hasCapabilities:
		return newFault(http.StatusBadRequest, jsonrpc.CodeInvalidParams, "_meta needs %s", mcpwire.MetaCapabilities)
	case x.r.Header.Get(mcpwire.HeaderMethod) != x.method:
		return mismatch(mcpwire.HeaderMethod)
	}
	if name, _ := mcpwire.DecodeHeader(x.r.Header.Get(mcpwire.HeaderName)); x.method == "tools/call" && name != x.name {
		return mismatch(mcpwire.HeaderName)
	}
	return nil
}

func mismatch(header string) *fault {
	return newFault(http.StatusBadRequest, sdk.CodeHeaderMismatch, "the %s header is missing, or does not agree with the body", header)
}
